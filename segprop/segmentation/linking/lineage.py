"""Stretches of tracks, which later frames may show to be one object, two that touched, or none."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from segprop.core.objects import Track

BRIEF = 2  # frames; what lasts no longer may be a fault of the mask
SMALL, LARGE = 0.5, 1.5  # beside the usual size: less than an object, and room for two


@dataclass
class Stretch:
    """It ends where its object becomes two. Sizes are beside the usual one of its class."""

    class_id: int
    first: int
    mother: int | None = None
    number: int = 0
    """The user's own."""
    last: int = 0
    frames: int = 0
    least: float = float("inf")
    most: float = 0
    is_firm: bool = False
    is_cut: bool = False
    """Whether the user's own work began it."""
    had_their_shape: bool = False
    """Whether it ended in the shape that its daughters have together."""
    is_joined: bool = False
    is_removed: bool = False
    daughters: list[int] = field(default_factory=list)

    def extend(self, frame: int, size: float) -> None:
        self.last, self.frames = frame, self.frames + 1
        self.least, self.most = min(self.least, size), max(self.most, size)


class Numbering(NamedTuple):
    numbers: list[int]
    """Of each stretch, or 0."""
    shared: dict[int, list[int]]
    """The numbers that stand for several objects which touched."""
    tracks: dict[int, Track]


class Lineage:
    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self._same = DisjointSet()

    def begin(self, class_id: int, frame: int, mother: int | None = None) -> int:
        self._same.add(own := len(self.stretches))
        self.stretches.append(Stretch(class_id, frame, mother))
        if mother is not None:
            self.stretches[mother].daughters.append(own)
        return own

    def join(self, one: int, other: int) -> None:
        self._same.merge(one, other)

    def settle(self, frames: int, reserved: int) -> Numbering:
        """Once all the frames are seen. New numbers follow those that are `reserved`."""
        same, groups = self._same, self._objects(frames)
        daughters = {
            root: sorted(({same[one] for each in own for one in each.daughters} & groups.keys()) - {root})
            for root, own in groups.items()
        }
        daughters = {root: own for root, own in daughters.items() if len(own) > 1}
        pairs = {root: own for root, own in daughters.items() if _touched(root, own, groups)}
        numbers, free, taken = {}, count(reserved + 1), {0}
        for root in sorted(groups, key=pairs.__contains__):
            wanted = next((each.number for each in groups[root] if each.number not in taken), 0)
            numbers[root] = wanted or next(free)
            taken.add(wanted)

        mothers, tracks = {one: root for root, own in daughters.items() for one in own}, {}
        for root in groups.keys() - pairs.keys():
            eldest = root
            while mothers.get(eldest) in pairs:
                eldest = mothers[eldest]
            first, last = groups[eldest][0], max(each.last for each in groups[root])
            parent = numbers[mothers[eldest]] if eldest in mothers else 0
            tracks[numbers[root]] = Track(first.class_id, first.first, last, parent)
        return Numbering(
            [numbers.get(same[each], 0) for each in range(len(self.stretches))],
            {numbers[root]: [numbers[one] for one in own] for root, own in pairs.items()},
            dict(sorted(tracks.items())),
        )

    def _objects(self, frames: int) -> dict[int, list[Stretch]]:
        """The stretches of each, in order."""
        stretches, same = self.stretches, self._same
        for place, each in enumerate(stretches):
            if each.mother is not None and self._is_fleeting(each, frames):
                for sister in stretches[each.mother].daughters:
                    self.join(place, sister)
        for place, each in reversed(list(enumerate(stretches))):  # one daughter is no division
            left = {same[one] for one in each.daughters}
            left = {one for one in left if not any(stretches[own].is_removed for own in same.subset(one))}
            if len(left) == 1:
                self.join(place, left.pop())
        groups = defaultdict(list)
        for place, each in enumerate(stretches):
            groups[same[place]].append(each)
        return {root: own for root, own in groups.items() if self._is_object(own, frames)}

    def _is_fleeting(self, one: Stretch, frames: int) -> bool:
        return (
            one.frames <= BRIEF
            and one.last < frames - 1
            and not (one.daughters or one.is_firm or one.is_removed)
        )

    def _is_object(self, own: list[Stretch], frames: int) -> bool:
        """A small thing that is soon gone is a speck."""
        is_brief = sum(each.frames for each in own) <= min(BRIEF, frames // 3)
        is_speck = is_brief and all(each.most < SMALL / 2 and not each.is_firm for each in own)
        return not (is_speck or any(each.is_removed for each in own))


def _touched(root: int, daughters: list[int], groups: dict[int, list[Stretch]]) -> bool:
    """Whether it was two from the start: the user says so, or it had their size and shape."""
    own, firsts = groups[root], [groups[one][0] for one in daughters]
    if any(each.is_firm for each in own):
        return False
    is_double = own[0].mother is None and own[-1].had_their_shape and min(each.least for each in own) > LARGE
    return any(each.is_cut for each in firsts) or (is_double and all(each.least > SMALL for each in firsts))
