"""The separate things in a picture: one value that pictures, tables and exports all read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from segprop.core.arrays.tiles import relative, shape_of


@dataclass(frozen=True, eq=False)
class Object:
    class_id: int
    box: tuple[slice, ...]
    mask: np.ndarray
    """Of the box alone."""
    number: int = field(default=0, kw_only=True)
    """The one that it has in the user's numbered mask, or 0."""

    @classmethod
    def within(cls, class_id: int, box: tuple[slice, ...], mask: np.ndarray, number: int = 0) -> "Object":
        """With its box drawn in to the mask, unless that is empty."""
        if not mask.any():
            return cls(class_id, box, mask, number=number)
        tight = tuple(slice(int(along.min()), int(along.max()) + 1) for along in np.nonzero(mask))
        moved = (
            slice(own.start + wide.start, own.stop + wide.start) for own, wide in zip(tight, box, strict=True)
        )
        return cls(class_id, tuple(moved), mask[tight], number=number)


@dataclass(frozen=True)
class Objects:
    """They may overlap. Those without a number of their own are numbered in order, after `reserved`."""

    shape: tuple[int, ...]
    members: tuple[Object, ...] = ()
    reserved: int = 0
    """The largest number of the user's mask. No number of that mask passes to another object."""

    def __iter__(self) -> Iterator[Object]:
        return iter(self.members)

    def __len__(self) -> int:
        return len(self.members)

    def before(self, others: "Objects") -> "Objects":
        """These, and then those of the others that lie mostly outside these."""
        if not others:
            return self
        taken = self.numbers() > 0
        apart = (each for each in others if taken[each.box][each.mask].mean() < 0.5)
        return replace(others, members=(*self, *apart))

    def without(self, pixels: np.ndarray | None) -> "Objects":
        if pixels is None:
            return self
        left = (
            Object.within(each.class_id, each.box, each.mask & ~pixels[each.box], each.number)
            for each in self
        )
        return replace(self, members=tuple(left))

    def count(self, class_id: int) -> int:
        return sum(each.class_id == class_id for each in self)

    def numbering(self) -> list[int]:
        """Each object's number."""
        free = count(self.reserved + 1)
        return [each.number or next(free) for each in self]

    def numbers(self, numbering: Sequence[int] = ()) -> np.ndarray:
        """Each pixel's object, or 0. Where objects overlap, the later one shows."""
        numbering = numbering or self.numbering()
        numbers = np.zeros(
            self.shape, np.promote_types(np.uint16, np.min_scalar_type(max(numbering, default=0)))
        )
        for number, each in zip(numbering, self, strict=True):
            numbers[each.box][each.mask] = number
        return numbers


def union(objects: Sequence[Object]) -> Object:
    """With the first one's class and number."""
    sides = zip(*(one.box for one in objects), strict=True)
    box = tuple(slice(min(own.start for own in side), max(own.stop for own in side)) for side in sides)
    mask = np.zeros(shape_of(box), bool)
    for one in objects:
        mask[relative(one.box, box)] |= one.mask
    return replace(objects[0], box=box, mask=mask)


def size_name(ndim: int) -> str:
    return "area" if ndim == 2 else "volume"


class Track(NamedTuple):
    """One object through a clip. It may be missing from some frames between its first and its last."""

    class_id: int
    first: int
    last: int
    parent: int = 0
    """The mother's number."""
