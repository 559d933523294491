"""Copies of a labelled picture in which the things fade, each by itself and in patches, as cells do in time.

A learner that has seen them knows a thing by more than its brightness.
"""

import numpy as np

from segprop.core.arrays.lattice import changes
from segprop.core.arrays.resample import resample
from segprop.features.grid import Grid
from segprop.features.levels import ground_and_noise
from segprop.features.picture import Picture
from segprop.learning.training_set import Labelled

EXPOSURES = 1, 1, 0.7, 0.5  # of the whole of each copy
DIMMEST, BRIGHTEST = 0.12, 2  # of a place, beside the rest
THINGS, PATCHES, GROUND = 3, 0.8, 4  # the lengths over which those change, in the things' radii
SPREADS = 0.9, 0.6  # of the logarithms, from thing to thing and from patch to patch


def faded(example: Labelled, ground_id: int, number: int) -> Labelled:
    """The copy of that `number`. Its noise stays as strong as it was."""
    picture, labels, rng = example.picture, example.labels, np.random.default_rng(number)
    is_ground, steps = labels == ground_id, np.array(picture.spacing) / min(picture.spacing)
    outline = np.count_nonzero(changes(is_ground)) / 2
    radius = max(labels.ndim * np.count_nonzero(~is_ground) / max(outline, 1), 2)

    def field(length: float) -> np.ndarray:
        cells = np.ceil(steps * picture.shape / (length * radius)).astype(int)
        return resample(rng.standard_normal(cells, np.float32), picture.shape)

    gains = np.exp(SPREADS[0] * (field(THINGS) - 0.7) + SPREADS[1] * field(PATCHES)).clip(DIMMEST, BRIGHTEST)
    gains = EXPOSURES[number] * gains[..., None]
    pixels = picture.pixels.astype(np.float32)
    middle, noise = np.transpose([ground_and_noise(each) for each in np.moveaxis(pixels, -1, 0)])
    grid = Grid(picture.shape, tuple(np.ceil(GROUND * radius / steps).astype(int).tolist()), picture.spacing)
    shares = grid.shrink(is_ground[..., None].astype(np.float32)) + 0.01
    offsets = grid.shrink(np.nan_to_num(pixels - middle) * is_ground[..., None]) / shares
    ground = (middle + resample(offsets, picture.shape)).astype(np.float32)
    grain = np.sqrt((1 - gains**2).clip(0)) * rng.standard_normal(pixels.shape, np.float32)
    pixels = ground + (pixels - ground) * gains + grain * noise.astype(np.float32)
    return example._replace(picture=Picture(pixels, spacing=picture.spacing))
