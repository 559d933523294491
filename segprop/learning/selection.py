"""Which features to learn from. Those that could tell strokes apart by accident must first be earned."""

from dataclasses import replace

import numpy as np

from segprop.features.filters import DIRECTED
from segprop.learning.samples import UNLABELLED, Samples
from segprop.learning.training import NOISE
from segprop.learning.validation import folds

MOST_ROWS = 6000
PLACE_GAIN, PLACE_ALONE = 0.02, 0.08  # in skill
COMPONENTS = 64


def position_matters(samples: Samples) -> bool:
    """Only other pictures can show that it does. Strokes may lie alike by chance, so each fold must."""
    position, plain = samples.are("position"), ~samples.are(*DIRECTED, "learnt")
    if not (position.any() and np.ptp(samples.pictures)) or skill(samples, position).mean() < PLACE_ALONE:
        return False
    return bool((skill(samples, plain | position) - skill(samples, plain)).min() > PLACE_GAIN)


def fineness(samples: Samples) -> float | None:
    """Of things on a ground: the share of their labels that are lighter, or darker, than what lies beside
    them. It is a half for broad things, and nears 1 for thin or small ones. Of more classes it is None."""
    details = samples.rows[:, samples.are("detail")][:, 0]
    classes = [details[samples.ids == each] for each in np.unique(samples.ids)]
    things = max(classes, key=lambda own: abs(np.median(own)))
    return float(np.mean(things * np.median(things) > 0)) if len(classes) == 2 else None


def with_learnt(samples: Samples) -> tuple[Samples, np.ndarray]:
    """With the main components of a network's features among the rows, and their projection."""
    if not samples.learnt.size:
        return samples, np.empty((0, 0), np.float32)
    anywhere = samples.learnt[samples.ids == UNLABELLED].astype(float)
    middle = anywhere.mean(axis=0)
    sizes, axes = np.linalg.svd(anywhere - middle, full_matrices=False)[1:]
    sizes, axes = sizes[:COMPONENTS] / len(anywhere) ** 0.5 + 1e-6, axes[:COMPONENTS].T
    axes = axes * sizes**-0.5 / np.sqrt(sizes.mean())  # half whitened, with a mean variance of 1
    projection = np.vstack([axes, -middle @ axes], dtype=np.float32)
    rows = np.hstack([samples.rows, samples.learnt @ projection[:-1] + projection[-1]], dtype=np.float32)
    added = replace(samples, rows=rows, learnt=rows[:, :0], kinds=samples.kinds + ["learnt"] * axes.shape[1])
    return added, projection


def skill(samples: Samples, chosen: np.ndarray) -> np.ndarray:
    """For each fold, how much of its labels those features explain: 1 for all, and 0 as a guess would.

    It is by ridge regression, whose penalty has the effect of the noise that a perceptron is trained under.
    """
    samples = samples[np.arange(0, len(samples.ids), len(samples.ids) // MOST_ROWS + 1)]
    rows, shares = samples.rows[:, chosen].astype(float), samples.shares(1)
    rows = (rows - rows.mean(axis=0)) / np.where(samples.are("learnt")[chosen], 1, rows.std(axis=0) + 1e-3)
    rows = np.c_[rows.clip(-3, 3), np.ones(len(rows))]
    penalty = np.diag(np.square([*(NOISE[kind] for kind in np.array(samples.kinds)[chosen]), 1e-3]))
    targets, skills = samples.ids[:, None] == np.unique(samples.ids), []
    for hidden in folds(samples):
        tested = hidden & np.isin(samples.ids, samples.ids[~hidden])
        if not tested.any():
            continue
        weighted = rows[~hidden].T * shares[~hidden] / shares[~hidden].sum()
        slopes = np.linalg.solve(weighted @ rows[~hidden] + penalty, weighted @ targets[~hidden])
        errors = np.square((rows[tested] @ slopes).clip(0, 1) - targets[tested]).sum(axis=1)
        skills.append(1 - np.average(errors, weights=shares[tested]) / (1 - 1 / targets.shape[1]))
    return np.array(skills or [0.0])
