"""From labelled pictures to a learner.

Strokes leave most of a picture unsaid, and two rules make up for that. Both fade as labels grow.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from segprop.core.arrays.ids import check_class_count
from segprop.features.filters import DIRECTED
from segprop.learning.perceptron import Perceptron
from segprop.learning.pixels import PixelLearner
from segprop.learning.samples import UNLABELLED, Samples
from segprop.learning.selection import fineness, position_matters, skill, with_learnt
from segprop.learning.training import Trainer
from segprop.learning.training_set import Labelled, TrainingSet, gather
from segprop.learning.validation import Validation, validate

COVERS = 600, 6000  # cells with a label, from a few strokes to as good as whole masks
FAR = 50  # pixels from any label of the things
SHARES, VOTES = (
    (0.3, 0.4),
    (0, 0.2),
)  # the smaller class's share of the pictures, and a vote beside the labels' 1
SHADES, PLAIN = ("level", "contrast", "colour", "colour contrast", "hue"), 0.88  # a skill
CORRECTED = 0.1, 0.16  # shares of errors, between which the vote fades
ERRORS, OUTLINE_GAINS = (0.02, 0.15, 0.2), (0.7, 0.35, 0)
FINE, BROAD, BLURS = 0.7, (0.58, 0.66), (2.5, 0.6)  # finenesses, and the blur of the scores at those
SMOOTHINGS = 0.5, 1  # after whole masks, and after strokes
OF_SCENES = 1.5  # the same for three classes or more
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
    labelled, anywhere = samples.labelled, samples[samples.ids == UNLABELLED]
    cover = max(float(np.interp(np.log(training_set.cells), np.log(COVERS), (0, 1))), training_set.outlined)
    trainer, find = Trainer.of(samples, cover), "marked" if placed or find == "marked" else "all"
    if has_ground := sparse > 0 and find == "all" and len(classes) == 2:
        perceptron = _fit_with_ground(trainer, labelled, anywhere, 1 - cover)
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
        outline_gain=has_ground
        * sparse
        * float(np.interp(_errors(perceptron, labelled, trainer.balance), ERRORS, OUTLINE_GAINS)),
        blur=BLURS[1] if fine is None else float(np.interp(fine, BROAD, BLURS)),
        smoothing=OF_SCENES if fine is None else float(np.interp(sparse, (0, 1), SMOOTHINGS)),
        pull=(LEARNT_PULL if projection.size else PULL) if is_scene else None,
    )
    return learner, labelled, trainer


def _errors(perceptron: Perceptron, labelled: Samples, balance: float) -> float:
    """The share of the labels that it gets wrong. First strokes are easy, and corrections are not."""
    found = np.unique(labelled.ids)[perceptron(labelled.rows).argmax(axis=0)]
    return float(labelled.shares(balance) @ (found != labelled.ids))


def _fit_with_ground(trainer: Trainer, labelled: Samples, anywhere: Samples, gain: float) -> Perceptron:
    """If the things would cover about as much as their ground, much that is like no stroke has gone to them.

    Then it is fitted again, with a weak vote for the ground from pixels far from the things' strokes. Not if
    shade alone tells the two apart: there the vote would only take away the things' rims.
    """
    classes = np.unique(labelled.ids)
    perceptron = trainer.fit(labelled, classes)
    share = perceptron(anywhere.rows).argmax(axis=0).mean()
    vote = gain * np.interp(min(share, 1 - share), SHARES, VOTES)
    vote *= np.interp(_errors(perceptron, labelled, trainer.balance), CORRECTED, (1, 0))
    if not vote or skill(labelled, labelled.are(*SHADES)).mean() > PLAIN:
        return perceptron
    contrasts = abs(labelled.rows / trainer.units)[:, labelled.are("band", "curvature")].mean(axis=1)
    ground = min(classes, key=lambda each: contrasts[labelled.ids == each].mean())  # the calmer
    things, others = (
        np.c_[each.where, 2 * FAR * each.pictures] for each in (labelled[labelled.ids != ground], anywhere)
    )
    far = anywhere[np.isinf(KDTree(things).query(others, distance_upper_bound=FAR)[0])]
    shares = np.r_[labelled.shares(trainer.balance), np.full(len(far.ids), vote / len(anywhere.ids))]
    voted = Samples.join([labelled, replace(far, ids=np.full_like(far.ids, ground))])
    return trainer.fit(voted, classes, shares=shares / shares.sum())
