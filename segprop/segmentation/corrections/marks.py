"""Between a history's marks and a picture's annotations."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations, Box, Click
from segprop.core.arrays.lattice import ravel, unravel
from segprop.core.history import BOX_ID, CLICK_ID, CLICK_RADIUS, Marks, Pixels, Row
from segprop.core.markers import Markers
from segprop.core.solids import SolidBox, VoxelClick
from segprop.core.turned import TurnedBox


def marks_of(annotations: Annotations) -> Marks:
    strokes = annotations.strokes
    pixels = Pixels.of(ravel(strokes.where, annotations.marks.shape), annotations.classes[strokes.columns])
    clicks = tuple((*map(int, each), *map(int, each.place[:-2])) for each in last_clicks(annotations))
    return Marks(pixels, tuple(map(_row_of, annotations.boxes)), clicks)


def last_clicks(annotations: Annotations) -> tuple[Click, ...]:
    """Of those on one pixel, only the last."""
    latest = {click.place: number for number, click in enumerate(annotations.clicks)}
    return tuple(annotations.clicks[number] for number in sorted(latest.values()))


def with_marks(annotations: Annotations, marks: Marks) -> Annotations:
    """In place of its own. It has their classes."""
    shape, pixels = annotations.marks.shape, marks.strokes
    _, lengths, ids = pixels.runs
    columns, drawn = (
        np.searchsorted(annotations.ids, ids).repeat(lengths),
        np.zeros(shape, annotations.marks.dtype),
    )
    drawn.put(pixels.flat, columns + 1)
    boxes, clicks = tuple(map(_as_box, marks.boxes)), tuple(map(_as_click, marks.clicks))
    marked = replace(annotations, marks=drawn, boxes=boxes, clicks=clicks)
    return marked.with_known_strokes(Markers(unravel(pixels.flat, shape), columns, len(annotations.ids)))


def followed_by(earlier: Marks, later: Marks, shape: tuple[int, ...]) -> Marks:
    """A click lies over an earlier stroke, which is whole again once the click is withdrawn."""
    strokes = earlier.strokes.outside(dabs(later.clicks, shape)) if later.clicks else earlier.strokes
    return replace(earlier, strokes=strokes) | later


def dabs(clicks: tuple[Row, ...], shape: tuple[int, ...]) -> Pixels:
    """The pixels that these clicks mark."""
    flat = around(clicks, shape, CLICK_RADIUS * len(shape) ** 0.5)
    found, chosen = np.unique(flat, return_index=True)
    return Pixels.of(found, np.array([each[CLICK_ID] for each in clicks], int).repeat(flat.shape[1])[chosen])


def around(clicks: tuple[Row, ...], shape: tuple[int, ...], radius: float) -> np.ndarray:
    """A row of flat indices for each click."""
    offsets = np.indices((2 * int(radius) + 1,) * len(shape)).reshape(len(shape), -1) - int(radius)
    offsets = offsets[:, np.linalg.norm(offsets, axis=0) <= radius + 1e-6]
    places = np.array([_as_click(each).place for each in clicks], np.intp).reshape(-1, len(shape)).T
    return np.ravel_multi_index(tuple(places[:, :, None] + offsets[:, None]), shape, mode="clip")


def _row_of(box: Box) -> Row:
    if isinstance(box, TurnedBox):
        return *map(int, box), *box.corners.ravel().tolist()
    return *map(int, box), *(int(end) for span in box.span[:-2] for end in (span.start, span.stop))


def _as_box(row: Row) -> Box:
    flat, more = Box(*map(int, row[: BOX_ID + 1])), row[BOX_ID + 1 :]
    if len(more) == 2:
        return SolidBox.of(flat, slice(*more))
    return TurnedBox.within(flat, np.reshape(more, (4, 2)).astype(float)) if more else flat


def _as_click(row: Row) -> Click:
    x, y, class_id, *z = map(int, row)
    return VoxelClick.of(Click(x, y, class_id), *z) if z else Click(x, y, class_id)
