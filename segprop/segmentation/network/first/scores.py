"""The network's guess from strokes, clicks or a box, as evidence for the solve among superpixels."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.tiles import Span
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.features import SURE, PictureFeatures, Prompt
from segprop.segmentation.network.first.guess import guess

PULLS = {2: None, 3: 50}  # by the number of axes: how firmly the solve keeps to the scores
LEAST_FILL = {2: 0.1, 3: 0.01}  # of a box
TWO_CLASSES = np.array([1, 2])


class NetworkScorer:
    """For one picture, or one window on it."""

    def __init__(self, engine: SuperpixelEngine) -> None:
        self._model, self._grid = engine.model, engine.grid
        self._superpixels, self._features = self._model.measures.superpixels, PictureFeatures(self._model)
        self._pull = PULLS[len(self._grid.shape)]

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        """If every class has marks, the network starts from the graph's own answer to them."""
        blocks = marked.in_blocks(self._grid.factors)
        counts = blocks.markers.count_by(self._superpixels.index)
        if (background := annotations.background) is not None and background not in annotations.stroked:
            prompt = Prompt(counts, int(np.searchsorted(marked.classes, background)))
        else:
            prompt = Prompt(counts, first=self._model.propagate(blocks, method).shares)
        return replace(marked, scores=guess(self._features, prompt), pull=self._pull)

    def score_box(self, box: Span, others: np.ndarray) -> Evidence:
        """The columns are the object and the rest. `others` marks the pixels in other boxes."""
        pairs = zip(box, self._grid.factors, strict=True)
        blocks = tuple(slice(span.start // factor, -(-span.stop // factor)) for span, factor in pairs)
        allowed = np.full((*self._grid.shape, 2), (False, True))
        allowed[blocks] = True
        inside, sizes = self._superpixels.sum(allowed[..., 0]), self._superpixels.sizes
        ground = 2 * inside < sizes
        if (
            clear := ground & (2 * self._superpixels.sum(self._grid.shrink(others[..., None])) < sizes)
        ).any():
            ground = clear

        odds = np.subtract(*guess(self._features, Prompt(np.c_[0 * ground, ground], 1, blocks)).T)
        likely = np.quantile(odds, 1 - LEAST_FILL[len(box)], weights=inside, method="inverted_cdf")
        if likely < 0:  # a box says that something is there, however little it stands out
            odds += 1 - likely
        scores = np.c_[np.where(inside > 0, odds, -SURE), np.zeros_like(odds)]
        return Evidence(TWO_CLASSES, Markers.none(len(box), 2), scores, allowed, self._pull)
