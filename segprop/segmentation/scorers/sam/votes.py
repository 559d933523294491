"""SAM's say on strokes. Each of its masks counts as far as it fits the strokes and the graph's own guess."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from segprop.core.markers import Markers
from segprop.features.sam import Sam
from segprop.segmentation.scorers.sam.questions import about_strokes, cells_of


class Merits(NamedTuple):
    """What tells a good mask. All but the last three are 0 for a perfect one."""

    doubt: float
    """What SAM itself expects to be wrong."""
    missed: float
    """The share of the class's strokes that lies outside it."""
    trespass: float
    """The root of the largest share of another class's strokes that lies inside it."""
    excess: float
    """The share of it that the graph gives to other classes."""
    lack: float
    """The share of the graph's region that lies outside it."""
    first: float
    """Whether it is SAM's one best guess."""
    partial: float
    """Whether it answers for only one of several strokes."""
    base: float = 1


class Say(NamedTuple):
    strength: float
    """In log odds, if the masks are trusted fully."""
    slopes: Merits
    """Of the logarithm of a mask's weight."""


# scripts/fit_sam.py fits these and prints them.
CLAIM = Say(
    7.6,
    Merits(doubt=-0.9, missed=-1.8, trespass=-5.6, excess=0.4, lack=-1.5, first=1.3, partial=1.2, base=2.3),
)
DENIAL = Say(
    8.6,
    Merits(doubt=-1.3, missed=-4.2, trespass=-5.4, excess=0.2, lack=-1.7, first=2.1, partial=-1.1, base=2.1),
)


def votes_on_strokes(sam: Sam, markers: Markers, shape: tuple[int, ...], guess: np.ndarray) -> np.ndarray:
    """Log odds on SAM's grid, shaped like `guess`, which holds the graph's probabilities.

    A mask claims what is inside it and denies what is outside, and is trusted for each apart: that of one
    stroke on the background is a good claim, and no denial at all.
    """
    votes = np.zeros(guess.shape, np.float32)
    for column in np.unique(markers.columns):
        masks, merits = candidates(sam, markers, column, shape, guess)
        claims, denials = weigh(merits, CLAIM), weigh(merits, DENIAL)
        votes[..., column] = np.tensordot(claims + denials, expit(masks), 1) - denials.sum()
    return votes


def weigh(merits: np.ndarray, say: Say) -> np.ndarray:
    """The masks compete with each other, and with saying nothing."""
    weights = np.exp(merits @ say.slopes)
    return (say.strength * weights / (1 + weights.sum())).astype(np.float32)


def candidates(
    sam: Sam, markers: Markers, column: int, shape: tuple[int, ...], guess: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All masks for one class, and a row of merits for each."""
    cells, lengths = cells_of(markers.where.T, shape), np.bincount(markers.columns).clip(1)
    region, masks, merits = guess[..., column], [], []
    for question, partial in about_strokes(markers, column, shape, guess.argmax(axis=-1) == column):
        for rank, (odds, quality) in enumerate(zip(*sam.ask(question), strict=True)):
            inside = odds > 0
            covered, shared = np.bincount(markers.columns, inside[cells]) / lengths, region[inside].sum()
            masks.append(odds)
            merits.append(
                Merits(
                    doubt=1 - quality,
                    missed=1 - covered[column],
                    trespass=np.delete(covered, column).max(initial=0) ** 0.5,
                    excess=1 - shared / (inside.sum() + 1),
                    lack=1 - shared / (region.sum() + 1),
                    first=rank == 0,
                    partial=partial,
                )
            )
    return np.array(masks), np.array(merits)
