"""Connected pixels. `scipy.ndimage` takes longer to import than a photo does to segment."""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def number_blobs(found: np.ndarray, corners: bool = False) -> np.ndarray:
    """As `ndimage.label`: pixels that share a side, or a corner, have one number from 1. The rest have 0."""
    padded = np.zeros(np.add(found.shape, 1), bool)  # so that no run, and no step, wraps around
    padded[inner := (np.s_[1:],) * found.ndim] = found
    flat = padded.ravel()
    bounds, pairs = np.flatnonzero(flat[1:] != flat[:-1]) + 1, []  # of runs; the odd ones are found
    steps = (
        np.array([*product((-1, 0, 1), repeat=found.ndim)]) @ padded.strides if corners else padded.strides
    )
    for step in (step for step in steps if step > 1):
        both = flat[step:] & flat[:-step]
        meet = np.flatnonzero(both[1:] > both[:-1]) + 1
        pairs.append(bounds.searchsorted([meet, meet + step], side="right") // 2)
    ends = np.hstack(pairs)
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(bounds) // 2 + 1,) * 2)
    numbers = np.zeros(len(bounds) + 1, np.int32)
    numbers[1::2] = connected_components(links, directed=False)[1][: len(numbers) // 2] + 1
    return numbers.repeat(np.diff(bounds, prepend=0, append=flat.size)).reshape(padded.shape)[inner]
