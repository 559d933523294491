"""First masks by the network, in photos and in stacks."""

import numpy as np
import pytest
from common import headline, load_case, photos_of
from scenes import iou, shapes
from scipy import ndimage

import segprop
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels


def test_it_gains_on_photos_that_it_was_not_fitted_on(data):
    gains = []
    for photo in photos_of("objects")[1::4]:
        pixels, marks, truth = load_case(photo)
        segmenter = segprop.Segmenter(pixels)
        plain, again = (segmenter.segment(marks, plain=each).labels for each in (True, False))
        gains.append(headline(photo, again, marks, truth) - headline(photo, plain, marks, truth))
    assert np.mean(gains) > 0.02


@pytest.mark.parametrize("graph", ["regions", "pixels"])
@pytest.mark.parametrize("noise", [0, 6, 30])
def test_it_leaves_plain_shapes_whole(noise, graph):
    photo, strokes, truth = shapes(60, 80, noise)
    assert np.mean(segprop.segment(photo, strokes, graph=graph).labels == truth) > 0.98


def solids():
    z, y, x = np.indices((48, 48, 48)) / 48 - 0.5
    return {
        "ball": z * z + y * y + x * x < 0.28**2,
        "tube": np.hypot(y - 0.15 * np.sin(6 * z), x) < 0.08,
        "sheet": (abs(y - 0.15 * np.sin(4 * z)) < 0.06) & (np.hypot(x, z) < 0.42),
    }


@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("name", solids())
def test_a_short_stroke_holds_a_whole_solid(name, step):
    solid, rng = solids()[name], np.random.default_rng(0)
    clutter = ndimage.gaussian_filter(rng.normal(size=solid.shape), 3)
    stack = ndimage.gaussian_filter(solid * 1.0, 0.7) + 0.1 * clutter / clutter.std()
    stack += rng.normal(0, 0.15, solid.shape)
    strokes = np.zeros(solid.shape, np.uint8)
    strokes[24, 24, 22:27], strokes[24, 4, 4:44] = 1, 2
    result = segprop.segment(stack[::step], strokes[::step], spacing=(step, 1, 1))
    assert iou(result.labels, 2 - solid[::step]) > (0.8 if step == 1 else 0.7)


def test_a_users_own_features_get_the_plain_solve():
    photo, strokes, truth = shapes(30, 40, noise=30)
    segmenter = segprop.Segmenter(photo, features=np.eye(4)[truth])
    plain, usual = (segmenter.segment(strokes, plain=each) for each in (True, False))
    assert np.array_equal(plain.probabilities, usual.probabilities)


def test_the_slices_between_outlined_ones_are_filled_in(data):
    for path in photos_of("volumes")[1::4]:
        scan, truth = read_image(path).pixels[..., 0], read_labels(path.parents[1] / "truth" / path.name)
        marks = np.zeros_like(truth)
        marks[:, ::5] = truth[:, ::5]
        assert iou(segprop.segment(scan, marks, find="marked").labels, truth) > 0.75


def test_forty_classes_go_through_the_network():
    rng, (y, x) = np.random.default_rng(0), np.indices((150, 240))
    truth = (1 + y // 30 * 8 + x // 30).astype(np.uint8)
    photo = rng.uniform(30, 220, (41, 3))[truth] + rng.normal(0, 4, (150, 240, 3))
    segmenter = segprop.Segmenter(photo.astype(np.uint8))
    strokes = truth * ((y % 30 == 15) & (abs(x % 30 - 15) < 6))
    plain, usual = (segmenter.segment(strokes, plain=each) for each in (True, False))
    assert np.mean(usual.labels == truth) > 0.99
    assert not np.allclose(plain.probabilities, usual.probabilities, atol=0.01)
