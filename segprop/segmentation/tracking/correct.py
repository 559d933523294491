"""A later frame's marks correct what was tracked. As on a photo, the earlier marks still hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from segprop.core.annotations import OBJECT, Annotations
from segprop.core.arrays.resample import resample_nearest
from segprop.core.objects import Object
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result


def correct(
    mask: np.ndarray, marks: Annotations, earlier: np.ndarray, solve: Callable[[Annotations], Result]
) -> Result:
    """Both pictures hold class numbers. `earlier` has any resolution, and 0 where it has no mark."""
    holds = (resample_nearest(earlier, mask.shape) == mask) & (marks.with_clicks() == 0)
    for box in marks.boxes:
        holds[box.span] = False
    strokes = np.where(holds, mask, marks.marks).astype(marks.marks.dtype)
    return solve(replace(marks, marks=strokes, mask=mask))


def told_apart(
    prepared: PreparedImage, marks: Annotations, numbers: Sequence[int], options: Options
) -> list[Object]:
    """The objects of its boxes, outlines and numbered mask, in that order."""
    cuts = prepared.boxes(options).cut(marks.boxes, options) if marks.boxes else ()
    told = [Object(cut.box.class_id, cut.box.span, cut.mask) for cut in cuts]
    told += [each for each in marks.outlines if each.is_object]
    told[: len(numbers)] = (replace(each, number=own) for each, own in zip(told, numbers, strict=False))
    if (mask := marks.mask_objects) is not None:
        present = np.union1d(mask, np.zeros(1, mask.dtype))
        boxes = scipy.ndimage.find_objects(np.searchsorted(present, mask))
        for number, box in zip(present[1:].tolist(), boxes, strict=True):
            told.append(Object(OBJECT, box, mask[box] == number, number=number))
    return told


def confined(tracked: np.ndarray, told: Sequence[tuple[Object, int]], ground: int) -> np.ndarray:
    """An object's box holds all of it, so whatever was tracked of it beyond that is `ground`."""
    astray = np.isin(tracked, [place for _, place in told])
    for each, place in told:
        astray[each.box] &= tracked[each.box] != place
    return np.where(astray, ground, tracked)
