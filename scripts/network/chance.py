"""The one source of chance in a fit, and what is drawn from it again and again."""

import cv2
import numpy as np
from scipy import ndimage

rng = np.random.default_rng(0)
VALIDATED = 8  # one in so many


def seed_all(seed):
    import torch

    rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
    torch.manual_seed(seed)


def split(tuning):
    """The photos or scans to fit on, and those that choose among checkpoints."""
    return [each for at, each in enumerate(tuning, 1) if at % VALIDATED], tuning[VALIDATED - 1 :: VALIDATED]


def any_of(items):
    return items[rng.integers(len(items))]


def log_uniform(low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def noise(shape, blur):
    values = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), blur)
    return values / values.std()


def random_rotation(ndim):
    return np.linalg.qr(rng.normal(size=(ndim, ndim)))[0]


def depth_in(region):
    if region.ndim == 2:  # several times faster
        return cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 0)[1:-1, 1:-1]
    return ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1, 1:-1]


def deep_place(depths, share):
    """Any that is at least that share of the deepest."""
    return np.unravel_index(rng.choice(np.flatnonzero(depths >= share * depths.max())), depths.shape)


def box_of(region):
    return ndimage.find_objects(region.view(np.uint8))[0]
