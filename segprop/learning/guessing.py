"""Guess the class of pixels from all over the pictures, which are the fair sample that strokes are not.

First strokes lie where a class is plainest, and corrections lie in the mistakes. Learnt by itself, a stroke
on one faint vessel in a dark corner gives the whole corner to the vessels.
"""

from dataclasses import replace

import numpy as np

from segprop.learning.perceptron import Perceptron, softmax
from segprop.learning.samples import Samples
from segprop.learning.shades import outline_by_shade
from segprop.learning.training import Trainer

VOTES = 0.1, 0.35  # of all unlabelled pixels for the ground, beside the labels' 1
THINNESSES = 0.15, 0.5  # at which it has those
TOLERANCE = 0.7
EFFORT = 0.4  # of a whole fit
PLAINEST = 0.2  # of the pictures
THIN = (0.35, 0.65), (0, 2)  # thinnesses, and what they add to rarity; a ground may have thin strokes too


def guess(trainer: Trainer, labelled: Samples, anywhere: Samples) -> Samples:
    """`anywhere` with an id for each row. The labels are of two classes: things, and their ground.

    The unlabelled pixels vote for the ground, so that a look which is common in the pictures and rare in the
    things' strokes goes to the ground. The vote is as strong as the things are thin; of broad ones it
    would take too much.
    """
    classes = np.unique(labelled.ids)
    unvoted = trainer.fit(labelled, classes, EFFORT, labelled.shares(1), TOLERANCE)
    thinness = _thinness(labelled, anywhere)
    ground = int(np.argmin(_rarity(unvoted, labelled, anywhere) + np.interp(thinness, *THIN)))
    vote = float(np.interp(thinness[1 - ground], THINNESSES, VOTES))
    voters = replace(anywhere, ids=np.full_like(anywhere.ids, classes[ground]))
    samples, shares = labelled.with_guesses(voters, trainer.balance, vote)
    voted = trainer.fit(samples, classes, EFFORT, shares, TOLERANCE)
    likely = _upper_cluster(softmax(voted(anywhere.rows))[1 - ground])
    possible = likely | (unvoted(anywhere.rows).argmax(axis=0) != ground)
    things = outline_by_shade(labelled, classes[ground], anywhere, likely, possible)
    return replace(anywhere, ids=classes[np.where(things, 1 - ground, ground)])


def _rarity(perceptron: Perceptron, labelled: Samples, anywhere: Samples) -> np.ndarray:
    """Of each class, as a logarithm. A rare one covers little, and its labels crowd into the part of the
    pictures that is most plainly its own. Corrections blur the first sign, but hardly the second."""
    leads, marked = (np.subtract(*perceptron(each.rows)) for each in (anywhere, labelled))
    ratios = []
    for sign, class_id in zip((1, -1), np.unique(labelled.ids), strict=True):
        crowded = np.mean(sign * marked[labelled.ids == class_id] >= np.quantile(sign * leads, 1 - PLAINEST))
        ratios.append((crowded + 0.01) / (np.mean(sign * leads > 0) + 0.01))
    return np.log(ratios)


def _thinness(labelled: Samples, anywhere: Samples) -> np.ndarray:
    """How much lighter, or darker, each class's labels are than what lies beside them. Those along the outer
    rims of things stand out too, so the pictures add which of the two their own small things are."""
    marked, details = (each.rows[:, each.are("detail")][:, 0] for each in (labelled, anywhere))
    skew = np.mean((details - details.mean()) ** 3) / (details.std() ** 3 + 1e-9)
    means = np.array([marked[labelled.ids == each].mean() for each in np.unique(labelled.ids)])
    return np.asarray(np.sign(means) * (means + skew))


def _upper_cluster(values: np.ndarray) -> np.ndarray:
    """By two means. A vote lowers all odds, and corrections draw them together, so no fixed cut would do."""
    upper = values > max(values.mean(), values.min())  # a mean can be rounded below them all
    for _ in range(20):
        if upper.any():
            upper = values > (values[upper].mean() + values[~upper].mean()) / 2
    return np.asarray(upper)
