"""The papers' system: every pixel is a node, the marks are the labels, and one solve by multigrid is all."""

from dataclasses import replace

import numpy as np

from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.grid import Grid
from segprop.features.pixel_features import measure_pixel_features
from segprop.features.transform import Features
from segprop.propagation.graph.pixel_knn import NEIGHBOURS, POSITION, pixel_knn_graph
from segprop.propagation.methods.base import Method
from segprop.propagation.methods.run import Propagator
from segprop.propagation.solver.linear import TOLERANCE, Strategy
from segprop.segmentation.engines.probabilities import ProbabilityMap

STRATEGY = Strategy(tolerance=0.005, may_be_thin=False)


class PixelEngine:
    """It takes markers alone, so a plan gives it no scorer but the propagation."""

    def __init__(
        self, features: Features, neighbours: int | None = None, position: float | None = None
    ) -> None:
        if not (grid := features.grid).is_full:
            grid = Grid.whole(grid.full_shape, grid.spacing)
            features = Features.of(features.pixels, grid, features.learnt)
        measured = measure_pixel_features(features.colours, grid.scale, features.learnt)
        self._shape = grid.shape
        self.graph = pixel_knn_graph(
            measured.appearance,
            measured.edges,
            grid.scale,
            NEIGHBOURS if neighbours is None else neighbours,
            POSITION if position is None else position,
        )

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap:
        """Every pixel is always solved for. An `exact` solve goes on to a finer tolerance."""
        assert evidence.scores is None and evidence.allowed is None
        seeds, held = initial_state(evidence.markers, self._shape)
        strategy = replace(STRATEGY, tolerance=TOLERANCE) if exact else STRATEGY
        found = Propagator(self.graph, method, held & method.clamp, strategy)(seeds)
        nodes = np.arange(self.graph.size).reshape(self._shape)
        return ProbabilityMap.from_nodes(found.scores, nodes, found.converged, evidence.markers)

    def preview(self, evidence: Evidence, method: Method) -> ProbabilityMap:
        return self.solve(evidence, method)


def initial_state(markers: Markers, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The labels Y, and which of its rows are marked."""
    seeds, held = np.zeros((*shape, markers.class_count)), np.zeros(shape, bool)
    seeds[(*markers.where, markers.columns)], held[tuple(markers.where)] = 1, True
    return seeds.reshape(held.size, -1), held.ravel()
