"""Moving about on a lattice of pixels."""

from collections.abc import Sequence

import numpy as np

from segprop.core.arrays.threads import look_up


def enlarge(blocks: np.ndarray, factors: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    if max(factors) == 1:
        return np.ascontiguousarray(blocks)
    for axis in reversed(range(1, len(factors))):
        if factors[axis] > 1:
            blocks = blocks.repeat(factors[axis], axis)[(np.s_[:],) * axis + (np.s_[: shape[axis]],)]
    return look_up(blocks, (np.arange(min(shape[0], len(blocks) * factors[0])) // factors[0]))


def neighbours(axis: int) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Slices that pair every pixel with the next one along an axis."""
    before = (np.s_[:],) * axis
    return (*before, np.s_[:-1]), (*before, np.s_[1:])


def changes(labels: np.ndarray) -> np.ndarray:
    """The pixels on either side of a change of label."""
    found = np.zeros(labels.shape, bool)
    for here, there in map(neighbours, range(labels.ndim)):
        differ = labels[here] != labels[there]
        found[here] |= differ
        found[there] |= differ
    return found


def fraction(values: np.ndarray) -> np.ndarray:
    """`values % 1`, in a tenth of the time."""
    return values - np.floor(values)


def ravel(where: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """As `np.ravel_multi_index`, without its checks, which take most of its time."""
    flat = where[0]
    for along, side in zip(where[1:], shape[1:], strict=True):
        flat = flat * side + along
    return flat


def unravel(flat: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The inverse, with an axis per row."""
    where = np.empty((len(shape), len(flat)), np.intp)
    for axis in range(len(shape) - 1, 0, -1):
        outer = flat // shape[axis]
        where[axis], flat = flat - outer * shape[axis], outer
    where[0] = flat
    return where


def dilate(mask: np.ndarray, radii: Sequence[int] | np.ndarray) -> np.ndarray:
    """By a box. Greys take the greatest value in it."""
    mask = mask.copy()
    for axis, radius in enumerate(radii):
        here, there = neighbours(axis)
        for _ in range(radius):
            pairs = np.maximum(mask[here], mask[there])
            mask[here] = pairs
            np.maximum(mask[there], pairs, out=mask[there])
    return mask
