"""Whether a thing is there at all. Votes only rank the classes, so some part of any picture would win."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from segprop.core.arrays.groups import number_components
from segprop.core.arrays.likeness import likeness
from segprop.core.arrays.matrices import squared_distances
from segprop.features.superpixels import Superpixels
from segprop.segmentation.tracking.frame import Seen

CARRIED = 0.1  # the share of a piece that must have come along the flow
RECOGNISED = 0.8  # the cosine between two mixtures of looks
DISTINCT = 0.8  # the distance to a class's looks, beside that to the others'
FAMILIAR = 0.42  # a frame's mean distance to remembered looks, beside that within which they are alike


def absent(
    superpixels: Superpixels,
    appearance: np.ndarray,
    winners: np.ndarray,
    carried: np.ndarray,
    remembered: Sequence[Seen],
    ground: int,
    alike: float,
) -> np.ndarray:
    """The superpixels whose class has no claim to them. A piece of a class stays if it came along the flow,
    if it looks like the whole thing or, in a familiar scene, if it is much more like that than all else."""
    ends, sizes = superpixels.borders.ends, superpixels.sizes
    pieces = number_components(ends[:, np.equal(*winners[ends])], len(winners))
    came = np.bincount(pieces, sizes * carried[np.arange(len(winners)), winners]) / np.bincount(pieces, sizes)
    views = [_Comparison(appearance / alike, sizes, seen.appearance / alike, seen) for seen in remembered]
    found = np.zeros(len(winners), bool)
    for piece in np.unique(pieces[(came[pieces] < CARRIED) & (winners != ground)]):
        own = np.flatnonzero(pieces == piece)
        found[own] = not any(view.bears_out(own, winners[own[0]]) for view in views)
    return found


class _Comparison:
    """Of a frame's looks with a remembered one's."""

    def __init__(self, appearance: np.ndarray, sizes: np.ndarray, known: np.ndarray, seen: Seen) -> None:
        self._appearance, self._sizes, self._known, self._seen = appearance, sizes, known, seen

    def bears_out(self, piece: np.ndarray, column: int) -> bool:
        is_own = self._seen.shares.argmax(axis=1) == column
        if not is_own.any():
            return False
        new, old = (
            (self._appearance[piece], self._sizes[piece]),
            (self._known[is_own], self._seen.sizes[is_own]),
        )
        if _overlap(new, old) > RECOGNISED * np.sqrt(_overlap(new, new) * _overlap(old, old)):
            return True
        to_own, to_others = (self._distance(piece, among) for among in (is_own, ~is_own))
        return to_own < DISTINCT * to_others and self._distance(np.s_[:], np.s_[:]) < FAMILIAR

    def _distance(self, rows: np.ndarray | slice, columns: np.ndarray | slice) -> float:
        """From each to the nearest, on average."""
        nearest = np.sqrt(self._squares[rows][:, columns].min(axis=1, initial=np.inf))
        return float(np.average(nearest, weights=self._sizes[rows]))

    @cached_property
    def _squares(self) -> np.ndarray:
        return squared_distances(self._appearance, self._known)


def _overlap(first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray]) -> float:
    """The inner product of two mixtures, each given as looks and their areas."""
    return float(first[1] @ likeness(first[0], second[0]) @ second[1])
