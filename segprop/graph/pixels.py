"""The pixel graph: edges between adjacent pixels, and from each pixel to its nearest representatives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse

from segprop.graph import Graph, tether

NEAREST = 4
# The colour steps, in grains, that quarter an edge to a neighbour and to a representative.
EDGE = 3.0
LIKENESS = 1.5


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

    @cached_property
    def grain(self) -> float:
        """The usual colour step between adjacent pixels: the unit in which edges are measured."""
        spread = np.arange(20_000) * np.sqrt([[2], [3], [5]])[: len(self.shape)] % 1
        where = (spread * np.array(self.shape)[:, None]).astype(int)
        beside = where.copy()
        beside[-1] = np.maximum(where[-1] - 1, 0)
        return float(np.sqrt(_squared_gaps(self.colours_at(where), self.colours_at(beside))).mean()) + 1


def pixel_graph(
    level: Level, chosen: np.ndarray, corner: np.ndarray, rows: np.ndarray, coarse_rows: np.ndarray, size: int
) -> tuple[Graph, sparse.csr_array]:
    """The graph of the `chosen` pixels of a window that starts at `corner`.

    All else is settled already: `rows` and `coarse_rows` number the answer of each pixel and each
    representative. So a pixel's edges to them fold into one leaf, whose mix of answers is returned too.
    """
    local = np.array(np.nonzero(chosen))
    where, count = local + corner[:, None], local.shape[1]
    colours = level.colours_at(where)
    cells, pulls, likeness = _nearest_representatives(level, where, colours)
    ties = [(np.arange(count).repeat(cells.shape[1]), coarse_rows.take(cells.ravel()), pulls.ravel())]

    outside, settled = -2, -1
    numbers = np.pad(np.full(chosen.shape, settled, np.int32), 1, constant_values=outside)
    flat = np.ravel_multi_index(tuple(local + 1), numbers.shape)
    numbers.ravel()[flat] = np.arange(count)
    ends, weights = [], []
    for axis, step in product(range(chosen.ndim), (1, -1)):
        beside = numbers.take(flat + step * numbers.strides[axis] // numbers.itemsize)
        stiffness = (level.reach[axis] / level.reach.max()) ** 2
        if step == 1:
            nodes = np.flatnonzero(beside >= 0)
            ends.append([nodes, beside[nodes]])
            weights.append(
                stiffness * _affinity(level, colours.take(nodes, 1), colours.take(beside[nodes], 1))
            )
        nodes = np.flatnonzero(beside == settled)
        there = where[:, nodes]
        there[axis] += step
        affinity = _affinity(level, colours[:, nodes], level.colours_at(there))
        ties.append((nodes, rows[tuple(there)], stiffness * affinity))

    nodes, answers, strengths = (np.concatenate(part) for part in zip(*ties, strict=True))
    totals = np.bincount(nodes, strengths)
    mix = sparse.csr_array((strengths / totals[nodes], (nodes, answers)), shape=(count, size))
    points, leaves = (
        np.vstack([each / level.grain, where], dtype=np.float32).T for each in (colours, likeness)
    )
    graph = Graph.from_edges(np.hstack(ends), np.concatenate(weights), points)
    return tether(graph, np.arange(count), totals, leaves), mix


def _nearest_representatives(
    level: Level, where: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's nearest few in colour and position among those around it, the weights of its edges
    to them, and their mean colour."""
    count = where.shape[1]
    cells, distances = np.zeros((1, count), np.intp), np.zeros((1, count), np.float32)
    sides = level.coarse_colours.shape[1:]
    for place, side, factor, stride in zip(where, sides, level.factors, level.strides, strict=True):
        around = (place // factor + stride * np.array([[-1], [0], [1]])).clip(0, side - 1)
        offsets = ((around + 0.5) * factor - place - 0.5).astype(np.float32) / (factor * stride)
        cells = (cells[:, None] * side + around).reshape(-1, count)
        distances = (distances[:, None] + offsets**2).reshape(-1, count)
    palette = level.coarse_colours.reshape(len(colours), -1)
    for theirs, own in zip(palette, colours, strict=True):
        distances += ((theirs.take(cells) - own) / (LIKENESS * level.grain)) ** 2

    nearest = np.argsort(distances.T, axis=1, kind="stable")[:, :NEAREST] * count + np.arange(count)[:, None]
    cells, shares = cells.take(nearest), (1 + distances.take(nearest)) ** -2
    shares /= np.einsum("ij->i", shares)[:, None]
    return cells, shares / level.reach.max() ** 2, np.einsum("cij,ij->ci", palette.take(cells, 1), shares)


def _affinity(level: Level, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (1 + _squared_gaps(first, second) / (EDGE * level.grain) ** 2) ** -2


def _squared_gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.square(first - second).sum(axis=0)
