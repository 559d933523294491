"""A second look at the graph's own answer to strokes, which becomes evidence for another solve."""

from dataclasses import replace

import numpy as np

from segprop.core.arrays.matrices import squared_distances
from segprop.core.evidence import Evidence
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.network.first.features import Prompt
from segprop.segmentation.network.first.guess import Guesser

MOST_CLASSES = 16  # with so many strokes little is left in doubt
FAINTEST = 0.01  # of the first answer's shares
MEMORY, ON_FRAME, REMOTE, MOST_REMOTE = 0.2, 30, 0.25, 2  # the votes in a stack


class SecondLook:
    def __init__(self, guesser: Guesser, features: Features) -> None:
        self._guesser, self._model, self._factors = guesser, guesser.model, features.grid.factors

    def __call__(self, strokes: Evidence, method: Method) -> Evidence:
        model, blocks = self._model, strokes.in_blocks(self._factors)
        index = model.cues.superpixels.index
        touched = blocks.markers.count_by(index) > 0
        if len(strokes.classes) > MOST_CLASSES or not touched.any(axis=0).all():
            return strokes
        first = model.propagate(blocks, method).shares
        if index.ndim == 2:
            odds = self._guesser(Prompt(touched, first=first))
        else:
            odds = self._by_votes(blocks, touched.T, first.T).T
        return replace(strokes, scores=np.ascontiguousarray(odds, np.float32).take(index, 0))

    def _by_votes(self, strokes: Evidence, touched: np.ndarray, first: np.ndarray) -> np.ndarray:
        """Most of a stack lies far from every stroke, and goes to whichever class holds most of its faces."""
        cues, marked = self._model.cues, touched.any(axis=0)
        outside = np.bincount(first.argmax(axis=0), cues.frame, len(first)) / cues.frame.sum()
        apart = np.sqrt(
            [squared_distances(cues.positions[own], cues.positions).min(axis=0) for own in touched]
        )
        gap = np.median(
            np.where(touched, apart.max(), apart).min(axis=0)[marked]
        )  # between two classes' strokes
        remoteness = np.minimum(apart.min(axis=0) / (gap + FAINTEST), MOST_REMOTE)
        odds = self._model.likeness(strokes.markers).T + MEMORY * np.log(first + FAINTEST)
        return odds + np.outer(outside, ON_FRAME * cues.frame + REMOTE * remoteness)
