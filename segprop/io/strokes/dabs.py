"""The painted pixels of a picture, before it is known which brush made each."""

from dataclasses import dataclass, replace

import numpy as np

from segprop.core.arrays.blobs import number_blobs
from segprop.core.arrays.lattice import dilate

FAINTEST = 8  # a smaller change is not paint
RIDGE = 0.95  # a stroke's ridge has this share of the most paint nearby
SAMPLE = 20_000
OPACITIES = np.linspace(1, 0.2, 17)
EVENER = 0.8  # a brush counts as see-through only if that leaves this share of the unevenness, or less


@dataclass(frozen=True)
class Dabs:
    painted: np.ndarray
    """A mask of the picture. The other arrays have a row for each of its pixels."""
    colours: np.ndarray
    below: np.ndarray | None
    """What the paint was mixed with; None on a layer."""
    strength: np.ndarray
    ridge: np.ndarray
    noise: float = 0
    """The error that compression may have left in a colour."""

    @classmethod
    def on_layer(cls, paint: np.ndarray, alpha: np.ndarray) -> "Dabs":
        painted = alpha > FAINTEST
        return cls(painted, paint[painted].astype(np.float32), None, alpha[painted], ridges(alpha)[painted])

    @classmethod
    def over(cls, seen: np.ndarray, under: np.ndarray, strength: np.ndarray) -> "Dabs":
        painted = strength > FAINTEST
        colours, below = seen[painted].astype(np.float32), under[painted].astype(np.float32)
        return cls(painted, colours, below, strength[painted], ridges(strength)[painted])

    def as_picture(self, flags: np.ndarray) -> np.ndarray:
        picture = np.zeros_like(self.painted)
        picture[self.painted] = flags
        return picture

    def pieces(self, flags: np.ndarray) -> np.ndarray:
        """Number the connected pieces of the flagged pixels from 1; the others get 0."""
        return number_blobs(self.as_picture(flags), corners=True)[self.painted]

    def opaque(self) -> "Dabs":
        """As a brush of full opacity would have left them."""
        if self.below is None or not self.ridge.any():
            return self
        strokes = self.pieces(np.ones_like(self.ridge))
        opacity = _opacity(self.colours[self.ridge], self.below[self.ridge], strokes[self.ridge])
        return replace(self, colours=self.below + (self.colours - self.below) / opacity)

    def mix(self, brush: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How much of the brush best explains each colour, and the error left."""
        if self.below is None:
            return self.strength / 255, abs(self.colours - brush).max(axis=1)
        full, actual = brush - self.below, self.colours - self.below
        cover = ((full * actual).sum(axis=1) / np.maximum((full * full).sum(axis=1), 1)).clip(0)
        return cover, abs(actual - cover[:, None] * full).max(axis=1)


def ridges(strength: np.ndarray) -> np.ndarray:
    return strength >= np.float32(RIDGE) * dilate(strength, (2, 2))


def difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The largest gap in any of three channels."""
    gaps = np.maximum(first, second) - np.minimum(first, second)
    return np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2])


def _opacity(colours: np.ndarray, below: np.ndarray, strokes: np.ndarray) -> float:
    """The opacity at which taking the photo out leaves each stroke one even colour."""
    every = len(colours) // SAMPLE + 1
    colours, below = colours[::every], below[::every]
    _, strokes, sizes = np.unique(strokes[::every], return_inverse=True, return_counts=True)
    middle_ranks = sizes.cumsum() - sizes + [(sizes - 1) // 2, sizes // 2]

    def unevenness(opacity: float) -> float:
        paint = colours - (1 - opacity) * below
        ranked = np.transpose([channel[np.lexsort([channel, strokes])] for channel in paint.T])
        middles = ranked[middle_ranks].mean(axis=0)
        return float(abs(paint - middles[strokes]).mean())

    best = min(OPACITIES, key=unevenness)
    return float(best) if unevenness(best) < EVENER * unevenness(1) else 1.0
