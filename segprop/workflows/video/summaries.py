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
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError, needing_extra
from segprop.core.objects import size_name
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.io.tables import encode_csv
from segprop.io.truth import read_labels
from segprop.io.writer import Contents
from segprop.workflows.exports import COCO
from segprop.workflows.measuring import areas_and_means, scale_of
from segprop.workflows.runner.run import Bar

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
    bar: Bar

    def files(self, name: str) -> Iterator[tuple[str, Contents]]:
        """The file of this name, or those in the folder of this name."""
        if name in (TABLE, COCO):
            yield name, self._table() if name == TABLE else self._coco()
        elif name == VIDEO:
            yield name, self._through_file(self._write_video)
        else:
            yield name, self._series(self._labels(), max(self.marks.classes.ids))

    def _labels(self) -> Iterator[np.ndarray]:
        with self.bar("Writing", "frame") as progress:
            for done, path in enumerate(self.masks, 1):
                yield read_labels(path)
                progress(done, len(self.masks))

    def _when(self, index: int) -> dict[str, Any]:
        timing = self.clip.timing
        return {"frame": index} | ({"time": timing.times[index], "time_unit": timing.unit} if timing else {})

    def _table(self) -> Iterator[bytes]:
        classes, (steps, unit) = self.marks.classes, scale_of(self.clip.sample)
        measures = [size_name(len(steps)), *(f"centre_{axis}" for axis in "xyz"[: len(steps)])]
        means = [f"mean_{channel + 1}" for channel in range(self.clip.sample.pixels.shape[-1])]
        columns = ["frame", "id", "time", "time_unit", "class", "name", *measures, "unit", "doubt", *means]
        header = encode_csv(columns, ())
        yield header
        for index, labels in enumerate(self._labels()):
            frame = self._when(index) | {"id": self.clip.ids[index], "doubt": self.doubts[index]}
            numbers, pixels = self._class_numbers(labels), self.clip.photo(index).values
            _, by_class = areas_and_means(numbers, len(classes.ids), pixels, Calibration((1, 1)))
            rows = (
                frame
                | {"class": class_id, "name": classes.names.get(class_id), "unit": unit}
                | dict(zip(measures, _size_and_centre(labels == class_id, steps), strict=False))
                | {column: mean for column, mean in zip(means, own, strict=True) if not math.isnan(mean)}
                for class_id, own in zip(classes.ids, by_class, strict=True)
            )
            yield encode_csv(columns, rows).removeprefix(header)

    def _coco(self) -> Iterator[bytes]:
        classes, names = self.marks.classes, map(self.clip.file_name, range(len(self.clip)))
        frames = map(Annotated.by_class, names, self._labels(), repeat(classes.ids))
        return encode_instances(frames, classes.ids, classes.names, polygons=False)

    def _write_video(self, file: IO[bytes]) -> None:
        with video_writer(self.clip, "overlay", self.out / VIDEO)(file) as write:
            for overlay in self._overlays():
                write(overlay)

    def _overlays(self) -> Iterator[np.ndarray]:
        for index, labels in enumerate(self._labels()):
            yield draw_overlay(self.clip.photo(index).rgb, self._class_numbers(labels), self.marks.on(index))

    def _class_numbers(self, labels: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.marks.classes.ids, labels, side="right")

    def _series(self, frames: Iterator[np.ndarray], largest: int, name: str = "") -> Iterator[bytes]:
        from segprop.io.frames.series import SeriesClip  # tifffile is slow to import

        clip, dtype = cast(SeriesClip, self.clip), np.min_scalar_type(largest)
        return self._through_file(lambda file: clip.write_masks(file, frames, dtype, self.key + name))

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
