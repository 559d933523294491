"""The masks that one frame's strokes have corrected, so that an undo gives back exactly the one before."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from segprop.apps.live.cancel import CheckCancelled
from segprop.apps.live.correction import Change, as_saved, mask_to_correct
from segprop.apps.napari.source import Marks
from segprop.core.annotations import Annotations
from segprop.io.extras import SavedMask
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve

MOST_STEPS = 100  # as many as napari can undo


@dataclass(frozen=True)
class CompressedMask:
    contents: bytes
    dtype: np.dtype
    find: str

    @classmethod
    def of(cls, mask: SavedMask) -> "CompressedMask":
        return cls(zlib.compress(mask.labels.tobytes(), 1), mask.labels.dtype, mask.find)

    def expand(self, shape: tuple[int, ...]) -> SavedMask:
        return SavedMask(
            np.frombuffer(zlib.decompress(self.contents), self.dtype).reshape(shape), None, self.find
        )


@dataclass(frozen=True)
class Step:
    marks: Marks
    corrected: SavedMask | None
    shown: SavedMask


class StrokeHistory:
    """Strokes are known by their digest, as napari does not say whether a change is an undo."""

    def __init__(self) -> None:
        self.last: Step | None = None
        self._corrected: dict[bytes, CompressedMask | None] = {}

    def solve_afresh(self) -> None:
        if self.last:
            self._corrected[self.last.marks.digest] = None

    def mask_for(
        self, prepared: PreparedImage, options: Options, marks: Marks, annotations: Annotations
    ) -> SavedMask | None:
        """The one that these strokes correct."""
        if marks.digest in self._corrected:
            kept = self._corrected[marks.digest]
            return kept.expand(marks.ids.shape) if kept else None
        if not (last := self.last):
            return None
        change = Change.between(last.marks.ids, marks.ids)
        return mask_to_correct(prepared, options, annotations, last.shown, change, bool(last.corrected))

    def solve(
        self,
        prepared: PreparedImage,
        options: Options,
        marks: Marks,
        annotations: Annotations,
        mask: SavedMask | None,
        check_cancelled: CheckCancelled,
    ) -> Result:
        if mask:
            numbers = np.searchsorted([0, *annotations.ids], mask.labels).astype(annotations.marks.dtype)
            annotations = replace(annotations, mask=numbers)
        result = solve(prepared, annotations, options, check_cancelled)
        self.last = Step(marks, mask, as_saved(result, mask))
        self._corrected.pop(marks.digest, None)
        self._corrected = dict(list(self._corrected.items())[-MOST_STEPS:])
        self._corrected[marks.digest] = CompressedMask.of(mask) if mask else None
        return result
