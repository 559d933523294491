"""Methods and solver against dense algebra written straight from the equations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from segprop import InputError
from segprop.estimators.kernels import Knn
from segprop.propagation.graph import Graph
from segprop.propagation.methods import EFTP, LNP, Spreading
from segprop.propagation.methods.run import Propagator, iterate
from segprop.propagation.solver import linear
from segprop.propagation.solver.multigrid import Multigrid
from segprop.propagation.solver.thin import is_thin


@pytest.fixture
def always_iterating(monkeypatch):
    monkeypatch.setattr(linear, "DIRECT_SIZE", 0)
    monkeypatch.setattr(linear, "is_thin", lambda *_: False)


def lattice(height, width, seed=0):
    """A grid with uneven weights, and three labelled corners."""
    rng = np.random.default_rng(seed)
    nodes = np.arange(height * width).reshape(height, width)
    ends = np.hstack([[nodes[:-1].ravel(), nodes[1:].ravel()], [nodes[:, :-1].ravel(), nodes[:, 1:].ravel()]])
    graph = Graph.from_edges(ends, np.exp(-3 * rng.random(ends.shape[1])), rng.random((nodes.size, 3)))
    seeds = np.zeros((nodes.size, 3))
    seeds[[0, width - 1, -1], [0, 1, 2]] = 1
    return graph, seeds


def dense_transition(weights, method):
    degrees = weights.sum(axis=1)
    if isinstance(method, Spreading):
        return weights / np.sqrt(np.outer(degrees, degrees))
    mu, eta = method.mu_and_eta()
    gamma = eta / (mu * degrees.max())
    return np.eye(len(weights)) - gamma * np.diag(degrees) + gamma * mu * weights


@pytest.mark.parametrize("clamp", [True, False])
@pytest.mark.parametrize(
    "method", [EFTP(alpha=0.99), EFTP(alpha=0.9, mu=1.4), Spreading(alpha=0.99)], ids=repr
)
def test_multigrid_iteration_and_dense_solve_agree(method, clamp, always_iterating):
    graph, seeds = lattice(30, 30)
    held = seeds.any(axis=1) & clamp
    matrix = np.eye(graph.size) - method.alpha * dense_transition(graph.weights.toarray(), method)
    rhs = (1 - method.alpha) * seeds
    matrix[held], rhs[held] = np.eye(graph.size)[held], seeds[held]
    dense = np.linalg.solve(matrix, rhs)

    solved, looped = (
        Propagator(graph, method, held)(seeds),
        iterate(graph, method, held, seeds, 1e-14, 10_000),
    )
    assert solved.converged and looped.converged
    np.testing.assert_allclose(solved.shares, dense / dense.sum(axis=1, keepdims=True), atol=1e-3)
    np.testing.assert_allclose(looped.scores, dense, atol=1e-11)


@pytest.mark.parametrize(
    "method", [EFTP(alpha=0.99, mu=1), EFTP(alpha=0.99, mu=1.4), Spreading(alpha=0.5)], ids=repr
)
def test_labels_far_from_any_stroke_match_a_direct_solve(method, always_iterating):
    graph, seeds = lattice(100, 160)
    direct = spsolve(sparse.csc_array(method.matrix(graph)), seeds)
    assert direct.max(axis=1).min() < 1e-15
    solved = Propagator(graph, method, np.zeros(graph.size, bool))(seeds)
    assert solved.converged
    assert np.mean(solved.shares.argmax(axis=1) == direct.argmax(axis=1)) >= 0.999


def test_multigrid_needs_few_iterations(always_iterating):
    graph, seeds = lattice(150, 150)
    assert Propagator(graph, EFTP(alpha=0.99999), seeds.any(axis=1))(seeds).iterations < 30


def test_the_cycle_stays_positive_definite_where_some_levels_are_visited_once(monkeypatch):
    monkeypatch.setattr("segprop.propagation.solver.multigrid.COARSEST", 30)
    graph = Knn(3).graph(np.random.default_rng(0).random((1000, 2)))
    cycle = Multigrid(Spreading(alpha=0.999).matrix(graph))
    monkeypatch.setattr(
        cycle, "_levels", [each._replace(twice=each is cycle._levels[0]) for each in cycle._levels]
    )
    assert np.linalg.eigvalsh(cycle.solve(np.eye(graph.size))).min() > 0


def test_lnp_gains_from_a_restriction_of_its_own(monkeypatch, always_iterating):
    graph = Knn(10).graph(np.random.default_rng(0).standard_cauchy((4000, 2)))
    seeds = np.eye(graph.size, 3)
    own = Propagator(graph, LNP(), seeds.any(axis=1))(seeds)
    monkeypatch.setattr("segprop.propagation.solver.multigrid._is_balanced", lambda *_: True)
    assert own.converged and own.iterations < Propagator(graph, LNP(), seeds.any(axis=1))(seeds).iterations


def test_a_solve_that_stalls_is_finished_by_a_factorisation(monkeypatch, always_iterating):
    monkeypatch.setattr(linear, "MAX_ITERATIONS", 4)
    graph, seeds = lattice(50, 60)
    graph = Graph(graph.weights)
    direct = spsolve(sparse.csc_array(LNP().matrix(graph)), seeds)
    solved = Propagator(graph, LNP(), np.zeros(graph.size, bool))(seeds)
    assert solved.converged
    assert np.allclose(solved.shares, direct / direct.sum(axis=1, keepdims=True), atol=1e-3)


def tied_back(earlier, size=2200):
    """Each node is tied to those that `earlier` gives for it. The nodes are then shuffled."""
    rng, later = np.random.default_rng(0), np.arange(1, size)
    found = np.atleast_2d(earlier(later, rng)).clip(0).astype(int)
    ends = rng.permutation(size)[np.array([np.tile(later, len(found)), found.ravel()])]
    return Graph(Graph.from_edges(ends, rng.uniform(0.1, 1, found.size), np.zeros(size)).weights)


THIN = {
    "chain": lambda nodes, rng: nodes - 1,
    "wide chain": lambda nodes, rng: nodes - np.arange(1, 6)[:, None],
    "tree": lambda nodes, rng: rng.integers(nodes),
    "tree with hubs": lambda nodes, rng: nodes * rng.random(len(nodes)) ** 3,
}


@pytest.mark.parametrize("method", [EFTP(), LNP()], ids=["eftp", "lnp"])
@pytest.mark.parametrize("kind", THIN)
def test_chains_and_trees_are_solved_in_one_step(kind, method):
    graph = tied_back(THIN[kind])
    seeds = np.eye(graph.size, 3)
    dense = np.linalg.solve(method.matrix(graph).toarray(), (1 - method.alpha) * seeds)
    solved = Propagator(graph, method, np.zeros(graph.size, bool))(seeds)
    assert solved.converged and solved.iterations == 1
    np.testing.assert_allclose(solved.scores, dense, rtol=1e-6, atol=1e-16)


def test_graphs_that_are_slow_to_factorise_are_not_thin():
    tangle = tied_back(lambda nodes, rng: rng.integers(nodes, size=(3, len(nodes)))).weights
    star = tied_back(lambda nodes, rng: 0 * nodes, size=20_000).weights
    among_lone_nodes = sparse.block_diag([tangle, sparse.csr_array((5000, 5000))], format="csr")
    for weights in (tangle, star, among_lone_nodes):
        assert not is_thin(EFTP().matrix(Graph(weights)), True)
    assert not is_thin(sparse.csr_array(sparse.triu(EFTP().matrix(Graph(tangle)))), False)


def test_a_divergent_setting_is_refused_with_its_limit():
    with pytest.raises(InputError, match=r"eta below 0\.03535"):
        EFTP(alpha=0.99, mu=1.4, eta=0.9)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(0.01, 0.9999), st.none() | st.floats(1, 50), st.none() | st.floats(1e-4, 1))
def test_every_accepted_setting_converges(alpha, mu, eta):
    try:
        method = EFTP(alpha=alpha, mu=mu, eta=eta)
    except InputError:
        assert mu is not None and eta is not None
        return
    assert abs(np.linalg.eigvalsh(alpha * method.transition(lattice(5, 5)[0]).toarray())).max() < 1


@pytest.mark.parametrize("bad", [{"alpha": 1}, {"alpha": float("nan")}, {"mu": 0.5}, {"eta": 0}, {"eta": 2}])
def test_parameters_out_of_range_are_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        EFTP(**bad)
