"""Marks that overshoot or miss the middle, on masks that come with no history."""

import numpy as np
import pytest
from scenes import iou
from scipy import ndimage

import segprop
from segprop.core.markers import Markers
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.mark import Correction

Y, X = np.indices((240, 320))


def ids(things):
    return np.where(things, 1, 2).astype(np.uint8)


def plain_photo(things, rng):
    inside = rng.uniform(0, 255, 3)
    outside = (inside + rng.uniform(60, 195, 3)) % 255
    picture = np.where(things[..., None], inside, outside) + rng.normal(
        0, rng.choice([0, 2, 5]), (240, 320, 3)
    )
    return picture.clip(0, 255).astype(np.uint8)


def spoke(turn, start, stop):
    """Three pixels wide, between two distances from the picture's centre."""
    offsets = (X - 160 + 1j * (Y - 120)) * np.exp(-1j * turn)
    return (abs(offsets.imag) < 1.5) & (offsets.real >= start) & (offsets.real <= stop)


@pytest.mark.parametrize("seed", range(30))
def test_a_stroke_that_runs_3_pixels_into_a_disc_takes_a_sliver(seed):
    rng = np.random.default_rng(seed)
    radius = rng.uniform(15, 80)
    disc = np.hypot(Y - 120, X - 160) <= radius
    stroke = spoke(rng.uniform(0, 2 * np.pi), radius - 3, radius + rng.uniform(10, 35))
    labels = segprop.segment(plain_photo(disc, rng), 2 * stroke.astype(np.uint8), mask=ids(disc)).labels
    assert np.count_nonzero(labels != ids(disc)) < 40


@pytest.mark.parametrize("seed", range(8))
def test_a_stroke_that_overshoots_its_mistake_mends_only_that(seed):
    rng = np.random.default_rng(seed)
    disc, lump = np.hypot(Y - 120, X - 160) <= 50, np.hypot(Y - 120, X - 220) <= 25
    stroke = 2 * spoke(0, 47, 68).astype(np.uint8)
    labels = segprop.segment(plain_photo(disc, rng), stroke, mask=ids(disc | lump)).labels
    assert iou(labels, ids(disc)) > 0.98


def solid(kind):
    z, y, x = np.indices((40, 48, 48)) - np.reshape([20, 24, 24], (3, 1, 1, 1))
    if kind == "tube":
        return np.hypot(z - 5 * np.sin(x / 12), y - x / 3) < 4
    if kind == "sheet":
        return abs(z - 3 * np.sin(y / 9) - x / 5) < 2.5
    return np.sqrt(z**2 + y**2 + x**2) < 14


def scan_of(things):
    return ndimage.gaussian_filter(things * 1.0, 0.6) + np.random.default_rng(0).normal(0, 0.1, things.shape)


def deepest(region):
    depths = ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1, 1:-1]
    return np.unravel_index(depths.argmax(), depths.shape)[::-1]


@pytest.mark.parametrize("kind", ["ball", "tube", "sheet"])
def test_clicks_in_a_stack_add_what_is_missing_and_take_what_is_too_much(kind):
    things = solid(kind)
    segmenter, x = segprop.Segmenter(scan_of(things), channel_axis=None), np.arange(48)
    missing = things & (x > 30)
    extra = ndimage.binary_dilation(things & (x > 8) & (x < 18), iterations=6) & ~things
    labels = ids(things & ~missing | extra)
    for mistake, class_id in ((missing, 1), (extra, 2)):
        before = iou(labels, ids(things))
        labels = segmenter.segment(clicks=[(*deepest(mistake), class_id)], mask=labels).labels
        assert iou(labels, ids(things)) > before + 0.02
    assert (labels[things] == 1).mean() > 0.9


def test_right_clicks_in_scans_destroy_no_organ(data):
    nibabel = pytest.importorskip("nibabel")
    for path in sorted((data / "volumes/images").iterdir())[1::4]:
        truth = np.asarray(nibabel.load(data / "volumes/truth" / path.name).dataobj)
        segmenter = segprop.Segmenter(np.asarray(nibabel.load(path).dataobj), channel_axis=None)
        labels = ids(np.roll(ndimage.binary_dilation(truth == 1), 3, axis=0))
        scores = [iou(labels, truth)]
        for class_id in (2, 1, 2, 1):
            place = deepest((truth == class_id) & (labels != class_id))
            labels = segmenter.segment(clicks=[(*place, class_id)], mask=labels).labels
            scores.append(iou(labels, truth))
        assert np.diff(scores).min() > -0.05 and scores[-1] > scores[0] + 0.05


def test_a_click_just_outside_a_disc_takes_a_sliver():
    disc = np.hypot(Y - 120, X - 160) <= 50.5
    picture = plain_photo(disc, np.random.default_rng(0))
    labels = segprop.segment(picture, clicks=[(211, 120, 2)], mask=ids(disc)).labels
    assert 0 < np.count_nonzero(labels != ids(disc)) < 40


def test_a_mark_near_the_pictures_edge_is_not_taken_for_the_middle_of_a_deep_mistake():
    answer, held = ProbabilityMap.certain(ids(X > 60), 2), Markers.none(2, 2)
    middle, corner = (Correction(answer, np.ones(2), np.c_[[y, 200]], 1, held) for y in (120, 10))
    assert middle.depth > 70 and corner.depth < 25
