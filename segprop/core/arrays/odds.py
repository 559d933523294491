"""From log odds to probabilities. `scipy.special` takes longer to import than a photo does to segment."""

import numpy as np


def softmax(odds: np.ndarray, axis: int = 0) -> np.ndarray:
    shares = np.exp(odds - odds.max(axis, keepdims=True))
    shares /= shares.sum(axis, keepdims=True)
    return shares


def expit(odds: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-odds))
