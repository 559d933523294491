"""One picture, and whatever has been worked out about it that does not depend on strokes."""

import os
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from segprop.core.arguments import as_array
from segprop.core.arrays.resample import resample_window
from segprop.core.axes import check_spacing
from segprop.features.backbone import COLOUR_ONLY, PATCHES, SAM, describe, load_backbone
from segprop.features.grid import Grid
from segprop.features.learnt import check_learnt
from segprop.features.sam_network import load_sam
from segprop.features.transform import Features, FeatureTransform

FeatureChoice = str | os.PathLike[str] | np.ndarray


class Picture:
    def __init__(
        self,
        pixels: np.ndarray,
        features: FeatureChoice = COLOUR_ONLY,
        spacing: Sequence[float] | None = None,
        patches: int = PATCHES,
    ) -> None:
        """`pixels` have their channels last. A backbone sees them as so many `patches`."""
        self.pixels, self.shape = pixels, pixels.shape[:-1]
        self.spacing = check_spacing(spacing, len(self.shape))
        self.grid = Grid.fit(self.shape, self.spacing)
        self._choice, self._patches = features, patches
        self._learnt: np.ndarray | None = None

    @property
    def learnt(self) -> np.ndarray | None:
        """Not a `cached_property`, whose one lock in Python 3.11 would hold up every other picture."""
        if self._learnt is None:
            self._learnt = self._describe()
        return self._learnt

    def _describe(self) -> np.ndarray | None:
        if not isinstance(self._choice, str | os.PathLike):
            return check_learnt(
                as_array("features", self._choice, "a name such as 'dinov2', or an array"), len(self.shape)
            )
        if self._choice == COLOUR_ONLY:
            return None
        return describe(self.grid.shrink(self.pixels), os.fspath(self._choice), self._patches)

    @cached_property
    def features(self) -> Features:
        """On the working grid, by a transform fitted to this picture."""
        return self.features_on(self.grid)

    def features_on(self, grid: Grid, like: FeatureTransform | None = None) -> Features:
        return Features.of(self.pixels, grid, self.learnt, like)

    def on_grid(self) -> "Picture":
        """With the working grid's blocks for its pixels."""
        if self.grid.is_full:
            return self
        spacing = np.multiply(self.grid.factors, self.spacing).tolist()
        return Picture(self.grid.shrink(self.pixels), self._choice, spacing, self._patches)

    def crop(self, window: tuple[slice, ...]) -> "Picture":
        """A part, with this picture's learnt features, which are too slow to work out again."""
        pixels = self.pixels[window]
        if (learnt := self.learnt) is None:
            return Picture(pixels, COLOUR_ONLY, self.spacing)
        return Picture(pixels, resample_window(learnt, window, self.shape), self.spacing)


def load_networks(features: str) -> None:
    if features == SAM:
        load_sam()
    if features != COLOUR_ONLY:
        load_backbone(features)
