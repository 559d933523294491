"""Which mask a new mark corrects. As a rule it is the one that the user saw; the exceptions are here."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from segprop.core.annotations import Annotations
from segprop.io.extras import SavedMask
from segprop.segmentation.find import choose_find
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve

SAMPLE = 10_000  # pixels, from which the largest class is told
FEW = 0.1  # of the picture: the most that a few small things cover


@dataclass(frozen=True)
class Change:
    """What one edit did to the marks. Pixels are flat indices."""

    marked: np.ndarray
    ids: np.ndarray
    """Of the marked pixels."""
    erased: np.ndarray

    @classmethod
    def between(cls, old: np.ndarray, new: np.ndarray) -> "Change":
        changed = np.flatnonzero(old != new)
        ids = new.take(changed)
        return cls(changed[ids > 0], ids[ids > 0], changed[ids == 0])


def as_saved(result: Result, corrected: SavedMask | None) -> SavedMask:
    """`corrected` is the mask that the result was made from, if any."""
    find = corrected.find if corrected else result.find
    return SavedMask(result.labels, result.as_mask.mask_objects, find)


def mask_to_correct(
    prepared: PreparedImage,
    options: Options,
    marks: Annotations,
    shown: SavedMask,
    change: Change,
    was_corrected: bool,
) -> SavedMask | None:
    """None is to solve afresh. `marks` are all there are now, and `shown` is from before the change."""
    new_ids = sorted(set(np.unique(change.ids).tolist()) - shown.ids)
    if change.erased.size or new_ids or shown.ids - set(marks.ids):
        if not was_corrected:
            return None
        return _with_afresh(shown, solve(prepared, marks, options), change.erased, new_ids)
    ids, areas = np.unique(shown.labels.ravel()[:: shown.labels.size // SAMPLE | 1], return_counts=True)
    if options.model or marks.mask is not None or not _take_nothing(change, shown, ids[areas.argmax()]):
        return shown
    if shown.find == "all":
        return shown if was_corrected else None
    # It may take several strokes to show that they are on some of many small things.
    may_be_few = options.find == "auto" and not marks.boxes and areas.max() > (1 - FEW) * areas.sum()
    return None if may_be_few and choose_find(prepared.picture(options), marks) == "all" else shown


def _take_nothing(change: Change, shown: SavedMask, ground: int) -> bool:
    """Whether there are new marks, and they leave all that was found."""
    under = shown.labels.take(change.marked)
    return bool(under.size and ((under == change.ids) | (under == ground)).all())


def _with_afresh(shown: SavedMask, afresh: Result, erased: np.ndarray, new_ids: list[int]) -> SavedMask:
    """A fresh solve decides around what was erased, and where a class came or went. The rest stays."""
    pieces, count = ndimage.label(afresh.labels != shown.labels)
    touched = np.zeros(count + 1, bool)
    touched[pieces.take(erased)] = True
    touched[0] = False
    taken = touched[pieces] | np.isin(afresh.labels, new_ids) | ~np.isin(shown.labels, afresh.classes)
    return replace(shown, labels=np.where(taken, afresh.labels, shown.labels))
