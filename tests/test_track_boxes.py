"""Boxed, outlined and numbered objects are each followed on their own, and keep their numbers."""

import json

import numpy as np
import pytest
from scenes import dots, glow, iou, save
from scipy import ndimage

import segprop
from segprop.io.frames.listed import ListedClip
from segprop.io.frames.marks import ClipMarks
from segprop.io.shapes.numbers import as_shapes
from segprop.segmentation.options import Options
from segprop.segmentation.tracking.tracker import Tracker

SHAPE, RADIUS = (90, 130), 9
RED, YELLOW, BLUE = (220, 50, 40), (230, 210, 60), (50, 70, 230)


def film(paths, colours, count=8):
    """Discs, the last in front. A path gives the row and column in each frame, or None."""
    random, (rows, columns) = np.random.default_rng(0), np.indices(SHAPE)
    truth = np.zeros((count, *SHAPE), np.uint8)
    for index in range(count):
        for number, path in enumerate(paths, 1):
            if at := path(index):
                truth[index][np.hypot(rows - at[0], columns - at[1]) < RADIUS] = number
    frames = np.array([(70, 110, 80), *colours])[truth] + random.normal(0, 4, (*SHAPE, 3))
    return frames.clip(0, 255).astype(np.uint8), truth


def box(mask, class_id=1):
    rows, columns = np.nonzero(mask)
    return columns.min() - 3, rows.min() - 3, columns.max() + 4, rows.max() + 4, class_id


def boxes(truth, *numbers):
    return [box(truth == each) for each in numbers]


def followed(*arguments, **options):
    return np.array([result.objects() for result in segprop.track(*arguments, **options)])


def agree(found, truth, least=0.8):
    """In each frame the same numbers show, and each on its own object."""
    return all(
        set(np.unique(own)) == set(np.unique(true))
        and all(iou(own == each, true == each) > least for each in np.unique(true))
        for own, true in zip(found, truth, strict=True)
    )


def upper(index):
    return 22, 20 + 5 * index


def lower(index):
    return 66, 110 - 5 * index


TWINS, TRUTH = film([upper, lower], [RED, RED])
LATE, WITH_LATE = film([upper, lower, lambda at: at > 2 and (62, 14 + at)], [RED, RED, BLUE])


def test_boxes_of_one_class_are_numbered_in_order():
    results = list(segprop.track(TWINS, boxes={3: boxes(TRUTH[3], 2, 1)}))
    assert agree([each.objects() for each in results], np.array([0, 2, 1])[TRUTH])
    for result, truth in zip(results, TRUTH, strict=True):
        assert [(each.class_id, each.number) for each in result.given] == [(1, 1), (1, 2)]
        assert np.mean(result.labels == np.where(truth, 1, 2)) > 0.99
        assert np.allclose(result.probabilities.sum(axis=-1), 1, atol=1e-3)
        assert np.mean(result.probabilities.argmax(axis=-1) + 1 == result.labels) > 0.999


def test_a_numbered_mask_keeps_its_numbers():
    truth = np.array([0, 70000, 7])[TRUTH]
    assert agree(followed(TWINS, masks={0: truth[0]}, mask_holds="objects"), truth)


def test_a_later_numbered_mask_names_its_objects():
    swapped = np.array([0, 2, 1])[TRUTH]
    found = followed(TWINS, masks={0: TRUTH[0], 4: swapped[4]}, mask_holds="objects")
    assert agree(found[:1], TRUTH[:1]) and agree(found[4:], swapped[4:])


def test_objects_that_cross_stay_apart():
    frames, truth = film([lambda at: (40, 25 + 5 * at), lambda at: (50, 105 - 5 * at)], [RED, YELLOW], 16)
    assert agree(followed(frames, boxes={0: boxes(truth[0], 1, 2)}), truth, 0.7)


def test_an_object_that_is_lost_comes_back_under_its_number():
    frames, truth = film([lambda at: at not in (3, 4) and upper(at), lower], [YELLOW, RED])
    assert agree(followed(frames, boxes={0: boxes(truth[0], 1, 2)}), truth)


@pytest.mark.parametrize("later", [(3,), (3, 2, 1), (2, 3)])
def test_a_later_box_corrects_its_object_or_adds_one(later):
    marks = {0: boxes(WITH_LATE[0], 1, 2), 4: boxes(WITH_LATE[4], *later)}
    assert agree(followed(LATE, boxes=marks), WITH_LATE)


def test_a_later_outline_corrects_its_object_or_adds_one(tmp_path):
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = RADIUS * np.c_[np.cos(turns), np.sin(turns)]
    for index, frame in enumerate(LATE):
        save(tmp_path / f"frames/{index}.png", frame)
    (tmp_path / "marks").mkdir()
    for index, centres in {0: [upper(0), lower(0)], 3: [(62, 17), lower(3), upper(3)]}.items():
        shapes = [{"label": "ball", "points": (ring + each[::-1]).tolist()} for each in centres]
        (tmp_path / f"marks/{index}.json").write_text(json.dumps({"shapes": shapes}))
    assert agree(followed(tmp_path / "frames", tmp_path / "marks"), WITH_LATE)


def test_a_stroke_goes_to_the_object_that_it_mends():
    frames, truth, strokes = TWINS.copy(), TRUTH.copy(), np.zeros(SHAPE, np.uint8)
    for index in range(4, 8):
        trailer = np.s_[index, 60:72, lower(index)[1] + 7 : lower(index)[1] + 24]
        frames[trailer], truth[trailer] = BLUE, 2
    strokes[65:68, 102:111] = 1
    assert agree(followed(frames, {4: strokes}, boxes={0: boxes(truth[0], 1, 2)}), truth)


def test_a_click_on_a_stranger_is_the_object_that_was_lost_or_else_a_new_one():
    marks = {"boxes": {0: boxes(WITH_LATE[0], 1, 2)}, "clicks": {3: [(17, 62, 1)]}}
    assert agree(followed(LATE, **marks), WITH_LATE)
    frames, truth = film(
        [lambda at: at < 2 and upper(at), lower, lambda at: at > 2 and (62, 14 + at)], [YELLOW, RED, BLUE]
    )
    assert agree(followed(frames, **marks), np.array([0, 1, 2, 1])[truth])


def test_a_later_mask_of_the_class_adds_a_newcomer_but_no_speck():
    mask = WITH_LATE[3] > 0
    mask[4:6, 4:6] = True
    assert agree(followed(LATE[:4], boxes={0: boxes(WITH_LATE[0], 1, 2)}, masks={3: mask}), WITH_LATE[:4])


def test_boxes_in_a_stack():
    slices, rows, columns = np.indices((16, 40, 64))
    truth = np.zeros((4, 16, 40, 64), np.uint8)
    for index, own in enumerate(truth):
        for number, (row, column) in enumerate([(11, 12 + 2 * index), (28, 50 - 2 * index)], 1):
            own[(slices - 8) ** 2 + (rows - row) ** 2 + (columns - column) ** 2 < 30] = number
    stacks = (40 + 150 * (truth > 0) + np.random.default_rng(0).normal(0, 4, truth.shape)).astype(np.uint8)
    marks = {0: [(4, 3, 0, 21, 20, 16, 1), (42, 20, 0, 59, 37, 16, 1)]}
    assert agree(followed(stacks, boxes=marks, channel_axis=None), truth, 0.7)


def test_a_second_run_scores_only_what_a_new_object_changes(monkeypatch):
    def run(marked, store):
        clip = ListedClip(LATE, "auto", None)
        shapes = {index: as_shapes(boxes(WITH_LATE[index], *own), None) for index, own in marked.items()}
        return list(Tracker(clip, ClipMarks(clip, {}, shapes), Options()).follow(store))

    store, marked = {}, {0: (1, 2), 2: (2,)}
    first, second = run(marked, store), run({**marked, 5: (3,)}, store)
    assert [each.key for each in first[:3]] == [each.key for each in second[:3]]
    with monkeypatch.context() as patch:
        patch.setattr("segprop.segmentation.tracking.step.StepScorer.score", None)
        third = run({**marked, 5: (3,)}, store)
    assert agree([each.result().objects() for each in third], WITH_LATE)


def test_a_result_starts_another_track_with_its_numbers():
    *_, last = segprop.track(TWINS[:3], boxes={0: boxes(TRUTH[0], 2, 1)})
    assert agree(followed(TWINS[2:], masks={0: last}), np.array([0, 2, 1])[TRUTH[2:]])


@pytest.mark.parametrize(
    ("count", "find", "scorer"), [(4, None, "memory"), (30, None, "learner"), (30, "marked", "memory")]
)
def test_a_crowd_goes_to_the_learner(count, find, scorer):
    spots = dots(count, (100, 130), seed=0)[1]
    frame, numbers = glow(spots).clip(0, 255).astype(np.uint8), ndimage.label(spots == 1)[0] * 3
    first, second = segprop.track([frame] * 2, masks={0: numbers}, mask_holds="objects", find=find)
    assert second.scorer == scorer and np.array_equal(first.objects(), numbers)


def test_sam_follows_each_object_and_a_newcomer():
    pytest.importorskip("transformers")
    marks = {0: boxes(WITH_LATE[2], 1, 2), 1: boxes(WITH_LATE[3], 3)}
    assert agree(followed(LATE[2:5], boxes=marks, features="sam"), WITH_LATE[2:5], 0.7)


def test_labelme_groups_name_their_objects(tmp_path):
    """The second is boxed where the tracker has lost it."""
    frames, truth = film(
        [upper, lambda at: at < 2 and lower(at), lambda at: at > 2 and (62, 14 + at)], [RED, YELLOW, BLUE]
    )
    for index, frame in enumerate(frames):
        save(tmp_path / f"frames/{index}.png", frame)
    (tmp_path / "marks").mkdir()
    for index, groups in {0: {1: 9, 2: 4}, 3: {3: 4}}.items():
        corners = {group: np.reshape(box(truth[index] == own)[:4], (2, 2)) for own, group in groups.items()}
        shapes = [
            {"label": "ball", "shape_type": "rectangle", "group_id": group, "points": points.tolist()}
            for group, points in corners.items()
        ]
        (tmp_path / f"marks/{index}.json").write_text(json.dumps({"shapes": shapes}))
    assert agree(followed(tmp_path / "frames", tmp_path / "marks"), np.array([0, 9, 4, 4])[truth])
