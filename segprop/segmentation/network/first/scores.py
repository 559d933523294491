"""The network's guess from strokes, clicks or a box, as evidence for the solve among superpixels."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.tiles import Span
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.features import Prompt
from segprop.segmentation.network.first.guess import Guesser
from segprop.segmentation.network.first.hints import Hints, settled
from segprop.segmentation.network.first.solids import guess_solid

LEAST_FILL = 0.1  # of a box
TWO_CLASSES = np.array([1, 2])
MOST_CLASSES = 16  # with so many strokes little is left in doubt
FAINTEST = 0.01  # of the first answer's shares
MEMORY, ON_FRAME, REMOTE, MOST_REMOTE = 0.2, 30, 0.25, 2  # the votes in a stack


class NetworkScorer:
    """For one picture, or one window on it."""

    def __init__(self, engine: SuperpixelEngine) -> None:
        self._model, self._grid = engine.model, engine.grid
        self._superpixels, self._guesser = self._model.cues.superpixels, Guesser(self._model)

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        if (background := annotations.background) is not None and background not in annotations.stroked:
            return self._without_background(marked, int(np.searchsorted(marked.classes, background)))
        blocks, index = marked.in_blocks(self._grid.factors), self._superpixels.index
        touched = blocks.markers.count_by(index) > 0
        if len(marked.classes) > MOST_CLASSES or not touched.any(axis=0).all():
            return marked
        first = self._model.propagate(blocks, method).shares
        if index.ndim == 2:
            odds = self._guesser(Prompt(touched, first=first))
        else:
            odds = self._by_votes(blocks, touched.T, first.T).T
        return replace(marked, scores=np.ascontiguousarray(odds, np.float32).take(index, 0))

    def score_box(self, box: Span, others: np.ndarray | None) -> Evidence:
        """The columns are the object and the rest. `others` marks the pixels in other boxes."""
        markers = Markers.none(len(box), len(TWO_CLASSES))
        hints = self._hints(markers, 0, box, others)
        odds = self._not_empty(self._guess_in_box(hints), hints)
        scores = np.c_[odds, np.zeros_like(odds)].astype(np.float32)[self._superpixels.index]
        allowed = np.ones(scores.shape, bool)
        allowed[..., 0] = False
        allowed[hints.box][..., 0] = True
        return Evidence(TWO_CLASSES, markers, scores, allowed)

    def _by_votes(self, strokes: Evidence, touched: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Most of a stack lies far from every stroke, and goes to whichever class holds most of its faces."""
        cues, marked = self._model.cues, touched.any(axis=0)
        outside = np.bincount(first.argmax(axis=0), cues.frame, len(first)) / cues.frame.sum()
        apart = np.sqrt(
            [squared_distances(cues.positions[own], cues.positions).min(axis=0) for own in touched]
        )
        gap = np.median(np.where(touched, apart.max(), apart).min(axis=0)[marked])
        remoteness = np.minimum(apart.min(axis=0) / (gap + FAINTEST), MOST_REMOTE)
        odds = self._model.likeness(strokes.markers).T + MEMORY * np.log(first + FAINTEST)
        return odds + np.outer(outside, ON_FRAME * cues.frame + REMOTE * remoteness)

    def _hints(
        self, markers: Markers, column: int, box: Span | None = None, others: np.ndarray | None = None
    ) -> Hints:
        """For the class in `column`."""
        touched = markers.in_blocks(self._grid.factors).count_by(self._superpixels.index) > 0
        blocks = self._in_blocks(box or tuple(slice(0, side) for side in self._grid.full_shape))
        within = np.zeros(self._grid.shape, bool)
        within[blocks] = True
        inside = self._share(within)
        ground = inside < 0.5
        if others is not None:
            clear = ground & (self._share(self._grid.shrink(others[..., None])) < 0.5)
            ground = clear if clear.any() else ground
        positive = touched[:, column]
        return Hints(blocks, inside, ground, positive, touched.sum(axis=1) > positive)

    def _without_background(self, strokes: Evidence, background: int) -> Evidence:
        """Each class but the one in that column is taken as a foreground."""
        index, markers = self._superpixels.index, strokes.markers
        if index.ndim == 2:
            touched = markers.in_blocks(self._grid.factors).count_by(index) > 0
            odds = self._guesser(Prompt(touched, background))
        else:
            odds = np.zeros((len(self._superpixels.sizes), len(strokes.classes)), np.float32)
            for column in set(range(len(strokes.classes))) - {background}:
                odds[:, column] = guess_solid(self._model, self._hints(markers, column))
        return replace(strokes, scores=odds.take(index, 0))

    def _guess_in_box(self, hints: Hints) -> np.ndarray:
        if len(hints.box) > 2:
            return guess_solid(self._model, hints)
        inside, outside = self._guesser(Prompt(np.c_[hints.positive, hints.ground], 1, hints.box)).T
        return settled(inside - outside, hints)

    def _not_empty(self, odds: np.ndarray, hints: Hints) -> np.ndarray:
        """A box says that something is there, however little it stands out."""
        areas = hints.inside * self._superpixels.sizes
        likely = np.quantile(odds, 1 - LEAST_FILL, weights=areas, method="inverted_cdf")
        return settled(odds + max(1 - float(likely), 0), hints) if likely < 0 else odds

    def _in_blocks(self, box: Span) -> Span:
        pairs = zip(box, self._grid.factors, strict=True)
        return tuple(slice(span.start // factor, -(-span.stop // factor)) for span, factor in pairs)

    def _share(self, pixels: np.ndarray) -> np.ndarray:
        return self._superpixels.sum(pixels) / self._superpixels.sizes
