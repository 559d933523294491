"""Choose the reader for a clip."""

from contextlib import suppress
from pathlib import Path

from segprop.core.errors import InputError, blaming, needing_extra
from segprop.io.frames.clip import Clip
from segprop.io.frames.folder import FolderClip
from segprop.io.frames.recorded import RecordedClip
from segprop.io.images.formats import is_dicom_folder, is_instruments, is_tiff
from segprop.io.images.series import check_single


def open_clip(
    path: Path, axes: str | None = None, spacing: tuple[float, ...] | None = None, series: int | None = None
) -> Clip:
    if path.is_dir():
        with suppress(InputError):  # unless its slices make volumes in time, each file is a frame
            if not axes and is_dicom_folder(path):
                clip = RecordedClip(path, spacing, series)
                if len(clip.sample.shape) == 3:
                    return clip
        return FolderClip(path, axes, spacing, series)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder; check the path")
    if is_tiff(path):
        from segprop.io.frames.series import SeriesClip  # tifffile is slow to import

        return SeriesClip(path, axes and axes.upper(), spacing, series)
    if axes:
        raise InputError(f"{path}: --axes is for TIFF files; leave it out")
    if is_instruments(path):
        return RecordedClip(path, spacing, series)
    with blaming(path):
        check_single(series)
    with needing_extra("video"):
        from segprop.io.frames.video import VideoClip
    return VideoClip(path, spacing)
