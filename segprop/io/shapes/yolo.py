"""YOLO's text: a file for each photo, a line for each object, in fractions of the photo's sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.errors import InputError, blaming
from segprop.io.shapes.polygons import outline_or_box
from segprop.io.shapes.shapes import Shape, ShapeList, as_name, as_points, box_between, reading

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names")
LEVELS_UP = 2  # from labels/train to the data set's own folder
OVERHANG = 0.25  # of a side: a shape may pass the edge, but a larger number is no fraction
LARGEST_INDEX = 65533
ROUNDING = 0.002  # of a side
DENSE = 8  # corners; with so many, one that is out of line shows


@dataclass(frozen=True)
class YoloClasses:
    path: Path | None = None
    names: dict[int, str] = field(default_factory=dict)
    """By id, which is YOLO's index plus 1."""
    has_keypoints: bool = False


def find_classes(labels: Path) -> YoloClasses:
    """Those of the nearest file of names, in this folder or above it."""
    folders = [labels, *labels.absolute().parents[:LEVELS_UP]]
    path = next(filter(Path.is_file, (folder / name for folder in folders for name in NAME_FILES)), None)
    if path is None:
        return YoloClasses()
    with blaming(path), reading("it"):
        if path.suffix in (".yaml", ".yml"):
            settings = _read_yaml(path)
        else:
            settings = {"names": path.read_text("utf-8-sig").rstrip().splitlines()}
        names = settings.get("names", [])
        if isinstance(names, str):
            raise ValueError("its names are not a list")
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        by_id = {int(index) + 1: name.strip() and as_name(name) for index, name in pairs}
        return YoloClasses(path, by_id, "kpt_shape" in settings)


def read_yolo(blanks: Sequence[ShapeList]) -> Iterator[ShapeList]:
    classes_in = cache(find_classes)  # a fault here is every photo's
    for blank in blanks:
        classes = classes_in(blank.path.parent)
        yield replace(blank, names=classes.names, in_fractions=True).filled(_read_file, blank.path, classes)


def _read_file(path: Path, classes: YoloClasses) -> dict[str, Any]:
    lines = {n: line.split() for n, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1)}
    lines = {number: words for number, words in lines.items() if words}
    is_tracked, shapes = not classes.has_keypoints and _is_tracked(list(lines.values())), []
    for number, words in lines.items():
        with reading(f"line {number}"):
            shapes.append(_shape(words[:-1] if is_tracked else words, classes))
    return {"shapes": tuple(shapes)}


def _is_tracked(lines: list[list[str]]) -> bool:
    """A tracker ends every line with an id of its own, from 1. A lone 1 may also be the bottom edge."""
    ends = [words[-1] for words in lines]
    if not all(len(words) > 5 and words[-1].isdecimal() for words in lines) or set(ends) <= {"0"}:
        return False
    if set(ends) - {"0", "1"} or len(lines) > 1:
        are_keypoints = all(len(words) % 3 == 2 and set(words[7::3]) <= {"0", "1", "2"} for words in lines)
        return bool(set(ends) - {"0", "1"}) and not are_keypoints
    values = list(map(float, lines[0][1:]))
    if len(values) % 2:
        return True
    points = np.reshape(values, (-1, 2))
    if len(points) == 3:  # a box that fits the photo, or else a triangle
        return bool((points[1] > 0).all() and (abs(points[0] - 0.5) + points[1] / 2 < 0.5 + ROUNDING).all())
    *sides, last = np.linalg.norm(np.diff(points, axis=0), axis=1)
    if (points[:-1, 1] == 1).any() or (len(points) >= DENSE and last <= max(sides)):
        return False
    if _is_parallelogram(points[:-1]) or (len(points) >= DENSE and last > 2 * max(sides)):
        return True
    raise InputError("its line may end in a corner, or in a confidence and a track id; end a corner in 1.0")


def _is_parallelogram(corners: np.ndarray) -> bool:
    """As an oriented box is, in fractions."""
    return len(corners) == 4 and np.allclose(corners[0] + corners[2], corners[1] + corners[3], atol=ROUNDING)


def _shape(words: list[str], classes: YoloClasses) -> Shape:
    index, *values = map(float, words)
    if not index.is_integer() or not 0 <= index <= LARGEST_INDEX:
        raise ValueError(f"{words[0]} is no class's index")
    class_id = int(index) + 1
    if classes.names and class_id not in classes.names:
        raise ValueError(f"{classes.path} names no class {words[0]}")
    is_box = len(values) <= 5 or classes.has_keypoints or _are_keypoints(values[4:])
    # An odd number at the end is a detector's confidence.
    points = as_points(values[:4], 2, 2) if is_box else as_points(values[: len(values) // 2 * 2], 3)
    if not all(-OVERHANG <= value <= 1 + OVERHANG for value in points):
        raise ValueError("coordinates must be fractions of the photo's sides, from 0 to 1")
    if not is_box:
        return outline_or_box(class_id, [points])
    x, y, width, height = points
    return box_between(class_id, x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _are_keypoints(values: list[float]) -> bool:
    """Each has x, y and how visible it is: 0, 1 or 2 in a data set, and a confidence from a model."""
    flags = set(values[2::3])
    if len(values) % 3 == 0 and flags <= {0, 1, 2} and (2 in flags or len(values) % 2):
        return True

    def step(stride: int) -> float:
        points = np.reshape(values[: len(values) // stride * stride], (-1, stride))[:, :2]
        return float(abs(np.diff(points, axis=0)).mean())

    return len(values) >= 2 * DENSE and len(values) % 3 < 2 and 2 * step(3) < step(2)


def _read_yaml(path: Path) -> Any:
    import yaml  # slow to import, and seldom wanted

    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader)  # only text: a class called "no" is not False
    except yaml.YAMLError as error:
        raise InputError(f"it is not YAML ({' '.join(str(error).split())}); mend it") from error
