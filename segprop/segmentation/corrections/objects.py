"""The objects of an earlier mask stay apart, and follow its corrections."""

import numpy as np
import scipy

from segprop.core.annotations import OBJECT, Annotations
from segprop.core.arrays.tiles import widened
from segprop.core.objects import Object, Objects
from segprop.io.runs import find_runs
from segprop.segmentation.engines.probabilities import ProbabilityMap


def carry_objects(annotations: Annotations, solved: ProbabilityMap) -> Objects:
    """An object loses what was taken from it, gains what was added beside it, and is two once it is cut.

    It keeps its number, as does the largest part of one that is cut.
    """
    numbers, column = annotations.mask_objects, annotations.column(OBJECT)
    assert numbers is not None
    inside = solved.spread(solved.table.winners) == column
    touching, members, added = np.ones((3,) * numbers.ndim), [], []
    present = np.union1d(find_runs(numbers.ravel())[2], np.zeros(1, numbers.dtype))
    dense = np.searchsorted(present, numbers).astype(np.int32)
    kept = _grown(dense * inside, inside, touching, len(present) - 1)
    for rank, box in enumerate(scipy.ndimage.find_objects(np.where(inside, kept, dense)), 1):
        if box is None or not (own := kept[box] == rank).any():
            continue
        pieces, count = scipy.ndimage.label(own, touching)
        is_cut = count > 1 and count > scipy.ndimage.label(dense[box] == rank, touching)[1]
        parts = [pieces == piece for piece in range(1, count + 1)] if is_cut else [own]
        largest, *others = sorted(parts, key=np.count_nonzero, reverse=True)
        members.append(Object.within(OBJECT, box, largest, int(present[rank]) if rank < len(present) else 0))
        added += [Object.within(OBJECT, box, part) for part in others]
    return Objects(numbers.shape, (*members, *added), int(present[-1]))


def _grown(numbers: np.ndarray, inside: np.ndarray, touching: np.ndarray, newest: int) -> np.ndarray:
    """Each added patch joins the object that it borders most. Any other is numbered after `newest`."""
    patches = scipy.ndimage.label(inside & (numbers == 0), touching)[0]
    for patch, box in enumerate(scipy.ndimage.find_objects(patches), 1):
        window = widened(box, [1] * numbers.ndim, numbers.shape)
        own = patches[window] == patch
        beside = numbers[window][scipy.ndimage.binary_dilation(own, touching)]
        newest += not beside.any()
        numbers[window][own] = np.bincount(beside[beside > 0]).argmax() if beside.any() else newest
    return numbers
