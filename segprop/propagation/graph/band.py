"""The graph of a band of pixels: edges between adjacent ones, and from each to its nearest representatives.

Everything outside the band is settled already. So a pixel's ties to settled pixels and to representatives
fold into one leaf, which is held at the mix of their probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from segprop.core.arrays.lattice import fraction, ravel, unravel
from segprop.propagation.graph import Graph

NEAREST = 4
# The colour steps, in usual steps, that quarter an edge to a neighbour and to a representative.
EDGE = 3.0
LIKENESS = 1.5
SAMPLE = 5000
SMALLEST_STEP = 1  # added to the usual one, so that a flat picture has a unit too
ROW_BITS = 31  # enough to number 3×3×3 cells
OUTSIDE, SETTLED = -2, -1


@dataclass(frozen=True)
class BandGrid:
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
        evenly = fraction(np.arange(SAMPLE) * np.sqrt([[2], [3], [5]])[: len(self.shape)])
        where = (evenly * np.array(self.shape)[:, None]).astype(int)
        beside = where.copy()
        beside[-1] = np.maximum(where[-1] - 1, 0)
        steps = np.linalg.norm(self.colours_at(where) - self.colours_at(beside), axis=0)
        return float(steps.mean()) + SMALLEST_STEP


class Band:
    """The `chosen` pixels of a window that starts at `corner`, numbered as nodes.

    Those of one colour of the chessboard, the `reds`, come first.
    """

    def __init__(self, level: BandGrid, chosen: np.ndarray, corner: np.ndarray) -> None:
        self._level = level
        nodes = np.full(np.add(chosen.shape, 2), OUTSIDE, np.int32)
        nodes[(np.s_[1:-1],) * chosen.ndim] = SETTLED
        local = unravel(np.flatnonzero(chosen), chosen.shape)
        black = (local.sum(axis=0) & 1).astype(bool)
        local = local.take(np.r_[np.flatnonzero(~black), np.flatnonzero(black)], 1)
        self.where, self.size = local + corner[:, None], len(black)
        self.reds = self.size - int(black.sum())

        flat = ravel(local + 1, nodes.shape)
        nodes.ravel()[flat] = np.arange(self.size, dtype=np.int32)
        self._ways = np.kron(np.eye(chosen.ndim, dtype=np.intp), [-1, 1])
        self._beside = nodes.take(flat + ravel(self._ways, nodes.shape)[:, None])
        """A row per way, with each node's neighbour: a node, SETTLED or OUTSIDE."""
        self._settled = unravel(np.flatnonzero(self._beside == SETTLED), self._beside.shape)
        ways, inner = self._settled
        self._rim = self.where.take(inner, 1) + self._ways.take(ways, 1)
        self._colours = level.colours_at(np.hstack([self.where, self._rim]))
        """Of the nodes, and then of the settled pixels beside them."""

    def graph(
        self, rows: np.ndarray, coarse_rows: np.ndarray, row_count: int, with_points: bool
    ) -> tuple[Graph, sparse.coo_array]:
        """The graph, with a leaf per pixel after the pixels, and each leaf's mix of settled rows.

        `rows` and `coarse_rows` give the row of each pixel and of each representative.
        """
        affinities, (cells, shares) = self._affinities(), self._nearest_representatives()
        pull, inner = float(self._level.reach.max()) ** -2, self._settled[1]
        outward = affinities[tuple(self._settled)]
        totals = (pull + np.bincount(inner, outward, self.size)).astype(np.float32)

        strengths = np.r_[(shares * (pull / totals)).ravel(), outward / totals.take(inner)]
        nodes = np.r_[np.tile(np.arange(self.size), len(cells)), inner]
        tied_to = np.r_[coarse_rows.take(cells.ravel()), rows[tuple(self._rim)]]
        mix = sparse.coo_array((strengths, (nodes, tied_to)), (self.size, row_count))
        points = self._points(cells, shares) if with_points else None
        return Graph(self._weights(affinities, totals), points), mix

    def _affinities(self) -> np.ndarray:
        """Shaped like `_beside`, and of no meaning where that is OUTSIDE."""
        level, others = self._level, self._beside.astype(np.intp)
        others[tuple(self._settled)] = self.size + np.arange(self._rim.shape[1])
        squares = _squared_gaps(self._colours, others, self._colours[:, : self.size])
        stiffness = np.square(level.reach / level.reach.max()).astype(np.float32).repeat(2)
        return stiffness[:, None] / np.square(1 + squares / (EDGE * level.usual_step) ** 2)

    def _weights(self, affinities: np.ndarray, pulls: np.ndarray) -> sparse.csr_array:
        own, width = np.arange(self.size, dtype=np.int32), len(affinities) + 1
        ends = np.stack([*self._beside, own + self.size], axis=1)
        values = np.stack([*affinities, pulls], axis=1)
        real = np.flatnonzero(ends >= 0)
        counts = np.r_[0, width - (self._beside < 0).sum(axis=0), np.ones(self.size, int)]
        parts = np.r_[values.take(real), pulls], np.r_[ends.take(real), own], counts.cumsum(dtype=np.int32)
        return sparse.csr_array(parts, (2 * self.size,) * 2)

    def _cells_around(self) -> tuple[np.ndarray, np.ndarray]:
        """The 3×3 (or 3×3×3) representatives around each pixel, and their squared distances in strides."""
        level = self._level
        cells, squares = np.zeros((1, 1), np.intp), np.zeros((1, 1), np.float32)
        sides = level.coarse_colours.shape[1:]
        for own, side, factor, stride in zip(self.where, sides, level.factors, level.strides, strict=True):
            places = np.arange(first := own.min(), own.max() + 1)
            around = (places // factor + stride * np.array([[-1], [0], [1]])).clip(0, side - 1)
            offsets = ((around + 0.5) * factor - places - 0.5).astype(np.float32) / (factor * stride)
            cells = (cells[:, None] * side + around.take(own - first, 1)).reshape(-1, self.size)
            squares = (squares[:, None] + np.square(offsets).take(own - first, 1)).reshape(-1, self.size)
        return cells, squares

    def _nearest_representatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's nearest few in colour and position, and their shares of its tie."""
        (cells, squares), unit = self._cells_around(), LIKENESS * self._level.usual_step
        squares += _squared_gaps(self._palette, cells, self._colours[:, : self.size]) / unit**2
        nearest = _smallest(squares, NEAREST)
        shares = 1 / np.square(1 + squares.take(nearest))
        return cells.take(nearest), shares / shares.sum(axis=0)

    @property
    def _palette(self) -> np.ndarray:
        return self._level.coarse_colours.reshape(len(self._colours), -1)

    def _points(self, cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """A leaf lies where its pixel does, and has the colour of its representatives."""
        leaves = np.einsum("cji,ji->ci", self._palette.take(cells, 1), shares)
        colours = np.hstack([self._colours[:, : self.size], leaves]) / self._level.usual_step
        return np.vstack([colours, np.tile(self.where, 2)], dtype=np.float32).T


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The flat indices of each column's smallest few, several times faster than sorting short columns.

    Positive floats order as their bits do, so each can carry its row in its last bits.
    """
    height, width = values.shape
    keys = values.view(np.int32) & ~ROW_BITS | np.arange(height, dtype=np.int32)[:, None]
    found = np.empty((count, width), np.intp)
    for rank in range(count):
        found[rank] = (keys.min(axis=0) & ROW_BITS) * np.intp(width) + np.arange(width)
        keys.ravel()[found[rank]] = np.iinfo(np.int32).max
    return found


def _squared_gaps(palette: np.ndarray, chosen: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Between each pixel's colour and its column of those chosen. Channels are first."""
    squares = np.zeros(chosen.shape, np.float32)
    for theirs, own in zip(palette, colours, strict=True):
        gaps = theirs.take(chosen, mode="clip")
        gaps -= own
        squares += np.square(gaps, out=gaps)
    return squares
