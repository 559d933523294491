"""Which axes of an array are space, and which is channels."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from segprop.arrays.values import check_values
from segprop.errors import InputError
from segprop.limits import check_size

ChannelAxis = int | Literal["auto"] | None


def channels_last(image: np.ndarray, channel_axis: ChannelAxis) -> np.ndarray:
    check_values(image)
    if channel_axis == "auto":
        channel_axis = -1 if image.ndim == 4 or (image.ndim == 3 and image.shape[-1] <= 4) else None
    if channel_axis is None:
        image = image[..., None]
    elif -image.ndim <= channel_axis < image.ndim:
        image = np.moveaxis(image, channel_axis, -1)
    else:
        raise InputError(f"channel_axis is {channel_axis}, but the image has only {image.ndim} axes")
    if image.ndim not in (3, 4):
        raise InputError(f"the image has {image.ndim - 1} axes besides its channels; give 2 or 3")
    check_size(image.shape[:-1], image.shape[-1])
    return image


def check_spacing(spacing: Sequence[float] | None, ndim: int) -> tuple[float, ...]:
    if spacing is None:
        return (1.0,) * ndim
    if np.shape(spacing) != (ndim,) or not all(0 < step < math.inf for step in spacing):
        raise InputError(f"the spacing is {spacing}; give {ndim} positive numbers, one per axis")
    # Past this ratio slices no longer inform each other, and the weights between them would underflow.
    return tuple(min(step / min(spacing), 1e3) for step in spacing)
