"""An approximate inverse: one algebraic multigrid V-cycle over all columns together."""

import numpy as np
from pyamg import ruge_stuben_solver
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

COARSEST = 500


def factorise(matrix: sparse.csr_array) -> SuperLU:
    # Our matrices are M-matrices: without pivoting, even scores of 1e-300 keep their digits.
    return splu(
        matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )


class Multigrid:
    """PyAMG's Ruge-Stüben hierarchy, which draws no random numbers.

    The cycle is ours because PyAMG's takes one column at a time. Its smoother is Jacobi, a sparse
    product, so a pass over the matrix serves every class.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
        *levels, coarsest = ruge_stuben_solver(
            matrix, interpolation="direct", presmoother=None, postsmoother=None, max_coarse=COARSEST
        ).levels
        self._levels = [(level.A, _jacobi(level.A), level.R, level.P) for level in levels]
        self._coarsest = factorise(coarsest.A)

    def solve(self, residual: np.ndarray, depth: int = 0) -> np.ndarray:
        if depth == len(self._levels):
            return self._coarsest.solve(residual)
        matrix, smoother, restrict, prolong = self._levels[depth]
        error = smoother @ residual
        error += prolong @ self.solve(restrict @ (residual - matrix @ error), depth + 1)
        error += smoother @ (residual - matrix @ error)
        return error


def _jacobi(matrix: sparse.csr_array) -> sparse.csr_array:
    """Damped by each row's absolute sum, which keeps the cycle positive definite on any graph."""
    diagonal = matrix.diagonal()
    scale = abs(diagonal) ** -0.5
    damping = np.minimum(1.6 / (scale * (abs(matrix) @ scale)), 1)
    return sparse.diags_array(damping / diagonal, format="csr")
