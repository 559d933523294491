"""A frame's objects, each in a colour that it keeps, with the way that it came."""

from collections import deque

import numpy as np
import PIL.Image
import PIL.ImageDraw

from segprop.analysis.drawing.overlay import OUTLINE_WIDTH, draw_layers
from segprop.core.objects import Object, Objects
from segprop.core.palette import hue_of

TRAIL = 8  # frames


class Trails:
    """Where the objects were in the last few frames."""

    def __init__(self) -> None:
        self._frames = deque[dict[int, tuple[float, float]]](maxlen=TRAIL + 1)

    def add(self, objects: Objects) -> None:
        self._frames.append({each.number: middle(each) for each in objects})

    def of(self, number: int) -> list[tuple[float, float]]:
        return [frame[number] for frame in self._frames if number in frame]


def draw_tracks(rgb: np.ndarray, objects: Objects, trails: Trails) -> np.ndarray:
    """Make one `Trails()` for a clip, and call this on its frames in order: it adds each to the trails.

    `objects` is `linked[index]`. For a frame that needs no picture, call `trails.add(objects)` instead.
    A stack gives a stack, with an object's trail on each of its slices.
    """
    trails.add(objects)
    numbers = objects.numbers()
    if numbers.ndim == 2:
        return draw_numbered(rgb, numbers, trails)
    return np.stack([draw_numbered(*layer, trails) for layer in zip(rgb, numbers, strict=True)])


def draw_numbered(rgb: np.ndarray, numbers: np.ndarray, trails: Trails) -> np.ndarray:
    """Of a flat picture."""
    inside = numbers > 0
    shown, places = np.unique(numbers[inside], return_inverse=True)
    labels, colours = np.zeros(numbers.shape, np.int32), list(map(hue_of, shown.tolist()))
    labels[inside] = places + 1
    picture = PIL.Image.fromarray(draw_layers(rgb, labels, np.zeros_like(inside), colours))
    pen, width = PIL.ImageDraw.Draw(picture), 1 + round(max(numbers.shape) * OUTLINE_WIDTH)
    for number, colour in zip(shown.tolist(), colours, strict=True):
        pen.line(trails.of(number), colour, width)
    return np.asarray(picture)


def middle(one: Object) -> tuple[float, float]:
    """Of its box, as x and y."""
    rows, columns = one.box[-2:]
    return (columns.start + columns.stop - 1) / 2, (rows.start + rows.stop - 1) / 2
