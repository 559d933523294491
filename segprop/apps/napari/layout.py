"""What each axis of a layer means, and how one frame is cut from its array or put into it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# By the number of axes, the likeliest first. The colours of an RGB layer are no axis to napari.
MEANINGS = {
    2: {"YX": "Picture"},
    3: {"CYX": "Channels", "ZYX": "Stack", "TYX": "Time series"},
    4: {
        "CZYX": "Channels of a stack",
        "ZCYX": "Stack of channels",
        "TCYX": "Series of channels",
        "TZYX": "Series of stacks",
    },
    5: {"TCZYX": "Series of stacks", "TZCYX": "Series of stacks"},
}
LETTERS = {"t": "T", "time": "T", "frame": "T", "z": "Z", "depth": "Z", "c": "C", "channel": "C"}
MOST_CHANNELS = 4  # of an axis that has no name


def meanings(ndim: int, rgb: bool) -> dict[str, str]:
    return {axes: words for axes, words in MEANINGS.get(ndim, {}).items() if not (rgb and "C" in axes)}


def guess_axes(shape: Sequence[int], rgb: bool, names: Sequence[str]) -> str:
    """By the axes' names. Failing those, a short axis is channels, colour is a video, and grey a stack."""
    letters = [LETTERS.get(name.lower()) for name in names]

    def likelihood(axes: str) -> tuple[int, bool, bool]:
        named = sum(own == letter for own, letter in zip(axes, letters, strict=True))
        channels = shape[axes.index("C")] if "C" in axes else 1
        return named, channels <= MOST_CHANNELS, rgb and "T" in axes

    return max(meanings(len(shape), rgb), key=likelihood, default="")


@dataclass(frozen=True)
class LayerAxes:
    axes: str
    shape: tuple[int, ...]

    @property
    def frames(self) -> int:
        return self.shape[0] if "T" in self.axes else 1

    @property
    def space(self) -> list[int]:
        """The axes that a frame is solved along. A stack of one slice is a flat picture."""
        pairs = enumerate(zip(self.axes, self.shape, strict=True))
        return [axis for axis, (letter, side) in pairs if letter in "YX" or (letter == "Z" and side > 1)]

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.space)

    @property
    def frame_size(self) -> int:
        return math.prod(self.frame_shape)

    @property
    def channels(self) -> int:
        return self.shape[self.axes.index("C")] if "C" in self.axes else 1

    def cut(self, data: Any, frame: int) -> np.ndarray:
        """With its channels last, and no alpha. Of a Dask or Zarr array, only this frame is read."""
        part = np.asarray(data[frame] if "T" in self.axes else data[...])
        if "C" in self.axes:
            return self._channels_last(part).reshape(*self.frame_shape, -1)
        return part.reshape(*self.frame_shape, -1)[..., :3]

    def put(self, mask: np.ndarray, frame: int, labels: np.ndarray) -> None:
        """Every channel gets the same labels."""
        part = mask[frame] if "T" in self.axes else mask
        part = self._channels_last(part) if "C" in self.axes else part[..., None]
        part[...] = labels[..., None]

    def _channels_last(self, part: np.ndarray) -> np.ndarray:
        return np.moveaxis(part, self.axes.removeprefix("T").index("C"), -1)
