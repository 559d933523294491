"""Find the mistake that a correction lies in: first its regions, then its pixels."""

import numpy as np
from scipy.special import expit

from segprop.core.arrays.tiles import Span, shape_of
from segprop.features.learnt import main_components
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.network.corrections.features import measure_features
from segprop.segmentation.network.corrections.guess import guess_odds
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.outline import Guess, trace_outline
from segprop.segmentation.network.corrections.regions import Regions, Role
from segprop.segmentation.network.corrections.sampling import Sampling
from segprop.segmentation.network.weights import fitted_network

COMPONENTS = 16
MOST_SAMPLINGS = 4
FINER = 2  # times; what another sampling must gain to be worth its time
WIDEST_CENTRE = 48  # pixels; the first sampling stays dense at the mark, which may lie on a speck
NEARLY_ALL = 0.9  # of a piece of the mask; what would be left of it is crumbs
PLAIN = 0.1  # of the contrast with the true class
UNJOINED = 0.3  # the probability of a likely region that does not join the mark


class MistakeFinder:
    def __init__(self, features: Features) -> None:
        self.features, self.learnt = features, features.learnt
        if self.learnt is not None:
            *cells, channels = self.learnt.shape
            self.learnt = main_components(self.learnt.reshape(-1, channels), COMPONENTS).reshape(*cells, -1)

    def __call__(self, correction: Correction, method: Method) -> tuple[Span, np.ndarray, bool]:
        """A window, the mistake's pixels in it, and whether their solve converged."""
        sampling = first_sampling(correction)
        for _ in range(MOST_SAMPLINGS):
            guess = self.guess(correction, sampling)
            span = sampling.pixels_of(guess.samples)
            better = _sampling_of(span, correction)
            runs_on = (guess.shares[guess.regions.at_limit] > 0.5).any()
            if not runs_on and sampling.step_in(span) <= FINER * max(better.step_in(span), 1):
                break
            sampling = better
        return trace_outline(self.features, correction, guess, method)

    def odds(self, correction: Correction, regions: Regions) -> np.ndarray:
        features = measure_features(correction, regions, self.learnt)
        return guess_odds(fitted_network("corrections", features.names), features, regions.links)

    def guess(self, correction: Correction, sampling: Sampling) -> Guess:
        regions = Regions(self.features, correction, sampling)
        shares = np.where(regions.open, expit(self.odds(correction, regions)), regions.marked)
        if _means_whole_piece(correction, regions, shares > 0.5):
            shares[regions.piece] = 1
        likely = shares > 0.5
        return Guess(regions, np.where(likely & ~regions.joined_to_mark(likely), UNJOINED, shares))


def _means_whole_piece(correction: Correction, regions: Regions, likely: np.ndarray) -> bool:
    """If the guess leaves only crumbs of it, or if it is one plain thing, however long, and is clicked."""
    piece, areas = regions.piece, regions.areas
    if (piece & regions.holding(correction.opposed)).any():
        return False
    if not (piece & regions.at_limit).any() and areas[piece & likely].sum() > NEARLY_ALL * areas[piece].sum():
        return True
    if len(correction.shape) > 2:  # a click's own voxels reach into a thin thing that it lies beside
        return False
    true = regions.roles == Role.TRUE_CLASS
    is_clicked = correction.is_click and not correction.agreeing  # and not merely grazed
    if not is_clicked or correction.box or correction.wrong_column == correction.ground or not true.any():
        return False
    gaps = np.linalg.norm(
        regions.measures.colours - regions.measures.colours[regions.marked].mean(axis=0), axis=1
    )
    return bool(
        areas[piece] @ (gaps[piece] < PLAIN * np.median(gaps[true])) > NEARLY_ALL * areas[piece].sum()
    )


def first_sampling(correction: Correction) -> Sampling:
    """A stack has few samples along each axis, and so they crowd nearer to the mark."""
    depth, shape = correction.depths.max(), correction.shape
    doubling = min(1.5 * depth + 10 if len(shape) == 2 else depth + 3, WIDEST_CENTRE)
    margin = 15 * depth + 80 + correction.length
    return Sampling.around(correction.span, doubling, margin, shape, correction.spacing)


def _sampling_of(span: Span, correction: Correction) -> Sampling:
    size = (correction.spacing * shape_of(span)).max()
    return Sampling.around(span, size / 4 + 6, 2 * size + 30, correction.shape, correction.spacing)
