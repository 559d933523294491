"""Which pixels' opacity is unknown: what a trimap leaves, or else the outline, its hair and its blur."""

import math

import numpy as np
from scipy import ndimage

from segprop.analysis.matting.hair import TOUCHING, find_hair, signed_depth
from segprop.analysis.matting.sides import Sides

TRIMAP_SHARE, TRIMAP_SIDE_SHARE = 0.2, 0.15  # what a trimap marks at least: of the picture, and of each side
EDGE, EDGE_SHARE = 2, 1 / 600  # how far the band reaches at least: in pixels, and of the picture's size
BLUR = 0.025  # how far a soft edge may reach, of the picture's size
# A pixel is mixed if it is this far from its side, in alpha and in standard deviations, and fits a mix.
MIXED, SIGNIFICANT, MAX_MISFIT = 0.08, 4, 12
PLAIN, VIVID = 0.05, 50  # a screen: its deviation in alpha, and the gap between its channels in levels
MARGIN = 3  # pixels around what was found, where it fades out


def is_trimap(mask: np.ndarray, marked: np.ndarray) -> bool:
    """Whether the marks fill areas on both sides, so that what they leave is the user's own band."""
    front, both, inside = (np.count_nonzero(each) for each in (marked & mask, marked, mask))
    return bool(
        both >= TRIMAP_SHARE * mask.size
        and front >= TRIMAP_SIDE_SHARE * inside
        and both - front >= TRIMAP_SIDE_SHARE * (mask.size - inside)
    )


def find_band(rgb: np.ndarray, mask: np.ndarray, marked: np.ndarray, step: int) -> np.ndarray:
    """It is narrow wherever the photo shows no reason to widen it. That is judged on every `step`th pixel."""
    side = 2 * max(EDGE, round(EDGE_SHARE * math.sqrt(mask.size))) + 1
    deep = ndimage.minimum_filter(mask, side), ndimage.minimum_filter(~mask, side)
    band, spines = ~(deep[0] | deep[1]), _spines(mask, deep[0], side) | _spines(~mask, deep[1], side)
    few = np.s_[::step, ::step]
    if mask[few].all() or not mask[few].any():
        return band & ~spines & ~marked
    depth = signed_depth(mask[few])
    hair = _with_margin(find_hair(rgb[few], depth, marked[few]))
    mixed, on_plain = _find_mixed(rgb[few], depth, hair)
    band |= at_full_size(_with_margin(mixed), step, mask.shape)
    spines &= ~at_full_size(on_plain, step, mask.shape)
    return (band & ~spines | at_full_size(hair, step, mask.shape)) & ~marked


def at_full_size(found: np.ndarray, step: int, shape: tuple[int, ...]) -> np.ndarray:
    return found.repeat(step, 0).repeat(step, 1)[: shape[0], : shape[1]]


def _spines(region: np.ndarray, deep: np.ndarray, side: int) -> np.ndarray:
    """The middle of parts that the band would swallow, such as wires. With nothing known, they fade."""
    thin = region & ~ndimage.maximum_filter(deep, 2 * side - 1)
    if not thin.any():
        return thin
    inner = ndimage.minimum_filter(region, 3)
    return thin & (inner | ~ndimage.maximum_filter(inner, 3))


def _find_mixed(rgb: np.ndarray, depth: np.ndarray, hair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the colour by the outline is a mix, as in a soft edge or in fur that the mask closed.

    Also the part of that where the ground is plain, so that even a thin thing is read right. A screen's
    colour is followed deep into the fur. A grey is not, since shade and shine would pass for it.
    """
    reach, core = BLUR * math.sqrt(depth.size), depth.max() / 2
    behind = (depth < max(-reach, depth.min() / 2)) & ~hair
    mixed, plain = np.zeros((2, *depth.shape), bool)
    for inwards in (reach, core) if core > reach else (reach,):
        near = (depth >= -reach) & (depth <= inwards)
        reading = Sides(rgb, depth > min(inwards, core), behind).read(rgb[near], *np.nonzero(near))
        own = 1.0 * (depth[near] > 0)
        needed = np.maximum(MIXED, SIGNIFICANT * np.sqrt(reading.variance(own)))
        found = (abs(reading.alpha.clip(0, 1) - own) > needed) & (reading.misfit < MAX_MISFIT)
        is_plain = reading.behind_variance < PLAIN**2
        is_screen = is_plain & (np.ptp(reading.behind, axis=1) > VIVID)
        found &= is_screen | (inwards == reach)
        mixed[near] |= found
        plain[near] |= found & is_plain
        if not is_screen.any():
            break
    outline = abs(depth) <= EDGE
    joined = ndimage.binary_propagation(outline, TOUCHING, outline | mixed)
    return joined & ~outline, joined & plain


def _with_margin(found: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(found, 2 * MARGIN + 1)
