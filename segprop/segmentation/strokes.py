"""Strokes as a short list of pixels, which is all that later steps need of a large, mostly empty array."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.arrays.ids import as_ids, check_class_count


@dataclass(frozen=True)
class Strokes:
    where: np.ndarray
    """Coordinates, a column per marked pixel."""
    places: np.ndarray
    """Each marked pixel's place in `classes`."""
    classes: np.ndarray

    @classmethod
    def from_array(cls, scribbles: np.ndarray) -> "Strokes":
        flat = np.flatnonzero(scribbles != 0)
        classes, places = np.unique(as_ids(scribbles.ravel()[flat]), return_inverse=True)
        check_class_count(len(classes))
        return cls(np.array(np.unravel_index(flat, scribbles.shape)), places, classes)

    def in_blocks(self, factors: tuple[int, ...]) -> "Strokes":
        """The same strokes on a coarser grid. None is lost, however thin."""
        return Strokes(self.where // np.array(factors)[:, None], self.places, self.classes)

    def count(self, groups: np.ndarray, size: int) -> sparse.csr_array:
        """Marked pixels by group and class, given each one's group."""
        return sparse.csr_array((np.ones(len(groups)), (groups, self.places)), (size, len(self.classes)))
