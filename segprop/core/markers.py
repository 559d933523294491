"""Held labels as a short list of pixels: all that later steps need of a large, mostly empty array."""

from dataclasses import dataclass, replace

import numpy as np

from segprop.core.arrays.groups import number_components
from segprop.core.arrays.lattice import ravel, unravel


@dataclass(frozen=True)
class Markers:
    where: np.ndarray
    """Coordinates, with one axis per row."""
    columns: np.ndarray
    """Each marked pixel's class, as its column among the scores."""
    class_count: int

    @classmethod
    def of(cls, marks: np.ndarray, class_count: int) -> "Markers":
        """`marks` numbers the classes from 1."""
        flat = np.flatnonzero(marks != 0)
        return cls(unravel(flat, marks.shape), marks.take(flat).astype(np.intp) - 1, class_count)

    @classmethod
    def none(cls, ndim: int, class_count: int) -> "Markers":
        return cls.of(np.zeros((1,) * ndim, np.uint8), class_count)

    def __getitem__(self, chosen: np.ndarray) -> "Markers":
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # several times faster than a mask
        return replace(self, where=self.where.take(at, 1), columns=self.columns.take(at))

    def within(self, box: tuple[slice, ...]) -> np.ndarray:
        starts, stops = np.array([[[span.start] for span in box], [[span.stop] for span in box]])
        return ((self.where >= starts) & (self.where < stops)).all(axis=0)

    def in_blocks(self, factors: tuple[int, ...]) -> "Markers":
        """The same markers on a coarser grid. None is lost, however thin the stroke."""
        return self if max(factors) == 1 else replace(self, where=self.where // np.array(factors)[:, None])

    def count_by(self, index: np.ndarray) -> np.ndarray:
        """Marked pixels by group and class, where `index` gives every pixel's group."""
        cells = index.take(ravel(self.where, index.shape)).astype(np.intp) * self.class_count + self.columns
        counts = np.bincount(cells, minlength=(int(index.max()) + 1) * self.class_count)
        return counts.reshape(-1, self.class_count).astype(float)


def number_strokes(markers: Markers) -> np.ndarray:
    """For each marker, the number of its stroke: the markers of one class that touch."""
    sides = (markers.class_count, *(markers.where.max(axis=1) + 3))
    flat = np.ravel_multi_index((markers.columns, *(markers.where + 1)), sides)
    flat, ranks = np.unique(flat, return_inverse=True)
    around = np.ravel_multi_index(tuple(np.indices((3,) * len(markers.where))), sides[1:]).ravel()
    pairs = []
    for step in around[len(around) // 2 + 1 :] - around[len(around) // 2]:
        found = np.searchsorted(flat, flat + step).clip(max=len(flat) - 1)
        touching = np.flatnonzero(flat[found] == flat + step)
        pairs.append([touching, found[touching]])
    return number_components(np.hstack(pairs), len(flat))[ranks]
