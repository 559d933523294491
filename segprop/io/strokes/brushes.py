"""Recover strokes from paint: which brush made each painted pixel.

A painted pixel is a mix of one brush and what lay under it. Brushes are read from the ridges of strokes,
where the mix is purest, so soft edges and JPEG ringing make no classes of their own.
"""

from typing import NamedTuple

import numpy as np

from segprop.core.arrays.lattice import dilate
from segprop.core.errors import InputError
from segprop.core.palette import Colour
from segprop.io.strokes.artefacts import without_artefacts
from segprop.io.strokes.dabs import Dabs
from segprop.io.strokes.jpeg import same_brush

MAX_BRUSHES = 64
SOLID = 0.5  # a soft edge counts as far as it has this share of the paint of the stroke's middle
BIN = 16  # colours are counted in cubes of this side


class Strictness(NamedTuple):
    tolerance: float
    """How far a colour may be from its brush's."""
    brush_pixels: int
    """The fewest pixels of ridge that make a brush,"""
    stroke_pixels: int
    """and that make a stroke of it."""
    halo: int
    """How far from a stroke's pixel no other brush is sought."""


CLEAN = Strictness(tolerance=20, brush_pixels=1, stroke_pixels=1, halo=1)
COMPRESSED = Strictness(tolerance=50, brush_pixels=6, stroke_pixels=3, halo=3)


def find_brushes(dabs: Dabs) -> tuple[np.ndarray, list[Colour]]:
    """Number each painted pixel by its brush, from 1, and list the brushes' colours."""
    dabs, rules = dabs.opaque(), COMPRESSED if dabs.noise else CLEAN
    numbers = np.zeros(len(dabs.colours), np.uint8)
    brushes: list[Colour] = []
    unexplained = dabs.ridge.copy()
    while unexplained.sum() >= rules.brush_pixels:
        _check_room(brushes)
        brush = _commonest(dabs.colours[unexplained])
        pure = unexplained & (abs(dabs.colours - brush).max(axis=1) <= rules.tolerance)
        cover, misfit = dabs.mix(brush)
        fitting = ((misfit <= rules.tolerance) | pure) & (numbers == 0)
        strokes = _pieces_holding(pure, dabs.pieces(fitting), rules.stroke_pixels)
        unexplained &= ~pure & ~dilate(dabs.as_picture(strokes), [rules.halo] * 2)[dabs.painted]
        if strokes.sum() >= rules.brush_pixels:
            solid = strokes & (cover >= SOLID * np.median(cover[pure]))
            numbers[solid] = _number_of(brush, brushes, compressed=dabs.noise > 0)
    if dabs.noise:
        numbers, brushes = without_artefacts(dabs, numbers, brushes)
    marks = np.zeros(dabs.painted.shape, np.uint8)
    marks[dabs.painted] = numbers
    return marks, brushes


def _check_room(brushes: list[Colour]) -> None:
    if len(brushes) == MAX_BRUSHES:
        raise InputError(
            f"it holds more than {MAX_BRUSHES} colours, so it does not look like strokes on this photo; "
            "paint with plain brushes on a transparent layer, or save class ids"
        )


def _commonest(colours: np.ndarray) -> np.ndarray:
    bins = (colours.clip(0, 255) // BIN).astype(int) @ [BIN * BIN, BIN, 1]
    members = colours[bins == np.bincount(bins).argmax()]
    return members[abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]


def _pieces_holding(seeds: np.ndarray, pieces: np.ndarray, fewest: int) -> np.ndarray:
    seeded = np.bincount(pieces[seeds], minlength=pieces.max() + 1) >= fewest
    return seeded[pieces] & (pieces > 0)


def _number_of(brush: np.ndarray, brushes: list[Colour], compressed: bool) -> int:
    """Its place in `brushes`, from 1. A new brush is added."""
    red, green, blue = np.rint(brush).clip(0, 255).astype(int).tolist()
    for number, known in enumerate(brushes, 1):
        if compressed and same_brush(known, (red, green, blue)):
            return number
    brushes.append((red, green, blue))
    return len(brushes)
