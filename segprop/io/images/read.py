"""The one reader of images: a path, a Pillow image or an array becomes an `Image`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segprop.core.arguments import (
    Encoded,
    ImageLike,
    as_array,
    as_path,
    as_pixels,
    file_of,
    files_of,
    is_encoded,
    is_path,
)
from segprop.core.arrays.values import check_values, without_fill
from segprop.core.axes import ChannelAxis, channels_last, check_channel_axis, check_spacing
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.io.images.formats import FOR_CLIPS, KNOWN_AXES, dicom_files, open_raster, read_raster
from segprop.io.images.raster import RGBA, Raster, Selection, with_transparency
from segprop.io.images.series import check_single, choose_time

BACKDROP = 128  # what shows through transparency; unlike black or white, few objects vanish against it
PROFILE_SPACE = slice(16, 20)  # where an ICC profile names its colour space
GREYS = np.arange(256, dtype=np.uint8).repeat(3).reshape(256, 3)
TWELVE_BITS = 4095
DARKEST = 1 / 16  # of white: a picture that is nowhere brighter is on some other scale


def read_image(
    source: ImageLike,
    axes: str | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: ChannelAxis = "auto",
    channel_count: int | None = None,
    series: int | None = None,
    time: int | None = None,
) -> Image:
    """`axes` or `channel_axis`, and `spacing`, overrule a file. `channel_count` is what a model expects.

    `series` is which of a file's several pictures, from 1, and `time` which of its time points, from 0.
    """
    check_channel_axis(channel_axis)
    steps = as_spacing(spacing)
    if is_encoded(source):
        image = _decode(source, axes and axes.upper(), steps, channel_axis, series, time)
    else:
        with blaming("the image"):
            check_single(series)
            choose_time(1, time)
        pixels = channels_last(as_pixels("image", source), channel_axis)
        raster = Raster(pixels, "ZYXC"[-pixels.ndim :])
        image = as_image(raster if channel_count == RGBA else with_transparency(raster), None, steps)
    check_spacing(image.spacing, len(image.shape))
    path = file_of(source)
    inside = dicom_files(path) if path and path.is_dir() else []
    return replace(image, path=path, files=files_of(source, *inside))


def as_spacing(spacing: Sequence[float] | None) -> tuple[float, ...] | None:
    """Checked as far as can be before the picture is read."""
    if spacing is None:
        return None
    steps = as_array("the spacing", spacing, "a positive number for each axis")
    check_spacing(spacing, min(max(len(steps), 2), 3))
    return tuple(steps.astype(float).tolist())


def _decode(
    source: Encoded,
    axes: str | None,
    spacing: tuple[float, ...] | None,
    channel_axis: ChannelAxis,
    series: int | None,
    time: int | None,
) -> Image:
    path = as_path(source, "image") if is_path(source) else file_of(source)
    if path and is_path(source) and channel_axis != "auto":
        axes = _letters(read_raster(path, Selection(series=series, time=time)), channel_axis)
    if axes and "T" in axes and time is None:
        raise InputError(f"{path}: --axes {axes} makes it a time series; {FOR_CLIPS}")
    of_point = axes and axes.replace("T", "", 1)
    raster = open_raster(
        source, "image", Selection(axes if of_point in KNOWN_AXES else None, series, True, time)
    )
    with blaming(path):
        return as_image(raster, of_point, spacing)


def _letters(raster: Raster, channel_axis: int | None) -> str:
    """Those that --axes would be given."""
    ndim = raster.pixels.ndim
    letters = list("ZYX"[-(ndim - (channel_axis is not None)) :])
    if channel_axis is not None and -ndim <= channel_axis < ndim:
        letters.insert(channel_axis % ndim, "C")
    if len(letters) != ndim or "".join(letters) not in KNOWN_AXES:
        raise InputError(
            f"channel_axis is {channel_axis}, which does not fit the file's shape {raster.pixels.shape}; "
            "leave it out"
        )
    return "".join(letters)


def as_image(raster: Raster, axes: str | None, spacing: tuple[float, ...] | None) -> Image:
    raster, lut = _as_measured(raster)
    raster, gaps = _find_gaps(raster)
    colours = flatten(raster) if gaps is None else np.where(gaps, np.float32(np.nan), flatten(raster))
    pixels = _channels_last(colours, raster, axes)
    check_values(pixels)
    if raster.alpha is not None and not raster.alpha.any():
        raise InputError("every pixel is missing (transparent or no-data); give an image that holds values")
    ndim = pixels.ndim - 1
    calibration = _calibration(raster.calibration, spacing, ndim)
    if calibration and ndim == 3 and not spacing:
        spacing = (min(calibration.steps), *calibration.steps)[-3:]  # slices of unknown depth count as cubes
    profile = raster.profile if raster.profile and raster.profile[PROFILE_SPACE] == b"RGB " else None
    lut, white = lut if pixels.shape[-1] == 1 else None, _white(raster, pixels)
    return Image(pixels, spacing, raster.alpha, calibration, profile, lut=lut, white=white)


def count_channels(pixel: Raster) -> int:
    """Of the image that a raster of one pixel is a part of."""
    return _as_measured(pixel)[0].colours.size


def _as_measured(raster: Raster) -> tuple[Raster, np.ndarray | None]:
    """Without the colours that merely show its values, and those colours."""
    if raster.inverted and raster.measured:
        return replace(raster, inverted=False), GREYS[::-1]
    if raster.palette is None:
        return raster, None
    is_ramp = (
        len(raster.palette) == 256 and abs(raster.palette - GREYS * (raster.palette[-1] / 255)).max() <= 1
    )
    if not (raster.measured or is_ramp):
        return raster, None
    return replace(raster, palette=None), raster.palette[:: len(raster.palette) // 256][:256]


def _white(raster: Raster, pixels: np.ndarray) -> float | None:
    """That of a photo, but not of measurements, whose range is their own."""
    if raster.measured or pixels.shape[-1] not in (1, 3) or raster.lossy:
        return None
    if raster.white or (raster.pixels.dtype != np.uint16 and raster.pixels.dtype.kind != "f"):
        return raster.white
    most = float(np.fmax.reduce(pixels, axis=None))
    if raster.pixels.dtype.kind == "f":
        return (
            1
            if pixels.shape[-1] == 3 and DARKEST < most <= 1 and np.fmin.reduce(pixels, axis=None) >= 0
            else None
        )
    if most > TWELVE_BITS or raster.profile:
        return 65535
    return TWELVE_BITS if pixels.shape[-1] == 3 and most > DARKEST * TWELVE_BITS else None


def flatten(raster: Raster) -> np.ndarray:
    """The colours as they look, so that what hides under transparency does not count."""
    colours = raster.colours
    if raster.alpha is None:
        return colours
    channels = raster.axes.find("C")
    alpha = raster.alpha if colours.ndim == raster.alpha.ndim else np.expand_dims(raster.alpha, channels)
    if colours.dtype == np.uint8:
        alpha = alpha.astype(np.uint16)
        return ((colours * alpha + BACKDROP * (255 - alpha) + 127) // 255).astype(np.uint8)
    visible, opacity = np.where(alpha > 0, colours, 0), alpha / np.float32(255)
    white = 2 ** np.ceil(np.log2(float(visible.max(where=np.isfinite(visible), initial=1))))  # 12 bits in 16
    blended = visible * opacity + np.float32(white * BACKDROP / 255) * (1 - opacity)
    return blended.astype(colours.dtype)


def _find_gaps(raster: Raster) -> tuple[Raster, np.ndarray | None]:
    """And the values that are to be NaN. In 8 bits a pixel without data is transparent instead."""
    with np.errstate(over="ignore"):
        gaps = None if raster.no_data is None else raster.pixels == raster.no_data
    raster = replace(raster, pixels=without_fill(raster.pixels))
    if gaps is None or not gaps.any():
        return raster, None
    if raster.pixels.dtype != np.uint8 and raster.palette is None:
        return raster, gaps
    if "C" in raster.axes:  # pure red has not lost its green
        gaps = gaps.all(axis=raster.axes.index("C"))
    alpha = ~gaps * (np.uint8(255) if raster.alpha is None else raster.alpha)
    return replace(raster, alpha=alpha) if gaps.any() else raster, None


def _channels_last(colours: np.ndarray, raster: Raster, given: str | None) -> np.ndarray:
    axes, shape = raster.axes + "C" * (raster.palette is not None), raster.pixels.shape
    # Transparency and a palette each change the count of axes by one.
    if given in KNOWN_AXES and given.replace("C", "") != axes.replace("C", ""):
        raise InputError(f"--axes {given} does not fit its shape {shape}; give one letter per axis")
    if axes not in KNOWN_AXES or (given and given not in KNOWN_AXES):
        choices = " or ".join(known for known in KNOWN_AXES if len(known) == len(shape))
        raise InputError(
            f"it is unclear what the axes of its shape {shape} are; "
            f"give segment or batch --axes {choices} (Z for slices, C for channels)"
        )
    return np.moveaxis(colours, axes.index("C"), -1) if "C" in axes else colours[..., None]


def _calibration(own: Calibration | None, given: tuple[float, ...] | None, ndim: int) -> Calibration | None:
    if given and len(given) == ndim:
        unit = own.unit if own and own.unit != "inch" else ""  # a mere DPI is no unit
        return Calibration(given, unit, own.place if own else None)
    return own and replace(own, steps=own.steps[-ndim:])
