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
from segprop.core.image import Image
from segprop.io.frames.clip import Clip, Timing
from segprop.io.images.formats import decoding
from segprop.io.images.read import as_image
from segprop.io.images.tiff_metadata import as_imagej, as_ome
from segprop.io.images.tiff_times import TimePoints


class SeriesClip(Clip):
    def __init__(
        self, path: Path, axes: str | None, spacing: tuple[float, ...] | None, series: int | None
    ) -> None:
        with decoding(path), ExitStack() as unless_sound:
            self._tiff = unless_sound.enter_context(tifffile.TiffFile(path))
            self._points = TimePoints(self._tiff, axes, series)
            unless_sound.pop_all()
        super().__init__(path, [path] * self._points.count)
        self._spacing, self._interval = spacing, self._points.interval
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
            return as_image(self._points.read(index), None, self._spacing)
