"""Class names and colours, kept beside the scribbles: in one file for the folder, or in a photo's own."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from segprop.core.annotations import REST, Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.palette import Colour, to_hex
from segprop.io.images.formats import stem_of

VERSION = 4
FOLDER_LEGEND, OWN_LEGEND = "segprop.json", ".classes.json"
CHOICES = ("method", "features", "find", "suggest", "palette")
MAX_ID = 255
MAX_NAME = 200
BACKGROUND = "background"

Naming = tuple[Path, Mapping[int, str]]
"""A class file, and what it calls each id."""


@dataclass(frozen=True)
class Style:
    name: str
    colour: Colour


@dataclass(frozen=True)
class Legend:
    classes: dict[int, Style]
    merged: dict[int, int] = field(default_factory=dict)
    """What each id that is gone now means: a class, or 0 if it was deleted. Files may still hold it."""
    objects: tuple[int, ...] = ()
    """The classes that are split into objects."""
    choices: dict[str, str] = field(default_factory=dict)
    """Those of `CHOICES` that were made on the painting page."""
    background: int | None = None
    """The class that takes what boxes leave, whatever its name. Until one is chosen, that called so."""
    vacated: dict[int, int] = field(default_factory=dict)
    """The class that took each deleted id's area in the saved masks: the background of that time."""

    @property
    def heirs(self) -> dict[int, int]:
        """What each id that is gone means in a mask, as `merged` is for marks."""
        return self.merged | self.vacated

    @property
    def unused_id(self) -> int:
        return free_id({*self.classes, *self.merged})

    @property
    def names(self) -> dict[int, str]:
        return {class_id: style.name for class_id, style in self.classes.items()}

    @property
    def colours(self) -> dict[int, Colour]:
        return {class_id: style.colour for class_id, style in self.classes.items()}

    def encode(self) -> bytes:
        document = {"version": VERSION, "classes": list_classes(self.classes), "objects": self.objects}
        document |= {"background": self.background, "merged": list(self.merged.items())}
        document |= {"vacated": list(self.vacated.items())} if self.vacated else {}
        return json.dumps(document | self.choices, indent=2).encode()


class KnownClasses(NamedTuple):
    """Those of a model, which a picture's own marks must agree with."""

    source: Path
    names: Mapping[int, str]
    colours: Mapping[int, Colour]
    """Of every class."""
    files: tuple[Path, ...] = ()
    """That it was learnt or loaded from."""

    @property
    def naming(self) -> Naming:
        return self.source, self.names


def legend_path(scribbles: Path) -> Path:
    """The strokes' own class file goes before their folder's."""
    own, shared = scribbles.parent / f"{stem_of(scribbles)}{OWN_LEGEND}", scribbles.parent / FOLDER_LEGEND
    return shared if not os.path.isfile(own) and shared.is_file() else own  # noqa: PTH113 - it may be too long


def read_legend(scribbles: Path) -> Legend | None:
    return read_class_file(legend_path(scribbles))


def read_class_file(path: Path) -> Legend | None:
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    with blaming(path):
        try:
            document = json.loads(path.read_bytes())
            version, entries = document["version"], document.get("classes")
            merged, vacated = (
                {int(old): int(new) for old, new in document.get(name, ())} for name in ("merged", "vacated")
            )
            objects = tuple(map(int, document.get("objects", ())))
            background = int(document.get("background") or 0)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"it is not a list of classes ({error}); mend it, or delete it") from error
        if version not in range(1, VERSION + 1):
            raise InputError(f"it has format version {version!r}, and this is {VERSION}; upgrade segprop")
        classes = parse_classes(entries)
        used = {*merged.values(), *vacated.values(), *objects, background}
        if used - {0, *classes} or merged.keys() - range(1, MAX_ID + 1) or vacated.keys() - merged.keys():
            raise InputError("it merges, counts or takes for the background an id that is no class; mend it")
        choices = {name: str(document[name]) for name in CHOICES if name in document}
        named = find_background({class_id: style.name for class_id, style in classes.items()})
        return Legend(classes, merged, objects, choices, background or named, vacated)


def free_id(used: Collection[int]) -> int:
    if not (free := set(range(1, MAX_ID + 1)) - set(used)):
        raise InputError(f"all {MAX_ID} ids have been used; rename a class that you no longer need")
    return min(free)


def agree_on_names(namings: Iterable[Naming]) -> dict[int, str]:
    """One name for each id. The painting page's "Class 3" is no name, and gives way to any."""
    names: dict[int, str] = {}
    namers: dict[int, Path] = {}
    for path, own in namings:
        for class_id, name in own.items():
            if name.strip() in ("", f"Class {class_id}"):
                names.setdefault(class_id, name)
            elif class_id not in namers:
                names[class_id], namers[class_id] = name, path
            elif fold_class(name) != fold_class(names[class_id]):
                raise InputError(
                    f"{namers[class_id]} calls id {class_id} {names[class_id]!r}, but {path} calls it "
                    f"{name!r}; give each class one id and one name in every photo"
                )
    return names


def fold_class(name: str) -> str:
    """The same for names that look alike, whatever their case or form of accent."""
    return normalize("NFD", normalize("NFD", name.strip()).casefold())


def is_background(name: str) -> bool:
    """LabelMe spells it _background_, and others __background__."""
    return name.strip(" _").casefold() == BACKGROUND


def find_background(names: Mapping[int, str]) -> int | None:
    return next((class_id for class_id, name in names.items() if is_background(name)), None)


def list_classes(classes: Mapping[int, Style]) -> list[dict[str, Any]]:
    return [{"id": key, "name": each.name, "colour": to_hex(each.colour)} for key, each in classes.items()]


def parse_classes(entries: Any) -> dict[int, Style]:
    if not isinstance(entries, list) or not all(map(_is_class, entries)):
        raise InputError(
            f"a class is malformed; give each an id from 1 to {MAX_ID}, a name of up to {MAX_NAME} "
            "characters and a colour like #ff0000"
        )
    return {each["id"]: Style(each["name"], _from_hex(each["colour"])) for each in entries}


def _is_class(entry: Any) -> bool:
    match entry:
        case {"id": int(class_id), "name": str(name), "colour": str(colour)}:
            return (
                0 < class_id <= MAX_ID
                and len(name) <= MAX_NAME
                and bool(re.fullmatch("(?i)#[0-9a-f]{6}", colour))
            )
    return False


def _from_hex(text: str) -> Colour:
    red, green, blue = bytes.fromhex(text[1:])
    return red, green, blue


def usual_background(annotations: Annotations, taken: Collection[int]) -> int:
    """The class with that role or name. Otherwise 2 or, if that is `taken`, the id after the largest."""
    if annotations.background is not None:
        return annotations.background
    if (named := find_background(annotations.names)) is not None:
        return named
    return max([*annotations.ids, *taken]) + 1 if REST in taken else REST
