"""The guess in a stack, for which no network is fitted: by likeness, and by the edges in the way."""

import numpy as np

from segprop.core.arrays.matrices import squared_distances
from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.network.first.features import STEP_COST, edge_heights, places_in
from segprop.segmentation.network.first.hints import SURE, Hints, settled
from segprop.segmentation.network.links import Links, easiest_ways

SEED = 0.1  # of a box: so much of it is taken to be the object
MIDDLE = 0.3  # of the box: how far its middle reaches
WIDTH, FLOOR = 12, 1e-3  # a visible difference of colour, and a likeness that is as good as none
BARRIER_SAY, CLOSE, FARTHEST = 3, 0.05, 20


def guess_solid(model: SuperpixelModel, hints: Hints) -> np.ndarray:
    """The logarithm of the odds that each superpixel is the object."""
    cues, ground, seeds = model.cues, hints.ground | hints.negative, hints.positive
    colours = cues.colours.astype(np.float32)
    if not hints.ground.any():  # the stack's faces will do, but for where the object may reach them
        ground = ground | (cues.frame > 0)
    if not seeds.any():
        seeds = _standing_out(model, hints, ground)
    apart = squared_distances(colours[seeds], colours).min(axis=0)
    if not hints.ground.any():
        ground &= (apart >= np.median(apart[ground]) / 4) | hints.negative
    if not (ground := ground & ~seeds).any():
        return settled(np.full(len(seeds), float(SURE)), hints)
    costs = Links(cues.superpixels.borders.ends, len(seeds)).matrix(STEP_COST + edge_heights(model))
    to_ground, to_seeds = (easiest_ways(costs, each, FARTHEST) + CLOSE for each in (ground, seeds))
    odds = BARRIER_SAY * np.log(to_ground / to_seeds)
    return settled(odds + np.log(_likeness(colours, seeds) / _likeness(colours, ground)), hints)


def _standing_out(model: SuperpixelModel, hints: Hints, ground: np.ndarray) -> np.ndarray:
    """The part of the box that is nearest its middle, and least like what lies around it."""
    superpixels, colours = model.cues.superpixels, model.cues.colours.astype(np.float32)
    offsets = places_in(hints.box, superpixels.centres()) - 0.5
    areas = hints.inside * superpixels.sizes
    middle = np.exp(-np.square(offsets / MIDDLE).sum(axis=1))
    merit = middle * hints.inside * _likeness(colours, areas > 0, areas * middle) / _likeness(colours, ground)
    return merit >= np.quantile(merit, 1 - SEED, weights=areas, method="inverted_cdf")


def _likeness(colours: np.ndarray, members: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    kernel = 1 / (1 + squared_distances(colours[members], colours) / WIDTH**2) ** 3
    return np.average(kernel, axis=0, weights=None if weights is None else weights[members]) + FLOOR
