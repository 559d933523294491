"""A mark that the mask contradicts mends its mistake, and nothing else."""

from pathlib import Path

import numpy as np
import pytest
from scenes import dots, glow, iou, load, shapes, volume
from scipy import ndimage

import segprop
from segprop.segmentation.network.corrections.sampling import SAMPLES, Sampling

Y, X = np.indices((160, 300))
DISCS = [np.hypot(Y - 80, X - x) < 30 for x in (50, 150, 250)]
BALLS = np.any(DISCS, axis=0)


def photo(things):
    noise = np.random.default_rng(0).integers(0, 9, (*things.shape, 3))
    return (np.where(things[..., None], (190, 80, 50), (60, 130, 90)) + noise).astype(np.uint8)


def ids(things):
    return np.where(things, 1, 2).astype(np.uint8)


def marked(pixels, class_id):
    return (pixels * class_id).astype(np.uint8)


def test_marks_that_agree_change_nothing():
    picture, strokes, truth = shapes()
    mask = np.roll(truth, 3, axis=1)
    result = segprop.segment(picture, strokes, clicks=[(48, 48, 2)], mask=mask)
    assert (result.labels == mask).all()


def test_a_click_mends_its_own_bite_and_no_other():
    bites = [disc & (Y < 75) for disc in DISCS[:2]]
    mask = ids(BALLS & ~bites[0] & ~bites[1])
    labels = segprop.segment(photo(BALLS), clicks=[(50, 62, 1)], mask=mask).labels
    assert (labels[bites[0]] == 1).mean() > 0.98
    assert (labels == mask)[~ndimage.binary_dilation(bites[0])].all()


@pytest.mark.parametrize("place", [(150, 80), (170, 70)])
def test_a_click_removes_the_whole_of_a_wrongly_taken_thing(place):
    labels = segprop.segment(photo(BALLS), clicks=[(*place, 2)], mask=ids(BALLS)).labels
    assert (labels == ids(BALLS & ~DISCS[1])).all()


def test_a_stroke_right_across_a_thing_removes_it():
    line = (abs(Y - 80) <= 1) & (abs(X - 150) < 40)
    labels = segprop.segment(photo(BALLS), marked(line, 2), mask=ids(BALLS)).labels
    assert (labels == ids(BALLS & ~DISCS[1])).all()


@pytest.mark.parametrize("reach", [25, 15, 11])  # beyond the outline, and short of it
def test_a_line_between_two_things_only_parts_them(reach):
    pair = (np.hypot(Y - 80, X - 125) < 30) | (np.hypot(Y - 80, X - 175) < 30)
    line = (X == 150) & (abs(Y - 80) <= reach)
    labels = segprop.segment(photo(pair), marked(line, 2), mask=ids(pair)).labels
    assert ndimage.label(labels == 1)[1] == 2
    assert (labels == ids(pair))[abs(X - 150) > 4].all()


def test_a_ground_stroke_that_grazes_a_thing_leaves_it():
    line = (Y == 51) & (abs(X - 150) < 40)
    labels = segprop.segment(photo(BALLS), marked(line, 2), mask=ids(BALLS)).labels
    assert (labels == ids(BALLS))[Y > 56].all() and (labels[line] == 2).all()


def test_a_class_may_be_new_to_the_mask():
    picture, _, truth = shapes()
    mask = np.where(truth == 3, 1, truth)
    labels = segprop.segment(picture, clicks=[(120, 70, 7)], mask=mask, mask_holds="ids").labels
    assert iou(np.where(labels == 7, 3, labels), truth, 3) > 0.95
    assert ((labels == 2) == (truth == 2)).all()


def test_a_result_and_its_labels_are_corrected_alike_by_all_marks_or_the_new_one():
    segmenter, boxes = segprop.Segmenter(photo(BALLS)), [(18, 48, 82, 112)]
    first = segmenter.segment(boxes=boxes, clicks=[(150, 80, 1)])
    clicks = [(150, 80, 1), (250, 80, 1)]
    by_result = segmenter.segment(boxes=boxes, clicks=clicks, mask=first).labels
    assert iou(by_result, ids(BALLS)) > 0.97
    assert (segmenter.segment(boxes=boxes, clicks=clicks, mask=first.labels).labels == by_result).all()
    assert (segmenter.segment(boxes=boxes, clicks=clicks).labels == by_result).all()
    assert iou(segmenter.segment(clicks=clicks[1:], mask=first).labels, by_result) > 0.99


def test_an_old_box_does_not_undo_a_correction_and_stays_one_object():
    pair = (np.hypot(Y - 80, X - 125) < 30) | (np.hypot(Y - 80, X - 175) < 30)
    segmenter, boxes = segprop.Segmenter(photo(pair)), [(94, 49, 206, 111)]
    line = marked(abs(X - 150) <= 1, 2)
    parted = segmenter.segment(line, boxes=boxes)
    again = segmenter.segment(boxes=boxes, mask=parted.labels)
    assert (again.labels == parted.labels).all() and (again.labels[:, 150] == 2).all()
    assert again.objects(1).max() == 1


def test_a_new_box_adds_its_object_to_a_mask():
    result = segprop.segment(photo(BALLS), boxes=[(118, 48, 182, 112)], mask=ids(DISCS[0]))
    assert iou(result.labels, ids(DISCS[0] | DISCS[1])) > 0.97
    assert result.objects(1).max() == 2


def test_a_box_among_counted_cells_keeps_the_others():
    strokes, truth = dots(36, radius=7)
    rows, columns = ndimage.find_objects(ndimage.label(truth == 1)[0])[20]
    box = columns.start - 1, rows.start - 1, columns.stop + 1, rows.stop + 1
    assert segprop.segment(glow(truth), strokes, boxes=[box]).objects(1).max() == 36


@pytest.mark.parametrize("radius", [4, 8])
def test_a_click_on_each_cell_finds_them_all(radius):
    _, truth = dots(36, radius=radius)
    centres = ndimage.center_of_mass(truth == 1, ndimage.label(truth == 1)[0], range(1, 37))
    result = segprop.segment(glow(truth), clicks=[(x, y, 1) for y, x in centres])
    assert result.objects(1).max() == 36
    assert iou(result.labels, truth) > 0.9


def test_a_speck_far_from_the_rest_of_a_large_field():
    y, x = np.ogrid[:1500, :2000]
    known, speck = np.hypot(y - 100, x - 100) < 6, np.hypot(y - 900, x - 1300) < 6
    labels = segprop.segment(glow(ids(known | speck)), clicks=[(1300, 900, 1)], mask=ids(known)).labels
    assert iou(labels, ids(known | speck)) > 0.9


def test_a_long_mistake_is_followed_far_from_the_click():
    y, x = np.indices((120, 900))
    body, tail = np.hypot(y - 60, x - 50) < 40, (abs(y - 60) < 5) & (x > 50) & (x < 860)
    labels = segprop.segment(photo(body | tail), clicks=[(500, 60, 1)], mask=ids(body)).labels
    assert iou(labels, ids(body | tail)) > 0.97


def test_a_click_removes_a_rod_that_is_longer_than_its_first_sampling():
    y, x = np.indices((120, 900))
    rod = (abs(y - 60) < 5) & (x > 50) & (x < 860)
    assert (segprop.segment(photo(rod), clicks=[(500, 60, 2)], mask=ids(rod)).labels == 2).all()


def test_a_stroke_on_one_slice_mends_a_stack():
    stack, _, truth = volume((40, 60, 60), noise=0.15)
    mask, strokes = truth.copy(), np.zeros_like(truth)
    mask[:18][truth[:18] == 2] = 1
    strokes[14, 21, 17:25] = 2
    labels = segprop.segment(stack, strokes, mask=mask, mask_holds="ids", channel_axis=None).labels
    assert iou(labels, truth, 2) > 0.93
    assert ((labels == 3) == (truth == 3)).all()


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (1, 300), (300, 2), (40, 40)])
def test_flat_and_thin_pictures_take_their_marks(shape):
    mask, strokes = np.full(shape, 2, np.uint8), np.zeros(shape, np.uint8)
    strokes[0, 0], strokes[-1, -1] = 1, 2
    labels = segprop.segment(np.zeros(shape), strokes, mask=mask, channel_axis=None).labels
    assert (labels[0, 0], labels[-1, -1]) == (1, 2)


def test_a_models_mask_is_corrected_like_any_other():
    strokes, truth = dots(30, radius=7)
    model, other = segprop.learn([glow(truth)], [strokes]), dots(30, radius=7, seed=1)[1]
    before, cell = model.segment(glow(other)).labels, ndimage.label(other == 1)[0] == 5
    y, x = ndimage.center_of_mass(cell)
    after = model.segment(glow(other), clicks=[(x, y, 2)]).labels
    assert (after[cell] == 2).all()
    assert (after == before)[~ndimage.binary_dilation(cell, iterations=3)].all()


@pytest.mark.parametrize("shape", [(30, 40), (3000, 4000), (200, 900, 900)])
def test_a_sampling_has_few_samples_and_is_densest_at_its_core(shape):
    core = tuple(slice(side // 3, side // 3 + 3) for side in shape)
    sampling = Sampling.around(core, 12, np.inf, shape, np.ones(len(shape)))
    assert np.prod(sampling.shape) <= 1.2 * SAMPLES[len(shape)]
    assert sampling.pixels_of(tuple(slice(0, side) for side in sampling.shape)) == tuple(
        slice(0, n) for n in shape
    )
    assert sampling.step_in(core) <= 4


def test_clicks_on_real_photos_help(data):
    for path in sorted((data / "objects/images").iterdir())[1::28]:
        segmenter, truth = segprop.Segmenter(path), load(data / f"objects/truth/{path.stem}.png")
        result = segmenter.segment(data / f"objects/scribbles/{path.stem}.png")
        for _ in range(6):
            wrong = (truth > 0) & (result.labels != truth)
            depths = ndimage.distance_transform_edt(np.pad(wrong, 1))[1:-1, 1:-1]
            y, x = np.unravel_index(depths.argmax(), depths.shape)
            result = segmenter.segment(clicks=[(x, y, truth[y, x])], mask=result)
        assert iou(np.where(truth > 0, result.labels, 0), truth) > 0.9


@pytest.mark.parametrize("boxes", [None, [(165, 15, 415, 310)]])
def test_clicks_on_a_photo_are_not_taken_for_examples_of_many_things(boxes):
    segmenter = segprop.Segmenter(Path(__file__).parent.parent / "images/coffee.jpg")
    for seed in range(4):
        x, y = np.random.default_rng(seed).integers((180, 30), (400, 300), (5, 2)).T
        clicks = list(zip(x, y, (1, 1, 1, 2, 2), strict=True))
        assert segmenter.segment(clicks=clicks, boxes=boxes).find == "marked"
