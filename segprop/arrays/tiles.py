"""Cut a large picture into tiles that overlap, so that a filter gives each the values of the whole."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

Box = tuple[slice, ...]


class Tile(NamedTuple):
    core: Box
    """The pixels that this tile answers for."""
    window: Box
    """The core, with its halo."""
    inner: Box
    """Where the core lies within the window."""


def tiles(shape: Sequence[int], pixels: int, halos: Sequence[int]) -> Iterator[Tile]:
    """Cores of about equal size, with at most that many pixels."""
    counts = [1] * len(shape)
    while math.prod(shape) > pixels * math.prod(counts):
        counts[max(range(len(shape)), key=lambda axis: shape[axis] / counts[axis] / (halos[axis] + 1))] += 1
    cuts = [
        [side * step // count for step in range(count + 1)] for side, count in zip(shape, counts, strict=True)
    ]
    for spans in product(*map(pairwise, cuts)):
        core = tuple(slice(*span) for span in spans)
        window = widened(core, halos, shape)
        yield Tile(core, window, relative(core, window))


def widened(box: Box, margins: Sequence[int], shape: Sequence[int]) -> Box:
    return tuple(
        slice(max(span.start - margin, 0), min(span.stop + margin, side))
        for span, margin, side in zip(box, margins, shape, strict=True)
    )


def relative(box: Box, window: Box) -> Box:
    """Where a box lies within a window that holds it."""
    return tuple(
        slice(own.start - wide.start, own.stop - wide.start) for own, wide in zip(box, window, strict=True)
    )
