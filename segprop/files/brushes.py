"""Recover strokes from paint: which pixels were painted, and with which brush.

A painted pixel is a mix of one brush and what lay under it. Brushes are read from the ridges of strokes,
where the mix is purest, so soft edges and JPEG ringing make no classes of their own.
"""

import numpy as np
from scipy import ndimage

from segprop.errors import InputError
from segprop.palette import Colour

MAX_BRUSHES = 64
SAMPLE = 20_000


def find_brushes(
    paint: np.ndarray, strength: np.ndarray, under: np.ndarray | None, noise: float
) -> tuple[np.ndarray, list[Colour]]:
    """Number each painted pixel by its brush, from 1, and list the brushes' colours.

    `strength` says how much paint a pixel got, and `under` is what it was mixed with (None on a layer).
    `noise` is the error that compression may have left in a colour, 0 if there was none.
    """
    painted = strength > max(noise, 8)
    if noise:
        painted &= strength > 0.3 * ndimage.maximum_filter(strength, 13)
    where = np.nonzero(painted)
    colours = paint[where].astype(np.float32)
    below = None if under is None else under[where].astype(np.float32)
    open_ridge = strength[where] >= 0.95 * ndimage.maximum_filter(strength, 5)[where]
    if below is not None and open_ridge.any():
        strokes = ndimage.label(painted, np.ones((3, 3)))[0][where]
        opacity = _opacity(colours[open_ridge], below[open_ridge], strokes[open_ridge])
        colours = below + (colours - below) / opacity

    tolerance = 20 + 1.5 * noise
    marks = np.zeros(strength.shape, np.uint8)
    brushes: list[Colour] = []
    while open_ridge.sum() >= (6 if noise else 1):
        if len(brushes) == MAX_BRUSHES:
            raise InputError(
                f"it holds more than {MAX_BRUSHES} colours, so it does not look like strokes on this photo; "
                "paint with plain brushes on a transparent layer, or save class ids"
            )
        brush = _commonest(colours[open_ridge])
        pure = open_ridge & (abs(colours - brush).max(axis=1) <= tolerance)
        cover, misfit = _mix(colours, below, brush)
        cover = strength[where] / 255 if below is None else cover
        fitting = _scatter(((misfit <= tolerance) | pure) & (marks[where] == 0), where, strength.shape)
        pieces, count = ndimage.label(fitting, np.ones((3, 3)))
        seeded = np.bincount(pieces[where][pure], minlength=count + 1) >= (3 if noise else 1)
        seeded[0] = False
        stroke = seeded[pieces]
        open_ridge &= ~pure & ~ndimage.maximum_filter(stroke, 7 if noise else 3)[where]
        if stroke.any():
            # A soft edge counts as far as it has half the paint of the stroke's middle.
            own = stroke[where]
            solid = own & (cover >= 0.5 * np.median(cover[pure]))
            red, green, blue = np.rint(brush).clip(0, 255).astype(int).tolist()
            brushes.append((red, green, blue))
            marks[_scatter(solid, where, strength.shape)] = len(brushes)
    return marks, brushes


def _scatter(values: np.ndarray, where: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> np.ndarray:
    picture = np.zeros(shape, bool)
    picture[where] = values
    return picture


def _commonest(colours: np.ndarray) -> np.ndarray:
    bins = (colours.clip(0, 255) // 16).astype(int) @ [256, 16, 1]
    members = colours[bins == np.bincount(bins).argmax()]
    return members[abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]


def _mix(colours: np.ndarray, below: np.ndarray | None, brush: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much of the brush best explains each colour, and the error left."""
    if below is None:
        return np.ones(len(colours)), abs(colours - brush).max(axis=1)
    full, actual = brush - below, colours - below
    cover = ((full * actual).sum(axis=1) / np.maximum((full * full).sum(axis=1), 1)).clip(0)
    return cover, abs(actual - cover[:, None] * full).max(axis=1)


def _opacity(colours: np.ndarray, below: np.ndarray, strokes: np.ndarray) -> float:
    """The opacity at which taking the photo out leaves each stroke one even colour."""
    every = len(colours) // SAMPLE + 1
    colours, below = colours[::every], below[::every]
    numbers, strokes = np.unique(strokes[::every], return_inverse=True)

    def unevenness(opacity: float) -> float:
        paint = colours - (1 - opacity) * below
        middles = np.transpose([ndimage.median(channel, strokes, range(len(numbers))) for channel in paint.T])
        return float(abs(paint - middles[strokes]).mean())

    best = min(np.linspace(1, 0.2, 17), key=unevenness)
    return float(best) if unevenness(best) < 0.8 * unevenness(1) else 1.0
