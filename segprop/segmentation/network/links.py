"""The ways in which superpixels tell each other of their values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from segprop.core.arrays.matrices import diagonal
from segprop.propagation.solver.direct import factorise

FEW_NEIGHBOURS = 0.5  # added to the total weight, so that a superpixel with none hears nothing

LinearMap = Callable[[Any], Any]
"""Of values that have a row per superpixel."""


class Links:
    """Fitting puts a twin for PyTorch in its place, and so runs the network's very code."""

    xp: Any = np

    def __init__(self, ends: np.ndarray, count: int) -> None:
        """`ends` has a column per border."""
        self.ends, self.count = ends, count
        order = np.argsort(ends.ravel(), kind="stable")
        starts = np.searchsorted(ends.ravel()[order], np.arange(count + 1))
        self._structure = ends[::-1].ravel()[order].astype(np.int32), starts.astype(np.int32)
        self._borders = order % max(ends.shape[1], 1)

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        """Symmetric, from a value per border."""
        return sparse.csr_array((values.take(self._borders), *self._structure), (self.count,) * 2)

    def totals(self, weights: Any) -> Any:
        return np.bincount(self.ends.ravel(), np.tile(weights, 2), self.count).astype(weights.dtype)

    def neighbours(self, weights: Any) -> LinearMap:
        """Their weighted mean."""
        add_up, totals = self.product(weights), self.totals(weights)[:, None] + FEW_NEIGHBOURS
        return lambda values: add_up(values) / totals

    def propagation(self, weights: Any, pulls: Any) -> LinearMap:
        """Where values settle if each pulls on its own superpixel, and borders pull on both their sides."""
        solve = self.inverse(weights, pulls)
        return lambda values: solve(pulls[:, None] * values)

    def product(self, weights: Any) -> LinearMap:
        return self.matrix(weights).__matmul__

    def inverse(self, weights: Any, pulls: Any) -> LinearMap:
        weights = weights.astype(float)
        factors = factorise(diagonal(self.totals(weights) + pulls) - self.matrix(weights))
        return lambda values: factors.solve(values.astype(float)).astype(np.float32, order="C")


def easiest_ways(costs: sparse.csr_array, sources: np.ndarray, most: float) -> np.ndarray:
    """What it costs to reach each superpixel from the nearest of those that `sources` marks."""
    if not sources.any():
        return np.full(len(sources), float(most))
    return np.minimum(dijkstra(costs, indices=np.flatnonzero(sources), min_only=True), most)
