"""A part of a slide, as an ordinary picture."""

import math
from pathlib import Path

import numpy as np
import PIL.Image

from segprop.core.arrays.tiles import Span, shape_of, whole
from segprop.core.arrays.values import check_values
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.limits import describe_shape, fits
from segprop.io.atomic import check_apart, check_outputs
from segprop.io.images.formats import TIFF_SUFFIXES
from segprop.io.images.read import read_image
from segprop.io.masks import encode_array, encode_picture, format_suffix
from segprop.io.slides.opening import SlideFile, is_zarr, may_be_slide
from segprop.io.writer import save


def read_crop(file: SlideFile, corners: tuple[int, ...] | None) -> Image:
    """`corners` are as the user gives them, with x first. Zarr gives its first time point unless told."""
    if not may_be_slide(file.path) or (file.time is not None and not is_zarr(file.path)):
        photo = read_image(file.path, file.axes, file.spacing, series=file.series, time=file.time)
        with blaming(file.path):
            return photo.crop(_box(corners, photo.shape))
    with file.open() as slide:
        with blaming(file.path):
            box = _box(corners, slide.shape)
            if not fits(math.prod(shape_of(box)), slide.channels):
                raise InputError(
                    f"{describe_shape(shape_of(box))} pixels are too many; give a smaller --crop"
                )
        photo = slide.photo(box)
    with blaming(file.path):
        check_values(photo.pixels)
    return photo


def save_crop(file: SlideFile, corners: tuple[int, ...] | None, out: Path) -> None:
    if out.suffix.lower() not in (".png", *TIFF_SUFFIXES):
        raise InputError(f"{out}: a crop is saved as TIFF or PNG; end its name in .tif or .png")
    check_apart([out], [file.path])
    check_outputs([out], [file.path])
    photo = read_crop(file, corners)
    contents = _as_png(photo, out) if out.suffix.lower() == ".png" else _as_tiff(photo, out)
    part = f"{file.series} {corners}" + ("" if file.time is None else f" {file.time}")
    save({out: contents}, f"{file.path.resolve()} {part}")  # strokes belong to one part of the slide


def _as_png(photo: Image, out: Path) -> bytes:
    """As it is shown on a screen, which for 8-bit grey or RGB is as it is."""
    if len(photo.shape) > 2:
        raise InputError(f"{out}: PNG holds no stack; end the name in .tif")
    shown = photo.rgb[..., 0] if photo.pixels.shape[-1] == 1 else photo.rgb
    return encode_picture(PIL.Image.fromarray(shown), ".png", photo.calibration)


def _as_tiff(photo: Image, out: Path) -> bytes:
    axes, pixels = "ZYX"[-len(photo.shape) :], photo.values
    if pixels.shape[-1] == 1:
        return encode_array(pixels[..., 0], format_suffix(out), axes, photo.calibration)
    if pixels.shape[-1] == 3:
        return encode_array(pixels, format_suffix(out), axes + "S", photo.calibration)
    # OME names the axis of channels, so that none is taken for transparency.
    return encode_array(np.moveaxis(pixels, -1, 0), ".ome.tif", "C" + axes, photo.calibration)


def _box(corners: tuple[int, ...] | None, shape: tuple[int, ...]) -> Span:
    if corners is None:
        return whole(shape)
    count = len(corners) // 2
    box = whole(shape[:-count]) + tuple(map(slice, corners[:count][::-1], corners[count:][::-1]))
    if count > len(shape) or any(span.stop > side for span, side in zip(box, shape, strict=True)):
        raise InputError(
            f"it is {describe_shape(shape)} pixels, and the crop reaches outside; give one within it"
        )
    return box
