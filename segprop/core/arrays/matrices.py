"""Quick ways to some common matrices."""

from functools import reduce

import numpy as np
from scipy import sparse

FEW_COLUMNS = 3


def diagonal(values: np.ndarray) -> sparse.csr_array:
    indices = np.arange(len(values) + 1, dtype=np.int32)
    return sparse.csr_array((values, indices[:-1], indices), shape=(len(values),) * 2)


def by_rows(values: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
    """A sparse matrix with the same number of entries in every row."""
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    return sparse.csr_array(
        (values.ravel(), columns.astype(np.int32, order="C").ravel(), starts), (len(columns), width)
    )


def repeated(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Copies along a diagonal. SciPy multiplies one long vector sooner than a few short columns."""
    copies, (height, width) = np.arange(count, dtype=np.int32)[:, None], matrix.shape
    columns, ends = matrix.indices + width * copies, matrix.indptr[1:] + matrix.nnz * copies
    parts = np.tile(matrix.data, count), columns.ravel(), np.insert(ends, 0, 0)
    return sparse.csr_array(parts, (count * height, count * width))


def row_range(matrix: sparse.csr_array, first: int, last: int) -> sparse.csr_array:
    """`matrix[first:last]`, without a pass over its entries."""
    starts = matrix.indptr[first : last + 1]
    own = np.s_[starts[0] : starts[-1]]
    parts = matrix.data[own], matrix.indices[own], starts - starts[0]
    return sparse.csr_array(parts, (last - first, matrix.shape[1]))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Other values in the same places."""
    return sparse.csr_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * factors.repeat(np.diff(matrix.indptr)))


def scale_columns(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * factors[matrix.indices])


def scale_both(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Rows and columns alike."""
    both = factors.repeat(np.diff(matrix.indptr)) * factors.take(matrix.indices)
    return with_values(matrix, matrix.data * both)


def row_sums(block: np.ndarray) -> np.ndarray:
    """Several times faster than `sum(axis=1)` on a few columns. Of a single one it is a view."""
    return reduce(np.add, block.T) if 0 < block.shape[1] <= FEW_COLUMNS else np.einsum("ij->i", block)


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between all pairs of rows, in single precision."""
    middle = np.einsum("ij->j", second) / len(second)
    one, other = (np.ones((len(middle) + 2, len(points)), np.float32) for points in (first, second))
    np.subtract(first.T, middle[:, None], out=one[:-2])
    np.subtract(second.T, middle[:, None], out=other[:-2])
    # With the squared lengths as two more coordinates, one product gives the whole sum.
    one[-2], other[-1] = (np.einsum("ij,ij->j", own[:-2], own[:-2]) for own in (one, other))
    one[:-2] *= -2
    squares = one.T @ other
    return np.abs(squares, out=squares)  # round-off can pass 0
