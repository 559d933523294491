"""Solve A F = B until the labels are settled, not merely until the residual is small."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Protocol

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import row_sums
from segprop.core.arrays.threads import THREADS, in_threads
from segprop.propagation.solver.direct import factorise, factorise_roughly
from segprop.propagation.solver.krylov import conjugate_gradients, conjugate_residuals
from segprop.propagation.solver.multigrid import Multigrid
from segprop.propagation.solver.thin import is_thin

DIRECT_SIZE = 2000  # up to here, one factorisation is cheaper than a hierarchy
TOLERANCE = 5e-4  # of each node's own total score
RANGE = 1e-6  # nodes that score less than this share of the best are left to another round
MAX_ITERATIONS = 300
RESCUED_ENTRIES = 500_000  # a larger matrix might take many minutes to factorise


class Inverse(Protocol):
    def solve(self, residual: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Strategy:
    """How a system too large to factorise is solved."""

    preconditioner: Callable[[sparse.csr_array], Inverse] = Multigrid
    tolerance: float = TOLERANCE
    may_be_thin: bool = True
    """Whether to spend a pass over the graph on finding out."""


GENERAL = Strategy()


@dataclass(frozen=True)
class Solution:
    scores: np.ndarray
    converged: bool
    iterations: int

    @property
    def reached(self) -> np.ndarray:
        return row_sums(self.scores) > 0

    @property
    def shares(self) -> np.ndarray:
        """Rows that sum to 1; equal shares where no label arrived."""
        scores = np.maximum(self.scores, 0)  # round-off only: the exact scores are never negative
        scores[row_sums(scores) == 0] = 1
        return scores / row_sums(scores)[:, None]


class Solver:
    """Set up once for a matrix, then solve for any right-hand sides."""

    def __init__(
        self, matrix: sparse.csr_array, symmetric: bool = True, strategy: Strategy = GENERAL
    ) -> None:
        self._matrix = matrix
        self._symmetric = symmetric
        self._strategy = strategy
        self._direct = matrix.shape[0] <= DIRECT_SIZE or (strategy.may_be_thin and is_thin(matrix, symmetric))
        self._inverse = factorise(matrix) if self._direct else strategy.preconditioner(matrix)

    def solve(self, rhs: np.ndarray, guess: np.ndarray | None = None) -> Solution:
        """Multigrid can stall on a graph that is thin in parts, under LNP above all: then factorise."""
        found = self._in_rounds(rhs, guess)
        if found.converged or self._direct or self._matrix.nnz > RESCUED_ENTRIES:
            return found
        rescuer = Solver(self._matrix, False, Strategy(factorise_roughly, self._strategy.tolerance, False))
        again = rescuer._in_rounds(rhs, guess)
        return replace(again, iterations=found.iterations + again.iterations) if again.converged else found

    def _in_rounds(self, rhs: np.ndarray, guess: np.ndarray | None) -> Solution:
        """Scores fall exponentially away from the labels, far below any tolerance. So each round keeps
        the nodes that it resolved, and the next solves for the faint rest at their own scale."""
        found = self._one_round(rhs, guess)
        solver, scores, faint, iterations = self, found.scores, np.arange(len(rhs)), found.iterations
        while found.converged and not solver._direct:
            totals = row_sums(found.scores)
            faint = faint[totals < RANGE * totals.max()]
            if not faint.size:
                break
            scores[faint] = 0
            rows = self._matrix[faint]
            solver = Solver(rows[:, faint], self._symmetric, self._strategy)
            found = solver._one_round(rhs[faint] - rows @ scores, None)
            scores[faint], iterations = found.scores, iterations + found.iterations
        return Solution(scores, found.converged, iterations)

    def _one_round(self, rhs: np.ndarray, guess: np.ndarray | None) -> Solution:
        if (scale := rhs.max(initial=0)) <= np.finfo(float).tiny:
            return Solution(np.zeros_like(rhs), True, 0)
        if self._direct:
            scores = self._inverse.solve(rhs)
            return Solution(scores, bool(np.isfinite(scores).all()), 1)
        count = min(THREADS, rhs.shape[1])
        # The classes are dealt to a few threads, which keep in step so that each node's total is known.
        parts = np.array_split(rhs, count, axis=1)
        guesses = np.array_split(np.zeros(rhs.shape) if guess is None else guess, count, axis=1)
        scores = [np.divide(each, scale, order="C") for each in guesses]
        runs = [self._iterate(part / scale, own) for part, own in zip(parts, scores, strict=True)]
        for iterations in range(MAX_ITERATIONS):
            totals, errors = (reduce(np.add, each) for each in zip(*in_threads(next, runs), strict=True))
            if (errors <= self._strategy.tolerance * totals.clip(RANGE * totals.max(), np.inf)).all():
                return Solution(np.hstack(scores) * scale, True, iterations)
        return Solution(np.hstack(scores) * scale, False, MAX_ITERATIONS)

    def _iterate(self, rhs: np.ndarray, scores: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Improves `scores` in place, and yields each node's total of them and of their errors."""
        if scores.any() and abs(rhs - self._matrix @ scores).sum() > abs(rhs).sum():
            scores[:] = 0  # the guess is worse than none
        krylov = conjugate_gradients if self._symmetric else conjugate_residuals
        for error in krylov(self._matrix, self._inverse.solve, rhs, scores):
            yield row_sums(scores), row_sums(abs(error))
