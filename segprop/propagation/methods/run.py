"""Run a method on a graph: in closed form, or by its literal iteration."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from segprop.core.arrays.matrices import diagonal
from segprop.propagation.graph import Graph
from segprop.propagation.methods.base import Method
from segprop.propagation.solver.dominant import solve_dominant
from segprop.propagation.solver.linear import DIRECT_SIZE, GENERAL, Solution, Solver, Strategy
from segprop.propagation.solver.relaxation import relax

FEW_CLASSES = 3  # with more, one factorisation for them all is quicker than iterating


class Propagator:
    """The limit of F ← αPF + (1−α)Y, with the `held` nodes kept at Y."""

    def __init__(self, graph: Graph, method: Method, held: np.ndarray, strategy: Strategy = GENERAL) -> None:
        self._held, self._free = np.flatnonzero(held), np.flatnonzero(~held)
        # Leaves come last, and a slice is much cheaper than a list of places.
        free = self._free if held[: len(self._free)].any() else np.s_[: len(self._free)]
        own, links = method.equations(graph)
        self._source = 1 - method.alpha
        self._rows = (diagonal(own) - links)[free]
        self._matrix, self._symmetric, self._strategy = self._rows[:, free], method.symmetric, strategy

    def __call__(self, seeds: np.ndarray) -> Solution:
        return self._solve(seeds, self._solver.solve)

    def roughly(self, seeds: np.ndarray) -> Solution:
        """Within a known bound, where that is quicker: on a small graph, for few classes, and once."""
        if self._symmetric and seeds.shape[1] <= FEW_CLASSES and self._matrix.shape[0] <= DIRECT_SIZE:
            found = self._solve(seeds, partial(solve_dominant, self._matrix))
            if found.converged:
                return found
        return self(seeds)

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._matrix, self._symmetric, self._strategy)

    def _solve(self, seeds: np.ndarray, solve: Callable[[np.ndarray, np.ndarray], Solution]) -> Solution:
        scores, start = np.zeros(seeds.shape), seeds.take(self._free, 0)
        scores[self._held] = seeds.take(self._held, 0)
        found = solve(self._source * start - self._rows @ scores, start)
        scores[self._free] = found.scores
        return Solution(scores, found.converged, found.iterations)


def relax_lattice(graph: Graph, method: Method, seeds: np.ndarray, reds: int) -> Solution:
    """The same limit, sooner, for a lattice whose every node is pulled by a leaf that is held at its seed.

    The nodes of one colour of the chessboard come first, then those of the other, then the leaves.
    """
    own, links = method.equations(graph)
    return relax(own, links, (1 - method.alpha) * seeds, np.vstack([seeds, seeds]), reds)


def iterate(
    graph: Graph, method: Method, held: np.ndarray, seeds: np.ndarray, tolerance: float, max_iterations: int
) -> Solution:
    """The papers' own loop, which stops when ‖F(t+1) − F(t)‖ falls below the tolerance."""
    transition = method.alpha * method.transition(graph)
    scores = seeds
    for iteration in range(1, max_iterations + 1):
        previous, scores = scores, transition @ scores + (1 - method.alpha) * seeds
        scores[held] = seeds[held]
        if np.linalg.norm(scores - previous) < tolerance:
            return Solution(scores, True, iteration)
    return Solution(scores, False, max_iterations)
