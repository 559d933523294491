"""One frame, seen more coarsely than a photo, since there are many, and what is remembered of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from segprop.core.arrays.matrices import row_sums
from segprop.features.superpixel_features import SMOOTH, colour_appearance, measure_superpixels
from segprop.features.transform import Features
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.features import PictureFeatures

APPEARANCE = {"lightness": 0.055, "chroma": 0.25, "hue": 13, "texture": 0.55, "near_texture": 0.55}
TEXTURES = "texture", "near_texture"


class Frame:
    """An exposure is the factor on its pixels' values, beside the first marked frame's."""

    def __init__(
        self, features: Features, blocks: np.ndarray, detail: float, learnt: np.ndarray | None = None
    ) -> None:
        """`blocks` are its pixels on the grid, and `detail` scales the number of its superpixels."""
        self.features, self._blocks, self._colours = features, blocks, {1.0: features.colours}
        self.measures = measure_superpixels(features.colours, features.grid.scale, detail)
        self.superpixels, self._learnt = self.measures.superpixels, learnt

    @cached_property
    def engine(self) -> SuperpixelEngine:
        return build_engine("superpixels", self, measures=self.measures)

    @cached_property
    def as_picture(self) -> PictureFeatures:
        return PictureFeatures(self.engine.model)

    @cached_property
    def learnt(self) -> np.ndarray:
        """A unit vector for each superpixel. It is empty if the frame has no learnt features."""
        if self._learnt is None:
            return np.empty((len(self.superpixels.sizes), 0), np.float32)
        lengths = np.linalg.norm(pooled := self.superpixels.pool(self._learnt), axis=1, keepdims=True)
        return (pooled / np.where(lengths, lengths, 1)).astype(np.float32)

    @cached_property
    def brightness(self) -> np.ndarray:
        """Of each block, in a flat row."""
        rows = self._blocks.reshape(-1, self._blocks.shape[-1]).astype(np.float32)
        return np.nan_to_num(row_sums(rows), posinf=0, neginf=0)

    def colours(self, exposure: float) -> np.ndarray:
        """As they would be in the first marked frame's light."""
        if exposure not in self._colours:
            self._colours[exposure] = self.features.transform(
                self._blocks / exposure, self.features.grid.scale
            )
        return self._colours[exposure]

    def appearance(self, exposure: float) -> np.ndarray:
        """A row per superpixel, comparable from frame to frame."""
        appearance = self.measures.appearance
        if exposure != 1:
            means = self.superpixels.means(self.colours(exposure))
            contrast = (means[:, 0].std() + 1) / (self.measures.colours[:, 0].std() + 1)
            appearance = colour_appearance(means) | {
                name: np.log((np.exp(appearance[name]) - SMOOTH) * contrast + SMOOTH) for name in TEXTURES
            }
        return np.hstack([gain * appearance[name] for name, gain in APPEARANCE.items()], dtype=np.float32)


class Seen(NamedTuple):
    """A frame that has been solved. The first seven have a row per superpixel."""

    appearance: np.ndarray
    learnt: np.ndarray
    sizes: np.ndarray
    shares: np.ndarray
    mended: np.ndarray
    """The part of the shares that goes back to a correction."""
    is_marked_ground: np.ndarray
    positions: np.ndarray
    """Where they would be by now, had each moved with its class."""
    exposure: np.ndarray
    age: np.ndarray
    """In frames since a marked one."""
    colours: np.ndarray
    brightness: np.ndarray
    superpixels: np.ndarray
    marks: np.ndarray
    """These four are on the grid. They are for the flow, so only the last frame keeps them."""

    def moved(self, shifts: np.ndarray) -> "Seen":
        positions, dropped = self.positions + self.shares @ shifts, np.empty(0)
        return self._replace(
            positions=positions, colours=dropped, brightness=dropped, superpixels=dropped, marks=dropped
        )
