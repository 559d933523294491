"""What is remembered of other frames, and the scorers that turn it into the next frame's answer."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.tracking.store import pack, unpack

MOST_KEYS = 4
Entry = TypeVar("Entry", bound=tuple)


@dataclass(frozen=True)
class Memory(Generic[Entry]):
    """Each entry is a named tuple of arrays, and stands for one frame."""

    keys: tuple[Entry, ...] = ()
    """The first marked frame and the latest ones. They do not drift."""
    recent: tuple[Entry, ...] = ()
    """Frames since the last of those."""
    lost: bool = False
    """Whether the frame before showed nothing but ground. Such frames are not remembered."""

    @property
    def last(self) -> Entry:
        return (self.recent or self.keys)[-1]

    def with_key(self, key: Entry) -> "Memory[Entry]":
        first, *later = *self.keys, key
        return Memory((first, *later[1 - MOST_KEYS :]))


class Scored(NamedTuple):
    shares: np.ndarray
    """With the classes last, and otherwise in a shape of the scorer's own."""
    memory: Memory
    mended: np.ndarray | float = 0
    """From 0 to 1: how far each row shows what was corrected on the last marked frame."""


class ClipScorer(Protocol):
    """Made once for a clip."""

    @property
    def entry(self) -> Callable[..., Any]:
        """The type of what it remembers of a frame."""

    def describe(self, picture: Picture) -> list[np.ndarray]:
        """What must be kept of a frame to come back to it without reading it again."""

    def frame(self, described: list[np.ndarray], pixels: np.ndarray) -> Any:
        """Only `solve` needs the pixels."""

    def remember(
        self, frame: Any, probabilities: np.ndarray, marks: Markers, tracked: Scored | None
    ) -> Memory:
        """A marked frame, by pixel and class. All but the first were `tracked` before their marks counted."""

    def earlier_marks(self, frame: Any, tracked: Scored, own: Markers) -> np.ndarray:
        """Where other frames' marks lie by now, as class numbers or 0. It covers the frame."""

    def score(self, frame: Any, memory: Memory) -> Scored:
        """Of the frame next to the last one in memory, on either side."""

    def solve(self, frame: Any, shares: np.ndarray) -> ProbabilityMap:
        """From shares to pixels."""


def write_checkpoint(memory: Memory) -> bytes:
    entries = *memory.keys, *memory.recent
    return pack([len(memory.keys), len(entries), memory.lost], *chain(*entries))


def read_checkpoint(contents: bytes, entry: Callable[..., Entry]) -> Memory[Entry]:
    header, *arrays = unpack(contents)
    keys, count, lost = header.tolist()
    width = len(arrays) // count
    entries = tuple(entry(*arrays[place * width : (place + 1) * width]) for place in range(count))
    return Memory(entries[:keys], entries[keys:], bool(lost))
