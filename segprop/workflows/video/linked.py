"""A clip's files once its objects are linked. Any frame may change the numbers in all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from segprop.analysis.drawing.tracks import Trails, draw_tracks
from segprop.core.objects import Objects
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.exports.ctc import encode_ctc
from segprop.io.exports.mot import encode_mot
from segprop.io.masks import natural_suffix
from segprop.io.tables import encode_csv
from segprop.io.writer import Contents
from segprop.workflows.exports import CHECK, OBJECTS
from segprop.workflows.instances import scaled_shapes
from segprop.workflows.measuring import IDENTITY, Counting, measurer_of, named_rows, scale_of
from segprop.workflows.outputs import OUTPUTS, encode_like
from segprop.workflows.request import MAX_PNG_OBJECTS
from segprop.workflows.video.summaries import Summaries

if TYPE_CHECKING:
    from segprop.segmentation.linking.link import Linked

NUMBERS, OVERLAYS = OUTPUTS["objects"].folder, OUTPUTS["overlay"].folder
SERIES, MOT, CTC = "objects.tif", "mot.txt", "ctc"
FOLDERS = NUMBERS, OVERLAYS, CTC


@dataclass(frozen=True)
class LinkedSummaries(Summaries):
    linked: "Linked"
    counting: Counting

    def files(self, name: str) -> Iterator[tuple[str, Contents]]:
        clip, linked = self.clip, self.linked
        if name == NUMBERS:
            yield from self._pictures(name, self._numbers(), max(linked.tracks, default=0))
        elif name == OVERLAYS:
            yield from self._pictures(name, self._overlays())
        elif name == CTC:
            for own, contents in encode_ctc(self._frames(), len(clip), linked.tracks):
                yield f"{name}/{own}", contents
        elif name == SERIES:
            yield name, self._series(self._numbers(), max([*linked.tracks, MAX_PNG_OBJECTS]), name)
        elif name == OBJECTS:
            yield name, self._objects()
        elif name == MOT:
            yield name, encode_mot(self._frames())
        elif name == CHECK:
            from segprop.workflows.check.tracks import encode_track_check  # slow to import

            names = self.marks.classes.names
            yield name, encode_track_check(linked, linked.tracks, lambda index: clip.photo(index).rgb, names)
        else:
            yield from super().files(name)

    def _frames(self) -> Iterator[Objects]:
        with self.bar("Writing", "frame") as progress:
            for index in range(len(self.clip)):
                yield self.linked[index]
                progress(index + 1, len(self.clip))

    def _overlays(self) -> Iterator[np.ndarray]:
        trails = Trails()
        for index, objects in enumerate(self._frames()):
            yield draw_tracks(self.clip.photo(index).rgb, objects, trails)

    def _numbers(self) -> Iterator[np.ndarray]:
        return (each.numbers() for each in self._frames())

    def _pictures(
        self, folder: str, pictures: Iterator[np.ndarray], largest: int = 0
    ) -> Iterator[tuple[str, bytes]]:
        sample = self.clip.sample
        suffix = natural_suffix(0, len(sample.shape), sample.calibration if folder == NUMBERS else None)
        suffix = ".tif" if suffix == ".png" and largest > MAX_PNG_OBJECTS else suffix
        for name, picture in zip(self.clip.ids, pictures, strict=True):
            yield f"{folder}/{name}{suffix}", encode_like(sample, picture, suffix)

    def _objects(self) -> Iterator[bytes]:
        clip, tracks = self.clip, self.linked.tracks
        measurer, unit = measurer_of(clip.sample, clip.sample.shape, self.counting), scale_of(clip.sample)[1]
        columns = [*IDENTITY, "frame", "time", "time_unit", "parent", *measurer.columns]
        yield (header := encode_csv(columns, ()))
        for index, objects in enumerate(self._frames()):
            measured, when = measurer.measure(objects, clip.photo(index).values), self._when(index)
            rows = named_rows(measured, clip.ids[index], self.marks.classes.names, unit)
            rows = (row | when | {"parent": tracks[row["object"]].parent or None} for row in rows)
            yield encode_csv(columns, rows).removeprefix(header)

    def _coco(self) -> Iterator[bytes]:
        frames = (
            Annotated(self.clip.file_name(index), objects.shape, scaled_shapes(objects, objects.shape))
            for index, objects in enumerate(self._frames())
        )
        return encode_instances(frames, self.counting.class_ids, self.marks.classes.names, tracked=True)
