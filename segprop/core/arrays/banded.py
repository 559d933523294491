"""Filters as products with banded matrices, which BLAS works out ten times as fast as `ndimage` filters.

The answers are those of `ndimage`, with a picture reflected at its edges.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

BLOCK = 32  # lines answered by one product; longer blocks would be mostly zeros
LARGEST_PRODUCT = 2**18  # multiplications; OpenBLAS shares out more among threads, at a loss

Kernel = tuple[float, ...]


def gaussian(sigma: float, truncate: float = 3) -> Kernel:
    """It ends `truncate` deviations from its middle."""
    radius = int(truncate * sigma + 0.5)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return tuple(weights / weights.sum())


def box(side: int) -> Kernel:
    return (1 / side,) * side


def filtered(values: np.ndarray, kernels: Sequence[Kernel]) -> np.ndarray:
    """Finite float32 values, with a kernel for each of their last axes."""
    for axis, kernel in enumerate(kernels, values.ndim - len(kernels)):
        if len(kernel) > 1:
            values = _along(np.ascontiguousarray(values), axis, kernel)
    return values


def _along(values: np.ndarray, axis: int, kernel: Kernel) -> np.ndarray:
    answer, length = np.empty_like(values), values.shape[axis]
    is_last = math.prod(values.shape[axis + 1 :]) == 1
    most = max(LARGEST_PRODUCT // (BLOCK * (BLOCK + len(kernel))), 1)
    for given, wanted in zip(_bundles(values, axis, most), _bundles(answer, axis, most), strict=True):
        for own, seen, matrix in _blocks(length, kernel):
            if is_last:  # the same product, turned so that its rows are unbroken in memory
                np.matmul(given[..., seen, :].mT, matrix, out=wanted[..., own, :].mT)
            else:
                np.matmul(matrix.T, given[..., seen, :], out=wanted[..., own, :])
    return answer


def _bundles(values: np.ndarray, axis: int, most: int) -> Iterator[np.ndarray]:
    """Views of all lines along an axis, as stacks of matrices with at most that many lines for columns."""
    lines = values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
    lines = lines.T if lines.shape[-1] == 1 else lines
    count = -(-lines.shape[-1] // most)
    width = -(-lines.shape[-1] // count)
    even = lines.shape[-1] // width * width
    yield lines[..., :even].reshape(*lines.shape[:2], -1, width).swapaxes(1, 2)
    if even < lines.shape[-1]:
        yield lines[..., even:]


@lru_cache(maxsize=256)
def _blocks(length: int, kernel: Kernel) -> list[tuple[slice, slice, np.ndarray]]:
    """The lines that each block answers for, those that it sees, and a matrix from the seen to its own."""
    blocks, radius = [], len(kernel) // 2
    for start in range(0, length, BLOCK):
        stop = min(start + BLOCK, length)
        first, last = max(start - radius, 0), min(stop + radius, length)
        matrix = _matrix(last - first, range(start - first, stop - first), kernel)
        blocks.append((slice(start, stop), slice(first, last), matrix))
    return blocks


@lru_cache(maxsize=256)
def _matrix(length: int, own: range, kernel: Kernel) -> np.ndarray:
    """All blocks away from the edges share one."""
    seen = (np.array(own)[:, None] + np.arange(len(kernel)) - len(kernel) // 2) % (2 * length)
    cells = np.minimum(seen, 2 * length - 1 - seen) * len(own) + np.arange(len(own))[:, None]
    weights = np.bincount(cells.ravel(), np.tile(kernel, len(own)), length * len(own))
    return weights.astype(np.float32).reshape(length, -1)


def differences(values: np.ndarray, axis: int) -> np.ndarray:
    """Twice `np.gradient`, in one pass over unbroken memory."""
    if values.shape[axis] == 1:
        return np.zeros_like(values)
    flat, step = values.ravel(), math.prod(values.shape[axis + 1 :])
    answer = np.empty(values.shape, values.dtype)
    np.subtract(flat[2 * step :], flat[: -2 * step], out=answer.ravel()[step:-step])
    lines, ends = values.swapaxes(0, axis), answer.swapaxes(0, axis)
    ends[0], ends[-1] = 2 * (lines[1] - lines[0]), 2 * (lines[-1] - lines[-2])
    return answer
