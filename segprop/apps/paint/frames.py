"""Reads the page's pictures. A frame has a path within its clip: clip.mp4/00007.png."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

from segprop.apps.paint.store import stamp
from segprop.core.image import Image
from segprop.io.frames.clip import Clip
from segprop.io.frames.opening import open_clip
from segprop.io.images.formats import VIDEO_SUFFIXES, is_time_series, suffix_of
from segprop.io.images.read import read_image

_reading = Lock()


@dataclass(frozen=True)
class Reader:
    axes: str | None = None
    series: int | None = None

    def is_clip(self, path: Path) -> bool:
        """A video or a time series. A TIFF's axis that has no name is time."""
        return path.is_file() and (
            suffix_of(path) in VIDEO_SUFFIXES or is_time_series(path, self.axes, self.series)
        )

    def picture(self, image: Path) -> Image:
        """A photo, or a frame."""
        if not image.parent.is_file():
            return read_image(image, self.axes, series=self.series)
        with _reading:
            return self.clip(image.parent).photo(int(image.stem))

    def clip(self, path: Path) -> Clip:
        """It stays open in this process until its file changes."""
        return _open(path, self, stamp(path))


@lru_cache(1)
def _open(path: Path, reader: Reader, _stamp: object) -> Clip:
    return open_clip(path, reader.axes, series=reader.series)
