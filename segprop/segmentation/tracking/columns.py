"""What each of a tracker's columns follows: a whole class, or one object of a class."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy
from scipy import sparse

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import dilate
from segprop.core.arrays.tiles import widened
from segprop.core.objects import Object, Objects
from segprop.segmentation.engines.probabilities import ProbabilityMap, ProbabilityTable

MOST_FOLLOWED = 64  # objects; beyond that each has too few superpixels
SPECK = 0.1  # of the largest thing of its class
SAME = 0.5  # of the smaller of two shapes, which they share if they are one object


@dataclass(frozen=True)
class Columns:
    """Pictures of them count from 1. Later ones are only ever added at the end."""

    ids: tuple[int, ...]
    """Of all the clip's classes."""
    members: tuple[tuple[int, int], ...]
    """Each one's class id, and its object's number, or 0 for a whole class."""

    @classmethod
    def of_classes(cls, ids: Sequence[int], parted: Collection[int]) -> "Columns":
        """Those that are `parted` into objects have none yet."""
        return cls(tuple(ids), tuple((each, 0) for each in ids if each not in parted))

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def classes(self) -> np.ndarray:
        """From a picture of columns to one of class numbers. 0 stays 0."""
        numbers = [0, *(self.ids.index(class_id) + 1 for class_id, _ in self.members)]
        return np.array(numbers, np.min_scalar_type(len(self.ids)))

    def match(self, told: Sequence[Object], tracked: np.ndarray) -> "tuple[Columns, list[int]]":
        """The place of each: that of the object which it names, or else overlaps, or else a new one."""
        known = {member: place for place, member in enumerate(self.members, 1) if member[1]}
        places = [known.get((each.class_id, each.number), 0) for each in told]
        sizes, overlaps = _count(tracked, len(self)), np.zeros((len(told), len(self) + 1))
        for row, each in enumerate(told):
            shared, size = _count(tracked[each.box][each.mask], len(self)), np.count_nonzero(each.mask)
            fits = (shared > SAME * np.minimum(sizes, size)) & (self.classes == self._number(each.class_id))
            overlaps[row] = fits * shared / (sizes + size - shared).clip(1) * (not places[row])
        overlaps[:, places] = 0
        for row, place in zip(*scipy.optimize.linear_sum_assignment(-overlaps), strict=True):
            places[row] = int(place) if overlaps[row, place] else places[row]
        columns, named = self, max((each.number for each in told), default=0)
        for row in (row for row, place in enumerate(places) if not place):
            columns = columns._with(told[row].class_id, told[row].number, named)
            places[row] = len(columns)
        return columns, places

    def part(
        self, classes: np.ndarray, marks: Annotations, told: Sequence[tuple[Object, int]], tracked: np.ndarray
    ) -> "tuple[Columns, np.ndarray]":
        """From a marked frame's picture of class numbers to one of columns. Small objects lie in front."""
        whole = [self.members.index((each, 0)) + 1 if (each, 0) in self.members else 0 for each in self.ids]
        picture = np.where(
            self.classes[tracked] == classes, tracked, np.array([0, *whole], np.int32)[classes]
        )
        for each, place in sorted(told, key=lambda pair: -pair[0].mask.size):
            picture[each.box][each.mask & (classes[each.box] == self.classes[place])] = place
        columns = self
        for class_id in (each for each, place in zip(self.ids, whole, strict=True) if not place):
            columns = columns._share_out(classes == self._number(class_id), class_id, marks, picture)
        return columns, picture.astype(np.min_scalar_type(len(columns)))

    def by_class(self, solved: ProbabilityMap) -> ProbabilityMap:
        own, count = self.classes[1 : solved.class_count + 1].astype(np.uint16) - 1, len(self.ids)
        if np.array_equal(own, np.arange(count)):
            return solved
        shares = solved.table.shares @ sparse.csr_array(np.eye(count, dtype=np.float32)[own])
        tables = [ProbabilityTable.of_classes(count), ProbabilityTable(shares, own[solved.table.winners])]
        return replace(solved, table=ProbabilityTable.join(tables), rows=solved.rows + np.int32(count))

    def objects(self, solved: ProbabilityMap) -> Objects | None:
        """Those that are in sight."""
        if not (last := max(number for _, number in self.members[: solved.class_count])):
            return None
        boxes = scipy.ndimage.find_objects(picture := solved.numbers(), len(self))
        found = [
            Object(class_id, box, picture[box] == place, number=number)
            for place, ((class_id, number), box) in enumerate(zip(self.members, boxes, strict=True), 1)
            if number and box
        ]
        return Objects(picture.shape, tuple(sorted(found, key=lambda each: each.number)), last)

    def _number(self, class_id: int) -> int:
        return self.ids.index(class_id) + 1

    def _with(self, class_id: int, number: int = 0, reserved: int = 0) -> "Columns":
        taken = {0, *(number for _, number in self.members)}
        number = max(reserved, *taken) + 1 if number in taken else number
        return replace(self, members=(*self.members, (class_id, number)))

    def _share_out(
        self, area: np.ndarray, class_id: int, marks: Annotations, picture: np.ndarray
    ) -> "Columns":
        """Fill in the rest of a class's `area`. Each patch goes to the nearest of its objects, unless it is
        marked and touches none: then it is one that was lost, or else a new one."""
        if not (loose := area & (picture == 0)).any():
            return self
        columns, around = self, [1] * area.ndim
        patches = scipy.ndimage.label(loose, np.ones((3,) * area.ndim))[0]
        boxes, shown = scipy.ndimage.find_objects(patches), _count(picture, len(self))
        sizes, is_own = _count(patches[loose], len(boxes)), self.classes == self._number(class_id)
        lost = np.flatnonzero(is_own & (shown == 0)).tolist()
        is_marked = _count(patches[tuple(marks.markers.where)], len(boxes)) * sizes > 0
        if marks.mask is not None or not (is_marked.any() or shown[is_own].any()):
            is_marked |= sizes > SPECK * shown[is_own].max(initial=sizes.max())
        for patch in np.flatnonzero(is_marked)[:MOST_FOLLOWED]:
            window = widened(boxes[patch - 1], around, area.shape)
            if not picture[window][dilate(own := patches[window] == patch, around) & area[window]].any():
                columns = columns if lost else columns._with(class_id)
                picture[window][own] = lost.pop(0) if lost else len(columns)
        if (loose := area & (picture == 0)).any():
            nearest = scipy.ndimage.distance_transform_edt(~area | loose, None, False, True)
            picture[loose] = picture[tuple(nearest[:, loose])]
        return columns


def _count(picture: np.ndarray, columns: int) -> np.ndarray:
    return np.bincount(picture.ravel(), minlength=columns + 1)
