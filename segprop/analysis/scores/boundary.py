"""The boundary F-measure."""

import numpy as np
import scipy

from segprop.core.arrays.lattice import neighbours

TOLERANCE = 0.0075  # of the diagonal


def boundary_f(mask: np.ndarray, truth: np.ndarray, ignore: int | None) -> float:
    """The harmonic mean of the shares of each outline that lie close to the other."""
    if (unknown := truth == ignore).any():
        # Both take the nearest known pixel's label, so nothing inside the ignored area counts.
        nearest = tuple(
            scipy.ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
        )
        mask, truth = mask[nearest], truth[nearest]
    found, wanted = _outline(mask), _outline(truth)
    if not len(found) or not len(wanted):
        return float(len(found) == len(wanted))
    reach = max(TOLERANCE * float(np.linalg.norm(mask.shape)), 1) + 1e-9
    precision, recall = (
        np.isfinite(scipy.spatial.KDTree(other).query(points, distance_upper_bound=reach)[0]).mean()
        for points, other in ((found, wanted), (wanted, found))
    )
    return float(2 * precision * recall / (precision + recall or 1))


def _outline(labels: np.ndarray) -> np.ndarray:
    changes = np.zeros(labels.shape, bool)
    for here, there in map(neighbours, range(labels.ndim)):
        changes[here] |= labels[here] != labels[there]
    return np.argwhere(changes)
