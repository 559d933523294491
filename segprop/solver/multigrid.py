"""An approximate inverse: one algebraic multigrid V-cycle over all columns together."""

from collections.abc import Callable

import numpy as np
from pyamg import ruge_stuben_solver
from pyamg.aggregation import standard_aggregation
from pyamg.strength import symmetric_strength_of_connection
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from segprop.arrays.matrices import diagonal as diagonal_matrix

COARSEST = 500
SWEEPS = 15
SHORT_RANGE = 0.05  # if every row sums to this share of its diagonal, errors span only a few nodes


def factorise(matrix: sparse.csr_array) -> SuperLU:
    # Our matrices are M-matrices: without pivoting, even scores of 1e-300 keep their digits.
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, relax=1, panel_size=4, options={"SymmetricMode": True})


class Multigrid:
    """PyAMG's Ruge-Stüben hierarchy or, where errors are short, one level of its plain aggregation.
    Neither draws random numbers.

    The cycle is ours because PyAMG's takes one column at a time. Its smoother is Jacobi, a sparse
    product, so a pass over the matrix serves every class.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
        self._solve_coarsest: Callable[[np.ndarray], np.ndarray]
        self._scale: sparse.csr_array | None = None
        if (matrix @ np.ones(matrix.shape[0]) >= SHORT_RANGE * matrix.diagonal()).all():
            prolong = standard_aggregation(symmetric_strength_of_connection(matrix, 0.1))[0].astype(float)
            restrict = prolong.T.tocsr()
            if prolong.nnz:
                self._levels = [(matrix, jacobi(matrix), restrict, prolong)]
                self._solve_coarsest = jacobi(restrict @ matrix @ prolong).dot
                return
        # Ruge-Stüben takes the smoothest error to be constant, so the matrix is scaled until it is.
        scale = diagonal_matrix(smoothest(matrix))
        *levels, coarsest = ruge_stuben_solver(
            scale @ matrix @ scale,
            interpolation="direct",
            presmoother=None,
            postsmoother=None,
            max_coarse=COARSEST,
        ).levels
        self._levels = [(level.A, jacobi(level.A), level.R, level.P) for level in levels]
        self._solve_coarsest = factorise(coarsest.A).solve
        self._scale = scale

    def solve(self, residual: np.ndarray) -> np.ndarray:
        if self._scale is None:
            return self._cycle(residual)
        return self._scale @ self._cycle(self._scale @ residual)

    def _cycle(self, residual: np.ndarray, depth: int = 0) -> np.ndarray:
        if depth == len(self._levels):
            return self._solve_coarsest(residual)
        matrix, smoother, restrict, prolong = self._levels[depth]
        error = smoother @ residual
        error += prolong @ self._cycle(restrict @ (residual - matrix @ error), depth + 1)
        error += smoother @ (residual - matrix @ error)
        return error


def smoothest(matrix: sparse.csr_array) -> np.ndarray:
    """What smoothing leaves of a constant error. For Label Spreading it follows the root of the degree."""
    error, step = np.ones(matrix.shape[0]), 0.8 / matrix.diagonal()
    for _ in range(SWEEPS):
        error -= step * (matrix @ error)
    return (error / error.max()).clip(0.1)


def jacobi(matrix: sparse.csr_array) -> sparse.csr_array:
    """Damped by each row's absolute sum, which keeps the cycle positive definite on any graph."""
    diagonal = matrix.diagonal()
    scale = abs(diagonal) ** -0.5
    damping = np.minimum(1.6 / (scale * (abs(matrix) @ scale)), 1)
    return diagonal_matrix(damping / diagonal)
