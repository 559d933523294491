"""From samples to a perceptron that holds in other pictures.

A few strokes can be told apart by almost any feature, most of them by accident. So each is learnt under
noise: little on a pixel's own shade and colour, and more on its surroundings. It falls as labels cover more.
"""

from dataclasses import dataclass

import numpy as np

from segprop.learning.perceptron import BOUND, Perceptron
from segprop.learning.samples import UNLABELLED, Samples

NOISE = {
    "level": 0.2,
    "colour": 0.2,
    "hue": 0.25,
    "contrast": 0.3,
    "colour contrast": 0.3,
    "band": 0.7,
    "colour band": 0.7,
    "curvature": 0.8,
    "energy": 0.6,
    "slope": 1,
    "range": 1,
    "detail": 1,
    "ratio": 1,
    "direction": 2,
    "position": 0.18,
    "learnt": 0.9,
}
LEAST_NOISE = 0.2  # since shades drift between pictures, however well the examples are labelled
UNSCALED = ("hue", "detail", "ratio", "position", "learnt")  # by a change of contrast
COLOURED = ("colour", "colour contrast", "colour band")
GAIN, SATURATION, OFFSET = 0.5, 0.4, 0.1  # how far contrast, colour and light are varied
DEVIATIONS = 4 / 3  # in a standardised feature's unit
LEAST_UNIT = 1e-3
OF_TWO, OF_MANY = (0.7, 0.5), 0.4  # the balance of classes; of many, rare ones would be found everywhere
NOISES, DECAYS, STEPS = (1, 0.5), (0.7, 0.2), (400, 2400)  # for a few strokes, and for whole masks
POOL = 2**17  # random numbers, which are used again and again since drawing them takes most of the time


@dataclass(frozen=True)
class Trainer:
    """What all the fits of one model share."""

    centres: np.ndarray
    units: np.ndarray
    cover: float
    """From 0 for a few strokes to 1 for whole masks."""
    balance: float

    @classmethod
    def of(cls, samples: Samples, cover: float) -> "Trainer":
        """Features are standardised half over the labels and half over the pictures."""
        labelled = samples.ids != UNLABELLED
        weights = ~labelled / np.count_nonzero(~labelled)
        is_pair = len(np.unique(samples.ids[labelled])) == 2
        balance = float(np.interp(cover, (0, 1), OF_TWO)) if is_pair else OF_MANY
        weights[labelled] = samples.labelled.shares(balance)
        centres = np.average(samples.rows, 0, weights)
        units = DEVIATIONS * np.sqrt(np.average(np.square(samples.rows - centres), 0, weights)) + LEAST_UNIT
        centres[samples.are("position", "learnt")] = 0
        units[samples.are("position")], units[samples.are("learnt")] = DEVIATIONS / 12**0.5, 1
        return cls(centres.astype(np.float32), units.astype(np.float32), cover, balance)

    def fit(
        self,
        samples: Samples,
        classes: np.ndarray,
        effort: float = 1,
        shares: np.ndarray | None = None,
        tolerance: float = 0,
    ) -> Perceptron:
        """`samples` have ids, and `shares` say how much each counts. `tolerance` is `Perceptron.fit`'s."""
        noise, decay, steps = (np.interp(self.cover, (0, 1), each) for each in (NOISES, DECAYS, STEPS))
        rng, columns = np.random.default_rng(0), np.searchsorted(classes, samples.ids)
        noises = np.array(
            [max(NOISE[kind] * noise, LEAST_NOISE * (kind != "position")) for kind in samples.kinds],
            np.float32,
        )
        varied = np.array([~samples.are(*UNSCALED), samples.are(*COLOURED)]) * [[GAIN], [SATURATION]]
        varied, lit = (
            varied.astype(np.float32),
            (OFFSET * samples.are("level") / self.units).astype(np.float32),
        )
        rows, centres = samples.rows / self.units, self.centres / self.units
        order = rng.choice(len(rows), POOL, p=samples.shares(self.balance) if shares is None else shares)
        pool = rng.standard_normal(max(POOL, 1024 * len(noises)), np.float32)

        def draw(count: int) -> tuple[np.ndarray, np.ndarray]:
            size = count * (len(noises) + 3)
            first, start = rng.integers((POOL - count, len(pool) - size))
            chosen, random = order[first : first + count], pool[start : start + size].reshape(count, -1)
            batch = rows[chosen] * np.exp(random[:, :2] @ varied) + (random[:, 2:3] * lit - centres)
            return batch.clip(-BOUND, BOUND, out=batch) + random[:, 3:] * noises, columns[chosen]

        return Perceptron.fit(
            draw, self.centres, self.units, len(classes), int(effort * steps), float(decay), tolerance
        )
