"""A TIFF with an axis of time, and its masks as another."""

import math
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any
from uuid import NAMESPACE_OID, uuid5

import numpy as np
import tifffile

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.frames.clip import Clip, Timing
from segprop.io.images.formats import KNOWN_AXES, decoding
from segprop.io.images.raster import Raster, check_axes
from segprop.io.images.read import as_image
from segprop.io.images.tiff import as_raster
from segprop.io.images.tiff_layout import TiffLayout, own_axes
from segprop.io.images.tiff_metadata import as_imagej, as_ome


class SeriesClip(Clip):
    def __init__(
        self, path: Path, axes: str | None, spacing: tuple[float, ...] | None, series: int | None
    ) -> None:
        with decoding(path), ExitStack() as unless_sound:
            self._tiff = unless_sound.enter_context(tifffile.TiffFile(path))
            self._layout = TiffLayout.of(self._tiff, axes, series)
            _check_whole(self._tiff)
            axes = _choose_axes(self._layout, axes)
            self._time = axes.index("T")
            self._axes, self._spacing = self._without_time(axes), spacing
            check_axes(self._axes, self._without_time(self._layout.shape))
            self._calibration, self._interval = (
                self._layout.calibration,
                _read_interval(self._tiff, self._layout),
            )
            unless_sound.pop_all()
        super().__init__(path, [path] * self._layout.shape[self._time])
        self.masks_name = "masks.ome.tif" if self._tiff.is_ome else "masks.tif"
        if self._interval:
            step, unit = self._interval
            self.timing = Timing([index * step for index in range(len(self))], "s" if unit == "sec" else unit)

    def close(self) -> None:
        self._tiff.close()

    def write_masks(self, file: IO[bytes], masks: Iterable[np.ndarray], dtype: np.dtype, key: str) -> None:
        """With this series' interval and pixel size, as OME-TIFF if it is that, and else for ImageJ."""
        shape = len(self), *self.sample.shape
        pages = (page for mask in masks for page in mask.astype(dtype).reshape(-1, *shape[-2:]))
        options = self._as_ome(shape, key) if self._tiff.is_ome else self._as_imagej(shape)
        with tifffile.FileHandle(file, name="masks") as handle:
            options |= {"photometric": "minisblack", "compression": "zlib"}
            tifffile.imwrite(handle, pages, shape=shape, dtype=dtype, **options)

    def _as_ome(self, shape: tuple[int, ...], key: str) -> dict[str, Any]:
        # The default identifier holds the time, and two runs must give the same bytes.
        facts = {"axes": "T" + "ZYX"[1 - len(shape) :], "UUID": str(uuid5(NAMESPACE_OID, key))}
        facts |= as_ome(self.sample.calibration) if self.sample.calibration else {}
        if self._interval:
            facts |= {"TimeIncrement": str(self._interval[0]), "TimeIncrementUnit": self._interval[1]}
        return {"ome": True, "metadata": facts}

    def _as_imagej(self, shape: tuple[int, ...]) -> dict[str, Any]:
        slices = math.prod(shape[1:-2])
        options = as_imagej(self.sample.calibration or Calibration((1, 1)), slices)
        facts = [f"images={len(self) * slices}", f"frames={len(self)}", "hyperstack=true"]
        facts += [f"finterval={self._interval[0]}", f"tunit={self._interval[1]}"] if self._interval else []
        description = options["description"].replace(f"images={slices}", "\n".join(facts), 1)
        return options | {"description": description.encode()}

    def _read(self, index: int) -> Image:
        with decoding(self.path, self.describe(index)):
            pixels, stored = self._pixels(index), self._without_time(self._layout.axes)
            if self._layout.axes[self._time] == "S":  # a few frames, saved as if they were colours
                raster = Raster(pixels, self._axes, calibration=self._calibration)
            else:
                raster = as_raster(pixels, stored, self._axes, self._layout.page, self._calibration)
            return as_image(raster, None, self._spacing)

    def _pixels(self, index: int) -> np.ndarray:
        """Only the pages of this frame are read."""
        layout, shape = self._layout, self._layout.shape
        outer = max(axis for axis in range(len(shape)) if math.prod(shape[axis:]) == layout.page.size)
        if self._time >= outer:  # every page holds a part of it
            return layout.read().take(index, self._time)
        numbers = np.arange(math.prod(shape[:outer])).reshape(shape[:outer]).take(index, self._time)
        pages = [self._read_page(number) for number in np.ravel(numbers).tolist()]
        return np.stack(pages).reshape(self._without_time(shape))

    def _read_page(self, number: int) -> np.ndarray:
        page, parts = self._layout.page, self._layout.parts
        which, number = divmod(number, parts[0].size // page.size)
        if not isinstance(part := parts[which], tifffile.TiffPageSeries):
            return part.asarray()
        if part.is_truncated:  # past 4 GB, ImageJ lists only the first page
            self._tiff.filehandle.seek(part.dataoffset + number * page.nbytes)
            return self._tiff.filehandle.read_array(self._tiff.byteorder + part.dtype.char, page.size)
        if (found := part[number]) is None:
            raise InputError("its pixels are missing; copy the whole series again")
        return found.asarray()

    def _without_time(self, per_axis: Any) -> Any:
        return per_axis[: self._time] + per_axis[self._time + 1 :]


def has_time(path: Path) -> bool:
    with tifffile.TiffFile(path) as tiff:
        return bool({"T", "?"} & set(own_axes(TiffLayout.of(tiff, None).axes, "TZYXC")))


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
