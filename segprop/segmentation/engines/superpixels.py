"""The default engine: a solve among superpixels, then among the pixels near each outline."""

from dataclasses import replace

from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.features.learnt import with_learnt
from segprop.features.superpixel_features import SuperpixelFeatures, measure_superpixels
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.engines.levels import PixelLevels
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.engines.weights import COLOUR, LEARNT, STACK, Weights

SIGHT = 3  # reference pixels within which a pixel looks for its representatives


class SuperpixelEngine:
    def __init__(
        self,
        features: Features,
        neighbours: int | None = None,
        position: float | None = None,
        measures: SuperpixelFeatures | None = None,
    ) -> None:
        measures = measures or measures_of(features)
        self.grid = features.grid
        weights = _weights(features, neighbours, position)
        self.model = SuperpixelModel(measures, weights)
        scale = features.grid.scale
        self.levels = PixelLevels(
            features, measures.colours, measures.superpixels.index, SIGHT * scale, weights.reach * scale
        )

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap:
        coarse = self.model.solve(evidence.in_blocks(self.grid.factors), method, exact)
        return self.levels.refine(coarse, evidence.markers, method, exact, progress).restricted(evidence)

    def preview(self, evidence: Evidence, method: Method) -> EnlargedMap:
        solved = self.model.solve(evidence.in_blocks(self.grid.factors), method)
        return EnlargedMap(solved, self.grid, evidence.markers)


def measures_of(features: Features, detail: float = 1) -> SuperpixelFeatures:
    measures = measure_superpixels(features.colours, features.grid.scale, detail)
    return measures if features.learnt is None else with_learnt(measures, features.learnt)


def _weights(features: Features, neighbours: int | None, position: float | None) -> Weights:
    weights = LEARNT if features.learnt is not None else STACK if len(features.grid.shape) > 2 else COLOUR
    knn_position = weights.knn_position if position is None else position * weights.appearance.lightness
    return replace(weights, neighbours=neighbours or weights.neighbours, knn_position=knn_position)
