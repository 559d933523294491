"""Part touching objects: cut the mask into basins, and join those that no border runs between."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from skimage import measure

from segprop.analysis.objects.basins import Basins, find_basins
from segprop.analysis.objects.borders import judges
from segprop.analysis.objects.merging import merge
from segprop.analysis.objects.regions import Regions
from segprop.analysis.objects.usual import Usual
from segprop.core.arrays.lattice import neighbours


class Pieces(NamedTuple):
    numbers: np.ndarray
    """From 1, and 0 for the ground."""
    anchors: np.ndarray
    """By number, the place of the piece's first peak. Pieces are numbered in the order of these."""
    sizes: np.ndarray
    """By number, with what it includes."""
    clumps: np.ndarray
    """By number, its connected part of the mask."""


def split(
    mask: np.ndarray,
    pixels: np.ndarray | None = None,
    spacing: Sequence[float] | None = None,
    adjustment: Sequence[float] = (),
    classes: np.ndarray | None = None,
    usual: Usual | None = None,
) -> Pieces:
    """`pixels` has its channels last. `classes` is the whole picture of them, if there are over two."""
    if (basins := basins_of(mask, pixels, spacing, classes)) is None:
        anchors = np.zeros((2, mask.ndim), np.intp)
        return Pieces(mask.astype(np.int32), anchors, np.array([0, mask.sum()]), np.arange(2))
    regions = Regions.of(basins)
    groups = merge(regions, judges(adjustment), usual)
    firsts = np.unique(groups, return_index=True)[1]
    numbers = np.argsort(np.argsort(firsts)).astype(np.int32)[groups]
    firsts, sizes = np.sort(firsts), np.bincount(numbers, regions.sums[0])
    return Pieces(numbers[basins.numbers] * mask, basins.anchors[firsts], sizes, basins.clumps[firsts])


def basins_of(
    mask: np.ndarray,
    pixels: np.ndarray | None,
    spacing: Sequence[float] | None,
    classes: np.ndarray | None = None,
) -> Basins | None:
    """None where there is nothing to part, or no ground to tell a scale by."""
    filled = mask if classes is None else mask | _inclusions(mask, classes)
    if filled.all() or not filled.any():
        return None
    steps = np.ones(mask.ndim) if spacing is None else np.divide(spacing, min(spacing))
    return find_basins(filled, pixels, steps, mask)


def _inclusions(mask: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Patches of other classes that the mask mostly surrounds, as a cell does its nucleus.

    The class of the largest patch is the ground, whose patches are gaps.
    """
    patches, count = measure.label(classes * ~mask, connectivity=1, return_num=True)
    balance, owners = np.zeros(count + 1), np.zeros(count + 1, classes.dtype)
    for here, there in map(neighbours, range(mask.ndim)):
        differ = patches[here] != patches[there]
        for own, beside in (here, there), (there, here):
            balance += np.bincount(patches[own][differ], 2 * mask[beside][differ] - 1, count + 1)
            owners[patches[own][differ]] = classes[own][differ]
    sizes = np.bincount(patches.ravel())
    sizes[0] = balance[0] = 0
    return ((balance > 0) & (owners != owners[sizes.argmax()]))[patches]
