"""Gather the class files of single photos, as version 1 kept them, into the folder's one list."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from segprop.apps.paint.class_list import ClassList, unnamed
from segprop.apps.paint.store import ORIGINALS, backup, encode_strokes, recolour
from segprop.core.errors import InputError
from segprop.core.palette import to_hex
from segprop.io.atomic import write_files
from segprop.io.classes import OWN_LEGEND, Legend, Style, fold_class, free_id, parse_classes, read_class_file
from segprop.io.extras import extras_path, id_table, read_extras
from segprop.io.images.formats import read_raster

EXAMPLES = 3


class Meaning(NamedTuple):
    """One use of an id."""

    id: int
    name: str


class Migration:
    def __init__(self, class_list: ClassList, paths: list[Path]) -> None:
        self._class_list, self._shared, self._own = class_list, read_class_file(class_list.path), {}
        for path in paths:
            with suppress(InputError):  # it is reported when its own photo is opened
                self._own[path] = read_class_file(path) or Legend({})
        self._styles: dict[Meaning, Style] = {}
        self._users: dict[Meaning, list[str]] = defaultdict(list)
        for path, legend in (({class_list.path: self._shared} if self._shared else {}) | self._own).items():
            for class_id, style in legend.classes.items():
                self._styles.setdefault(meaning := _meaning(class_id, style), style)
                self._users[meaning].append(path.name.removesuffix(OWN_LEGEND))

    def questions(self) -> list[dict[str, Any]]:
        """The meanings that share an id or a name with another, or whose id the folder has given up."""
        return [
            {"id": each.id, "name": self._styles[each].name, "colour": to_hex(self._styles[each].colour)}
            | {"count": len(self._users[each]), "photos": self._users[each][:EXAMPLES]}
            for each in self._disputed()
        ]

    def settle(self, answers: list[str]) -> None:
        """Each question is answered with a class's name. Those given one name become one class."""
        if not self._own:
            return
        if len(answers) != len(disputed := self._disputed()) or not all(map(str.strip, answers)):
            raise InputError("give each of these classes a name")
        legend, new_ids = self._decide(dict(zip(disputed, answers, strict=True)))
        for path, own in self._own.items():
            changes = {key: new_ids[_meaning(key, style)] for key, style in own.classes.items()}
            changes |= {old: changes.get(new, 0) for old, new in own.merged.items()}
            _rewrite(path, own, {old: new for old, new in changes.items() if old != new}, legend)
        self._class_list.change(lambda _: legend)
        for path in self._own:
            path.unlink()

    def _disputed(self) -> list[Meaning]:
        if not self._own:  # the folder's own list is never in question by itself
            return []
        gone = self._shared.merged if self._shared else {}
        named = [each for each in self._styles if each.name]
        return sorted(
            each
            for each in self._styles
            if each.id in gone or len(self._rivals(each, named)) > 1  # a named one is its own rival
        )

    def _rivals(self, one: Meaning, named: list[Meaning]) -> list[Meaning]:
        return [each for each in named if each.id == one.id or each.name == one.name]

    def _decide(self, answers: Mapping[Meaning, str]) -> tuple[Legend, dict[Meaning, int]]:
        """The first to have an id keeps it, and the folder's own list comes first."""
        shared = self._shared or Legend({})
        classes: dict[int, Style] = {}
        by_name: dict[str, int] = {}
        new_ids, used = {}, {*shared.merged, *(each.id for each in self._styles)}
        for each in sorted(self._styles, key=lambda each: not (each.name or self._is_shared(each))):
            name = answers.get(each, self._styles[each].name).strip()
            if each not in answers and not each.name and each.id in classes:
                new_ids[each] = each.id
                continue
            if fold_class(name) not in by_name:
                is_taken = each.id in classes or each.id in shared.merged
                key = by_name[fold_class(name)] = free_id({*used, *classes}) if is_taken else each.id
                colour = (unnamed(key) if is_taken else self._styles[each]).colour
                classes |= parse_classes([{"id": key, "name": name, "colour": to_hex(colour)}])
            new_ids[each] = by_name[fold_class(name)]
        moved = {each.id: new for each, new in new_ids.items() if self._is_shared(each) and new != each.id}
        if moved.keys() & classes.keys():
            raise InputError(
                f"two classes of {self._class_list.path.name} got one name; merge them afterwards"
            )
        merged = {old: moved.get(new, new) for old, new in shared.merged.items()} | moved
        objects = tuple(each for each in shared.objects if each in classes)
        background = moved.get(shared.background or 0, shared.background)
        vacated = {old: moved.get(new, new) for old, new in shared.vacated.items()}
        classes = dict(sorted(classes.items()))
        return Legend(classes, merged, objects, shared.choices, background, vacated), new_ids

    def _is_shared(self, one: Meaning) -> bool:
        return self._class_list.path.name in self._users[one][:1]


def _meaning(class_id: int, style: Style) -> Meaning:
    """The page's "Class 3" is no name."""
    name = style.name.strip()
    return Meaning(class_id, "" if name == f"Class {class_id}" else fold_class(name))


def _rewrite(path: Path, own: Legend, changes: dict[int, int], legend: Legend) -> None:
    """The photo's strokes and class file change together, so a migration that is stopped can go on."""
    strokes = path.with_name(path.name.removesuffix(OWN_LEGEND) + ".png")
    kept = path.parent / ORIGINALS / path.name
    files = backup(path, path.read_bytes()) if kept.exists() else {kept: path.read_bytes()}
    if changes and strokes.is_file():
        raster = read_raster(strokes)
        if raster.pixels.ndim != 2 or raster.pixels.dtype != "uint8":
            raise InputError(f"{strokes}: its ids must change, but it holds none; move it away for now")
        files |= backup(strokes, strokes.read_bytes())
        files[strokes] = encode_strokes(id_table(changes)[raster.pixels], legend.classes)
        if extras_path(strokes).is_file():
            files[extras_path(strokes)] = read_extras(strokes, Legend({})).renumbered(changes).encode()
        files[path] = Legend(legend.classes).encode()
    write_files(files)
    if not changes and strokes.is_file():
        colours = {key: legend.classes[key].colour for key in own.classes}
        if colours != {key: style.colour for key, style in own.classes.items()}:
            recolour(strokes, colours)
