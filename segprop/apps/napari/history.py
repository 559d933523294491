"""The masks that one frame's strokes have corrected, so that an undo gives back exactly the one before."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from segprop.apps.live.cancel import CheckCancelled
from segprop.apps.live.correction import as_saved
from segprop.apps.napari.source import Marks
from segprop.core.annotations import Annotations
from segprop.core.history import History
from segprop.io.extras import SavedMask
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import needs_mask, solve

MOST_STEPS = 100  # as many as napari can undo


@dataclass(frozen=True)
class CompressedMask:
    contents: bytes
    dtype: np.dtype
    history: History | None

    @classmethod
    def of(cls, mask: SavedMask) -> "CompressedMask":
        return cls(zlib.compress(mask.labels.tobytes(), 1), mask.labels.dtype, mask.history)

    def expand(self, shape: tuple[int, ...]) -> SavedMask:
        return SavedMask(
            np.frombuffer(zlib.decompress(self.contents), self.dtype).reshape(shape), None, self.history
        )


@dataclass(frozen=True)
class Solved:
    marks: Marks
    corrected: SavedMask | None
    shown: SavedMask


class StrokeHistory:
    """Strokes are known by their digest, as napari does not say whether a change is an undo."""

    def __init__(self) -> None:
        self.last: Solved | None = None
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
        return last.shown if needs_mask(prepared, _with_mask(annotations, last.shown), options) else None

    def solve(
        self,
        prepared: PreparedImage,
        options: Options,
        marks: Marks,
        annotations: Annotations,
        mask: SavedMask | None,
        check_cancelled: CheckCancelled,
    ) -> Result:
        result = solve(
            prepared, _with_mask(annotations, mask) if mask else annotations, options, check_cancelled
        )
        self.last = Solved(marks, mask, as_saved(result))
        self._corrected.pop(marks.digest, None)
        self._corrected = dict(list(self._corrected.items())[-MOST_STEPS:])
        self._corrected[marks.digest] = CompressedMask.of(mask) if mask else None
        return result


def _with_mask(annotations: Annotations, mask: SavedMask) -> Annotations:
    marked = annotations.with_classes(mask.ids.union(mask.history.ids if mask.history else ()))
    return replace(marked, mask=marked.to_numbers(mask.labels), history=mask.history, complete=True)
