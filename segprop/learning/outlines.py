"""Strokes lie in the middle of things, so the picture itself must say where one class gives way to the next.

Where classes look distinct, the change is moved to where the scores are steepest. Where their looks overlap
there is no such edge, and the commoner class gets the benefit of the doubt.
"""

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from segprop.arrays.resample import resample
from segprop.features.grid import Grid

OVERLAPPING = 0.05, 0.1  # shares of errors on the strokes, from distinct classes to overlapping ones
SAMPLE = 20_000
ROUNDS = 3
RAREST = 0.15
SHARE_GAIN = 0.6
PATCHY, PATCH = 0.5, 48  # this share of the scores' mean over that many pixels is put down to uneven staining
SATURATION = 8  # margins far beyond this are all alike, so a bright object's edge outweighs no dim one's
BLOCK = 4  # pixels
NEAR, FAR = 3, 25  # blocks across
NEAR_DOUBT = 1  # how much the far edges count beside the near ones
FAR_DOUBT = 1e-4  # an edge energy that is as good as none
CALMEST, NOISE_DOUBT = 10, 10  # and so is this many times that of the calmest percent of the blocks
MOST_SHIFT = 0.6  # of the margin under strokes, or mere noise would be taken for edges
RIM = 0.5  # people count an object's dim rim as part of it


def shifts_for_shares(scores: np.ndarray, errors: float) -> np.ndarray:
    """What to add to each class's scores, going by the share of the picture that it has."""
    sample = scores.reshape(-1, scores.shape[-1])[:: scores[..., 0].size // SAMPLE + 1]
    logs = np.zeros(sample.shape[1])
    for _ in range(ROUNDS):  # expectation maximisation (Saerens, Latinne and Decaestecker 2002)
        logs = np.log(np.maximum(softmax(sample + logs, axis=1).mean(axis=0), RAREST))
    overlap = overlap_of(errors)
    return (overlap * SHARE_GAIN * logs - (1 - overlap) * RIM * (logs == logs.max())).astype(np.float32)


def shifts_for_staining(scores: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """What to add to the scores, so that a class is not favoured all over a darker or a lighter patch."""
    local = ndimage.uniform_filter(scores, (*(max(1, round(PATCH / step)) for step in spacing), 1))
    return PATCHY * (local.reshape(-1, scores.shape[-1]).mean(axis=0, dtype=float).astype(np.float32) - local)


def overlap_of(errors: float) -> float:
    return float(np.interp(errors, OVERLAPPING, (0, 1)))


def shifts_to_edges(scores: np.ndarray, spacing: tuple[float, ...], usual_margin: float) -> np.ndarray:
    """What to add to the scores, so that each class's margin is 0 on the edges around it."""
    shape, count = scores.shape[:-1], scores.shape[-1]
    blocks = Grid(shape, tuple(max(1, round(BLOCK / step)) for step in spacing), spacing)
    if count == 2:  # one margin is minus the other
        on_edges = _margin_on_edges(scores[..., 0] - scores[..., 1], blocks) * np.array([1, -1], np.float32)
    else:
        margins = (scores[..., own] - np.delete(scores, own, axis=-1).max(axis=-1) for own in range(count))
        on_edges = np.concatenate([_margin_on_edges(margin, blocks) for margin in margins], axis=-1)
    most = MOST_SHIFT * usual_margin
    return on_edges.clip(-most, most) / -2  # a class and its rival each move half the way


def _margin_on_edges(margin: np.ndarray, blocks: Grid) -> np.ndarray:
    """Its mean around each pixel, weighted by the square of its slope (after Kittler, Illingworth and
    Föglein 1985)."""
    squashed = np.tanh(margin / SATURATION)
    energy = np.zeros_like(margin)
    for axis in np.flatnonzero(np.array(margin.shape) > 1):
        energy += np.square(np.gradient(squashed, np.float32(blocks.spacing[axis]), axis=int(axis)))
    energy, moment = (blocks.shrink(each[..., None]) for each in (energy, energy * margin))
    far_energy = _average(energy, FAR) + NOISE_DOUBT * np.percentile(energy, CALMEST) + FAR_DOUBT
    far = _average(moment, FAR) / far_energy
    doubt = NEAR_DOUBT * far_energy
    near = (_average(moment, NEAR) + doubt * far) / (_average(energy, NEAR) + doubt)
    return resample(near, margin.shape)


def _average(values: np.ndarray, side: int) -> np.ndarray:
    box = (*[side] * (values.ndim - 1), 1)
    return ndimage.uniform_filter(ndimage.uniform_filter(values, box), box)
