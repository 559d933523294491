"""Conjugate gradients with nothing to set up, for a small system whose rows all have a positive sum.

The inverse of such an M-matrix has no negative entry. So if each residual is at most a share of its row's
sum, no score is further than that share from the exact one.
"""

from itertools import islice

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import repeated
from segprop.propagation.solver.krylov import conjugate_gradients
from segprop.propagation.solver.linear import Solution

BOUND = 0.01  # on any score's error; the worst is usually a tenth of it
MAX_ITERATIONS = 150  # by now a factorisation would be done
CHECKED = 3  # one iteration in so many


def solve_dominant(matrix: sparse.csr_array, rhs: np.ndarray, guess: np.ndarray) -> Solution:
    """For a symmetric matrix, and scores of about 1 a node. It gives up early rather than be slow."""
    sums, count = matrix @ np.ones(len(rhs)), rhs.shape[1]
    if sums.min(initial=np.inf) <= 0:
        return Solution(guess, False, 0)
    inverse, scores = np.tile(1 / matrix.diagonal(), count), guess.astype(float).flatten("F")
    limits = BOUND * np.tile(sums, count) * inverse
    by_columns = repeated(matrix, count).T  # the same matrix, and multiplied a third sooner
    steps = conjugate_gradients(by_columns, inverse.__mul__, rhs.ravel("F"), scores)
    for iteration, scaled_residual in islice(enumerate(steps), 0, MAX_ITERATIONS, CHECKED):
        if (abs(scaled_residual) <= limits).all():
            return Solution(scores.reshape(count, -1).T, True, iteration)
    return Solution(guess, False, MAX_ITERATIONS)
