"""Choose the reader for a clip."""

from pathlib import Path

from segprop.errors import InputError, needing_extra
from segprop.files.frames.clip import Clip
from segprop.files.frames.folder import FolderClip
from segprop.files.raster import is_tiff


def open_clip(path: Path, axes: str | None = None, spacing: tuple[float, ...] | None = None) -> Clip:
    if path.is_dir():
        return FolderClip(path, axes, spacing)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder; check the path")
    if is_tiff(path):
        from segprop.files.frames.series import SeriesClip  # tifffile is slow to import

        return SeriesClip(path, axes and axes.upper(), spacing)
    if axes:
        raise InputError(f"{path}: --axes is for TIFF files; leave it out")
    with needing_extra("video"):
        from segprop.files.frames.video import VideoClip
    return VideoClip(path, spacing)
