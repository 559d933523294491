"""How finely frames are seen, and how much each vote counts. These were chosen on the benchmark clips."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from segprop.core.arrays.likeness import likeness_at
from segprop.core.arrays.matrices import row_sums

FAINTEST_LIKENESS, FAINTEST_SHARE = 1e-4, 0.01  # less than this is no evidence against a class


def by_all(squares: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Colours recur by chance, so every sample has some say, and being like none is no evidence."""
    return likeness_at(squares) @ samples + FAINTEST_LIKENESS


def by_nearest(squares: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Learnt features name the same part even as it turns or grows, so the nearest few samples decide."""
    votes = softmax(-squares, axis=1) @ samples + np.finfo(np.float32).tiny
    return votes / row_sums(votes)[:, None] + FAINTEST_SHARE


@dataclass(frozen=True, kw_only=True)
class Settings:
    blocks: int
    """Of the working grid, for each axis past the first."""
    detail: float
    """Superpixels, as a share of a photo's."""
    vote: Callable[[np.ndarray, np.ndarray], np.ndarray]
    """From squared distances to samples, and the samples' classes, to likeness to each class."""
    appearance: float = 1
    learnt: float = 0
    key_place: float
    last_place: float
    """What the picture's side counts for beside look, in the marked frames and in the last one."""
    balance: float = 0.55
    """At 1 every class would weigh the same, and at 0 every pixel."""
    carried_say: float = 1
    near_say: float = 1
    motion_say: float = 1
    """These three are beside a say of 1 for the marked frames, and 1 for the last."""
    alike: float = 2
    """The distance between looks within which they count as alike, where a thing is recognised."""


COLOUR = Settings(blocks=46_000, detail=0.6, vote=by_all, key_place=4, last_place=8)
# Beside a network's time, seeing more finely costs little.
LEARNT = Settings(
    blocks=110_000,
    detail=1.25,
    vote=by_nearest,
    appearance=0.77,
    learnt=4.9,
    balance=0.3,
    key_place=2,
    last_place=6,
    carried_say=0.3,
    near_say=0,
    motion_say=0.5,
    alike=6,
)
