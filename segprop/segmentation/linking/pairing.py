"""Which object of one frame is which of the next: the cheapest assignment (Jaqaman et al. 2008)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from segprop.segmentation.linking.blobs import BALLS, Blobs

NEAREST = 6  # candidates for each object
DEAREST = 6.0  # the cost of a link that is as likely as an end and a start
GROWTH = 0.7  # a change of size, as a logarithm, that costs as much as a step of one reach
SLIVER = 0.1  # of an object; smaller sizes are all alike, as of one that leaves the picture
MISSED = 1.0  # the cost of each frame in a gap
STEPS, WIDEST = 1.5, 4  # the reach is a radius, or so many usual steps up to so many radii
SHARED = 3  # objects must agree on a drift
APART = 1e9  # the distance between classes


@dataclass(frozen=True)
class Costs:
    """From where some objects are expected to those that are seen."""

    expected: Blobs
    seen: Blobs
    reaches: np.ndarray
    """Of each that is expected: the step that costs 1."""

    @classmethod
    def of(cls, expected: Blobs, seen: Blobs) -> "Costs":
        radii = expected.radii
        for class_id in np.unique(expected.class_ids):  # a chip moves as far as its fellows
            own = expected.class_ids == class_id
            radii[own] = np.maximum(radii[own], np.median(radii[own]))
        return cls(expected, seen, np.clip(STEPS * _usual_step(expected, seen), radii, WIDEST * radii))

    def between(self, rows: list[int] | np.ndarray, before: Blobs, after: Blobs) -> np.ndarray:
        """Row by row, with the reaches of those `rows`."""
        steps = np.square(before.centres - after.centres).sum(axis=1) / self.reaches[rows] ** 2
        slack = SLIVER * BALLS[ndim := before.centres.shape[1]] * self.reaches[rows] ** ndim
        return np.asarray(steps + (np.log((before.sizes + slack) / (after.sizes + slack)) / GROWTH) ** 2)

    def assign(self, gaps: np.ndarray) -> np.ndarray:
        """For each that is seen, the row of the one that was expected, or -1."""
        count, found = len(self.expected.sizes), np.full(len(self.seen.sizes), -1)
        columns, rows = nearest(self.seen, self.expected)
        costs = self.between(rows, self.expected.only(rows), self.seen.only(columns)) + MISSED * gaps[rows]
        kept, own = costs < DEAREST, np.arange(len(found))
        # Each has one more row to choose, which is its own start. No cost may be 0.
        ends = np.r_[columns[kept], own], np.r_[rows[kept], count + own]
        costs = 1 + np.r_[costs[kept], np.full(len(own), DEAREST)]
        matrix = sparse.csr_array((costs, np.array(ends, np.int32)), (len(own), count + len(own)))
        columns, rows = min_weight_full_bipartite_matching(matrix)
        found[columns] = np.where(rows < count, rows, -1)
        return found


def nearest(own: Blobs, others: Blobs, count: int = NEAREST) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows: each with the few others of its class that lie nearest."""
    points, tree = (np.c_[each.centres, APART * each.class_ids] for each in (own, others))
    distances, found = KDTree(tree).query(points, list(range(1, count + 1)))
    return np.nonzero(distances < APART / 2)[0], found[distances < APART / 2]


def find_drift(expected: Blobs, seen: Blobs) -> np.ndarray:
    """A jump of the whole field, as of a stage or a camera: the commonest step to any near object, if it
    leaves them much nearer."""
    some = expected.only(np.s_[:: 1 + len(expected.sizes) // 100])
    rows, columns = nearest(some, seen, 5 * NEAREST)
    none = np.zeros(seen.centres.shape[1])
    if min(len(expected.sizes), len(seen.sizes), len(rows)) < SHARED:
        return none
    steps = seen.centres[columns] - some.centres[rows]
    tree, radius = KDTree(steps), np.median(expected.radii) / 2
    commonest = steps[tree.query_ball_point(steps, radius, return_length=True).argmax()]
    drift = np.median(steps[agreeing := tree.query_ball_point(commonest, radius)], axis=0)
    after = _usual_step(expected._replace(centres=expected.centres + drift), seen)
    return drift if len(agreeing) >= SHARED and 2 * after < _usual_step(expected, seen) else none


def _usual_step(expected: Blobs, seen: Blobs) -> float:
    """To the nearest, from the side that has fewer."""
    fewer, more = sorted((expected, seen), key=lambda each: len(each.sizes))
    rows, columns = nearest(fewer, more, 1)
    return (
        float(np.median(np.linalg.norm(fewer.centres[rows] - more.centres[columns], axis=1)))
        if len(rows)
        else 0
    )
