"""The graph of a band of pixels: edges between adjacent ones, and from each to its nearest representatives.

Everything outside the band is settled already. So a pixel's ties to settled pixels and to representatives
fold into one leaf, which is held at the mix of their probabilities.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from segprop.graph import Graph, tether

NEAREST = 4
# The colour steps, in usual steps, that quarter an edge to a neighbour and to a representative.
EDGE = 3.0
LIKENESS = 1.5
SAMPLE = 5000
SMALLEST_STEP = 1  # added to the usual one, so that a flat picture has a unit too
ROW_BITS = 31  # enough to number 3×3×3 cells
OUTSIDE, SETTLED = -2, -1


@dataclass(frozen=True)
class Level:
    """A grid of pixels, and the coarser picture of representatives that lies over it."""

    shape: tuple[int, ...]
    colours_at: Callable[[np.ndarray], np.ndarray]
    """From coordinates (a column per pixel) to colours (a column per pixel)."""
    coarse_colours: np.ndarray
    """Channels first."""
    factors: tuple[int, ...]
    """Pixels per coarse cell."""
    strides: tuple[int, ...]
    """How many cells away a pixel looks for representatives."""
    reach: np.ndarray
    """How many pixels along each axis a label is smoothed over where there is no edge."""
    sure: float = np.inf
    """A representative this sure of its class is doubted only right at a change of label."""

    @cached_property
    def usual_step(self) -> float:
        """The mean colour step between adjacent pixels: the unit in which edges are measured."""
        evenly = np.arange(SAMPLE) * np.sqrt([[2], [3], [5]])[: len(self.shape)] % 1
        where = (evenly * np.array(self.shape)[:, None]).astype(int)
        beside = where.copy()
        beside[-1] = np.maximum(where[-1] - 1, 0)
        steps = np.sqrt(_squared_gaps(self.colours_at(where), self.colours_at(beside)))
        return float(steps.mean()) + SMALLEST_STEP

    def affinity(self, axis: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Between the colours of pixels that are adjacent along an axis."""
        stiffness = (self.reach[axis] / self.reach.max()) ** 2
        return stiffness * (1 + _squared_gaps(first, second) / (EDGE * self.usual_step) ** 2) ** -2


class Ties(NamedTuple):
    """Edges from nodes to settled rows of probabilities."""

    nodes: np.ndarray
    rows: np.ndarray
    strengths: np.ndarray


class Band:
    """The `chosen` pixels of a window that starts at `corner`, numbered as nodes."""

    def __init__(self, level: Level, chosen: np.ndarray, corner: np.ndarray) -> None:
        local = np.array(np.nonzero(chosen))
        self.where, self.size = local + corner[:, None], local.shape[1]
        self._level, self._colours = level, level.colours_at(self.where)
        self._nodes = np.pad(np.full(chosen.shape, SETTLED, np.int32), 1, constant_values=OUTSIDE)
        self._flat = np.ravel_multi_index(tuple(local + 1), self._nodes.shape)
        self._nodes.ravel()[self._flat] = np.arange(self.size)

    def graph(
        self, rows: np.ndarray, coarse_rows: np.ndarray, row_count: int
    ) -> tuple[Graph, sparse.csr_array]:
        """The graph, with a leaf per pixel after the pixels, and each leaf's mix of settled rows.

        `rows` and `coarse_rows` give the row of each pixel and of each representative.
        """
        cells, pulls, leaf_colours = self._nearest_representatives()
        upward = Ties(
            np.tile(np.arange(self.size), len(cells)), coarse_rows.take(cells.ravel()), pulls.ravel()
        )
        ties = Ties(*map(np.concatenate, zip(upward, *self._ties_to_settled(rows), strict=True)))
        totals = np.bincount(ties.nodes, ties.strengths)
        shares = ties.strengths / totals[ties.nodes]
        mix = sparse.csr_array((shares, (ties.nodes, ties.rows)), shape=(self.size, row_count))

        ends, weights = zip(*self._adjacent_edges(), strict=True)
        graph = Graph.from_edges(np.hstack(ends), np.concatenate(weights), self._points(self._colours))
        return tether(graph, np.arange(self.size), totals, self._points(leaf_colours)), mix

    def _beside(self, axis: int, step: int) -> np.ndarray:
        """Each node's neighbour: a node, SETTLED or OUTSIDE."""
        return self._nodes.take(self._flat + step * self._nodes.strides[axis] // self._nodes.itemsize)

    def _adjacent_edges(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for axis in range(len(self.where)):
            beside = self._beside(axis, 1)
            nodes = np.flatnonzero(beside >= 0)
            ends = np.array([nodes, beside[nodes]])
            yield ends, self._level.affinity(axis, *(self._colours.take(side, 1) for side in ends))

    def _ties_to_settled(self, rows: np.ndarray) -> Iterator[Ties]:
        for axis in range(len(self.where)):
            for step in (1, -1):
                nodes = np.flatnonzero(self._beside(axis, step) == SETTLED)
                there = self.where[:, nodes]
                there[axis] += step
                colours = self._colours[:, nodes], self._level.colours_at(there)
                yield Ties(nodes, rows[tuple(there)], self._level.affinity(axis, *colours))

    def _cells_around(self) -> tuple[np.ndarray, np.ndarray]:
        """The 3×3 (or 3×3×3) representatives around each pixel, and their squared distances in strides."""
        level = self._level
        cells, squares = np.zeros((1, self.size), np.intp), np.zeros((1, self.size), np.float32)
        sides = level.coarse_colours.shape[1:]
        for own, side, factor, stride in zip(self.where, sides, level.factors, level.strides, strict=True):
            around = (own // factor + stride * np.array([[-1], [0], [1]])).clip(0, side - 1)
            offsets = ((around + 0.5) * factor - own - 0.5).astype(np.float32) / (factor * stride)
            cells = (cells[:, None] * side + around).reshape(-1, self.size)
            squares = (squares[:, None] + offsets**2).reshape(-1, self.size)
        return cells, squares

    def _nearest_representatives(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pixel's nearest few in colour and position, its ties to them, and their mean colour."""
        level, (cells, squares) = self._level, self._cells_around()
        palette = level.coarse_colours.reshape(len(self._colours), -1)
        for theirs, own in zip(palette, self._colours, strict=True):
            squares += ((theirs.take(cells) - own) / (LIKENESS * level.usual_step)) ** 2

        nearest = _smallest(squares, NEAREST)
        cells, shares = cells.take(nearest), (1 + squares.take(nearest)) ** -2
        shares /= shares.sum(axis=0)
        return cells, shares / level.reach.max() ** 2, np.einsum("cji,ji->ci", palette.take(cells, 1), shares)

    def _points(self, colours: np.ndarray) -> np.ndarray:
        return np.vstack([colours / self._level.usual_step, self.where], dtype=np.float32).T


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The flat indices of each column's smallest few, several times faster than sorting short columns.

    Positive floats order as their bits do, so each can carry its row in its last bits.
    """
    height, width = values.shape
    keys = values.view(np.int32) & ~ROW_BITS | np.arange(height, dtype=np.int32)[:, None]
    found = np.empty((count, width), np.intp)
    for rank in range(count):
        found[rank] = (keys.min(axis=0) & ROW_BITS) * np.intp(width) + np.arange(width)
        keys.put(found[rank], np.iinfo(np.int32).max)
    return found


def _squared_gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.square(first - second).sum(axis=0)
