"""Read and write TIFF."""

import hashlib
import io
import logging
import math
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import tifffile

from segprop.core.arrays.tiles import whole
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.limits import fits
from segprop.io.images.formats import FOR_CLIPS, GDAL, OME_SUFFIXES
from segprop.io.images.geotiff import Tags, is_map
from segprop.io.images.raster import Raster, Selection, check_axes, is_lossy_webp, upright
from segprop.io.images.tiff_colours import JPEG, first_bytes, interpret, tags_alpha
from segprop.io.images.tiff_layout import TiffLayout, own_axes
from segprop.io.images.tiff_metadata import as_imagej, as_ome

LOSSLESS_JPEG_FRAME = b"\xff\xc3"
NO_DATA_TAG = 42113
NOTES_TAG = 65110  # among those that are free for private use

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # its errors reach the user as ours


def read(path: Path, selection: Selection) -> Raster:
    """Its `axes` overrule the file: three slices are often saved as if they were red, green and blue."""
    with tifffile.TiffFile(path) as tiff:
        layout = TiffLayout.of(tiff, axes := selection.axes, selection.series)
        if selection.is_image and not axes and "T" in layout.axes:
            raise InputError(f"it is a time series; {FOR_CLIPS}, or give --axes with Z in place of T")
        check_axes(own_axes(layout.axes), layout.shape)
        page = layout.page
        box = whole((page.imagelength, page.imagewidth))
        # A layer of strokes is mostly clear or soft, so its file's word on transparency holds.
        with_alpha = True if not selection.is_image and page.dtype == np.uint8 and tags_alpha(page) else None
        with open_scene(path, layout, axes) as scene:
            pixels = scene.read(box) if scene else layout.read()
            raster = as_raster(
                pixels, layout.axes, axes, page, layout.calibration, with_alpha, layout.no_data
            )
            return scene.masked(raster, box) if scene else raster


def open_scene(path: Path, layout: TiffLayout, axes: str | None) -> AbstractContextManager[Any]:
    """GDAL's view of a picture whose gaps only GDAL can find. None for any other."""
    page = layout.page
    if page.index or layout.shape != page.shape or "Z" in (axes or layout.axes):
        return nullcontext()
    is_gdals = (
        page.compression == tifffile.COMPRESSION.LERC
        or any(each.keyframe.is_mask for each in islice(page.parent.pages, 1, 32) if each.keyframe)
        or path.with_name(f"{path.name}.msk").is_file()
    )
    return GDAL.load().open_scene(path, page) if is_gdals else nullcontext()


def is_past_limits(path: Path) -> bool:
    """Whether it is too large to be read whole. A damaged file is left for its reader to explain."""
    with suppress(Exception), tifffile.TiffFile(path) as tiff:
        layout = TiffLayout.of(tiff, None)
        return not fits(math.prod(layout.shape) // layout.page.samplesperpixel, layout.page.samplesperpixel)
    return False


def as_raster(
    pixels: np.ndarray,
    stored: str,
    axes: str | None,
    page: tifffile.TiffPage,
    calibration: Calibration | None,
    with_alpha: bool | None = None,
    no_data: float | None = None,
) -> Raster:
    raster = Raster(
        pixels,
        own_axes(stored),
        lossy=_is_lossy(page),
        calibration=calibration,
        profile=page.tags.valueof("InterColorProfile"),
        no_data=_no_data(page) if no_data is None else no_data,
        notes=str(page.tags.valueof(NOTES_TAG, "")).encode(errors="replace"),
    )
    raster = upright(raster, 1 if is_map(page) else page.tags.valueof("Orientation", 1))  # as GDAL shows it
    if axes and len(axes) == len(stored):
        if "S" in stored and axes[stored.index("S")] != "C":
            return replace(raster, axes=axes)
        raster = replace(raster, axes=axes)
    return interpret(_samples_last(raster, stored.index("S")) if "S" in stored else raster, page, with_alpha)


def _is_lossy(page: tifffile.TiffPage) -> bool:
    if page.compression in JPEG:
        return LOSSLESS_JPEG_FRAME not in first_bytes(page)
    return page.compression == tifffile.COMPRESSION.WEBP and is_lossy_webp(first_bytes(page))


def _no_data(page: tifffile.TiffPage) -> float | None:
    text = page.tags.valueof(NO_DATA_TAG, "").strip()
    return float(text.replace(",", ".")) if text else None


def _samples_last(raster: Raster, index: int) -> Raster:
    axes = raster.axes[:index] + raster.axes[index + 1 :] + "C"
    return replace(raster, pixels=np.moveaxis(raster.pixels, index, -1), axes=axes)


def encode(raster: Raster, suffix: str) -> bytes:
    """Its axes end in S where a pixel has several values, or in C for a page to each, as ImageJ needs."""
    array, axes, calibration, ome = raster.pixels, raster.axes, raster.calibration, suffix in OME_SUFFIXES
    tags, channels = map_tags(calibration), 1
    if axes.endswith("C") and (tags or ome):  # GDAL's bands are those of one page
        axes = axes.replace("C", "S")
    elif axes.endswith("C"):
        channels, calibration = array.shape[-1], calibration or Calibration((1, 1))
        array = np.moveaxis(array, -1, -3)
    options: dict[str, Any] = {"photometric": "minisblack", "metadata": {"axes": axes}, "ome": ome}
    if axes.endswith("S"):
        options |= {"planarconfig": "contig", "compressionargs": {"level": 1}}
        is_photo = array.dtype == np.uint8 and array.shape[-1] in (3, 4)
        options |= {"photometric": "rgb", "iccprofile": raster.profile} if is_photo else {}
    if ome:
        # The default identifier holds the time, and two runs must give the same bytes.
        digest = hashlib.blake2b(array.tobytes(), digest_size=16).digest()
        options["metadata"]["UUID"] = str(UUID(bytes=digest, version=4))
        options["metadata"] |= as_ome(calibration) if calibration else {}
    elif calibration and not tags:
        options |= as_imagej(calibration, len(array) if "Z" in axes else 1, channels)
    options |= _as_map(raster, tags) if tags else {}
    if raster.notes:
        options["extratags"] = [*options.get("extratags", ()), (NOTES_TAG, "s", 0, raster.notes, True)]
    tifffile.imwrite(buffer := io.BytesIO(), array, compression="zlib", **options)
    return buffer.getvalue()


def _as_map(raster: Raster, tags: list[tuple[Any, ...]]) -> dict[str, Any]:
    """Options of `tifffile.imwrite`. A mask shows in its classes' colours, and is clear where it has none."""
    options: dict[str, Any] = {"extratags": tags}
    if raster.classes and 0 not in raster.classes:
        options["extratags"].append((NO_DATA_TAG, "s", 0, "0", True))
    if raster.classes and raster.pixels.dtype == np.uint8:
        colours = [raster.classes.get(index, [(0, 0, 0)])[0] for index in range(256)]
        options |= {"photometric": "palette", "colormap": 257 * np.array(colours, np.uint16).T}
    return options


def map_tags(calibration: Calibration | None) -> Tags:
    """Those that put a TIFF on its map, if it has one."""
    place = calibration.place if calibration else None
    return list(place.header or GDAL.load().as_tags(place)) if place and place.is_map else []
