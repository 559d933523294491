"""Link the objects of a whole clip. Their shapes wait on disk, so memory grows only with the tracks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from segprop.core.objects import Object, Objects, Track, union
from segprop.segmentation.linking.blobs import divided
from segprop.segmentation.linking.found import REMOVED, SEEN, Found
from segprop.segmentation.linking.linker import Linker
from segprop.segmentation.tracking.store import TemporaryStore


class Linked:
    """Each frame's objects, by `linked[index]`, and the `tracks`, by the numbers that those have."""

    def __init__(
        self, frames: Iterable[Found], spacing: Sequence[float] | None = None, followed: bool = False
    ) -> None:
        """Objects that have a number keep it. If they were `followed`, they have it in every frame."""
        self._store, self._count, reserved = TemporaryStore(), 0, 0
        linker, stretches = None, dict[int, int]()
        for index, (objects, states) in enumerate(frames):
            self._steps = np.divide(spacing, min(spacing)) if spacing else np.ones(len(objects.shape))
            linker = linker or Linker(self._steps)
            loose = [not (followed and each.number) for each in objects]
            unlinked = replace(objects, members=tuple(compress(objects, loose)))
            members = linker.step(Found(unlinked, tuple(compress(states, loose))))
            for each, state in compress(zip(objects, states, strict=True), np.logical_not(loose)):
                if each.number not in stretches:
                    stretches[each.number] = linker.lineage.begin(each.class_id, index)
                own = linker.lineage.stretches[stretches[each.number]]
                own.extend(index, 1)
                own.number, own.is_removed = each.number, own.is_removed or state == REMOVED
                members.append(replace(each, number=stretches[each.number]))
            self._keep(index, replace(objects, members=tuple(members)))
            self._count, reserved = (
                index + 1,
                max(reserved, objects.reserved, *(each.number for each in objects)),
            )
        self.tracks: dict[int, Track] = {}
        if linker:
            numbers, shared, self.tracks = linker.lineage.settle(self._count, reserved)
            self._number(numbers, shared)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Objects:
        if (contents := self._store.get(str(index))) is None:
            raise IndexError(index)
        return Found.from_bytes(contents).objects

    def _keep(self, index: int, objects: Objects) -> None:
        self._store[str(index)] = Found(objects, (SEEN,) * len(objects)).to_bytes()

    def _number(self, numbers: list[int], shared: dict[int, list[int]]) -> None:
        """Backwards, so that what stands for several objects is cut by their shapes in the frame after."""
        shapes: dict[int, Object] = {}

        def within(number: int) -> list[int]:
            return [each for own in shared[number] for each in within(own)] if number in shared else [number]

        for index in reversed(range(self._count)):
            objects, pieces, members = self[index], defaultdict(list), dict[int, Object]()
            for each in objects:
                pieces[numbers[each.number]].append(each)
            pieces.pop(0, None)
            for number, own in pieces.items():
                parts = [own[0] if len(own) == 1 else union(own)]
                if (inner := within(number)) != [number]:
                    parts = divided(parts[0], [shapes[each] for each in inner], self._steps)
                pairs = zip(inner, parts, strict=True)
                members |= {each: replace(part, number=each) for each, part in pairs if part.mask.any()}
            shapes |= members
            self._keep(index, replace(objects, members=tuple(members[each] for each in sorted(members))))
