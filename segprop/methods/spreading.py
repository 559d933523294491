"""Label Spreading (Zhou et al. 2003)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.arrays.matrices import diagonal
from segprop.graph import Graph, inverse
from segprop.methods.base import Method


@dataclass(frozen=True, kw_only=True)
class Spreading(Method):
    """P = Deg^-1/2 W Deg^-1/2."""

    alpha: float = 0.99

    def transition(self, graph: Graph) -> sparse.csr_array:
        scale = diagonal(inverse(np.sqrt(graph.degrees)))
        return scale @ graph.weights @ scale
