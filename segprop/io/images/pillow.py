"""PNG, JPEG and the other formats of photos, through Pillow."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock
from typing import TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError, needing_extra
from segprop.core.limits import MAX_PIXELS, check_size
from segprop.io.images import deep
from segprop.io.images.geotiff import sidecars
from segprop.io.images.raster import ORIENTATIONS, Raster, Selection, is_lossy_webp, upright, with_axes

T = TypeVar("T")
PREMULTIPLIED = {"La": "LA", "RGBa": "RGBA"}  # Pillow's modes, of which no file has one
ISO_MEDIA = b"ftyp"  # the name of the first box in HEIF, and in its kin
NOTES_CHUNK = b"sgPR"  # by the case of its letters: optional, private, and dropped by editors
JP2 = b"\0\0\0\x0cjP  "
MAP_BOXES = re.compile(rb"uuid\xb1\x4b\xf8\xbd|gml\.root-instance")  # of GeoJP2 and GMLJP2
STRIP = 30_000  # pixels
_LIMIT_LOCK = Lock()  # or one thread could take another's raised limit for the one to put back


def read(path: Path, selection: Selection) -> Raster:
    def decode_file(picture: Image.Image) -> Raster:
        check_size(picture.size)
        if found := deep.read_deep(picture, path):
            return _from_samples(*found, picture)
        return decode(picture, path, in_place=True)

    with path.open("rb") as file:
        is_jp2 = file.read(len(JP2)) == JP2
        is_map = (is_jp2 and MAP_BOXES.search(file.read(2**20))) or sidecars(path)
    if not is_map:
        return with_axes(with_picture(path, decode_file), selection.axes)
    with needing_extra("maps"):
        from segprop.io.images import gdal
    if not is_jp2 and with_picture(path, _orientation) in ORIENTATIONS:
        raise InputError("it is stored turned, which a map cannot be; save it upright and place it again")
    raster = gdal.read_bands(path) if is_jp2 else with_picture(path, decode_file)
    calibration, no_data = gdal.locate(path)
    raster = replace(raster, calibration=calibration, no_data=no_data, measured=raster.palette is None)
    return with_axes(raster, selection.axes)


def is_unread(picture: Image.Image) -> bool:
    """One page of a format whose file says more than Pillow does, and whose pixels are not yet loaded."""
    is_lazy = picture.format in ("TIFF", *deep.FORMATS) and bool(getattr(picture, "tile", ()))
    return is_lazy and getattr(picture, "n_frames", 1) == 1


def decode(picture: Image.Image, path: Path | None, in_place: bool = False) -> Raster:
    """`path` is the file that it came from. A picture that is the caller's must stay as it is."""
    check_size(picture.size)
    lossy = picture.format in ("JPEG", "MPO", "AVIF", "HEIF")
    lossy |= picture.format == "WEBP" and path is not None and is_lossy_webp(path.read_bytes())
    calibration = _calibration(picture)
    if calibration and ORIENTATIONS.get(_orientation(picture), [False])[0]:
        calibration = calibration.transposed()
    picture.load()
    notes = b"".join(each[1] for each in getattr(picture, "private_chunks", ()) if each[0] == NOTES_CHUNK)
    if straight := PREMULTIPLIED.get(picture.mode):
        picture = picture.convert(straight)
    if in_place:
        ImageOps.exif_transpose(picture, in_place=True)
    else:
        picture = ImageOps.exif_transpose(picture)
    alpha = palette = None
    if picture.has_transparency_data:
        alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
        alpha = alpha if alpha.min() < 255 else None
    if picture.mode == "P":
        palette = np.resize(np.array(picture.getpalette(), np.uint8), (256, 3))
    mode = "L" if picture.mode in ("1", "LA") else "RGB" if len(picture.getbands()) > 1 else picture.mode
    pixels = _as_array(picture if mode == picture.mode else picture.convert(mode))
    profile = picture.info.get("icc_profile")
    return Raster(pixels, "YXC"[: pixels.ndim], alpha, palette, lossy, calibration, profile, notes=notes)


def _as_array(picture: Image.Image) -> np.ndarray:
    """In strips, since `np.asarray` holds two copies of the whole."""
    width, height = picture.size
    if (step := STRIP // max(width, 1) + 1) >= height:
        return np.asarray(picture)
    first = np.asarray(picture.crop((0, 0, width, 1)))
    pixels = np.empty((height, *first.shape[1:]), first.dtype)
    for top in range(0, height, step):
        pixels[top : top + step] = picture.crop((0, top, width, min(top + step, height)))
    return pixels


def _from_samples(samples: np.ndarray, white: int, picture: Image.Image) -> Raster:
    raster = Raster(samples, "YXC"[: samples.ndim], calibration=_calibration(picture))
    raster = upright(replace(raster, profile=picture.info.get("icc_profile")), _orientation(picture))
    raster = replace(raster, white=None if white == 65535 else white)  # cameras put 12 bits in 16
    if samples.ndim == 2 or samples.shape[-1] % 2:
        return raster
    alpha = np.ceil(raster.pixels[..., -1] * (255 / white) - 1e-6).astype(np.uint8)
    pixels = raster.pixels[..., 0] if samples.shape[-1] == 2 else raster.pixels[..., :-1]
    return replace(
        raster, pixels=pixels, axes="YXC"[: pixels.ndim], alpha=alpha if alpha.min() < 255 else None
    )


def _calibration(picture: Image.Image) -> Calibration | None:
    across, down = picture.info.get("dpi", (0, 0))
    return Calibration.of_resolution(across, down, "inch")


def _orientation(picture: Image.Image) -> int:
    return picture.getexif().get(ExifTags.Base.Orientation, 1)


def with_picture(path: Path, read: Callable[[Image.Image], T]) -> T:
    """Pillow has no limit per call, so its own is raised to ours, only for a picture that it refused."""
    with path.open("rb") as file:
        if file.read(8).endswith(ISO_MEDIA):
            _register_heif()
    with suppress(Image.DecompressionBombError), Image.open(path) as picture:
        return read(picture)
    with _raised_limit(), Image.open(path) as picture:
        return read(picture)


@contextmanager
def _raised_limit() -> Iterator[None]:
    with _LIMIT_LOCK:
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = usual


@cache
def _register_heif() -> None:
    from pillow_heif import register_heif_opener  # slow to import, and other formats do not need it

    register_heif_opener()
