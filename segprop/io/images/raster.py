"""What every format reads and writes: numbers, upright, without yet saying what they mean."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.limits import check_size
from segprop.core.palette import Colour

RGBA = 4  # channels
SOFT_EDGE = 0.1  # of a picture with transparency: the most that is neither clear nor opaque
# By the Orientation tag of TIFF and EXIF: whether stored rows are columns, and then which axes run backwards.
ORIENTATIONS = {2: (False, "X"), 3: (False, "YX"), 4: (False, "Y")}
ORIENTATIONS |= {5: (True, ""), 6: (True, "X"), 7: (True, "YX"), 8: (True, "Y")}


@dataclass(frozen=True)
class Selection:
    """What a reader is asked for."""

    axes: str | None = None
    """They overrule the file, if there is a letter for each stored axis."""
    series: int | None = None
    """Which of several pictures, from 1."""
    is_image: bool = False
    """Whether it is the picture to segment, and not strokes or a mask."""
    time: int | None = None
    """Which time point, from 0. A reader gives it to `choose_time`, and decodes only that point."""


@dataclass(frozen=True)
class Times:
    """The time points of a file that has several."""

    count: int
    seconds: Sequence[float] = ()
    """When each was taken, if the file says. Where that is slow to read, only point 0 need have them."""

    @classmethod
    def every(cls, count: int, interval: float | None) -> "Times":
        """`interval` is in seconds. Files hold 0 where it is unknown."""
        return cls(count, [index * interval for index in range(count)] if interval else ())


@dataclass(frozen=True)
class Raster:
    pixels: np.ndarray
    axes: str
    """A letter per axis: Z, Y, X, C for channels, and ? where the file does not say."""
    alpha: np.ndarray | None = None
    """8-bit, whatever the depth of `pixels`."""
    palette: np.ndarray | None = None
    """RGB rows, where `pixels` are indices."""
    lossy: bool = False
    calibration: Calibration | None = None
    profile: bytes | None = None
    """The ICC colour profile."""
    inverted: bool = False
    """Whether 0 is shown as white. Ids are the values as stored all the same."""
    no_data: float | None = None
    """The value that stands for a missing one."""
    measured: bool = False
    """Whether the values are an instrument's, which `palette` and `inverted` merely show."""
    white: float | None = None
    """The value of full brightness, where the file states it."""
    classes: Mapping[int, tuple[Colour, str | None]] = field(default_factory=dict)
    """The colour and name of each id, in a mask."""
    tags: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By a class's name, what 3D Slicer also knows of it."""
    notes: bytes = b""
    """ASCII that segprop keeps in a mask's file: the marks that it follows from."""
    times: Times | None = None
    """Those of its file, if `pixels` are one point of a time series."""

    @property
    def colours(self) -> np.ndarray:
        if self.inverted:
            return -self.pixels if self.pixels.dtype.kind == "f" else ~self.pixels
        return self.pixels if self.palette is None else self.palette[self.pixels]


def check_axes(axes: str, shape: tuple[int, ...]) -> None:
    if not 2 <= len(shape) <= 4:
        raise InputError(f"it has {len(shape)} axes; save one picture or one 3-D stack")
    channels = math.prod(side for axis, side in zip(axes, shape, strict=True) if axis == "C")
    check_size([side for axis, side in zip(axes, shape, strict=True) if axis != "C"], channels)


def from_array(array: np.ndarray) -> Raster:
    coloured = array.ndim > 2 and array.shape[-1] <= RGBA
    axes = "YX".rjust(array.ndim - coloured, "?") + "C" * coloured
    check_axes(axes, array.shape)
    return Raster(array, axes)


def with_axes(raster: Raster, axes: str | None) -> Raster:
    return replace(raster, axes=axes) if axes and len(axes) == len(raster.axes) else raster


def upright(raster: Raster, orientation: int) -> Raster:
    if orientation not in ORIENTATIONS:
        return raster
    (transposed, backwards), place = ORIENTATIONS[orientation], raster.axes.index
    pixels, calibration = raster.pixels, raster.calibration
    if transposed:
        pixels = pixels.swapaxes(place("Y"), place("X"))
        calibration = calibration and calibration.transposed()
    pixels = np.ascontiguousarray(np.flip(pixels, tuple(map(place, backwards))))
    return replace(raster, pixels=pixels, calibration=calibration)


def is_lossy_webp(data: bytes) -> bool:
    """No decoder tells, but the name of the chunk with the pixels does."""
    start = len(b"RIFF....WEBP")
    while (name := data[start : start + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = int.from_bytes(data[start + 4 : start + 8], "little")
        start += 8 + length + length % 2
    return name != b"VP8L"


def with_transparency(raster: Raster) -> Raster:
    """The last of four 8-bit channels is transparency if nearly all of it is 0 or 255, and else data."""
    pixels = raster.pixels
    if pixels.dtype != np.uint8 or pixels.shape[-1] != RGBA or not raster.axes.endswith("C"):
        return raster
    alpha = pixels[..., -1]
    if not is_transparency(alpha, 255):
        return raster
    return replace(raster, pixels=pixels[..., :-1], alpha=alpha if alpha.min() < 255 else None)


def is_transparency(band: np.ndarray, full: float, soft: float = SOFT_EDGE) -> bool:
    opaque = np.count_nonzero(band == full)
    between = np.count_nonzero(band) - opaque
    return bool(between < opaque and between < soft * band.size)  # a stain on black is nearly all 0 too
