"""How steeply colours change at each pixel."""

from dataclasses import dataclass

import numpy as np

from segprop.core.arrays.banded import differences, filtered, gaussian
from segprop.features.channels import CHROMA_GAIN


@dataclass(frozen=True)
class Slopes:
    lightness: np.ndarray
    """After a slight blur, as are the next two."""
    chroma: np.ndarray
    gradient: np.ndarray
    """Both together, with chroma emphasised."""
    fine_lightness: list[np.ndarray]
    """With no blur, along each axis in turn."""
    fine_gradient: np.ndarray

    @classmethod
    def of(cls, colours: np.ndarray, scale: np.ndarray) -> "Slopes":
        corner = colours[:, *[slice(1)] * len(scale)]  # less this, a flat picture has no round-off for slopes
        blurred = filtered(colours - corner, [gaussian(sigma) for sigma in scale])
        lightness, chroma = squared_gradient(blurred[:1], scale), squared_gradient(blurred[1:], scale)
        gradient = lightness + CHROMA_GAIN**2 * chroma
        by_axis = [squared_slope(colours[0], axis, step) for axis, step in enumerate(scale)]
        fine = sum(by_axis, squared_gradient(colours[1:], scale))
        for squares in (lightness, chroma, gradient, *by_axis, fine):
            np.sqrt(squares, out=squares)
        return cls(lightness, chroma, gradient, by_axis, fine)


def squared_gradient(channels: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Summed over channels, of which there may be none."""
    total = np.zeros(channels.shape[1:], np.float32)
    for channel in channels:
        for axis, step in enumerate(scale):
            total += squared_slope(channel, axis, step)
    return total


def squared_slope(picture: np.ndarray, axis: int, scale: float) -> np.ndarray:
    """By central differences, per `scale` pixels. Past its edge the picture is mirrored."""
    slope = differences(picture, axis)
    slope.swapaxes(0, axis)[:: max(picture.shape[axis] - 1, 1)] /= 2
    slope *= np.float32(scale / 2)
    return np.square(slope, out=slope)
