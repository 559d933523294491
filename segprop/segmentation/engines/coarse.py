"""The propagation among superpixels, which decides all but the exact course of the outlines."""

from functools import cached_property

import numpy as np

from segprop.core.arrays.odds import softmax
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.superpixel_features import SuperpixelFeatures
from segprop.propagation.graph import Graph, inverse, tether
from segprop.propagation.graph.superpixels import superpixel_graph
from segprop.propagation.methods.base import Method
from segprop.propagation.methods.run import Propagator
from segprop.propagation.solver.linear import Solution
from segprop.segmentation.engines.prior import first_guess
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.engines.weights import Weights


class SuperpixelModel:
    """The one definition of the model: segmenting runs it, and `scripts/fit_weights.py` fits it."""

    def __init__(self, measures: SuperpixelFeatures, weights: Weights) -> None:
        self.measures, self._weights = measures, weights
        self.appearance = np.hstack(
            [getattr(weights.appearance, name) * look for name, look in measures.appearance.items()]
        )
        contrast = sum(getattr(weights.border, name) * values for name, values in measures.contrasts.items())
        self.crossing = 1 / (1 + weights.edge_odds * np.exp(contrast))
        """For each border, the probability that it is no edge."""

    def solve(self, evidence: Evidence, method: Method, exact: bool = False) -> ProbabilityMap:
        solution = self.propagate(evidence, method, exact)
        return ProbabilityMap.from_nodes(solution.scores, self.measures.superpixels.index, solution.converged)

    def propagate(self, evidence: Evidence, method: Method, exact: bool = False) -> Solution:
        """Scores by superpixel. All that pulls on a superpixel is one held leaf."""
        cover = _cover(evidence.markers.count_by(self.measures.superpixels.index))
        allowed = self._allowed(evidence) | (cover > 0)
        guess = softmax(np.where(allowed, self._odds(evidence), -np.inf), axis=1)

        cover = np.where(allowed.sum(axis=1, keepdims=True) == 1, allowed, cover)
        pulls = self._weights.marker_pull * cover
        if evidence.scores is not None:  # mere likeness is only where the propagation starts
            pulls += (evidence.pull or self._weights.score_pull) * guess
        pulled = np.flatnonzero(pulls.any(axis=1))
        totals, size = pulls[pulled].sum(axis=1), self.graph.size
        assert self.graph.points is not None
        graph = tether(self.graph, pulled, totals, self.graph.points[pulled])
        seeds = np.vstack([guess, pulls[pulled] / totals[:, None]])
        propagator = Propagator(graph, method, held=(np.arange(graph.size) >= size) & method.clamp)
        found = propagator(seeds) if exact else propagator.roughly(seeds)
        return Solution(found.scores[:size] * allowed, found.converged, found.iterations)

    def likeness(self, markers: Markers) -> np.ndarray:
        """Logarithms of odds by superpixel. Likeness to the markers is no guide if some class has none."""
        touched = markers.count_by(self.measures.superpixels.index) > 0
        if not touched.any(axis=0).all():
            return np.zeros(touched.shape)
        return first_guess(self.measures, self.appearance, touched, self._weights).astype(float)

    @cached_property
    def graph(self) -> Graph:
        measures, weights = self.measures, self._weights
        across = measures.lengths * self.crossing
        learnt = [] if measures.learnt is None else [weights.knn_learnt * measures.learnt]
        points = np.hstack([self.appearance, weights.knn_position * measures.positions, *learnt])
        ends = measures.superpixels.borders.ends
        return superpixel_graph(ends, across, points, weights.neighbours, weights.knn_weight)

    def _allowed(self, evidence: Evidence) -> np.ndarray:
        """A class is allowed in a superpixel if it is in most of it."""
        if evidence.allowed is None:
            return np.ones((self.graph.size, len(evidence.classes)), bool)
        shares = self.measures.superpixels.pool(evidence.allowed)
        return 2 * shares >= shares.max(axis=1, keepdims=True)

    def _odds(self, evidence: Evidence) -> np.ndarray:
        if evidence.scores is None:
            return self.likeness(evidence.markers)
        is_pooled = evidence.scores.ndim == 2
        return (evidence.scores if is_pooled else self.measures.superpixels.pool(evidence.scores)).astype(
            float
        )


def _cover(counts: np.ndarray) -> np.ndarray:
    """By superpixel and class, from 0 to 1. It is relative to the class's usual cover, so a stroke that
    only grazes a superpixel pulls it gently, and a single click pulls as hard as a wide brush."""
    return np.minimum(counts * np.count_nonzero(counts, axis=0) * inverse(counts.sum(axis=0)), 1)
