"""Boxes and lone classes as evidence for the solve among superpixels."""

from dataclasses import replace

import numpy as np

from segprop.core.arrays.tiles import Span
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.features import Prompt
from segprop.segmentation.network.first.guess import Guesser
from segprop.segmentation.network.first.hints import Hints, settled
from segprop.segmentation.network.first.solids import guess_solid

LEAST_FILL = 0.1  # of a box
TWO_CLASSES = np.array([1, 2])


class Foreground:
    """The foregrounds of one picture, or of one window on it."""

    def __init__(self, features: Features, engine: SuperpixelEngine | None = None) -> None:
        self.engine, self.grid = engine or SuperpixelEngine(features), features.grid
        self._superpixels = self.engine.model.cues.superpixels
        self.guesser = Guesser(self.engine.model)

    def hints(
        self, markers: Markers, column: int, box: Span | None = None, others: np.ndarray | None = None
    ) -> Hints:
        """For the class in `column`. `others` marks the pixels in other boxes."""
        touched = markers.in_blocks(self.grid.factors).count_by(self._superpixels.index) > 0
        blocks = self._in_blocks(box or tuple(slice(0, side) for side in self.grid.full_shape))
        within = np.zeros(self.grid.shape, bool)
        within[blocks] = True
        inside = self._share(within)
        ground = inside < 0.5
        if others is not None:
            clear = ground & (self._share(self.grid.shrink(others[..., None])) < 0.5)
            ground = clear if clear.any() else ground
        positive = touched[:, column]
        return Hints(blocks, inside, ground, positive, touched.sum(axis=1) > positive)

    def without_background(self, strokes: Evidence, background: int) -> Evidence:
        """Each class but the one in that column is taken as a foreground."""
        index, markers = self._superpixels.index, strokes.markers
        if index.ndim == 2:
            odds = self.guesser(Prompt(markers.in_blocks(self.grid.factors).count_by(index) > 0, background))
        else:
            odds = np.zeros((len(self._superpixels.sizes), len(strokes.classes)), np.float32)
            for column in set(range(len(strokes.classes))) - {background}:
                odds[:, column] = guess_solid(self.engine.model, self.hints(markers, column))
        return replace(strokes, scores=odds.take(index, 0))

    def in_box(self, box: Span, others: np.ndarray | None, method: Method) -> ProbabilityMap:
        """The columns are the foreground and the ground."""
        markers = Markers.none(len(box), len(TWO_CLASSES))
        hints = self.hints(markers, 0, box, others)
        odds = self._not_empty(self._guess_in_box(hints), hints)
        scores = np.c_[odds, np.zeros_like(odds)].astype(np.float32)[self._superpixels.index]
        allowed = np.ones(scores.shape, bool)
        allowed[..., 0] = False
        allowed[hints.box][..., 0] = True
        return self.engine.solve(Evidence(TWO_CLASSES, markers, scores, allowed), method)

    def _guess_in_box(self, hints: Hints) -> np.ndarray:
        if len(hints.box) > 2:
            return guess_solid(self.engine.model, hints)
        inside, outside = self.guesser(Prompt(np.c_[hints.positive, hints.ground], 1, hints.box)).T
        return settled(inside - outside, hints)

    def _not_empty(self, odds: np.ndarray, hints: Hints) -> np.ndarray:
        """A box says that something is there, however little it stands out."""
        areas = hints.inside * self._superpixels.sizes
        likely = np.quantile(odds, 1 - LEAST_FILL, weights=areas, method="inverted_cdf")
        return settled(odds + max(1 - float(likely), 0), hints) if likely < 0 else odds

    def _in_blocks(self, box: Span) -> Span:
        pairs = zip(box, self.grid.factors, strict=True)
        return tuple(slice(span.start // factor, -(-span.stop // factor)) for span, factor in pairs)

    def _share(self, pixels: np.ndarray) -> np.ndarray:
        return self._superpixels.sum(pixels) / self._superpixels.sizes
