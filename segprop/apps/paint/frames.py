"""A clip's frames as the page's pictures. Each has a path within its clip: clip.mp4/00007.png."""

from functools import lru_cache
from pathlib import Path
from threading import Lock

from segprop.apps.paint.store import stamp
from segprop.core.image import Image
from segprop.io.frames.clip import Clip
from segprop.io.frames.opening import open_clip
from segprop.io.images.formats import VIDEO_SUFFIXES, decoding, is_tiff, suffix_of
from segprop.io.images.read import read_image

_reading = Lock()


def is_clip(path: Path) -> bool:
    """A video, or a TIFF with an axis of time or one that has no name."""
    if not (path.is_file() and is_tiff(path)):
        return path.is_file() and suffix_of(path) in VIDEO_SUFFIXES
    from segprop.io.frames.series import has_time  # tifffile is slow to import

    with decoding(path):
        return has_time(path)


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
