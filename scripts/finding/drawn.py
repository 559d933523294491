"""Drawn fields, flat and in stacks: spots, cells, fibres, walls and text, on a plain or an uneven ground."""

import string

import cv2
import numpy as np
from network.chance import log_uniform, random_rotation, rng
from scipy import ndimage
from scipy.spatial import KDTree


def smooth_noise(shape, size):
    """Of about unit spread, and alike over `size` pixels."""
    values = rng.standard_normal(np.ceil(np.divide(shape, size)).astype(int) + 1, np.float32)
    if len(shape) == 2:
        return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC)
    for axis, side in enumerate(shape):
        between = np.linspace(0, values.shape[axis] - 1, side)[:, None] - np.arange(values.shape[axis])
        values = np.moveaxis(np.tensordot(np.float32(1 - abs(between)).clip(0), values, (1, axis)), 0, axis)
    return 1.7 * values


def blobs(shape, count):
    """Each pixel's blob, and their radius. They may touch, or keep to one part of the picture."""
    ndim, cover = len(shape), log_uniform(0.01, 0.7) if count > 7 else log_uniform(0.01, 0.35)
    radius = max((cover * np.prod(shape) / count / (ndim + 1.1)) ** (1 / ndim), 1.3)
    numbers, centres = np.zeros(shape, np.int32), np.full((1, ndim), np.inf)
    apart, variety, stretch = rng.uniform(1.5, 2.8), rng.uniform(0, 0.3), rng.choice([0, 0.15, 0.15, 0.5])
    power, reach = rng.choice([2, 2, 2, 8]), np.where(rng.random(ndim) < 0.2, 0.6, 1) * shape
    for centre in rng.uniform(0, reach, (2 * count, ndim)):
        if len(centres) <= count and np.linalg.norm(centres - centre, axis=1).min() > apart * radius:
            centres = np.vstack([centres, centre])
            radii = radius * np.exp(rng.normal(0, variety) + rng.normal(0, stretch, ndim))
            box = tuple(
                map(
                    slice,
                    *(centre + 1.4 * radii.max() * np.array([[-1], [1]]) + [[0], [1]])
                    .astype(int)
                    .clip(0, shape),
                )
            )
            offsets = (np.moveaxis(np.mgrid[box], 0, -1) - centre) @ (random_rotation(ndim) / radii)
            numbers[box][(abs(offsets) ** power).sum(axis=-1) < 1] = len(centres) - 1
    return numbers, radius


def fibres(shape, count):
    numbers, along = np.zeros(shape, np.int32), np.linspace(0, 1, 30)[:, None]
    width, reach = log_uniform(1.5, max(shape) / 30), rng.uniform(0.2, 1) * max(shape)
    for number in range(1, count + 1):
        first, middle, last = rng.uniform(0, shape[::-1]) + rng.uniform(-reach, reach, (3, 2)) * [
            [1],
            [0.3],
            [1],
        ]
        points = (1 - along) ** 2 * first + 2 * along * (1 - along) * middle + along**2 * last
        cv2.polylines(numbers, [np.int32(points)], False, number, max(round(width * rng.uniform(0.5, 1)), 1))
    return numbers, width


def walls(shape):
    centres, width = (
        rng.uniform(0, shape, (int(log_uniform(25, 200)), len(shape))),
        log_uniform(2, 6 if len(shape) == 2 else 3),
    )
    away = KDTree(centres).query(np.moveaxis(np.indices(shape), 0, -1), 2)[0]
    return np.int32(away[..., 1] - away[..., 0] < width), width


def text(shape):
    page, size = np.zeros(shape, np.uint8), rng.uniform(0.4, 1.2)
    for row in np.arange(35 * size, shape[0] * rng.uniform(0.7, 1), size * rng.uniform(30, 50)):
        words = "".join(rng.choice(list(string.ascii_lowercase + " " * 6), 60))
        cv2.putText(page, words, (8, int(row)), cv2.FONT_HERSHEY_SIMPLEX, size, 255, int(rng.integers(1, 3)))
    return np.int32(page > 127), 2


def painted(numbers, classes, size, is_faint):
    """`classes` has one for each number, from 0 for the ground. `size` is that of the things, in pixels."""
    shape, channels = numbers.shape, rng.choice([1, 1, 3]) if numbers.ndim == 2 else 1
    is_clean, tones = not is_faint and rng.random() < 0.2, rng.normal(size=(classes.max() + 1, channels))
    tones *= rng.permutation(np.linspace(1, 0.4, len(tones)))[:, None] / np.linalg.norm(
        tones, axis=1, keepdims=True
    )
    tones[0] = 0

    def sometimes(most):
        return 0 if is_clean or rng.random() < 0.35 else rng.uniform(0, most)

    gains = np.exp(sometimes(0.55) * rng.normal(size=(len(classes), 1)))
    image = np.float32(tones[classes] * gains)[numbers]
    image *= 1 + sometimes(0.3) * smooth_noise(shape, max(size * rng.uniform(0.3, 1), 2))[..., None]
    image = ndimage.gaussian_filter(image, (*[sometimes(min(0.5 + size / 5, 2.5))] * len(shape), 0))
    for blur, most in ((max(shape) / 2, 0.4), (log_uniform(2, 30), 0.2)):
        image += sometimes(most) * smooth_noise(shape, blur)[..., None]
    if is_faint:  # beside the shading of the picture, or the clutter of its ground
        image += (
            log_uniform(0.1, 1.5)
            * smooth_noise(shape, max(shape) * rng.uniform(0.3, 0.8))[..., None]
            * abs(tones[1])
        )
        clutter = np.stack([smooth_noise(shape, size * log_uniform(0.7, 3) + 1) for _ in range(channels)], -1)
        image += log_uniform(0.1, 1.2) * clutter * (numbers == 0)[..., None] / channels**0.5
    image += rng.choice([0, 0.02, 0.05, sometimes(0.4)]) * rng.standard_normal(image.shape, np.float32)
    if len(shape) == 2 and rng.random() < (0.3 if is_faint else 0.08):  # seen through a round stop
        y, x = np.ogrid[-1 : 1 : shape[0] * 1j, -1 : 1 : shape[1] * 1j]
        beyond = np.hypot(y, x) > rng.uniform(0.9, 1.1)
        image[beyond], numbers[beyond] = image.min() - rng.uniform(0, 5), 0
    return image - image.min()
