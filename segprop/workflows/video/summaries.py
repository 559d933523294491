"""Files about a whole clip. Each is rebuilt from the masks, a frame at a time."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import IO, Any, cast

import numpy as np

from segprop.analysis.drawing.overlay import draw_overlay
from segprop.core.errors import InputError, needing_extra
from segprop.core.objects import size_name
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.io.tables import encode_csv
from segprop.io.truth import read_labels
from segprop.workflows.exports import COCO
from segprop.workflows.measuring import scale_of

TABLE, VIDEO = "track.csv", "overlay.mp4"
PIECE = 2**20  # bytes


@dataclass(frozen=True)
class Summaries:
    out: Path
    clip: Clip
    marks: ClipMarks
    masks: Sequence[Path]
    doubts: Sequence[float]
    key: str

    def encode(self, name: str) -> Iterator[bytes]:
        if name in (TABLE, COCO):
            return self._table() if name == TABLE else self._coco()
        return self._through_file(self._write_video if name == VIDEO else self._write_series)

    def _table(self) -> Iterator[bytes]:
        classes, timing = self.marks.classes, self.clip.timing
        steps, unit = scale_of(self.clip.sample)
        measures = [size_name(len(steps)), *(f"centre_{axis}" for axis in "xyz"[: len(steps)])]
        columns = ["frame", "id", "time", "time_unit", "class", "name", *measures, "unit", "doubt"]
        header = encode_csv(columns, ())
        yield header
        for index, labels in enumerate(map(read_labels, self.masks)):
            frame: dict[str, Any] = {"frame": index, "id": self.clip.ids[index], "doubt": self.doubts[index]}
            frame |= {"time": timing.times[index], "time_unit": timing.unit} if timing else {}
            rows = (
                frame
                | {"class": class_id, "name": classes.names.get(class_id), "unit": unit}
                | dict(zip(measures, _size_and_centre(labels == class_id, steps), strict=False))
                for class_id in classes.ids
            )
            yield encode_csv(columns, rows).removeprefix(header)

    def _coco(self) -> Iterator[bytes]:
        classes, names = self.marks.classes, map(self.clip.file_name, range(len(self.clip)))
        frames = map(Annotated.by_class, names, map(read_labels, self.masks), repeat(classes.ids))
        return encode_instances(frames, classes.ids, classes.names, polygons=False)

    def _write_video(self, file: IO[bytes]) -> None:
        with video_writer(self.clip, "overlay", self.out / VIDEO)(file) as write:
            for index in range(len(self.clip)):
                write(self._overlay(index))

    def _overlay(self, index: int) -> np.ndarray:
        own = self.marks.on(index)
        numbers = np.searchsorted(own.ids, read_labels(self.masks[index]), side="right")
        return draw_overlay(self.clip.photo(index).rgb, numbers, own)

    def _write_series(self, file: IO[bytes]) -> None:
        from segprop.io.frames.series import SeriesClip  # tifffile is slow to import

        dtype = np.min_scalar_type(max(self.marks.classes.ids))
        cast(SeriesClip, self.clip).write_masks(file, map(read_labels, self.masks), dtype, self.key)

    def _through_file(self, write: Callable[[IO[bytes]], None]) -> Iterator[bytes]:
        """For a writer that goes back to mend its header."""
        with tempfile.TemporaryFile(dir=self.out) as file:
            write(file)
            yield from pieces_of(file)


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, PIECE), b"")


def video_writer(clip: Clip, kind: str, path: Path) -> Callable[[IO[bytes]], Any]:
    """It refuses now what it could not write."""
    with needing_extra("video"):
        from segprop.io.frames.video_writer import CODINGS, writing_video
    if len(clip.sample.shape) != 2:
        raise InputError(f"{clip.path}: --{kind}-video is for flat frames, not stacks; leave it out")
    if not (coding := CODINGS[kind].get(path.suffix.lower())):
        endings = " or ".join(CODINGS[kind])
        raise InputError(f"{path}: --{kind}-video cannot write this format; end its name in {endings}")
    return partial(writing_video, clip=clip, coding=coding)


def _size_and_centre(mask: np.ndarray, steps: Sequence[float]) -> list[float]:
    """The centre has x first. A class that is absent has none."""
    if not (count := np.count_nonzero(mask)):
        return [0.0]
    axes = set(range(mask.ndim))
    profiles = (mask.sum(axis=tuple(axes - {axis})) for axis in sorted(axes))
    centre = [
        float(each @ np.arange(len(each)) / count * step) for each, step in zip(profiles, steps, strict=True)
    ]
    return [float(count * math.prod(steps)), *reversed(centre)]
