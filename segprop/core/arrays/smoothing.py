"""Blurs and slopes of one picture, by shifted copies.

SciPy's filters give the same values, but copy every line to double precision and back, which takes several
times as long when the filter is short. Shifts are along the flattened picture, where NumPy is fastest.
"""

import math
from collections.abc import Sequence

import numpy as np


def gaussian(picture: np.ndarray, sigmas: Sequence[float] | np.ndarray, truncate: float) -> np.ndarray:
    for axis, sigma in enumerate(sigmas):
        if radius := int(truncate * sigma + 0.5):
            half = np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)
            picture = _correlate(picture, half / (2 * half.sum() - half[0]), axis)
    return picture


def box(picture: np.ndarray, radius: int) -> np.ndarray:
    for axis in range(picture.ndim):
        picture = _correlate(picture, np.full(radius + 1, 1 / (2 * radius + 1)), axis)
    return picture


def squared_slope(picture: np.ndarray, axis: int, scale: float) -> np.ndarray:
    """By central differences, per `scale` pixels. Past its edge the picture is mirrored."""
    if picture.shape[axis] == 1:
        return np.zeros(picture.shape, picture.dtype)
    slope, flat = np.empty(picture.shape, picture.dtype), picture.ravel()
    step = math.prod(picture.shape[axis + 1 :])
    np.subtract(flat[2 * step :], flat[: -2 * step], out=slope.ravel()[step:-step])
    slopes, lines = slope.swapaxes(0, axis), picture.swapaxes(0, axis)
    slopes[0], slopes[-1] = lines[1] - lines[0], lines[-1] - lines[-2]
    slope *= np.float32(scale / 2)
    return np.square(slope, out=slope)


def _correlate(picture: np.ndarray, half: np.ndarray, axis: int) -> np.ndarray:
    """`half` is a symmetric filter from its middle outwards."""
    radius, half = len(half) - 1, half.astype(picture.dtype)
    padded = _mirrored(picture, radius, axis)
    flat, step = padded.ravel(), math.prod(padded.shape[axis + 1 :])
    length, result = flat.size - 2 * radius * step, np.empty(padded.shape, padded.dtype)
    shifted = [flat[start * step :][:length] for start in range(2 * radius + 1)]
    total, pair = np.multiply(shifted[radius], half[0], out=result.ravel()[:length]), None
    for distance in range(1, radius + 1):
        pair = np.add(shifted[radius - distance], shifted[radius + distance], out=pair)
        pair *= half[distance]
        total += pair
    return result[tuple(map(slice, picture.shape))]


def _mirrored(picture: np.ndarray, radius: int, axis: int) -> np.ndarray:
    side = picture.shape[axis]
    places = (np.arange(radius) + np.array([[-radius], [side]])) % (2 * side)
    before, after = picture.swapaxes(0, axis)[np.minimum(places, 2 * side - 1 - places)]
    return np.concatenate([before.swapaxes(0, axis), picture, after.swapaxes(0, axis)], axis)
