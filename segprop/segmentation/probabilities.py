"""Class probabilities over a grid, stored once for all the pixels that share them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.evidence.markers import Markers
from segprop.features.grid import Grid

NEGLIGIBLE = 0.002  # of a row's largest share


@dataclass(frozen=True)
class ProbabilityTable:
    """Rows of class probabilities."""

    shares: sparse.csr_array
    winners: np.ndarray

    @classmethod
    def from_dense(cls, shares: np.ndarray, columns: np.ndarray, class_count: int) -> "ProbabilityTable":
        """`shares` covers only the classes in `columns`."""
        best = shares.argmax(axis=1)
        kept = np.flatnonzero(shares > NEGLIGIBLE * np.take_along_axis(shares, best[:, None], 1))
        values, (rows, own_columns) = shares.take(kept), np.divmod(kept, len(columns))
        values = (values / np.bincount(rows, values)[rows]).astype(np.float32)
        starts = np.r_[0, np.bincount(rows).cumsum()].astype(np.int32)
        parts = values, columns.astype(np.int32)[own_columns], starts
        return cls(sparse.csr_array(parts, (len(shares), class_count)), columns[best].astype(np.uint16))

    @classmethod
    def of_classes(cls, count: int) -> "ProbabilityTable":
        """A row for each class, which is certain of it."""
        return cls(sparse.eye_array(count, dtype=np.float32, format="csr"), np.arange(count, dtype=np.uint16))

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

    @property
    def class_count(self) -> int:
        return self.table.shares.shape[1]

    def among(self, columns: np.ndarray, count: int) -> "ProbabilityMap":
        """The same map, where its classes are these columns of more."""
        own = self.table.shares
        shares = sparse.csr_array((own.data, columns[own.indices], own.indptr), (own.shape[0], count))
        table = ProbabilityTable(shares, columns[self.table.winners].astype(np.uint16))
        return ProbabilityMap(
            ProbabilityTable.join([ProbabilityTable.of_classes(count), table]),
            self.rows + np.int32(count),
            self.converged,
        )

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value per row of `table` to one per pixel."""
        return values[self.rows]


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
