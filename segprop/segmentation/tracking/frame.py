"""One frame, seen more coarsely than a photo, since there are many."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from segprop.core.markers import Markers
from segprop.features.grid import Grid
from segprop.features.motion import find_flow
from segprop.features.picture import Picture
from segprop.features.transform import Features, FeatureTransform
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.engines.superpixels import SuperpixelEngine, cues_of
from segprop.segmentation.tracking.weights import COLOUR, LEARNT, Weights

LOOKS = {"lightness": 0.055, "chroma": 0.25, "hue": 13, "texture": 0.55, "near_texture": 0.55}


@dataclass(frozen=True)
class Lens:
    """How every frame of one video is seen, so that their colours compare."""

    grid: Grid
    transform: FeatureTransform
    weights: Weights

    @classmethod
    def fit(cls, picture: Picture) -> "Lens":
        weights = COLOUR if picture.learnt is None else LEARNT
        grid = Grid.fit(picture.shape, picture.spacing, weights.blocks * (len(picture.shape) - 1))
        return cls(grid, picture.features_on(grid).transform, weights)

    def __call__(self, picture: Picture) -> "Frame":
        colours = self.transform(self.grid.shrink(picture.pixels), self.grid.scale)
        return self.with_colours(picture.pixels, colours, picture.learnt)

    def with_colours(self, pixels: np.ndarray, colours: np.ndarray, learnt: np.ndarray | None) -> "Frame":
        return Frame(Features(pixels, self.grid, self.transform, colours, learnt), self.weights)


class Frame:
    def __init__(self, features: Features, weights: Weights) -> None:
        self.features, self.weights, self.cues = features, weights, cues_of(features, weights.detail)
        self.superpixels = self.cues.superpixels

    @cached_property
    def engine(self) -> SuperpixelEngine:
        return build_engine("superpixels", self, cues=self.cues)

    def refine(self, shares: np.ndarray, method: Method, converged: bool = True) -> ProbabilityMap:
        """From superpixels to pixels."""
        coarse = ProbabilityMap.from_nodes(shares, self.superpixels.index, converged)
        return self.engine.levels.refine(coarse, Markers.none(coarse.rows.ndim, coarse.class_count), method)

    def engine_with_motion(self, other: "Frame") -> SuperpixelEngine:
        """For a frame that has only its strokes to go by. What moves together tends to belong together."""
        motion = self.superpixels.means(self.flow_to(other))
        return build_engine(
            "superpixels", self, cues=replace(self.cues, looks=self.cues.looks | {"motion": motion})
        )

    @cached_property
    def looks(self) -> np.ndarray:
        """A row per superpixel, comparable from frame to frame."""
        own = np.hstack([gain * self.cues.looks[name] for name, gain in LOOKS.items()])
        if (learnt := self.features.learnt) is None:
            return own
        pooled = self.superpixels.pool(learnt)
        lengths = np.linalg.norm(pooled, axis=1, keepdims=True)
        return np.hstack(
            [self.weights.look * own, self.weights.learnt * pooled / np.where(lengths, lengths, 1)]
        )

    def flow_to(self, other: "Frame") -> np.ndarray:
        return find_flow(self.features.colours, other.features.colours)
