"""The graph of all pixels, against a direct solve, known answers and benchmark photos."""

import numpy as np
import pytest
from common import headline, load_case
from scenes import shapes, volume
from scipy.sparse.linalg import spsolve

import segprop
from segprop import InputError
from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.features.grid import Grid
from segprop.features.transform import Features
from segprop.propagation.methods import EFTP, METHODS
from segprop.propagation.methods.run import Propagator
from segprop.segmentation.engines.pixels import STRATEGY, PixelEngine, initial_state

FAR_REACHING = EFTP(alpha=0.99999)


def graph_of(photo, **options):
    return PixelEngine(Features.of(photo, Grid.whole(photo.shape[:2], (1, 1))), **options).graph


def solve(graph, strokes, method):
    evidence = Evidence.of(Annotations.from_ids(strokes))
    seeds, held = initial_state(evidence.markers, strokes.shape)
    return Propagator(graph, method, held, STRATEGY)(seeds), seeds, held


def mask_of(image, strokes, *method, **options):
    return segprop.segment(image, strokes, *method, graph="pixels", **options).labels


@pytest.mark.parametrize("name", METHODS)
def test_every_method_matches_a_direct_solve_in_few_iterations(name, coffee):
    photo, strokes = (each[::4, ::4] for each in coffee)
    graph, method = graph_of(photo), METHODS[name]()
    found, direct, held = solve(graph, strokes, method)
    rows = method.matrix(graph)[~held]
    direct[~held] = spsolve(rows[:, ~held].tocsc(), -(rows @ direct))
    assert found.converged and 1 < found.iterations <= (30 if method.symmetric else 45)
    np.testing.assert_allclose(found.shares, direct / direct.sum(axis=1, keepdims=True), atol=0.01)


def test_a_larger_picture_still_takes_few_iterations():
    photo, strokes, _ = shapes(600, 600)
    assert solve(graph_of(photo), strokes, FAR_REACHING)[0].iterations <= 20


def test_the_graph_is_sparse_and_symmetric_with_a_node_per_pixel():
    weights = graph_of(shapes()[0]).weights
    assert weights.shape == (120 * 160,) * 2 and weights.nnz < 8 * 120 * 160
    assert abs(weights - weights.T).max() < 1e-15
    assert weights.data.min() > 0 and not weights.diagonal().any()


def test_neighbours_adds_edges_and_position_shortens_them():
    photo = shapes()[0]

    def long_edges(**options):
        one, other = (np.array(np.divmod(end, 160)) for end in graph_of(photo, **options).weights.nonzero())
        return np.sum(np.hypot(*(one - other)) > 15)

    assert long_edges(neighbours=12) > 2 * long_edges(neighbours=6)
    assert long_edges(position=0) > 2 * long_edges(position=1000)


def test_knn_edges_carry_a_label_to_a_look_alike():
    photo, strokes = np.zeros((90, 120), np.uint8), np.zeros((90, 120), np.uint8)
    photo[30:60, 15:45] = photo[30:60, 75:105] = 200
    strokes[45, 20:40], strokes[5, 10:110] = 1, 2
    assert (mask_of(photo, strokes, position=0)[35:55, 80:100] == 1).all()


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("shape", [(1, 2), (1, 3000), (7, 9), (5, 900), (150, 200), (12, 30, 30)], ids=str)
def test_two_flat_tones_are_parted_at_their_edge(shape, name):
    places = np.indices(shape)
    truth = 1 + (places[-1] / shape[-1] + 0.3 * places[0] / shape[0] > 0.4)
    strokes = np.zeros(shape, int)
    strokes.flat[[0, -1]] = 1, 2
    image = np.array([[0, 0, 0], [90, 130, 90], [120, 120, 110]], np.uint8)[truth]
    assert np.mean(mask_of(image, strokes, name) == truth) >= 0.999


def test_a_flat_picture_is_split_between_its_strokes():
    strokes = np.zeros((60, 90), int)
    strokes[:, 0], strokes[:, -1] = 1, 2
    mask = mask_of(np.zeros(strokes.shape), strokes)
    assert (mask[:, :35] == 1).all() and (mask[:, 55:] == 2).all()


def test_a_noisy_stack():
    stack, strokes, truth = volume((24, 48, 48), noise=0.3)
    assert np.mean(mask_of(stack, strokes, spacing=(2, 1, 1)) == truth) > 0.97


def test_strokes_keep_their_labels_without_clamping():
    photo, strokes, _ = shapes()
    strokes[108, 80] = 2
    assert (mask_of(photo, strokes, EFTP(clamp=False)) == strokes)[strokes > 0].all()


def test_learnt_features_show_what_colour_does_not():
    _, strokes, truth = shapes()
    learnt = np.eye(4)[truth[::2, ::2]]
    assert np.mean(mask_of(np.zeros(truth.shape), strokes, features=learnt) == truth) > 0.97


def test_too_many_pixels_or_classes_are_refused_naming_the_other_graph():
    with pytest.raises(InputError, match="--graph regions"):
        segprop.Segmenter(np.broadcast_to(np.uint8(0), (3000, 3000)), graph="pixels")
    with pytest.raises(InputError, match=r"classes.*--graph regions"):
        mask_of(np.zeros((200, 200)), np.arange(200 * 200).reshape(200, 200) % 1000)


@pytest.mark.parametrize(
    "bad",
    [{"neighbours": 0}, {"neighbours": 51}, {"neighbours": 2.5}, {"position": -1}, {"position": np.nan}],
)
def test_a_bad_search_is_refused(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        mask_of(*shapes()[:2], **bad)


def test_score_on_benchmark_photos(data):
    scores = []
    for path in sorted((data / "bsds-val/images").iterdir())[::10]:
        photo, strokes, truth = load_case(path)
        scores.append(headline(path, mask_of(photo, strokes), strokes, truth))
    assert np.mean(scores) > 0.715
