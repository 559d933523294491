"""The working grid: the image itself, or blocks of its pixels when it is large."""

import math
from dataclasses import dataclass

import numpy as np

from segprop.core.arrays.lattice import enlarge
from segprop.core.arrays.matrices import FEW_COLUMNS
from segprop.core.arrays.threads import in_strips

WORKING_PIXELS = 520_000
REFERENCE_PIXELS = 481 * 321  # lengths in the code are pixels of a photo of this size
SMALLEST_UNIT = 0.7  # or filters would be narrower than a pixel
GROWTH = 1.02


@dataclass(frozen=True)
class Grid:
    full_shape: tuple[int, ...]
    factors: tuple[int, ...]
    """Pixels per block, along each axis."""
    spacing: tuple[float, ...]
    """The sides of an image pixel."""

    @classmethod
    def whole(cls, shape: tuple[int, ...], spacing: tuple[float, ...]) -> "Grid":
        return cls(shape, (1,) * len(shape), spacing)

    @classmethod
    def fit(cls, shape: tuple[int, ...], spacing: tuple[float, ...], most: int | None = None) -> "Grid":
        """The finest grid of near-cubic blocks that has few enough of them."""
        side = min(spacing)
        while True:
            grid = cls(shape, tuple(max(1, round(side / step)) for step in spacing), spacing)
            if math.prod(grid.shape) <= (most or WORKING_PIXELS):
                return grid
            side *= GROWTH

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(-(-side // factor) for side, factor in zip(self.full_shape, self.factors, strict=True))

    @property
    def is_full(self) -> bool:
        return self.shape == self.full_shape

    @property
    def scale(self) -> np.ndarray:
        """Blocks per reference pixel along each axis, so that filters grow with the picture."""
        steps = np.multiply(self.factors, self.spacing)
        steps = steps / steps.min()
        unit = (np.prod(steps * self.shape) / REFERENCE_PIXELS) ** (1 / len(steps))
        return max(unit, SMALLEST_UNIT) / steps

    def shrink(self, image: np.ndarray) -> np.ndarray:
        """The mean of each block. Channels are last."""
        if max(self.factors) == 1:
            return image
        means, rows = (
            np.empty((*self.shape, image.shape[-1]), np.result_type(image, np.float32)),
            self.factors[0],
        )
        last = (*[1] * (len(self.factors) - 1), self.factors[-1])
        # NumPy is slow along short rows, so a few channels are taken one by one.
        channels: list = [*range(image.shape[-1])] if image.shape[-1] <= FEW_COLUMNS else [np.s_[:]]

        def fill(strip: slice) -> None:
            lines = _block_means(image[strip.start * rows : strip.stop * rows], self.factors[:-1])
            for chosen in channels:
                means[strip, ..., chosen] = _block_means(lines[..., chosen], last)

        in_strips(fill, means)
        return means

    def enlarge(self, blocks: np.ndarray) -> np.ndarray:
        return enlarge(blocks, self.factors, self.full_shape)


def _block_means(image: np.ndarray, factors: tuple[int, ...]) -> np.ndarray:
    for axis, factor in enumerate(factors):
        if factor > 1:
            slices = np.moveaxis(image, axis, 0)
            total = slices[::factor].astype(np.result_type(image, np.float32))
            with np.errstate(invalid="ignore", over="ignore"):
                for part in (slices[start::factor] for start in range(1, factor)):
                    total[: len(part)] += part
            total[:-1] /= factor
            total[-1] /= len(slices) - (len(total) - 1) * factor
            image = np.moveaxis(total, 0, axis)
    return image
