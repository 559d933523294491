"""The marks that a mask follows from, in their order, with what each changed. Classes are ids, from 1."""

from collections.abc import Callable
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
    """An id for some pixels. They are kept as runs, since a large photo's strokes have very many."""

    edges: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    """The flat indices where the id changes, ascending."""
    values: np.ndarray = field(default_factory=lambda: np.zeros(1, np.uint8))
    """The id before each edge, and after the last. It is 0 where there is no pixel."""

    @classmethod
    def of(cls, flat: np.ndarray, ids: np.ndarray) -> "Pixels":
        """`flat` is ascending."""
        begins = np.flatnonzero(np.r_[True, (np.diff(flat) != 1) | (ids[1:] != ids[:-1])][: len(flat)])
        return cls.of_runs(flat[begins], np.diff(begins, append=len(flat)), ids[begins])

    @classmethod
    def of_runs(cls, starts: np.ndarray, lengths: np.ndarray, ids: np.ndarray) -> "Pixels":
        edges, values = (
            np.column_stack([starts, starts + lengths]).ravel(),
            np.zeros(2 * len(ids) + 1, ids.dtype),
        )
        values[1::2] = ids
        is_last = np.diff(edges, append=-1) != 0  # a run may start where another ends
        return _tidy(edges[is_last], values[np.r_[True, is_last]])

    def __len__(self) -> int:
        return int(self.runs[1].sum())

    def __bool__(self) -> bool:
        return len(self.edges) > 0

    def __getitem__(self, chosen: np.ndarray) -> "Pixels":
        """It stays the same object if all are chosen."""
        return self if chosen.all() else Pixels.of(self.flat[chosen], self.ids[chosen])

    def __or__(self, later: "Pixels") -> "Pixels":
        return self._with(later, lambda own, new: np.where(new, new, own)) if self else later

    @cached_property
    def runs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The start, length and id of each."""
        used = np.flatnonzero(self.values)
        return (starts := self.edges[used - 1]), self.edges[used] - starts, self.values[used]

    @cached_property
    def flat(self) -> np.ndarray:
        """Each pixel's index."""
        starts, lengths, _ = self.runs
        return np.arange(len(self)) + np.repeat(starts - lengths.cumsum() + lengths, lengths)

    @property
    def ids(self) -> np.ndarray:
        """Each pixel's id."""
        return np.repeat(self.runs[2], self.runs[1])

    @cached_property
    def classes(self) -> list[int]:
        return np.unique(self.values)[1:].tolist()

    def at(self, flat: np.ndarray) -> np.ndarray:
        """Their ids, or 0."""
        return self.values[self.edges.searchsorted(flat, "right")]

    def without(self, others: "Pixels") -> "Pixels":
        """Those that the others have with the same id."""
        return self._with(others, lambda own, theirs: own * (own != theirs))

    def outside(self, others: "Pixels") -> "Pixels":
        return self._with(others, lambda own, theirs: own * (theirs == 0))

    def renumbered(self, table: np.ndarray) -> "Pixels":
        return _tidy(self.edges, table[self.values])

    def _with(self, others: "Pixels", combine: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> "Pixels":
        """It stays the same object if nothing changes."""
        if not (self and others):
            return self
        start, stop = self.edges.searchsorted(others.edges[[0, -1]])  # the rest stays as it is
        edges = np.sort(np.concatenate([self.edges[start:stop], others.edges]), kind="stable")
        values = combine(own := self.at(edges), others.at(edges))
        if (values == own).all():
            return self
        return _tidy(
            np.concatenate([self.edges[:start], edges, self.edges[stop:]]),
            np.concatenate([self.values[: start + 1], values, self.values[stop + 1 :]]),
        )


def _tidy(edges: np.ndarray, values: np.ndarray) -> Pixels:
    """Without the edges where nothing changes."""
    changes = np.flatnonzero(values[1:] != values[:-1])
    return Pixels(edges[changes], np.concatenate([values[:1], values[changes + 1]]))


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
