"""What a box or a few clicks say of each superpixel."""

from dataclasses import dataclass

import numpy as np

SURE = 6  # a logarithm of odds


@dataclass(frozen=True)
class Hints:
    """What the user has said. Each field but the first has a value per superpixel."""

    box: tuple[slice, ...]
    """Without one, the whole picture."""
    inside: np.ndarray
    """The share that lies in the box."""
    ground: np.ndarray
    """Whether it shows what the ground looks like: it lies outside this box, and outside any other."""
    positive: np.ndarray
    negative: np.ndarray


def settled(odds: np.ndarray, hints: Hints) -> np.ndarray:
    """With what the user has said put in place of the guess."""
    known = [hints.positive & ~hints.negative, (hints.negative & ~hints.positive) | (hints.inside == 0)]
    return np.select(known, [SURE, -SURE], odds)
