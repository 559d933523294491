"""Class probabilities over a grid, stored once for all the pixels that share them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import by_rows
from segprop.core.arrays.resample import resample_nearest
from segprop.core.arrays.threads import look_up
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.grid import Grid

NEGLIGIBLE = 0.002  # of a row's largest share


@dataclass(frozen=True)
class ProbabilityTable:
    """Rows of class probabilities."""

    shares: sparse.csr_array
    winners: np.ndarray

    @classmethod
    def from_dense(cls, shares: np.ndarray, columns: np.ndarray, class_count: int) -> "ProbabilityTable":
        """`shares` covers only the classes in `columns`, and its rows may have any sum."""
        by_class = np.ascontiguousarray(shares.T)  # NumPy is slow along short rows
        best, highest = np.zeros(len(shares), np.uint16), by_class.max(axis=0)
        for column, values in zip(columns[::-1], by_class[::-1], strict=True):
            best[values == highest] = column
        by_class = np.where(highest > 0, by_class * (by_class > NEGLIGIBLE * highest), 1)
        by_class /= by_class.sum(axis=0)
        table = by_rows(
            by_class.T.astype(np.float32, order="C"),
            np.tile(columns.astype(np.int32), (len(shares), 1)),
            class_count,
        )
        table.eliminate_zeros()
        return cls(table, best)

    @classmethod
    def of_classes(cls, count: int) -> "ProbabilityTable":
        """A row for each class, which is certain of it."""
        return cls(sparse.eye_array(count, dtype=np.float32, format="csr"), np.arange(count, dtype=np.uint16))

    def mixed(self, mix: sparse.coo_array, most: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The classes of `mix @ shares`, and their columns of it.

        Past the `most` likely classes, only those that win one of the rows are kept.
        """
        if self.shares.shape[1] == 2:
            return np.arange(2), (mix @ self.shares.toarray()).reshape(-1, 2)
        used = np.zeros(len(self.winners), bool)
        used[mix.col] = True
        shares = self.shares[used := np.flatnonzero(used)]
        totals = np.bincount(shares.indices, shares.data, shares.shape[1])
        totals[self.winners[used]] = np.inf
        most = max(most or len(totals), np.isinf(totals).sum())
        columns = np.sort(np.argsort(-totals)[: min(most, np.count_nonzero(totals))])
        dense = np.zeros((len(self.winners), len(columns)), np.float32)
        dense[used] = shares[:, columns].toarray()
        return columns, (mix @ dense).reshape(mix.shape[0], -1)

    def best_shares(self) -> np.ndarray:
        return np.maximum.reduceat(self.shares.data, self.shares.indptr[:-1])

    @classmethod
    def join(cls, parts: list["ProbabilityTable"]) -> "ProbabilityTable":
        return cls(
            sparse.vstack([part.shares for part in parts], format="csr"),
            np.concatenate([part.winners for part in parts]),
        )


@dataclass(frozen=True)
class ProbabilityMap:
    table: ProbabilityTable
    """The first rows are the classes themselves, for marked pixels to point at."""
    rows: np.ndarray
    """Each pixel's row of `table`."""
    converged: bool

    @classmethod
    def from_nodes(
        cls, shares: np.ndarray, index: np.ndarray, converged: bool, markers: Markers | None = None
    ) -> "ProbabilityMap":
        """`shares` has a row per node, and `index` gives each pixel's node. Markers keep their labels."""
        count = shares.shape[1]
        table = ProbabilityTable.from_dense(np.vstack([np.eye(count), shares]), np.arange(count), count)
        rows = index.astype(np.int32) + count
        if markers is not None:
            rows[tuple(markers.where)] = markers.columns
        return cls(table, rows, converged)

    @classmethod
    def all_one(cls, shape: tuple[int, ...], column: int, count: int) -> "ProbabilityMap":
        return cls(ProbabilityTable.of_classes(count), np.full(shape, column, np.int32), True)

    @classmethod
    def certain(cls, numbers: np.ndarray, count: int) -> "ProbabilityMap":
        """Of a picture of classes that are numbered from 1. The rows keep its small type."""
        return cls(ProbabilityTable.of_classes(count), numbers - 1, True)

    @property
    def class_count(self) -> int:
        return self.table.shares.shape[1]

    def among(self, columns: np.ndarray, count: int) -> "ProbabilityMap":
        """The same map, where its classes are these columns of more."""
        if len(columns) == count:
            return self
        own = self.table.shares
        shares = sparse.csr_array((own.data, columns[own.indices], own.indptr), (own.shape[0], count))
        table = ProbabilityTable(shares, columns[self.table.winners].astype(np.uint16))
        return ProbabilityMap(
            ProbabilityTable.join([ProbabilityTable.of_classes(count), table]),
            self.rows + np.int32(count),
            self.converged,
        )

    def restricted(self, evidence: Evidence) -> "ProbabilityMap":
        """Unmarked pixels whose class is not allowed there go to the likeliest that is. `rows` is used up."""
        if evidence.allowed is None:
            return self
        allowed, winners = (
            resample_nearest(evidence.allowed, self.rows.shape),
            self.spread(self.table.winners),
        )
        wrong = np.zeros(self.rows.shape, bool)
        for column in range(self.class_count):
            wrong |= (winners == column) & ~allowed[..., column]
        wrong[tuple(evidence.markers.where)] = False
        if not wrong.any():
            return self
        shares = (self.table.shares[self.rows[wrong]].toarray() + NEGLIGIBLE) * allowed[wrong]
        self.rows[wrong] = len(self.table.winners) + np.arange(len(shares))
        added = ProbabilityTable.from_dense(shares, np.arange(self.class_count), self.class_count)
        return replace(self, table=ProbabilityTable.join([self.table, added]))

    def numbers(self) -> np.ndarray:
        """Each pixel's class, from 1."""
        dtype = np.min_scalar_type(self.class_count)
        if len(self.table.winners) == self.class_count:  # each row is a class, which spares a look-up
            return (self.rows + 1).astype(dtype, copy=False)
        return self.spread((self.table.winners + 1).astype(dtype))

    def winners_at(self, index: tuple[np.ndarray | slice, ...]) -> np.ndarray:
        return self.table.winners.take(self.rows[index])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value per row of `table` to one per pixel."""
        return look_up(values, self.rows)


@dataclass(frozen=True)
class EnlargedMap:
    """A map on the working grid, shown at full size with the markers drawn in."""

    small: ProbabilityMap
    grid: Grid
    markers: Markers

    @property
    def table(self) -> ProbabilityTable:
        return self.small.table

    @property
    def converged(self) -> bool:
        return self.small.converged

    def spread(self, values: np.ndarray) -> np.ndarray:
        pixels = self.grid.enlarge(self.small.spread(values))
        pixels[tuple(self.markers.where)] = values[self.markers.columns]
        return pixels

    def among(self, columns: np.ndarray, count: int) -> "EnlargedMap":
        markers = Markers(self.markers.where, columns[self.markers.columns], count)
        return EnlargedMap(self.small.among(columns, count), self.grid, markers)
