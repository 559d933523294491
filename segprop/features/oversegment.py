"""Find superpixels: tiny basins of the gradient, merged until few enough are left."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from segprop.arrays.lattice import neighbours
from segprop.features.superpixels import Superpixels

COUNT = {2: 1200, 3: 4000}  # by the number of axes
SLACK = 1.05  # this many more are near enough
BASIN = 7  # the largest side of a basin in a flat area
DENT_DEPTH = 2  # in mean gradients
FLAT = 1e-3  # a mean gradient that is as good as none
UNSEEN_GAP = 2  # colours this close merge by size alone
SIZE_EXPONENT = 0.7  # how much sooner small groups merge
MOST_PER_ROUND = 0.45  # of the groups
GOLDEN = 0.618034


def find_superpixels(
    colours: np.ndarray, gradient: np.ndarray, scale: np.ndarray, detail: float = 1
) -> Superpixels:
    """`detail` scales their number."""
    height = gradient / (gradient.mean() + FLAT) + DENT_DEPTH * _dents(gradient.shape, BASIN * scale)
    basins = Superpixels(_basins(height))
    return Superpixels(_merge(basins, colours, round(detail * COUNT[gradient.ndim]))[basins.index])


def _dents(shape: tuple[int, ...], sides: np.ndarray) -> np.ndarray:
    """A lattice of shallow dents, which stops flat areas from draining as one."""
    axes = np.ix_(*(np.arange(side, dtype=np.float32) for side in shape))
    sides = np.maximum(sides, 2).astype(np.float32)
    return np.sqrt(sum((axis / side % 1 - 0.5) ** 2 for axis, side in zip(axes, sides, strict=True)))


def _basins(height: np.ndarray) -> np.ndarray:
    """Each pixel slides downhill, and takes the number of the pit where it stops."""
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


def _merge(basins: Superpixels, colours: np.ndarray, target: int) -> np.ndarray:
    """In rounds, small groups of basins join their most similar neighbour. Returns each basin's group."""
    sizes, ends = basins.sizes, basins.borders.ends
    sums = np.array([basins.sum(channel) for channel in colours])
    group = np.arange(len(sizes))
    while (count := len(sizes)) > SLACK * target:
        costs = _merging_costs(sums / sizes, sizes, ends)
        joins = _cheapest_joins(costs, ends, count)[: min(count - target, int(MOST_PER_ROUND * count))]
        merged = _join(ends.take(joins, 1), count)
        group, sizes = merged[group], np.bincount(merged, sizes)
        sums = np.array([np.bincount(merged, channel) for channel in sums])
        ends = merged.take(ends)
        ends = ends.compress(ends[0] != ends[1], axis=1)
    return group


def _merging_costs(means: np.ndarray, sizes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    one, other = ends
    gaps = np.linalg.norm(means.take(one, 1) - means.take(other, 1), axis=0)
    tie_breaks = 1 + 1e-6 * (np.arange(len(gaps)) * GOLDEN % 1)  # or ties would merge in long chains
    return (gaps + UNSEEN_GAP) * (1 / sizes[one] + 1 / sizes[other]) ** -SIZE_EXPONENT * tie_breaks


def _cheapest_joins(costs: np.ndarray, ends: np.ndarray, count: int) -> np.ndarray:
    """The borders that are the cheapest of one of their two sides, the very cheapest first."""
    cheapest = np.full(count, np.inf)
    for side in ends:
        np.minimum.at(cheapest, side, costs)
    joins = np.flatnonzero((costs == cheapest.take(ends)).any(axis=0))
    return joins[np.argsort(costs[joins], kind="stable")]


def _join(pairs: np.ndarray, count: int) -> np.ndarray:
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.intp)
