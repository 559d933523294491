"""The few figures by which one part of a picture hangs on all the rest.

A small picture is measured whole. A large one is sampled, and in the same way whether it is held in memory or
read a tile at a time, so that both give one mask. The sample favours what is not bare: a slide may be nearly
all glass, unlike the crop that was learnt from.
"""

import math
from typing import NamedTuple

import numpy as np

from segprop.core.arrays.tiles import Span
from segprop.learning.overview import SAMPLE, Overview, is_sampled, occupied, patch_sides
from segprop.learning.version1.levels import Percentiles

MISLED = 0.2  # of the span: an even sample whose ends are further than this from those of what is not bare
PROBE_SIDES = {2: 128, 3: 48}  # pixels along the finest axis
MOST_PROBES = 64
OWN_PROBE = 4 * SAMPLE  # pixels; up to here, probes would save little


class Statistics(NamedTuple):
    levels: Percentiles
    probes: list[Span]
    """The parts whose scores stand for the picture's. With none, it stands for itself."""

    @classmethod
    def after(cls, overview: Overview, spacing: tuple[float, ...], usual: Percentiles) -> "Statistics":
        levels = Percentiles.of_sample(overview.even_sample)
        if not is_sampled(overview.shape):
            return cls(levels.like(usual), [])
        levels = _truer(levels, overview, usual)
        well_filled = overview.occupied_sample[..., 0].size > SAMPLE / 2 if len(overview.patches) else True
        own_probe = math.prod(overview.shape) <= OWN_PROBE and well_filled
        return cls(levels.like(usual), [] if own_probe else _probes(overview, spacing))


def _truer(even: Percentiles, overview: Overview, usual: Percentiles) -> Percentiles:
    """Where things are rare, the ends of an even sample show only the light on the ground."""
    if not len(overview.patches):
        exposed_alike = (abs(even.middle - usual.middle) <= usual.span).all()
        sample = overview.even_sample
        is_bare = not occupied(sample, patch_sides(sample.shape[:-1]), even.least_contrast).any()
        return usual if exposed_alike and is_bare else even
    filled = Percentiles.of_sample(overview.occupied_sample)
    misled = even.gap(filled) > MISLED * filled.span.sum() and filled.gap(usual) < even.gap(usual)
    return filled if misled else even


def _probes(overview: Overview, spacing: tuple[float, ...]) -> list[Span]:
    """Of one shape, around patches that are not bare. In a bare picture, any place is as good as another."""
    shape = np.array(overview.shape)
    sides = np.minimum(np.ceil(PROBE_SIDES[len(shape)] / np.array(spacing)).astype(int), shape)
    centres = (
        overview.corners + np.array(patch_sides(overview.shape)) // 2
        if len(overview.corners)
        else [shape // 2]
    )
    starts = (centres - sides // 2).clip(0, shape - sides)[: min(MOST_PROBES, 2 * SAMPLE // sides.prod() + 1)]
    return [tuple(map(slice, start.tolist(), (start + sides).tolist())) for start in starts]
