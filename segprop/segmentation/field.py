"""Class probabilities over a grid, stored once for all the pixels that share them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.features.grid import Grid
from segprop.segmentation.strokes import Strokes

NEGLIGIBLE = 0.002  # of a row's largest share


@dataclass(frozen=True)
class Answers:
    """Rows of class probabilities."""

    shares: sparse.csr_array
    winners: np.ndarray

    @classmethod
    def from_dense(cls, shares: np.ndarray, columns: np.ndarray, class_count: int) -> "Answers":
        """`shares` covers only the classes in `columns`."""
        best = shares.argmax(axis=1)
        kept = np.flatnonzero(shares > NEGLIGIBLE * np.take_along_axis(shares, best[:, None], 1))
        values, (rows, places) = shares.take(kept), np.divmod(kept, len(columns))
        values = (values / np.bincount(rows, values)[rows]).astype(np.float32)
        starts = np.r_[0, np.bincount(rows).cumsum()].astype(np.int32)
        parts = values, columns.astype(np.int32)[places], starts
        return cls(sparse.csr_array(parts, (len(shares), class_count)), columns[best].astype(np.uint16))

    @classmethod
    def join(cls, parts: list["Answers"]) -> "Answers":
        return cls(
            sparse.vstack([part.shares for part in parts], format="csr"),
            np.concatenate([part.winners for part in parts]),
        )


@dataclass(frozen=True)
class Field:
    answers: Answers
    """The first rows are the classes themselves, for marked pixels to point at."""
    rows: np.ndarray
    """Each pixel's row of `answers`."""
    converged: bool

    @classmethod
    def from_regions(cls, shares: np.ndarray, index: np.ndarray, converged: bool) -> "Field":
        count = shares.shape[1]
        answers = Answers.from_dense(np.vstack([np.eye(count), shares]), np.arange(count), count)
        return cls(answers, index.astype(np.int32) + count, converged)

    @property
    def class_count(self) -> int:
        return self.answers.shares.shape[1]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value per row of `answers` to one per pixel."""
        return values[self.rows]


@dataclass(frozen=True)
class Sketch:
    """A field on the working grid, shown at full size with the strokes drawn in."""

    field: Field
    grid: Grid
    strokes: Strokes

    @property
    def answers(self) -> Answers:
        return self.field.answers

    @property
    def converged(self) -> bool:
        return self.field.converged

    def spread(self, values: np.ndarray) -> np.ndarray:
        pixels = self.grid.enlarge(self.field.spread(values))
        pixels[tuple(self.strokes.where)] = values[self.strokes.places]
        return pixels
