"""Decode a picture or an array file into numbers, without yet saying what they mean."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from segprop.errors import InputError, blaming
from segprop.files.pillow import with_picture
from segprop.limits import MAX_PIXELS, check_size

TIFF_SUFFIXES = (".tif", ".tiff")
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".avif", ".bmp", ".gif", ".ppm", ".pgm", ".npy", *TIFF_SUFFIXES)
KNOWN_AXES = ("YX", "YXC", "CYX", "ZYX", "ZYXC", "ZCYX", "CZYX")

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # its errors reach the user as ours


@dataclass(frozen=True)
class Raster:
    pixels: np.ndarray
    axes: str
    """A letter per axis: Z, Y, X, C for channels, and ? where the file does not say."""
    alpha: np.ndarray | None = None
    palette: np.ndarray | None = None
    """RGB rows, where `pixels` are indices."""
    lossy: bool = False
    spacing: tuple[float, ...] | None = None

    @property
    def colours(self) -> np.ndarray:
        return self.pixels if self.palette is None else self.palette[self.pixels]


def read_raster(path: Path) -> Raster:
    with decoding(path):
        if path.suffix.lower() == ".npy":
            return _read_array(path)
        return (
            _read_tiff(path)
            if path.suffix.lower() in TIFF_SUFFIXES
            else with_picture(path, partial(_decode, path))
        )


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Name the file in whatever its decoder raises."""
    with blaming(path), warnings.catch_warnings(action="ignore"):
        if path.is_dir():
            raise InputError("it is a folder; name one file, or use segprop batch")
        if not path.is_file():
            raise InputError("there is no such file; check the path")
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Image.DecompressionBombError as error:
            raise InputError(f"it is past the limit of {MAX_PIXELS:,} pixels; scale it down") from error
        except UnidentifiedImageError as error:
            raise InputError("it is not a picture that can be read; save it as PNG, JPEG or TIFF") from error
        except Exception as error:  # decoders raise nearly anything on a damaged file
            raise InputError(f"it cannot be read ({error}); copy or export the file again") from error


def _decode(path: Path, picture: Image.Image) -> Raster:
    check_size(picture.size)
    lossy = picture.format in ("JPEG", "MPO", "AVIF") or (picture.format == "WEBP" and _is_lossy_webp(path))
    ImageOps.exif_transpose(picture, in_place=True)
    alpha = palette = None
    if picture.has_transparency_data:
        alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
        alpha = alpha if alpha.min() < 255 else None
    if picture.mode == "P":
        palette = np.resize(np.array(picture.getpalette(), np.uint8), (256, 3))
    mode = "L" if picture.mode in ("1", "LA") else "RGB" if len(picture.getbands()) > 1 else picture.mode
    pixels = np.asarray(picture if mode == picture.mode else picture.convert(mode))
    return Raster(pixels, "YXC"[: pixels.ndim], alpha, palette, lossy)


def _is_lossy_webp(path: Path) -> bool:
    """Pillow does not tell, but the name of the chunk with the pixels does."""
    data, start = path.read_bytes(), 12
    while (name := data[start : start + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = int.from_bytes(data[start + 4 : start + 8], "little")
        start += 8 + length + length % 2
    return name != b"VP8L"


def _read_array(path: Path) -> Raster:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    coloured = mapped.ndim > 2 and mapped.shape[-1] <= 4
    axes = "YX".rjust(mapped.ndim - coloured, "?") + "C" * coloured
    _check_axes(axes, mapped.shape)
    return Raster(np.array(mapped), axes)


def _read_tiff(path: Path) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series, page = tiff.series[0], tiff.pages.first
        axes = "".join(axis if axis in "ZYXC" else "C" if axis == "S" else "?" for axis in series.axes)
        _check_axes(axes, series.shape)
        # Palettes, inks, transparency and a camera's turn are Pillow's trade.
        plain = page.photometric in (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
        editorial = not plain or any(page.extrasamples) or page.tags.valueof("Orientation", 1) != 1
        if editorial and page.bitspersample <= 8 and series.axes in ("YX", "YXS"):
            return with_picture(path, partial(_decode, path))
        depth = (tiff.imagej_metadata or {}).get("spacing")
        across, down = page.get_resolution()
        spacing = (float(depth), 1 / down, 1 / across) if depth else _ome_spacing(tiff.ome_metadata)
        return Raster(series.asarray(), axes, lossy=page.compression == 7, spacing=spacing)


def _ome_spacing(metadata: str | None) -> tuple[float, ...] | None:
    from xml.etree import ElementTree

    pixels = ElementTree.fromstring(metadata).find(".//{*}Pixels") if metadata else None
    if pixels is None or "PhysicalSizeZ" not in pixels.attrib:
        return None
    return tuple(float(pixels.get(f"PhysicalSize{axis}", 1)) for axis in "ZYX")


def _check_axes(axes: str, shape: tuple[int, ...]) -> None:
    if not 2 <= len(shape) <= 4:
        raise InputError(f"it has {len(shape)} axes; save one picture or one 3-D stack")
    channels = math.prod(side for axis, side in zip(axes, shape, strict=True) if axis == "C")
    check_size([side for axis, side in zip(axes, shape, strict=True) if axis != "C"], channels)
