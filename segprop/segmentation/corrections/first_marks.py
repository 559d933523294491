"""Which marks the first answer is solved from, once some have been withdrawn or added."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.banded import filtered, gaussian
from segprop.core.arrays.lattice import neighbours
from segprop.core.arrays.resample import resample_nearest
from segprop.core.history import History, Marks, Pixels
from segprop.features.picture import Picture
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
    if history.settings != options.digest or options.model:
        return revision
    first, new = revision.first, revision.new
    every = reduce(partial(followed_by, shape=picture.shape), (*revision.steps, new), first)
    if first.ids != history.first.ids or (new and options.as_published):
        merged = _all_first(revision, every)
        return merged if needs_solving(merged, history, options) else revision
    if not (annotations.complete and new):
        return revision
    # In a drawing that grows stroke by stroke, the user has not said where the first marks end.
    is_early = not any(revision.steps)
    if is_early and new.ids - history.ids:
        joins = True
    elif new.boxes or new.clicks or (first, *revision.steps) != history.parts:
        joins = False
    elif history.find == "all":
        joins = is_early and _teaches(picture, annotations, new.strokes, answer_to(every))
    else:
        joins = options.find == "auto" and _are_of_many(picture, with_marks(annotations, every))
    return _all_first(revision, every) if joins else revision


def needs_solving(revision: Revision, history: History, options: Options) -> bool:
    """The first answer is solved again only with the options that made it, and from marks that make one."""
    first = revision.first
    tells_two = first.boxes or first.clicks or len(first.ids | {history.background} - {None}) > 1
    return first is not history.first and history.settings == options.digest and bool(tells_two)


def is_afresh(revision: Revision, history: History, options: Options) -> bool:
    """Whether the given marks alone, with no mask so far, give the same answer."""
    is_uncorrected = not (revision.new or any(revision.steps) or revision.given.without(revision.first))
    return is_uncorrected and history.settings == options.digest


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


def _are_of_many(picture: Picture, annotations: Annotations) -> bool:
    """It may take several strokes to show that they are on some of many small things."""
    mask = annotations.mask
    assert mask is not None
    areas = np.bincount(mask.ravel()[:: mask.size // SAMPLE | 1])
    may_be_few = not annotations.boxes and areas.max() > (1 - FEW) * areas.sum()
    return bool(may_be_few and choose_find(picture, annotations) == "all")
