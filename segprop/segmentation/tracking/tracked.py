"""One finished frame."""

from collections.abc import Callable
from dataclasses import dataclass

from segprop.segmentation.result import Result


@dataclass(frozen=True)
class Tracked:
    index: int
    result: Callable[[], Result]
    """Worked out when it is first asked for, so that a frame which is passed over costs little."""
    checkpoint: Callable[[], bytes]
    """From which the frames after this one can be worked out again."""

    @property
    def doubt(self) -> float:
        return self.result().doubt
