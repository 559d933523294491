"""Superpixels: small groups of pixels that seldom cross an edge. They are the representative points."""

import math
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
from scipy import sparse

from segprop.arrays.lattice import neighbours
from segprop.arrays.resample import interpolation


@dataclass(frozen=True)
class Borders:
    """Where superpixels touch."""

    ends: np.ndarray
    """A column per border: its two superpixels."""
    pixels: np.ndarray
    """A column per pair of facing pixels: their flat indices."""
    border: np.ndarray
    """The border that each pair lies on."""
    axis: np.ndarray
    """The axis along which each pair lies."""

    def mean(self, picture: np.ndarray) -> np.ndarray:
        first, second = picture.ravel()[self.pixels]
        return np.bincount(self.border, first + second) / (2 * np.bincount(self.border))


@dataclass(frozen=True)
class Superpixels:
    index: np.ndarray
    """Each pixel's superpixel."""

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.index.ravel())

    def sum(self, picture: np.ndarray) -> np.ndarray:
        return np.bincount(self.index.ravel(), picture.ravel())

    def means(self, pictures: np.ndarray) -> np.ndarray:
        """A row per superpixel, a column per picture."""
        return np.transpose([self.sum(picture) / self.sizes for picture in pictures])

    def pool(self, values: np.ndarray) -> np.ndarray:
        """The same for channels, last, that cover the picture at any resolution. They are interpolated
        to pixels first, so outlines stay the photo's own."""
        cells, index = values.shape[:-1], self.index.ravel()
        means = sparse.csr_array((1 / self.sizes[index], (index, np.arange(index.size))), dtype=np.float32)
        if cells != self.index.shape:
            means = means @ reduce(
                partial(sparse.kron, format="csr"), map(interpolation, self.index.shape, cells)
            )
        return means @ values.reshape(math.prod(cells), -1)

    @cached_property
    def borders(self) -> Borders:
        flat = np.arange(self.index.size).reshape(self.index.shape)
        pairs = []
        for axis in range(flat.ndim):
            here, there = neighbours(axis)
            first = flat[here][self.index[here] != self.index[there]]
            pairs.append([first, first + flat.strides[axis] // flat.itemsize])
        pixels = np.hstack(pairs)
        one, other = self.index.ravel()[pixels]
        count = len(self.sizes)
        keys, border = np.unique(np.minimum(one, other) * count + np.maximum(one, other), return_inverse=True)
        axes = np.repeat(np.arange(flat.ndim), [len(first) for first, _ in pairs])
        return Borders(np.array(divmod(keys, count)), pixels, border, axes)
