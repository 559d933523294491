"""One finished frame."""

import io
from dataclasses import dataclass
from functools import partial

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.image import Image
from segprop.propagation.methods.base import Method
from segprop.segmentation.corrections.apply import apply_corrections
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.mistake import MistakeFinder
from segprop.segmentation.plan import Plan, ScorerName
from segprop.segmentation.result import Result
from segprop.segmentation.tracking.frame import Frame
from segprop.segmentation.tracking.memory import Memory
from segprop.segmentation.tracking.step import solve_frame


@dataclass(frozen=True)
class Tracked:
    index: int
    _frame: Frame
    _shares: np.ndarray
    _converged: bool
    _image: Image
    _annotations: Annotations
    _marks: Annotations | None
    """Of a marked frame, as they are solved with."""
    _method: Method
    _scorer: ScorerName
    _memory: Memory | None
    """From which the frames after this one can be worked out again."""

    @property
    def doubt(self) -> float:
        """From 0 to 1: the area in doubt, beside that of all but the largest class."""
        sizes = self._frame.superpixels.sizes
        doubtful, areas = sizes @ np.minimum(2 - 2 * self._shares.max(axis=1), 1), sizes @ self._shares
        return float(doubtful / (doubtful + areas.sum() - areas.max() + sizes.mean()))

    def result(self) -> Result:
        frame, marks, method = self._frame, self._marks, self._method
        if marks is not None and marks.mask is not None:
            solved = ProbabilityMap.certain(solve_frame(frame, marks, method).numbers, len(marks.ids))
        else:
            solved = frame.refine(self._shares, method, self._converged)
        if marks is not None:  # what is finer than a superpixel must be mended again
            solved = apply_corrections(solved, marks, partial(MistakeFinder, frame.features), method)
        return Result(self._image, self._annotations, solved, Plan("marked", self._scorer, "superpixels"))

    def checkpoint(self) -> bytes:
        """The frames themselves are left out, as they can be read again."""
        remembered = (*self._memory.keys, self._memory.last) if self._memory else ()
        arrays = [each for seen in remembered for each in (seen.shares, seen.positions)]
        buffer = io.BytesIO()
        np.savez(buffer, [self.index, *(seen.index for seen in remembered)], *arrays)
        return buffer.getvalue()


def read_checkpoint(contents: bytes) -> tuple[int, list[tuple[int, np.ndarray, np.ndarray]]]:
    """The frame that it follows, and the index, shares and positions of each remembered frame."""
    with np.load(io.BytesIO(contents)) as saved:
        indices, *arrays = saved.values()
    done, *remembered = indices.tolist()
    return done, list(zip(remembered, arrays[::2], arrays[1::2], strict=True))
