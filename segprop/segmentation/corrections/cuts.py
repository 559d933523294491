"""A thin line across a neck, with a thing on either side, parts the two and does nothing more."""

import numpy as np
from scipy import ndimage
from scipy.ndimage import distance_transform_edt as depths_of

from segprop.core.arrays.lattice import dilate
from segprop.core.arrays.tiles import Span, shape_of, widened
from segprop.segmentation.network.corrections.mark import Correction

THIN = 3  # times as long as it is wide, unless it is only a few pixels wide anyway
FEW_PIXELS = 5
CLICK = 3  # pixels long
LEAST_DEPTH = 2  # of a thing, in pixels
SHORT_BY = 8  # pixels by which a line may miss the outline, at most
# How deep both things must be beside the depth along the line: the halves of a disc have 0.5, and two discs
# that touch over 1. The more a line misses the outline, the plainer the neck must be.
PLUMP, NECK, CLICKED_NECK = 0.58, 1.0, 1.2


def find_cut(correction: Correction) -> tuple[Span, np.ndarray] | None:
    """A window and the line's pixels in it, drawn on to the outline. None if the mark is no such line."""
    sides = shape_of(correction.span)
    length, across = max(sides), int(np.argmax(np.equal(sides, 1)))
    margins = [length // 2 + 4 * FEW_PIXELS] * len(sides)
    plane: tuple[slice | int, ...] = ()
    if len(sides) > 2:  # in a stack, the line is judged on its slice
        if sides[across] > 1:
            return None
        margins[across], plane = 0, (slice(None),) * across + (0,)
    window = widened(correction.span, margins, correction.shape)
    cut = np.zeros(shape_of(window), bool)
    cut[tuple(correction.where - [[span.start] for span in window])] = True
    line, things = cut[plane], correction.answer.winners_at(window)[plane] != correction.column
    if not (dilate(line, [SHORT_BY] * 2) & ~things).any():
        return None
    depths = depths_of(things)
    detours, along = depths_of(~line) + depths, depths[line].max()
    if 2 * depths_of(line).max() - 1 > max(FEW_PIXELS, length / THIN):
        return None
    for short_by in range(SHORT_BY + 1):
        drawn = line | things & (detours <= short_by + 1)
        plump = np.interp(short_by, (CLICK, SHORT_BY), (PLUMP, NECK)) if length > CLICK else CLICKED_NECK
        if _lesser_depth(things, drawn) >= max(plump * along, LEAST_DEPTH):
            cut[plane] = drawn
            return window, cut
    return None


def _lesser_depth(things: np.ndarray, line: np.ndarray) -> float:
    """Of the two things that the line parts right beside it. In a clump a third may still join them."""
    sides, _ = ndimage.label(things & ~line & dilate(line, [CLICK] * 2))
    beside = np.setdiff1d(sides[dilate(line, [1, 1])], 0)
    if len(beside) < 2:
        return 0
    nearest = sides[tuple(depths_of(sides == 0, return_distances=False, return_indices=True))]
    joined = ndimage.binary_propagation(line, mask=things) & ~line
    return np.sort(ndimage.maximum(depths_of(joined), nearest, beside))[-2]
