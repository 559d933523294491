"""Pictures and their marks to learn from, through the same readers as for segmenting."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segprop.core.annotations import FROM_SHAPES, Annotations
from segprop.core.arguments import as_marks, file_of, is_path
from segprop.core.arrays.ids import check_no_zero
from segprop.core.axes import ChannelAxis, guess_channel_axis
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.features.backbone import COLOUR_ONLY
from segprop.io.annotations import read_marks, with_background
from segprop.io.classes import Naming, agree_on_names, legend_path
from segprop.io.folders import Case, list_photos, list_pictures, pair_by_name
from segprop.io.images.read import read_image
from segprop.io.shapes.numbering import number_classes
from segprop.io.shapes.pairing import pair_with_marks
from segprop.io.shapes.reading import find_shape_lists
from segprop.io.shapes.shapes import ShapeList
from segprop.io.whole_masks import Masked, add_mask, settle_reading
from segprop.segmentation.options import SAVED, Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.solve import solve

Pairs = Mapping[str, tuple[Any, ...]]
"""An image and then any number of marks, by what a message calls the image."""
PAIRED = "give a list of images, and a list as long with the scribbles of each, or None; or give two folders"


class Example(NamedTuple):
    name: str
    image: Image
    annotations: Annotations


class Examples(Sequence[Example]):
    """Each is read when it is asked for, so that one picture is held at a time."""

    def __init__(
        self,
        pairs: Pairs,
        options: Options,
        channel_axis: ChannelAxis = "auto",
        masks: Mapping[str, Any] | None = None,
    ) -> None:
        """`masks` are whole masks, by the same names."""
        given = {
            (name, at): (file_of(image), each)
            for name, (image, *marks) in pairs.items()
            for at, each in enumerate(marks)
        }
        found = find_shape_lists(given)
        numbered = dict(zip(found, number_classes(list(found.values()), {}, None), strict=True))
        self._pairs = [
            (name, image, [numbered.get((name, at), each) for at, each in enumerate(marks)])
            for name, (image, *marks) in pairs.items()
        ]
        self._options, self._channel_axis, self._masks = options, channel_axis, masks or {}

    def __len__(self) -> int:
        return len(self._pairs)

    def __getitem__(self, index: Any) -> Any:
        example, mask = self._without_mask(index), self._masks.get(self._pairs[index][0])
        if mask is None:
            return example
        holds, background = self._reading
        with blaming(None if is_path(mask) else example.name):
            marked = add_mask(example.annotations, mask, example.image, holds, background)
        return example._replace(annotations=marked)

    def _without_mask(self, index: int) -> Example:
        (name, source, marks), options = self._pairs[index], self._options
        first = self._masks.get(name, next((each for each in marks if not isinstance(each, ShapeList)), None))
        with blaming(None if is_path(source) else name):
            axis = guess_channel_axis(source, first, self._channel_axis)
            image = read_image(
                source, options.axes, options.spacing, axis, series=options.series, time=options.time
            )
        name, parts = str(image.path or name), []
        for each in marks or [None]:
            with blaming(None if is_path(each) or isinstance(each, ShapeList) else name):
                parts.append(
                    read_marks(image, each, unmarked=options.unmarked, palette=options.palette, trimap=False)
                )
        return Example(name, image, reduce(_merged, parts))

    @cached_property
    def _reading(self) -> tuple[str, int]:
        def pictures() -> Iterator[Masked]:
            for index, (name, *_) in enumerate(self._pairs):
                yield name, *self._without_mask(index)[1:], self._masks.get(name)

        return settle_reading(pictures, self._options.mask_holds)


def naming_of(annotations: Annotations) -> Naming:
    """The file that names its classes, and those names."""
    if not annotations.files:
        return Path(), annotations.names
    path = annotations.files[0]
    return path if annotations.kind == FROM_SHAPES else legend_path(path), annotations.names


def _merged(first: Annotations, later: Annotations) -> Annotations:
    """Where both have a stroke, the later counts."""
    names = agree_on_names(map(naming_of, (first, later)))
    colours = later.palette | first.palette
    first, later = first.with_classes(later.ids), later.with_classes(first.ids)
    with_mask = first if later.mask is None else later
    return replace(
        first.with_styles(colours, names),
        marks=np.where(later.marks > 0, later.marks, first.marks),
        background=first.background or later.background,
        boxes=first.boxes + later.boxes,
        clicks=first.clicks + later.clicks,
        outlines=first.outlines + later.outlines,
        mask=with_mask.mask,
        mask_objects=with_mask.mask_objects,
        history=with_mask.history,
        complete=with_mask.complete,
        files=first.files + later.files,
    )


def pair_lists(images: Any, scribbles: Any, masks: Any) -> tuple[Pairs, dict[str, Any]]:
    """Only the pictures that have marks or a mask, and those masks."""
    given = [each for each in (scribbles, masks) if each is not None]
    if not given or not all(
        np.iterable(each) and not isinstance(each, str | bytes | Mapping) for each in (images, *given)
    ):
        raise InputError(PAIRED)
    images = images if isinstance(images, Sized) else list(images)
    marks, wholes = (
        [None] * len(images) if own is None else [*map(as_marks, own)] for own in (scribbles, masks)
    )
    if {len(marks), len(wholes)} != {len(images)} or any(
        isinstance(each, np.ndarray) and each.ndim == 1 for each in marks + wholes
    ):
        raise InputError(PAIRED)
    pairs, found = {}, {}
    for number, (image, own, mask) in enumerate(zip(images, marks, wholes, strict=True)):
        if own is not None or mask is not None:
            pairs[f"image {number}"] = (image,) if own is None else (image, own)
        if mask is not None:
            found[f"image {number}"] = mask
    return pairs, found


def pair_folders(
    images: Path, scribbles: Sequence[Path], masks: Path | None, say: Callable[[str], None]
) -> tuple[Pairs, dict[str, Any]]:
    """The same of folders."""
    pairs: dict[str, tuple[Any, ...]] = {}
    wholes, naming = {}, None
    for folder in scribbles:
        for case in _named_alike(pair_with_marks(images, folder, {}, naming, say), images, folder, say):
            pairs[case.id] = (*pairs.get(case.id, [case["photo"]]), case.annotation or case["scribbles"])
            naming = (case.annotation.path, case.annotation.names) if case.annotation else naming
    if masks:
        if masks.exists() and images.exists() and images.samefile(masks):
            raise InputError(f"{masks}: pictures and masks pair by name; keep them in two folders")
        cases = pair_by_name({"photo": list_photos(images), "scribbles": list_pictures(masks)})
        for case in _named_alike(cases, images, masks, say):
            pairs[case.id], wholes[case.id] = pairs.get(case.id, (case["photo"],)), case["scribbles"]
    return dict(sorted(pairs.items())), wholes


def _named_alike(cases: list[Case], images: Path, folder: Path, say: Callable[[str], None]) -> list[Case]:
    marked = [case for case in cases if case.annotation or case.files["scribbles"]]
    if not any(case.has_photo for case in marked):
        raise InputError(f"{folder}: no file here is named like a picture in {images}; stroke one first")
    for case in marked:
        if not case.has_photo:
            say(f"warning: {case.first} was left out, since no picture has its name")
    return [case for case in marked if case.has_photo]


def labels_of(example: Example, options: Options) -> np.ndarray:
    """What an example teaches: an id for each pixel, or 0.

    Boxes teach through the mask that they give, and so does a mask with marks that correct it. Outlines leave
    the rest to the background, and a file of shapes that holds none says that all is background.
    """
    image, marked = example.image, example.annotations
    check_no_zero(marked.ids)
    is_bare = marked.kind == FROM_SHAPES and marked.names and not marked.ids
    if marked.has_objects or marked.mask is not None or is_bare:
        marked = with_background(marked)
    if is_bare:
        numbers = np.ones_like(marked.marks)
    elif marked.mask is not None and not (marked.boxes or marked.outlines or marked.markers.columns.size):
        numbers = marked.mask
    elif marked.boxes or marked.mask is not None:
        # The options are for the model, and need not suit this mask.
        find = marked.history.find if marked.history else "marked"
        plain = replace(options, find=find, features=COLOUR_ONLY, saved=SAVED)
        result = solve(
            PreparedImage(image), marked if marked.mask is None else replace(marked, outlines=()), plain
        )
        numbers, marked = result.numbers, result.annotations
    else:
        numbers = marked.outlines_as_strokes().with_clicks()
    return marked.to_ids(numbers if image.missing is None else numbers * ~image.missing)
