"""The pixel graph: every pixel is a node, and one solve labels them all."""

import numpy as np

from segprop.core.arguments import Progress
from segprop.core.arrays.odds import softmax
from segprop.core.arrays.resample import resample, resample_nearest
from segprop.core.arrays.threads import begin
from segprop.core.evidence import Evidence
from segprop.core.limits import check_pixel_graph
from segprop.features.pixel_cues import measure_pixel_cues
from segprop.features.transform import Features
from segprop.propagation.graph import Graph
from segprop.propagation.graph.pixel_knn import NEIGHBOURS, POSITION, pixel_knn_graph
from segprop.propagation.methods.base import Method
from segprop.propagation.methods.run import Propagator
from segprop.propagation.solver.linear import Diagonal, Strategy
from segprop.segmentation.engines.probabilities import ProbabilityMap

SCORE_PULL = 0.02  # beside an edge of 0.2, so that scores are smoothed over some 3 pixels
STRATEGY = Strategy(tolerance=0.005, may_be_thin=False)
# The diagonal understates an error by up to a degree over the pull, which is about 40 times.
WITH_SCORES = Strategy(Diagonal, tolerance=0.001, may_be_thin=False)


class PixelEngine:
    """Builds the graph once, for any number of solves, while the caller gathers its evidence."""

    def __init__(
        self, features: Features, neighbours: int | None = None, position: float | None = None
    ) -> None:
        self._shape = features.grid.shape
        self._graph = begin(_build_graph, features, neighbours, position)

    @property
    def graph(self) -> Graph:
        return self._graph.result()

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = True, progress: Progress | None = None
    ) -> ProbabilityMap:
        """Every pixel is always solved for, in one step, so `exact` changes nothing."""
        check_pixel_graph(self._shape, len(evidence.classes))
        seeds, held = initial_state(evidence, self._shape)
        strategy, pull = (STRATEGY, 0) if evidence.scores is None else (WITH_SCORES, SCORE_PULL)
        found = Propagator(self.graph, method, held & method.clamp, strategy, pull)(seeds)
        nodes = np.arange(self.graph.size).reshape(self._shape)
        solved = ProbabilityMap.from_nodes(found.scores, nodes, found.converged, evidence.markers)
        return solved.restricted(evidence)

    def preview(self, evidence: Evidence, method: Method) -> ProbabilityMap:
        return self.solve(evidence, method)


def _build_graph(features: Features, neighbours: int | None, position: float | None) -> Graph:
    cues = measure_pixel_cues(features.colours, features.grid.scale, features.learnt)
    return pixel_knn_graph(
        cues.looks,
        cues.edges,
        features.grid.scale,
        NEIGHBOURS if neighbours is None else neighbours,
        POSITION if position is None else position,
    )


def initial_state(evidence: Evidence, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The initial state Y, and its certain rows: markers, and where only one class is allowed."""
    seeds, held = np.zeros((*shape, len(evidence.classes))), np.zeros(shape, bool)
    if evidence.scores is not None:
        by_class = np.moveaxis(
            resample(evidence.scores, shape), -1, 0
        ).copy()  # NumPy is slow along short rows
        np.moveaxis(seeds, -1, 0)[:] = softmax(by_class)
    if evidence.allowed is not None:
        allowed = resample_nearest(evidence.allowed, shape)
        held = allowed.sum(axis=-1) == 1
        seeds = np.where(held[..., None], allowed, seeds * allowed)
    where = tuple(evidence.markers.where)
    seeds[where], held[where] = np.eye(len(evidence.classes))[evidence.markers.columns], True
    return seeds.reshape(held.size, -1), held.ravel()
