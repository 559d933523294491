"""Which of the given marks are new, and which earlier ones they erase, paint over or contradict."""

from dataclasses import dataclass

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
    erased = (last if complete else _given_again(history, given)).without(given)
    new = given.without(last).without(history.marks)
    radius = float(np.clip(SAME_PLACE * max(shape), NEAREST, FARTHEST))
    clicked, aimed = dabs(new.clicks, shape), new.strokes | _centres(new.clicks, shape)

    def lost(marks: Marks) -> Marks:
        own = marks.strokes
        gone = _opposed(new.strokes.at(own.flat), own.ids) | (erased.strokes.at(own.flat) == own.ids)
        gone |= _threads(own, gone | _opposed(clicked.at(own.flat), own.ids), shape)
        ids = np.array([each[CLICK_ID] for each in marks.clicks])[:, None]
        is_hit = _opposed(aimed.at(around(marks.clicks, shape, radius)), ids)
        hit = tuple(click for click, near in zip(marks.clicks, is_hit, strict=True) if near.any())
        return Marks(own[gone], erased.boxes, erased.clicks + hit)

    losses = [lost(each) for each in history.parts]
    first, *steps = (each.without(loss) for each, loss in zip(history.parts, losses, strict=True))
    if not complete:  # a kind of mark that was left out is taken to be as it was
        for loss in losses:
            last = last.without(loss)
        given = Marks(given.strokes or last.strokes, given.boxes or last.boxes, given.clicks or last.clicks)
    return Revision(first, tuple(steps), new, given)


def _given_again(history: History, given: Marks) -> Marks:
    """The kinds of the last marks that are given again, oldest and all. What those lack has been erased."""
    last = history.given
    shared = (own[last.strokes.at(own.flat) == own.ids] for own in (each.strokes for each in history.parts))
    oldest = next(filter(None, shared), Pixels())
    return Marks(
        last.strokes if len(oldest) > 2 * len(oldest.without(given.strokes)) else Pixels(),
        last.boxes if set(last.boxes[:1]) & set(given.boxes) else (),
        last.clicks if set(last.clicks[:1]) & set(given.clicks) else (),
    )


def _opposed(found: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return (found > 0) & (found != ids)


def _centres(clicks: tuple[Row, ...], shape: tuple[int, ...]) -> Pixels:
    flat, chosen = np.unique(around(clicks, shape, 0), return_index=True)
    return Pixels(flat, np.array([each[CLICK_ID] for each in clicks], int)[chosen])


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
        places = places[np.ptp(places, axis=1) > 0] + 1 if own.sum() > 1 else places + 1  # within its plane
        stroke, rest = np.zeros((2, *places.max(axis=1) + 2), bool)
        stroke[tuple(places)], rest[tuple(places)] = True, ~covered[own]
        width = 2 * scipy.ndimage.distance_transform_edt(stroke).max()
        gaps = scipy.ndimage.distance_transform_edt(rest | ~stroke)[rest]
        chosen[own] = np.count_nonzero(gaps <= max(THREAD, THREAD_SHARE * width)) >= NEARLY_ALL * len(gaps)
    return chosen
