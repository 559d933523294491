"""One graph of all pixels: edges between adjacent ones, and kNN edges in look and position.

Searching among all pixels is slow, and finds only those next door. So the search runs through
representatives on a lattice: each pixel is tied to the nearest of those around it, and each
representative to its k nearest in the whole picture.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

from segprop.core.arrays.lattice import neighbours as adjacent
from segprop.core.arrays.threads import begin
from segprop.propagation.graph import Graph

NEIGHBOURS = 6
POSITION = 50.0  # the picture's side, in the units of appearance

CELL = 36  # pixels per representative, at any size of picture, so that labels reach as far in a large one
UNLIKE = 20.0  # the largest unit of distance: among few representatives, even the nearest may be unlike
SLACK = 1.0  # the search may return a neighbour this much farther than the true one

EDGE_FALL = 3.0  # an edge of strength e has the weight exp(−EDGE_FALL e),
SEEPAGE, SEEPAGE_FALL = 1e-4, 0.25  # and a slower tail, so that texture does not cut pixels off
FAR_WEIGHT = 0.05  # between representatives; distances count in units of the mean,
FAR_CUTOFF = 3.0  # and past this many the weight plunges
FAR_DEGREE = 0.8  # the most that the far edges of one representative weigh together
NEAR_WEIGHT, NEAR_FALL = 0.07, 2.0  # shared by the pixels around a representative
STIFFEST = 0.2  # EFTP and FLAP leak in proportion to the largest degree, so no edge may be much stronger
SEVERED = 1e-9  # of a pixel's strongest edge: LNP, which reads no weights, must not see a weaker one
WEAKEST = 1e-100  # its square must not underflow

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Where each starts, where it ends, and its weight."""


def pixel_knn_graph(
    appearance: np.ndarray,
    edges: Sequence[np.ndarray],
    scale: np.ndarray,
    neighbours: int = NEIGHBOURS,
    position: float = POSITION,
) -> Graph:
    """Nodes are the pixels in C order.

    Args:
        appearance: What each pixel looks like, channels first.
        edges: For each axis, the strength of the edge between every pixel and the next.
        scale: Pixels per reference pixel along each axis.
        neighbours: The k of the search.
        position: What the picture's side counts for in the search, in the units of `appearance`.
    """
    shape = appearance.shape[1:]
    nodes = np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    channels = np.concatenate([appearance, _positions(shape, scale, position)])
    points = channels.reshape(len(channels), -1).T
    strides = scale * (CELL / scale.prod()) ** (1 / len(shape))
    lattice = [_spread(side, stride) for side, stride in zip(shape, strides, strict=True)]
    representatives = nodes[np.ix_(*lattice)].ravel()

    anywhere = begin(_nearest_anywhere, points, representatives, neighbours)
    around, beside = _nearest_around(channels, nodes, lattice), list(_adjacent(nodes, edges, scale))
    seekers, found, distances = anywhere.result()
    unit = min(float(distances.sum()) / max(len(distances), 1) + 1, UNLIKE)
    far = _without_hubs(seekers, found, FAR_WEIGHT * _likeness(distances / unit))
    seekers, found, distances = around
    share = len(representatives) / nodes.size
    near = seekers, found, NEAR_WEIGHT * share * _falling(NEAR_FALL * distances / unit)

    one_way = _matrix([*beside, far, near], nodes.size)
    return Graph(one_way + one_way.T, points, partial(_own_neighbours, beside, [far, near], nodes.size))


def _positions(shape: tuple[int, ...], scale: np.ndarray, position: float) -> np.ndarray:
    side = np.sqrt(np.mean((shape / scale) ** 2))
    steps = (position / (side * scale)).astype(np.float32)
    return np.indices(shape, np.float32) * steps.reshape(-1, *[1] * len(shape))


def _spread(side: int, stride: float) -> np.ndarray:
    """Evenly spaced places along one axis."""
    count = min(side, math.ceil(side / stride))
    return ((np.arange(count) + 0.5) * side / count).astype(int)


def _nearest_anywhere(points: np.ndarray, among: np.ndarray, count: int) -> Edges:
    """Each of `among`, its nearest others, and their distances."""
    from scipy.spatial import KDTree  # slow to import, and the default graph needs none

    ranks = np.arange(1, min(count + 1, len(among)) + 1)
    distances, found = KDTree(points[among]).query(points[among], ranks, eps=SLACK, workers=-1)
    seekers, found = among.repeat(len(ranks)), among[found.ravel()]
    others = seekers != found
    return seekers[others], found[others], distances.ravel()[others]


def _without_hubs(seekers: np.ndarray, found: np.ndarray, weights: np.ndarray) -> Edges:
    degrees = np.bincount(np.r_[seekers, found], np.r_[weights, weights])
    return seekers, found, weights / np.maximum(np.maximum(degrees[seekers], degrees[found]) / FAR_DEGREE, 1)


def _nearest_around(channels: np.ndarray, nodes: np.ndarray, lattice: list[np.ndarray]) -> Edges:
    """Each pixel, the nearest of the representatives at the corners of its cell, and their distance."""
    sides = []
    for side, places in zip(nodes.shape, lattice, strict=True):
        after = np.searchsorted(places, np.arange(side))
        sides.append(np.clip([after - 1, after], 0, len(places) - 1))
    found, least = nodes.copy(), np.full(nodes.shape, np.inf, np.float32)
    known, theirs = _picked(nodes, lattice), [_picked(channel, lattice) for channel in channels]
    for corner in product(*sides):
        squares = np.zeros(nodes.shape, np.float32)
        for own, other in zip(channels, theirs, strict=True):
            gaps = _picked(other, corner) - own
            squares += np.square(gaps, out=gaps)
        np.copyto(found, _picked(known, corner), where=squares < least)
        np.minimum(squares, least, out=least)
    others = found != nodes
    return nodes[others], found[others], np.sqrt(least[others])


def _picked(values: np.ndarray, places: Sequence[np.ndarray]) -> np.ndarray:
    """`values[np.ix_(*places)]`, an axis at a time, which is far quicker."""
    for axis in reversed(range(len(places))):
        values = values.take(places[axis], axis)
    return values


def _adjacent(nodes: np.ndarray, edges: Sequence[np.ndarray], scale: np.ndarray) -> Iterator[Edges]:
    for axis, strengths in enumerate(edges):
        here, there = adjacent(axis)
        stiffness = (scale[axis] / scale.max()) ** 2  # pixels that lie farther apart are tied more loosely
        weights = _falling(EDGE_FALL * strengths) + SEEPAGE * _falling(SEEPAGE_FALL * strengths)
        yield nodes[here].ravel(), nodes[there].ravel(), stiffness * weights.ravel().clip(max=STIFFEST)


def _own_neighbours(beside: list[Edges], sought: list[Edges], size: int) -> sparse.csr_array:
    """A pixel's row has those adjacent to it and those that it found, but not those that found it."""
    links = _matrix([*beside, *((ends, starts, weights) for starts, ends, weights in beside), *sought], size)
    strongest = links.max(axis=1).toarray().repeat(np.diff(links.indptr))
    links.data[links.data < SEVERED * strongest] = 0
    links.eliminate_zeros()
    return links


def _likeness(distances: np.ndarray) -> np.ndarray:
    return _falling(distances + (distances / FAR_CUTOFF) ** 4)


def _falling(exponents: np.ndarray) -> np.ndarray:
    return np.maximum(np.exp(-exponents, dtype=float), WEAKEST)


def _matrix(parts: list[Edges], size: int) -> sparse.csr_array:
    starts, ends, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
    return sparse.csr_array((weights, (starts, ends)), shape=(size, size))
