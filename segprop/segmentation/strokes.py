"""Strokes as a short list of pixels, which is all that later steps need of a large, mostly empty array."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.errors import InputError
from segprop.limits import MAX_CLASSES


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


def as_ids(values: np.ndarray) -> np.ndarray:
    kind = values.dtype.kind
    if kind not in "buif" or (kind == "f" and not ((values == np.rint(values)) & (values < 2**63)).all()):
        raise InputError("class ids must be whole numbers; save them as integers")
    if values.min(initial=0) < 0:
        raise InputError("class ids cannot be negative; use 0 for unmarked pixels and ids from 1")
    return values if kind in "ui" else values.astype(np.min_scalar_type(int(values.max(initial=0))))


def check_class_count(count: int) -> None:
    if count == 0:
        raise InputError("there are no strokes; paint at least two classes, such as object and background")
    if count == 1:
        raise InputError("only one class is marked; add a stroke of another, such as the background")
    if count > MAX_CLASSES:
        raise InputError(f"{count:,} classes is past the limit of {MAX_CLASSES:,}; mark fewer at a time")
