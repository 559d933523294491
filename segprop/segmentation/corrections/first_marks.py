"""Which marks the first answer is solved from, once some have been withdrawn or added."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.banded import filtered, gaussian
from segprop.core.arrays.lattice import neighbours
from segprop.core.arrays.resample import resample_nearest
from segprop.core.history import History, Marks, Pixels
from segprop.features.picture import Picture
from segprop.io.annotations import with_background
from segprop.segmentation.corrections.marks import followed_by, marks_of, with_marks
from segprop.segmentation.corrections.withdrawal import Revision, revise
from segprop.segmentation.find import choose_find
from segprop.segmentation.options import Options

SAMPLE = 10_000  # pixels, from which the largest class is told
FEW = 0.1  # of the picture: the most that a few small things cover
GAINS = (
    0.97,
    1.1,
)  # in the contrast along the outlines, that a stroke must bring if it agrees, and if it does not

AnswerTo = Callable[[Marks], np.ndarray]
"""The mask that these marks alone would give."""


def revise_marks(
    picture: Picture, annotations: Annotations, options: Options, answer_to: AnswerTo
) -> Revision:
    """New marks correct the mask, but for those that belong with the first ones."""
    history = annotations.history or History()
    revision = revise(history, marks_of(annotations), picture.shape, annotations.complete)
    if not _can_solve(annotations, options):
        return revision
    first, new = revision.first, revision.new
    every = cache(lambda: reduce(partial(followed_by, shape=picture.shape), (*revision.steps, new), first))
    if first.ids != history.first.ids or (new and options.as_published):
        merged = _all_first(revision, every())
        return merged if needs_solving(merged, annotations, options) else revision
    if not (annotations.complete and new):
        return revision
    # In a drawing that grows stroke by stroke, the user has not said where the first marks end.
    is_early = not any(revision.steps)
    if is_early and new.ids - history.ids:
        joins = True
    elif new.boxes or new.clicks or (first, *revision.steps) != history.parts:
        joins = False
    elif history.find == "all":
        joins = is_early and _teaches(picture, annotations, new.strokes, answer_to(every()))
    else:
        joins = options.find == "auto" and _are_of_many(picture, annotations, every)
    return _all_first(revision, every()) if joins else revision


def needs_solving(revision: Revision, annotations: Annotations, options: Options) -> bool:
    """Whether the first marks have changed, and still make an answer."""
    if not (annotations.history and _can_solve(annotations, options)):
        return False
    first = revision.first
    tells_two = len(first.ids) > 1 or (first and _background_of(first, annotations) is not None)
    return first is not annotations.history.first and bool(tells_two)


def is_afresh(revision: Revision, annotations: Annotations, options: Options) -> bool:
    """Whether the given marks alone, with no mask so far, give the same answer."""
    is_uncorrected = not (revision.new or any(revision.steps) or revision.given.without(revision.first))
    return is_uncorrected and _can_solve(annotations, options)


def alone(marks: Marks, annotations: Annotations) -> Annotations:
    """These marks, as if no other had ever been made."""
    background = _background_of(marks, annotations)
    blank = Annotations.blank(annotations.marks.shape).with_classes(filter(None, (*marks.ids, background)))
    return with_background(with_marks(replace(blank, names=annotations.names, background=background), marks))


def _background_of(marks: Marks, annotations: Annotations) -> int | None:
    """A painted folder may have chosen another since, which counts only where the marks leave a rest."""
    if not annotations.complete:
        return annotations.history.background if annotations.history else None
    leaves_rest = marks.boxes or len(marks.ids) < 2 or annotations.background in marks.ids
    return annotations.background if leaves_rest else None


def _can_solve(annotations: Annotations, options: Options) -> bool:
    """Only with the options that made the first answer, or with those that a whole drawing now has."""
    if not (history := annotations.history) or not history.first or options.model:
        return False
    return annotations.complete or history.settings == options.digest


def _all_first(revision: Revision, every: Marks) -> Revision:
    return replace(revision, first=every, steps=(Marks(),) * len(revision.steps), new=Marks())


def _teaches(picture: Picture, shown: Annotations, strokes: Pixels, taught: np.ndarray) -> bool:
    """Whether new strokes are examples. One in a mistake is seldom a fair one, so the more they contradict
    the mask, the better the outlines that they teach must lie on the picture's edges."""
    assert shown.mask is not None
    contradicted = np.mean(shown.to_ids(shown.mask.take(strokes.flat)) != strokes.ids)
    colours = filtered(picture.features.colours, [gaussian(1)] * len(picture.shape))
    before, after = (_outline_contrast(colours, each) for each in (shown.mask, taught))
    return bool(after >= np.interp(contradicted, (0, 1), GAINS) * before)


def _outline_contrast(colours: np.ndarray, labels: np.ndarray) -> float:
    labels, steps = resample_nearest(labels, colours.shape[1:]), []
    for here, there in map(neighbours, range(labels.ndim)):
        across = labels[here] != labels[there]
        steps.append(np.linalg.norm(colours[:, *here][:, across] - colours[:, *there][:, across], axis=0))
    return float(sum(map(np.sum, steps)) / max(sum(map(len, steps)), 1))


def _are_of_many(picture: Picture, annotations: Annotations, every: Callable[[], Marks]) -> bool:
    """It may take several strokes to show that they are on some of many small things."""
    mask = annotations.mask
    assert mask is not None
    areas = np.bincount(mask.ravel()[:: mask.size // SAMPLE | 1])
    may_be_few = areas.max() > (1 - FEW) * areas.sum() and not every().boxes
    return bool(may_be_few and choose_find(picture, with_marks(annotations, every())) == "all")
