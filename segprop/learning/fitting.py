"""From labelled pictures to a learner."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from segprop.core.arrays.ids import check_class_count
from segprop.features.filters import DIRECTED
from segprop.learning.guessing import TOLERANCE, guess
from segprop.learning.pixels import PixelLearner
from segprop.learning.samples import Samples
from segprop.learning.selection import fineness, position_matters, with_learnt
from segprop.learning.training import Trainer
from segprop.learning.training_set import Labelled, TrainingSet, gather
from segprop.learning.validation import Validation, validate

COVERS = 600, 6000  # cells with a label, from a few strokes to as good as whole masks
GUESSES = 6  # what they count for, beside the labels' 1
LEAST_EFFORT = 0.2  # of a fit to whole masks
FINE, BROAD, BLURS = 0.7, (0.58, 0.66), (2.5, 0.6)  # finenesses, and the blur of the scores at those
SMOOTHING, OF_SCENES = 0.5, 1.5  # of two classes, and of more
PULL, LEARNT_PULL = 0.15, 0.6


def teach(examples: Iterable[Labelled], find: str) -> tuple[PixelLearner, Validation]:
    """`examples` can be gone through again and again."""
    training_set = gather(examples, find == "marked", find != "all")
    learner, samples, trainer = fit(training_set, find)
    return learner, validate(samples, trainer, training_set.whole)


def fit(training_set: TrainingSet, find: str) -> tuple[PixelLearner, Samples, Trainer]:
    """Also the labelled samples, with the features that it takes, and what fitted it."""
    check_class_count(len(classes := np.unique(training_set.samples.labelled.ids)))
    samples, sparse = training_set.samples, max(1 - 2 * training_set.outlined, 0)
    fine = fineness(samples.labelled)
    # Strokes on fine things lie in a few places, which position and a network's features would learn.
    is_fine = sparse > 0 and fine is not None and fine > FINE
    samples, projection = with_learnt(replace(samples, learnt=samples.rows[:, :0]) if is_fine else samples)
    is_flat = samples.where.shape[1] == 2  # in a scan, even small organs keep their place
    placed = not (is_fine and is_flat) and position_matters(samples.labelled)
    samples = samples if placed else samples.without(*DIRECTED)
    labelled, anywhere = samples.labelled, samples.anywhere
    cover = max(float(np.interp(np.log(training_set.cells), np.log(COVERS), (0, 1))), training_set.outlined)
    trainer, find = Trainer.of(samples, cover), "marked" if placed or find == "marked" else "all"
    unknown = anywhere[~np.isin(anywhere.pictures, training_set.whole)]
    if sparse > 0 and len(unknown.ids) and find == "all" and len(classes) == 2:
        guessed = guess(replace(trainer, cover=0), labelled, unknown)
        both, shares = labelled.with_guesses(guessed, trainer.balance, GUESSES * sparse)
        perceptron = replace(trainer, cover=1).fit(both, classes, max(cover, LEAST_EFFORT), shares, TOLERANCE)
        fine = fineness(guessed) or fine
    else:
        perceptron = trainer.fit(labelled, classes)
    is_scene = sparse > 0 and find == "marked" and is_flat
    learner = PixelLearner(
        classes=classes,
        find=find,
        usual=training_set.usual,
        perceptron=perceptron,
        projection=projection,
        colours=training_set.colours,
        summaries=training_set.summaries,
        ground=int(np.bincount(perceptron(anywhere.rows).argmax(axis=0)).argmax()),
        placed=placed,
        skips_black=training_set.skips_black,
        outline_gain=0.0,
        blur=BLURS[1] if fine is None else float(np.interp(fine, BROAD, BLURS)),
        smoothing=OF_SCENES if fine is None else SMOOTHING,
        pull=(LEARNT_PULL if projection.size else PULL) if is_scene else None,
    )
    return learner, labelled, trainer
