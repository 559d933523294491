"""Cues from a grid of learnt features: a backbone's, or the user's own."""

from dataclasses import replace

import numpy as np

from segprop.errors import InputError
from segprop.features.cues import Cues, contrast, gaps

COMPONENTS = 32
MAIN_COMPONENTS = 6  # these tend to tell whole objects apart, and the rest their parts
ROUND_OFF = 1e-5


def check_learnt(features: np.ndarray, ndim: int) -> np.ndarray:
    """With an axis of channels, last, after the `ndim` axes of space."""
    if features.ndim not in (ndim, ndim + 1) or features.dtype.kind not in "buif" or not features.size:
        raise InputError(
            f"the features are {features.dtype} of shape {features.shape}; "
            f"give real numbers with {ndim} axes of space and then one of channels"
        )
    if not np.isfinite(features).all():
        raise InputError("the features hold NaN or infinity; replace those values")
    return features.reshape(*features.shape[:ndim], -1)


def with_learnt(cues: Cues, features: np.ndarray) -> Cues:
    learnt, ends = _components(cues.superpixels.pool(features).astype(float)), cues.superpixels.borders.ends
    borders = {"learnt": gaps(learnt, ends), "learnt_main": gaps(learnt[:, :MAIN_COMPONENTS], ends)}
    contrasts = cues.contrasts | {name: contrast(values) for name, values in borders.items()}
    return replace(cues, learnt=learnt, contrasts=contrasts)


def _components(means: np.ndarray) -> np.ndarray:
    """Principal components with a total variance of 1, or zeros if all that varies is round-off."""
    left, sizes, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    scores = left[:, :COMPONENTS] * sizes[:COMPONENTS]
    spread = np.sqrt(scores.var(axis=0).sum())
    return scores / spread if spread > ROUND_OFF * abs(means).max() else 0 * scores
