"""What each pixel looks like, and how strong an edge parts it from the next."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from segprop.arrays.lattice import neighbours
from segprop.features.channels import emphasise_chroma

# Blurs, in reference pixels.
FINE, BROAD, TEXTURE, SURROUND = 1, 2, 3, 8

# The say of each gradient in an edge, beside that of the finely blurred colours.
BROAD_EDGE = 1.0
CHROMA_EDGE = 0.5
TEXTURE_EDGE = 1.0
LEARNT_EDGE = 2.0
MASKING = 0.5  # how far busy surroundings weaken an edge
FLAT_EDGE = 3.0  # the strongest edge between near-equal pixels: blur must not widen a clean outline
SHARPEST_PHOTO = 3.0  # a lens lets no step be more times those beside it

# Of a pixel's look, in CIELAB's units.
TEXTURE_LOOK = 30
LEARNT_LOOK = 60

CALM = 0.5  # slopes below this are no texture
FAINT = 1e-3  # and below this they are round-off
LEARNT_COMPONENTS = 6
LEARNT_SAMPLE = 4000  # cells from which the components are found


@dataclass(frozen=True)
class PixelCues:
    looks: np.ndarray
    """Colour and texture in CIELAB's units, channels first."""
    edges: list[np.ndarray]
    """For each axis, the edge between every pixel and the next. An ordinary one is 1."""


def measure_pixel_cues(colours: np.ndarray, scale: np.ndarray, learnt: np.ndarray | None = None) -> PixelCues:
    """`colours` has its channels first. `learnt` covers the picture at any resolution, channels last."""
    colours = emphasise_chroma(colours)
    fine = _blur(colours, FINE * scale)
    broad = _blur(colours, BROAD * scale)
    slope = _slope(fine, scale)
    texture = np.log(_average(np.array([_slope(colours[:1], scale), slope]), TEXTURE * scale) + CALM)

    looks = [colours, _average(broad, TEXTURE * scale), TEXTURE_LOOK * texture]
    outline = (
        _relative(slope)
        + BROAD_EDGE * _relative(_slope(broad, scale))
        + CHROMA_EDGE * _relative(_slope(broad[1:], scale))
        + TEXTURE_EDGE * _relative(_slope(texture, scale))
    )
    if learnt is not None:
        components = _stretch(_main_components(learnt, len(scale)), slope.shape)
        looks.append(LEARNT_LOOK * components)
        colours = np.concatenate([colours, looks[-1]])
        outline += LEARNT_EDGE * _relative(_slope(components, scale))
    outline /= 1 + MASKING * _relative(_average(slope[None], SURROUND * scale)[0])
    return PixelCues(np.concatenate(looks), _between_pixels(_relative(outline), colours))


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
    return step / (ndimage.correlate1d(step, [1, 0, 1], axis, mode="constant") + CALM)


def _blur(channels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter(channels, (0, *sigmas), truncate=2.5)


def _average(channels: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """A box as wide as that blur, whose cost does not grow with its width."""
    return ndimage.uniform_filter(channels, (1, *(2 * np.rint(3**0.5 * sigmas).astype(int) + 1)))


def _slope(channels: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The length of the gradient over all channels, per reference pixel."""
    squares = np.zeros(channels.shape[1:], np.float32)
    for axis in np.flatnonzero(np.array(squares.shape) > 1):
        change = np.gradient(channels, axis=int(axis) + 1)
        squares += float(scale[axis]) ** 2 * np.einsum("c...,c...->...", change, change)
    return np.sqrt(squares)


def _length(channels: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("c...,c...->...", channels, channels))


def _relative(values: np.ndarray) -> np.ndarray:
    return values / (float(values.sum()) / max(values.size, 1) + FAINT)


def _main_components(learnt: np.ndarray, ndim: int) -> np.ndarray:
    """Channels first, with a total variance of 1, or zeros if all that varies is round-off."""
    cells = learnt.shape[:ndim]
    rows = learnt.reshape(np.prod(cells), -1)
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), LEARNT_SAMPLE)).astype(int)].astype(float)
    directions = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:LEARNT_COMPONENTS]
    scores = directions @ rows.T
    scores -= scores.mean(axis=1, keepdims=True)
    spread = np.sqrt(scores.var(axis=1).sum())
    scores = scores / spread if spread > 1e-5 * abs(sample).max() else 0 * scores
    return scores.reshape(-1, *cells).astype(np.float32)


def _stretch(channels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    zoom = np.divide(shape, channels.shape[1:])
    return np.array([ndimage.zoom(each, zoom, order=1, mode="nearest", grid_mode=True) for each in channels])
