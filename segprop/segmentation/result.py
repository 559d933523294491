"""What a segmentation returns."""

from functools import cached_property

import numpy as np

from segprop.segmentation.probabilities import EnlargedMap, ProbabilityMap


class Result:
    """A mask and the probabilities behind it.

    Attributes:
        labels: The image's height and width (and depth), holding the ids used in the scribbles.
        classes: Those ids, ascending.
        converged: False if a solve stopped before the labels were settled.
    """

    def __init__(self, solved: ProbabilityMap | EnlargedMap, classes: np.ndarray) -> None:
        self._solved = solved
        self.classes = classes
        self.labels: np.ndarray = solved.spread(classes[solved.table.winners])
        self.converged = solved.converged

    @cached_property
    def probabilities(self) -> np.ndarray:
        """One channel per class, last, summing to 1. Built on first use, because it is large."""
        return self._solved.spread(self._solved.table.shares.toarray())

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """From 0 where one class has all the probability to 1 where the best has half or less."""
        shares = self._solved.table.shares
        best = np.maximum.reduceat(shares.data, shares.indptr[:-1])
        return self._solved.spread((2 - 2 * best).clip(0, 1))

    def __repr__(self) -> str:
        return (
            f"Result(shape={self.labels.shape}, classes={self.classes.tolist()}, converged={self.converged})"
        )
