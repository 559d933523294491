"""SAM's answers to strokes, clicks and boxes, as scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations, Box
from segprop.core.arrays.resample import interpolation, resample, resample_nearest
from segprop.core.arrays.tiles import Span, relative
from segprop.core.errors import InputError
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Sam
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.boxes.laying import cut_by_colour
from segprop.segmentation.engines import Engine
from segprop.segmentation.engines.band import BandEngine
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.scorers.sam.clicks import fill_box, follow_clicks
from segprop.segmentation.scorers.sam.questions import corners, points_at
from segprop.segmentation.scorers.sam.votes import votes_on_strokes

MOST_CLASSES = 64
FLOOR = 0.02  # added to the graph's probabilities, so that SAM can overrule it where it is certain
SMALLEST_BOX = 4  # cells of SAM's grid along a side; it cannot draw what is smaller
CERTAIN = 20  # log odds


class SamSource:
    def __init__(self, picture: Picture) -> None:
        self._picture, self._sam = picture, Sam(picture.pixels)

    def evidence(
        self, annotations: Annotations, evidence: Evidence, graph: Engine, method: Method
    ) -> Evidence:
        """`evidence` is what the graph would have without SAM, from the annotations or some of them."""
        classes, grid = evidence.classes.tolist(), self._picture.grid
        if len(classes) > MOST_CLASSES:
            raise InputError(f"SAM takes up to {MOST_CLASSES} classes, not {len(classes):,}; use dinov2")
        if annotations.stroked.isdisjoint(classes) and annotations.background is not None:
            return replace(evidence, scores=resample(self._from_clicks(annotations, evidence), grid.shape))
        guess = _shares(graph.preview(evidence, method), grid.shape)
        votes = votes_on_strokes(self._sam, evidence.markers, grid.full_shape, resample(guess, CELLS))
        return replace(evidence, scores=np.log(guess + FLOOR) + resample(votes, grid.shape))

    def cut(self, box: Box, window: Span, near: Sequence[Box], method: Method) -> ProbabilityMap:
        shape = self._picture.shape
        starts, stops = np.array([(span.start, span.stop) for span in box.span]).T / shape
        if ((stops - starts) * CELLS).max() < SMALLEST_BOX:
            return cut_by_colour(self._picture, box, window, near, method)
        odds = fill_box(self._sam, corners(*starts, *stops))

        features = Features.of((part := self._picture.crop(window)).pixels, part.grid)
        own = np.full(part.shape, -CERTAIN, np.float32)
        own[relative(box.span, window)] = _at_pixels(odds, box.span, shape)
        own = part.grid.shrink(own[..., None])
        evidence = Evidence(np.arange(2), Markers.none(2, 2), np.concatenate([own, 0 * own], axis=-1))
        return BandEngine.on_grid(features).solve(evidence, method)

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
                odds[..., column] = follow_clicks(self._sam, points) if INSIDE in roles else -CERTAIN
        return odds


def _at_pixels(odds: np.ndarray, span: Span, shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (
        interpolation(side, cells)[own] for side, cells, own in zip(shape, CELLS, span, strict=True)
    )
    return rows @ odds @ columns.T


def _shares(solved: ProbabilityMap | EnlargedMap, shape: tuple[int, ...]) -> np.ndarray:
    rows = (solved.small if isinstance(solved, EnlargedMap) else solved).rows
    return solved.table.shares.toarray()[resample_nearest(rows, shape)]
