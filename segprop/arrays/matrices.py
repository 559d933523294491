"""Sparse matrices of a known pattern, built without sorting."""

import numpy as np
from scipy import sparse


def diagonal(values: np.ndarray) -> sparse.csr_array:
    indices = np.arange(len(values) + 1, dtype=np.int32)
    return sparse.csr_array((values, indices[:-1], indices), shape=(len(values),) * 2)


def by_rows(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """A sparse matrix with the same number of entries in every row."""
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    return sparse.csr_array((values.ravel(), columns.ravel().astype(np.int32), starts), (len(columns), width))


def row_sums(block: np.ndarray) -> np.ndarray:
    # Several times faster than sum(axis=1) on a few columns.
    return np.einsum("ij->i", block)
