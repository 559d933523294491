"""All that a user said of one picture: its classes, strokes, boxes, clicks, outlines and an earlier mask."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segprop.core.arrays.ids import as_ids
from segprop.core.arrays.lattice import unravel
from segprop.core.arrays.threads import look_up
from segprop.core.edits import ObjectEdit
from segprop.core.history import CLICK_RADIUS, History
from segprop.core.markers import Markers
from segprop.core.objects import Object
from segprop.core.palette import Colour, colour_name, default_colours

SAVED_AS_IDS, FROM_SHAPES = "saved as ids", "from shapes"
OBJECT, REST = 1, 2  # the ids where nothing says otherwise
MOST_DESCRIBED = 12  # classes


class Box(NamedTuple):
    """Within the picture. The ends are exclusive."""

    x0: int
    y0: int
    x1: int
    y1: int
    class_id: int

    @property
    def span(self) -> tuple[slice, ...]:
        return np.s_[self.y0 : self.y1, self.x0 : self.x1]


class Click(NamedTuple):
    x: int
    y: int
    class_id: int

    @property
    def place(self) -> tuple[int, ...]:
        return self.y, self.x


@dataclass(frozen=True, eq=False)
class Outline(Object):
    """An area whose edge is known, so that it is kept as it was drawn."""

    is_object: bool = True
    """A crowd is not."""


@dataclass(frozen=True, eq=False)
class Annotations:
    """Pictures of classes hold each class's number, from 1 in the order of `ids`, since an id may be 0."""

    marks: np.ndarray
    """The strokes, with 0 for unmarked."""
    ids: list[int]
    colours: list[Colour]
    kind: str = SAVED_AS_IDS
    names: dict[int, str] = field(default_factory=dict)
    """They may cover a whole folder's classes, and so more than `ids`."""
    background: int | None = None
    """The one of `ids` that is no object, if that is known. It need not be marked."""
    boxes: tuple[Box, ...] = ()
    clicks: tuple[Click, ...] = ()
    outlines: tuple[Outline, ...] = ()
    mask: np.ndarray | None = None
    """The answer so far, which all else corrects. It is 0 where there is none."""
    mask_objects: np.ndarray | None = None
    """A number for each object of that mask, if it tells them apart."""
    history: History | None = None
    """The marks that the mask follows from, if it is segprop's own."""
    complete: bool = False
    """Whether these are all the marks there are, so that any which only the history has were erased."""
    edits: tuple[ObjectEdit, ...] = ()
    """Of the objects, in order. The solve never sees them."""
    files: tuple[Path, ...] = ()
    """Those that this was read from, which no output may replace."""
    mask_files: tuple[Path, ...] = ()
    """Those of the mask. Its correction may take their place, once they are set aside."""
    dtype: type[np.integer] = np.uint8
    """Of the caller's own array of ids, which the labels keep."""

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Annotations":
        return cls(np.zeros(shape, np.uint8), [], [], FROM_SHAPES)

    @classmethod
    def from_ids(
        cls,
        values: np.ndarray,
        unmarked: int | None = 0,
        palette: np.ndarray | None = None,
        keep_type: bool = False,
    ) -> "Annotations":
        marked = np.flatnonzero(values != unmarked)
        own = as_ids(values.take(marked))
        begins = np.flatnonzero(np.r_[True, own[1:] != own[:-1]][: len(own)])  # far fewer to sort
        found, columns = np.unique(own[begins], return_inverse=True)
        columns = columns.repeat(np.diff(begins, append=len(own)))
        marks = np.zeros(values.shape, np.min_scalar_type(len(found)))
        marks.put(marked, columns + 1)
        ids = found.tolist()
        colours = [] if palette is None else [tuple(colour) for colour in palette[found].tolist()]
        # A palette of greys or repeats was not chosen to be looked at.
        chosen = len(set(colours)) == len(ids) and any(len(set(colour)) > 1 for colour in colours)
        dtype = values.dtype.type if values.dtype.kind in "ui" and keep_type else np.uint8
        strokes = cls(marks, ids, colours if chosen else default_colours(ids), dtype=dtype)
        return strokes.with_known_strokes(Markers(unravel(marked, values.shape), columns, len(ids)))

    def with_known_strokes(self, strokes: Markers) -> "Annotations":
        """They are those of `marks`, which spares a second look through a large picture."""
        object.__setattr__(self, "strokes", strokes)
        return self

    @property
    def classes(self) -> np.ndarray:
        largest = max(self.ids, default=0)
        fits = largest <= np.iinfo(self.dtype).max
        return np.array(self.ids, self.dtype if fits else np.min_scalar_type(largest))

    @property
    def palette(self) -> dict[int, Colour]:
        return dict(zip(self.ids, self.colours, strict=True))

    @property
    def has_objects(self) -> bool:
        remembered = self.history and any(each.boxes for each in self.history.parts)
        return bool(self.boxes or self.outlines or remembered) or self.mask_objects is not None

    @property
    def object_ids(self) -> list[int]:
        """The class of each box, and then of each outline."""
        return [each.class_id for each in self.boxes] + [each.class_id for each in self.outlines]

    @cached_property
    def strokes(self) -> Markers:
        return Markers.of(self.marks, len(self.ids))

    @cached_property
    def markers(self) -> Markers:
        """The strokes, and a dab at each click."""
        return Markers.of(self.with_clicks(), len(self.ids)) if self.clicks else self.strokes

    @property
    def counts(self) -> list[int]:
        """Of stroked pixels."""
        return np.bincount(self.strokes.columns, minlength=len(self.ids)).tolist()

    @property
    def stroked(self) -> set[int]:
        return set(compress(self.ids, self.counts))

    def column(self, class_id: int) -> int:
        return self.ids.index(class_id)

    def number(self, class_id: int) -> int:
        return self.column(class_id) + 1

    def to_ids(self, numbers: np.ndarray) -> np.ndarray:
        return look_up(np.insert(self.classes, 0, 0), numbers)

    def to_numbers(self, ids: np.ndarray) -> np.ndarray:
        """0 stays 0, so no class may have that id."""
        known = [0, *self.ids]
        if ids.dtype == np.uint8:  # a table is many times faster than a search
            return look_up(np.searchsorted(known, np.arange(256)).astype(self.marks.dtype), ids)
        return np.searchsorted(known, ids).astype(self.marks.dtype)

    def with_clicks(self) -> np.ndarray:
        """`marks`, with a dab at each click. Of two on one pixel, the later counts."""
        dabs = np.zeros_like(self.marks)
        for radius in (CLICK_RADIUS, 0):  # each keeps its own pixel, however close the next
            for click in self.clicks:
                dab = tuple(slice(max(at - radius, 0), at + radius + 1) for at in click.place)
                dabs[dab] = self.number(click.class_id)
        dabs[tuple(self.strokes.where)] = self.strokes.columns + 1
        return dabs

    def outlines_as_strokes(self) -> "Annotations":
        """Small over large. What they leave is background, if there is one and no box has a claim."""
        if not self.outlines:
            return self
        rest = 0 if self.background is None or self.boxes else self.number(self.background)
        marks = np.full_like(self.marks, rest)
        for each in sorted(self.outlines, key=lambda each: -np.count_nonzero(each.mask)):
            marks[each.box][each.mask] = self.number(each.class_id)
        for x, y, class_id in self.clicks:
            marks[y, x] = self.number(class_id)
        return replace(self, marks=np.where(self.marks > 0, self.marks, marks), outlines=())

    def with_classes(self, added: Iterable[int]) -> "Annotations":
        ids = sorted({*self.ids, *added})
        if ids == self.ids:
            return self
        marks, mask = self.marks, self.mask
        if ids[: len(self.ids)] != self.ids or len(ids) > np.iinfo(marks.dtype).max:
            numbers = np.searchsorted([-1, *ids], [-1, *self.ids]).astype(np.min_scalar_type(len(ids)))
            marks, mask = look_up(numbers, marks), None if mask is None else look_up(numbers, mask)
        palette = dict(zip(ids, default_colours(ids), strict=True))
        palette |= {} if self.kind == FROM_SHAPES else self.palette
        return replace(self, marks=marks, mask=mask, ids=ids, colours=list(palette.values()))

    def with_styles(self, colours: Mapping[int, Colour], names: Mapping[int, str]) -> "Annotations":
        chosen = [colours.get(class_id, own) for class_id, own in self.palette.items()]
        return replace(self, colours=chosen, names={**self.names, **names})

    def without_zero(self) -> "Annotations":
        """The strokes, fit to be saved with 0 for unmarked: a class of id 0 takes the lowest free id."""
        free = min(set(range(1, len(self.ids) + 2)) - set(self.ids))
        return self.from_ids(np.array([0, *(class_id or free for class_id in self.ids)])[self.marks])

    def renumbered(self, new_ids: Mapping[int, int]) -> "Annotations":
        """The strokes. Those whose id becomes 0 are gone."""
        if not new_ids.keys() & set(self.ids):
            return self
        found = self.from_ids(np.array([0, *(new_ids.get(each, each) for each in self.ids)]))
        return replace(found, marks=found.marks[self.marks], kind=self.kind)

    def describe(self) -> str:
        counts = self.counts
        classes = [self._describe_class(*each) for each in zip(self.ids, self.colours, counts, strict=True)]
        listed = ", ".join(classes[:MOST_DESCRIBED]) + (", ..." if len(classes) > MOST_DESCRIBED else "")
        canvas_is_known = self.kind == FROM_SHAPES or 0 in self.ids  # another id was taken for unmarked
        painted_over = not canvas_is_known and max(counts) > self.marks.size / 2
        mostly = self.ids[np.argmax(counts)]
        hint = f"; if id {mostly} is the canvas, pass --unmarked {mostly}" if painted_over else ""
        source = self.kind if self.mask is None else "of the mask so far"
        return f"{len(classes)} class{'es' * (len(classes) > 1)}, {source}: {listed}{hint}"

    def _describe_class(self, class_id: int, colour: Colour, stroked: int) -> str:
        amounts = {
            ("px", "px"): stroked,
            ("box", "boxes"): sum(each.class_id == class_id for each in self.boxes),
            ("click", "clicks"): sum(each.class_id == class_id for each in self.clicks),
            ("outline", "outlines"): sum(each.class_id == class_id for each in self.outlines),
        }
        marked = " and ".join(f"{count:,} {unit[count > 1]}" for unit, count in amounts.items() if count)
        name = self.names.get(class_id) if self.kind == FROM_SHAPES else None
        otherwise = "the rest" if self.mask is None else "unmarked"
        return f"{repr(name) if name else colour_name(colour)} {marked or otherwise} (id {class_id})"
