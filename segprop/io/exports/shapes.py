"""One photo's objects, at its file's size. Unlike a picture of numbers, these may overlap."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segprop.core.errors import InputError
from segprop.io.runs import find_runs


@dataclass(frozen=True, eq=False)
class Instance:
    class_id: int
    left: int
    top: int
    mask: np.ndarray
    """Of a box around it alone."""
    is_crowd: bool = False
    number: int = 0
    """As in the table of objects. A crowd has none."""


def class_name(class_id: int, names: Mapping[int, str]) -> str:
    return names.get(class_id) or f"class {class_id}"


def without_crowds(shapes: Iterable[Instance]) -> Iterator[Instance]:
    """Only COCO can say that an area is not one object."""
    return (each for each in shapes if not each.is_crowd)


def encode_shapes(shapes: list[Instance]) -> bytes:
    """A line for each: class, left, top, width, and the lengths of runs, of which the first is outside.

    It ends in the object's number, or in true for a crowd.
    """
    lines = []
    for each in shapes:
        _, lengths, inside = find_runs(each.mask.ravel())
        runs = [0] * int(inside[0]) + lengths.tolist()
        place = each.left, each.top, each.mask.shape[1]
        lines.append(json.dumps([each.class_id, *place, runs, each.is_crowd or each.number]) + "\n")
    return "".join(lines).encode()


def read_shapes(path: Path) -> Iterator[Instance]:
    try:
        for class_id, left, top, width, runs, *end in map(json.loads, path.read_bytes().splitlines()):
            mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(-1, width)
            is_crowd = any(each is True for each in end)  # an earlier release wrote no number
            yield Instance(class_id, left, top, mask, is_crowd, 0 if is_crowd else sum(end))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: it is damaged; delete it, or run its photo again") from error
