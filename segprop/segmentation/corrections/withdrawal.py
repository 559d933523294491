"""Which of the given marks are new, and which earlier ones they erase, paint over or contradict."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from segprop.core.arrays.lattice import unravel
from segprop.core.history import CLICK_ID, History, Marks, Pixels, Row
from segprop.core.markers import Markers, number_strokes
from segprop.segmentation.corrections.marks import around, dabs

SAME_PLACE = 1 / 160  # of the picture's side: how far off a hand is when it marks a click again
NEAREST, FARTHEST = 1.8, 3  # the same in pixels, at least and at most
THREAD, THREAD_SHARE = 3, 1 / 3  # a thread's width: in pixels, or else of its stroke's width
LEAST_COVERED, NEARLY_ALL = 0.25, 0.9  # of a stroke, and of what is left of it


@dataclass(frozen=True)
class Revision:
    """What is left of a history's marks. Those that are untouched are the history's own objects."""

    first: Marks
    steps: tuple[Marks, ...]
    new: Marks
    given: Marks


def revise(history: History, given: Marks, shape: tuple[int, ...], complete: bool) -> Revision:
    """`given` may be just the newest marks or all so far, unless they are known to be `complete`."""
    last = history.given
    new = given.without(replace(last, clicks=_unmoved(last.clicks, given.clicks))).without(history.marks)
    erased = (last if complete else _given_again(history, given, bool(new))).without(given)
    radius = float(np.clip(SAME_PLACE * max(shape), NEAREST, FARTHEST))
    clicked, aimed = dabs(new.clicks, shape), new.strokes | _centres(new.clicks, shape)
    touched = new.strokes | erased.strokes | clicked

    def lost(marks: Marks) -> Marks:
        own = Pixels() if marks.strokes.outside(touched) is marks.strokes else marks.strokes
        if not (own or marks.clicks):
            return Marks(boxes=erased.boxes)
        gone = _opposed(new.strokes.at(own.flat), own.ids) | (erased.strokes.at(own.flat) == own.ids)
        gone |= _threads(own, gone | _opposed(clicked.at(own.flat), own.ids), shape)
        ids = np.array([each[CLICK_ID] for each in marks.clicks])[:, None]
        is_hit = _opposed(aimed.at(around(marks.clicks, shape, radius)), ids)
        # A stroke that is given again, but not the click that was made on it since, covers that click.
        is_left = np.array([each not in given.clicks for each in marks.clicks], bool)[:, None]
        is_hit |= is_left & _opposed(given.strokes.at(around(marks.clicks, shape, 0)), ids)
        hit = tuple(click for click, near in zip(marks.clicks, is_hit, strict=True) if near.any())
        return Marks(own[gone], erased.boxes, erased.clicks + hit)

    losses = [lost(each) for each in history.parts]
    first, *steps = (each.without(loss) for each, loss in zip(history.parts, losses, strict=True))
    if not complete:  # a kind of mark that was left out is taken to be as it was
        for loss in losses:
            last = last.without(loss)
        given = Marks(given.strokes or last.strokes, given.boxes or last.boxes, given.clicks or last.clicks)
    return Revision(first, tuple(steps), new, given)


def _unmoved(last: tuple[Row, ...], given: tuple[Row, ...]) -> tuple[Row, ...]:
    """A click that now comes after one that it came before has been made again."""
    ranks = {click: rank for rank, click in enumerate(last)}
    repeated = np.array([ranks[each] for each in given if each in ranks], int)
    return tuple(last[rank] for rank in repeated[repeated == np.maximum.accumulate(repeated)])


def _given_again(history: History, given: Marks, adds: bool) -> Marks:
    """The kinds of the last marks that are given as a whole again, so that what they lack has been erased.

    Strokes are if most of their oldest are there. A shorter list can only mean that if nothing is added.
    """
    last = history.given
    shared = (own.without(own.without(last.strokes)) for own in (each.strokes for each in history.parts))
    oldest = next(filter(None, shared), Pixels())
    return Marks(
        last.strokes if len(oldest) > 2 * len(oldest.without(given.strokes)) else Pixels(),
        last.boxes if {*last.boxes} & {*given.boxes} and not adds else (),
        last.clicks if {*last.clicks} & {*given.clicks} and not adds else (),
    )


def _opposed(found: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return (found > 0) & (found != ids)


def _centres(clicks: tuple[Row, ...], shape: tuple[int, ...]) -> Pixels:
    flat, chosen = np.unique(around(clicks, shape, 0), return_index=True)
    return Pixels.of(flat, np.array([each[CLICK_ID] for each in clicks], int)[chosen])


def _threads(strokes: Pixels, covered: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of each stroke of which only a thread is left, along its covered part."""
    chosen = np.zeros(len(strokes), bool)
    if not covered.any():
        return chosen
    ids, columns = np.unique(strokes.ids, return_inverse=True)
    where = unravel(strokes.flat, shape)
    numbers = number_strokes(Markers(where, columns, len(ids)))
    for number in np.flatnonzero(np.bincount(numbers, covered) >= LEAST_COVERED * np.bincount(numbers)):
        own = numbers == number
        places = where[:, own] - where[:, own].min(axis=1, keepdims=True)
        if len(shape) == 3 and np.ptp(places, axis=1).min() == 0:  # it is judged on its slice
            places = np.delete(places, np.ptp(places, axis=1).argmin(), 0)
        places += 1
        stroke, rest = np.zeros((2, *places.max(axis=1) + 2), bool)
        stroke[tuple(places)], rest[tuple(places)] = True, ~covered[own]
        width, left = (2 * scipy.ndimage.distance_transform_edt(each).max() for each in (stroke, rest))
        gaps, thin = (
            scipy.ndimage.distance_transform_edt(rest | ~stroke)[rest],
            max(THREAD, THREAD_SHARE * width),
        )
        chosen[own] = left <= thin + 1 and np.count_nonzero(gaps <= thin) >= NEARLY_ALL * len(gaps)
    return chosen
