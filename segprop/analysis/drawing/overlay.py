"""The photo with tinted regions, their outlines and the strokes."""

from collections.abc import Sequence

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import dilate, neighbours
from segprop.core.arrays.threads import in_strips
from segprop.core.objects import Objects
from segprop.core.palette import Colour

TINT = 0.4
OUTLINE_WIDTH = 0.001  # of the picture, so that outlines show when it is fitted to a screen
OBJECT_OUTLINE = (255, 255, 0)  # unlike a class's white one, so that it shows what was counted


def draw_overlay(
    rgb: np.ndarray,
    numbers: np.ndarray,
    annotations: Annotations,
    objects: Objects | None = None,
    tint: float = TINT,
) -> np.ndarray:
    """`numbers` counts the classes from 1."""
    marks = annotations.with_clicks() if annotations.clicks else annotations.marks
    return draw_layers(rgb, numbers, marks, annotations.colours, objects.numbers() if objects else None, tint)


def draw_layers(
    rgb: np.ndarray,
    labels: np.ndarray,
    marks: np.ndarray,
    colours: Sequence[Colour],
    objects: np.ndarray | None = None,
    tint: float = TINT,
) -> np.ndarray:
    """`labels` and `marks` number the classes from 1, in the order of `colours`. `objects` numbers those."""
    if labels.ndim == 3:
        layers = [None] * len(rgb) if objects is None else objects
        return np.stack(
            [draw_layers(rgb[z], labels[z], marks[z], colours, layers[z]) for z in range(len(rgb))]
        )
    tints = np.array(tint * np.array([(0, 0, 0), *colours]), np.uint8)
    picture = np.empty(rgb.shape, np.uint8)

    radius = round(max(labels.shape) * OUTLINE_WIDTH / 2)

    def draw(rows: slice) -> None:
        strip = picture[rows]
        strip[:] = rgb[rows] * np.uint16(256 * (1 - tint)) >> 8
        strip += tints.take(labels[rows], axis=0)
        strip.reshape(-1, 3)[_outlines(labels, rows, radius)] = 255
        if objects is not None:
            strip.reshape(-1, 3)[_outlines(objects, rows, radius)] = OBJECT_OUTLINE
        _paint(strip, marks[rows], colours)

    in_strips(draw, picture)
    return picture


def draw_strokes(rgb: np.ndarray, marks: np.ndarray, colours: Sequence[Colour]) -> np.ndarray:
    return _paint(rgb.copy(), marks, colours)


def draw_uncertainty(uncertainty: np.ndarray) -> np.ndarray:
    return (uncertainty * 255).round().astype(np.uint8)


def _paint(picture: np.ndarray, marks: np.ndarray, colours: Sequence[Colour]) -> np.ndarray:
    marked, paints = np.flatnonzero(marks > 0), np.array(colours, np.uint8).reshape(-1, 3)
    picture.reshape(-1, 3)[marked] = paints.take(marks.take(marked) - 1, axis=0)
    return picture


def _outlines(labels: np.ndarray, rows: slice, radius: int) -> np.ndarray:
    """Their flat places within these rows."""
    top = max(rows.start - radius, 0)
    around = labels[top : rows.stop + radius + 1]
    lines = np.zeros(around.shape, bool)
    for here, there in map(neighbours, range(2)):
        lines[here] |= around[here] != around[there]
    return np.flatnonzero(dilate(lines, [radius] * 2)[rows.start - top : rows.stop - top])
