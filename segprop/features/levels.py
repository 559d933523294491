"""Bring each picture of a series to one range, however its brightness and staining have drifted.

Contrast is measured within patches, and the median patch counts. So uneven light, a piece of debris and the
number of things in a picture all leave it as it is.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from segprop.core.arrays.banded import filtered, gaussian
from segprop.features.noise import UNIT_BEND

FAINTEST = 1 / 8  # of the usual span: the least contrast in a patch that holds something
ABOVE_NOISE = 3  # deviations, which that contrast must pass too
FADING = 3  # a picture is stretched no more than this many times further than the usual ones
OTHER_EXPOSURE = 2  # a ground and a noise that both changed by more than this factor were scaled
UNEVEN = 3  # a channel is stretched once its span is this many times under the widest one's
QUIET = 12  # deviations of a channel's noise, which its span is never under
OTHER_SIDE = 0.6  # of the span: a median this far from its usual place lies on the things, not the ground
LIMIT = 8  # spans; hot pixels stop short of swamping their neighbours
CALM_BEND = 0.7 * UNIT_BEND  # the mean of the smallest four fifths
NOISE_SAMPLE = 20_000


@dataclass(frozen=True)
class Levels:
    """Each field has a value per channel."""

    middle: np.ndarray
    """The median, which is taken for the ground."""
    low: np.ndarray
    """The least value in a usual patch."""
    span: np.ndarray
    """From there to the greatest."""
    noise: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray, patches: np.ndarray, usual: "Levels | None" = None) -> "Levels":
        """`sample` is spread evenly over the picture, and `patches` show what it holds. Both have their
        channels last, and NaN for no data. With `usual` levels, a channel that is bare has a span of 0."""
        middle, noise = np.transpose([ground_and_noise(each) for each in np.moveaxis(sample, -1, 0)])
        least = most = [None] * len(middle)
        if usual:
            most = usual.span * usual.exposure(middle, noise)
            least = np.maximum(FAINTEST * most, ABOVE_NOISE * noise)
        each = zip(np.moveaxis(patches, -1, 0), middle, least, most, strict=True)
        low, span = np.transpose([_ends(*own) for own in each])
        return cls(middle, middle + low, span, noise)

    @classmethod
    def typical(cls, several: Sequence["Levels"]) -> "Levels":
        """Pictures of bare ground have little say."""
        fields = np.transpose([astuple(each) for each in several], (2, 1, 0))
        return cls(*np.transpose([[_median(each, np.square(own[2])) for each in own] for own in fields]))

    @property
    def least_contrast(self) -> np.ndarray:
        return np.maximum(FAINTEST * self.span, ABOVE_NOISE * self.noise)

    @property
    def place(self) -> float:
        """Of the ground within the span: 0 where things are lighter than it, and 1 where they are darker."""
        return float(np.clip((self.middle - self.low).sum() / (self.span.sum() or 1), 0, 1))

    def exposure(self, middle: np.ndarray, noise: np.ndarray) -> float:
        """By what factor a picture with that ground and noise was scaled beside these, if plainly by any."""
        pairs = (abs(middle).sum(), abs(self.middle).sum()), (noise.sum(), self.noise.sum())
        ratios = [own / usual for own, usual in pairs if usual > 0]
        scaled = (
            ratios and min(ratios) > 0 and (min(ratios) > OTHER_EXPOSURE or max(ratios) < 1 / OTHER_EXPOSURE)
        )
        return float(min(ratios, key=lambda ratio: abs(np.log(ratio)))) if scaled else 1

    def like(self, usual: "Levels") -> "Levels":
        """Those to scale this picture by. Its channels keep the balance that the `usual` ones have."""
        exposure, held = usual.exposure(self.middle, self.noise), (self.span > 0) & (usual.span > 0)
        gain = (
            max(self.span[held].sum() / usual.span[held].sum(), exposure / FADING) if held.any() else exposure
        )
        quiet = min(QUIET / (usual.span.sum() or 1), 1 / FADING / (usual.noise.sum() or 1e-30))
        quiet = quiet if held.any() else 1 / (usual.noise.sum() or 1e-6)
        gain = max(gain, quiet * self.noise.sum())  # or noise that the examples lack would become things
        balance = np.minimum(np.maximum(UNEVEN * usual.span, QUIET * usual.noise), usual.span.max())
        is_crowded = held.any() and abs(self.place - usual.place) > OTHER_SIDE
        middle = self.low + usual.place * self.span if is_crowded else self.middle
        return replace(self, middle=middle, span=gain * np.where(balance > 0, balance, balance.max() or 1))

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """In spans above the ground, which stands in for no data. Channels come last and go first."""
        levelled = np.empty((pixels.shape[-1], *pixels.shape[:-1]), np.float32)
        exact = np.result_type(pixels, np.float32).type
        for channel, values in enumerate(levelled):
            with np.errstate(over="ignore"):
                values[:] = (pixels[..., channel] - exact(self.middle[channel])) / exact(self.span[channel])
        if pixels.dtype.kind == "f":
            np.copyto(levelled, 0, where=np.isnan(levelled))
        return levelled.clip(-LIMIT, LIMIT, out=levelled)


def ground_and_noise(channel: np.ndarray) -> tuple[float, float]:
    """The median, and the deviation of the noise."""
    lines = channel.reshape(-1, channel.shape[-1])
    lines = lines[:: lines.size // NOISE_SAMPLE // 4 | 1].astype(float)
    with np.errstate(invalid="ignore"):
        values, bends = lines.ravel(), abs(np.diff(lines, 2)).ravel()[::3]
    values, bends = values[np.isfinite(values)], bends[np.isfinite(bends)]
    calm = np.sort(bends)[
        : len(bends) * 4 // 5
    ]  # their median would be 0 in a smooth picture of whole numbers
    return float(np.median(values)) if values.size else 0, calm.mean() / CALM_BEND if calm.size else 0


def _ends(patches: np.ndarray, middle: float, least: float | None, most: float | None) -> tuple[float, float]:
    """A usual patch's least value, over the middle, and its span. Those with more contrast count for more."""
    exact = np.result_type(patches, np.float32).type
    with np.errstate(over="ignore"):
        values = (patches - exact(middle)).astype(np.float32)
    np.copyto(values, 0, where=~np.isfinite(values))
    smooth = filtered(values, [gaussian(1)] * 2).reshape(len(values), -1)
    low = smooth.min(axis=1).astype(float)
    spans = smooth.max(axis=1) - low
    weights = np.square(spans if least is None else np.minimum(spans, most or np.inf) * (spans > least))
    return (_median(low, weights), _median(spans, weights)) if weights.any() else (0, 0)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    order = order[weights[order] > 0] if weights.any() else order
    shares = weights[order] if weights.any() else np.ones(len(order))
    totals = np.cumsum(shares)
    return float(np.interp(totals[-1] / 2, totals - shares / 2, values[order]))
