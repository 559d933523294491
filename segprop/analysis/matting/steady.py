"""Cutouts of a clip, with an edge that does not flicker.

A pixel's alpha is the median of its own, the last result's and the next frame's, each followed along the
motion. A median leaves a lasting change where it is, so nothing trails behind a thing that moves.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
from scipy import ndimage
from skimage.registration import optical_flow_ilk
from skimage.transform import resize

MARGIN = 16  # pixels around the cutout, in which motion is looked for
FLOW_PIXELS, FLOW_RADIUS = 40_000, 15  # of the copy on which it is found, and of a part that moves as one
LIFT = 64  # levels, so that a black thing shows too
PATCH, MISMATCH = 3, 8  # two places match if, over so many pixels, they differ by fewer levels beyond noise
BLEED = 7  # pixels
RIPPLE, CALM = 64, 0.5  # of a soft pixel's change by up to so many levels, this share is held back


@dataclass(frozen=True)
class Cut:
    rgb: np.ndarray
    cutout: np.ndarray
    is_marked: bool = False
    """The user has said how this frame is, so the others have no say."""


def steady(cuts: Iterable[Cut]) -> Iterator[np.ndarray]:
    """RGBA. It holds three frames at a time."""
    stream = chain(cuts, [None])
    last, own = None, next(stream)
    for later in stream:
        assert own is not None
        cutout, box = own.cutout.copy(), _around(filter(None, (last, own, later)))
        if box:
            alpha = own.cutout[box][..., 3]
            if last and not own.is_marked:
                alpha = _between(
                    alpha, _carried(last, own, box), _carried(later, own, box) if later else alpha
                )
            cutout[box] = np.dstack([_colours(own.cutout[box], own.rgb[box], alpha), alpha])
        yield cutout
        last, own = replace(own, cutout=cutout), later


def _around(cuts: Iterable[Cut]) -> tuple[slice, ...]:
    """Empty, if they show nothing."""
    shown = np.any([each.cutout[..., 3] for each in cuts], axis=0)
    spans = next(iter(ndimage.find_objects(shown.view(np.uint8))), ())
    return tuple(slice(max(span.start - MARGIN, 0), span.stop + MARGIN) for span in spans)


def _between(own: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    alpha = np.clip(own, np.minimum(before, after), np.maximum(before, after))
    alpha = alpha + CALM * (before - alpha) * (abs(before - alpha) < RIPPLE) * (alpha % 255 > 0)
    return alpha.round().astype(np.uint8)


def _colours(cutout: np.ndarray, rgb: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Pixels just beyond the cutout take its edge's colour, or compression and scaling would darken that."""
    shown = cutout[..., 3:] > 0
    sums = ndimage.uniform_filter(np.dstack([cutout[..., :3], shown]).astype(np.float32), (BLEED, BLEED, 1))
    is_near = sums[..., 3:] > 0.5 / BLEED**2
    near = (sums[..., :3] / np.where(is_near, sums[..., 3:], np.inf)).round().clip(0, 255).astype(np.uint8)
    is_added = alpha[..., None] > np.where(is_near, 127, 0)
    return np.select([shown, is_added], [cutout[..., :3], rgb], near)


def _carried(other: Cut, own: Cut, box: tuple[slice, ...]) -> np.ndarray:
    """The other's alpha at each pixel's match. One that has no match keeps its own."""
    here, there, mine = own.rgb[box].astype(np.float32), other.rgb[box], own.cutout[box][..., 3]
    flow = _flow(own.cutout[box], other.cutout[box])
    sample = partial(
        ndimage.map_coordinates, coordinates=np.indices(mine.shape) + flow, output=np.float32, mode="nearest"
    )
    alpha = (
        sample(other.cutout[box][..., 3], order=3).round().clip(0, 255)
    )  # linear would blur, frame by frame
    gaps = sum(abs(sample(there[..., channel], order=1) - here[..., channel]) for channel in range(3)) / 3
    weights = np.maximum(alpha, mine)  # the ground moves in its own way
    gaps = ndimage.uniform_filter(gaps * weights, PATCH) / ndimage.uniform_filter(weights, PATCH).clip(127)
    noise = np.median(abs(np.diff(here[::2], axis=1, prepend=0)))
    trust = np.interp(gaps / (MISMATCH + noise), (0.75, 1.5), (1, 0))
    return (mine + trust * (alpha - mine)).round()


def _flow(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between two cutouts. In whole frames, the ground would hold the outline back."""
    shape = own.shape[:2]
    if min(shape) < 2:
        return np.zeros((2, *shape))
    small = tuple(max(2, round(side * min(1, math.sqrt(FLOW_PIXELS / math.prod(shape))))) for side in shape)
    greys = (
        (each[..., :3].mean(axis=-1, dtype=np.float32) + LIFT) * each[..., 3] / 255**2
        for each in (own, other)
    )
    flow = optical_flow_ilk(*(resize(each, small) for each in greys), radius=FLOW_RADIUS, num_warp=3)
    return np.array(
        [resize(each, shape) * side / few for each, side, few in zip(flow, shape, small, strict=True)]
    )
