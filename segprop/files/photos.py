"""The image to segment."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from segprop.arrays.values import check_values, to_screen
from segprop.errors import InputError, blaming
from segprop.files.raster import KNOWN_AXES, Raster, read_raster

BACKDROP = 128  # what shows through transparency; unlike black or white, few objects vanish against it


@dataclass(frozen=True)
class Photo:
    pixels: np.ndarray
    """Two or three axes of space, then one of channels."""
    spacing: tuple[float, ...] | None = None
    alpha: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:-1]

    @cached_property
    def rgb(self) -> np.ndarray:
        return to_screen(self.pixels)


def read_photo(path: Path, axes: str | None = None, spacing: tuple[float, ...] | None = None) -> Photo:
    raster = read_raster(path)
    with blaming(path):
        pixels = flatten(raster)
        axes = (axes or raster.axes + "C" * (raster.palette is not None)).upper()
        if axes in KNOWN_AXES and len(axes) != pixels.ndim:
            raise InputError(f"--axes {axes} does not fit its shape {pixels.shape}; give one letter per axis")
        if axes not in KNOWN_AXES:
            choices = " or ".join(known for known in KNOWN_AXES if len(known) == pixels.ndim)
            raise InputError(
                f"it is unclear what the axes of its shape {pixels.shape} are; "
                f"give segment or batch --axes {choices} (Z for slices, C for channels)"
            )
        pixels = np.moveaxis(pixels, axes.index("C"), -1) if "C" in axes else pixels[..., None]
        check_values(pixels)
    return Photo(pixels, spacing or (raster.spacing if "Z" in axes else None), raster.alpha)


def flatten(raster: Raster) -> np.ndarray:
    """The colours as they look, so that what hides under transparency does not count."""
    colours = raster.colours
    if raster.alpha is None or colours.dtype != np.uint8:
        return colours
    alpha = (raster.alpha if colours.ndim == 2 else raster.alpha[..., None]).astype(np.uint16)
    return ((colours * alpha + BACKDROP * (255 - alpha) + 127) // 255).astype(np.uint8)
