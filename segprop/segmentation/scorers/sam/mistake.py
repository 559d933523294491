"""A correction with SAM. It hears the marks on one thing in their order, and then the new one.

Its answer counts as far as its answer to the earlier marks is the mask so far. So a mask of many things, or
one that the user has taken far from SAM's, is corrected by the network alone.
"""

import numpy as np
from scipy import ndimage

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import ravel
from segprop.core.arrays.resample import resample_nearest
from segprop.core.arrays.tiles import Span, relative, widened
from segprop.features.picture import Picture
from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Sam
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.mistake import MistakeFinder
from segprop.segmentation.network.corrections.outline import markers_in
from segprop.segmentation.scorers.sam.clicks import Turn, follow_turns
from segprop.segmentation.scorers.sam.questions import (
    STROKE_POINTS,
    cells_of,
    corners_of,
    points_at,
    spread_out,
    strokes_of,
)
from segprop.segmentation.scorers.sam.solve import against_rest, at_pixels

# Chosen on the tuning photos. The network's verdict has log odds of 1, for or against.
STRICTNESS = 3  # the power of the IoU of SAM's earlier answer with the mask, which gives its trust
MOST_SAY = 6  # in log odds
DEEPER = 2  # people mark the middle of a mistake, so a change that is this many times deeper is another


class SamMistakeFinder(MistakeFinder):
    def __init__(self, picture: Picture, sam: Sam) -> None:
        super().__init__(picture.features)
        self._picture, self._sam = picture, sam

    def __call__(self, correction: Correction, method: Method) -> tuple[Span, np.ndarray, bool]:
        near, found, converged = by_network = super().__call__(correction, method)
        shape, cell = correction.shape, np.divide(correction.shape, CELLS)
        if 2 * correction.depth < cell.min() or not (said := self._ask(correction)):
            return by_network
        before, after = said
        claimed = (after > 1) & (_on_cells(correction) == correction.wrong_column)
        if correction.confined:
            claimed &= resample_nearest(_in_box(correction), CELLS)
        depth = ndimage.distance_transform_edt(np.pad(claimed & (before < 0), 1), cell).max()
        if depth > DEEPER * (correction.depth + cell.max()):
            return by_network
        window = _window(near, claimed, correction)
        mask = correction.answer.winners_at(window)
        verdict = mask == correction.column
        verdict[relative(near, window)] |= found

        odds = at_pixels(after, window, shape) + np.where(verdict, np.float32(1), np.float32(-1))
        part = Picture(self._picture.pixels[window], spacing=self._picture.spacing)
        markers = markers_in(window, correction)
        solved = build_engine("band", part).solve(against_rest(odds, part.spacing, markers), method)
        # SAM knows of one thing and the rest, so only the network may take from a third class.
        is_open = (mask == correction.wrong_column) | (verdict & (mask != correction.column))
        likely = solved.spread(solved.table.winners == 0) & is_open
        if correction.confined:
            likely &= _in_box(correction)[window]
        pieces = ndimage.label(likely)[0]
        joined = np.isin(pieces, pieces[tuple(markers[markers.columns == 0].where)])
        likely &= joined | (at_pixels(before, window, shape) < 0)  # or where SAM has changed its mind
        return window, likely, converged and solved.converged

    def _ask(self, correction: Correction) -> tuple[np.ndarray, np.ndarray] | None:
        """SAM's log odds of the mark's class before the mark and, as far as they are trusted, after it."""
        annotations, shape = correction.annotations, correction.shape
        assert annotations is not None
        adds = correction.column != correction.background
        sign, role, thing = (1, INSIDE, correction.column) if adds else (-1, OUTSIDE, correction.wrong_column)
        before = follow_turns(self._sam, turns := _earlier_turns(correction, annotations, thing))
        masks = np.array([before > 0, _on_cells(correction) == thing]) & resample_nearest(
            _in_box(correction), CELLS
        )
        trust = float(masks.all(axis=0).sum() / (masks.any(axis=0).sum() + 1)) ** STRICTNESS
        if trust * MOST_SAY <= 1:
            return None
        along = spread_out(correction.where.T, 1 if correction.is_click else STROKE_POINTS)
        after = sign * follow_turns(self._sam, [*turns, points_at(along, shape, role)])
        if np.median(after[cells_of(correction.where.T, shape)]) < 0:  # it has ignored the mark
            return None
        return sign * before, trust * after.clip(-MOST_SAY, MOST_SAY)


def _earlier_turns(correction: Correction, annotations: Annotations, thing: int) -> list[Turn]:
    """Its box, the strokes, and each click."""
    shape, held = correction.shape, correction.held
    if correction.box:
        held = held[held.within(correction.box)]
    strokes = held[annotations.marks[tuple(held.where)] > 0]
    along: Turn = ()
    for role, count in ((INSIDE, 2), (OUTSIDE, 1)):
        for stroke in strokes_of(strokes.where.T[(strokes.columns == thing) == (role == INSIDE)], shape):
            along += points_at(spread_out(stroke, count), shape, role)
    places = np.array([click.place for click in annotations.clicks], int).reshape(-1, 2)
    places = places[np.isin(ravel(places.T, shape), ravel(held.where, shape))]
    roles = np.where(correction.answer.winners_at(tuple(places.T)) == thing, INSIDE, OUTSIDE).tolist()
    clicks = (points_at(place[None], shape, role) for place, role in zip(places, roles, strict=True))
    box = corners_of(correction.box, shape) if correction.box else ()
    return [turn for turn in (box, along, *clicks) if turn]


def _on_cells(correction: Correction) -> np.ndarray:
    return correction.answer.table.winners.take(resample_nearest(correction.answer.rows, CELLS))


def _window(near: Span, claimed: np.ndarray, correction: Correction) -> Span:
    """Around the network's window and the cells that SAM claims."""
    ends, side = np.array([(span.start, span.stop) for span in near]).T, np.divide(correction.shape, CELLS)
    places = np.vstack([ends, (np.argwhere(claimed) + 0.5) * side]).astype(int)
    span = tuple(map(slice, places.min(axis=0), places.max(axis=0)))
    return widened(span, np.ceil(2 * side).astype(int), correction.shape)


def _in_box(correction: Correction) -> np.ndarray:
    """With no box, every pixel is."""
    inside = np.zeros(correction.shape, bool)
    inside[correction.box or ...] = True
    return inside
