"""From a guess at the regions of a mistake to its pixels, by the usual solve along the outline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from segprop.core.arrays.tiles import Span, shape_of, widened
from segprop.core.markers import Markers
from segprop.features.grid import Grid
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.levels import PixelLevels
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.regions import Regions, Role

MARGIN, SIGHT, REACH = 5, 1.5, 1.0  # in samples


@dataclass(frozen=True)
class Guess:
    regions: Regions
    shares: np.ndarray
    """The probability that each region is in the mistake."""

    @cached_property
    def samples(self) -> Span:
        return ndimage.find_objects((self.shares > 0.5)[self.regions.index].view(np.uint8))[0]


def trace_outline(
    features: Features, correction: Correction, guess: Guess, method: Method
) -> tuple[Span, np.ndarray, bool]:
    """A window, the mistake's pixels in it, all joined to the mark, and whether their solve converged."""
    regions, sampling = guess.regions, guess.regions.sampling
    samples = widened(guess.samples, [MARGIN] * len(sampling.shape), sampling.shape)
    window, index = sampling.pixels_of(samples), regions.index[samples]
    grid, pixels = Grid.fit(shape_of(window), tuple(correction.spacing)), features.pixels[window]
    part = Features(pixels, grid, features.transform, features.transform(grid.shrink(pixels), grid.scale))
    middles = [
        span.start + factor // 2 + factor * np.arange(side)
        for span, factor, side in zip(window, grid.factors, grid.shape, strict=True)
    ]
    pairs = zip(sampling.nearest(middles), samples, strict=True)
    nearest = np.ix_(*(at.clip(max=span.stop - 1) - span.start for at, span in pairs))
    steps = np.maximum(np.divide(grid.shape, index.shape), 1)
    levels = PixelLevels(part, regions.measures.colours, index[nearest], SIGHT * steps, REACH * steps)

    # The guess runs on into what has the true class already, so that no sliver is left between the two.
    true = (regions.roles == Role.TRUE_CLASS)[index]
    extended = index[tuple(ndimage.distance_transform_edt(true, return_distances=False, return_indices=True))]
    coarse = ProbabilityMap.from_nodes(np.c_[guess.shares, 1 - guess.shares], extended[nearest], True)
    markers = markers_in(window, correction)
    solved = levels.refine(coarse, markers, method)

    wrong = correction.answer.winners_at(window) != correction.column
    pieces, count = ndimage.label(solved.spread(solved.table.winners == 0) & wrong)
    joined = np.bincount(pieces[tuple(markers[markers.columns == 0].where)], minlength=count + 1) > 0
    return window, joined[pieces], solved.converged


def markers_in(window: Span, correction: Correction) -> Markers:
    """Their columns are the mistake and the rest."""
    held = correction.held
    opposed = held.where[:, held.within(window) & (held.columns != correction.column)]
    where = np.hstack([correction.where, opposed]) - [[span.start] for span in window]
    return Markers(where, np.repeat([0, 1], [correction.where.shape[1], opposed.shape[1]]), 2)
