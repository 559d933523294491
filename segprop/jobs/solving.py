"""Hand a photo's strokes, boxes, clicks and outlines to the engine."""

import numpy as np

from segprop.files.photos import Photo
from segprop.files.scribbles import Scribbles
from segprop.jobs.settings import Settings
from segprop.objects import Object, Objects
from segprop.segmentation.probabilities import ProbabilityMap, ProbabilityTable
from segprop.segmentation.refine import Progress
from segprop.segmentation.result import Result


def solve(photo: Photo, scribbles: Scribbles, settings: Settings, progress: Progress | None = None) -> Result:
    """Classes go by their numbers, as in `scribbles.marks`. Objects are the boxes', then the outlines'."""
    if settings.model or scribbles.only_strokes:
        return settings.segment(photo, scribbles, progress)
    number, background = scribbles.number, scribbles.background
    marks = scribbles.held() if len(scribbles.ids) > 1 else np.ones_like(scribbles.marks)
    if marks.all() and not scribbles.boxes:
        result = _as_marked(marks, len(scribbles.ids))
    else:
        result = settings.segmenter(photo).segment(
            marks if marks.any() else None,
            boxes=[(x0, y0, x1, y1, number(class_id)) for x0, y0, x1, y1, class_id in scribbles.boxes],
            clicks=[(x, y, number(class_id)) for x, y, class_id in scribbles.clicks],
            background=None if background is None else number(background),
            exact=settings.exact,
            progress=progress,
        )
    if scribbles.outlines or len(scribbles.ids) == 1:
        drawn = (
            Object(number(each.class_id), each.box, each.mask)
            for each in scribbles.outlines
            if each.is_object
        )
        result.boxed = Objects(photo.shape, (*(result.boxed or ()), *drawn))
    return result


def _as_marked(marks: np.ndarray, count: int) -> Result:
    """Every pixel is marked, so nothing is left to solve."""
    table = ProbabilityTable.from_dense(np.eye(count), np.arange(count), count)
    numbers = np.arange(1, count + 1, dtype=marks.dtype)
    return Result(ProbabilityMap(table, marks - 1, True), numbers, "marked", (1.0,) * marks.ndim)
