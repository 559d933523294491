"""Clumps with an object wider than a tile can see. Each is parted again, whole, in blocks if it is large."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segprop.analysis.objects.find import Parting
from segprop.analysis.objects.shards import SIGHTS, WINDOW_PIXELS, Shards, keys_of
from segprop.analysis.objects.stitch import Stitched
from segprop.core.arrays.tiles import Span, regular_boxes, shape_of, widened

MARGIN = 8  # blocks of ground around a clump
SOLID = 0.75  # of an object lies in blocks that it fills, if it is large and thick enough to be seen in them
LEAST_WIDTH = 4  # blocks; nothing thinner is that solid
CHUNK = {2: 1024, 3: 128}  # pixels along each side of what is read at a time

Read = Callable[[Span], np.ndarray]


class Clump(NamedTuple):
    rank: int
    """Of its class."""
    window: Span
    block: np.ndarray
    """Its sides in pixels."""
    members: np.ndarray
    """Its objects, as the tiles found them."""
    sizes: np.ndarray


class Parted(NamedTuple):
    numbers: np.ndarray
    """Each block's new object, from 1."""
    keys: np.ndarray
    sizes: np.ndarray
    replaced: np.ndarray
    """Which members. Cells and fibres that are too fine for the blocks stay as the tiles found them."""


def wide_clumps(
    found: Stitched, shape: Sequence[int], sides: Sequence[int], spacing: Sequence[float]
) -> Iterator[Clump]:
    """Those that lie in more than one tile of these `sides`."""
    tally = found.tally
    spans = (tally.stops - tally.starts).clip(0)
    is_wide = (spans * spacing > SIGHTS[len(shape)][-1]).any(axis=1)
    order = np.argsort(found.clumps, kind="stable")
    ascending = found.clumps[order]
    for clump in np.unique(found.clumps[is_wide]):
        members = order[slice(*np.searchsorted(ascending, [clump, clump + 1]))]
        start, stop = tally.starts[members].min(axis=0), tally.stops[members].max(axis=0)
        block = np.ones(len(shape), int)
        while math.prod((stop - start) / block + 2 * MARGIN) > WINDOW_PIXELS:
            block[np.argmin(np.where(stop - start > block, block * spacing, np.inf))] += 1
        widths = (tally.sizes[members] / block.prod() / (spans[members] / block).max(axis=1).clip(1)) ** (
            1 / (len(shape) - 1)
        )
        is_seen = block.max() == 1 or widths[is_wide[members]].max() >= LEAST_WIDTH
        if is_seen and (start // sides < (stop - 1) // sides).any():
            window = widened(
                tuple(map(slice, start.tolist(), stop.tolist())), (MARGIN * block).tolist(), shape
            )
            yield Clump(
                int(found.keys[members[0]]) // math.prod(shape), window, block, members, tally.sizes[members]
            )


def part_clump(
    clump: Clump,
    read_members: Read,
    read: Read,
    read_pixels: Read,
    shape: Sequence[int],
    class_id: int,
    parting: Parting,
) -> Parted:
    """`read_members` counts the clump's members from 1, and `read` gives the classes."""
    area = int(clump.block.prod())
    most, least = _in_blocks(clump, read_members, np.max, np.min)
    filled = np.bincount(most[most == least], minlength=len(clump.members) + 1)[1:]
    replaced = filled * area >= SOLID * clump.sizes
    own = np.r_[False, replaced][most]
    if area == 1:
        classes, pixels = read(clump.window), read_pixels(clump.window)
        pieces = parting.split(classes == class_id, class_id, pixels, classes)
        numbers = pieces.numbers * own
    else:
        (classes,), (pixels,) = _in_blocks(clump, read, np.max), _in_blocks(clump, read_pixels, np.mean)
        spacing = clump.block * (parting.spacing or 1)
        usual = parting.usual[class_id]._replace(size=parting.usual[class_id].size / area)
        pieces = replace(parting, spacing=spacing.tolist(), usual={class_id: usual}).split(
            own, class_id, pixels, classes
        )
        # A block on the outline may show a small neighbour in place of the object.
        numbers = pieces.numbers[
            tuple(ndimage.distance_transform_edt(~own, return_distances=False, return_indices=True))
        ]
    present, numbers = np.unique(np.pad(numbers.ravel(), (1, 0)), return_inverse=True)
    places = pieces.anchors[present[1:]] * clump.block + [span.start for span in clump.window]
    keys = keys_of(places, clump.rank, shape)
    return Parted(
        numbers[1:].reshape(own.shape).astype(np.uint32), keys, pieces.sizes[present[1:]] * area, replaced
    )


def laid_over(shards: Shards, core: Span, objects: np.ndarray, clump: Clump, parted: Parted) -> Shards:
    """The pieces of a tile's `core`, with those of a clump in place of the `objects` that they replace."""
    is_replaced = np.r_[False, np.isin(objects, clump.members[parted.replaced])]
    where = np.nonzero(np.pad(is_replaced, (0, len(shards.keys) - len(objects)))[shards.numbers])
    blocks = (
        (at + span.start - wide.start) // side
        for at, span, wide, side in zip(where, core, clump.window, clump.block, strict=True)
    )
    numbers = shards.numbers.copy()
    numbers[where] = len(shards.keys) + parted.numbers[tuple(blocks)]
    keys = np.r_[shards.keys, parted.keys]
    return Shards(numbers, keys, np.r_[shards.sizes, parted.sizes], np.arange(len(keys)))


def _in_blocks(clump: Clump, read: Read, *reductions: Callable) -> list[np.ndarray]:
    """Each reduction of each block of the window, of which only a little is held at a time."""
    block, shape, found = clump.block.tolist(), shape_of(clump.window), list[np.ndarray]()
    counts = [-(-side // step) for side, step in zip(shape, block, strict=True)]
    for box in regular_boxes(counts, [-(-CHUNK[len(shape)] // step) for step in block]):
        values = read(
            tuple(
                slice(wide.start + span.start * step, min(wide.start + span.stop * step, wide.stop))
                for span, wide, step in zip(box, clump.window, block, strict=True)
            )
        )
        rest = values.shape[len(shape) :]
        padding = [(0, -side % step) for side, step in zip(values.shape, block, strict=False)]
        blocks = np.pad(values, padding + [(0, 0)] * len(rest), "edge").reshape(
            *np.ravel([shape_of(box), block], "F"), *rest
        )
        reduced = [each(blocks, axis=tuple(range(1, 2 * len(shape), 2))) for each in reductions]
        found = found or [np.empty((*counts, *rest), each.dtype) for each in reduced]
        for all_blocks, some in zip(found, reduced, strict=True):
            all_blocks[box] = some
    return found
