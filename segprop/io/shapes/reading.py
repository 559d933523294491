"""Read annotation files of any format, each once, and find every photo's own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from segprop.core.arguments import as_path, is_path
from segprop.core.errors import InputError
from segprop.io.classes import FOLDER_LEGEND
from segprop.io.folders import fold_name
from segprop.io.images.formats import RARE_SUFFIXES, stem_of
from segprop.io.images.formats import SUFFIXES as PICTURE_SUFFIXES
from segprop.io.shapes.formats import FORMATS
from segprop.io.shapes.shapes import ShapeList, is_annotation
from segprop.io.shapes.yolo import NAME_FILES

Key = TypeVar("Key")
LEGEND = [".classes", ".json"]


def list_annotations(folder: Path) -> list[Path]:
    """Without strays, and without the files that only name classes."""
    paths = (path for path in folder.iterdir() if path.name[0] != "." and is_annotation(path))
    return sorted(
        path
        for path in paths
        if path.name not in (*NAME_FILES, FOLDER_LEGEND) and path.suffixes[-2:] != LEGEND
    )


def read_shape_lists(paths: Iterable[Path]) -> list[ShapeList]:
    """A file that cannot be read gives one annotation, which holds the fault."""
    blanks = [ShapeList(path.absolute(), path.name) for path in paths]
    return [
        each
        for suffix, read in FORMATS.items()
        for each in read([blank for blank in blanks if blank.path.suffix.lower() == suffix])
    ]


def read_one_file(path: Path) -> list[ShapeList]:
    """A fault of the whole file is raised."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; check the path")
    annotations = [replace(each, path=path) for each in read_shape_lists([path])]
    if len(annotations) == 1 and annotations[0].fault:
        raise InputError(f"{path}: {annotations[0].fault}")
    return annotations


class Index:
    """Annotations by the name of their photo."""

    def __init__(self, annotations: Sequence[ShapeList]) -> None:
        self._all = annotations
        self._by_stem: dict[str, list[ShapeList]] = defaultdict(list)
        for each in annotations:
            name = PureWindowsPath(each.photo)  # which takes either slash
            has_suffix = name.suffix.lower() in (*FORMATS, *PICTURE_SUFFIXES, *RARE_SUFFIXES)
            self._by_stem[fold_name(name.stem if has_suffix else name.name)].append(each)

    def only(self, photo: Path | None, path: Path) -> ShapeList:
        """The photo's part of the one file at `path`. If that is of one photo, its name does not matter."""
        if len(self._all) == 1:
            return self._all[0]
        if photo is None:
            raise InputError(f"{path}: it lists {len(self._all):,} images by name; give the image as a path")
        if found := self.find(photo):
            return found
        raise InputError(f"{path}: it lists no image named {photo.name}; give the file that was made for it")

    def find(self, photo: Path) -> ShapeList | None:
        """Of namesakes in one file, it is the one whose path ends most like the photo's."""
        if not (found := self._by_stem.get(fold_name(stem_of(photo)))):
            return None
        first, *others = sorted(found, key=lambda each: -_likeness(each, photo))
        if rival := next((each for each in others if each.path != first.path), None):
            return replace(first, fault=f"{rival.path.name} annotates this photo too; move one of them away")
        if others and _likeness(others[0], photo) == _likeness(first, photo):
            return replace(first, fault="it lists several images of this name; rename them")
        return first


def _likeness(annotation: ShapeList, photo: Path) -> int:
    pairs = zip(PureWindowsPath(annotation.photo).parts[::-1], photo.absolute().parts[::-1], strict=False)
    return sum(fold_name(own) == fold_name(other) for own, other in pairs)


def find_shape_lists(given: Mapping[Key, tuple[Path | None, object]]) -> dict[Key, ShapeList]:
    """Of each picture, given its file and its marks, where those are a file of shapes. Each is read once."""
    read = cache(lambda path: Index(read_one_file(path)))
    return {
        key: read(path).only(photo, path)
        for key, (photo, marks) in given.items()
        if is_path(marks) and is_annotation(path := as_path(marks, "scribbles"))
    }
