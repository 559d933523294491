"""A TIFF with an axis of time, read a point at a time."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from segprop.core.errors import InputError
from segprop.io.images.formats import KNOWN_AXES
from segprop.io.images.raster import Raster, Selection, Times, check_axes
from segprop.io.images.series import choose_time
from segprop.io.images.tiff import as_raster
from segprop.io.images.tiff_layout import TiffLayout, own_axes


def read(path: Path, selection: Selection) -> Raster:
    with tifffile.TiffFile(path) as tiff:
        axes, own = selection.axes, TiffLayout.of(tiff, None, selection.series).axes
        if axes and "T" not in axes and "T" in own and len(axes) < len(own):  # those of one point
            axes = axes[: own.index("T")] + "T" + axes[own.index("T") :]
        if not has_time(tiff, axes, selection.series):
            choose_time(1, selection.time)
        points = TimePoints(tiff, axes, selection.series)
        return replace(points.read(choose_time(points.count, selection.time)), times=Times(points.count))


def has_time(tiff: tifffile.TiffFile, axes: str | None, series: int | None, unnamed: bool = True) -> bool:
    """`unnamed` is whether an axis that the file does not name counts."""
    own = axes or own_axes(TiffLayout.of(tiff, None, series).axes, "TZYXC")
    return "T" in own or ("?" in own and unnamed)


class TimePoints:
    def __init__(self, tiff: tifffile.TiffFile, axes: str | None, series: int | None) -> None:
        self.tiff, self.layout = tiff, TiffLayout.of(tiff, axes, series)
        _check_whole(tiff)
        axes = _choose_axes(self.layout, axes)
        self._time = axes.index("T")
        self._axes = self._without_time(axes)
        check_axes(self._axes, self._without_time(self.layout.shape))
        self.count, self.interval = self.layout.shape[self._time], _read_interval(tiff, self.layout)

    def read(self, index: int) -> Raster:
        pixels, layout = self._pixels(index), self.layout
        if layout.axes[self._time] == "S":  # a few frames, saved as if they were colours
            return Raster(pixels, self._axes, calibration=layout.calibration)
        return as_raster(pixels, self._without_time(layout.axes), self._axes, layout.page, layout.calibration)

    def _pixels(self, index: int) -> np.ndarray:
        """Only the pages of this frame are read."""
        layout, shape = self.layout, self.layout.shape
        outer = max(axis for axis in range(len(shape)) if math.prod(shape[axis:]) == layout.page.size)
        if self._time >= outer:  # every page holds a part of it
            return layout.read().take(index, self._time)
        numbers = np.arange(math.prod(shape[:outer])).reshape(shape[:outer]).take(index, self._time)
        pages = [self._read_page(number) for number in np.ravel(numbers).tolist()]
        return np.stack(pages).reshape(self._without_time(shape))

    def _read_page(self, number: int) -> np.ndarray:
        page, parts = self.layout.page, self.layout.parts
        which, number = divmod(number, parts[0].size // page.size)
        if not isinstance(part := parts[which], tifffile.TiffPageSeries):
            return part.asarray()
        if part.is_truncated:  # past 4 GB, ImageJ lists only the first page
            self.tiff.filehandle.seek(part.dataoffset + number * page.nbytes)
            return self.tiff.filehandle.read_array(self.tiff.byteorder + part.dtype.char, page.size)
        if (found := part[number]) is None:
            raise InputError("its pixels are missing; copy the whole series again")
        return found.asarray()

    def _without_time(self, per_axis: Any) -> Any:
        return per_axis[: self._time] + per_axis[self._time + 1 :]


def _check_whole(tiff: tifffile.TiffFile) -> None:
    """Of a file that is cut off, tifffile offers the pages that are left as a plain pile."""
    if tiff.series[0].kind not in ("generic", "uniform"):
        return

    def number_at(offset: int, size: int) -> int:
        tiff.filehandle.seek(offset)
        return int.from_bytes(tiff.filehandle.read(size), "little" if tiff.byteorder == "<" else "big")

    first = tiff.pages.first
    last_link = tiff.pages.next_page_offset
    lost_pages = last_link is not None and number_at(last_link, tiff.tiff.offsetsize) != 0
    lost_tags = number_at(first.offset, tiff.tiff.tagnosize) > len(first.tags)  # OME's lies at the very end
    if lost_pages or lost_tags or tiff.is_imagej or tiff.is_ome or tiff.is_shaped:
        raise InputError("part of it is missing, so it is damaged; copy or export the file again")


def _choose_axes(layout: TiffLayout, given: str | None) -> str:
    """A lone axis that the file does not name can only be time."""
    own = own_axes(layout.axes, "TZYXC")
    axes = given or (own if "T" in own else own.replace("?", "T", 1))
    if len(axes) == len(own) and axes.replace("T", "", 1) in KNOWN_AXES and "T" in axes:
        return axes
    if len(own) < 3:
        raise InputError("it holds one picture; give the folder of all the frames, or use segprop segment")
    choices = " or ".join(f"T{known}" for known in KNOWN_AXES if len(known) == len(own) - 1)
    cause = f"--axes {given} does not fit" if given else "it is unclear which axis is time in"
    remedy = f"give --axes {choices} (Z for slices, C for channels)" if choices else "save one series"
    raise InputError(f"{cause} its shape {layout.shape}; {remedy}")


def _read_interval(tiff: tifffile.TiffFile, layout: TiffLayout) -> tuple[float, str] | None:
    """The time between frames, and its unit as the file spells it."""
    facts: Any = layout.ome
    if facts:
        step, unit = facts.get("TimeIncrement"), facts.get("TimeIncrementUnit", "s")
    else:
        facts = tiff.imagej_metadata or {}
        step, unit = facts.get("finterval"), facts.get("tunit", "sec")
    return (float(step), str(unit)) if step and 0 < float(step) < math.inf else None
