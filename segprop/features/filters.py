"""A bank of filters, which describes each pixel by its surroundings and not by where it lies."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

SCALES = 1, 2, 4, 8  # each blur's σ, in pixels along the finest axis
CURVED_SCALES = 1, 2, 4  # those at which ridges, blobs and roughness are measured too
TRUNCATE = 3
REACH = 48  # pixels past which no filter looks
ROUGHNESS_BOX = 5  # scales across


def responses(levelled: np.ndarray, spacing: tuple[float, ...]) -> Iterator[np.ndarray]:
    """One picture per filter. `levelled` has its channels first, and the finest `spacing` is 1."""
    blurred, done = levelled, 0
    for scale in SCALES:
        sigmas = np.sqrt(scale**2 - done**2) / np.array(spacing)
        blurred, done = ndimage.gaussian_filter(blurred, (0, *sigmas), truncate=TRUNCATE), scale
        yield from blurred
        if scale in CURVED_SCALES:
            yield from _curvatures(blurred.mean(axis=0), scale / np.array(spacing, np.float32))


def _curvatures(picture: np.ndarray, steps: np.ndarray) -> Iterator[np.ndarray]:
    """What the Hessian's eigenvalues say, in any number of axes: their mean, which is large on a blob, and
    their spread, which is large on a ridge. The spread's local mean tells rough from smooth."""
    ndim = picture.ndim
    slopes = [_slope(picture, axis, steps) for axis in range(ndim)]
    bends = [_slope(slope, axis, steps) for axis, slope in enumerate(slopes)]
    mean = sum(bends[1:], bends[0]) / ndim
    squares = sum(np.square(bend - mean) for bend in bends)
    for axis in range(ndim):
        for other in range(axis):
            squares += 2 * np.square(_slope(slopes[axis], other, steps))
    spread = np.sqrt(squares)
    yield 2 * mean
    yield spread
    yield ndimage.uniform_filter(spread, np.rint(ROUGHNESS_BOX * steps).astype(int) | 1)


def _slope(picture: np.ndarray, axis: int, steps: np.ndarray) -> np.ndarray:
    """Per scale, so that all scales answer alike."""
    if picture.shape[axis] == 1:
        return np.zeros_like(picture)
    return np.gradient(picture, axis=axis) * steps[axis]
