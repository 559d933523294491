"""The marks that a mask follows from, in their order, with what each changed. Classes are ids, from 1."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import or_

import numpy as np

Row = tuple[float, ...]
"""A box as x0, y0, x1, y1 and its id, then its first and last z or its turned corners. Or a click as x, y and
its id, then any z."""
BOX_ID, CLICK_ID = 4, 2  # their places in a row
CLICK_RADIUS = 1  # pixels


@dataclass(frozen=True, eq=False)
class Pixels:
    """An id for each of a few pixels."""

    flat: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    """Their indices, ascending."""
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))

    def __len__(self) -> int:
        return len(self.flat)

    def __getitem__(self, chosen: np.ndarray) -> "Pixels":
        """It stays the same object if all are chosen."""
        return self if chosen.all() else Pixels(self.flat[chosen], self.ids[chosen])

    def __or__(self, later: "Pixels") -> "Pixels":
        if not (self and later):
            return self or later
        flat, chosen = np.unique(np.r_[later.flat, self.flat], return_index=True)
        return Pixels(flat, np.r_[later.ids, self.ids][chosen])

    @cached_property
    def classes(self) -> list[int]:
        return np.unique(self.ids).tolist()

    def at(self, flat: np.ndarray) -> np.ndarray:
        """Their ids, or 0."""
        if not self:
            return np.zeros(flat.shape, np.uint8)
        places = np.searchsorted(self.flat, flat).clip(max=len(self) - 1)
        return self.ids[places] * (self.flat[places] == flat)

    def without(self, others: "Pixels") -> "Pixels":
        return self[others.at(self.flat) != self.ids]

    def renumbered(self, table: np.ndarray) -> "Pixels":
        return Pixels(self.flat, ids := table[self.ids])[ids > 0]


@dataclass(frozen=True, eq=False)
class Marks:
    strokes: Pixels = field(default_factory=Pixels)
    boxes: tuple[Row, ...] = ()
    clicks: tuple[Row, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.strokes or self.boxes or self.clicks)

    def __or__(self, later: "Marks") -> "Marks":
        return Marks(self.strokes | later.strokes, self.boxes + later.boxes, self.clicks + later.clicks)

    @cached_property
    def ids(self) -> set[int]:
        rows = [each[BOX_ID] for each in self.boxes] + [each[CLICK_ID] for each in self.clicks]
        return {*self.strokes.classes, *map(int, rows)}

    def without(self, others: "Marks") -> "Marks":
        """It stays the same object if it has none of them."""
        strokes, gone = self.strokes.without(others.strokes), {*others.boxes, *others.clicks}
        boxes, clicks = (tuple(each for each in own if each not in gone) for own in (self.boxes, self.clicks))
        is_whole = strokes is self.strokes and (boxes, clicks) == (self.boxes, self.clicks)
        return self if is_whole else Marks(strokes, boxes, clicks)

    def renumbered(self, table: np.ndarray) -> "Marks":
        def moved(rows: tuple[Row, ...], at: int) -> tuple[Row, ...]:
            return tuple(
                (*row[:at], new, *row[at + 1 :]) for row in rows if (new := int(table[int(row[at])]))
            )

        return Marks(self.strokes.renumbered(table), moved(self.boxes, BOX_ID), moved(self.clicks, CLICK_ID))


@dataclass(frozen=True, eq=False)
class Step:
    """The marks of one correction."""

    marks: Marks
    before: Pixels = field(default_factory=Pixels)
    """What the pixels that it changed had been."""


@dataclass(frozen=True, eq=False)
class History:
    """It goes with the present mask, from which the steps lead back to the one that they began from."""

    first: Marks = field(default_factory=Marks)
    """What that was solved from."""
    settings: str = ""
    """A digest of the options that it was solved with. A mask from elsewhere has none."""
    find: str = "marked"
    background: int | None = None
    steps: tuple[Step, ...] = ()
    given: Marks = field(default_factory=Marks)
    """The marks as they were last given. Withdrawn ones may be among them, and must not count as new."""
    picture: str = ""
    """A digest of the picture that they were made on."""

    @property
    def parts(self) -> tuple[Marks, ...]:
        return self.first, *(step.marks for step in self.steps)

    @cached_property
    def marks(self) -> Marks:
        """All that count."""
        return reduce(or_, self.parts)

    @cached_property
    def ids(self) -> set[int]:
        return set().union(*(each.ids for each in self.parts), *(step.before.classes for step in self.steps))

    def renumbered(self, table: np.ndarray) -> "History":
        """`table` gives each id anew, or 0 for a class that is deleted."""
        return replace(
            self,
            first=self.first.renumbered(table),
            background=self.background and (int(table[self.background]) or None),
            steps=tuple(
                Step(each.marks.renumbered(table), each.before.renumbered(table)) for each in self.steps
            ),
            given=self.given.renumbered(table),
        )
