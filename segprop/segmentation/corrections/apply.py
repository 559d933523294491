"""Apply every mark that the answer contradicts, one after another."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import TYPE_CHECKING

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.tiles import Span, shape_of
from segprop.core.history import CLICK_RADIUS
from segprop.core.markers import Markers, number_strokes
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import ProbabilityMap

if TYPE_CHECKING:
    from segprop.segmentation.network.corrections.mistake import MistakeFinder


def apply_corrections(
    answer: ProbabilityMap, annotations: Annotations, finder: Callable[[], "MistakeFinder"], method: Method
) -> ProbabilityMap:
    """`answer` is used up. What is mended becomes certain, and so do the marks.

    Without an earlier mask the clicks are replayed: none counts before its turn, so that the result is the
    one that the user saw grow.
    """
    markers = annotations.markers
    stroked = annotations.marks[tuple(markers.where)] > 0
    counted = stroked | (annotations.mask is not None)
    for own in chain(_stretches(answer, annotations, stroked), _dabs(annotations, ~stroked)):
        if len(wrong := own[_contradicted(answer, markers[own])]):
            held = markers[counted & ~_contradicted(answer, markers)]
            window, pixels, converged = _mistake(answer, annotations, markers[wrong], held, finder(), method)
            answer.rows[window][pixels] = markers.columns[wrong[0]]
            answer = replace(answer, converged=answer.converged and converged)
        counted[own] = True
    answer.rows[tuple(markers.where)] = markers.columns
    return answer


def _contradicted(answer: ProbabilityMap, markers: Markers) -> np.ndarray:
    return answer.winners_at(tuple(markers.where)) != markers.columns


def _stretches(answer: ProbabilityMap, annotations: Annotations, stroked: np.ndarray) -> list[np.ndarray]:
    """The contradicted stretches of strokes, longest first, as indices of markers. Those are left out that
    have no unmarked pixel to spread to, as where whole areas are painted."""
    if not len(wrong := np.flatnonzero(stroked & _contradicted(answer, annotations.markers))):
        return []
    markers, shape = annotations.markers[wrong], np.array(answer.rows.shape)
    is_open = np.zeros(len(wrong), bool)
    for step in np.kron([[-1], [1]], np.eye(len(shape), dtype=int)):
        beside = tuple((markers.where.T + step).clip(0, shape - 1).T)
        is_open |= (annotations.marks[beside] == 0) & (answer.winners_at(beside) != markers.columns)
    numbers = number_strokes(markers)
    stretches = np.split(wrong[np.argsort(numbers, kind="stable")], np.bincount(numbers).cumsum()[:-1])
    return sorted(compress(stretches, np.bincount(numbers, is_open)), key=len, reverse=True)


def _dabs(annotations: Annotations, clicked: np.ndarray) -> Iterator[np.ndarray]:
    """Those of the clicks, in order."""
    dabs, indices = annotations.markers[clicked], np.flatnonzero(clicked)
    for click in annotations.clicks:
        dab = tuple(slice(at - CLICK_RADIUS, at + CLICK_RADIUS + 1) for at in click.place)
        yield indices[dabs.within(dab) & (dabs.columns == annotations.column(click.class_id))]


def _mistake(
    answer: ProbabilityMap,
    annotations: Annotations,
    mark: Markers,
    held: Markers,
    finder: "MistakeFinder",
    method: Method,
) -> tuple[Span, np.ndarray, bool]:
    # Slow to import, and most first answers need no correction.
    from segprop.segmentation.corrections.cuts import find_cut
    from segprop.segmentation.network.corrections.mark import Correction

    column, spacing = int(mark.columns[0]), np.array(finder.features.grid.spacing)
    correction = Correction(
        answer, spacing / spacing.min(), mark.where, column, held, annotations=annotations
    )
    for owner in (column, correction.wrong_column):
        spans = [box.span for box in annotations.boxes if annotations.column(box.class_id) == owner]
        if around := [span for span in spans if mark.within(span).all()]:
            box = min(around, key=lambda span: np.prod(shape_of(span)))
            correction = replace(correction, box=box, confined=owner == column)
            break
    cut = find_cut(correction) if correction.wrong_column != correction.background else None
    return (*cut, True) if cut else finder(correction, method)
