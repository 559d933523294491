"""Blur an image just enough to quieten its noise, which would otherwise pass for edges."""

import numpy as np
from scipy import ndimage

QUIET = 5  # in units of lightness; ordinary photos lie below this, and are left as they are
PER_PIXEL = 6  # how much more noise calls for one more pixel of blur
PATCH = 100  # pixels


def denoise(colours: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`colours` has its channels first, and `scale` is in proportion to the pixels per unit of length."""
    blur = (_noise(colours[0]) - QUIET) / PER_PIXEL
    return ndimage.gaussian_filter(colours, (0, *(blur * scale / scale.max()))) if blur > 0 else colours


def _noise(lightness: np.ndarray) -> float:
    """The deviation in the calmest tenth of the image: texture comes and goes, but noise is everywhere."""
    bends = abs(np.diff(lightness, 2))
    if bends.size < PATCH:
        return 0
    local = ndimage.uniform_filter(bends, round(PATCH ** (1 / bends.ndim)))
    return np.percentile(local.ravel()[::7], 10) / np.sqrt(12 / np.pi)  # the mean bend of unit noise
