"""From pixels to the features that every graph is built on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Protocol

import numpy as np

from segprop.core.arrays.banded import filtered, gaussian
from segprop.core.arrays.lattice import ravel
from segprop.features.channels import ColourSpace
from segprop.features.grid import Grid
from segprop.features.noise import blur_for

TRUNCATE = 4  # deviations


@dataclass(frozen=True)
class FeatureTransform:
    """Fitted to one picture, it applies to any other with the same channels, or to a part of one."""

    space: ColourSpace
    blur: float

    @classmethod
    def fit_apply(
        cls, image: np.ndarray, scale: np.ndarray, like: "FeatureTransform | None" = None
    ) -> tuple["FeatureTransform", np.ndarray]:
        """The transform, and the colours of `image`, which fitting needs anyway.

        Fitted `like` another, it gives colours that can be compared with that one's.
        """
        space = like.space.for_range_of(image) if like else ColourSpace.fit(image)
        colours = space(image)
        transform = cls(space, blur_for(colours[0]))
        return transform, transform._denoise(colours, scale)

    def __call__(self, image: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Channels come in last and go out first. `scale` is in proportion to pixels per unit of length."""
        return self._denoise(self.space(image), scale)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain numbers, for `np.savez`."""
        known = {name: value for name, value in asdict(self.space).items() if value is not None}
        return known | {"blur": np.array(self.blur)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "FeatureTransform":
        space = ColourSpace(arrays["channels"], arrays["low"], arrays["span"], arrays.get("rotation"))
        return cls(space, float(arrays["blur"]))

    def _denoise(self, colours: np.ndarray, scale: np.ndarray) -> np.ndarray:
        sigmas = self.blur * scale / scale.max()
        return filtered(colours, [gaussian(sigma, TRUNCATE) for sigma in sigmas]) if self.blur else colours


@dataclass(frozen=True)
class Features:
    """One picture, transformed."""

    pixels: np.ndarray
    """As they came, with channels last."""
    grid: Grid
    transform: FeatureTransform
    colours: np.ndarray
    """On the grid, with channels first."""
    learnt: np.ndarray | None = None
    """A network's features, or the user's own. They cover the picture at any resolution, channels last."""

    @classmethod
    def of(
        cls,
        pixels: np.ndarray,
        grid: Grid,
        learnt: np.ndarray | None = None,
        like: FeatureTransform | None = None,
    ) -> "Features":
        return cls(pixels, grid, *FeatureTransform.fit_apply(grid.shrink(pixels), grid.scale, like), learnt)

    def colours_at(self, where: np.ndarray) -> np.ndarray:
        """Of single pixels at full resolution, which is too large to transform whole."""
        if self.pixels.flags.c_contiguous:  # several times faster, where it takes no copy
            rows = self.pixels.reshape(-1, self.pixels.shape[-1])
            return self.transform.space(rows.take(ravel(where, self.grid.full_shape), 0))
        return self.transform.space(self.pixels[tuple(where)])


class HasFeatures(Protocol):
    """A picture or a frame. Its features may be worked out only when they are asked for."""

    @property
    def features(self) -> Features: ...
