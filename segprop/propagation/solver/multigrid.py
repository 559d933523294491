"""An approximate inverse: one cycle of algebraic multigrid, on plain aggregates.

The smoothing before and after each coarse correction is folded into the matrix that carries it between
levels (the mult-additive form), so a cycle makes no pass over the finest matrix. Ruge-Stüben takes fewer
iterations, but its coarse levels fill up with the kNN edges and take several times as long to set up.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import diagonal, scale_columns
from segprop.core.arrays.threads import begin
from segprop.propagation.solver.aggregates import find_aggregates
from segprop.propagation.solver.direct import factorise

COARSEST = 600  # nodes
OVERCORRECTION = 1.6  # a correction in flat steps falls short; below 2 the cycle stays positive definite
DAMPED_BOUND = 1.6  # the most that a step of Jacobi's iteration may remove of any error
THINNING = 3  # a level with this many times fewer entries than the last is cheap enough to visit twice
SWEEPS, SWEEP_STRIDE, LEAST_SHARE = 8, 0.8, 0.1  # in the search for the smoothest error
ROUND_OFF, UNBALANCED = 1e-12, 1e-4  # of the diagonal


class Level(NamedTuple):
    smoother: np.ndarray
    """A column."""
    prolong: sparse.csc_array
    restrict: sparse.csr_array
    """Both are stored by aggregate: few long lines are multiplied twice as fast as many short ones."""
    coarser: sparse.csr_array
    twice: bool


class Multigrid:
    """It draws no random numbers, and any number of threads may use it at once."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
        self._levels: list[Level] = []
        self._solve_coarsest: Callable[[np.ndarray], np.ndarray]
        own, sums = matrix.diagonal(), matrix @ np.ones(matrix.shape[0])
        shape, balanced = _smoothest_error(matrix, own, sums), _is_balanced(matrix, own, sums)
        while matrix.shape[0] > COARSEST:
            pending = begin(_jacobi, matrix, own)
            aggregates, smoother = find_aggregates(matrix, shape), pending.result()
            if not aggregates.nnz:  # no edge is left
                self._solve_coarsest = diagonal(smoother).dot
                return
            self._levels.append(_coarsen(matrix, aggregates, smoother, balanced))
            matrix = self._levels[-1].coarser
            own, shape = matrix.diagonal(), np.ones(matrix.shape[0])
        self._solve_coarsest = factorise(matrix).solve

    def solve(self, residual: np.ndarray, depth: int = 0) -> np.ndarray:
        if depth == len(self._levels):
            return self._solve_coarsest(residual)
        level = self._levels[depth]
        restricted = level.restrict @ residual
        coarse = self.solve(restricted, depth + 1)
        is_last = depth + 1 == len(self._levels)
        if level.twice and not is_last:
            restricted -= level.coarser @ coarse
            coarse += self.solve(restricted, depth + 1)
        if level.twice or is_last:  # a single visit is overcorrected already, and the product would pass 2
            coarse *= OVERCORRECTION
        error = level.prolong @ coarse
        error += level.smoother * residual
        return error


def _coarsen(
    matrix: sparse.csr_array, steps: sparse.csr_array, smoother: np.ndarray, balanced: bool
) -> Level:
    """`steps` has a column per aggregate, with the shape of the error in it."""
    members = steps.T.tocsr()
    images = members @ matrix
    product = begin(images.dot, steps)
    restrict, coarser = members - scale_columns(images, smoother), product.result()
    prolong = restrict if balanced else members - scale_columns(members @ matrix.T.tocsr(), smoother)
    return Level(smoother[:, None], prolong.T, restrict, coarser, matrix.nnz > THINNING * coarser.nnz)


def _is_balanced(matrix: sparse.csr_array, own: np.ndarray, sums: np.ndarray) -> bool:
    """Whether rows and columns have the same sums, so that it can stand for its transpose. LNP's cannot."""
    return bool((abs(sums - matrix.T @ np.ones(len(own))) <= UNBALANCED * own).all())


def _smoothest_error(matrix: sparse.csr_array, own: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """What smoothing cannot remove. It is constant unless some row sums to less than 0: for Label Spreading
    it follows the root of the degree."""
    error = np.ones(len(own))
    if (sums >= -ROUND_OFF * own).all():
        return error
    for _ in range(SWEEPS):
        error -= SWEEP_STRIDE / own * (matrix @ error)
    return (error / error.max()).clip(LEAST_SHARE)


def _jacobi(matrix: sparse.csr_array, own: np.ndarray) -> np.ndarray:
    """The diagonal's inverse, damped by each row's absolute sum so that it converges on any graph."""
    scale = 1 / np.sqrt(abs(own))
    absolute_sums = 2 - scale * (matrix @ scale)  # off the diagonal, no entry is positive
    return DAMPED_BOUND / np.maximum(absolute_sums, DAMPED_BOUND) / own
