"""What all methods share: the iteration F ← αPF + (1−α)Y, and its limit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import diagonal
from segprop.core.errors import InputError, check_flag, check_type
from segprop.propagation.graph import Graph

Split = tuple[np.ndarray, sparse.csr_array]


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    alpha: float = 0.9995
    """How far labels flow: the share of a node's score that comes from its neighbours."""
    clamp: bool = True
    """Hold labelled nodes at their labels. Without it, long strokes swallow short ones as α nears 1."""

    symmetric: ClassVar[bool] = True
    reads_points: ClassVar[bool] = False

    def __post_init__(self) -> None:
        check_type("alpha", self.alpha, Real, "a number between 0 and 1")
        check_flag("clamp", self.clamp)
        object.__setattr__(self, "clamp", bool(self.clamp))
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha is {self.alpha}; choose a value between 0 and 1, both excluded")

    @abstractmethod
    def steps(self, graph: Graph) -> Split:
        """The matrix P, as its diagonal and the rest, both newly made."""

    def equations(self, graph: Graph) -> Split:
        """The matrix A of the limit, A F = (1−α)Y, as its diagonal and minus the rest."""
        stay, move = self.steps(graph)
        move *= self.alpha
        return 1 - self.alpha * stay, move

    def transition(self, graph: Graph) -> sparse.csr_array:
        """P in one piece."""
        stay, move = self.steps(graph)
        return diagonal(stay) + move

    def matrix(self, graph: Graph) -> sparse.csr_array:
        """A in one piece."""
        own, links = self.equations(graph)
        return diagonal(own) - links
