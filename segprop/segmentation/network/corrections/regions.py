"""The superpixels of a sampling, split wherever the mask changes, and the graph of their borders."""

from enum import IntEnum
from functools import cached_property, reduce

import numpy as np
from scipy.sparse.csgraph import connected_components

from segprop.core.arrays.tiles import Span
from segprop.features.superpixel_features import measure_superpixels
from segprop.features.transform import Features
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.sampling import Sampling
from segprop.segmentation.network.links import Links

DETAIL = {2: 0.35, 3: 0.18}  # of the usual number of superpixels, by the number of axes
SCALE = 0.8  # of the filters, in samples


class Role(IntEnum):
    """What a region is to the correction. Only the first two are open to it."""

    WRONG_CLASS, OTHER_CLASS, TRUE_CLASS, MARKED, BEYOND_BOX = range(5)


class Regions:
    def __init__(self, features: Features, correction: Correction, sampling: Sampling) -> None:
        self.sampling, ndim = sampling, len(sampling.shape)
        roles = _roles(correction, sampling)
        colours = features.transform(sampling.sample(features.pixels), np.ones(ndim))
        self.measures = measure_superpixels(colours, np.full(ndim, SCALE), DETAIL[ndim], roles)
        self.superpixels = self.measures.superpixels
        self.index, self.ends = self.superpixels.index, self.superpixels.borders.ends
        self.count = len(self.superpixels.sizes)
        self.links = Links(self.ends, self.count)
        self.roles = np.empty(self.count, roles.dtype)
        self.roles[self.index] = roles
        self.marked, self.open = self.roles == Role.MARKED, self.roles <= Role.OTHER_CLASS
        self.areas = self.superpixels.sum(sampling.areas())

        self.at_frame, self.at_limit = np.zeros((2, self.count), bool)
        """Whether each touches the picture's edge, and the sampling's edge within the picture."""
        for axis, (places, side) in enumerate(zip(sampling.places, correction.shape, strict=True)):
            for end, frame in ((0, 0), (-1, side - 1)):
                (self.at_frame if places[end] == frame else self.at_limit)[self.index.take(end, axis)] = True

        # A large photo has very many marked pixels, so they are looked up. Those out of sight find padding.
        self._padded = np.pad(self.index, (0, 1), constant_values=self.count)
        pixels = [np.arange(side) for side in correction.shape]
        triples = zip(pixels, sampling.places, sampling.nearest(pixels), strict=True)
        self._nearest = [np.where((at[0] <= own) & (own <= at[-1]), found, -1) for own, at, found in triples]

    def holding(self, where: np.ndarray) -> np.ndarray:
        """Which regions hold any of these pixels."""
        held = np.zeros(self.count + 1, bool)
        held[
            self._padded[tuple(table.take(own) for table, own in zip(self._nearest, where, strict=True))]
        ] = True
        return held[:-1]

    @cached_property
    def piece(self) -> np.ndarray:
        """The piece of the mask that the mark lies in."""
        return self.joined_to_mark(self.roles == Role.WRONG_CLASS)

    def joined_to_mark(self, chosen: np.ndarray) -> np.ndarray:
        """The marked regions, and those of the `chosen` that others join to them."""
        links = self.links.matrix((chosen | self.marked)[self.ends].all(axis=0).astype(float)).copy()
        links.eliminate_zeros()
        pieces = connected_components(links, connection="strong")[1]
        return np.bincount(pieces, self.marked)[pieces] > 0


def _roles(correction: Correction, sampling: Sampling) -> np.ndarray:
    mask = correction.mask_in(sampling)
    roles = (mask != correction.wrong_column).astype(np.int8)
    if correction.box and correction.confined:
        roles[_beyond(correction.box, sampling)] = Role.BEYOND_BOX
    roles[mask == correction.column] = Role.TRUE_CLASS
    roles[sampling.nearest(correction.where)] = Role.MARKED
    return roles


def _beyond(box: Span, sampling: Sampling) -> np.ndarray:
    pairs = zip(np.ix_(*sampling.places), box, strict=True)
    return reduce(np.logical_or, [(at < span.start) | (at >= span.stop) for at, span in pairs])
