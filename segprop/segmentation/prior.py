"""A first guess at each region's class. It is the initial state Y, which the propagation then corrects."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist

from segprop.features.cues import Cues
from segprop.graph.regions import appearance

FLOOR = 1e-4  # likeness below this is no evidence against a class
AMPLE = 150  # marked regions


class Prior:
    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        self._cues, self._weights = cues, weights
        self._looks = appearance(cues, weights)

    def __call__(self, touched: np.ndarray) -> np.ndarray:
        """Class probabilities by region, given which regions (rows) each class's strokes touch."""
        marked = np.flatnonzero(touched.any(axis=1))
        members = touched[marked]
        shares = members / members.sum(axis=0)  # each class weighs the same, however long its strokes

        kernel = 1 / (1 + cdist(self._looks[marked], self._looks, "sqeuclidean"))
        votes = {"likeness": evidence(marked) * np.log(shares.T @ (kernel * kernel * kernel) + FLOOR)}
        votes |= place_votes(self._cues, marked, members)
        if (learnt := self._cues.learnt) is not None:
            squares = cdist(learnt[marked], learnt, "sqeuclidean")
            kernel = np.exp(-self._weights["learnt.sharpness"] * squares)
            votes["learnt_likeness"] = np.log(shares.T @ kernel + FLOOR)
            votes["learnt_fit"] = linear_fit(learnt, marked, members)

        total = np.sum([self._weights[f"prior.{name}"] * vote for name, vote in votes.items()], axis=0)
        odds = np.exp(total - total.max(axis=0))
        return (odds / odds.sum(axis=0)).T


def evidence(marked: np.ndarray) -> float:
    """Short strokes show only a few of a class's colours, so being unlike them means less."""
    return min(max(len(marked) / AMPLE, 0.5), 2)


def place_votes(cues: Cues, marked: np.ndarray, members: np.ndarray) -> dict[str, np.ndarray]:
    positions = cues.positions[marked]
    distances = cdist(positions, cues.positions)
    # A class whose strokes lie far apart surrounds the others, so it tends to own the picture's edge.
    variances = np.array([positions[own].var(axis=0).sum() for own in members.T])
    return {
        "nearness": -np.log([distances[own].min(axis=0) + 0.05 for own in members.T]),
        "surrounds": np.outer(np.log(variances + 0.002), cues.frame),
    }


def linear_fit(features: np.ndarray, marked: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Ridge regression of the classes on the marked regions. It finds what sets the classes apart,
    where likeness weighs every feature the same."""
    features = features - features[marked].mean(axis=0)
    known, targets = features[marked], members / members.sum(axis=1, keepdims=True)
    slopes = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ targets)
    return (features @ slopes + targets.mean(axis=0)).T
