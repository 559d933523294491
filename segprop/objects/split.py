"""Part touching objects at their necks.

A pixel's depth is its distance from the ground. A watershed of the depth gives a basin for each peak, and two
basins are one object unless the pass between them is much lower than the lesser peak. That is a ratio of a
neck's width to a body's, so it holds at any size, and a long shape with no neck stays whole.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

NECK = 0.9  # a pass below this share of the lesser peak parts two objects
ROUGHNESS = 0.5  # pixels of depth that the lattice alone can take from a pass
SMOOTHING = 0.7  # pixels


def split(mask: np.ndarray, spacing: Sequence[float] | None = None) -> np.ndarray:
    """A number for each object, rising in reading order but with gaps, and 0 for the ground."""
    if mask.all() or not mask.any():
        return mask.astype(np.int32)
    steps = np.ones(mask.ndim) if spacing is None else np.divide(spacing, min(spacing))
    depth = _depth(mask, steps)
    basins = _basins(depth, mask)
    peaks = np.zeros(basins.max() + 1, depth.dtype)
    np.maximum.at(peaks, basins[mask], depth[mask])
    return _join(peaks, *_passes(basins, depth))[basins]


def _depth(mask: np.ndarray, steps: np.ndarray) -> np.ndarray:
    distance = ndimage.distance_transform_edt(mask, steps)
    return ndimage.gaussian_filter(distance, SMOOTHING / steps, output=np.float32) * mask


def _basins(depth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    tops = mask & (depth == ndimage.maximum_filter(depth, 3))
    markers, _ = ndimage.label(tops, np.ones((3,) * mask.ndim))
    return watershed(-depth, markers, connectivity=mask.ndim, mask=mask)


def _passes(basins: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of basins that touch, and the height of the pass between each, highest first."""
    sides = {-1: (np.s_[1:], np.s_[:-1]), 0: (np.s_[:], np.s_[:]), 1: (np.s_[:-1], np.s_[1:])}
    contacts, levels = [], []
    for offset in product(sides, repeat=basins.ndim):
        if offset > (0,) * basins.ndim:  # each pair of neighbours once
            here, there = zip(*(sides[step] for step in offset), strict=True)
            touch = (basins[here] != basins[there]) & (basins[here] > 0) & (basins[there] > 0)
            contacts.append(np.column_stack([basins[here][touch], basins[there][touch]]))
            levels.append(np.minimum(depth[here][touch], depth[there][touch]))
    pairs, heights = np.concatenate(contacts), np.concatenate(levels)
    order = np.argsort(-heights, kind="stable")
    keys = np.ravel_multi_index(tuple(pairs[order].T), (basins.max() + 1,) * 2)
    highest = order[np.sort(np.unique(keys, return_index=True)[1])]
    return pairs[highest], heights[highest]


def _join(peaks: np.ndarray, pairs: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Each basin's object. From the highest pass down, a union of basins takes its highest peak."""
    parents, tops = list(range(len(peaks))), peaks.tolist()

    def root(basin: int) -> int:
        while parents[basin] != basin:
            parents[basin] = parents[parents[basin]]
            basin = parents[basin]
        return basin

    for pair, height in zip(pairs.tolist(), heights.tolist(), strict=True):
        first, second = sorted(map(root, pair))
        if height + ROUGHNESS >= NECK * min(tops[first], tops[second]):
            parents[second], tops[first] = first, max(tops[first], tops[second])
    return np.array([root(basin) for basin in range(len(peaks))], np.int32)
