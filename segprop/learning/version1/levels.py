"""The range of a picture, by its percentiles."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
from scipy import ndimage

from segprop.features.noise import UNIT_BEND

ENDS = 1, 99  # percent
SMOOTHING = 3  # pixels
ONLY_NOISE = 3  # deviations; no wider than this are the ends of a picture with next to nothing in it
ABOVE_NOISE = 12  # a range narrower than this many deviations of the noise is not stretched to the full
FADING = 2.5  # nor is one that has lost more than this factor of its contrast


@dataclass(frozen=True)
class Percentiles:
    """Each field has a value per channel."""

    low: np.ndarray
    middle: np.ndarray
    high: np.ndarray
    noise: np.ndarray

    @classmethod
    def of_sample(cls, sample: np.ndarray) -> "Percentiles":
        channels = np.moveaxis(sample, -1, 0)
        return cls(*np.transpose([_measure(channel.astype(np.float32)) for channel in channels]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Percentiles":
        return cls(*(arrays[field.name] for field in fields(cls)))

    @property
    def span(self) -> np.ndarray:
        return self.high - self.low

    @property
    def magnitude(self) -> np.ndarray:
        return np.maximum(abs(self.low), abs(self.high))

    @property
    def least_contrast(self) -> np.ndarray:
        return np.maximum(self.span / 8, 3 * self.noise)

    def gap(self, other: "Percentiles") -> float:
        """How far their ends lie apart."""
        return float((abs(self.low - other.low) + abs(self.high - other.high)).sum())

    def like(self, usual: "Percentiles") -> "Percentiles":
        """Widened where the picture is emptier than the `usual` ones, or its noise would become objects."""
        least_for_noise = self.noise * ABOVE_NOISE
        least_for_light = self.magnitude * _ratio(usual.span, usual.magnitude) / FADING
        extra = np.maximum(np.maximum(least_for_noise, least_for_light) - self.span, 0)
        below = _ratio(usual.middle - usual.low, usual.span)
        return Percentiles(self.low - below * extra, self.middle, self.high + (1 - below) * extra, self.noise)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """From 0 at the low end to 1 at the high. Channels come in last and go out first."""
        levelled = np.empty((pixels.shape[-1], *pixels.shape[:-1]), np.float32)
        for channel, values in enumerate(levelled):
            low, span = self.low[channel], self.span[channel] or 1
            with np.errstate(over="ignore"):
                np.subtract(pixels[..., channel], np.float32(low), out=values)
                values /= np.float32(span)
            if pixels.dtype.kind == "f":
                np.copyto(values, (self.middle[channel] - low) / span, where=np.isnan(values))
        return levelled.clip(-1, 2, out=levelled)  # hot pixels stop short of swamping their neighbours


def _measure(channel: np.ndarray) -> tuple[float, float, float, float]:
    finite = np.isfinite(channel)
    if not finite.any():
        return 0, 0, 0, 0
    if not finite.all():
        channel = np.where(finite, channel, np.median(channel[finite]))
    smooth = ndimage.uniform_filter(channel, SMOOTHING)[finite][::SMOOTHING]
    low, middle, high = np.percentile(smooth, [ENDS[0], 50, ENDS[1]])
    bends = abs(np.diff(channel, 2)).ravel()[::SMOOTHING]
    noise = float(np.median(bends) / UNIT_BEND) if bends.size else 0
    if high - low <= ONLY_NOISE * noise:  # what stands out may be rarer than the ends
        low, high = smooth.min(), smooth.max()
    return low, middle, high, noise


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)
