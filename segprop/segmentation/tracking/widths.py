"""An object that is added on a later frame has a column which earlier answers and memories lack."""

from dataclasses import replace

import numpy as np

from segprop.features.sam_video import Encoded
from segprop.segmentation.tracking.frame import Seen
from segprop.segmentation.tracking.memory import Memory

BY_OBJECT = "features", "pointers", "portraits", "shown"


def padded(shares: np.ndarray, count: int) -> np.ndarray:
    missing = count - shares.shape[-1]
    return np.pad(shares, [*[(0, 0)] * (shares.ndim - 1), (0, missing)]) if missing else shares


def evened(memory: Memory) -> Memory:
    """With as many columns in every entry."""
    widest = max(*memory.keys, memory.last, key=_width)
    keys, recent = (tuple(_like(each, widest) for each in own) for own in (memory.keys, memory.recent))
    return replace(memory, keys=keys, recent=recent)


def _width(entry: Seen | Encoded) -> int:
    return entry.shares.shape[-1] if isinstance(entry, Seen) else len(entry.shown)


def _like(entry: Seen | Encoded, widest: Seen | Encoded) -> Seen | Encoded:
    """SAM remembers each object on its own, so it is told again how a newcomer first looked."""
    if (own := _width(entry)) == (count := _width(widest)):
        return entry
    if isinstance(entry, Seen):
        return entry._replace(shares=padded(entry.shares, count), mended=padded(entry.mended, count))
    rows = {name: np.concatenate([getattr(entry, name), getattr(widest, name)[own:]]) for name in BY_OBJECT}
    return entry._replace(**rows)
