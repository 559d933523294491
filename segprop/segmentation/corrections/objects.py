"""The objects of an earlier mask stay apart, and follow its corrections."""

import numpy as np
import scipy

from segprop.core.annotations import OBJECT, Annotations
from segprop.core.arrays.tiles import widened
from segprop.core.objects import Object, Objects
from segprop.io.runs import find_runs
from segprop.segmentation.engines.probabilities import ProbabilityMap


def carry_objects(annotations: Annotations, solved: ProbabilityMap) -> Objects:
    """An object loses what was taken from it, gains what was added beside it, and is two once it is cut."""
    numbers, column = annotations.mask_objects, annotations.column(OBJECT)
    assert numbers is not None
    inside = solved.spread(solved.table.winners) == column
    touching, members = np.ones((3,) * numbers.ndim), []
    dense = np.searchsorted(np.union1d(find_runs(numbers.ravel())[2], 0), numbers).astype(np.int32)
    kept = _grown(dense * inside, inside, touching)
    for number, box in enumerate(scipy.ndimage.find_objects(np.where(inside, kept, dense)), 1):
        if box is None or not (own := kept[box] == number).any():
            continue
        pieces, count = scipy.ndimage.label(own, touching)
        is_cut = count > 1 and count > scipy.ndimage.label(dense[box] == number, touching)[1]
        parts = [pieces == piece for piece in range(1, count + 1)] if is_cut else [own]
        members += [Object.within(OBJECT, box, part) for part in parts]
    return Objects(numbers.shape, tuple(members))


def _grown(numbers: np.ndarray, inside: np.ndarray, touching: np.ndarray) -> np.ndarray:
    """Each added patch joins the object that it borders most. One that borders none is a new object."""
    patches, newest = scipy.ndimage.label(inside & (numbers == 0), touching)[0], int(numbers.max())
    for patch, box in enumerate(scipy.ndimage.find_objects(patches), 1):
        window = widened(box, [1] * numbers.ndim, numbers.shape)
        own = patches[window] == patch
        beside = numbers[window][scipy.ndimage.binary_dilation(own, touching)]
        newest += not beside.any()
        numbers[window][own] = np.bincount(beside[beside > 0]).argmax() if beside.any() else newest
    return numbers
