"""Read annotation files of any format, each once, and find every photo's own."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from segprop.errors import InputError
from segprop.files.annotations import SUFFIXES
from segprop.files.annotations.coco import read_coco
from segprop.files.annotations.labelme import read_labelme
from segprop.files.annotations.shapes import Annotation, reading
from segprop.files.annotations.voc import read_voc
from segprop.files.annotations.yolo import NAME_FILES, YoloClasses, find_classes, read_yolo
from segprop.files.classes import FOLDER_LEGEND
from segprop.files.folders import fold_name
from segprop.files.raster import RARE_SUFFIXES
from segprop.files.raster import SUFFIXES as PICTURE_SUFFIXES

LEGEND = [".classes", ".json"]


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def list_annotations(folder: Path) -> list[Path]:
    """Without strays, and without the files that only name classes."""
    paths = (path for path in folder.iterdir() if path.name[0] != "." and is_annotation(path))
    return sorted(
        path
        for path in paths
        if path.name not in (*NAME_FILES, FOLDER_LEGEND) and path.suffixes[-2:] != LEGEND
    )


def read_annotations(paths: Iterable[Path]) -> list[Annotation]:
    """A file that cannot be read gives one annotation, which holds the fault."""
    classes = cache(find_classes)
    return [each for path in paths for each in _read(path.absolute(), classes)]


def read_one_file(path: Path) -> list[Annotation]:
    """A fault of the whole file is raised."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; check the path")
    annotations = [replace(each, path=path) for each in read_annotations([path])]
    if len(annotations) == 1 and annotations[0].fault:
        raise InputError(f"{path}: {annotations[0].fault}")
    return annotations


class Index:
    """Annotations by the name of their photo."""

    def __init__(self, annotations: Sequence[Annotation]) -> None:
        self._by_stem: dict[str, list[Annotation]] = defaultdict(list)
        for each in annotations:
            name = PureWindowsPath(each.photo)  # which takes either slash
            has_suffix = name.suffix.lower() in (*SUFFIXES, *PICTURE_SUFFIXES, *RARE_SUFFIXES)
            self._by_stem[fold_name(name.stem if has_suffix else name.name)].append(each)

    def find(self, photo: Path) -> Annotation | None:
        """Of namesakes in one file, it is the one whose path ends most like the photo's."""
        if not (found := self._by_stem.get(fold_name(photo.stem))):
            return None
        first, *others = sorted(found, key=lambda each: -_likeness(each, photo))
        if rival := next((each for each in others if each.path != first.path), None):
            return replace(first, fault=f"{rival.path.name} annotates this photo too; move one of them away")
        if others and _likeness(others[0], photo) == _likeness(first, photo):
            return replace(first, fault="it lists several images of this name; rename them")
        return first


def _likeness(annotation: Annotation, photo: Path) -> int:
    pairs = zip(PureWindowsPath(annotation.photo).parts[::-1], photo.absolute().parts[::-1], strict=False)
    return sum(fold_name(own) == fold_name(other) for own, other in pairs)


def _read(path: Path, classes: Callable[[Path], YoloClasses]) -> list[Annotation]:
    blank, suffix = Annotation(path, path.name), path.suffix.lower()
    own = classes(path.parent) if suffix == ".txt" else None  # a fault here is every photo's
    try:
        if own:
            return [replace(blank, names=own.names).filled(read_yolo, path, own)]
        return [blank.filled(read_voc, path)] if suffix == ".xml" else _read_json(blank)
    except InputError as error:
        return [replace(blank, fault=str(error))]
    except OSError as error:
        return [replace(blank, fault=f"it cannot be read ({error.strerror}); copy the file again")]


def _read_json(blank: Annotation) -> list[Annotation]:
    with reading("its JSON"):
        match document := json.loads(blank.path.read_bytes()):
            case {"shapes": list()}:
                return [blank.filled(read_labelme, document)]
            case {"images": list(), "annotations": list()}:
                return read_coco(blank.path, document)
    raise InputError(
        "it has neither LabelMe's 'shapes' nor COCO's 'images' and 'annotations'; export it as one of those"
    )
