"""The marks of all frames of a clip, brought to one list of classes."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.annotations import FROM_SHAPES, OBJECT, REST, SAVED_AS_IDS, Annotations, Box, Outline
from segprop.core.arguments import ImageLike, file_of, files_of, is_path
from segprop.core.arrays.ids import check_class_count
from segprop.core.errors import InputError, blaming
from segprop.core.palette import Colour, distinct_colours
from segprop.io.annotations import among_known, read_marks, with_background
from segprop.io.classes import BACKGROUND, KnownClasses, Naming, agree_on_names, find_background, legend_path
from segprop.io.codings import values_in
from segprop.io.extras import FOLDER
from segprop.io.frames.clip import Clip
from segprop.io.frames.masks import Masks, is_a_mask, read_masks
from segprop.io.frames.pairing import Pairing
from segprop.io.shapes.drawing import draw_shapes, shapes_in_pixels
from segprop.io.shapes.numbering import number_classes
from segprop.io.shapes.reading import find_shape_lists
from segprop.io.shapes.shapes import Shape, ShapeList

DABS = 0.2  # of the pixels that the most stroked frame marks
AS_MASK = "give a whole mask with --masks (masks in Python)"
NO_ANCHOR = f"no frame has strokes of two classes; mark the object and its background on one, or {AS_MASK}"
PICTURES = "marks", "mask", "mask_objects"
ANCHOR = f"{FOLDER}/anchor.txt"  # in a painted folder, with the name of the frame that was marked first


@dataclass(frozen=True)
class Packed:
    """One frame's marks, compressed, since any number of frames may have some."""

    rest: Annotations
    pictures: dict[str, tuple[str, bytes]]
    """The type and the pixels of each of PICTURES that it has."""
    weight: tuple[int, bool, int]
    """How much it says: its classes, whether it gives whole things, and its marked pixels."""
    objects: Counter[int]
    """How many it tells apart, by class."""

    @classmethod
    def of(cls, annotations: Annotations) -> "Packed":
        marks, mask = annotations.marks, annotations.mask
        pictures = {
            name: (each.dtype.str, zlib.compress(each.tobytes(), 1))
            for name in PICTURES
            if (each := getattr(annotations, name)) is not None
        }
        blank = np.broadcast_to(marks.dtype.type(0), marks.shape)
        rest = replace(annotations, marks=blank, mask=None, mask_objects=None)
        is_whole = mask is not None or annotations.has_objects
        weight = len(annotations.ids), is_whole, int(np.count_nonzero(marks)) + len(annotations.clicks)
        drawn: tuple[Box | Outline, ...] = (
            *annotations.boxes,
            *(each for each in annotations.outlines if each.is_object),
        )
        objects = Counter(each.class_id for each in drawn)
        if annotations.mask_objects is not None:
            objects += Counter({OBJECT: np.count_nonzero(values_in(annotations.mask_objects))})
        return cls(rest, pictures, weight, objects)

    def unpack(self) -> Annotations:
        pictures: dict[str, Any] = {
            name: np.frombuffer(zlib.decompress(pixels), dtype).reshape(self.rest.marks.shape)
            for name, (dtype, pixels) in self.pictures.items()
        }
        return replace(self.rest, **pictures)


class ClipMarks(Mapping[int, Annotations]):
    """By frame, each with only the classes that it marks, and any background that those need."""

    def __init__(
        self,
        clip: Clip,
        scribbles: "Path | Mapping[int, ImageLike]",
        shapes: Mapping[int, Sequence[Shape]] | None = None,
        *,
        masks: "Path | Masks | None" = None,
        mask_holds: str = "auto",
        known: KnownClasses | None = None,
        names: Mapping[int, str] | None = None,
        background: int | None = None,
        unmarked: int | None = None,
        palette: str | None = None,
    ) -> None:
        """`scribbles` and `masks` are folders of files named like their frames, single files, or by frame.

        `known` are a model's classes, which need no marks.
        """
        source, shapes = scribbles if isinstance(scribbles, Path) else None, shapes or {}
        names = {**(names or {}), **({} if background is None else {background: BACKGROUND})}
        (strokes, self._shape_lists), wholes = _by_frame(clip, scribbles), _masks_by_frame(clip, masks or {})
        if strays := [
            index
            for index in (*strokes, *self._shape_lists, *shapes, *wholes)
            if index not in range(len(clip))
        ]:
            raise InputError(f"there are marks for frame {strays[0]!r}, but only frames 0 to {len(clip) - 1}")
        listed = (each.path for each in self._shape_lists.values())
        self.files = sorted({*files_of(*strokes.values(), *wholes.values()), *listed})
        self._frames: dict[int, Packed] = {}
        self._known, self._named_anchor = known, read_anchor(clip, source) if source else None
        self.numbers: dict[int, tuple[int, ...]] = {}
        """By frame, those that a file gives its boxes and then its outlines, or 0."""
        for index in sorted({*strokes, *shapes}):
            photo, own, drawn = clip.photo(index), strokes.get(index), shapes.get(index, ())
            with blaming(None if is_path(own) else f"frame {index}"):
                marks = read_marks(photo, own, drawn, unmarked=unmarked, palette=palette, trimap=False)
                self._add(index, marks, file_of(own))
        painted = self._ids
        namings = [
            (legend_path(path), each.rest.names)
            for index, each in self._frames.items()
            if (path := file_of(strokes.get(index)))
        ]
        named = agree_on_names([*([known.naming] if known else []), *namings])
        background = find_background({**named, **names})
        named |= self._draw_shape_lists(clip, names, (source or Path("the scribbles"), named), painted)
        for index, whole in self._read_masks(clip, wholes, mask_holds, {**named, **names}):
            self._add_mask(index, whole)
            named, painted = named | whole.names, painted | set(whole.ids)
            background = whole.background if background is None else background
        if not self._ids and source:
            raise InputError(f"{source}: it marks no frame; save strokes there, named like {clip.ids[0]}.png")
        with blaming(source):
            if not self._ids:
                raise InputError(NO_ANCHOR)
            self.classes = self._gather({**named, **names}, background, painted, clip)
            """With no marks of its own."""
            if len(self.classes.ids) < 2:
                raise InputError(NO_ANCHOR)
            check_class_count(len(self.classes.ids))
        if unmarked is None and background is None and not known:
            self._check_are_strokes(clip, strokes)

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[int]:
        return iter(sorted(self._frames))

    def __contains__(self, index: object) -> bool:
        return index in self._frames

    def __getitem__(self, index: int) -> Annotations:
        own, background = self._frames[index].unpack(), self.classes.background
        if background is not None and (own.has_objects or background not in self._marked):
            own = with_background(own, background)
        elif own.clicks and len(own.ids) > 1:
            own = with_background(own)
        return own.outlines_as_strokes()

    def on(self, index: int) -> Annotations:
        """Of any frame, marked or not, with every class."""
        if index not in self._frames:
            return self.classes
        own = self._frames[index].unpack().with_classes(self.classes.ids)
        return replace(
            self.classes,
            marks=own.marks,
            boxes=own.boxes,
            clicks=own.clicks,
            outlines=own.outlines,
            mask=own.mask,
            mask_objects=own.mask_objects,
            edits=own.edits,
        )

    @property
    def has_objects(self) -> bool:
        """Whether any frame tells objects apart: by boxes, outlines or a numbered mask."""
        return bool(self.objects)

    @property
    def objects(self) -> Counter[int]:
        """By class, the most that one frame tells apart."""
        return reduce(or_, (each.objects for each in self._frames.values()), Counter())

    @property
    def anchor(self) -> int | None:
        """The frame to track from, whose marks stand on their own. Those of the others are corrections,
        as are mere dabs on an earlier frame."""
        frames = {index: self._frames[index] for index in self if len(self[index].ids) > 1}
        least = DABS * max((own.weight[2] for own in frames.values()), default=0)
        firm = (
            at for at, own in frames.items() if own.weight[1] or own.rest.clicks or own.weight[2] >= least
        )
        return self._named_anchor if self._named_anchor in frames else next(firm, None)

    def is_marked(self, index: int) -> bool:
        """Whether it has more than edits of objects, which leave its mask as it is."""
        return index in self._frames and bool(self._frames[index].rest.ids)

    def fullest(self) -> int:
        """The frame whose marks say the most."""
        return max(self, key=lambda index: self._frames[index].weight, default=0)

    def describe(self, index: int | None = None) -> object:
        """All that decides the masks and objects: one frame's marks, or what all frames share."""
        if index is None:
            classes = self.classes
            return classes.ids, classes.colours, classes.names, classes.background, sorted(self._marked)
        own, rest = self._frames[index], self._frames[index].rest
        numbers = self.numbers.get(index)
        return (
            index,
            rest.ids,
            rest.boxes,
            rest.clicks,
            rest.edits,
            own.pictures,
            numbers,
            self._shape_lists.get(index),
        )

    @property
    def _ids(self) -> set[int]:
        marked = {class_id for each in self._frames.values() for class_id in each.rest.ids}
        return marked | set(self._known.colours if self._known else ())

    @property
    def _colours(self) -> dict[int, Colour]:
        """The first that was chosen for each id."""
        chosen: dict[int, Colour] = {}
        for each in (self._frames[index].rest for index in sorted(self._frames, reverse=True)):
            chosen |= each.palette if each.kind != FROM_SHAPES else {}
        return chosen | dict(self._known.colours if self._known else {})

    def _own(self, index: int, shape: tuple[int, ...]) -> Annotations:
        return self._frames[index].unpack() if index in self._frames else Annotations.blank(shape)

    def _add(self, index: int, annotations: Annotations, source: Path | None) -> None:
        if annotations.ids or annotations.edits:
            if self._known:
                annotations = among_known(annotations.outlines_as_strokes(), self._known, source)
            self._frames[index] = Packed.of(annotations)

    def _read_masks(
        self, clip: Clip, masks: Masks, holds: str, names: Mapping[int, str]
    ) -> Iterator[tuple[int, Annotations]]:
        classes = (
            Annotations.blank(clip.sample.shape).with_classes(self._ids).with_styles(self._colours, names)
        )
        return read_masks(clip, masks, classes, holds, self._known)

    def _add_mask(self, index: int, whole: Annotations) -> None:
        """It takes the place of one that the painting page kept."""
        own = self._own(index, whole.marks.shape)
        merged = replace(
            own.with_classes(whole.ids).with_styles(whole.palette, {}),
            kind=SAVED_AS_IDS,
            background=whole.background or own.background,
            mask=whole.with_classes(own.ids).mask,
            mask_objects=whole.mask_objects,
            history=None,
        )
        if whole.ids:
            self._frames[index] = Packed.of(merged)

    def _check_are_strokes(self, clip: Clip, strokes: Mapping[int, ImageLike]) -> None:
        """A mask's 0 would be unmarked, and its things would share the ground among them."""
        own = self[index := self.fullest()]
        is_plain = own.mask is None and not own.complete and own.stroked == set(self.classes.ids)
        if index in strokes and is_plain and not own.clicks and is_a_mask(own, clip.photo(index)):
            raise InputError(
                f"{file_of(strokes[index]) or f'frame {index}'}: it outlines things and marks no ground, so "
                f"they would spread over all; stroke the background too, or {AS_MASK}"
            )

    def _draw_shape_lists(
        self, clip: Clip, names: Mapping[int, str], legends: Naming, painted: set[int]
    ) -> Mapping[int, str]:
        """They add to any strokes of their frame. Returns their classes' names."""
        numbered = number_classes(list(self._shape_lists.values()), names, legends, painted)
        for index, each in zip(self._shape_lists, numbered, strict=True):
            shape = clip.sample.shape
            with blaming(each.path):
                drawn = draw_shapes(placed := shapes_in_pixels(each, shape), own := self._own(index, shape))
            numbers = [0] * len(own.boxes) + [one.number for one in placed if one.kind == "box"]
            self.numbers[index] = (*numbers, *(one.number for one in drawn.outlines if one.is_object))
            self._add(index, drawn, each.path)
        return numbered[0].names if numbered else {}

    def _gather(
        self, names: dict[int, str], background: int | None, painted: set[int], clip: Clip
    ) -> Annotations:
        frames = [self._frames[index].rest for index in self]
        self._marked = self._ids
        objects = {class_id for each in frames for class_id in each.object_ids}
        if background is None:
            background = _choose_background(find_background(names), self._marked, objects, painted)
        if background is None and (
            objects or (len(self._marked) == 1 and any(each.clicks for each in frames))
        ):
            background = max(self._marked) + 1 if REST in self._marked else REST
        if not objects and len(self._marked) > 1 and background not in self._marked:
            background = None
        ids = sorted(self._marked | ({background} if background is not None else set()))
        blank = np.broadcast_to(np.uint8(0), clip.sample.shape)
        names = {class_id: names[class_id] for class_id in ids if class_id in names}
        files = files_of(*(path for path in dict.fromkeys(clip.files) if path.name), *self.files)
        files += self._known.files if self._known else ()
        colours = list(distinct_colours(ids, self._colours).values())
        kind = frames[0].kind if frames and not self._known else SAVED_AS_IDS
        return Annotations(blank, ids, colours, kind, names, background, files=files)


def read_anchor(clip: Clip, scribbles: Path) -> int | None:
    name = (path := scribbles / ANCHOR).is_file() and path.read_text("utf-8", "replace").strip()
    return clip.ids.index(name) if name and name in clip.ids else None


def _by_frame(
    clip: Clip, scribbles: "Path | Mapping[int, ImageLike]"
) -> "tuple[Mapping[int, ImageLike], dict[int, ShapeList]]":
    if isinstance(scribbles, Path):
        pairing = Pairing(clip)
        return pairing.pictures(scribbles), pairing.annotations(scribbles)
    files = {index: path for index, path in enumerate(clip.files) if path.name and path != clip.path}
    shape_lists = find_shape_lists({index: (files.get(index), own) for index, own in scribbles.items()})
    return {index: own for index, own in scribbles.items() if index not in shape_lists}, shape_lists


def _masks_by_frame(clip: Clip, masks: "Path | Masks") -> Masks:
    if not isinstance(masks, Path):
        return masks
    if not (found := Pairing(clip).pictures(masks, "_mask")):  # as `segment` names them
        raise InputError(f"{masks}: it holds no mask; give pictures that are named like {clip.ids[0]}.png")
    return found


def _choose_background(
    usual: int | None, marked: set[int], objects: set[int], painted: set[int]
) -> int | None:
    """Where nothing names one. Beside boxes or outlines, a painted class that has none is the rest."""
    others = painted - objects
    if usual in marked or not (objects and others):
        return usual
    if len(others) > 1:
        raise InputError(
            f"it is unclear which of the ids {sorted(others)} lies around the boxes and outlines; "
            "say so with --name ID=background"
        )
    return others.pop()
