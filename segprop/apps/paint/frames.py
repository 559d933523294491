"""A clip's frames as the page's pictures. Each has a path within its clip: clip.mp4/00007.png."""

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


def is_clip(path: Path) -> bool:
    """A video or a time series. A TIFF's axis that has no name is time."""
    return path.is_file() and (suffix_of(path) in VIDEO_SUFFIXES or is_time_series(path))


def read_picture(image: Path) -> Image:
    """A photo, or a frame."""
    if not image.parent.is_file():
        return read_image(image)
    with _reading:
        return clip_at(image.parent).photo(int(image.stem))


def clip_at(path: Path) -> Clip:
    """It stays open in this process until its file changes."""
    return _open(path, stamp(path))


@lru_cache(1)
def _open(path: Path, _stamp: object) -> Clip:
    return open_clip(path)
