"""Know a picture that is plainly unlike the examples.

Any one or two of its figures may differ by exposure, noise, uneven light or crowding. It takes more to be
refused, since a wrong refusal costs a user more than a wrong mask with a high doubt.
"""

import numpy as np

from segprop.core.arrays.banded import filtered, gaussian
from segprop.core.errors import InputError
from segprop.features.filters import components
from segprop.features.levels import Levels

POLARITY = "whether things are lighter or darker than their ground"
FIGURES = (  # what each is called, and by how much it must differ to count in full
    (POLARITY, 0.5),  # the skew of a patch's values
    (POLARITY, 0.45),  # the ground's place among them
    ("the brightness of its ground", 0.6),
    ("its fine detail", 0.9),
    ("how even its ground is", 0.5),
    ("its colour", 1),  # from here on, the mean contrasts between channels, whose direction counts
)
PLAIN_SKEW = 0.55  # examples with less have no plain ground, and the figures that rest on one count for less
FOREIGN, ON_DARK = 2.6, 2.0  # figures that differ; things that shine on a dark ground vary least
FILLED = 0.04  # spans: the deviation in a patch that holds something
BY_LIGHT, MOST_BY_LIGHT = [1, 2, 4], 1.5  # figures that uneven light moves together, and what they count for
OPPOSITE = 0.2, 0.8  # the skew of an inverted picture, with another ground and with the examples' own
CROWDED = 0.2  # with less in the other figures, it differs only as a crowded picture does
TINTED = 0.05  # of the brightness; a fainter tint has no sure direction
MOST_PATCHES, TINY = 100, 1e-9


def summarise(patches: np.ndarray, own: Levels, usual: Levels) -> np.ndarray:
    """The figures of `FIGURES`. Bare patches do not count."""
    grey = own.like(usual)(patches).mean(axis=0)
    smooth = filtered(grey, [gaussian(1)] * 2)
    deviations = smooth.reshape(len(smooth), -1).std(axis=1)
    smooth = smooth[deviations >= min(FILLED, deviations.max())]
    smooth = smooth[:: len(smooth) // MOST_PATCHES + 1]
    flat = smooth.reshape(len(smooth), -1)
    shades = flat.mean(axis=1)
    squares = np.square(offsets := flat - shades[:, None])
    variances = squares.mean(axis=1) + TINY
    weights = np.minimum(variances, np.percentile(variances, 80))
    skews = ((squares * offsets).mean(axis=1) / variances**1.5).clip(-2, 2)
    bends = np.square(np.diff(smooth, 2)).reshape(len(smooth), -1).sum(axis=1) / flat.shape[1]
    grain = np.log(bends / variances + TINY) / 2
    tint = components(own.low + own.span / 2)
    ground = (own.low + usual.place * own.span).sum() / usual.exposure(own.middle, own.noise)
    return np.array(
        [
            np.tanh(np.average(skews, weights=weights)),
            own.place,
            ground / (usual.span.sum() or 1),
            np.average(grain, weights=weights),
            np.ptp(np.percentile(shades, (10, 90))),
            *tint[1:] / (abs(tint[0]) + TINY),
        ]
    )


def check_alike(patches: np.ndarray, own: Levels, usual: Levels, examples: np.ndarray) -> None:
    """`examples` has the summary of each. A bare picture is like any."""
    if not (own.span.any() and len(examples)):
        return
    summary, skew = summarise(patches, own, usual), examples[:, 0].mean()
    gaps, plain = summary[:5] - examples[:, :5], np.clip(abs(skew) / PLAIN_SKEW, 0.5, 1)
    lengths = np.linalg.norm(examples[:, 5:], axis=1)
    cosines = examples[:, 5:] @ summary[5:] / (lengths * np.linalg.norm(summary[5:]) + TINY)
    less_skewed, less_even = np.maximum([-np.sign(skew) * gaps[:, 0], gaps[:, 4]], 0)
    turned = (1 - cosines) * np.minimum(lengths / TINTED, 1)
    gaps = np.c_[plain * less_skewed, plain * gaps[:, 1], gaps[:, 2:4], plain * less_even, plain * turned]
    gaps = np.minimum(abs(gaps) / [unit for _, unit in FIGURES], 1)
    nearest = gaps[np.square(gaps).sum(axis=1).argmin()]
    opposite = -summary[0] * np.sign(skew)
    is_inverted = nearest[:2].min() > 0.75 and opposite > (OPPOSITE[0] if nearest[2] > 0.75 else OPPOSITE[1])
    squares = np.square(nearest)
    total = squares.sum() - max(squares[BY_LIGHT].sum() - MOST_BY_LIGHT, 0)
    is_far = total >= (ON_DARK if usual.place < 0.2 < skew else FOREIGN)
    if is_inverted or (is_far and squares[2:].sum() > CROWDED):
        causes = dict.fromkeys(name for (name, _), gap in zip(FIGURES, nearest, strict=True) if gap > 0.6)
        raise InputError(
            f"it is plainly unlike the model's examples, in {' and in '.join(causes)}; learn from pictures "
            "like it, or overrule this with --allow-foreign (allow_foreign in Python)"
        )
