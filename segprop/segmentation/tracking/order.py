"""Which answer each frame gets, so that a correction changes only the frames that it has to.

One trail leads away from the anchor. Each correction starts another, which covers it until the two agree,
and one that goes back likewise. The answers depend on the marks alone, not on when each was made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from segprop.segmentation.tracking.agreement import Agreement, shown_in
from segprop.segmentation.tracking.memory import MOST_KEYS, Memory
from segprop.segmentation.tracking.trails import Answer, Blend, Trail, Trails
from segprop.segmentation.tracking.widths import evened

MOST_LAYERS = 3  # so that a frame is scored only so often, however many corrections last


@dataclass(frozen=True)
class Correction:
    trail: Trail
    found: frozenset[int]
    """The columns of the things that the tracker had missed. It teaches a new look of those."""


@dataclass(frozen=True)
class Layer:
    trail: Trail
    agreement: Agreement
    """With the layer beneath."""
    looks: tuple[Correction, ...] = ()
    """Those that its memory has been taught."""


class Sweep:
    """From the anchor to one end of the clip. `name` makes a key of its arguments."""

    def __init__(self, trails: Trails, first: Trail, ground: int, name: Callable[..., str]) -> None:
        self._trails, self._ground, self._name = trails, ground, name
        self._layers = [Layer(first, Agreement(ground))]
        self._looks: tuple[Correction, ...] = ()

    @property
    def top(self) -> Trail:
        return self._layers[-1].trail

    def onwards(self, index: int) -> Trail:
        """The answer for the next frame, if it has no marks."""
        winners, top = partial(self._trails.winners, index=index), self._layers[-1]
        unknown = [look for look in self._looks if look not in top.looks]
        if unknown and not _sought(unknown) <= shown_in(winners(top.trail)):
            key = self._name(top.trail.key, index, *(look.trail.key for look in unknown))
            start, step = index - top.trail.step, top.trail.step
            search = Trail(key, start, step, partial(self._taught, top.trail, start, unknown))
            self._cover(top := Layer(search, Agreement(self._ground, _sought(unknown)), self._looks))
        if self._layers[1:] and top.agreement.is_reached(winners(top.trail), winners(self._layers[-2].trail)):
            self._layers.pop()
        return top.trail

    def correct(self, correction: Correction, since: Sequence[Trail]) -> list[Answer]:
        """Takes the answers `since` the marked frame before, and gives them as they are mended."""
        trail, own = correction.trail, (correction,) * bool(correction.found)
        self._looks = (*self._looks, *own)[1 - MOST_KEYS :]
        self._cover(Layer(trail, Agreement(self._ground, correction.found), (*self._layers[-1].looks, *own)))

        back = replace(trail, key=self._name(trail.key, "back"), step=-trail.step)
        agreement, answers = Agreement(self._ground, correction.found), list[Answer](since)
        for far, onward in enumerate(reversed(since), 1):
            index, key = trail.start - far * trail.step, self._name(back.key, onward.key, len(since))
            answers[-far] = Blend(key, onward, back, 1 - far / (len(since) + 1))
            if agreement.is_reached(*(self._trails.winners(each, index) for each in (answers[-far], onward))):
                break
        return answers

    def _cover(self, layer: Layer) -> None:
        """With too many, the one that was covered soonest makes way."""
        layers = self._layers
        layers.append(layer)
        if len(layers) > MOST_LAYERS:
            spans = [abs(upper.trail.start - lower.trail.start) for lower, upper in pairwise(layers)]
            del layers[spans.index(min(spans))]

    def _taught(self, trail: Trail, index: int, looks: Sequence[Correction]) -> Memory:
        memory = taught = self._trails.memory(trail, index)
        for look in looks:
            taught = taught.with_key(look.trail.begin().keys[-1])
        return evened(replace(memory, keys=taught.keys))


def _sought(looks: Sequence[Correction]) -> frozenset[int]:
    return frozenset().union(*(look.found for look in looks))
