"""Where shade tells things from their ground, a threshold knows their outlines better than strokes do.

A shade is a mix of a pixel's brightness and colour, scaled so that the ground's is 0 and a usual thing's 1.
"""

import numpy as np

from segprop.core.arrays.odds import expit
from segprop.learning.samples import Samples

NOISE = 2.2  # deviations of the ground, on its side away from the things
CLEAR = 0.55  # with more noise than this, a threshold only adds to what else is found
MARGINS = 0.12, 0.19  # the threshold is as far again above the noise, within these
EDGE = 0.46  # of its height: an outline lies just outside the middle
DIMMEST = 0.03  # of the things; the threshold is at their edge, so that they are found whole
FULL = 0.75  # from here on, a pixel may lie on something else that has the things' shade
MIMICS = 0.02  # the share of the ground's labels that may have a full shade, and lie on no edge
SLACK, COST = 0.05, 0.25  # the softness of a threshold, and the share of the labels that raise it by 1
RIDGE = 0.3


def outline_by_shade(
    labelled: Samples, ground: int, anywhere: Samples, likely: np.ndarray, possible: np.ndarray
) -> np.ndarray:
    """Which rows of `anywhere` lie on things. By all their features, some are `likely` or `possible` to."""
    if not likely.any():
        return likely
    on_things, rows = labelled.ids != ground, _unblurred(anywhere)
    slopes = _discriminant(rows, likely)
    if slopes[0] * (rows[likely, 1].mean() - rows[~likely, 1].mean()) < 0:
        # It tells a broad thing's middle from its rim, and would give it a halo.
        slopes = np.r_[0, _discriminant(rows[:, 1:], likely)]
    zero = np.median(rows[~likely] @ slopes)
    shades, marked = rows @ slopes - zero, _unblurred(labelled) @ slopes - zero
    noise, unit = NOISE * np.sqrt(np.mean(shades[shades <= 0] ** 2)), np.quantile(marked[on_things], 0.75)
    if noise >= unit:
        return likely
    for _ in range(5):  # from the stroked things to the usual ones, so that more strokes change nothing
        unit = np.median(bright) if (bright := shades[shades > unit / 2]).size else unit
    shades, marked, noise, slopes = (each / unit for each in (shades, marked, noise, slopes))

    is_clear = noise < CLEAR
    least, rises = noise + np.clip(noise, *MARGINS), _rises(anywhere, slopes)
    if (tops := shades[(shades > least) & (rises <= 0)]).size:
        least = max(least, EDGE * np.quantile(tops, DIMMEST))
    is_flat = _rises(labelled, slopes) < SLACK + noise  # labels on an edge contradict each other
    level = _threshold(least, marked, on_things, labelled.shares(1) * is_flat)
    beside_edge = (rises > noise) & (shades < EDGE * np.minimum(shades + rises, 1))  # a sharp one
    found = (shades > level) & ~beside_edge
    if not is_clear or np.mean(((marked > FULL) & is_flat)[~on_things]) > MIMICS:
        found &= possible | (shades < FULL)
    return np.asarray(found | (likely & (shades < -level) if is_clear else likely))


def _rises(samples: Samples, slopes: np.ndarray) -> np.ndarray:
    """Of the shade, from each pixel to the highest of those next to it."""
    steps = samples.pixels - samples.pixels[:, :1]
    return np.asarray((steps[..., 0] * slopes[0] + steps @ slopes[1:]).max(axis=1))


def _unblurred(samples: Samples) -> np.ndarray:
    """Each pixel's grey beside its wide surroundings, and then its own grey and colour."""
    grey, contrast = samples.rows[:, samples.are("level", "contrast")].T
    return np.c_[samples.pixels[:, 0, 0] - (grey - contrast), samples.pixels[:, 0]]


def _discriminant(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Fisher's."""
    spread = np.atleast_2d(np.cov(rows.T, bias=True))
    spread += np.diag(RIDGE * spread.diagonal() + 1e-6)
    return np.linalg.solve(spread, rows[chosen].mean(axis=0) - rows[~chosen].mean(axis=0))


def _threshold(least: float, shades: np.ndarray, on_things: np.ndarray, shares: np.ndarray) -> float:
    """It is higher only where many labels of the ground ask for that, as those on a dim cytoplasm do."""
    levels = least + np.linspace(0, 1, 21)
    errors = abs(expit((shades - levels[:, None]) / SLACK) - on_things) @ shares
    return float(levels[(errors + COST * levels).argmin()])
