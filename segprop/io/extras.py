"""What the painting page keeps of a photo besides its strokes: boxes, clicks, masks and edits of objects."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.annotations import OBJECT
from segprop.core.edits import ObjectEdit
from segprop.core.errors import InputError
from segprop.core.history import History, Step
from segprop.core.limits import describe_shape
from segprop.io.atomic import fitting_name
from segprop.io.classes import MAX_ID, VERSION, Legend
from segprop.io.history import as_document, parse_history
from segprop.io.images.formats import stem_of
from segprop.io.runs import find_runs

FOLDER = "marks"
FIRST_VERSION = 2


@dataclass(frozen=True, eq=False)
class SavedMask:
    labels: np.ndarray
    """Ids, with 0 where there is no answer."""
    objects: np.ndarray | None = None
    """A number for each object, if it tells them apart."""
    history: History | None = None

    @classmethod
    def parse(cls, document: Any) -> "SavedMask":
        def picture(runs: Any, dtype: type) -> np.ndarray:
            return np.repeat(np.array(runs["ids"], dtype), runs["lengths"]).reshape(document["shape"])

        objects = picture(document["objects"], np.uint32) if "objects" in document else None
        labels, find = picture(document, np.uint8), "all" if document.get("find") == "all" else "marked"
        history = (
            parse_history(document["history"], labels.shape) if "history" in document else History(find=find)
        )
        if max(history.ids | history.given.ids | {history.background or 0}) > MAX_ID:
            raise ValueError(f"its history has an id past {MAX_ID}")
        return cls(labels, objects, history)

    @cached_property
    def text(self) -> str:
        """As JSON."""
        objects = {} if self.objects is None else {"objects": _runs_of(self.objects)}
        history = {"history": as_document(self.history)} if self.history else {}
        return json.dumps({"shape": self.labels.shape} | self._runs | objects | history)

    @cached_property
    def ids(self) -> set[int]:
        return set(self._runs["ids"]) - {0}

    @cached_property
    def _runs(self) -> dict[str, list[int]]:
        return _runs_of(self.labels)

    def renumbered(self, new_ids: Mapping[int, int], heirs: Mapping[int, int] | None = None) -> "SavedMask":
        """`heirs` are the new ids of areas, where they differ from those of marks."""
        if not new_ids.keys() & self.ids.union(self.history.ids if self.history else ()):
            return self
        table, areas, history = id_table(new_ids), id_table(heirs or new_ids), self.history
        if history:
            steps = (
                Step(each.marks.renumbered(table), each.before.renumbered(areas)) for each in history.steps
            )
            history = replace(history.renumbered(table), steps=tuple(steps))
        return SavedMask(areas[self.labels], None if OBJECT in new_ids else self.objects, history)


@dataclass(frozen=True, eq=False)
class Extras:
    boxes: tuple[Any, ...] = ()
    """Each is x0, y0, x1, y1 and an id."""
    clicks: tuple[Any, ...] = ()
    """Each is x, y and an id."""
    edits: tuple[ObjectEdit, ...] = ()
    accepted: SavedMask | None = None
    """A mask from elsewhere, as it came."""
    mask: SavedMask | None = None
    """The answer before the last edit. The answer now is this, corrected by the marks."""
    declined: bool = False
    """Whether the user wants no suggestion."""

    @property
    def answer(self) -> SavedMask | None:
        return self.mask or self.accepted

    @property
    def give_a_mask(self) -> bool:
        return bool(self.boxes or self.clicks or self.answer)

    def leave_a_rest(self, ids: Collection[int]) -> bool:
        """Whether the background takes what no mark claims. `ids` are those of all the marks."""
        return bool(self.boxes or (self.clicks and len(ids) == 1 and not self.answer))

    @property
    def ids(self) -> list[int]:
        prompted = {each[-1] for each in (*self.boxes, *self.clicks)}
        return sorted(prompted | (self.answer.ids if self.answer else set()))

    def check_fit(self, shape: tuple[int, ...]) -> None:
        height, width = shape[-2:]
        if not (
            all(x0 < x1 <= width and y0 < y1 <= height for x0, y0, x1, y1, _ in self.boxes)
            and all(x < width and y < height for x, y, _ in self.clicks)
            and all(each.fits(shape) for each in self.edits)
            and all(each.labels.shape == shape for each in (self.accepted, self.mask) if each)
        ):
            raise InputError(
                f"its boxes, clicks or saved mask do not fit the photo's {describe_shape(shape)}; "
                f"use the photo that they were made on, or delete its file in {FOLDER}/"
            )

    def renumbered(self, new_ids: Mapping[int, int], heirs: Mapping[int, int] | None = None) -> "Extras":
        if not new_ids:
            return self
        table = id_table(new_ids)
        boxes, clicks = (
            tuple((*each[:-1], int(table[each[-1]])) for each in kind if table[each[-1]])
            for kind in (self.boxes, self.clicks)
        )
        accepted, mask = (each and each.renumbered(new_ids, heirs) for each in (self.accepted, self.mask))
        if mask and mask is not self.mask and len(mask.ids) < 2:  # it no longer tells anything apart
            mask = None
        accepted = accepted if accepted and accepted.ids else None
        return replace(self, boxes=boxes, clicks=clicks, accepted=accepted, mask=mask)

    def encode(self) -> bytes:
        document = {"version": VERSION, "boxes": self.boxes, "clicks": self.clicks}
        optional = {"edits": self.edits, "declined": self.declined}
        parts = {name: json.dumps(own) for name, own in document.items()}
        parts |= {name: json.dumps(own) for name, own in optional.items() if own}
        # A large mask is slow to spell out, and each is written more than once.
        parts |= {name: own.text for name, own in (("accepted", self.accepted), ("mask", self.mask)) if own}
        return ("{" + ", ".join(f'"{name}": {own}' for name, own in parts.items()) + "}").encode()

    @classmethod
    def parse(cls, document: Any) -> "Extras":
        accepted, mask = (
            document.get(name) and SavedMask.parse(document[name]) for name in ("accepted", "mask")
        )
        return cls(
            _parse_prompts(document.get("boxes", []), 5),
            _parse_prompts(document.get("clicks", []), 3),
            tuple(map(ObjectEdit.parse, document.get("edits", []))),
            accepted or None,
            mask or None,
            bool(document.get("declined")),
        )


def id_table(new_ids: Mapping[int, int]) -> np.ndarray:
    return np.array([new_ids.get(each, each) for each in range(MAX_ID + 1)], np.uint8)


def extras_path(strokes: Path) -> Path:
    return strokes.parent / FOLDER / fitting_name(stem_of(strokes), ".json")


def digest_extras(strokes: Path) -> str:
    return hashlib.sha256(_contents(strokes)).hexdigest()


def read_extras(strokes: Path, legend: Legend) -> Extras:
    if not (contents := _contents(strokes)):
        return Extras()
    try:
        document = json.loads(contents)
        if document["version"] not in range(FIRST_VERSION, VERSION + 1):
            raise ValueError(f"it has format version {document['version']!r}, and this is {VERSION}")
        extras = Extras.parse(document)
    except (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError) as error:
        message = f"{extras_path(strokes)}: it cannot be read ({error}); mend it, or delete it"
        raise InputError(message) from error
    return extras.renumbered(legend.merged, legend.heirs)


def _parse_prompts(rows: Any, length: int) -> tuple[Any, ...]:
    def is_sound(row: Any) -> bool:
        whole = isinstance(row, list) and all(type(each) is int and each >= 0 for each in row)
        return whole and len(row) == length and 0 < row[-1] <= MAX_ID

    if not (isinstance(rows, list) and all(map(is_sound, rows))):
        raise InputError("a box or click is malformed")
    return tuple(map(tuple, rows))


def _runs_of(picture: np.ndarray) -> dict[str, list[int]]:
    _, lengths, ids = find_runs(picture.ravel())
    return {"ids": ids.tolist(), "lengths": lengths.tolist()}


def _contents(strokes: Path) -> bytes:
    path = extras_path(strokes)
    return path.read_bytes() if path.is_file() else b""
