"""Find superpixels: tiny basins of the gradient, merged until few enough are left."""

import numpy as np

from segprop.core.arrays.groups import number_roots
from segprop.core.arrays.lattice import fraction, neighbours
from segprop.features.channels import emphasise_chroma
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
WAY_BITS = 7  # enough to number a pixel and its six neighbours


def find_superpixels(
    colours: np.ndarray, gradient: np.ndarray, scale: np.ndarray, detail: float = 1
) -> tuple[Superpixels, np.ndarray]:
    """With their mean colours, a row each. `detail` scales their number."""
    height = gradient / (gradient.mean() + FLAT) + DENT_DEPTH * _dents(gradient.shape, BASIN * scale)
    basins = Superpixels(_basins(height))
    group, means = _merge(basins, colours, round(detail * COUNT[gradient.ndim]))
    return Superpixels(group.take(basins.index)), means.T


def _dents(shape: tuple[int, ...], sides: np.ndarray) -> np.ndarray:
    """A lattice of shallow dents, which stops flat areas from draining as one."""
    axes = np.ix_(*(np.arange(side, dtype=np.float32) for side in shape))
    sides = np.maximum(sides, 2).astype(np.float32)
    return np.sqrt(sum((axis / side % 1 - 0.5) ** 2 for axis, side in zip(axes, sides, strict=True)))


def _basins(height: np.ndarray) -> np.ndarray:
    """Each pixel slides downhill, and takes the number of the pit where it stops."""
    # Positive floats order as their bits do, so each can carry the way to it in its last bits.
    keys = height.view(np.int32) & ~WAY_BITS
    lowest, steps = keys.copy(), [0]
    for axis in range(height.ndim):
        for sign in (1, -1):
            here, there = neighbours(axis)[::sign]
            np.minimum(lowest[here], keys[there] | len(steps), out=lowest[here])
            steps.append(sign * keys.strides[axis] // keys.itemsize)
    downhill = np.arange(height.size) + np.take(steps, lowest.ravel() & WAY_BITS, mode="wrap")
    return number_roots(downhill).reshape(height.shape)


def _merge(basins: Superpixels, colours: np.ndarray, target: int) -> tuple[np.ndarray, np.ndarray]:
    """In rounds, small groups of basins join their most similar neighbour.

    Returns each basin's group, and the groups' colours.
    """
    sizes, ends = basins.sizes, basins.touching()
    sums = np.array([basins.sum(channel) for channel in colours])
    group = np.arange(len(sizes))
    while (count := len(sizes)) > SLACK * target:
        costs = _merging_costs(emphasise_chroma(sums / sizes), sizes, ends)
        merged = number_roots(_leaders(costs, ends, count, min(count - target, int(MOST_PER_ROUND * count))))
        group, sizes = merged.take(group), np.bincount(merged, sizes)
        sums = np.array([np.bincount(merged, channel) for channel in sums])
        ends = merged.take(ends)
        ends = ends.compress(ends[0] != ends[1], axis=1)
    return group, sums / sizes


def _merging_costs(means: np.ndarray, sizes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    # A row per group, so that one look-up fetches all that is known of it.
    one, other = np.vstack([1 / sizes, means]).T.astype(np.float32, order="C").take(ends, 0)
    gaps = np.sqrt(sum(np.square(steps) for steps in (one - other).T[1:]))
    largeness = np.exp(-SIZE_EXPONENT * np.log(one[:, 0] + other[:, 0]))
    tie_breaks = 1 + 1e-6 * fraction(np.arange(len(gaps)) * GOLDEN)  # or ties would merge in long chains
    return (gaps + UNSEEN_GAP) * largeness * tie_breaks


def _leaders(costs: np.ndarray, ends: np.ndarray, count: int, joins: int) -> np.ndarray:
    """For each group, its cheapest neighbour if that is among so many cheapest joins, or else itself."""
    border_bits = (1 << len(costs).bit_length()) - 1
    keys = costs.view(np.int64) & ~border_bits | np.arange(len(costs))
    cheapest, own = np.full(count, keys.max()), np.arange(count)
    for side in ends:
        np.minimum.at(cheapest, side, keys)
    partners = ends.take(cheapest & border_bits, 1).sum(axis=0) - own
    leading = (partners.take(partners) == own) & (own < partners)  # one of two that choose each other
    offered = cheapest.compress(~leading)  # each join once
    rank = min(joins, len(offered)) - 1
    dearest = np.partition(offered, rank)[rank]
    return np.where(leading | (cheapest > dearest), own, partners)
