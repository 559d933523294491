"""Pair the files of several folders by name."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from segprop.core.errors import InputError
from segprop.io.images.formats import RARE_SUFFIXES, SUFFIXES, is_dicom_folder, stem_of, suffix_of
from segprop.io.shapes.shapes import ShapeList


@dataclass(frozen=True)
class Case:
    """The files that share one name, by their role: photo, scribbles or truth."""

    id: str
    files: dict[str, list[Path]]
    annotation: ShapeList | None = None
    """In place of a file of scribbles: this photo's part of a file of shapes, already read."""

    def __getitem__(self, role: str) -> Path:
        """The one file in this role."""
        if not (found := self.files[role]):
            raise InputError(f"{self.first}: no {role} file has this name; add one, or move this file away")
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1].name} would share one output; rename one of them")
        return found[0]

    @property
    def first(self) -> Path:
        """A file to name the case by: its photo, if it has one."""
        return next(paths[0] for paths in self.files.values() if paths)

    @property
    def has_photo(self) -> bool:
        return bool(self.files["photo"])


def fold_name(name: str) -> str:
    """The same for names that are one file on Windows or macOS, whatever their case or form of accent."""
    return normalize("NFC", normalize("NFD", name).casefold())


def list_pictures(folder: Path, suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """In order of name, without strays such as Thumbs.db and macOS's ._ files. A DICOM folder is one."""
    if folder.is_file():
        raise InputError(
            f"{folder}: it is a file; name its folder, or use segprop segment, or track for a clip"
        )
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder; check the path")
    paths = [path for path in folder.iterdir() if path.name[0] != "."]
    usual = [path for path in paths if suffix_of(path) in suffixes or is_dicom_folder(path)]
    if rare := [path for path in paths if suffix_of(path) in RARE_SUFFIXES]:
        exported = set(map(stem_of, usual))  # a raw or layered file beside its export is the same picture
        usual += [path for path in rare if stem_of(path) not in exported]
    return sorted(usual, key=lambda path: path.name)


def list_photos(folder: Path) -> list[Path]:
    """At least one."""
    if not (photos := list_pictures(folder)):
        raise InputError(f"{folder}: it holds no pictures; give the folder that the photos lie in")
    return photos


def without_masks(pictures: list[Path]) -> list[Path]:
    """Of a folder where NAME_mask may lie beside NAME."""
    masks = {f"{fold_name(stem_of(path))}_mask" for path in pictures}
    return [path for path in pictures if fold_name(stem_of(path)) not in masks]


def pair_by_name(listings: Mapping[str, list[Path]]) -> list[Case]:
    cases: dict[str, dict[str, list[Path]]] = defaultdict(lambda: {role: [] for role in listings})
    for role, paths in listings.items():
        for path in paths:
            cases[fold_name(stem_of(path))][role].append(path.absolute())  # workers may run in another folder
    return [
        Case(next(stem_of(paths[0]) for paths in files.values() if paths), files)
        for _, files in sorted(cases.items())
    ]
