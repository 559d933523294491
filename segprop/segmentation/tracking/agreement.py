"""When a correction has gone as far as its mistake."""

from dataclasses import dataclass

import numpy as np

PATIENCE = 8  # frames in a row
CLOSE = 0.05  # the share of the things on which two answers may differ, and still agree
FADED = 0.5  # of the most that they have differed, so that a small correction lasts too


@dataclass
class Agreement:
    """Between the answers with and without a correction, frame after frame. Classes are columns."""

    ground: int
    sought: frozenset[int] = frozenset()
    """While one of these is out of sight, the correction may be all that can find it again."""
    _calm: int = 0
    _most: float = 0

    def is_reached(self, own: np.ndarray, other: np.ndarray) -> bool:
        """Given the next frame's winners."""
        apart = np.sum(own != other) / max(np.sum((own != self.ground) | (other != self.ground)), 1)
        self._most, shown = max(self._most, apart), shown_in(own)
        agrees = apart <= min(CLOSE, FADED * self._most) and self.sought <= shown == shown_in(other)
        self._calm = self._calm + 1 if agrees else 0
        return self._calm >= PATIENCE


def shown_in(winners: np.ndarray) -> set[int]:
    return set(np.unique(winners).tolist())
