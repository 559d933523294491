"""Gaps that a mask filled, as between leaves or threads: where the ground's own colours show in it.

Eyes and labels may have those colours too. So colour alone never makes a gap: the outline must be ragged,
and the more so the deeper the gap lies.
"""

import math

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.color import rgb2lab

from segprop.analysis.matting.hair import TOUCHING, signed_depth

RIM = 3  # pixels on each side of the outline, whose colours may be mixed
# As shares of the picture's size: the ground that is sampled, and the detail that makes an outline ragged.
NEAR, FINE = 0.1, 0.04
# How many colours of a side are drawn, and to how many of the nearest the distance is averaged.
GROUND, OBJECT = (2000, 10), (800, 20)
NOISE = 0.3  # in Lab
# The odds of a gap are the logarithm of a ratio of those distances, and these terms.
MOST_BY_COLOUR, MOST_RAGGED, PER_RAGGED, PER_DEPTH = 2.0, 0.5, 3.6, 30
LIKELY, SURE, FEWEST_SURE = 2.1, 3.1, 6  # a gap is a likely piece with so many sure pixels


def find_gaps(rgb: np.ndarray, mask: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """A piece that is `marked` anywhere is no gap."""
    if MOST_BY_COLOUR + PER_RAGGED * (ragged := _raggedness(mask)) <= SURE:
        return np.zeros_like(mask)
    size, depth = math.sqrt(mask.size), signed_depth(mask)
    inside, outside = depth > RIM, (depth < -RIM) & (depth > -NEAR * size)
    if not (inside.any() and outside.any()):
        return np.zeros_like(mask)
    shown = rgb[mask]
    _, firsts, own = np.unique((shown >> 1) @ (1 << 14, 1 << 7, 1), return_index=True, return_inverse=True)
    colours = rgb2lab(shown[firsts])
    ratios = _distance(colours, rgb[inside], *OBJECT) / _distance(colours, rgb[outside], *GROUND)
    odds = np.zeros(mask.shape, np.float32)
    odds[mask] = np.minimum(np.log(ratios), MOST_BY_COLOUR)[own] + PER_RAGGED * ragged
    odds[mask] -= PER_DEPTH * (MOST_RAGGED - ragged) * depth[mask] / size
    odds *= ndimage.maximum_filter(inside, 2 * RIM + 3)  # a wire is no gap, whatever its colour
    pieces, count = ndimage.label(odds > LIKELY, TOUCHING)
    kept = np.bincount(pieces[odds > SURE], minlength=count + 1) >= FEWEST_SURE
    kept[pieces[marked]] = False
    return kept[pieces]


def _distance(colours: np.ndarray, side: np.ndarray, drawn: int, nearest: int) -> np.ndarray:
    samples = side[np.random.default_rng(0).integers(len(side), size=drawn)]
    return KDTree(rgb2lab(samples)).query(colours, nearest)[0].mean(axis=1) + NOISE


def _raggedness(mask: np.ndarray) -> float:
    """The logarithm of how many times longer the outline is than when it is smoothed."""
    smooth = ndimage.uniform_filter(mask.astype(np.float32), math.ceil(FINE * math.sqrt(mask.size))) > 0.5
    own, plain = (
        np.count_nonzero((each[1:, 1:] != each[:-1, 1:]) | (each[1:, 1:] != each[1:, :-1])) + 1
        for each in (mask, smooth)
    )
    return min(math.log(own / plain), MOST_RAGGED)
