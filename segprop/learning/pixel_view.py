"""`find="all"`: each pixel is described by a filter bank, so that size, number and place do not matter."""

from dataclasses import replace

import numpy as np

from segprop.arrays.resample import resample
from segprop.arrays.tiles import Tile, tiles
from segprop.evidence import Evidence
from segprop.features.filters import REACH, responses
from segprop.features.levels import Levels
from segprop.learning.corrections import correct
from segprop.learning.lesson import Lesson, Teaching
from segprop.learning.outlines import overlap_of, shifts_for_shares, shifts_for_staining, shifts_to_edges
from segprop.learning.samples import Samples, number_strokes, thin
from segprop.limits import check_find_all
from segprop.methods.base import Method
from segprop.segmentation.local import solve_locally
from segprop.segmentation.picture import Picture
from segprop.segmentation.probabilities import ProbabilityMap
from segprop.segmentation.refine import Progress

TEACHING = Teaching(ridge=3e-4, balance=1)
TILE_VALUES = 4_000_000  # pixels × channels
LEARNT_LENGTH = 0.3  # of a vector of learnt features, which know an object but not its outline


class PixelView:
    def __init__(self, picture: Picture, usual: Levels | None = None) -> None:
        """`usual` are the levels of the pictures that were learnt from."""
        levels = Levels.of(picture.pixels)
        self._levelled = levels.like(usual or levels)(picture.pixels)
        self._shape, self._spacing = picture.shape, picture.spacing
        halos = [int(REACH / step) + 1 for step in self._spacing]
        self._tiles = list(tiles(self._shape, TILE_VALUES // min(len(self._levelled), 16), halos))
        self._last: tuple[Tile, np.ndarray] | None = None
        self._learnt = None if picture.learnt is None else _shortened(picture.learnt)

    def samples(self, strokes: Evidence) -> Samples:
        check_find_all(self._shape, len(strokes.classes))
        markers, kept = strokes.markers, thin(strokes.markers.columns)
        parts, order = [], []
        for tile in self._tiles:
            starts, own = [[span.start] for span in tile.core], kept[markers[kept].within(tile.core)]
            if own.size:
                parts.append(self._responses(tile)[(slice(None), *(markers.where[:, own] - starts))].T)
                order.append(own)
        rows, kept = np.vstack(parts), np.concatenate(order)
        if self._learnt is not None:
            cells = markers.where[:, kept].T * self._learnt.shape[:-1] // self._shape
            rows = np.hstack([rows, self._learnt[tuple(cells.T)]])
        return Samples(rows, strokes.classes[markers.columns[kept]], number_strokes(markers)[kept])

    def learn(self, samples: Samples) -> Lesson:
        learnt = 0 if self._learnt is None else self._learnt.shape[-1]
        return Lesson.of(samples, TEACHING, samples.rows.shape[1] - learnt)

    def evidence(self, lesson: Lesson, strokes: Evidence) -> Evidence:
        check_find_all(self._shape, len(lesson.classes))
        scores = np.empty((*self._shape, len(lesson.classes)), np.float32)
        for tile in self._tiles:
            found = self._responses(tile)
            scores[tile.core] = lesson.classifier(found.reshape(len(found), -1).T).reshape(
                *found.shape[1:], -1
            )
        if self._learnt is not None:
            scores += resample(lesson.classifier.of_last(self._learnt), self._shape)
        if overlap := overlap_of(lesson.errors):
            scores += overlap * shifts_for_staining(scores, self._spacing)
        if overlap < 1:
            scores += (1 - overlap) * shifts_to_edges(scores, self._spacing, lesson.margin)
        scores += shifts_for_shares(scores, lesson.errors)
        correct(scores, self._levelled, strokes.markers, self._spacing)
        return replace(strokes, scores=scores)

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap:
        return solve_locally(self._levelled, self._spacing, evidence, method, exact, progress)

    def _responses(self, tile: Tile) -> np.ndarray:
        """Filters first. The last tile's are kept, so a picture of one tile is filtered once."""
        if not (last := self._last) or last[0] != tile:
            window = self._levelled[(slice(None), *tile.window)]
            self._last = last = (
                tile,
                np.array([each[tile.inner] for each in responses(window, self._spacing)]),
            )
        return last[1]


def _shortened(learnt: np.ndarray) -> np.ndarray:
    learnt = learnt.astype(np.float32)
    return learnt * (LEARNT_LENGTH / (np.linalg.norm(learnt, axis=-1).mean() or 1))
