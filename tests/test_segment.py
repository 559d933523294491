import numpy as np
import pytest
from scenes import shapes

import segprop
from segprop.propagation.methods import EFTP, METHODS, Spreading
from segprop.propagation.solver import linear, relaxation


def assert_sound(result, strokes):
    assert result.converged
    assert result.classes.tolist() == np.unique(strokes[strokes > 0]).tolist()
    assert (result.labels == strokes)[strokes > 0].all()
    assert result.probabilities.shape == (*strokes.shape, len(result.classes))
    assert result.probabilities.min() >= 0 and result.probabilities.max() <= 1
    np.testing.assert_allclose(result.probabilities.sum(axis=-1), 1, atol=1e-5)
    chosen = np.take_along_axis(
        result.probabilities, result.classes.searchsorted(result.labels)[..., None], -1
    )
    assert (chosen[..., 0] == result.probabilities.max(axis=-1)).all()


@pytest.mark.parametrize("method", METHODS)
def test_shapes_are_found_under_the_users_ids(method):
    photo, strokes, truth = shapes()
    ids = np.array([0, 7, 300, 70_000])
    result = segprop.segment(photo, ids[strokes], method=method)
    assert_sound(result, ids[strokes])
    assert np.mean(result.labels == ids[truth]) > 0.99


@pytest.mark.parametrize(
    "method",
    [EFTP(), EFTP(alpha=0.99, mu=1.4), EFTP(clamp=False), Spreading(), Spreading(alpha=0.2)],
    ids=repr,
)
def test_the_mask_is_that_of_a_direct_solve_for_every_pixel(coffee, method, monkeypatch):
    photo, strokes = (each[::2, ::2] for each in coffee)
    fast = segprop.segment(photo, strokes, method)
    monkeypatch.setattr(linear, "DIRECT_SIZE", photo.size)
    assert np.mean(fast.labels == segprop.segment(photo, strokes, method, exact=True).labels) >= 0.999


@pytest.mark.parametrize("graph", ["regions", "pixels"])
def test_a_solve_that_stops_early_says_so(coffee, monkeypatch, graph):
    monkeypatch.setattr(linear, "MAX_ITERATIONS", 1)
    monkeypatch.setattr(linear, "is_thin", lambda *_: False)
    monkeypatch.setattr(relaxation, "MAX_SWEEPS", 1)
    with pytest.warns(segprop.ConvergenceWarning):
        assert not segprop.segment(*coffee, graph=graph).converged


def test_two_runs_give_the_same_bytes(coffee):
    segmenter = segprop.Segmenter(coffee[0])
    segmenter.segment(coffee[1][::-1])
    assert (
        segmenter.segment(coffee[1]).probabilities.tobytes()
        == segprop.segment(*coffee).probabilities.tobytes()
    )


@pytest.mark.parametrize("scale", [lambda p: p * np.uint16(16), lambda p: p / 255, lambda p: p * 1e-9 - 3e-8])
def test_the_scale_of_values_does_not_matter(coffee, scale):
    photo, strokes = coffee
    assert np.mean(segprop.segment(scale(photo), strokes).labels == segprop.segment(*coffee).labels) > 0.999


def test_a_grey_photo_works_however_it_is_stored():
    photo, strokes, truth = shapes()
    labels = segprop.segment(photo[..., 1], strokes).labels
    assert np.mean(labels == truth) > 0.98
    assert (segprop.segment(photo[..., [1, 1, 1]], strokes).labels == labels).all()


def test_one_pixel_holds_its_own_against_a_thousand():
    photo, _, truth = shapes()
    strokes = np.zeros_like(truth)
    strokes[:8], strokes[48, 48], strokes[72, 120] = 1, 2, 3
    assert np.mean(segprop.segment(photo, strokes).labels == truth) > 0.98


def test_missing_pixels_get_no_label_and_unreached_patches_get_one():
    photo, strokes, truth = shapes()
    photo = photo.astype(float)
    photo[5:15, 5:15], photo[45, 40], photo[3, 100] = np.nan, np.nan, np.inf
    photo[88:96, 112:128] = 255, 0, 255
    result = segprop.segment(photo, strokes)
    assert np.array_equal(result.labels == 0, ~np.isfinite(photo[..., 0]))
    assert np.allclose(result.probabilities.sum(axis=-1), result.labels > 0, atol=1e-5)
    assert (result.labels[88:96, 112:128] == 3).all()
    assert np.mean(result.labels == truth) > 0.98


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 2), (1, 300), (300, 1), (2, 2), (3, 3), (40, 50)])
def test_flat_and_thin_images(shape, method):
    strokes = np.zeros(shape, int)
    strokes[0, 0], strokes[-1, -1] = 1, 2
    result = segprop.segment(np.full(shape, 0.5), strokes, method)
    assert_sound(result, strokes)
    assert 0.2 < np.mean(result.labels == 1) < 0.8


def test_every_pixel_marked():
    photo, _, truth = shapes()
    assert_sound(segprop.segment(photo, truth[::-1]), truth[::-1])


def test_hundreds_of_classes():
    rng = np.random.default_rng(0)
    truth = np.arange(1, 301).reshape(15, 20).repeat(12, 0).repeat(12, 1)
    strokes = np.zeros_like(truth)
    strokes[6::12, 6::12] = truth[6::12, 6::12]
    assert np.mean(segprop.segment(rng.random((301, 3))[truth], strokes).labels == truth) > 0.95


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda s: s * 0, "no strokes"),
        (lambda s: s > 0, "one class"),
        (lambda s: s[1:], "shape"),
        (lambda s: s / 2, "whole numbers"),
        (lambda s: s.astype(int) - 1, "negative"),
        (lambda s: np.arange(s.size).reshape(s.shape), "limit of 1,000"),
    ],
)
def test_bad_scribbles_are_refused(spoil, cause):
    photo, strokes, _ = shapes()
    with pytest.raises(ValueError, match=cause):
        segprop.segment(photo, spoil(strokes))


def test_coloured_strokes_do_not_turn_a_photo_into_a_stack():
    photo, strokes, _ = shapes()
    with pytest.raises(segprop.InputError, match="not a colour"):
        segprop.segment(photo, np.dstack([strokes, 2 * strokes, 3 * strokes]))


def test_single_precision_values_may_span_more_than_the_type_holds():
    photo, strokes, _ = shapes()
    huge = ((photo - 127.5) * 2.6e36).astype(np.float32)
    assert np.mean(segprop.segment(huge, strokes).labels == segprop.segment(photo, strokes).labels) > 0.999
