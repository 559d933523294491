"""Gather pixels into small regions that seldom cross an edge. These are the representative points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from segprop.arrays.lattice import neighbours

REGIONS = {2: 1200, 3: 4000}  # by the number of axes
BASIN = 7  # the largest side of a basin in a flat area


@dataclass(frozen=True)
class Borders:
    """Where regions touch."""

    ends: np.ndarray
    """A column per border: its two regions."""
    pixels: np.ndarray
    """A column per pair of facing pixels: their flat indices."""
    border: np.ndarray
    """The border that each pair lies on."""
    axis: np.ndarray
    """The axis along which each pair lies."""

    def mean(self, picture: np.ndarray) -> np.ndarray:
        first, second = picture.ravel()[self.pixels]
        return np.bincount(self.border, first + second) / (2 * np.bincount(self.border))


@dataclass(frozen=True)
class Regions:
    index: np.ndarray
    """Each pixel's region."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.index.ravel())

    def sum(self, picture: np.ndarray) -> np.ndarray:
        return np.bincount(self.index.ravel(), picture.ravel())

    def means(self, pictures: np.ndarray) -> np.ndarray:
        """A row per region, a column per picture."""
        return np.transpose([self.sum(picture) / self.sizes for picture in pictures])

    @cached_property
    def borders(self) -> Borders:
        flat = np.arange(self.index.size).reshape(self.index.shape)
        pairs = []
        for axis in range(flat.ndim):
            here, there = neighbours(axis)
            first = flat[here][self.index[here] != self.index[there]]
            pairs.append([first, first + flat.strides[axis] // flat.itemsize])
        pixels = np.hstack(pairs)
        one, other = self.index.ravel()[pixels]
        count = len(self.sizes)
        keys, border = np.unique(np.minimum(one, other) * count + np.maximum(one, other), return_inverse=True)
        axes = np.repeat(np.arange(flat.ndim), [len(first) for first, _ in pairs])
        return Borders(np.array(divmod(keys, count)), pixels, border, axes)


def find_regions(colours: np.ndarray, gradient: np.ndarray, scale: np.ndarray) -> Regions:
    basins = Regions(_basins(gradient, BASIN * scale))
    return Regions(_merge(basins, colours, REGIONS[gradient.ndim])[basins.index])


def _basins(gradient: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Each pixel slides downhill. A lattice of shallow dents stops flat areas from draining as one."""
    places = np.ix_(*(np.arange(side, dtype=np.float32) for side in gradient.shape))
    sides = np.maximum(sides, 2).astype(np.float32)
    dents = sum((place / side % 1 - 0.5) ** 2 for place, side in zip(places, sides, strict=True))
    height = gradient / (gradient.mean() + 1e-3) + 2 * np.sqrt(dents)

    flat = np.arange(height.size, dtype=np.int32).reshape(height.shape)
    downhill, lowest = flat.copy(), height.copy()
    for axis in range(height.ndim):
        for here, there in (neighbours(axis), neighbours(axis)[::-1]):
            downhill[here] += (height[there] < lowest[here]) * (flat[there] - downhill[here])
            np.minimum(lowest[here], height[there], out=lowest[here])
    numbers = np.cumsum(downhill == flat) - 1
    while not np.array_equal(further := downhill.take(downhill), downhill):
        downhill = further
    return numbers.take(downhill)


def _merge(basins: Regions, colours: np.ndarray, target: int) -> np.ndarray:
    """In rounds, small regions join their most similar neighbour. Returns each basin's region."""
    sizes, (one, other) = basins.sizes, basins.borders.ends
    sums = np.array([basins.sum(channel) for channel in colours])
    region = np.arange(len(sizes))
    while (count := len(sizes)) > 1.05 * target:
        means = sums / sizes
        gaps = np.linalg.norm(means.take(one, 1) - means.take(other, 1), axis=0)
        costs = (gaps + 2) * (1 / sizes[one] + 1 / sizes[other]) ** -0.7
        costs *= 1 + 1e-6 * (np.arange(len(costs)) * 0.618034 % 1)  # or ties would merge in long chains
        cheapest = np.full(count, np.inf)
        np.minimum.at(cheapest, one, costs)
        np.minimum.at(cheapest, other, costs)
        joins = np.flatnonzero((costs == cheapest[one]) | (costs == cheapest[other]))
        joins = joins[np.argsort(costs[joins], kind="stable")[: min(count - target, int(0.45 * count))]]
        links = sparse.coo_array((np.ones(len(joins)), (one[joins], other[joins])), shape=(count, count))
        merged = connected_components(links, directed=False)[1].astype(np.intp)
        region, sizes = merged[region], np.bincount(merged, sizes)
        sums = np.array([np.bincount(merged, channel) for channel in sums])
        one, other = merged[one], merged[other]
        one, other = one[one != other], other[one != other]
    return region
