"""Fick's law assisted propagation (Gong et al. 2015)."""

from dataclasses import dataclass

from scipy import sparse

from segprop.graph import Graph
from segprop.methods.base import Method
from segprop.methods.eftp import check_eta, elastic_transition


@dataclass(frozen=True, kw_only=True)
class FLAP(Method):
    """EFTP's form with μ = 1, on the squared affinities."""

    alpha: float = 0.99999
    eta: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_eta(self.eta)

    def transition(self, graph: Graph) -> sparse.csr_array:
        return elastic_transition(Graph(graph.weights.power(2)), 1.0, self.eta)
