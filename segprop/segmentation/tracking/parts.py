"""Learnt features know a part of a thing even as it turns or grows, so the nearest remembered parts vote.

The step is fitted on colour alone, so it is only one more vote.
"""

import numpy as np

from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.odds import softmax
from segprop.segmentation.tracking.features import ANYWHERE, Step
from segprop.segmentation.tracking.frame import Seen

SAY = 0.8  # of the step, beside 1 for each of the two votes
LEARNT, LOOK, KEY_PLACE, LAST_PLACE = 24, 0.6, 4, 36  # what each squared distance counts for
STRANGE = 24  # after a cut, a part that is this far from all others is ground
BALANCE = 0.3  # at 1 every class would weigh the same, and at 0 every pixel
FAINTEST = 0.01  # a smaller share is no evidence against a class


def with_parts(step: Step, odds: np.ndarray, ground: int) -> np.ndarray:
    """Log odds, by superpixel and class. However sure the step is, its say is bounded as the votes' is."""

    def vote(seen: Seen, place: float) -> np.ndarray:
        apart = np.minimum(place * squared_distances(step.frame.measures.positions, seen.positions), ANYWHERE)
        apart += LEARNT * squared_distances(step.frame.learnt, seen.learnt)
        apart += LOOK * squared_distances(step.appearance, seen.appearance)
        areas = seen.shares * seen.sizes[:, None]
        areas /= (areas.sum(axis=0) + 1) ** BALANCE
        votes = np.exp(-apart.astype(float)) @ (areas / areas.mean())
        votes[:, ground] += np.exp(-STRANGE if step.match.is_cut or step.memory.lost else -4 * STRANGE)
        return votes / votes.sum(axis=1, keepdims=True) + FAINTEST

    by_keys = np.mean([vote(key, KEY_PLACE) for key in step.keys], axis=0)
    by_last = vote((step.recent or step.keys)[-1], LAST_PLACE)
    return np.log(by_keys * by_last) + SAY * np.log(softmax(odds, axis=1) + FAINTEST)
