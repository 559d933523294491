"""A multigrid W-cycle on plain aggregates, for large graphs with few edges per node.

On a graph of pixels it takes about as many iterations as Ruge-Stüben, whose coarse levels fill up with
the kNN edges, and a quarter of the time to set up.
"""

from collections.abc import Callable

import numpy as np
from pyamg.aggregation import standard_aggregation
from scipy import sparse

from segprop.arrays.matrices import diagonal
from segprop.solver.multigrid import COARSEST, factorise, jacobi, smoothest

STRONG = 0.25  # of the strongest edge at either end
HOPS = 4  # times that a chain of lone nodes is halved
OVERCORRECTION = 1.4  # a correction in flat steps falls short; below 2 the cycle stays positive definite
ROUND_OFF = 1e-12  # of the diagonal


class Aggregation:
    def __init__(self, matrix: sparse.csr_array) -> None:
        matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
        self._levels = []
        self._solve_coarsest: Callable[[np.ndarray], np.ndarray]
        shape = _smooth_error(matrix)
        while matrix.shape[0] > COARSEST:
            aggregates = _aggregates(matrix)
            if not aggregates.nnz:  # no edge is left
                self._solve_coarsest = jacobi(matrix).dot
                return
            prolong = diagonal(shape) @ aggregates
            restrict = prolong.T.tocsr()
            self._levels.append((matrix, jacobi(matrix), restrict, OVERCORRECTION * prolong))
            matrix = restrict @ (matrix @ prolong)
            shape = np.ones(matrix.shape[0])
        self._solve_coarsest = factorise(matrix).solve

    def solve(self, residual: np.ndarray, depth: int = 0) -> np.ndarray:
        if depth == len(self._levels):
            return self._solve_coarsest(residual)
        matrix, smoother, restrict, prolong = self._levels[depth]
        error = smoother @ residual
        error += prolong @ self._twice(restrict @ _left(residual, matrix, error), depth + 1)
        error += smoother @ _left(residual, matrix, error)
        return error

    def _twice(self, residual: np.ndarray, depth: int) -> np.ndarray:
        error = self.solve(residual, depth)
        if depth < len(self._levels):
            error += self.solve(_left(residual, self._levels[depth][0], error), depth)
        return error


def _aggregates(matrix: sparse.csr_array) -> sparse.csr_array:
    """A column per aggregate. None straddles an outline, where the error may jump.

    An edge must be strong for both its ends, or a pixel on an outline would bridge the two sides. A node
    with no such edge joins its strongest neighbour.
    """
    size, counts = matrix.shape[0], np.diff(matrix.indptr)
    rows, weights = np.arange(size, dtype=np.int32).repeat(counts), np.maximum(-matrix.data, 0)
    strongest = np.maximum.reduceat(weights, matrix.indptr[:-1])  # the diagonal keeps every row filled
    own = strongest.repeat(counts)
    strong = weights > STRONG * np.maximum(own, strongest.take(matrix.indices))
    links = sparse.csr_array((strong, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    links.eliminate_zeros()
    found = standard_aggregation(links)[0]

    leaders = np.arange(size)
    following = (np.diff(found.indptr) == 0).repeat(counts) & (weights == own) & (weights > 0)
    leaders[rows[following]] = matrix.indices[following]
    for _ in range(HOPS):
        leaders = leaders.take(leaders)
    return found[leaders]


def _left(residual: np.ndarray, matrix: sparse.csr_array, error: np.ndarray) -> np.ndarray:
    explained = matrix @ error
    return np.subtract(residual, explained, out=explained)


def _smooth_error(matrix: sparse.csr_array) -> np.ndarray:
    """The error that smoothing cannot remove. It is constant unless rows sum to much less than 0."""
    ones = np.ones(matrix.shape[0])
    return ones if (matrix @ ones >= -ROUND_OFF * matrix.diagonal()).all() else smoothest(matrix)
