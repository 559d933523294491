"""A time series in a microscope's or a scanner's own file."""

from pathlib import Path

from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.io.frames.clip import Clip, Timing
from segprop.io.images.formats import is_time_series, read_raster
from segprop.io.images.raster import Raster, Selection
from segprop.io.images.read import as_image


class RecordedClip(Clip):
    def __init__(self, path: Path, spacing: tuple[float, ...] | None, series: int | None) -> None:
        self.path, self._spacing, self._series = path, spacing, series
        if not (times := is_time_series(path, None, series) and self._raster(0).times):
            raise InputError(f"{path}: it holds one time point; use segprop segment")
        super().__init__(path, [path] * times.count)
        if len(times.seconds) == times.count and times.seconds[-1] > times.seconds[0]:
            self.timing = Timing([round(float(each - times.seconds[0]), 9) for each in times.seconds])

    def _raster(self, index: int) -> Raster:
        return read_raster(self.path, Selection(None, self._series, True, index))

    def _read(self, index: int) -> Image:
        raster = self._raster(index)
        with blaming(self.describe(index)):
            return as_image(raster, None, self._spacing)
