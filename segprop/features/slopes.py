"""How steeply colours change at each pixel."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from segprop.arrays.lattice import neighbours
from segprop.features.channels import CHROMA_GAIN


@dataclass(frozen=True)
class Slopes:
    lightness: np.ndarray
    """After a slight blur, as are the next two."""
    chroma: np.ndarray
    gradient: np.ndarray
    """Both together, with chroma emphasised."""
    fine_lightness: np.ndarray
    """With no blur, along each axis in turn."""
    fine_gradient: np.ndarray

    @classmethod
    def of(cls, colours: np.ndarray, scale: np.ndarray) -> "Slopes":
        blurred = ndimage.gaussian_filter(colours, (0, *scale), truncate=3)
        smooth, fine = _squared_slopes(blurred, scale).sum(axis=0), _squared_slopes(colours, scale)
        lightness, chroma = np.sqrt(smooth[0]), np.sqrt(smooth[1:].sum(axis=0))
        gradient = np.sqrt(lightness**2 + (CHROMA_GAIN * chroma) ** 2)
        return cls(lightness, chroma, gradient, np.sqrt(fine[:, 0]), np.sqrt(fine.sum(axis=(0, 1))))


def _squared_slopes(colours: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Central differences, by axis and then by channel."""
    slopes = np.zeros((len(scale), *colours.shape), np.float32)
    for axis, slope in enumerate(slopes):
        here, there = neighbours(axis + 1)
        step = (colours[there] - colours[here]) * np.float32(scale[axis] / 2)
        slope[here] = step
        slope[there] += step
    return np.square(slopes, out=slopes)
