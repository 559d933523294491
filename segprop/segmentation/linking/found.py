"""One frame's objects before they are linked, and their form on disk."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from segprop.analysis.objects.editing import apply_edits
from segprop.analysis.objects.find import are_kept
from segprop.core.arrays.tiles import shape_of
from segprop.core.edits import ObjectEdit
from segprop.core.objects import Object, Objects
from segprop.segmentation.objects import unedited_objects
from segprop.segmentation.result import Result
from segprop.segmentation.tracking.store import pack, unpack

SEEN, FIRM, REMOVED, SPECK = range(4)


class Found(NamedTuple):
    objects: Objects
    states: tuple[int, ...]
    """Of each: FIRM if the user drew, split or joined it. One that is REMOVED is here to be followed, and a
    SPECK may go on with a track, but begins none."""

    @classmethod
    def of(cls, result: Result, class_ids: Collection[int], min_size: int | None = None) -> "Found":
        seen = unedited_objects(result, class_ids, min_size or 0)
        found = cls.edited(seen, result.given, result.annotations.edits)
        return found.with_specks() if min_size is None else found

    def with_specks(self) -> "Found":
        """Only those on the picture's edge stay, as they may be the last of an object that leaves."""
        sizes = np.array([np.count_nonzero(each.mask) for each in self.objects])
        class_ids, states = np.array([each.class_id for each in self.objects]), np.array(self.states, int)
        for own in (class_ids == each for each in np.unique(class_ids)):
            states[own] = np.where(are_kept(sizes[own], None) | (states[own] != SEEN), states[own], SPECK)
        sides = [np.array([(span.start, span.stop) for span in each.box]).T for each in self.objects]
        kept = (states != SPECK) | np.array(
            [not (starts.all() and (stops < self.objects.shape).all()) for starts, stops in sides], bool
        )
        return Found(
            replace(self.objects, members=tuple(compress(self.objects, kept))), tuple(states[kept].tolist())
        )

    @classmethod
    def edited(cls, seen: Objects, given: Iterable[Object], edits: Sequence[ObjectEdit]) -> "Found":
        seen = replace(seen, members=tuple(each for each in seen if each.mask.any()))
        edited, plain = apply_edits(seen, edits), set(seen) - set(given)
        changed, taken = set(seen) - set(edited), edited.numbers() > 0
        removed = [each for each in seen if each in changed and not taken[each.box][each.mask].any()]
        states = (*(SEEN if each in plain else FIRM for each in edited), *[REMOVED] * len(removed))
        return cls(replace(edited, members=(*edited, *removed)), states)

    def to_bytes(self) -> bytes:
        objects = self.objects
        rows = [
            (
                state,
                each.class_id,
                each.number,
                *(end for span in each.box for end in (span.start, span.stop)),
            )
            for each, state in zip(objects, self.states, strict=True)
        ]
        bits = np.packbits(np.concatenate([np.zeros(0, bool), *(each.mask.ravel() for each in objects)]))
        return pack([objects.reserved, *objects.shape], rows, bits)

    @classmethod
    def from_bytes(cls, contents: bytes) -> "Found":
        header, rows, bits = unpack(contents)
        (reserved, *shape), pixels, members, start = header.tolist(), np.unpackbits(bits).view(bool), [], 0
        for _, class_id, number, *ends in rows.tolist():
            sides = shape_of(box := tuple(map(slice, ends[::2], ends[1::2])))
            mask = pixels[start : (start := start + math.prod(sides))].reshape(sides)
            members.append(Object(class_id, box, mask, number=number))
        return cls(Objects(tuple(shape), tuple(members), reserved), tuple(row[0] for row in rows.tolist()))
