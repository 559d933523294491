"""What superpixels take from a grid of learnt features: a backbone's, or the user's own."""

from dataclasses import replace

import numpy as np

from segprop.core.errors import InputError
from segprop.features.superpixel_features import SuperpixelFeatures, contrast, gaps

COMPONENTS = 32
MAIN_COMPONENTS = 6  # these tend to tell whole objects apart, and the rest their parts
ROUND_OFF = 1e-5
SAMPLE = 5000  # rows from which the components are found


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


def with_learnt(measures: SuperpixelFeatures, features: np.ndarray) -> SuperpixelFeatures:
    learnt, ends = (
        main_components(measures.superpixels.pool(features), COMPONENTS),
        measures.superpixels.borders.ends,
    )
    borders = {"learnt": gaps(learnt, ends), "learnt_main": gaps(learnt[:, :MAIN_COMPONENTS], ends)}
    contrasts = measures.contrasts | {name: contrast(values) for name, values in borders.items()}
    return replace(measures, learnt=learnt, contrasts=contrasts)


def main_components(rows: np.ndarray, count: int) -> np.ndarray:
    """Principal components with a total variance of 1, or zeros if all that varies is round-off."""
    sample = rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE)).astype(int)].astype(float)
    middle = sample.mean(axis=0)
    scores = (rows - middle) @ _directions(sample - middle, count)
    spread = np.sqrt(scores.var(axis=0).sum())
    return scores / spread if spread > ROUND_OFF * abs(sample).max() else 0 * scores


def _directions(centred: np.ndarray, count: int) -> np.ndarray:
    """A column each, the widest first."""
    if centred.shape[1] > len(centred):
        return np.linalg.svd(centred, full_matrices=False)[2][:count].T
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]  # several times faster
