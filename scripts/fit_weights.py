"""Fit the weights in segprop/segmentation/engines/weights.py on the tuning photos, and print them.

Gradient ascent on each set's own score, from the present values. Slopes are finite differences of the very
model that segments, so there is no second copy of it to drift. The default 300 steps take about an hour.
"""

import argparse
from dataclasses import fields, is_dataclass, replace

import numpy as np
from common import load_case, tuning_photos
from scipy.special import entr

from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.features.backbone import describe
from segprop.features.grid import Grid
from segprop.features.transform import Features
from segprop.propagation.methods import EFTP
from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.engines.superpixels import measures_of
from segprop.segmentation.engines.weights import COLOUR, LEARNT, Border

SETS = {"bsds-train": 1.0, "objects": 0.3, "scenes": 1.5}  # evens out how widely the scores vary
SHARPNESS = 12  # a power of the probabilities stands in for taking the largest
PHOTOS_PER_SET = 4
NUDGE, RATE, STEEPEST = 0.02, 0.04, 0.5
SLOPE_MEMORY, SIZE_MEMORY = 0.9, 0.99  # as in Adam (Kingma and Ba 2015)
TINY = 1e-12


class Example:
    def __init__(self, set_name, image, marks, truth, learnt=None):
        self.set_name, self.evidence = set_name, Evidence.of(Annotations.from_ids(marks))
        self.measures = measures_of(Features.of(image, Grid.whole(marks.shape, (1, 1)), learnt))
        ids = range(1, max(truth.max(), marks.max()) + 1)
        self.truth = np.transpose([self.measures.superpixels.sum(truth == each) for each in ids])

    def score(self, weights):
        """Its set's score, made smooth."""
        solved = SuperpixelModel(self.measures, weights).propagate(self.evidence, EFTP(), exact=True)
        sharp = solved.shares**SHARPNESS
        table = (sharp / sharp.sum(axis=1, keepdims=True)).T @ self.truth / self.truth.sum()
        if self.set_name == "bsds-train":
            found, true, both = (entr(each).sum() for each in (table.sum(1), table.sum(0), table))
            return (found + true - both) / np.sqrt(found * true + TINY)
        columns = self.evidence.classes.astype(int) - 1
        shared = table[:, columns].diagonal()
        ious = shared / (table.sum(1) + table.sum(0)[columns] - shared + TINY)
        return ious[0] if self.set_name == "objects" else ious.mean()


def free_weights(weights):
    """The path to every weight in use."""
    for field in fields(weights):
        if is_dataclass(value := getattr(weights, field.name)):
            yield from ((field.name, *path) for path in free_weights(value))
        elif field.type is float and value:
            yield (field.name,)


def nudged(weights, path, step):
    """A border's exponents may take either sign; every other weight is a positive factor."""
    value = getattr(weights, path[0])
    if len(path) > 1:
        value = nudged(value, path[1:], step)
    else:
        value = float(value + step if isinstance(weights, Border) else value * np.exp(step))
    return replace(weights, **{path[0]: value})


def slopes(batch, weights, paths):
    def total(candidate):
        return sum(SETS[example.set_name] * example.score(candidate) for example in batch)

    found = (np.array([total(nudged(weights, path, NUDGE)) for path in paths]) - total(weights)) / NUDGE
    return found / max(np.linalg.norm(found) / STEEPEST, 1)


def fit(batches, weights, steps):
    paths, mean, square = list(free_weights(weights)), 0, 0
    for step, batch in zip(range(1, steps + 1), batches, strict=False):
        found = slopes(batch, weights, paths)
        mean += (found - mean) * max(1 - SLOPE_MEMORY, 1 / step)
        square += (found**2 - square) * max(1 - SIZE_MEMORY, 1 / step)
        moves = RATE * (1 - (step - 1) / steps) * mean / np.sqrt(square + TINY)
        for path, move in zip(paths, moves, strict=True):
            weights = nudged(weights, path, move)
    return weights


def random_batches(learnt):
    examples = [
        [
            Example(name, *case, describe(case[0], "dinov2") if learnt else None)
            for case in map(load_case, tuning_photos(name))
        ]
        for name in SETS
    ]
    rng = np.random.default_rng(0)
    while True:
        yield [example for own in examples for example in rng.choice(own, PHOTOS_PER_SET)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learnt", action="store_true", help="the weights for DINOv2 and other features")
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    print(fit(random_batches(options.learnt), LEARNT if options.learnt else COLOUR, options.steps))
