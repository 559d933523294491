"""The graph network: its links against dense matrices, its symmetry, and the gradients that fit it."""

import re

import numpy as np
import pytest
from scenes import shapes
from scipy.spatial.distance import cdist

from segprop.features.picture import Picture
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.features import CLOSE, PictureFeatures, Prompt, remoteness
from segprop.segmentation.network.first.guess import guess
from segprop.segmentation.network.links import FEW_NEIGHBOURS, Links, easiest_ways
from segprop.segmentation.network.weights import Names, fitted_network, read_weights, weights_file

COUNT = 12


@pytest.fixture
def graph():
    """Ends, weights, pulls, values and the dense matrix. The last node has no border."""
    rng = np.random.default_rng(0)
    ends = np.argwhere(np.triu(rng.random((COUNT - 1, COUNT - 1)) < 0.4, 1)).T.copy()
    weights, pulls, values = (
        rng.random(shape, np.float32) + 0.1 for shape in (ends.shape[1], COUNT, (COUNT, 3))
    )
    dense = np.zeros((COUNT, COUNT))
    dense[tuple(ends)] = weights
    return ends, weights, pulls, values, dense + dense.T


def test_messages_are_those_of_the_dense_matrix(graph):
    ends, weights, pulls, values, dense = graph
    links, degrees = Links(ends, COUNT), dense.sum(axis=1)
    settled = np.linalg.solve(np.diag(degrees + pulls) - dense, pulls[:, None] * values)
    assert np.allclose(links.propagation(weights, pulls)(values), settled)
    assert np.allclose(
        links.neighbours(weights)(values), dense @ values / (degrees[:, None] + FEW_NEIGHBOURS)
    )


@pytest.mark.parametrize("sources", [[], [0], [3, 7]])
def test_easiest_ways_are_those_of_floyd_and_warshall(graph, sources):
    ends, weights, *_, dense = graph
    costs = np.where(dense > 0, dense, np.inf)
    np.fill_diagonal(costs, 0)
    for via in range(COUNT):
        costs = np.minimum(costs, costs[:, [via]] + costs[[via]])
    found = easiest_ways(Links(ends, COUNT).matrix(weights), np.isin(range(COUNT), sources), 9)
    assert np.allclose(found, costs[sources].min(axis=0, initial=9))


def test_the_gradients_of_the_fit_are_those_of_a_dense_solve(graph):
    torch = pytest.importorskip("torch")
    from network.descent import TorchLinks

    ends, links = graph[0], TorchLinks(graph[0], COUNT)
    weights, pulls, values = inputs = [torch.tensor(each, requires_grad=True) for each in graph[1:4]]
    dense = torch.zeros(COUNT, COUNT).index_put(tuple(torch.tensor(ends)), weights)
    dense = dense + dense.T
    settled = torch.linalg.solve(torch.diag(dense.sum(1) + pulls) - dense, pulls[:, None] * values)
    ours = links.product(weights)(links.propagation(weights, pulls)(values))
    found, wanted = (torch.autograd.grad(each.sin().sum(), inputs) for each in (ours, dense @ settled))
    assert all(torch.allclose(*pair, atol=1e-4) for pair in zip(found, wanted, strict=True))


def test_no_class_is_special():
    photo, strokes, _ = shapes(60, 80, 6)
    model = SuperpixelEngine(Picture(photo).features).model
    touched = np.transpose([model.measures.superpixels.sum(strokes == each) > 0 for each in (1, 2, 3)])
    picture, order = PictureFeatures(model), [2, 0, 1]
    odds = guess(picture, Prompt(touched))
    assert np.allclose(guess(picture, Prompt(touched[:, order])), odds[:, order], atol=1e-2)
    assert (
        np.mean(odds.argmax(axis=1)[touched.any(axis=1)] == touched.argmax(axis=1)[touched.any(axis=1)]) > 0.9
    )


def test_the_weights_stay_under_a_megabyte():
    assert sum(weights_file(part).stat().st_size for part in ("first", "corrections")) < 1e6


@pytest.mark.parametrize("ndim", [2, 3])
def test_remoteness_is_that_of_the_mahalanobis_distance(ndim):
    rng = np.random.default_rng(0)
    places, weights = rng.normal(size=(50, ndim)) @ rng.normal(size=(ndim, ndim)), rng.dirichlet(np.ones(50))
    spread = np.cov(places.T, aweights=weights, bias=True) + 2 * CLOSE**2 * np.eye(ndim)
    distances = cdist(places, [weights @ places], "mahalanobis", VI=np.linalg.inv(spread))[:, 0]
    moments = np.array([np.outer(np.r_[1, each], np.r_[1, each]).ravel() for each in places])
    assert np.allclose(remoteness(moments, weights[None], np)[0], np.log1p(distances**2) / 2, atol=0.01)


def test_weights_refuse_a_feature_that_they_were_not_fitted_on():
    nodes, borders = map(tuple, read_weights(weights_file("first"))[1]["features"])
    with pytest.raises(RuntimeError, match="gloss"):
        fitted_network("first", Names((*nodes, "gloss"), borders))


def test_the_shipped_weights_record_a_whole_fit_of_committed_code():
    record = read_weights(weights_file("first"))[1]
    assert record["effort"] == 1 and record["validation"] and re.fullmatch("[0-9a-f]{12}", record["commit"])
