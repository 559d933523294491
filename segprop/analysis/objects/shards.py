"""The pieces of objects in one tile of a mask that is never held whole.

The tile is split with enough around it to show all of every clump that reaches into it, so its pieces are
those of the whole mask. A clump too large for that is split as far as it is in sight, and wide.py mends it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segprop.analysis.objects.find import Parting
from segprop.core.arrays.tiles import Span, fit_sides, relative, shape_of, widened

SIGHTS = {2: (64, 512), 3: (16, 48)}  # pixels around a tile, along the finest axis; the nearer is tried first
CLEARANCE = 4  # pixels; a clump this far from where the sight ends is smoothed as in the whole mask
WINDOW_PIXELS = 9_500_000
LEAST_SIDE = 16


class Shards(NamedTuple):
    numbers: np.ndarray
    """From 1, over the tile and one pixel around it."""
    keys: np.ndarray
    """For each piece, its class's rank and its anchor's place as one number. They sort as objects do."""
    sizes: np.ndarray
    """Of all of each piece that is in sight, with what it includes."""
    clumps: np.ndarray
    """For each piece, the first of its clump, counted from 0."""


def object_sides(shape: Sequence[int], spacing: Sequence[float]) -> tuple[int, ...]:
    return fit_sides(shape, _halos(spacing)[-1], WINDOW_PIXELS, [LEAST_SIDE] * len(shape))


def rim_of(core: Span, shape: Sequence[int]) -> Span:
    return widened(core, [1] * len(core), shape)


def find_shards(
    read: Callable[[Span], np.ndarray],
    read_pixels: Callable[[Span], np.ndarray],
    shape: Sequence[int],
    core: Span,
    class_ids: Sequence[int],
    parting: Parting,
) -> Shards:
    rim, spacing = rim_of(core, shape), parting.spacing or (1,) * len(shape)
    numbers = np.zeros(shape_of(rim), np.uint32)
    keys = sizes = clumps = np.zeros(0, np.int64)
    for rank, class_id in enumerate(class_ids):
        window, classes = _in_sight(read, shape, rim, class_id, spacing)
        if not (mask := classes == class_id)[relative(rim, window)].any():
            continue
        pieces = parting.split(mask, class_id, read_pixels(window), classes)
        seen = pieces.numbers[relative(rim, window)]
        present = np.flatnonzero(np.bincount(seen.ravel())[1:]) + 1
        renumbered = np.zeros(len(pieces.anchors), np.uint32)
        renumbered[present] = len(keys) + 1 + np.arange(len(present))
        numbers += renumbered[seen]
        _, firsts, own = np.unique(pieces.clumps[present], return_index=True, return_inverse=True)
        sizes, clumps = np.r_[sizes, pieces.sizes[present]], np.r_[clumps, len(keys) + firsts[own]]
        keys = np.r_[keys, keys_of(pieces.anchors[present] + [span.start for span in window], rank, shape)]
    return Shards(numbers, keys, sizes, clumps)


def keys_of(anchors: np.ndarray, rank: int, shape: Sequence[int]) -> np.ndarray:
    return rank * math.prod(shape) + np.ravel_multi_index(tuple(anchors.T), shape)


def _halos(spacing: Sequence[float]) -> list[list[int]]:
    return [[math.ceil(sight / step) + CLEARANCE for step in spacing] for sight in SIGHTS[len(spacing)]]


def _in_sight(
    read: Callable[[Span], np.ndarray],
    shape: Sequence[int],
    rim: Span,
    class_id: int,
    spacing: Sequence[float],
) -> tuple[Span, np.ndarray]:
    near, far = (widened(rim, halos, shape) for halos in _halos(spacing))
    mask = (classes := read(near)) == class_id
    if mask.all() or not mask.any():
        return near, classes
    clumps, count = ndimage.label(mask, np.ones((3,) * mask.ndim))
    runs_out = _reaching(clumps, count + 1, _borders(near, shape, CLEARANCE))
    return (far, read(far)) if runs_out[clumps[relative(rim, near)]].any() else (near, classes)


def _borders(window: Span, shape: Sequence[int], depth: int) -> Iterator[Span]:
    """The layers of a window beyond which the picture goes on."""
    for axis, (span, side) in enumerate(zip(window, shape, strict=True)):
        before = (slice(None),) * axis
        if span.start > 0:
            yield (*before, slice(depth))
        if span.stop < side:
            yield (*before, slice(-depth, None))


def _reaching(numbers: np.ndarray, count: int, borders: Iterator[Span]) -> np.ndarray:
    reaches = np.zeros(count, bool)
    for border in borders:
        reaches[numbers[border]] = True
    reaches[0] = False
    return reaches
