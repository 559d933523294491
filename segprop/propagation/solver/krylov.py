"""Preconditioned Krylov iterations. A block of columns is treated as one long vector.

Each improves `scores` in place and yields an estimate of the error left, so the caller decides when to stop.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

RESTART = 20
SHORT = 10_000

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
        step = _ratio(energy, _dot(direction, image))
        scores += step * direction
        image *= step
        residual -= image
        error = precondition(residual)
        energy, previous = _dot(residual, error), energy
        direction *= _ratio(energy, previous)
        direction += error


def conjugate_residuals(
    matrix: sparse.csr_array, precondition: Preconditioner, rhs: np.ndarray, scores: np.ndarray
) -> Iterator[np.ndarray]:
    """For matrices that are not symmetric: restarted GCR, which takes the same steps as GMRES."""
    while True:
        error = precondition(rhs - matrix @ scores)
        basis: list[tuple[np.ndarray, np.ndarray]] = []
        for _ in range(RESTART):
            yield error
            direction, image = error.copy(), precondition(matrix @ error)
            for old_direction, old_image in basis:
                overlap = _dot(image, old_image)
                direction -= overlap * old_direction
                image -= overlap * old_image
            length = _dot(image, image) ** 0.5 or 1
            direction, image = direction / length, image / length
            basis.append((direction, image))
            step = _dot(error, image)
            scores += step * direction
            error = error - step * image


def _ratio(above: float, below: float) -> float:
    """Both are 0 once a block is solved exactly, while others go on."""
    return above / below if below else 0


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    # On longer vectors, BLAS's sums depend on the number of threads.
    return (
        np.vdot(first, second) if first.size <= SHORT else np.einsum("i,i->", first.ravel(), second.ravel())
    )
