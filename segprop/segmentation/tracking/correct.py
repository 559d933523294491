"""A later frame's marks correct what was tracked. As on a photo, the earlier marks still hold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.resample import resample_nearest
from segprop.segmentation.result import Result


def correct(
    tracked: np.ndarray, marks: Annotations, earlier: np.ndarray, solve: Callable[[Annotations], Result]
) -> Result:
    """Both pictures hold class numbers. `earlier` has any resolution, and 0 where it has no mark."""
    mask = _within_boxes(tracked, marks)
    holds = (resample_nearest(earlier, mask.shape) == mask) & (marks.with_clicks() == 0)
    for box in marks.boxes:
        holds[box.span] = False
    strokes = np.where(holds, mask, marks.marks).astype(marks.marks.dtype)
    return solve(replace(marks, marks=strokes, mask=mask))


def _within_boxes(numbers: np.ndarray, marks: Annotations) -> np.ndarray:
    """A frame's boxes show all of their class, so whatever was tracked beyond them is background."""
    if marks.background is None:
        return numbers
    astray = np.isin(numbers, [marks.number(box.class_id) for box in marks.boxes])
    for box in marks.boxes:
        astray[box.span] &= numbers[box.span] != marks.number(box.class_id)
    return np.where(astray, marks.number(marks.background), numbers)
