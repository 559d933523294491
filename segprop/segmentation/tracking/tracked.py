"""One finished frame."""

from collections.abc import Callable
from dataclasses import dataclass

from segprop.io.writer import digest
from segprop.segmentation.result import Result


@dataclass(frozen=True)
class Tracked:
    index: int
    key: str
    """With the same clip, options and classes, a frame that has the same key has the same result."""
    result: Callable[[], Result]
    """Worked out when it is first asked for, so that a frame which is passed over costs little."""


def key_of(*parts: object) -> str:
    return digest(ascii(parts).encode())[:32]
