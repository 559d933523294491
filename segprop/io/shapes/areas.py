"""Ways to write down an area. Each draws itself within a window of the picture, to spare a full mask."""

import io
import math
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from segprop.core.errors import InputError

NUMBER = re.compile("[P-o]{0,5}[0-O]")  # in COCO's text form of runs
BAD_RUNS = "a mask's runs do not add up to its size; export it again"

Bounds = tuple[float, float, float, float]
Window = tuple[int, int, int, int]
"""x0, y0, x1, y1, with the ends exclusive."""


@dataclass(frozen=True, slots=True)
class Polygon:
    """The pixels whose centres it holds, by the even-odd rule."""

    points: tuple[float, ...]
    """x, y, x, y and so on."""
    holes: tuple[tuple[float, ...], ...] = ()
    """Or further parts, where they lie outside it."""

    def bounds(self) -> Bounds:
        xs, ys = ([value for ring in (self.points, *self.holes) for value in ring[at::2]] for at in (0, 1))
        return min(xs), min(ys), max(xs), max(ys)

    def draw(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        rings = [np.reshape(ring, (-1, 2)) - (x0 + 0.5, y0 + 0.5) for ring in (self.points, *self.holes)]
        (xa, ya), (xb, yb) = (
            np.concatenate(rings).T,
            np.concatenate([np.roll(each, 1, 0) for each in rings]).T,
        )
        first, stop = np.ceil(np.sort([ya, yb], axis=0)).clip(0, y1 - y0).astype(int)
        sides = np.repeat(np.arange(len(xa)), counts := stop - first)  # once for each row that it crosses
        rows = np.arange(len(sides)) + (stop - counts.cumsum())[sides]
        crossings = np.ceil(xa[sides] + (rows - ya[sides]) * (xb - xa)[sides] / (yb - ya)[sides])
        flips = np.zeros((y1 - y0, x1 - x0 + 1), bool)
        np.logical_xor.at(flips, (rows, crossings.clip(0, x1 - x0).astype(int)), True)
        return np.logical_xor.accumulate(flips, axis=1)[:, :-1]


@dataclass(frozen=True, slots=True)
class EdgedPolygon(Polygon):
    """With the pixels that its edge runs through, as LabelMe draws it."""

    def draw(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        canvas = Image.new("1", (x1 - x0, y1 - y0))
        points = np.reshape(self.points, (-1, 2)) - (x0, y0)
        ImageDraw.Draw(canvas).polygon(points.ravel().tolist(), fill=1, outline=1)
        return np.asarray(canvas)


@dataclass(frozen=True, slots=True)
class Circle:
    x: float
    y: float
    radius: float

    def bounds(self) -> Bounds:
        return self.x - self.radius, self.y - self.radius, self.x + self.radius, self.y + self.radius

    def draw(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        rows, columns = np.ogrid[y0:y1, x0:x1]
        return (columns - self.x) ** 2 <= (self.radius + 0.5) ** 2 - (rows - self.y) ** 2


@dataclass(frozen=True, slots=True)
class Bitmap:
    """A picture file's bytes, to be placed within these corners, which are both inclusive."""

    corners: Window
    contents: bytes

    def bounds(self) -> Bounds:
        return self.corners

    def draw(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        left, top, right, bottom = self.corners
        try:
            with Image.open(io.BytesIO(self.contents)) as picture:
                # Corners that were dragged to fractions of a pixel may round either way.
                if max(abs(picture.width - 1 - right + left), abs(picture.height - 1 - bottom + top)) > 1:
                    raise ValueError("it is not the size of its rectangle")
                return np.asarray(picture.convert("L").crop((x0 - left, y0 - top, x1 - left, y1 - top))) > 0
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            cause = error if isinstance(error, ValueError) else "it is not a PNG"
            raise InputError(f"a mask cannot be read ({cause}); draw it again") from error


@dataclass(frozen=True, slots=True)
class Runs:
    """COCO's lengths of runs down the columns, outside and inside in turn."""

    size: tuple[int, int]
    counts: str | tuple[int, ...]

    def bounds(self) -> Bounds:
        from pycocotools import mask as rle

        left, top, width, height = rle.toBbox(_as_runs(self._numbers(), self.size)).tolist()
        return left, top, left + width, top + height

    def draw(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """Only what lies between its first pixel and its last is decoded, not the whole picture."""
        from pycocotools import mask as rle

        numbers, height = self._numbers(), self.size[0]
        between = ["0", *numbers[1 : len(numbers) // 2 * 2]]
        start, length = _length(numbers[:1]) - x0 * height, _length(between)
        columns = np.zeros((x1 - x0) * height, bool)
        if length and not 0 <= start <= len(columns) - length:
            raise InputError(BAD_RUNS)
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # NumPy's, about it
                columns[start : start + length] = rle.decode(_as_runs(between, (length, 1))).ravel()
        except ValueError as error:
            raise InputError(BAD_RUNS) from error
        return columns.reshape(-1, height).T[y0:y1]

    def _numbers(self) -> list[str]:
        """pycocotools reads past a text that is cut off, and leaves stale memory where runs fall short."""
        from pycocotools import mask as rle

        text: Any = self.counts
        if not isinstance(text, str):
            if sum(text) != math.prod(self.size) or min(text) < 0:
                raise InputError(BAD_RUNS)
            text = rle.frPyObjects({"size": list(self.size), "counts": list(text)}, *self.size)["counts"]
            text = text.decode()
        numbers = NUMBER.findall(text)
        if not numbers or sum(map(len, numbers)) != len(text) or _length(numbers) != math.prod(self.size):
            raise InputError(BAD_RUNS)
        return numbers


def _as_runs(numbers: list[str], size: tuple[int, int] = (1, 1)) -> Any:
    return {"size": list(size), "counts": "".join(numbers)}


def _length(numbers: list[str]) -> int:
    """Behind an empty run, those outside count as inside, and each but the first gains the first's length."""
    from pycocotools import mask as rle

    inside, outside, first = (
        int(rle.area(_as_runs(each))) for each in (numbers, ["0", *numbers], ["0", numbers[0]])
    )
    return (inside + outside - (len(numbers) - 1) // 2 * first) % 2**32


Area = Polygon | Circle | Bitmap | Runs
