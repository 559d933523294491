"""Connected pixels. `scipy.ndimage` takes longer to import than a photo does to segment."""

from itertools import product

import numpy as np

from segprop.core.arrays.groups import number_components
from segprop.core.arrays.lattice import ravel


class Blobs:
    """As `ndimage.label`: pixels that share a side, or a corner, have one number from 1. The rest have 0."""

    def __init__(self, found: np.ndarray, corners: bool = False) -> None:
        padded = np.zeros(np.add(found.shape, 1), bool)  # so that no run, and no step, wraps around
        padded[(np.s_[1:],) * found.ndim] = found
        flat, self._shape = padded.ravel(), padded.shape
        self._bounds, pairs = np.flatnonzero(flat[1:] != flat[:-1]) + 1, [np.zeros((2, 0), int)]
        """Of runs. The odd ones are found."""
        ways = [*product((-1, 0, 1), repeat=found.ndim)] if corners else np.eye(found.ndim, dtype=int)
        for step in (step for step in np.dot(ways, padded.strides) if step > 1):
            both = flat[step:] & flat[:-step]
            meet = np.flatnonzero(both[1:] > both[:-1]) + 1
            pairs.append(self._bounds.searchsorted([meet, meet + step], side="right") // 2)
        self._numbers = np.zeros(len(self._bounds) + 1, np.int32)
        self._numbers[1::2] = number_components(np.hstack(pairs), len(self._numbers) // 2) + 1
        self._lengths = np.diff(self._bounds, prepend=0, append=flat.size)

    def sizes(self) -> np.ndarray:
        """By number. That of 0 is 0."""
        return np.bincount(self._numbers[1::2], self._lengths[1::2], minlength=1)

    def at(self, where: np.ndarray) -> np.ndarray:
        return self._numbers.take(self._bounds.searchsorted(ravel(where + 1, self._shape), side="right"))

    def picture(self) -> np.ndarray:
        return self._numbers.repeat(self._lengths).reshape(self._shape)[(np.s_[1:],) * len(self._shape)]


def number_blobs(found: np.ndarray, corners: bool = False) -> np.ndarray:
    return Blobs(found, corners).picture()
