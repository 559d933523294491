"""The range of an image's values."""

import numpy as np

from segprop.errors import InputError

SAMPLE = 50_000


def check_values(image: np.ndarray) -> None:
    if image.dtype.kind not in "buif" or image.size == 0:
        raise InputError(
            f"the image holds no real numbers ({image.dtype}, {image.shape}); give an array of pixels"
        )


def sample_values(image: np.ndarray) -> np.ndarray:
    """Finite pixels from all over the image, one per row."""
    step = max(1, round((image[..., 0].size / SAMPLE) ** (1 / (image.ndim - 1))))
    values = image[(np.s_[::step],) * (image.ndim - 1)].reshape(-1, image.shape[-1]).astype(float)
    values = values[np.isfinite(values.sum(axis=1))]
    return values if len(values) else np.zeros((1, image.shape[-1]))


def value_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's low end and span, deaf to a few outliers."""
    low, high = np.percentile(values, [0.1, 99.9], axis=0)
    span = np.where(high > low, high - low, np.ptp(values, axis=0))
    return low, np.where(span > 0, span, 1)


def to_screen(image: np.ndarray) -> np.ndarray:
    """8-bit RGB to look at: the first three channels, stretched unless they are 8-bit already."""
    image = image[..., :3]
    if image.dtype != np.uint8:
        low, span = value_range(sample_values(image).reshape(-1, 1))
        scaled = np.nan_to_num((image - np.float32(low[0])) * np.float32(255 / span[0]), copy=False)
        image = scaled.clip(0, 255, out=scaled).round().astype(np.uint8)
    return image if image.shape[-1] == 3 else image[..., [0, -1, 0]]
