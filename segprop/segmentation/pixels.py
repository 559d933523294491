"""The pixel graph: every pixel is a node, and one solve labels them all."""

import math
from numbers import Integral, Real

import numpy as np

from segprop.errors import InputError
from segprop.evidence import Evidence
from segprop.features.pixel_cues import measure_pixel_cues
from segprop.features.transform import Features
from segprop.graph.pixel_knn import NEIGHBOURS, POSITION, pixel_knn_graph
from segprop.limits import MAX_NEIGHBOURS, check_pixel_graph
from segprop.methods.base import Method
from segprop.methods.run import Propagator
from segprop.segmentation.probabilities import NEGLIGIBLE, ProbabilityMap
from segprop.solver.aggregation import Aggregation
from segprop.solver.linear import Strategy

STRATEGY = Strategy(Aggregation, tolerance=NEGLIGIBLE)  # smaller shares are not kept
MAX_POSITION = 1e6


def check_search(neighbours: int | None, position: float | None) -> None:
    if neighbours is not None and not (
        isinstance(neighbours, Integral) and 1 <= neighbours <= MAX_NEIGHBOURS
    ):
        raise InputError(f"neighbours is {neighbours!r}; choose a whole number from 1 to {MAX_NEIGHBOURS}")
    if position is not None and not (isinstance(position, Real) and 0 <= position <= MAX_POSITION):
        raise InputError(f"position is {position!r}; choose a number from 0 to {MAX_POSITION:,.0f}")


class PixelEngine:
    """Builds the graph once, for any number of solves."""

    def __init__(
        self, features: Features, neighbours: int | None = None, position: float | None = None
    ) -> None:
        check_search(neighbours, position)
        self._shape, scale = features.grid.shape, features.grid.scale
        cues = measure_pixel_cues(features.colours, scale, features.learnt)
        self.graph = pixel_knn_graph(
            cues.looks,
            cues.edges,
            scale,
            NEIGHBOURS if neighbours is None else neighbours,
            POSITION if position is None else position,
        )

    def solve(self, evidence: Evidence, method: Method) -> ProbabilityMap:
        check_pixel_graph(self._shape, len(evidence.classes))
        held = evidence.held(self._shape) & method.clamp
        found = Propagator(self.graph, method, held, STRATEGY)(evidence.seeds(self._shape))
        nodes = np.arange(math.prod(self._shape)).reshape(self._shape)
        return ProbabilityMap.from_nodes(found.shares, nodes, found.converged, evidence.markers)
