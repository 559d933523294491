"""Read a box of an OME-Zarr image, or of a plain Zarr array."""

from itertools import count, takewhile
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.arrays.tiles import Span
from segprop.core.errors import InputError, needing_extra
from segprop.io.images.raster import Raster
from segprop.io.images.series import Series, choose_series, choose_time, without_companions
from segprop.io.slides.ngff import (
    ATTRIBUTES,
    FIVE_AXES,
    VERSIONS,
    Axis,
    calibrated,
    calibration_of,
    ome_part,
    read_axes,
    read_version,
    scaled,
)
from segprop.io.slides.slide import Slide, check_real

MOST_COLOURS = 4  # a last axis no longer than this holds channels
MOST_NAMED = 3


class ZarrSlide(Slide):
    """The full-size level. A single slice is a flat picture."""

    def __init__(
        self,
        path: Path,
        axes: str | None,
        spacing: tuple[float, ...] | None,
        series: int | None,
        time: int | None = None,
    ) -> None:
        with needing_extra("zarr"):
            import zarr
        node: Any = zarr.open(path, mode="r")
        self.is_plain, self.zarr_format = isinstance(node, zarr.Array), node.metadata.zarr_format
        self.suffix = ".zarr" if self.is_plain else ".ome.zarr"
        if self.is_plain:
            levels, described, self.version = [node], [_plain_axes(node)], VERSIONS[self.zarr_format]
        else:
            group = _image(node, path, series)
            self.version = read_version(facts := ome_part(group.attrs), self.zarr_format)
            multiscale = facts["multiscales"][0]
            levels = [group[each["path"]] for each in multiscale["datasets"]]
            described = [read_axes(multiscale, each.ndim, number) for number, each in enumerate(levels)]
        self._array = levels[0]
        folder = path / self._array.path
        self.sources = (
            [folder] if self.is_plain else [folder, *(path / group.path / name for name in ATTRIBUTES)]
        )
        check_real(self._array.dtype)
        described = [_overruled(each, axes, self._array.shape) for each in described]
        stored = described[0]
        self._letters = "".join(own.letter for own in stored)
        sides = dict(zip(self._letters, self._array.shape, strict=True))
        self._first = 0 if time is None else choose_time(sides.pop("T", 1), time)
        self._space = "ZYX" if sides.get("Z", 1) > 1 else "YX"

        by_letter = {own.letter: own for own in stored}
        calibration = calibration_of([by_letter[axis] for axis in self._space])
        shape = (*(sides[axis] for axis in self._space), sides.get("C", 1))
        super().__init__(path, self._space + "C", shape, calibration, spacing, sides.get("T", 1))
        self.mask_axes = [self._mask_axes(each, stored, bool(spacing)) for each in described]
        """Of each level."""
        self.level_shapes = [
            tuple(each.shape[self._letters.index(axis)] for axis in self._space) for each in levels
        ]

    def _mask_axes(self, level: list[Axis], full: list[Axis], overruled: bool) -> list[Axis]:
        if overruled:
            factors = {
                own.letter: own.scale / (first.scale or 1) for own, first in zip(level, full, strict=True)
            }
            level = scaled(calibrated(level, self.calibration), {axis: factors[axis] for axis in self._space})
        return [own for own in level if own.letter != "C" or self.version in FIVE_AXES]

    def _raster(self, box: Span, frame: int) -> Raster:
        spans = {"T": self._first + frame, "Z": 0, "C": slice(None)} | dict(
            zip(self._space, box, strict=True)
        )
        pixels = self._array[tuple(spans[axis] for axis in self._letters)]
        kept = [axis for axis in self._letters if isinstance(spans[axis], slice)]
        wanted = self._space + "C" * ("C" in kept)
        pixels = pixels.transpose([kept.index(axis) for axis in wanted])
        return Raster(
            np.asarray(pixels, pixels.dtype.newbyteorder("=")),
            wanted,
            no_data=_no_data(self._array),
            measured=True,
        )


def _no_data(array: Any) -> float | None:
    """As xarray and GDAL note it. Zarr's own fill value is most often a plain 0."""
    stated = array.attrs.get("_FillValue", array.attrs.get("nodata"))
    if stated is None and "_ARRAY_DIMENSIONS" in array.attrs:
        stated = array.fill_value or None
    return float(stated) if isinstance(stated, Real) else None


def _image(group: Any, path: Path, wanted: int | None) -> Any:
    """bioformats2raw keeps each series, with the pictures of a slide's label and of the whole glass."""
    facts = ome_part(group.attrs)
    if "bioformats2raw.layout" in facts and "plate" not in facts:
        names = ome_part(group["OME"].attrs).get("series") if "OME" in group else None
        groups = [group[name] for name in names or takewhile(group.__contains__, map(str, count()))]
        found = [_describe(each) for each in groups]
        group = groups[choose_series(found, wanted, without_companions(found))]
    if ome_part(group.attrs).get("multiscales"):
        return group
    inside = ", ".join(str(path / name) for name in sorted(group.keys())[:MOST_NAMED])
    raise InputError(
        f"it is a Zarr group but no image; name an image or array inside it ({inside or 'it is empty'})"
    )


def _describe(group: Any) -> Series:
    multiscale = ome_part(group.attrs)["multiscales"][0]
    shape = group[multiscale["datasets"][0]["path"]].shape
    last = read_axes(multiscale, len(shape))[-1]
    return Series(multiscale.get("name") or "", shape[-2:], last.scale if last.unit else None)


def _plain_axes(array: Any) -> list[Axis]:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS") or ()
    letters = "".join(str(name).upper() for name in names)
    if len(letters) != array.ndim or not set(letters) <= set("TCZYX"):
        coloured = array.ndim > 2 and array.shape[-1] <= MOST_COLOURS
        letters = "TCZYX" if array.ndim == 5 else "YX".rjust(array.ndim - coloured, "?") + "C" * coloured
    return [Axis(letter, letter.lower()) for letter in letters]


def _overruled(axes: list[Axis], given: str | None, shape: tuple[int, ...]) -> list[Axis]:
    if given and len(given) != len(shape):
        raise InputError(f"--axes {given} does not fit its shape {shape}; give one letter per axis")
    if given:
        pairs = zip(axes, given, strict=True)
        axes = [own if own.letter == letter else Axis(letter, letter.lower()) for own, letter in pairs]
    letters = {own.letter for own in axes}
    if len(letters) != len(shape) or not set("YX") <= letters <= set("TCZYX"):
        raise InputError(
            f"it is unclear what the axes of its shape {shape} are; "
            "give --axes a letter for each, from T, C, Z, Y and X"
        )
    return axes
