"""Any tool's mask of a whole picture: class ids, black and white, or a number per object."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from segprop.core.annotations import OBJECT, REST, Annotations
from segprop.core.arguments import ImageLike, file_of, files_of
from segprop.core.arrays.ids import check_class_count
from segprop.core.arrays.threads import look_up
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.limits import describe_shape
from segprop.core.palette import colour_name, default_colours, ids_of_brushes
from segprop.io.classes import (
    MAX_ID,
    KnownClasses,
    agree_on_names,
    legend_path,
    read_legend,
    usual_background,
)
from segprop.io.codings import (
    MANY,
    WHITE,
    Coded,
    are_numbered,
    decode_mask,
    values_in,
    whole_sizes,
    with_own_classes,
)
from segprop.io.history import digest_picture, read_notes
from segprop.io.images.align import align
from segprop.io.images.formats import open_raster
from segprop.io.images.raster import Raster

HOLDS = ("auto", "ids", "objects")
GROUND = 2**31 - 1  # stands for the background's id until that is known

Masked = tuple[str, Image, Annotations, "ImageLike | Annotations | None"]
"""What a message calls a picture, the picture, its other marks, and any mask."""


def add_mask(
    annotations: Annotations,
    source: "ImageLike | Annotations",
    image: Image,
    holds: str = "auto",
    background: int | None = None,
    known: KnownClasses | None = None,
    expected: Collection[int] = (),
) -> Annotations:
    """With that mask as the answer so far. Its 0 is the background, and takes the background's usual id.

    The `expected` classes are the mask's even if it has no pixel of them.
    """
    if isinstance(source, Annotations):
        found, name = source, None
    else:
        raster, name = open_raster(source, "mask", "ZYX" if len(image.shape) == 3 else None), file_of(source)
        with blaming(name or "the mask"):
            found = _interpret(raster, image, annotations, holds, background, expected)
    assert found.mask is not None
    with blaming(name or "the mask"):
        _check_shape(found.mask.shape, image.shape)
        _check_classes(found, annotations, known)
    legend = read_legend(name) if name else None
    namings = [(Path("the marks"), annotations.names), (Path("the mask"), found.names)]
    names = agree_on_names([*namings, *([(legend_path(name), legend.names)] if name and legend else [])])
    history = (
        found.history if found.history and found.history.picture == digest_picture(image.pixels) else None
    )
    ids = {*found.ids, *(history.ids if history else ())}
    merged = annotations.with_classes(ids).with_styles(found.palette | annotations.palette, names)
    return replace(
        merged,
        mask=found.with_classes(merged.ids).mask,
        mask_objects=found.mask_objects,
        history=history,
        complete=False,
        background=history.background if history and history.background in ids else found.background,
        files=(*merged.files, *found.files),
        mask_files=(*found.mask_files, *files_of(source)),
    )


def settle_reading(pictures: Callable[[], Iterable[Masked]], holds: str) -> tuple[str, int]:
    """What the values of several masks are, and the id of their 0. One mask alone may show neither."""
    shown = {}
    taken: set[int] = set()
    classes = Annotations.blank((0,))
    for name, image, marked, source in pictures():
        classes = classes.with_classes(marked.ids).with_styles({}, marked.names)
        with suppress(InputError):  # it is raised when the mask is read, unless another mask settles it
            mask = None if source is None else add_mask(marked, source, image, holds, GROUND)
            if mask and mask.mask is not None:
                ids = {mask.ids[number - 1] for number in np.unique(mask.mask) if number} - {GROUND}
                if mask.mask_objects is not None or len(ids) > 1:
                    shown["ids" if mask.mask_objects is None else "objects"] = file_of(source) or name
                taken |= ids if mask.background == GROUND else set()
                classes = classes.with_classes(ids).with_styles({}, mask.names)
    if len(shown) > 1:
        raise InputError(
            f"{shown['ids']} seems to hold class ids, but {shown['objects']} a number for each object; "
            "say which all do with --mask-holds ids or --mask-holds objects (mask_holds in Python)"
        )
    if holds == "auto" and shown:  # read again, since some may have been skipped
        return settle_reading(pictures, next(iter(shown)))
    return holds, usual_background(classes, taken)


def _interpret(
    raster: Raster,
    image: Image,
    marked: Annotations,
    holds: str,
    background: int | None,
    expected: Collection[int],
) -> Annotations:
    raster = align(raster, image.shape, image.calibration)
    if raster.pixels.shape[: len(image.shape) + 1] == (1, *image.shape):  # as a network gives it
        raster = replace(raster, pixels=raster.pixels[0], axes=raster.axes[1:])
    _check_shape(raster.pixels.shape[: len(raster.axes.removesuffix("C"))], image.shape)
    coded = decode_mask(raster)
    values, unknown, numbers = _ids(coded, marked.ids), image.missing, None
    if coded.void is not None and (raster.no_data is not None or coded.void not in marked.ids):
        unknown = (coded.values == coded.void) | (False if unknown is None else unknown)
    if unknown is not None:
        values = np.where(unknown, 0, values)
    present, palette = np.setdiff1d(values_in(values), 0), coded.palette
    has_ground = np.count_nonzero(values) + (0 if unknown is None else unknown.sum()) < values.size
    if holds == "auto":
        named = {
            *raster.classes,
            *marked.names,
            *(marked.ids if len(marked.ids) > len((OBJECT, REST)) else ()),
        }
        is_known = len(present) < 2 or named >= set(present.tolist())
        holds = "ids" if is_known or not _are_objects(coded, values, present, bool(has_ground)) else "objects"
    if holds == "objects":
        numbers, values, present, palette = values, (values > 0) * np.uint8(OBJECT), np.array([OBJECT]), None
    ids = present.tolist()
    if len(ids) > 1:
        check_class_count(len(ids))
    if not marked.ids:  # an empty mask is still one of objects
        ids = sorted({*ids, *expected}) or [OBJECT]
    own = with_own_classes(Annotations.from_ids(present, 0, palette), raster)
    if not has_ground:
        background = None
    elif background is None:
        named_marks = marked.with_styles({}, own.names) if own.names else marked
        background = 0 if 0 in marked.ids else usual_background(named_marks, ids)
    found = Annotations.blank(image.shape).with_classes([*ids, *([] if background is None else [background])])
    table = np.array([0 if background is None else found.number(background), *map(found.number, ids)])
    mask = _look_up_sparse(table.astype(found.marks.dtype), np.array([0, *ids]), values)
    if unknown is not None:
        mask[unknown] = 0
    found = found.with_styles(own.palette if background is None or raster.classes else {}, own.names)
    history = read_notes(raster.notes, found.to_ids(mask)) if raster.notes and numbers is None else None
    return replace(found, mask=mask, mask_objects=numbers, history=history, background=background)


def _look_up_sparse(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`table` has an entry for each of `keys`, which ascend."""
    if keys[-1] >= 2**16:
        return table[np.searchsorted(keys, values)]
    return look_up(table[np.searchsorted(keys, np.arange(keys[-1] + 1))], values)


def _ids(coded: Coded, marked_ids: Collection[int]) -> np.ndarray:
    """White is 1, and each colour has the id of its brush, unless there are too many."""
    if coded.kind == "black and white":
        return (coded.values > 0) * np.uint8(WHITE if WHITE in marked_ids else OBJECT)
    if coded.kind != "colours":
        return coded.values
    found = np.union1d(values_in(coded.values), 0)
    colours = [(each & 255, each >> 8 & 255, each >> 16 & 255) for each in found[1:].tolist()]
    ids = ids_of_brushes(colours) if len(colours) < MANY else range(1, len(found))
    return np.array([0, *ids], np.int32)[np.searchsorted(found, coded.values)]


def _are_objects(coded: Coded, values: np.ndarray, present: np.ndarray, has_ground: bool) -> bool:
    """Objects are numbered without gaps, on a ground of 0, and each lies in one piece."""
    if len(present) > MAX_ID or (has_ground and are_numbered(values)):
        return True
    if not has_ground or whole_sizes(values, present) is None:
        return False
    is_own = coded.palette is not None and coded.kind != "voc"  # VOC's colours serve for both
    if is_own or (len(present) < MANY and (present[-1] > len(present) or coded.kind == "colours")):
        return False
    raise InputError(
        f"its values {present[0]} to {present[-1]} may be classes or numbered objects; "
        "say which with --mask-holds ids or --mask-holds objects (mask_holds in Python)"
    )


def _check_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        raise InputError(
            f"it is {describe_shape(shape)} but the picture is {describe_shape(wanted)}; "
            "give a mask of the picture's size"
        )


def _check_classes(mask: Annotations, marked: Annotations, known: KnownClasses | None) -> None:
    """Marks may add a class to a mask, but its ids must not mean other classes than theirs."""
    remedy = "give both the same id for each class"
    if known and (foreign := set(mask.ids) - set(marked.ids)):
        raise InputError(f"it has the id {min(foreign)}, but the model has {list(known.colours)}; {remedy}")
    if len(marked.ids) > 1 and set(mask.ids).isdisjoint(marked.ids):
        raise InputError(f"it has the ids {mask.ids}, but the marks have {marked.ids}; {remedy}")
    owners = {colour: class_id for class_id, colour in marked.palette.items()}
    for class_id, colour in mask.palette.items():
        is_chosen = mask.colours != default_colours(mask.ids) or marked.colours != default_colours(marked.ids)
        if (
            is_chosen
            and class_id in marked.ids
            and owners.get(colour, class_id) in set(mask.ids) - {class_id}
        ):
            raise InputError(
                f"its {colour_name(colour)} class is id {class_id}, but that of the marks is id "
                f"{owners[colour]}; {remedy}"
            )
