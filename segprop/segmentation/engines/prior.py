"""A first guess at each superpixel's class, from the marked ones. The propagation then corrects it."""

import numpy as np

from segprop.core.arrays.likeness import likeness
from segprop.core.arrays.matrices import squared_distances
from segprop.features.superpixel_features import SuperpixelFeatures
from segprop.segmentation.engines.weights import Weights

FLOOR = 1e-4  # likeness below this is no evidence against a class
AMPLE = 150  # marked superpixels
LEAST_TRUST, MOST_TRUST = 0.5, 2
CLOSE = 0.05  # of the picture; all that lies nearer to a stroke is as good as on it
COMPACT = 0.002  # the variance of a stroke that surrounds nothing


def first_guess(
    measures: SuperpixelFeatures, appearance: np.ndarray, touched: np.ndarray, weights: Weights
) -> np.ndarray:
    """Logarithms of odds, shaped like `touched`, which says which superpixels each class's markers touch."""
    marked = np.flatnonzero(touched.any(axis=1))
    members, votes = touched[marked], weights.votes
    shares = (members / members.sum(axis=0)).T.astype(
        np.float32
    )  # each class weighs the same, however long its strokes

    total = (
        votes.likeness * _trust(marked) * np.log(shares @ likeness(appearance[marked], appearance) + FLOOR)
    )
    total += votes.nearness * _nearness(measures.positions, marked, members)
    total += votes.surrounds * np.outer(_spread(measures.positions[marked], members), measures.frame)
    if (learnt := measures.learnt) is not None:
        kernel = np.exp(-weights.learnt_sharpness * squared_distances(learnt[marked], learnt))
        total += votes.learnt_likeness * np.log(shares @ kernel + FLOOR)
        total += votes.learnt_fit * _linear_fit(learnt, marked, members)
    return total.T


def _trust(marked: np.ndarray) -> float:
    """Short strokes show only a few of a class's colours, so being unlike them means less."""
    return min(max(len(marked) / AMPLE, LEAST_TRUST), MOST_TRUST)


def _nearness(positions: np.ndarray, marked: np.ndarray, members: np.ndarray) -> np.ndarray:
    squares = squared_distances(positions[marked], positions)
    return -np.log(np.sqrt([squares[own].min(axis=0) for own in members.T]) + CLOSE)


def _spread(positions: np.ndarray, members: np.ndarray) -> np.ndarray:
    """A class whose strokes lie far apart surrounds the others, so it tends to own the picture's edge."""
    return np.log([positions[own].var(axis=0).sum() + COMPACT for own in members.T])


def _linear_fit(features: np.ndarray, marked: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Ridge regression of the classes on the marked superpixels. It finds what sets the classes apart,
    where likeness weighs every feature the same."""
    features = features - features[marked].mean(axis=0)
    known, targets = features[marked], members / members.sum(axis=1, keepdims=True)
    slopes = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ targets)
    return (features @ slopes + targets.mean(axis=0)).T
