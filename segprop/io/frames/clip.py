"""What every source of frames has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.core.limits import describe_shape


@dataclass(frozen=True)
class Timing:
    times: Sequence[float]
    """Of each frame, from the first."""
    unit: str = "s"


class Clip(Sequence[np.ndarray]):
    """Each frame's pixels, with channels last. `files` has the file that each lies in."""

    timing: Timing | None = None
    rate: float | None = None
    """Frames a second, if it is made to be played."""
    aspect = Fraction(1)
    """A pixel's width over its height, as players stretch it."""
    masks_name: str | None = None
    """Of one file like itself, if its masks go back as that."""
    decoder = ""
    """The version of a library that only this kind needs."""

    def __init__(self, path: Path, files: list[Path], ids: list[str] | None = None) -> None:
        self.path, self.files = path, files
        self.ids = ids or [f"{index:05}" for index in range(len(files))]
        self._sample: tuple[int, Image] | None = None

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: Any) -> Any:
        return self.photo(range(len(self))[index]).pixels

    def photo(self, index: int) -> Image:
        """It must be like the first that was read."""
        photo = self._read(index)
        self._sample = self._sample or (index, photo)
        other, sample = self._sample
        if photo.pixels.shape == (*sample.shape, 1) and sample.pixels.shape[-1] == 3:
            # Programs that shrink files save a frame without colour as grey.
            photo = replace(photo, pixels=photo.pixels.repeat(3, axis=-1))
        for describe, quality in ((_size, "size"), (_kind, "format")):
            if describe(photo) != describe(sample):
                raise InputError(
                    f"{self.describe(index)}: it is {describe(photo)}, but frame {self.ids[other]} is "
                    f"{describe(sample)}; give frames of one {quality}"
                )
        return photo

    @property
    def sample(self) -> Image:
        """A frame that stands for all, in its size, pixel size and colour profile."""
        return self._sample[1] if self._sample else self.photo(0)

    def describe(self, index: int) -> str:
        return f"{self.path}, frame {self.ids[index]}"

    def place_of(self, frame: str) -> int:
        """From its name, or else its number."""
        if frame in self.ids:
            return self.ids.index(frame)
        if not (frame.isdecimal() and len(frame) < 10 and int(frame) < len(self)):
            raise InputError(f"{self.path}: it has no frame {frame}; choose from 0 to {len(self) - 1}")
        return int(frame)

    def file_name(self, index: int) -> str:
        """What the frame is called as a picture of its own."""
        return f"{self.ids[index]}.png"

    def close(self) -> None:
        """Let go of any open file."""

    @abstractmethod
    def _read(self, index: int) -> Image: ...


def _size(photo: Image) -> str:
    return describe_shape(photo.shape)


def _kind(photo: Image) -> str:
    return f"{photo.pixels.dtype.name} in {photo.pixels.shape[-1]} channel(s)"
