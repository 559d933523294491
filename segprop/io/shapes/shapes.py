"""What every format is read into. It is small and holds no picture, so it can go with a photo's task."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from segprop.core.errors import InputError
from segprop.io.classes import MAX_NAME

if TYPE_CHECKING:
    from segprop.io.shapes.areas import Area

FARTHEST = 1e9  # no coordinate of a real picture comes near it
UNNAMED = "object"  # the class of a shape that names none
SUFFIXES = (".json", ".geojson", ".roi", ".zip", ".txt", ".xml")  # those that formats.py has a reader for

Points = tuple[float, ...]
"""x, y, x, y and so on."""


@dataclass(frozen=True, slots=True)
class Shape:
    kind: Literal["box", "line", "click", "outline", "crowd", "patch"]
    """An outline is one object's area, a crowd is several objects', and a patch is a filled stroke."""
    label: str | int
    """A class's name, or its id."""
    points: Points = ()
    """A box has two corners, or all four if it is turned."""
    parts: tuple["Area", ...] = ()
    depth: tuple[float, ...] = ()
    """In a stack: a click's slice, or where a box starts and ends."""
    number: int = field(default=0, repr=False)
    """Its object's, in every frame of a clip, or 0."""


@dataclass(frozen=True)
class ShapeList:
    """One photo's shapes. Its `repr` tells all that decides the mask, and nothing of other photos."""

    path: Path = field(repr=False)
    photo: str = field(repr=False)
    """The photo's file name, perhaps with folders. Its suffix does not count."""
    shapes: tuple[Shape, ...] = ()
    size: tuple[int, int] | None = None
    """The height and width that it was made for, if it says."""
    in_fractions: bool = False
    """Of the photo's sides, and not in pixels."""
    crs: str | None = None
    """The projection of its coordinates, should the photo have a place on a map."""
    may_overhang: bool = False
    """Whether it may cover more than the photo, as a map's layer does."""
    names: Mapping[int, str] = field(default_factory=dict)
    background: int | None = None
    fault: str | None = None
    """Why it cannot be used. That is raised only when its photo's turn comes."""

    def filled(self, read: Callable[..., dict[str, Any]], *arguments: Any) -> "ShapeList":
        """With the fields that `read` returns, or with its complaint."""
        try:
            with reading("it"):
                return replace(self, **read(*arguments))
        except InputError as error:
            return replace(self, fault=str(error))


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def each_file(
    read: Callable[[ShapeList], list[ShapeList]],
) -> Callable[[Iterable[ShapeList]], Iterator[ShapeList]]:
    """From the reader of one file. A file that cannot be read gives one list, which holds the fault."""

    def read_all(blanks: Iterable[ShapeList]) -> Iterator[ShapeList]:
        for blank in blanks:
            try:
                with reading("it"):
                    yield from read(blank)
            except InputError as error:
                yield replace(blank, fault=str(error))

    return read_all


@contextmanager
def reading(part: str) -> Iterator[None]:
    """Say which part of a file is not as its format has it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{part} cannot be read ({error.strerror or error}); copy the file again") from error
    except KeyError as error:
        raise InputError(f"{part} has no {error}; mend it, or export it again") from error
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{part} is malformed ({error}); mend it, or export it again") from error


def as_points(values: Iterable[Any], least: int, most: int | None = None) -> Points:
    """From x, y, x, y and so on."""
    points = tuple(map(float, values))
    if not all(abs(value) < FARTHEST for value in points):
        raise ValueError("a coordinate is not a number of pixels")
    if len(points) % 2 or len(points) < 2 * least or (most and len(points) > 2 * most):
        raise ValueError(f"it has {len(points)} coordinates, not {2 * least}{'' if most else ' or more'}")
    return points


def as_name(label: Any) -> str:
    name = "" if label is None else str(label).strip()
    if not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"its class needs a name of 1 to {MAX_NAME} characters")
    return name


def as_size(height: Any, width: Any) -> tuple[int, int] | None:
    """Some programs write 0 when they do not know."""
    size = int(float(height or 0)), int(float(width or 0))
    return size if all(size) else None


def box_between(label: str | int, x0: float, y0: float, x1: float, y1: float) -> Shape:
    if not (x0 < x1 and y0 < y1):
        raise ValueError("its box has no width or no height")
    return Shape("box", label, (x0, y0, x1, y1))


def box_around(label: str | int, points: Points) -> Shape:
    """Four corners of which none lies above another make a turned box."""
    xs, ys = points[::2], points[1::2]
    upright = box_between(label, min(xs), min(ys), max(xs), max(ys))
    return Shape("box", label, points) if len({round(x, 3) for x in xs}) > 2 and len(xs) == 4 else upright


def turned(box: Shape, degrees: float) -> Shape:
    """Clockwise on the screen, about its centre."""
    if not math.isfinite(degrees):
        raise ValueError("its rotation is not a number")
    corners = np.reshape(corners_of_box(box), (4, 2)) @ [1, 1j]
    moved = corners.mean() + (corners - corners.mean()) * np.exp(1j * math.radians(degrees))
    return box_around(box.label, tuple(moved.view(float).tolist())) if degrees else box


def corners_of_box(box: Shape) -> Points:
    if len(box.points) > 4:
        return box.points
    x0, y0, x1, y1 = box.points
    return x0, y0, x1, y0, x1, y1, x0, y1
