"""One mark that the mask contradicts, and how it lies in the mask."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import changes, unravel
from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.tiles import Span, widened
from segprop.core.markers import Markers, number_strokes
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.sampling import Sampling

MOST_POINTS = 48  # of the mark
MOST_OUTLINE_POINTS = 1500
DEEPEST = 0.25  # of the picture's longest side
NEAR, CLICK_LENGTH, OVERSHOOT = 12, 5, 6  # pixels
OVERVIEW = 48  # samples along each side


@dataclass(frozen=True)
class Correction:
    answer: ProbabilityMap
    """The answer so far."""
    spacing: np.ndarray
    """The sides of a pixel, of which the shortest is 1."""
    where: np.ndarray
    """The marked pixels, with one axis per row."""
    column: int
    """Their true class."""
    held: Markers
    """The marks that agree with the mask, with the part of this stroke that does."""
    box: Span | None = None
    """Around the object that is corrected."""
    confined: bool = False
    """Whether the box is of the true class, which then does not spread beyond it."""
    annotations: Annotations | None = None
    """All marks, for their background and the order of the clicks."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.answer.rows.shape

    def mask_in(self, sampling: Sampling) -> np.ndarray:
        return self.answer.table.winners.take(sampling.sample(self.answer.rows))

    @cached_property
    def span(self) -> Span:
        return tuple(map(slice, self.where.min(axis=1), self.where.max(axis=1) + 1))

    @cached_property
    def length(self) -> float:
        return float(np.linalg.norm(np.ptp(self.where, axis=1) * self.spacing))

    @property
    def is_click(self) -> bool:
        return self.length < CLICK_LENGTH

    @cached_property
    def side(self) -> float:
        """The picture's longest."""
        return float((self.spacing * self.shape).max())

    @cached_property
    def wrong_column(self) -> int:
        """The class that the mask has under most of the mark."""
        return int(np.bincount(self.answer.winners_at(tuple(self.where))).argmax())

    @cached_property
    def opposed(self) -> np.ndarray:
        """The pixels that are held at other classes."""
        return self.held.where[:, self.held.columns != self.column]

    @cached_property
    def overview(self) -> tuple[np.ndarray, np.ndarray]:
        """The classes of pixels from all over the picture, and from its frame."""
        mask = self.answer.winners_at(tuple(np.s_[:: max(side // OVERVIEW, 1)] for side in self.shape))
        return mask, np.concatenate([mask.take([0, -1], axis).ravel() for axis in range(mask.ndim)])

    @property
    def ground(self) -> int:
        """The class that has most of the frame."""
        return int(np.bincount(self.overview[1]).argmax())

    @property
    def background(self) -> int:
        """The class that the marks name as such, or else the `ground`."""
        if self.annotations is None or self.annotations.background is None:
            return self.ground
        return self.annotations.column(self.annotations.background)

    @cached_property
    def points(self) -> np.ndarray:
        return thinned(self.where.T, MOST_POINTS) * self.spacing

    @cached_property
    def ends(self) -> np.ndarray:
        """The positions of the mark's two ends, a row each."""
        positions = self.where.T * self.spacing
        first = positions[np.square(positions - positions.mean(axis=0)).sum(axis=1).argmax()]
        return np.array([first, positions[np.square(positions - first).sum(axis=1).argmax()]])

    @cached_property
    def middle(self) -> np.ndarray:
        """The marked pixels that lie too far from both ends to have overshot, or else the central one."""
        positions = self.where.T * self.spacing
        chosen = distances(positions, self.ends, np.inf) > OVERSHOOT
        chosen[np.square(positions - positions.mean(axis=0)).sum(axis=1).argmin()] = True
        return self.where[:, chosen]

    @cached_property
    def agreeing(self) -> int:
        """How many pixels nearby are of the same stroke, but agree with the mask."""
        window = widened(self.span, [2 * NEAR] * len(self.shape), self.shape)
        own = self.held.where[:, (self.held.columns == self.column) & self.held.within(window)]
        if not (count := own.shape[1]):
            return 0
        where = np.hstack([own, self.where])
        strokes = number_strokes(Markers(where, np.zeros(where.shape[1], np.intp), 1))
        return int(np.isin(strokes[:count], strokes[count:]).sum())

    @cached_property
    def depths(self) -> np.ndarray:
        """From each of the `points` to where the mask has the true class. People mark the middle of a
        mistake, so this is the first hint of its size."""
        sampling = Sampling.around(self.span, NEAR, np.inf, self.shape, self.spacing)
        outline = outline_of(self.mask_in(sampling) == self.column, sampling, MOST_OUTLINE_POINTS)
        to_frame = np.minimum(self.points, self.shape * self.spacing - self.points)[:, -2:].min(axis=1)
        room = np.maximum(2 * to_frame, NEAR)  # the picture's edge ends a mistake too
        return np.minimum(distances(self.points, outline, DEEPEST * self.side), room) + 0.5

    @cached_property
    def depth(self) -> float:
        return float(np.median(self.depths))


def outline_of(region: np.ndarray, sampling: Sampling, most: int) -> np.ndarray:
    """The positions of some of the outermost samples of a region."""
    return sampling.positions(
        unravel(thinned(np.flatnonzero(region & changes(region)), most), sampling.shape)
    )


def distances(points: np.ndarray, others: np.ndarray, most: float) -> np.ndarray:
    """From each of `points` to the nearest of `others`."""
    if not len(others):
        return np.full(len(points), most)
    return np.minimum(np.sqrt(squared_distances(others, points).min(axis=0)), most)


def thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[:: len(rows) // most + 1]
