"""Tracks that start or end for no reason, and a picture of each such place."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from segprop.analysis.drawing.tracks import Trails, draw_numbered, middle
from segprop.core.objects import Object, Objects, Track
from segprop.io.masks import encode_picture

SIDE, GAP = 360, 4  # of a panel, and between two, in pixels
AROUND = 5  # a panel is this many times as wide as its object
RING = "yellow"


class Frames(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Objects: ...


class LooseEnd(NamedTuple):
    number: int
    is_start: bool
    frame: int
    """Its first or its last."""
    length: int
    """Of its track, in frames."""
    place: tuple[float, float]
    width: int
    depth: tuple[int, ...]
    """The slice through its middle, if any."""

    @property
    def after(self) -> int:
        """The frame that differs from the one before."""
        return self.frame + (not self.is_start)


def loose_ends(
    index: int, objects: Objects, count: int, tracks: Mapping[int, Track], mothers: set[int]
) -> Iterator[LooseEnd]:
    """Of one frame among `count`. The clip's ends, the picture's edge and a division are reasons."""
    for each in objects:
        track = tracks[each.number]
        starts = index == track.first > 0 and not track.parent
        ends = index == track.last < count - 1 and each.number not in mothers
        if (starts or ends) and not _is_at_edge(each, objects.shape):
            width = max(side.stop - side.start for side in each.box[-2:])
            depth = tuple((side.start + side.stop) // 2 for side in each.box[:-2])
            for is_start in [True] * starts + [False] * ends:
                length = track.last - track.first + 1
                yield LooseEnd(each.number, is_start, index, length, middle(each), width, depth)


def _is_at_edge(one: Object, shape: tuple[int, ...]) -> bool:
    """Within half its width. A stack's top and bottom do not count, as in a thin one all things are there."""
    sides = zip(one.box[-2:], shape[-2:], strict=True)
    return any(2 * min(side.start, length - side.stop) <= side.stop - side.start for side, length in sides)


def encode_change(end: LooseEnd, frames: Frames, rgb_of: Callable[[int], np.ndarray]) -> bytes:
    """Its surroundings before and after, as a JPEG."""
    picture = PIL.Image.new("RGB", (2 * SIDE + GAP, SIDE), "white")
    for place, index in enumerate((end.after - 1, end.after)):
        numbers = frames[index].numbers()[end.depth]
        picture.paste(_panel(end, rgb_of(index)[end.depth], numbers), (place * (SIDE + GAP), 0))
    return encode_picture(picture, ".jpg")


def _panel(end: LooseEnd, rgb: np.ndarray, numbers: np.ndarray) -> PIL.Image.Image:
    """It is scaled before it is drawn on, so that outlines are thin and text is sharp."""
    sides = np.minimum(AROUND * max(end.width, 8), numbers.shape[::-1])
    corner = np.clip(np.subtract(end.place, sides / 2), 0, numbers.shape[::-1] - sides).astype(int)
    box = slice(corner[1], corner[1] + sides[1]), slice(corner[0], corner[0] + sides[0])
    zoom = SIDE / sides.max()
    width, height = np.maximum(zoom * sides, 1).round().astype(int).tolist()
    photo = PIL.Image.fromarray(rgb[box]).resize((width, height))
    shown = numbers[box][np.ix_(*((np.arange(each) / zoom).astype(int) for each in (height, width)))]
    panel = PIL.Image.fromarray(draw_numbered(np.asarray(photo), shown, Trails()))
    pen, font = PIL.ImageDraw.Draw(panel), PIL.ImageFont.load_default(SIDE // 18)
    for number in np.unique(shown[shown > 0]):
        y, x = np.argwhere(shown == number).mean(axis=0)
        pen.text((x, y), str(number), font=font, anchor="mm", stroke_width=1, stroke_fill="black")
    centre, radius = (np.add(end.place, 0.5) - corner) * zoom, max(0.8 * end.width * zoom, SIDE / 15)
    pen.ellipse([*(centre - radius), *(centre + radius)], outline=RING, width=2)
    return panel
