"""Brushes that nobody painted with: compression made them."""

import numpy as np
import scipy

from segprop.core.palette import Colour
from segprop.io.strokes.dabs import Dabs, difference
from segprop.io.strokes.jpeg import LUMA, ONE_HUE, SAME_LUMA, SMEAR
from segprop.io.strokes.levels import mostly

SPECK, DUST = 40, 8  # pixels: of a brush, and of one piece of it
VIVID = 160  # between a colour's channels
FAINT = 2  # times the noise
MINOR = 0.2  # of the pixels of another brush


def without_artefacts(
    dabs: Dabs, numbers: np.ndarray, brushes: list[Colour]
) -> tuple[np.ndarray, list[Colour]]:
    counts = np.bincount(numbers, minlength=len(brushes) + 1)[1:]
    real = []
    for number, count in enumerate(counts, 1):
        own = numbers == number
        majors = [brush for brush, larger in zip(brushes, counts, strict=True) if count < MINOR * larger]
        speck = count <= SPECK and (not count or _is_faint(dabs, own) or _is_dulled(dabs, own, majors))
        if speck or (majors and (_is_dust(dabs, own) or _is_where_strokes_meet(dabs, own, numbers))):
            continue
        larger = {other: brushes[other - 1] for other in np.flatnonzero(counts > count) + 1} if majors else {}
        if not any(_continues(dabs, own, numbers == other, brush) for other, brush in larger.items()):
            real.append(number)
    renumbered = np.zeros(len(brushes) + 1, np.uint8)
    renumbered[real] = range(1, len(real) + 1)
    return renumbered[numbers], [brushes[number - 1] for number in real]


def _is_faint(dabs: Dabs, own: np.ndarray) -> bool:
    """As the smear of one of the photo's own vivid edges is."""
    assert dabs.below is not None
    return bool(np.median(difference(dabs.colours[own], dabs.below[own])) <= FAINT * dabs.noise)


def _is_dust(dabs: Dabs, own: np.ndarray) -> bool:
    """No smear is as vivid as a brush."""
    is_vivid = np.ptp(np.median(dabs.colours[own], axis=0)) > VIVID
    return not is_vivid and mostly(np.bincount(pieces := dabs.pieces(own))[pieces[own]] <= DUST)


def _continues(dabs: Dabs, own: np.ndarray, stroke: np.ndarray, brush: Colour) -> bool:
    """Whether it is a stretch of that stroke, which kept its brightness but took a tint from the photo."""
    if abs(LUMA @ (brush - np.median(dabs.colours[own], axis=0))) > SAME_LUMA:
        return False
    pieces, near = dabs.pieces(own), scipy.ndimage.maximum_filter(dabs.as_picture(stroke), 4 * SMEAR + 1)
    return mostly(np.isin(pieces[own], pieces[own & near[dabs.painted]]))


def _is_dulled(dabs: Dabs, own: np.ndarray, majors: list[Colour]) -> bool:
    """Whether it is a bit of a larger stroke that kept its brightness but lost some colour."""
    colour = np.median(dabs.colours[own], axis=0)
    tint = colour - LUMA @ colour
    for brush in np.array(majors):
        brush_tint = brush - LUMA @ brush
        same_hue = tint @ brush_tint > ONE_HUE * np.linalg.norm(tint) * np.linalg.norm(brush_tint)
        if same_hue and abs(LUMA @ (brush - colour)) <= SAME_LUMA:
            return True
    return False


def _is_where_strokes_meet(dabs: Dabs, own: np.ndarray, numbers: np.ndarray) -> bool:
    others = scipy.ndimage.maximum_filter(dabs.as_picture((numbers > 0) & ~own), 2 * SMEAR + 1)
    return mostly(others[dabs.painted][own])
