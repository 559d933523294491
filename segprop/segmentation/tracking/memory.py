"""What is remembered of other frames, and what it says about the next."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import softmax

from segprop.core.arrays.matrices import row_sums, squared_distances
from segprop.features.motion import sources
from segprop.segmentation.tracking.frame import Frame

MOST_KEYS = 4
MISMATCH = 8  # a change of colour along the flow that halves the trust in it
CARRIED_FLOOR, MOTION_FLOOR = 0.02, 0.01  # less than this is no evidence against a class
MOTION_PLACE = 3  # what the picture's side counts for beside motion
ANYWHERE = 4  # a squared distance past which all places are alike, so that a lost thing is found again
SHARPNESS = 3


@dataclass(frozen=True)
class Seen:
    """A frame that has been solved."""

    index: int
    frame: Frame
    shares: np.ndarray
    positions: np.ndarray
    """Where its superpixels would be by now, had each moved with its class."""
    converged: bool = True

    @classmethod
    def of(cls, index: int, frame: Frame, shares: np.ndarray, converged: bool) -> "Seen":
        sharp = shares**SHARPNESS
        return cls(index, frame, sharp / row_sums(sharp)[:, None], frame.cues.positions, converged)

    def moved(self, shifts: np.ndarray) -> "Seen":
        return replace(self, positions=self.positions + self.shares @ shifts)

    def likeness(self, frame: Frame, place: float) -> np.ndarray:
        apart = np.minimum(squared_distances(place * frame.cues.positions, place * self.positions), ANYWHERE)
        samples = _balanced(self.shares, self.frame.superpixels.sizes, frame.weights.balance)
        return frame.weights.vote(apart + squared_distances(frame.looks, self.frame.looks), samples)


@dataclass(frozen=True)
class Memory:
    keys: tuple[Seen, ...]
    """Frames that the user has marked. They do not drift."""
    last: Seen

    def with_frame(self, seen: Seen, marked: bool) -> "Memory":
        first, *later = (*self.keys, seen) if marked else self.keys
        return Memory((first, *later[1 - MOST_KEYS :]), seen)


class Arrival:
    """A frame that comes next to the last one in memory, on either side."""

    def __init__(self, frame: Frame, memory: Memory) -> None:
        self._frame, flow = frame, frame.flow_to(memory.last.frame)
        self._motion = frame.superpixels.means(flow)
        self._carried, self._trust = _carry(frame, memory.last, flow)
        shifts = self._shifts()
        self.memory = Memory(tuple(key.moved(shifts) for key in memory.keys), memory.last.moved(shifts))

    def odds(self) -> np.ndarray:
        """Their logarithms, by superpixel and class: from the flow, the marked frames and the last."""
        frame, memory, weights = self._frame, self.memory, self._frame.weights
        like_keys = np.mean([key.likeness(frame, weights.key_place) for key in memory.keys], axis=0)
        return (
            weights.carried_say * self._trust[:, None] * np.log(self._carried + CARRIED_FLOOR)
            + np.log(like_keys)
            + weights.last_say * np.log(memory.last.likeness(frame, weights.last_place))
        )

    def with_common_fate(self, odds: np.ndarray) -> np.ndarray:
        """Each superpixel also hears from those nearby that move as it does."""
        points = np.hstack([self._motion, MOTION_PLACE * self._frame.cues.positions])
        kernel = np.square(1 / (1 + squared_distances(points, points)))
        np.fill_diagonal(kernel, 0)
        weights, sizes = self._frame.weights, self._frame.superpixels.sizes
        votes = kernel @ _balanced(softmax(odds, axis=1), sizes * self._trust, weights.balance)
        return odds + weights.motion_say * np.log(votes + MOTION_FLOOR)

    def _shifts(self) -> np.ndarray:
        """How far each class has moved, in the units of positions."""
        frame = self._frame
        areas = self._carried * (frame.superpixels.sizes * self._trust)[:, None]
        scale = frame.features.grid.scale
        side = scale * np.sqrt(np.mean((frame.features.grid.shape / scale) ** 2))
        return -(areas.T @ self._motion) / (areas.sum(axis=0)[:, None] + 1) / side


def _carry(frame: Frame, last: Seen, flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The last frame's shares brought along the flow, and how far each superpixel's colours bear that out."""
    origins, colours = sources(flow).ravel(), frame.features.colours.reshape(len(frame.features.colours), -1)
    change = np.square(last.frame.features.colours.reshape(colours.shape).take(origins, 1) - colours).sum(
        axis=0
    )
    ends = frame.superpixels.index.ravel(), last.frame.superpixels.index.take(origins)
    links = sparse.coo_array((1 / (1 + change / MISMATCH**2), ends), (len(frame.looks), len(last.shares)))
    carried = links @ last.shares
    return carried / row_sums(carried)[:, None], row_sums(carried) / frame.superpixels.sizes


def _balanced(shares: np.ndarray, sizes: np.ndarray, balance: float) -> np.ndarray:
    """Each superpixel's weight as a sample of each class."""
    areas = shares * sizes[:, None]
    areas /= (areas.sum(axis=0) + 1) ** balance
    return (areas / areas.mean()).astype(np.float32)
