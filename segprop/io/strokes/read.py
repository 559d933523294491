"""What a scribble file means: which pixels are marked, and as which class."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from segprop.core.annotations import SAVED_AS_IDS, Annotations
from segprop.core.arguments import ImageLike, as_path, as_pixels, file_of, files_of, is_encoded, is_path
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.limits import describe_shape
from segprop.core.palette import ids_of_brushes
from segprop.io.classes import Legend, read_legend
from segprop.io.codings import is_label_map, with_own_classes
from segprop.io.images.align import align
from segprop.io.images.formats import open_raster
from segprop.io.images.raster import Raster
from segprop.io.strokes.indexed import COLOURS, IDS, palette_holds
from segprop.io.strokes.inks import classes_of_inks, exact_classes
from segprop.io.strokes.levels import are_shades, check_crisp, recover_levels
from segprop.io.strokes.painting import Painting
from segprop.io.strokes.trimap import WHITE, is_bare_white

IN_CLASS_COLOURS = "in the classes' colours"


def read_strokes(
    source: ImageLike,
    photo: Image,
    unmarked: int | None = None,
    palette: str | None = None,
    legend: Legend | None = None,
) -> Annotations:
    """Whatever strokes a file, a Pillow image or an array of ids holds, even none.

    `legend` stands in for the class file beside it.
    """
    if not is_encoded(source):
        return _from_array(as_pixels("scribbles", source), photo.shape, unmarked)
    raster = open_raster(source, "scribbles", "ZYX" if len(photo.shape) == 3 else None)
    legend = legend or (read_legend(as_path(source)) if is_path(source) else None)
    with blaming(file_of(source) or "the scribbles"):
        raster = align(raster, photo.shape, photo.calibration, unmarked or 0, thin=True)
        saved = legend.choices.get("palette") if legend else None
        said = palette or (saved if unmarked is None else IDS)
        holds = palette_holds(raster, source, legend, said)
        strokes = find_strokes(photo, _as_shown(raster) if holds == COLOURS else raster, legend, unmarked)
        if holds is None:
            _check_agree(strokes, photo, raster, legend)
        return replace(strokes, files=files_of(source))


def _as_shown(raster: Raster) -> Raster:
    return replace(raster, pixels=raster.colours, axes="YXC", palette=None)


def _check_agree(by_id: Annotations, photo: Image, raster: Raster, legend: Legend | None) -> None:
    with suppress(InputError):
        by_colour = find_strokes(photo, _as_shown(raster), legend)
        if by_id.ids == by_colour.ids and np.array_equal(by_id.marks, by_colour.marks):
            return
    raise InputError(
        "its palette's places and its colours give different classes, and nothing tells which is meant; "
        "pass --palette colours if it was painted in an editor, or --palette ids (palette in Python)"
    )


def _from_array(values: np.ndarray, shape: tuple[int, ...], unmarked: int | None) -> Annotations:
    if values.shape != shape:
        raise InputError(
            f"the scribbles have shape {values.shape} but the image has {shape}; "
            "give one id per pixel, not a colour, and set channel_axis if the image's axes were misread"
        )
    return Annotations.from_ids(values, unmarked or 0, keep_type=True)


def find_strokes(
    photo: Image, raster: Raster, legend: Legend | None = None, unmarked: int | None = None
) -> Annotations:
    raster = _without_missing(raster, unmarked or 0)
    shape = raster.pixels.shape
    if shape == photo.shape and (len(shape) == 3 or is_label_map(raster)):
        return with_own_classes(Annotations.from_ids(raster.pixels, unmarked or 0), raster)
    _check_shape(shape[:-1] if raster.axes.endswith("C") else shape, photo.shape)
    if len(photo.shape) == 3:
        raise InputError("strokes for a stack must be class ids; save them as an integer TIFF")
    if raster.pixels.ndim == 2 and raster.pixels.dtype != np.uint8 and not are_shades(raster.pixels):
        return _under(legend, Annotations.from_ids(raster.pixels, unmarked or 0))
    if legend and raster.palette is not None and raster.alpha is None:  # as the painting page saves it
        return _under(legend, Annotations.from_ids(raster.pixels, unmarked or 0, raster.palette))
    if legend and unmarked is None and (ids := exact_classes(raster, legend)) is not None:
        return replace(_under(legend, Annotations.from_ids(ids)), kind=IN_CLASS_COLOURS)
    return _under(legend, _from_picture(raster, photo, unmarked))


def _under(legend: Legend | None, strokes: Annotations) -> Annotations:
    """With the ids, names and colours that a class file gives."""
    if legend is None:
        return strokes
    if strokes.kind != SAVED_AS_IDS:
        strokes = strokes.renumbered(classes_of_inks(strokes.palette, legend))
    return strokes.renumbered(legend.merged).with_styles(legend.colours, legend.names)


def _without_missing(raster: Raster, unmarked: int) -> Raster:
    """Where a map's file says that it has no data, there is no stroke."""
    if not raster.no_data or raster.axes.endswith("C"):
        return raster
    missing = (raster.pixels == raster.no_data) | np.isnan(raster.pixels)
    return replace(raster, pixels=np.where(missing, unmarked, raster.pixels))


def _check_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        turn = ", and turned as viewers show it" if shape == wanted[::-1] else ""
        raise InputError(
            f"it is {describe_shape(shape)} but the photo is {describe_shape(wanted)}; "
            f"save the strokes at the photo's size{turn}"
        )


def _from_picture(raster: Raster, photo: Image, unmarked: int | None) -> Annotations:
    picture = Painting.of(raster, photo, unmarked)
    if (values := picture.plain_ids()) is not None:
        if raster.palette is None:
            check_crisp(values)
        if unmarked is None and picture.raster.alpha is not None:
            unmarked = int(values[picture.raster.alpha == 0][0])
        elif unmarked is None and is_bare_white(values):
            unmarked = WHITE
        return Annotations.from_ids(values, unmarked or 0, raster.palette)

    if (values := picture.lossy_trimap()) is not None:
        return Annotations.from_ids(values, unmarked or 0)

    marks, colours = picture.strokes()
    if picture.holds_lossy_ids(colours):
        levels = recover_levels(colours)
        return Annotations.from_ids(np.array([-1, *levels], np.int16)[marks], -1)
    brush_ids = ids_of_brushes(colours)
    found = Annotations.from_ids(np.array([0, *brush_ids], np.uint8)[marks])
    return replace(found, colours=[colours[brush_ids.index(each)] for each in found.ids], kind=picture.kind)
