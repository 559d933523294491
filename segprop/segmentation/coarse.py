"""The propagation among regions, which decides all but the exact course of the outlines."""

from collections.abc import Mapping

import numpy as np

from segprop.features.cues import Cues
from segprop.graph import tether
from segprop.graph.regions import region_graph
from segprop.methods.base import Method
from segprop.methods.run import Propagator
from segprop.segmentation.field import Field
from segprop.segmentation.prior import Prior
from segprop.segmentation.strokes import Strokes


def stroke_cover(strokes: Strokes, index: np.ndarray) -> np.ndarray:
    """By region and class, from 0 to 1. It is relative to the class's usual cover, so a stroke that only
    grazes a region pulls it gently, and a single click pulls as hard as a wide brush."""
    counts = strokes.count(index[tuple(strokes.where)], index.max() + 1).toarray()
    return np.minimum(counts * np.count_nonzero(counts, axis=0) / counts.sum(axis=0), 1)


class RegionModel:
    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        self._index = cues.regions.index
        self._graph = region_graph(cues, weights)
        self._prior = Prior(cues, weights)
        self._pull = weights["stroke.pull"]

    def solve(self, strokes: Strokes, method: Method) -> Field:
        """The marked pixels of a region are one leaf, which is held at their label."""
        cover = stroke_cover(strokes, self._index)
        marked = np.flatnonzero(cover.any(axis=1))
        totals = cover[marked].sum(axis=1)

        assert self._graph.points is not None
        graph = tether(self._graph, marked, self._pull * totals, self._graph.points[marked])
        seeds = np.vstack([self._prior(cover > 0), cover[marked] / totals[:, None]])
        held = (np.arange(graph.size) >= self._graph.size) & method.clamp
        solution = Propagator(graph, method, held)(seeds)
        return Field.from_regions(solution.shares[: self._graph.size], self._index, solution.converged)
