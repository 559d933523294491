"""Boxes and clicks, in Python."""

import numpy as np
import pytest
from common import load_case, photos_of
from scenes import dots, glow, iou, shapes
from scipy import ndimage

import segprop

DISC, BLOCK = (16, 24, 80, 72), (99, 42, 141, 102)


def box_around(mask, slack=0.0):
    rows, columns = ndimage.find_objects(mask.view(np.uint8))[0]
    across, down = slack * (columns.stop - columns.start), slack * (rows.stop - rows.start)
    return columns.start - across, rows.start - down, columns.stop + across, rows.stop + down


@pytest.mark.parametrize("slack", [0, 0.05, 0.1])
@pytest.mark.parametrize("label", [2, 3])
def test_a_box_alone_gives_its_object_and_the_rest(label, slack):
    photo, _, truth = shapes()
    result = segprop.segment(photo, boxes=[box_around(truth == label, slack)])
    assert result.classes.tolist() == [1, 2] and iou(result.labels, np.where(truth == label, 1, 2)) > 0.97
    np.testing.assert_allclose(result.probabilities.sum(axis=-1), 1, atol=1e-5)
    assert np.array_equal(result.classes[result.probabilities.argmax(axis=-1)], result.labels)


def test_each_box_is_one_object_though_boxes_overlap():
    y, x = np.indices((110, 130))
    discs = [np.hypot(y - 40, x - 42) < 30, np.hypot(y - 76, x - 84) < 25]
    result = segprop.segment(glow(np.where(discs[0] | discs[1], 1, 2)), boxes=map(box_around, discs))
    assert all(iou(result.objects(1) == number, disc, True) > 0.93 for number, disc in enumerate(discs, 1))


def test_only_the_boxed_ones_of_many_alike():
    truth = dots(40, radius=8)[1]
    blobs = ndimage.label(truth == 1)[0]
    labels = segprop.segment(glow(truth), boxes=[box_around(blobs == each) for each in range(1, 9)]).labels
    assert iou(labels, np.where((blobs > 0) & (blobs < 9), 1, 2)) > 0.93


def test_boxes_with_ids_strokes_and_a_background():
    photo, strokes, truth = shapes()
    assert (
        np.mean(segprop.segment(photo, strokes * (strokes != 2), boxes=[(*DISC, 2)]).labels == truth) > 0.995
    )
    assert (
        np.mean(segprop.segment(photo, boxes=[(*DISC, 2), (*BLOCK, 3)], background=1).labels == truth) > 0.995
    )
    mixed = segprop.segment(photo, boxes=[(*DISC, 2)], clicks=[(120, 70, 3)], background=1)
    assert np.mean(mixed.labels == truth) > 0.99
    assert segprop.segment(photo, boxes=[(*DISC, 1), (*BLOCK, 2)]).labels[0, 0] == 3


def test_a_stroke_in_a_box_is_kept():
    photo, strokes = shapes()[0], np.zeros((120, 160), np.uint8)
    strokes[48, 30:60] = 2
    assert (segprop.segment(photo, strokes, boxes=[DISC]).labels[48, 30:60] == 2).all()


def test_one_click_needs_no_background():
    photo, _, truth = shapes()
    assert iou(segprop.segment(photo, clicks=[(48, 48, 1)]).labels, np.where(truth == 2, 1, 2)) > 0.97


def test_a_click_in_each_half():
    truth = np.ones((80, 120), np.uint8)
    truth[:, 70:] = 2
    assert np.mean(segprop.segment(glow(truth), clicks=[(30, 40, 1), (95, 40, 2)]).labels == truth) > 0.99


@pytest.mark.parametrize("shape", [(1, 2), (2, 300), (40, 50)])
def test_flat_and_thin_pictures_and_boxes_of_any_size(shape):
    for box in ((0, 0, 1, 1), (-5, -5, 400, 400)):
        assert np.isfinite(segprop.segment(np.zeros(shape), boxes=[box]).probabilities).all()
    assert segprop.segment(np.zeros(shape), clicks=[(0, 0, 1)]).labels[0, 0] == 1


def test_a_box_on_a_large_photo():
    photo, _, truth = shapes(1500, 2000)
    assert (
        iou(segprop.segment(photo, boxes=[box_around(truth == 2)]).labels, np.where(truth == 2, 1, 2)) > 0.995
    )


@pytest.mark.parametrize(
    ("prompts", "cause"),
    [
        ({}, "no strokes"),
        ({"boxes": DISC}, "list"),
        ({"boxes": [(5, 5, 5, 9)]}, "empty"),
        ({"boxes": [(200, 5, 250, 9)]}, "outside"),
        ({"boxes": [(1, 2, 3)]}, "is not"),
        ({"boxes": [(*DISC, 1.5)]}, "whole"),
        ({"boxes": [DISC], "background": 1}, "background"),
        ({"clicks": [(161, 5, 1)]}, "outside"),
        ({"clicks": [(5, 5, 0)]}, "from 1"),
    ],
)
def test_bad_prompts_are_refused(prompts, cause):
    with pytest.raises(segprop.InputError, match=cause):
        segprop.segment(shapes()[0], **prompts)


def test_tight_boxes_on_held_out_photos(data):
    scores = []
    for photo, _, truth in map(load_case, photos_of("objects")[1::4]):
        labels = segprop.segment(photo, boxes=[box_around(truth == 1)]).labels
        scores.append(iou(labels[truth > 0], truth[truth > 0]))
    assert np.mean(scores) > 0.86


def test_a_box_is_never_empty():
    assert (
        segprop.segment(np.random.default_rng(0).normal(size=(90, 120)), boxes=[(30, 20, 90, 70)])
        .objects(1)
        .any()
    )
