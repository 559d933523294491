"""How alike two points are: the one kernel of the package."""

import numpy as np

from segprop.core.arrays.matrices import squared_distances


def likeness(first: np.ndarray, second: np.ndarray, power: int = 3) -> np.ndarray:
    """Between all pairs of rows: 1 for equal ones, and little once they lie more than 1 apart."""
    return likeness_at(squared_distances(first, second), power)


def likeness_at(squares: np.ndarray, power: int = 3) -> np.ndarray:
    """(1 + d²) ** −power, from 2. Its tails are heavy, so even a point like nothing has a nearest."""
    base = squares + 1
    np.reciprocal(base, out=base)
    kernel = base * base
    for _ in range(power - 2):  # several times faster than `np.power`
        kernel *= base
    return kernel
