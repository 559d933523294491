"""Bring any image to one colour space: lightness first, then chroma, in CIELAB's units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from segprop.core.arrays.values import sample_values, value_range

MAX_COMPONENTS = 8
CHROMA_GAIN = 2  # a step in chroma says more about objects than the same step in lightness

_RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_RGB_TO_WHITE = (_RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]], np.float32)
WIDEST_SINGLE = 1e37  # a wider range may overflow in single precision


@dataclass(frozen=True)
class ColourSpace:
    """A transform fitted to one image's range, so that results do not depend on how values are scaled."""

    channels: np.ndarray
    low: np.ndarray
    span: np.ndarray
    rotation: np.ndarray | None
    """Principal components, for images that are neither grey nor RGB."""

    @classmethod
    def fit(cls, image: np.ndarray) -> "ColourSpace":
        channels, values = sample_values(image)
        if len(channels) != 3 and (varying := (values != values[0]).any(axis=0)).any():
            channels, values = channels[varying], values[:, varying]  # an opaque alpha channel, say
        if _is_grey(values) and _is_grey(image[..., channels]):  # a thin line may lie between the samples
            channels, values = channels[:1], values[:, :1]
        if len(channels) in (1, 3):
            return cls(channels, *value_range(values.reshape(-1, 1)), None)
        low, span = value_range(values)
        directions = np.linalg.eigh(np.cov(((values - low) / span).T))[1].T[::-1][:MAX_COMPONENTS]
        directions *= np.where(directions.sum(axis=1) < 0, -100, 100)[:, None] / len(channels) ** 0.5
        return cls(channels, low, span, directions.astype(np.float32))

    def for_range_of(self, image: np.ndarray) -> "ColourSpace":
        """The same channels and components, for a picture that may be brighter or darker."""
        present, values = sample_values(image)
        if not np.isin(self.channels, present).all():
            return self
        values = values[:, np.searchsorted(present, self.channels)]
        low, span = value_range(values.reshape(-1, len(self.low)))
        return replace(self, low=low, span=span)

    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        """Channels come in last and go out first."""
        values = pixels.reshape(-1, pixels.shape[-1]).T[self.channels]
        if self.rotation is not None:
            values = _apply(self.rotation, self._levelled(values))
        elif len(values) == 1:
            values = 16 + 100 * self._levelled(values)
        elif values.dtype == np.uint8:
            values = _lab(self._light_of_bytes.take(values, mode="wrap"))
        else:
            values = _lab(_light(self._levelled(values)))
        return values.reshape(len(values), *pixels.shape[:-1])

    @cached_property
    def _light_of_bytes(self) -> np.ndarray:
        return _light(self._levelled(np.arange(256)[None]))[0]

    def _levelled(self, values: np.ndarray) -> np.ndarray:
        """From 0 to 1 over the range, with a row per channel."""
        precise = np.result_type(values, np.float32 if self.span.max() < WIDEST_SINGLE else float)
        with np.errstate(over="ignore", invalid="ignore"):
            low, span = self.low.astype(precise)[:, None], self.span.astype(precise)[:, None]
            levelled = ((values - low) / span).astype(np.float32, order="C", copy=False)
        # Missing pixels become one even shade, and hot ones stop short of swamping all other contrast.
        levelled[np.isnan(levelled)] = 0.5
        return levelled.clip(-2, 4, out=levelled)


def emphasise_chroma(colours: np.ndarray) -> np.ndarray:
    return np.concatenate([colours[:1], CHROMA_GAIN * colours[1:]])


def _is_grey(pixels: np.ndarray) -> bool:
    first, *others = np.moveaxis(pixels, -1, 0)
    return not any(((first < other) | (first > other)).any() for other in others)  # NaN is neither


def _light(rgb: np.ndarray) -> np.ndarray:
    """Undo sRGB's curve."""
    curved = rgb.clip(0.04045, np.inf)
    straight = (rgb - curved) / 12.92  # near black, and else 0
    curved += 0.055
    curved /= 1.055
    return np.add(_raise(curved, 2.4), straight, out=straight)


def _lab(light: np.ndarray) -> np.ndarray:
    """CIELAB with 16 added to L. scikit-image's takes longer to import than a photo takes to segment."""
    xyz = _apply(_RGB_TO_WHITE, light)
    roots = _raise(xyz.clip(0.008856, np.inf), 1 / 3)
    xyz *= 7.787  # the tangent that takes over near black
    xyz += 16 / 116
    return _apply(_TO_LAB, np.minimum(roots, xyz, out=roots))


def _raise(values: np.ndarray, power: float) -> np.ndarray:
    """In place. Without AVX-512, `np.power` takes twice as long, and `np.cbrt` six times."""
    np.log(values, out=values)
    values *= power
    return np.exp(values, out=values)


def _apply(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.einsum("ij,jn->in", matrix, values)
