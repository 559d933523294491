"""From one frame to the one beside it, in either direction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.core.image import Image
from segprop.core.markers import Markers
from segprop.features.backbone import COLOUR_ONLY
from segprop.propagation.methods.base import Method
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve
from segprop.segmentation.tracking.frame import Frame
from segprop.segmentation.tracking.memory import Arrival, Memory, Seen


@dataclass(frozen=True)
class Stepper:
    classes: np.ndarray
    marks: Mapping[int, Annotations]
    method: Method

    def marks_on(self, index: int) -> Annotations | None:
        """With every class of the clip."""
        return self.marks[index].with_classes(self.classes.tolist()) if index in self.marks else None

    def start(self, index: int, frame: Frame, beside: Frame) -> Memory:
        seen = Seen.of(
            index, frame, *shares_alone(self.marks[index], frame, beside, self.classes, self.method)
        )
        return Memory((seen,), seen)

    def __call__(self, index: int, frame: Frame, memory: Memory) -> Memory:
        arrival, count = Arrival(frame, memory), len(self.classes)
        scores = arrival.with_common_fate(arrival.odds()).astype(np.float32)[frame.superpixels.index]
        evidence = Evidence(self.classes, Markers.none(scores.ndim - 1, count), scores)
        solution = frame.engine.model.propagate(evidence, self.method)
        shares = solution.shares
        if marks := self.marks_on(index):
            shares = self._corrected(shares, marks, frame)
        return arrival.memory.with_frame(Seen.of(index, frame, shares, solution.converged), marks is not None)

    def _corrected(self, shares: np.ndarray, marks: Annotations, frame: Frame) -> np.ndarray:
        """Superpixels that no correction reaches keep their doubt."""
        features = frame.features
        tracked = frame.refine(shares, self.method).numbers()
        mask = _within_boxes(tracked, marks) if marks.mask is None else marks.mask
        corrected = solve_frame(frame, replace(marks, mask=mask), self.method).numbers
        gained = np.where(corrected != tracked, corrected, 0)[..., None] == np.arange(
            1, len(self.classes) + 1
        )
        gains = frame.superpixels.pool(features.grid.shrink(gained))
        return gains + shares * (1 - gains.sum(axis=1, keepdims=True))


def _within_boxes(numbers: np.ndarray, marks: Annotations) -> np.ndarray:
    """A frame's boxes show all of their class, so whatever was tracked beyond them is background."""
    if marks.background is None:
        return numbers
    astray = np.isin(numbers, [marks.number(box.class_id) for box in marks.boxes])
    for box in marks.boxes:
        astray[box.span] &= numbers[box.span] != marks.number(box.class_id)
    return np.where(astray, marks.number(marks.background), numbers)


def are_plain_strokes(marks: Annotations) -> bool:
    return marks.stroked == set(marks.ids) and not (marks.boxes or marks.clicks) and marks.mask is None


def shares_alone(
    marks: Annotations, frame: Frame, beside: Frame, classes: np.ndarray, method: Method
) -> tuple[np.ndarray, bool]:
    """By superpixel, from a frame's own marks and its motion against the frame beside it; and whether the
    solve converged."""
    features = frame.features
    if are_plain_strokes(marks):
        strokes = Evidence.of(marks).in_blocks(features.grid.factors)
        solution = frame.engine_with_motion(beside).model.propagate(strokes, method)
        found, converged = solution.shares, solution.converged
    else:
        alone = solve_frame(frame, marks, method)
        found, converged = frame.superpixels.pool(features.grid.shrink(alone.probabilities)), alone.converged
    shares = np.zeros((len(found), len(classes)))
    shares[:, np.searchsorted(classes, marks.classes)] = found
    return shares, converged


def solve_frame(frame: Frame, marks: Annotations, method: Method) -> Result:
    """As a photo."""
    features = frame.features
    options = Options(method, COLOUR_ONLY if features.learnt is None else features.learnt, "marked")
    return solve(PreparedImage(Image(features.pixels, features.grid.spacing)), marks, options)
