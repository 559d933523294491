"""A first guess at each region's class. It is the initial state Y, which the propagation then corrects."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.distance import cdist

from segprop.features.cues import Cues
from segprop.graph.regions import appearance


class Prior:
    def __init__(self, cues: Cues, weights: Mapping[str, float]) -> None:
        self._cues, self._weights = cues, weights
        self._looks = appearance(cues, weights)

    def __call__(self, touched: np.ndarray) -> np.ndarray:
        """Class probabilities by region, given which regions (rows) each class's strokes touch."""
        weights, positions = self._weights, self._cues.positions
        marked = np.flatnonzero(touched.any(axis=1))
        members = touched[marked]
        shares = members / members.sum(axis=0)  # each class weighs the same, however long its strokes

        kernel = 1 / (1 + cdist(self._looks[marked], self._looks, "sqeuclidean"))
        likeness = np.log(shares.T @ (kernel * kernel * kernel) + weights["prior.floor"])

        distances = cdist(positions[marked], positions)
        nearness = -np.log([distances[own].min(axis=0) + 0.05 for own in members.T])

        # A class whose strokes lie far apart surrounds the others, so it tends to own the picture's edge.
        variance = (shares.T @ positions[marked] ** 2 - (shares.T @ positions[marked]) ** 2).sum(axis=1)
        surrounds = np.outer(np.log(variance + 0.002), self._cues.frame)

        votes = (
            weights["prior.likeness"] * likeness
            + weights["prior.nearness"] * nearness
            + weights["prior.surrounds"] * surrounds
        )
        odds = np.exp(votes - votes.max(axis=0))
        return (odds / odds.sum(axis=0)).T
