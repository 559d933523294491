"""What is known about a picture's labels before the solve. No engine knows where it came from."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.markers import Markers


class Guide(NamedTuple):
    """The picture as a scorer saw it, for outlines to follow in place of its plain colours."""

    levelled: np.ndarray
    """Its channels, first, in units of their usual contrast."""
    reach: np.ndarray
    """The pixels along each axis over which scores are smoothed."""
    usual_step: float | None = None
    """Between adjacent pixels of the whole picture, if this is a part or too large to measure."""


@dataclass(frozen=True)
class Evidence:
    """`scores` and `allowed` cover the picture at any resolution, and have a channel per class, last.

    For the engine of superpixels, `scores` may have a row per superpixel instead.
    """

    classes: np.ndarray
    """The ids, ascending."""
    markers: Markers
    """Pixels that are held at their labels."""
    scores: np.ndarray | None = None
    """Soft votes, as logarithms of odds. Without them an engine goes by likeness to the markers."""
    allowed: np.ndarray | None = None
    """Whether a class may be at a place. Some class is allowed everywhere."""
    pull: float | None = None
    """How firmly the scores hold superpixels, if not as firmly as usual."""
    guide: Guide | None = None

    @classmethod
    def of(cls, annotations: Annotations) -> "Evidence":
        return cls(annotations.classes, annotations.markers)

    def in_blocks(self, factors: tuple[int, ...]) -> "Evidence":
        return replace(self, markers=self.markers.in_blocks(factors))

    def among(self, classes: np.ndarray) -> "Evidence":
        """The markers alone, with these classes to choose from. They include all that are marked."""
        columns = np.searchsorted(classes, self.classes)[self.markers.columns]
        return Evidence(classes, Markers(self.markers.where, columns, len(classes)))
