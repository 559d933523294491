"""Preconditioned Krylov iterations. A block of columns is treated as one long vector.

Each improves `scores` in place and yields an estimate of the error left, so the caller decides when to stop.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

Preconditioner = Callable[[np.ndarray], np.ndarray]


def conjugate_gradients(
    matrix: sparse.csr_array, precondition: Preconditioner, rhs: np.ndarray, scores: np.ndarray
) -> Iterator[np.ndarray]:
    residual = rhs - matrix @ scores
    direction = error = precondition(residual)
    energy = _dot(residual, error)
    while True:
        yield error
        image = matrix @ direction
        step = energy / _dot(direction, image)
        scores += step * direction
        residual -= step * image
        error = precondition(residual)
        energy, previous = _dot(residual, error), energy
        direction = error + energy / previous * direction


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    # Not BLAS, whose sums depend on the number of threads.
    return np.einsum("ij,ij->", first, second)
