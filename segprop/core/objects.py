"""The separate things in a picture: one value that pictures, tables and exports all read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np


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


def size_name(ndim: int) -> str:
    return "area" if ndim == 2 else "volume"
