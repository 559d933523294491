"""What each pixel looks like, and how strong an edge parts it from the next."""

from dataclasses import dataclass

import numpy as np

from segprop.core.arrays.banded import box, filtered, gaussian
from segprop.core.arrays.lattice import neighbours
from segprop.core.arrays.resample import resample
from segprop.features.channels import emphasise_chroma
from segprop.features.learnt import main_components
from segprop.features.slopes import squared_gradient

# Blurs, in reference pixels.
FINE, BROAD, TEXTURE, SURROUND = 1, 2, 3, 8
TRUNCATE = 2.5  # deviations

# The say of each gradient in an edge, beside that of the finely blurred colours.
BROAD_EDGE = 1.0
CHROMA_EDGE = 0.5
TEXTURE_EDGE = 1.0
LEARNT_EDGE = 2.0
MASKING = 0.5  # how far busy surroundings weaken an edge
FLAT_EDGE = 3.0  # the strongest edge between near-equal pixels: blur must not widen a clean outline
SHARPEST_PHOTO = 3.0  # a lens lets no step be more times those beside it

# Of a pixel's appearance, in CIELAB's units.
TEXTURE_GAIN = 30
LEARNT_GAIN = 60

CALM = 0.5  # slopes below this are no texture
FAINT = 1e-3  # and below this they are round-off
LEARNT_COMPONENTS = 6


@dataclass(frozen=True)
class PixelFeatures:
    appearance: np.ndarray
    """Colour and texture in CIELAB's units, channels first."""
    edges: list[np.ndarray]
    """For each axis, the edge between every pixel and the next. An ordinary one is 1."""


def measure_pixel_features(
    colours: np.ndarray, scale: np.ndarray, learnt: np.ndarray | None = None
) -> PixelFeatures:
    """`colours` has its channels first. `learnt` covers the picture at any resolution, channels last."""
    colours = emphasise_chroma(colours)
    fine = _blur(colours, FINE * scale)
    broad = _blur(colours, BROAD * scale)
    slope = _slope(fine, scale)
    texture = np.log(_average(np.array([_slope(colours[:1], scale), slope]), TEXTURE * scale) + CALM)

    appearance = [colours, _average(broad, TEXTURE * scale), TEXTURE_GAIN * texture]
    outline = (
        _relative(slope)
        + BROAD_EDGE * _relative(_slope(broad, scale))
        + CHROMA_EDGE * _relative(_slope(broad[1:], scale))
        + TEXTURE_EDGE * _relative(_slope(texture, scale))
    )
    if learnt is not None:
        components = _components(learnt, slope.shape)
        appearance.append(LEARNT_GAIN * components)
        colours = np.concatenate([colours, appearance[-1]])
        outline += LEARNT_EDGE * _relative(_slope(components, scale))
    outline /= 1 + MASKING * _relative(_average(slope[None], SURROUND * scale)[0])
    return PixelFeatures(np.concatenate(appearance), _between_pixels(_relative(outline), colours))


def _between_pixels(outline: np.ndarray, colours: np.ndarray) -> list[np.ndarray]:
    edges = []
    for axis in range(outline.ndim):
        here, there = neighbours(axis)
        step = _length(np.diff(colours, axis=axis + 1))
        blurred = np.minimum((outline[here] + outline[there]) / 2, FLAT_EDGE * (1 + _relative(step)))
        blurred[step == 0] = 0
        edges.append(np.maximum(blurred, _sharpness(step, axis) - SHARPEST_PHOTO))
    return edges


def _sharpness(step: np.ndarray, axis: int) -> np.ndarray:
    """Each step over the two beside it. A drawn outline is an edge however much of the picture it fills."""
    beside, (here, there) = np.full_like(step, CALM), neighbours(axis)
    beside[here] += step[there]
    beside[there] += step[here]
    return step / beside


def _blur(channels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    return filtered(channels, [gaussian(sigma, TRUNCATE) for sigma in sigmas])


def _average(channels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """A box as wide as that blur."""
    return filtered(channels, [box(2 * round(3**0.5 * sigma) + 1) for sigma in sigmas])


def _slope(channels: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The length of the gradient over all channels, per reference pixel."""
    return np.sqrt(squared_gradient(channels, scale))


def _length(channels: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("c...,c...->...", channels, channels))


def _relative(values: np.ndarray) -> np.ndarray:
    return values / (float(values.sum()) / max(values.size, 1) + FAINT)


def _components(learnt: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """At every pixel, with channels first."""
    found = main_components(learnt.reshape(-1, learnt.shape[-1]), LEARNT_COMPONENTS).astype(np.float32)
    return np.moveaxis(resample(found.reshape(*learnt.shape[:-1], -1), shape), -1, 0)
