"""SAM's answers to strokes, clicks and boxes, as scores."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.resample import interpolation, resample, resample_nearest
from segprop.core.arrays.tiles import Span, relative, shape_of
from segprop.core.errors import InputError
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.grid import Grid
from segprop.features.picture import Picture
from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Sam
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines import Engine
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.scorers.sam.clicks import CERTAIN, fill_box, follow_clicks
from segprop.segmentation.scorers.sam.questions import corners_of, points_at
from segprop.segmentation.scorers.sam.votes import votes_on_strokes

MOST_CLASSES = 64
FLOOR = 0.02  # added to the graph's probabilities, so that SAM can overrule it where it is certain
SMALLEST_BOX = 4  # cells of SAM's grid along a side; it cannot draw what is smaller


class SamScorer:
    def __init__(self, picture: Picture, graph: Engine) -> None:
        self._picture, self._graph, self.sam = picture, graph, Sam(picture.pixels)

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        """`marked` is what the graph would have without SAM."""
        classes, grid = marked.classes.tolist(), self._picture.grid
        if len(classes) > MOST_CLASSES:
            raise InputError(f"SAM takes up to {MOST_CLASSES} classes, not {len(classes):,}; use dinov2")
        if annotations.stroked.isdisjoint(classes) and annotations.background is not None:
            return replace(marked, scores=resample(self._from_clicks(annotations, marked), grid.shape))
        guess = _shares(self._graph.preview(marked, method), grid.shape)
        votes = votes_on_strokes(self.sam, marked.markers, grid.full_shape, resample(guess, CELLS))
        return replace(marked, scores=np.log(guess + FLOOR) + resample(votes, grid.shape))

    def score_box(self, box: Span, window: Span) -> Evidence | None:
        """On the window, unless the box is too small. The columns are the object and the rest."""
        shape = self._picture.shape
        if (np.divide(shape_of(box), shape) * CELLS).max() < SMALLEST_BOX:
            return None
        own = np.full(shape_of(window), -CERTAIN, np.float32)
        own[relative(box, window)] = at_pixels(fill_box(self.sam, corners_of(box, shape)), box, shape)
        return against_rest(own, self._picture.spacing, Markers.none(2, 2))

    def _from_clicks(self, annotations: Annotations, evidence: Evidence) -> np.ndarray:
        """The background has even odds everywhere."""
        marked = set(map(tuple, evidence.markers.where.T.tolist()))  # without those that a box has taken
        clicks = [click for click in annotations.clicks if (click.y, click.x) in marked]
        places = points_at(
            np.reshape([(click.y, click.x) for click in clicks], (-1, 2)), self._picture.shape, INSIDE
        )
        odds = np.zeros((*CELLS, len(evidence.classes)), np.float32)
        for column, class_id in enumerate(evidence.classes):
            roles = [INSIDE if click.class_id == class_id else OUTSIDE for click in clicks]
            if class_id != annotations.background:
                points = [place._replace(role=role) for place, role in zip(places, roles, strict=True)]
                odds[..., column] = follow_clicks(self.sam, points)
        return odds


def against_rest(odds: np.ndarray, spacing: tuple[float, ...], markers: Markers) -> Evidence:
    """From the log odds that each pixel of a window is in the first column, and not in the second."""
    own = Grid.fit(odds.shape, spacing).shrink(odds[..., None])
    return Evidence(np.arange(2), markers, np.concatenate([own, 0 * own], axis=-1))


def at_pixels(odds: np.ndarray, span: Span, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (
        interpolation(side, cells)[own] for side, cells, own in zip(shape, CELLS, span, strict=True)
    )
    return rows @ odds @ columns.T


def _shares(solved: ProbabilityMap | EnlargedMap, shape: tuple[int, ...]) -> np.ndarray:
    rows = (solved.small if isinstance(solved, EnlargedMap) else solved).rows
    return solved.table.shares.toarray()[resample_nearest(rows, shape)]
