"""Tracks that start from masks, boxes, clicks or a model, or that find all."""

from pathlib import Path

import numpy as np
import pytest
from clips import moving_disc
from scenes import dots, glow, iou, load, save

import segprop

FRAMES, STROKES, TRUTH = moving_disc(4)
DISC = (TRUTH == 1).astype(np.uint8)
TRACK = "track", "frames", "-o", "out"


def film(frames, names=None):
    for name, frame in zip(names or range(len(frames)), frames, strict=True):
        save(Path(f"frames/{name}.png"), frame)


def masks():
    return np.stack([load(path) for path in sorted(Path("out/masks").iterdir())])


def labels(*arguments, **options):
    return np.array([result.labels for result in segprop.track(*arguments, **options)])


@pytest.fixture
def two_things(run):
    """As another tool gives them: 1 and 2 on a ground of 0."""
    frames, truth = FRAMES.copy(), DISC.copy()
    frames[:, 34:45, 46:60], truth[:, 34:45, 46:60] = (220, 40, 40), 2
    film(frames)
    save(Path("marks/0.png"), truth[0])
    return frames, truth


@pytest.fixture(scope="module")
def field():
    """Spots that lie anew in each frame, so that nothing can be followed."""
    strokes, truths = zip(*(dots(40, (100, 130), seed=seed) for seed in range(3)), strict=True)
    frames = np.array([glow(each).clip(0, 255) for each in truths], np.uint8)
    return frames, strokes, np.array(truths), segprop.learn(frames[:1], strokes[:1], find="all")


def test_another_tools_mask_starts_a_track(run, two_things):
    assert run(*TRACK, "--masks", "marks").refused("0.png", "--mask-holds")
    assert run(*TRACK, "--masks", "marks", "--mask-holds", "ids").status == 0
    expected = np.where(two_things[1], two_things[1], 3)
    assert np.array_equal(masks()[0], expected[0]) and np.mean(masks() == expected) > 0.99
    assert run(*TRACK, "--masks", "marks", "--mask-holds", "objects").status == 0
    assert np.mean(masks() == np.where(two_things[1], 1, 2)) > 0.99


def test_a_mask_that_is_given_as_strokes_is_refused(run, two_things):
    assert run(*TRACK, "--scribbles", "marks").refused("0.png", "--masks")
    save(Path("marks/0.png"), DISC[0])
    assert run(*TRACK, "--scribbles", "marks").refused("--masks")
    assert not Path("out").exists()


def test_all_masks_are_read_in_one_way(two_things):
    """Alone, the 0 of a mask without the second thing would take its id."""
    frames, truth = two_things
    found = labels(frames, masks={0: truth[0] * 0, 1: truth[1], 3: DISC[3]}, mask_holds="ids")
    assert (found[0] == 3).all() and np.array_equal(found[3], np.where(DISC[3], 1, 3))
    assert iou(found[2], truth[2]) > 0.9


def test_a_result_or_its_file_is_a_mask(run):
    result = segprop.segment(FRAMES[2], STROKES[2] * 4)
    found = labels(FRAMES, masks={2: result})
    assert np.array_equal(found[2], result.labels) and np.mean(found == TRUTH * 4) > 0.99
    film(FRAMES)
    result.save("2_mask.png")
    assert run(*TRACK, "--masks", "2_mask.png").status == 0 and np.array_equal(masks(), found)


def test_a_click_corrects_its_frames_mask():
    spotted = 255 * DISC[0]
    spotted[38:44, 50:56] = 255
    found = labels(FRAMES, masks={0: spotted}, clicks={0: [(53, 41, 2)]})
    assert np.mean(found == TRUTH) > 0.99 and (found[:, 41, 53] == 2).all()


def test_boxes_and_clicks_name_their_frame_or_number_it(run):
    film(FRAMES, "abcd")
    assert run(*TRACK, "--box", "b:12,10,33,31,7", "--click", "3:30,20,7").status == 0
    assert iou(masks(), 7 * DISC, 7) > 0.9
    assert np.array_equal(
        masks(), labels(FRAMES, boxes={1: [(12, 10, 33, 31, 7)]}, clicks={3: [(30, 20, 7)]})
    )


def test_only_the_chosen_channels_count(run):
    noisy = FRAMES.copy()
    noisy[..., 1:] = np.random.default_rng(0).integers(256, size=noisy[..., 1:].shape)
    film(noisy)
    save(Path("marks/0.png"), STROKES[0])
    assert run(*TRACK, "--scribbles", "marks", "--channels", 1).status == 0
    assert np.array_equal(masks(), labels(FRAMES, {0: STROKES[0]}, channels=[1]))


def test_a_model_gives_what_it_gives_on_each_picture(run, field):
    frames, _, truths, model = field
    y, x = np.argwhere(truths[1] == 1)[200]
    film(frames)
    model.save("spots.segprop")
    assert run(*TRACK, "--model", "spots.segprop").status == 0
    assert iou(masks(), truths) > 0.8
    assert run(*TRACK, "--model", "spots.segprop", "--click", f"1:{x},{y},2").err.startswith(
        "3 frames done (2 of"
    )
    clicks = [None, [(x, y, 2)], None]
    alone = [model.segment(frame, clicks=own).labels for frame, own in zip(frames, clicks, strict=True)]
    assert np.array_equal(masks(), alone) and masks()[1, y, x] == 2
    assert np.array_equal(labels(frames, model=model, clicks={1: clicks[1]}), alone)
    assert run(*TRACK, "--model", "spots.segprop", "--find", "marked").refused("--find")
    film(np.stack([frames] * 3, axis=-1) // np.array([1, 2, 3], np.uint8))
    assert run(*TRACK, "--model", "spots.segprop").refused("0.png", "the model is for")
    assert np.array_equal(masks(), alone)


def test_examples_teach_one_learner_for_the_clip(run, field):
    frames, strokes, truths, _ = field
    film([*frames, glow(truths[0] * 0).clip(0, 255).astype(np.uint8)])
    for index in (0, 2):
        save(Path(f"marks/{index}.png"), strokes[index])
    assert "chose --find all" in run(*TRACK, "--scribbles", "marks").err
    model = segprop.learn(frames[::2], strokes[::2], find="all")
    assert np.array_equal(masks()[1], model.segment(frames[1]).labels) and iou(masks()[:3], truths) > 0.8
    assert (masks()[3] == 2).all()
    results = list(segprop.track(frames, masks={0: truths[0] == 1}, find="all"))
    assert [each.scorer for each in results] == ["mask", "learner", "learner"]
    assert iou(results[2].labels, truths[2]) > 0.9
    assert {each.find for each in segprop.track(frames, {0: strokes[0]}, find="marked")} == {"marked"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--box"),
        ("--box 1,2,30,40", "FRAME:X0"),
        ("--box 0:1,2,30", "X0,Y0"),
        ("--click 4:1,2,1", "0 to 3"),
        ("--click 0:18,20,1 --find all", "every class"),
        ("--click 0:18,20,1 --channels 4", "3 channel"),
        ("--click 0:18,20,1 --mask-holds ids", "needs --masks"),
        ("--click 0:18,20,1 --allow-foreign", "--model"),
        ("--masks frames", "no mask"),
        ("--save-frame 0 --video", "--video"),
    ],
)
def test_what_cannot_be_honoured_is_refused(run, flags, words):
    film(FRAMES)
    assert run(*TRACK, *flags.split()).refused(words) and not Path("out").exists()
