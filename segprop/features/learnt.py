"""Cues from a grid of learnt features: a backbone's, or the user's own."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np
from scipy import sparse

from segprop.errors import InputError
from segprop.features.cues import Cues, contrast, gaps
from segprop.features.regions import Regions

COMPONENTS = 32
MAIN_COMPONENTS = 6  # these tend to tell whole objects apart, and the rest their parts


def with_learnt(cues: Cues, features: np.ndarray) -> Cues:
    """`features` covers the image at any resolution, with its channels last."""
    ndim = cues.regions.index.ndim
    if features.ndim not in (ndim, ndim + 1) or features.dtype.kind not in "buif" or not features.size:
        raise InputError(
            f"the features are {features.dtype} of shape {features.shape}; "
            f"give real numbers with {ndim} axes of space and then one of channels"
        )
    cells = features.shape[:ndim]
    means = _pooling(cues.regions, cells) @ features.reshape(np.prod(cells), -1)
    if not np.isfinite(means).all():
        raise InputError("the features hold NaN or infinity; replace those values")
    learnt, ends = _components(means.astype(float)), cues.regions.borders.ends
    borders = {"learnt": gaps(learnt, ends), "learnt_main": gaps(learnt[:, :MAIN_COMPONENTS], ends)}
    contrasts = cues.contrasts | {name: contrast(values) for name, values in borders.items()}
    return replace(cues, learnt=learnt, contrasts=contrasts)


def _pooling(regions: Regions, cells: tuple[int, ...]) -> sparse.csr_array:
    """Interpolates from cells to pixels and takes each region's mean, so outlines stay the photo's own."""
    index = regions.index.ravel()
    means = sparse.csr_array((1 / regions.sizes[index], (index, np.arange(index.size))))
    spread = reduce(partial(sparse.kron, format="csr"), map(_interpolation, regions.index.shape, cells))
    return (means @ spread).astype(np.float32)


def _interpolation(pixels: int, cells: int) -> sparse.csr_array:
    places = ((np.arange(pixels) + 0.5) * cells / pixels - 0.5).clip(0, cells - 1)
    low = places.astype(int)
    ends = np.tile(np.arange(pixels), 2), np.r_[low, np.minimum(low + 1, cells - 1)]
    return sparse.csr_array((np.r_[1 - places + low, places - low], ends), shape=(pixels, cells))


def _components(means: np.ndarray) -> np.ndarray:
    """Principal components with a total variance of 1, or zeros if all that varies is round-off."""
    left, sizes, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    scores = left[:, :COMPONENTS] * sizes[:COMPONENTS]
    spread = np.sqrt(scores.var(axis=0).sum())
    return scores / spread if spread > 1e-5 * abs(means).max() else 0 * scores
