"""Pair a folder's photos with what marks them: pictures of strokes, files of shapes, or one COCO file."""

import filecmp
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from segprop.core.errors import InputError
from segprop.io.classes import Naming
from segprop.io.folders import Case, list_photos, list_pictures, pair_by_name
from segprop.io.shapes.numbering import number_classes
from segprop.io.shapes.reading import Index, list_annotations, read_one_file, read_shape_lists
from segprop.io.shapes.shapes import ShapeList, is_annotation


def pair_with_marks(
    images: Path, scribbles: Path, names: Mapping[int, str], model: Naming | None, say: Callable[[str], None]
) -> list[Case]:
    """A case that gets an annotation has no role of scribbles. Strokes go before a file of shapes."""
    photos = list_photos(images)
    if is_annotation(scribbles):
        cases, annotations = pair_by_name({"photo": photos, "scribbles": []}), read_one_file(scribbles)
    else:
        cases = pair_by_name({"photo": photos, "scribbles": list_pictures(scribbles)})
        paths = list_annotations(scribbles)
        cases = [_without_copy(case) for case in cases] if paths else cases
        annotations = read_shape_lists(paths) if any(map(_lacks_strokes, cases)) else []
    annotations = number_classes(annotations, names, model) if annotations else []
    index = Index(annotations)
    found = {case.id: own for case in cases if _lacks_strokes(case) and (own := index.find(case.first))}
    used = {each.path for each in found.values()}
    for each in annotations:  # it may be the COCO file that was meant for them all
        if each.fault and each.path not in used and each.photo.lower().endswith(".json"):
            say(f"warning: {each.path} was left out: {each.fault}")
    if not found:
        _refuse_if_useless(images, scribbles)
        return cases

    if unused := sum(not each.fault for each in annotations) - sum(not each.fault for each in found.values()):
        say(f"warning: the annotations of {unused:,} photo(s) in {scribbles} match no photo here")
    if negatives := _negatives(cases, found):
        say(f"{len(negatives):,} photo(s) have no label file, which in YOLO means all background")
    found |= negatives
    return [
        Case(case.id, {"photo": case.files["photo"]}, found[case.id]) if case.id in found else case
        for case in cases
    ]


def _lacks_strokes(case: Case) -> bool:
    return case.has_photo and not case.files["scribbles"]


def _without_copy(case: Case) -> Case:
    """Annotators save their files beside the photo, which is then no picture of strokes."""
    photos, strokes = case.files["photo"], case.files["scribbles"]
    others = [each for each in strokes if not any(_is_copy(each, photo) for photo in photos)]
    return replace(case, files={"photo": photos, "scribbles": others})


def _is_copy(path: Path, photo: Path) -> bool:
    return path == photo or (path.is_file() and photo.is_file() and filecmp.cmp(path, photo))


def _refuse_if_useless(images: Path, scribbles: Path) -> None:
    if scribbles.is_file():
        raise InputError(f"{scribbles}: it names no photo of {images}; give the folder that it was made for")
    if images.samefile(scribbles):
        raise InputError(f"{scribbles}: photos and strokes pair by name; keep them in two folders")


def _negatives(cases: list[Case], found: Mapping[str, ShapeList]) -> dict[str, ShapeList]:
    """Only YOLO says "nothing here" by having no file. Elsewhere that photo is not yet annotated."""
    is_yolo = all(each.path.suffix.lower() == ".txt" for each in found.values())
    sound = next((each for each in found.values() if not each.fault), None)
    if not (is_yolo and sound) or any(case.files["scribbles"] for case in cases):
        return {}
    return {
        case.id: replace(sound, path=sound.path.with_stem(case.id), photo=case.first.name, shapes=())
        for case in cases
        if case.id not in found
    }
