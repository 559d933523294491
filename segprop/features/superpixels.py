"""Superpixels: small groups of pixels that seldom cross an edge. They are the representative points."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from segprop.core.arrays.groups import fewer_repeats, number_keys
from segprop.core.arrays.lattice import unravel
from segprop.core.arrays.matrices import FEW_COLUMNS, by_rows
from segprop.core.arrays.resample import cells_around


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
        first, second = picture.take(self.pixels, mode="wrap")
        return np.bincount(self.border, first + second) / self._pixel_counts

    @cached_property
    def _pixel_counts(self) -> np.ndarray:
        return 2 * np.bincount(self.border)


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

    def weighted_means(self, pictures: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        """A row per picture. Each run is summed in single precision."""
        bounds, owners = self._runs
        by_run = sparse.csr_array((weights.ravel(), np.arange(weights.size, dtype=np.int32), bounds))
        sums = [np.bincount(owners, by_run @ each.ravel()) for each in (*pictures, np.ones_like(weights))]
        return np.array(sums[:-1]) / sums[-1]

    def centres(self) -> np.ndarray:
        """A row per superpixel, in pixels."""
        bounds, owners = self._runs
        middles, lengths = unravel(bounds[:-1], self.index.shape).astype(float), np.diff(bounds)
        middles[-1] += (lengths - 1) / 2
        return np.transpose([np.bincount(owners, lengths * along) / self.sizes for along in middles])

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The flat bounds of the stretches of a line that lie in one superpixel, and whose each is."""
        flat, begins = self.index.ravel(), np.ones(self.index.size + 1, bool)
        np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
        begins[:: self.index.shape[-1]] = True
        bounds = np.flatnonzero(begins)
        return bounds.astype(np.int32), flat.take(bounds[:-1])

    def pool(self, values: np.ndarray) -> np.ndarray:
        """The means of channels, last, that cover the picture at any resolution. They are interpolated
        to pixels first, so outlines stay the photo's own."""
        if values.shape[:-1] == self.index.shape and values.shape[-1] <= FEW_COLUMNS:
            return self.means(np.moveaxis(values, -1, 0)).astype(np.result_type(values, np.float32))
        cells, shares = values.shape[:-1], (1 / self.sizes).astype(np.float32).take(self.index)
        means = by_rows(shares, self.index.reshape(-1, 1), len(self.sizes)).T.tocsr()
        # Axis by axis, and each product is smaller than the last.
        for axis, (side, count) in enumerate(zip(self.index.shape, cells, strict=True)):
            if side != count:
                means = _to_cells(means, math.prod(cells[:axis]), side, count)
        return means @ values.reshape(math.prod(cells), -1)

    @cached_property
    def borders(self) -> Borders:
        pixels, axes = self._facing_pixels()
        keys, border = number_keys(self._keys(pixels))
        return Borders(np.array(divmod(keys, len(self.sizes))), pixels, border, axes)

    def touching(self) -> np.ndarray:
        """The `ends` of the borders, a few of them twice, without the cost of the rest."""
        return np.array(divmod(fewer_repeats(self._keys(self._facing_pixels()[0])), len(self.sizes)))

    def _facing_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        """A column per pair, and its axis."""
        pairs, flat = [], self.index.ravel()
        for axis in range(self.index.ndim):
            step, differs = math.prod(self.index.shape[axis + 1 :]), np.empty(self.index.shape, bool)
            np.not_equal(flat[:-step], flat[step:], out=differs.ravel()[:-step])
            np.moveaxis(differs, axis, 0)[-1] = False
            pairs.append(np.flatnonzero(differs) + np.array([[0], [step]]))
        return np.hstack(pairs), np.repeat(np.arange(len(pairs)), [each.shape[1] for each in pairs])

    def _keys(self, pixels: np.ndarray) -> np.ndarray:
        """One number for the two superpixels of each pair."""
        one, other = self.index.take(pixels, mode="wrap")
        return np.minimum(one, other) * len(self.sizes) + np.maximum(one, other)


def _to_cells(means: sparse.csr_array, before: int, side: int, cells: int) -> sparse.csr_array:
    """Share each column between the two cells around it, along one axis."""
    after = means.shape[1] // (before * side)
    outer, rest = np.divmod(means.indices, side * after)
    places, inner = np.divmod(rest, after)
    around, shares = cells_around(side, cells)
    columns = (outer * cells + around.take(places, 1)) * after + inner
    parts = (means.data * shares.take(places, 1)).T.ravel(), columns.T.ravel(), 2 * means.indptr
    shared = sparse.csr_array(parts, (means.shape[0], before * cells * after))
    return shared @ sparse.eye_array(shared.shape[1], dtype=np.float32, format="csr")  # adds up repeats
