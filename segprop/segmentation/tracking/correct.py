"""A later frame's marks correct what was tracked. As on a photo, the earlier marks still hold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from segprop.core.annotations import Annotations
from segprop.core.arrays.resample import resample_nearest
from segprop.segmentation.result import Result

FURTHEST = 3  # times as far from the new marks as from an earlier one that says otherwise


def correct(
    tracked: np.ndarray, marks: Annotations, earlier: np.ndarray, solve: Callable[[Annotations], Result]
) -> np.ndarray:
    """All three pictures hold class numbers. `earlier` has any resolution, and 0 where it has no mark."""
    mask, is_new = _within_boxes(tracked, marks), marks.with_clicks() > 0
    holds = (resample_nearest(earlier, mask.shape) == mask) & ~is_new
    for box in marks.boxes:
        holds[box.span], is_new[box.span] = False, True
    strokes = np.where(holds, mask, marks.marks).astype(marks.marks.dtype)
    numbers = solve(replace(marks, marks=strokes, mask=mask)).numbers.clip(1)
    # A correction that runs on between the earlier marks would spoil every frame around it.
    if overruled := [each for each in np.unique(mask[numbers != mask]) if (mask[holds] == each).any()]:
        reach = ndimage.distance_transform_edt(~is_new) / FURTHEST
        for each in overruled:
            own = mask == each
            numbers[own & (ndimage.distance_transform_edt(~(holds & own)) < reach)] = each
    return numbers


def _within_boxes(numbers: np.ndarray, marks: Annotations) -> np.ndarray:
    """A frame's boxes show all of their class, so whatever was tracked beyond them is background."""
    if marks.background is None:
        return numbers
    astray = np.isin(numbers, [marks.number(box.class_id) for box in marks.boxes])
    for box in marks.boxes:
        astray[box.span] &= numbers[box.span] != marks.number(box.class_id)
    return np.where(astray, marks.number(marks.background), numbers)
