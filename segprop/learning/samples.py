"""What the examples have shown: rows of features, each with its class."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from segprop.core.arrays.lattice import unravel
from segprop.learning.description import Description, interpolate

UNLABELLED = 0  # in place of an id
MOST_PER_CLASS = 4000  # in one picture
STROKED = 10_000  # pixels; a picture with more labels than this is no longer merely stroked
OF_ANY_CLASS = 4000  # pixels from anywhere, which show what else pictures hold


@dataclass(frozen=True)
class Samples:
    rows: np.ndarray
    learnt: np.ndarray
    """A row of a network's features for each, which may be empty."""
    pixels: np.ndarray
    """For each, the unblurred grey and colour of its pixel, and then of the adjacent ones."""
    ids: np.ndarray
    areas: np.ndarray
    """How many labelled pixels each stands for."""
    pictures: np.ndarray
    """The number of each one's picture."""
    where: np.ndarray
    """A row for each: its place in that picture, in pixels along the finest axis."""
    kinds: list[str]
    """Of each feature."""

    @classmethod
    def draw(
        cls, description: Description, learnt: np.ndarray | None, labels: np.ndarray, number: int, most: int
    ) -> "Samples":
        """About `most` rows. `labels` holds ids, at the picture's size or at a whole multiple of it."""
        rng, marked = np.random.default_rng(number), np.flatnonzero(labels)
        ids, counts = np.unique(own := labels.take(marked), return_counts=True)
        sizes = np.minimum(counts, np.clip(most // len(ids), 1, MOST_PER_CLASS))
        chosen = [rng.choice(marked[own == each], size, False) for each, size in zip(ids, sizes, strict=True)]
        where = unravel(np.concatenate([np.sort(each) for each in chosen]), labels.shape)
        where = where * np.array(description.shape)[:, None] // np.array(labels.shape)[:, None]
        sides = np.array(description.shape)[:, None]
        others = rng.integers(sides.repeat(min(OF_ANY_CLASS, most // 4 + 1), axis=1))
        rows, kinds = description.at(where := np.hstack([where, others]))
        return cls(
            rows,
            rows[:, :0] if learnt is None else interpolate(learnt, where, description.shape),
            description.pixels_around(where),
            np.r_[ids.astype(np.int64).repeat(sizes), np.full(others.shape[1], UNLABELLED)],
            np.r_[(counts / sizes).repeat(sizes), np.zeros(others.shape[1])],
            np.full(len(rows), number),
            (where.T * description.spacing).astype(np.float32),
            kinds,
        )

    @classmethod
    def join(cls, parts: Sequence["Samples"]) -> "Samples":
        names = [field.name for field in fields(cls)[:-1]]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in parts]) for name in names
        }
        return replace(parts[0], **arrays)

    def __getitem__(self, chosen: np.ndarray) -> "Samples":
        return replace(self, **{field.name: getattr(self, field.name)[chosen] for field in fields(self)[:-1]})

    @property
    def labelled(self) -> "Samples":
        return self[self.ids != UNLABELLED]

    @property
    def anywhere(self) -> "Samples":
        return self[self.ids == UNLABELLED]

    def shares(self, balance: float) -> np.ndarray:
        """How much each labelled row counts. At a `balance` of 1 every class counts the same.

        A mask counts by the root of its area, so that it does not drown a stroke.
        """
        weights = self.areas / np.sqrt(np.bincount(self.pictures, self.areas).clip(STROKED)[self.pictures])
        columns = np.unique(self.ids, return_inverse=True)[1]
        weights *= np.bincount(columns, weights)[columns] ** -float(balance)
        return weights / weights.sum()

    def with_guesses(self, guessed: "Samples", balance: float, weight: float) -> tuple["Samples", np.ndarray]:
        """Joined, with each row's share. The guesses have that `weight` in all, beside the labels' 1."""
        shares = np.r_[self.shares(balance), np.full(len(guessed.ids), weight / len(guessed.ids))]
        return Samples.join([self, guessed]), shares / shares.sum()

    def without(self, *kinds: str) -> "Samples":
        return replace(
            self,
            rows=self.rows[:, ~self.are(*kinds)],
            kinds=[each for each in self.kinds if each not in kinds],
        )

    def are(self, *kinds: str) -> np.ndarray:
        """Which features are of those kinds."""
        return np.isin(self.kinds, kinds)
