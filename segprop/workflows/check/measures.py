"""What a count's own picture tells of how far to trust it."""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from segprop.core.image import Image
from segprop.core.objects import Object

MOST_JUDGED = 2000  # objects
PER_MISFIT, MOST_BY_SHAPE = 4, 0.5  # an object's doubt for each part of its ellipse that it leaves empty
FINE, COARSE = 0.6, 1.2  # blurs, in pixels
PATCH, MOST_PATCHES = 256, 16


def doubt_of_count(doubt: float, objects: Iterable[Object]) -> float:
    """The mask's `doubt`, with that of its objects. One that is no oval is often two, or part of one."""
    masks = [each.mask for each in objects if each.mask.any()]
    misfits = [1 - _fill(mask) for mask in masks[:: len(masks) // MOST_JUDGED + 1]]
    by_shape = np.clip(PER_MISFIT * np.array(misfits or [0]), 0, MOST_BY_SHAPE).mean()
    return float(doubt + (1 - doubt) * by_shape)


def _fill(mask: np.ndarray) -> float:
    """Its size over that of the ellipse or ellipsoid with the same moments, which nothing exceeds."""
    places, ndim = np.nonzero(mask), mask.ndim
    moments = np.cov(places, bias=True) + np.eye(ndim) / 12  # a pixel is a square, and not a point
    ball = (math.pi * (ndim + 2)) ** (ndim / 2) / math.gamma(ndim / 2 + 1)
    return len(places[0]) / (ball * math.sqrt(np.linalg.det(moments)))


def sharpness(image: Image) -> float | None:
    """How much steeper its strong edges are under a fine blur than under a coarse one. None if it has none.

    Neither exposure nor the number of things changes that. The fine slope is taken along the coarse one, so
    noise mostly cancels, and does not pass for detail.
    """
    *depth, height, width = image.shape
    corners = list(np.ndindex(*depth, max(height // PATCH, 1), max(width // PATCH, 1)))
    steep = gentle = 0.0
    for at in np.unique(np.linspace(0, len(corners) - 1, MOST_PATCHES).round().astype(int)):
        *slices, row, column = corners[at]
        box = (*slices, _span(row, height), _span(column, width))
        grey = image.pixels[box].mean(axis=-1, dtype=float)
        if image.missing is not None:
            grey[image.missing[box]] = np.nan
        slopes = np.array([scipy.ndimage.correlate1d(grey, [-1, 0, 1], axis) for axis in (0, 1)])
        fine, coarse = (scipy.ndimage.gaussian_filter(slopes, (0, blur, blur)) for blur in (FINE, COARSE))
        strength = np.square(coarse).sum(axis=0)
        steep += np.nansum(strength * (fine * coarse).sum(axis=0))
        gentle += np.nansum(strength**2)
    return max(steep / gentle - 1, 0.0) if 0 < gentle < np.inf else None


def _span(index: int, side: int) -> slice:
    count = max(side // PATCH, 1)
    return slice(index * side // count, (index + 1) * side // count)
