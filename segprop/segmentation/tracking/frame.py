"""One frame, seen more coarsely than a photo, since there are many, and what is remembered of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from segprop.features.transform import Features
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.superpixels import SuperpixelEngine, cues_of
from segprop.segmentation.tracking.settings import Settings

LOOKS = {"lightness": 0.055, "chroma": 0.25, "hue": 13, "texture": 0.55, "near_texture": 0.55}
LIT = "lightness", "chroma"  # these grow with the exposure


class Frame:
    def __init__(self, features: Features, settings: Settings) -> None:
        self.features, self._settings, self.cues = features, settings, cues_of(features, settings.detail)
        self.superpixels = self.cues.superpixels

    @cached_property
    def engine(self) -> SuperpixelEngine:
        return build_engine("superpixels", self, cues=self.cues)

    def looks(self, exposure: float) -> np.ndarray:
        """A row per superpixel, comparable from frame to frame."""
        gains = LOOKS | {name: LOOKS[name] / exposure for name in LIT}
        own = np.hstack([gain * self.cues.looks[name] for name, gain in gains.items()])
        if (learnt := self.features.learnt) is not None:
            pooled = self.superpixels.pool(learnt)
            lengths = np.linalg.norm(pooled, axis=1, keepdims=True)
            unit = pooled / np.where(lengths, lengths, 1)
            own = np.hstack([self._settings.look * own, self._settings.learnt * unit])
        return own.astype(np.float32)


class Seen(NamedTuple):
    """A frame that has been solved. The first four have a row per superpixel."""

    looks: np.ndarray
    sizes: np.ndarray
    shares: np.ndarray
    positions: np.ndarray
    """Where they would be by now, had each moved with its class."""
    exposure: np.ndarray
    """The factor on its colours, beside the first marked frame's."""
    colours: np.ndarray
    superpixels: np.ndarray
    """These two are on the grid. They are for the flow, so only the last frame keeps them."""

    def moved(self, shifts: np.ndarray) -> "Seen":
        positions, dropped = self.positions + self.shares @ shifts, np.empty(0)
        return self._replace(positions=positions, colours=dropped, superpixels=dropped)
