"""Following labels through made-up clips whose truth is known."""

import numpy as np
import pytest
from clips import moving_disc, save_video
from scenes import iou, load
from scipy import ndimage

import segprop
from segprop.features.motion import find_flow
from segprop.io.frames.listed import ListedClip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.options import Options
from segprop.segmentation.tracking.tracker import Tracker

SHAPE = 90, 160
Y, X = np.indices(SHAPE)
GROUND = 110 + 150 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(*SHAPE, 3)), (3, 3, 0))
RED, BLUE = (210, 60, 50), (50, 70, 200)


def clip(*balls, bar=np.s_[:0]):
    """Each ball is (id, colour, row, its column in each frame). They pass behind the bar."""
    frames, truths = [], []
    for step in range(len(balls[0][3])):
        frame, truth = GROUND.copy(), np.full(SHAPE, 2)
        for class_id, colour, row, columns in balls:
            ball = np.hypot(Y - row, X - columns[step]) < 13
            frame[ball], truth[ball] = colour, class_id
        frame[:, bar], truth[:, bar] = 30, 2
        frames.append(frame + np.random.default_rng(step).normal(0, 3, frame.shape))
        truths.append(truth)
    return np.array(frames), np.array(truths)


def strokes_on(truth):
    cores = ndimage.minimum_filter(truth, 7) == ndimage.maximum_filter(truth, 7)
    return np.where(cores & np.where(truth == 2, Y % 40 == 4, Y % 10 == 5), truth, 0)


def real_clip(data, count, name="dog"):
    frames, strokes, truths = (
        [load(path) for path in sorted((data / "series/clips" / name / kind).iterdir())[:count]]
        for kind in ("images", "scribbles", "truth")
    )
    return frames, strokes[0], np.array(truths)


def masks(*arguments, **options):
    return np.array([result.labels for result in segprop.track(*arguments, **options)])


def test_flow_finds_a_known_shift():
    own, other = (
        np.moveaxis(each, -1, 0).astype(np.float32) for each in (GROUND, np.roll(GROUND, (4, -10), (0, 1)))
    )
    np.testing.assert_allclose(np.median(find_flow(own, other), axis=(1, 2)), [4, -10], atol=0.6)


@pytest.mark.parametrize("marked", [0, 4, 7])
def test_labels_flow_both_ways_for_several_classes(marked):
    frames, truths = clip((1, RED, 25, range(20, 100, 10)), (5, BLUE, 65, range(130, 50, -10)))
    found = masks(frames, {marked: strokes_on(truths[marked])})
    assert min(iou(*pair, label) for pair in zip(found, truths, strict=True) for label in (1, 5)) > 0.9


def test_a_hidden_ball_is_found_again_and_let_go_when_it_leaves():
    frames, truths = clip((1, RED, 45, range(20, 200, 8)), bar=np.s_[55:105])
    found = masks(iter(frames), {0: strokes_on(truths[0])})
    gone = ~(truths == 1).any(axis=(1, 2))
    assert gone[8] and gone[-1] and (found[gone] == 1).sum() < 20
    assert iou(found[13:17], truths[13:17]) > 0.9


def test_nothing_is_masked_in_another_shot_and_the_ball_is_found_after_it():
    frames, truths = clip((1, RED, 45, range(20, 140, 12)))
    mottle = ndimage.gaussian_filter(np.random.default_rng(9).normal(size=SHAPE), 2)[..., None]
    frames[3:7], truths[3:7] = (170, 80, 60) + 300 * mottle, 2  # more like the ball than like the ground
    found = masks(frames, {0: strokes_on(truths[0])})
    assert (found[3:7] == 2).all() and iou(found[7:], truths[7:]) > 0.9


def test_a_change_of_light_does_not_swap_a_thing_with_its_ground():
    frames, truths = clip((1, (190, 190, 190), 45, range(20, 100, 10)))
    frames[4:] *= 0.55  # the ball is now as dark as the ground was
    assert iou(masks(frames, {0: strokes_on(truths[0])})[4:], truths[4:]) > 0.9


def test_a_small_fast_ball_holds():
    y, x = np.indices((480, 640))
    truths = np.array([np.where(np.hypot(y - 150 + 5 * at, x - 40 - 9 * at) <= 2, 1, 2) for at in range(6)])
    frames = np.where(truths[..., None] == 1, 240.0, (60, 110, 70))
    frames = ndimage.gaussian_filter(frames, (0, 0.6, 0.6, 0)) + np.random.default_rng(0).normal(
        0, 2, frames.shape
    )
    found = masks(frames, {0: np.where((truths[0] == 1) | (y % 54 == 12), truths[0], 0)})
    assert min(map(iou, found, truths)) > 0.5


def test_the_first_marked_frame_is_answered_as_a_photo():
    frames, truths = clip((1, RED, 45, range(20, 40, 10)))
    first = next(segprop.track(frames, {0: strokes_on(truths[0])}))
    photo = segprop.segment(frames[0], strokes_on(truths[0]), find="marked")
    assert np.array_equal(first.labels, photo.labels) and first.scorer == photo.scorer


def test_sam_follows_two_things_both_ways(monkeypatch):
    pytest.importorskip("transformers")
    from segprop.features.sam_video import load_tracker

    frames, truths = clip((1, RED, 25, range(20, 60, 10)), (5, BLUE, 65, range(130, 90, -10)))
    frames[2], truths[2] = 255 * (X // 8 % 2)[..., None], 2
    frames, passes = ListedClip(frames, "auto", None), []
    marks = ClipMarks(frames, {}, masks={1: truths[1]}, mask_holds="ids")
    monkeypatch.setattr("segprop.features.picture.describe", lambda *_: None)  # a mask needs no DINOv2
    with load_tracker().vision_encoder.register_forward_hook(lambda *_: passes.append(1)):
        tracked = Tracker(frames, marks, Options(features="sam")).follow()
        found = np.array([each.result().labels for each in tracked])
    assert min(iou(found, truths, label) for label in (1, 5)) > 0.9 and (found[2] == 2).all()
    assert len(passes) == 4


def test_a_twin_is_told_from_the_marked_ball():
    frames, truths = clip((1, RED, 25, range(20, 100, 8)), (2, RED, 65, range(130, 50, -8)))
    strokes = strokes_on(truths[0])
    strokes[65, 123:137] = 2
    assert iou(masks(frames, {0: strokes}), truths) > 0.9


def test_a_newcomer_stays_out_and_a_still_scene_does_not_flicker():
    frames, truths = clip((1, RED, 25, [40] * 12), (2, (200, 90, 60), 65, range(190, 70, -10)))
    found = masks(frames, {0: strokes_on(truths[0])})
    assert iou(found, truths) > 0.95 and (found[2:] != found[1:-1]).sum(axis=(1, 2)).max() < 15


def test_like_things_that_cross_keep_their_ids():
    frames, truths = clip((1, RED, 38, range(20, 140, 8)), (3, RED, 52, range(140, 20, -8)))
    found = masks(frames, {0: strokes_on(truths[0])})
    assert min(iou(found[-4:], truths[-4:], label) for label in (1, 3)) > 0.85


def test_a_stroke_on_a_frame_that_went_wrong_mends_its_neighbours():
    frames, truths = clip((1, RED, 25, range(20, 100, 8)), (1, BLUE, 65, range(190, 70, -12)))
    first = {0: strokes_on(truths[0])}
    assert iou(masks(frames, first)[6:], truths[6:]) < 0.7
    dab = np.zeros(SHAPE, int)
    dab[65, 88:100] = 1
    mended = masks(frames, first | {8: dab})
    assert min(iou(mended[step], truths[step]) for step in (6, 7, 8, 9)) > 0.9


@pytest.mark.parametrize("colour", [(220, 40, 200), (40, 200, 60)], ids=str)
def test_a_mended_part_lasts_though_it_lies_still_while_the_thing_moves(colour, tmp_path):
    frames, (first, later) = moving_disc(8)[0], np.zeros((2, 48, 64), np.uint8)
    frames[4:, 30:36, 4:14] = colour
    first[20, 26], first[40:42, 4:61] = 1, 2
    later[33, 6:12], later[5, 57], later[43, 32] = 1, 2, 2
    assert (masks(save_video(tmp_path / "a.mp4", frames), {2: first, 5: later})[4:, 31:35, 5:13] == 1).all()


def test_a_thing_that_came_much_nearer_during_a_cut_is_found_again(data):
    frames, strokes, truths = real_clip(data, 16, "scooter-black")
    frames[8:12] = real_clip(data, 4, "car-roundabout")[0]
    assert iou(masks(frames, {0: strokes})[12:], truths[12:]) > 0.6


def test_a_slip_on_one_frame_leaves_the_others_alone(data):
    frames, strokes, truths = real_clip(data, 6)
    y, x = np.unravel_index(ndimage.distance_transform_edt(truths[4] == 1).argmax(), strokes.shape)
    slip = np.zeros_like(strokes)
    slip[y - 1 : y + 2, x - 15 : x + 15] = 2
    found = masks(frames, {0: strokes, 4: slip})
    assert (found[4][slip > 0] == 2).all() and min(iou(found[at], truths[at]) for at in (3, 5)) > 0.7


def test_a_correction_goes_back_as_far_as_its_mistake():
    """The blue ball is there, unmarked, from the start."""
    frames, truths = clip((1, RED, 25, range(20, 68, 4)), (1, BLUE, 65, range(130, 82, -4)))
    first, dab = strokes_on(np.where(Y > 45, 2, truths[0])), np.zeros(SHAPE, int)
    dab[65, 84:96] = 1
    assert min(map(iou, masks(frames, {0: first, 10: dab})[2:], truths[2:])) > 0.9


def test_dabs_on_an_earlier_frame_only_correct_it():
    frames, truths = clip((1, RED, 45, range(20, 80, 10)))
    dabs = np.zeros(SHAPE, int)
    dabs[80, 100:104], dabs[5, 5:9] = 1, 2
    assert iou(masks(frames, {0: dabs, 4: strokes_on(truths[4])})[2:], truths[2:]) > 0.85


@pytest.mark.parametrize("prompt", [{"boxes": {2: [(27, 32, 53, 58)]}}, {"clicks": {2: [(40, 45, 1)]}}])
def test_boxes_and_clicks(prompt):
    frames, truths = clip((1, RED, 45, range(20, 80, 10)))
    assert iou(masks(frames, **prompt), truths) > 0.9


def test_stacks_over_time():
    z, y, x = np.indices((16, 40, 60))
    truths = np.array(
        [np.where((z - 8) ** 2 + (y - 20) ** 2 + (x - at) ** 2 < 40, 1, 2) for at in range(12, 40, 6)]
    )
    strokes = np.zeros_like(truths[0])
    strokes[8, 20, 9:15], strokes[8, 4, 5:55] = 1, 2
    frames = (truths == 1) + np.random.default_rng(0).normal(0, 0.05, truths.shape)
    assert iou(masks(frames, {0: strokes}), truths) > 0.85


def test_one_frame_and_flat_frames():
    strokes = np.array([[1, 0, 0, 2]])
    for count in (1, 3):
        assert masks(np.zeros((count, 1, 4)), {0: strokes})[0, 0, [0, 3]].tolist() == [1, 2]


def test_what_cannot_be_tracked_is_refused():
    frames, truths = clip((1, RED, 45, range(20, 50, 10)))
    strokes = strokes_on(truths[0])
    for arguments, cause in (
        ((frames, {3: strokes}), "frame 3"),
        ((frames, strokes), "by the number"),
        ((frames, {0: strokes == 1}), "two classes"),
        (([*frames, frames[0][1:]], {0: strokes}), "frame 3.*one size"),
    ):
        with pytest.raises(segprop.InputError, match=cause):
            masks(*arguments)


def test_a_real_clip(data):
    frames, strokes, truths = real_clip(data, 10)
    assert iou(masks(frames, {0: strokes}), truths) > 0.78
