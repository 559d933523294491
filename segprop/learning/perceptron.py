"""A perceptron with one hidden layer, and a linear path around it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

HIDDEN = 48
BATCH, RATE = 192, 0.01
MOMENTUM, MEMORY = 0.9, 0.99  # Adam's (Kingma and Ba 2015)
BOUND = 2  # of a standardised feature, so that what no example showed cannot outweigh all else
CHUNK = 2048  # pixels, to stay in the processor's cache


@dataclass(frozen=True)
class Perceptron:
    """Its inputs are standardised, and held within `BOUND`."""

    centres: np.ndarray
    units: np.ndarray
    first: np.ndarray
    """A row per feature and one of biases. A column per hidden unit, and then per class."""
    second: np.ndarray
    """A row per hidden unit, and a column per class."""

    @classmethod
    def fit(
        cls,
        draw: Callable[[int], tuple[np.ndarray, np.ndarray]],
        centres: np.ndarray,
        units: np.ndarray,
        classes: int,
        steps: int,
        decay: float,
        tolerance: float = 0,
    ) -> "Perceptron":
        """By Adam, on the cross-entropy. `draw` gives that many standardised rows, and each one's class.

        With a `tolerance` of up to 1, a row counts for less the more it goes against the rest (the
        generalised cross-entropy of Zhang and Sabuncu 2018).
        """
        rng, count = np.random.default_rng(0), len(centres)
        size = (count + 1) * (HIDDEN + classes)
        weights, gradient, mean, power = np.zeros((4, size + HIDDEN * classes), np.float32)
        (first, second), (to_first, to_second) = (
            (each[:size].reshape(count + 1, -1), each[size:].reshape(HIDDEN, -1))
            for each in (weights, gradient)
        )
        first[:-1, :HIDDEN] = rng.normal(0, count**-0.5, (count, HIDDEN))
        second[:] = rng.normal(0, 0.3 * HIDDEN**-0.5, second.shape)
        inputs, every = np.ones((count + 1, BATCH), np.float32), np.arange(BATCH)
        for step in range(1, steps + 1):
            rows, columns = draw(BATCH)
            inputs[:-1] = rows.T
            layer = first.T @ inputs
            hidden, errors = np.maximum(layer[:HIDDEN], 0), layer[HIDDEN:]
            errors += second.T @ hidden
            errors[:] = softmax(errors)
            trust = errors[columns, every] ** np.float32(tolerance)
            errors[columns, every] -= 1
            errors *= trust
            np.matmul(hidden, errors.T, out=to_second)
            np.multiply(second @ errors, hidden > 0, out=layer[:HIDDEN])
            np.matmul(inputs, layer.T, out=to_first)

            mean += (1 - MOMENTUM) * (gradient - mean)
            power += (1 - MEMORY) * (np.square(gradient) - power)
            rate = RATE * min(1, 2 * (1 - (step - 1) / steps))
            weights *= 1 - rate * decay
            weights -= (
                rate * (1 - MEMORY**step) ** 0.5 / (1 - MOMENTUM**step) * mean / (np.sqrt(power) + 1e-6)
            )
        return cls(centres, units, first.copy(), second.copy())

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each feature, before it is standardised."""
        return self.centres - BOUND * self.units, self.centres + BOUND * self.units

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Logarithms of odds: a row per class, and a column for each row of features."""
        return self.scores(np.vstack([rows.clip(*self.bounds).T, np.ones(len(rows))], dtype=np.float32))

    def scores(self, bounded: np.ndarray) -> np.ndarray:
        """The same from a row per feature, within its `bounds`, and a last row of ones."""
        slopes = self.first[:-1] / self.units[:, None]
        first = np.vstack([slopes, self.first[-1] - self.centres @ slopes], dtype=np.float32).T.copy()
        second = np.vstack([self.second, np.eye(self.second.shape[1])], dtype=np.float32).T.copy()
        scores = np.empty((len(second), bounded.shape[1]), np.float32)
        zeros = np.zeros((len(self.second), CHUNK), np.float32)  # quicker to compare with than a scalar
        for start in range(0, bounded.shape[1], CHUNK):
            layer = first @ bounded[:, start : start + CHUNK]
            np.maximum(layer[: len(zeros)], zeros[:, : layer.shape[1]], out=layer[: len(zeros)])
            scores[:, start : start + CHUNK] = second @ layer
        return scores


def softmax(scores: np.ndarray) -> np.ndarray:
    """Classes are first. Odds stop short of the tiny numbers that are slow to multiply."""
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -30))
    odds /= odds.sum(axis=0)
    return odds
