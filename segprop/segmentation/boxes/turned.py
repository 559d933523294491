"""A turned box is cut like any other, from a copy of its surroundings in which it stands upright."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segprop.core.annotations import Box
from segprop.core.arrays.tiles import Span
from segprop.core.turned import TurnedBox, along_sides, corners_of
from segprop.features.backbone import COLOUR_ONLY
from segprop.features.picture import Picture
from segprop.propagation.methods.base import Method
from segprop.segmentation.boxes.laying import LEAST_MARGIN, MARGIN, Cutter
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.first.scores import Foreground

REST = 1  # the column, and so the row of the table, of what is not the object


def with_turned(upright: Cutter, picture: Picture) -> Cutter:
    def either(box: Box, window: Span, near: Sequence[Box], method: Method) -> ProbabilityMap:
        if isinstance(box, TurnedBox):
            return _cut_turned(picture, box, window, near, method)
        return upright(box, window, near, method)

    return either


def _cut_turned(
    picture: Picture, box: TurnedBox, window: Span, near: Sequence[Box], method: Method
) -> ProbabilityMap:
    edges = box.corners[[1, 3]] - box.corners[0]
    sides = np.linalg.norm(edges, axis=1).round().clip(1, np.hypot(*picture.shape)).astype(int)
    margin = max(round(MARGIN * sides.mean()), LEAST_MARGIN)
    width, height = sides + 2 * margin
    whole = np.s_[0:height, 0:width]
    sources = box.corners[0] + (_centres(whole) - margin) / sides @ edges

    places = np.floor(along_sides(box.corners, _centres(window)) * sides + margin).astype(int)
    copied = ((places >= 0) & (places < (width, height))).all(axis=-1)
    others = np.zeros((height, width), bool)
    for other in near:
        others |= (abs(along_sides(corners_of(other), sources) - 0.5) <= 0.5).all(axis=-1)

    upright = np.s_[margin : height - margin, margin : width - margin]
    solved = Foreground(_sampled(picture, sources).features).in_box(upright, others, method)
    rows = np.full(copied.shape, REST, solved.rows.dtype)
    rows[copied] = solved.rows[tuple(places[copied].T[::-1])]
    return replace(solved, rows=rows)


def _centres(span: Span) -> np.ndarray:
    """The x and y of each pixel."""
    return np.moveaxis(np.mgrid[span][::-1], 0, -1) + 0.5


def _sampled(picture: Picture, sources: np.ndarray) -> Picture:
    def nearest(values: np.ndarray) -> np.ndarray:
        step, sides = max(len(picture.pixels) // len(values), 1), np.array(values.shape[1::-1])
        spots = sources[step // 2 :: step, step // 2 :: step] if step < min(sources.shape[:2]) else sources
        x, y = np.moveaxis((spots * sides / picture.shape[::-1]).astype(int).clip(0, sides - 1), -1, 0)
        return values[y, x]

    learnt = picture.learnt
    return Picture(nearest(picture.pixels), COLOUR_ONLY if learnt is None else nearest(learnt))
