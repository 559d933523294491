"""Linking drawn objects whose tracks are known."""

import numpy as np
import pytest
from scipy import ndimage

import segprop
from segprop.core.edits import ObjectEdit
from segprop.core.objects import Object, Objects
from segprop.segmentation.linking.found import SEEN, Found
from segprop.segmentation.linking.link import Linked

SHAPE = 120, 200
Y, X = np.indices(SHAPE)
BYSTANDERS = [(100, x, 8) for x in range(20, 200, 40)]


def discs(*circles):
    """Numbered in order, from rows of y, x and radius."""
    numbers = np.zeros(SHAPE, int)
    for number, (y, x, radius) in enumerate(circles, 1):
        numbers[np.hypot(Y - y, X - x) < radius] = number
    return numbers


def found(numbers):
    boxes = enumerate(ndimage.find_objects(numbers), 1)
    members = [Object(1, box, numbers[box] == number) for number, box in boxes if box]
    return Found(Objects(numbers.shape, tuple(members[::-1])), (SEEN,) * len(members))


def clumps(numbers):
    return ndimage.label(numbers > 0)[0]


def link(frames, **options):
    linked = Linked((each if isinstance(each, Found) else found(each) for each in frames), **options)
    return np.array([each.numbers() for each in linked]), linked.tracks


def assert_same_objects(numbers, truths, share=0.9):
    """Each true object has one number of its own throughout."""
    truths, chosen = np.array(truths), set()
    for true in np.unique(truths)[1:]:
        chosen.add(own := np.bincount(numbers[truths == true]).argmax())
        frames = (np.mean(got[each == true] == own) for got, each in zip(numbers, truths) if true in each)  # noqa: B905
        assert own and min(frames) > share
    assert len(chosen) == len(np.unique(truths)) - 1 == len(np.unique(numbers)) - 1


def edited(numbers, kind, *points):
    return Found.edited(found(numbers).objects, (), [ObjectEdit(kind, points)])


def test_things_enter_leave_and_miss_a_few_frames():
    truths = [
        discs((30, 150 + 8 * t, 8), (60, -30 + 8 * t, 8), (60, 150, 8 * (t not in (4, 5, 6))))
        for t in range(12)
    ]
    numbers, tracks = link(truths)
    assert_same_objects(numbers, truths)
    assert sorted(tracks.values()) == [(1, 0, 7, 0), (1, 0, 11, 0), (1, 3, 11, 0)]


def test_a_division_gives_two_new_numbers_with_their_mother():
    frames = [discs(*BYSTANDERS, (40, 100, 10))] * 4
    frames += [discs(*BYSTANDERS, (40, 91 - t, 7), (40, 109 + t, 7)) for t in range(5)]
    numbers, tracks = link(frames)
    mother, daughters = numbers[0, 40, 100], numbers[-1, 40, [87, 113]]
    assert len(tracks) == 8 and tracks[mother].last == 3
    assert [tracks[each] for each in daughters] == [(1, 4, 8, mother)] * 2


@pytest.mark.parametrize("broken", [[0], [3], [3, 4], [2, 5]])
def test_what_is_two_pieces_for_a_moment_is_one(broken):
    truths = [discs((40, 60 + 2 * t, 9), *BYSTANDERS) for t in range(8)]
    frames = [
        np.where((each == 1) & (61 + 2 * t < X) & (t in broken), 9, each) for t, each in enumerate(truths)
    ]
    numbers, tracks = link(frames)
    assert_same_objects(numbers, truths, 0.99)
    assert not any(each.parent for each in tracks.values())


@pytest.mark.parametrize(
    "gaps", [(30, 24, 18, *[14] * 8, 18, 24), (*[14] * 5, 18, 22, 26), (22, 18, *[14] * 6)]
)
def test_two_that_touch_for_a_while_stay_two(gaps):
    truths = [
        discs((30 + t, 90 - gap / 2, 8), (30 + t, 90 + gap / 2, 8), *BYSTANDERS) for t, gap in enumerate(gaps)
    ]
    numbers, tracks = link(map(clumps, truths))
    assert_same_objects(numbers, truths, 0.85)
    assert {each[1:] for each in tracks.values()} == {(0, len(gaps) - 1, 0)}


def test_fast_things_that_pass_each_other_keep_their_numbers():
    truths = [discs((55, 10 + 14 * t, 4), (64, 190 - 14 * t, 4)) for t in range(13)]
    assert_same_objects(link(truths)[0], truths)


def test_a_jump_of_the_stage_is_allowed_for():
    places = np.random.default_rng(0).uniform(-3, 3, (24, 2)) + np.indices((4, 6)).reshape(2, -1).T * 24 + 12
    truths = [discs(*((y + 9 * (t > 2), x + 31 * (t > 2), 5) for y, x in places)) for t in range(6)]
    assert_same_objects(link(truths)[0], truths)


def test_stacks_are_linked_in_their_own_space():
    """The nearer one in voxels is the further one in space."""
    z, y, x = np.indices((12, 40, 60))
    truths = [
        sum(
            n * (np.hypot(np.hypot(5 * (z - depth), y - 20), x - at) < 7)
            for n, (depth, at) in enumerate(each, 1)
        )
        for each in ([(3, 20), (6, 26)], [(3, 26), (6, 20)])
    ]
    assert_same_objects(link(truths, spacing=(5, 1, 1))[0], truths)


def test_empty_frames_and_no_frames():
    numbers, tracks = link([discs(), discs((9, 9, 5)), discs()])
    assert numbers.max(axis=(1, 2)).tolist() == [0, 1, 0] and tracks == {1: (1, 1, 1, 0)}
    assert len(Linked([])) == 0


def test_a_split_on_one_frame_holds_in_the_others():
    truths = [discs((40, 50 + 2 * t, 6), (40, 60 + 2 * t, 6), *BYSTANDERS) for t in range(9)]
    frames = list(map(clumps, truths))
    assert len(link(frames)[1]) == 6
    frames[4] = edited(frames[4], "split", (62.5, 25), (62.5, 55))
    assert_same_objects(link(frames)[0], truths, 0.8)


def test_a_join_on_one_frame_holds_in_the_others():
    frames = [discs((40, 50 + 2 * t, 8), (40, 67 + 2 * t, 8), *BYSTANDERS) for t in range(9)]
    truths = [np.where(each == 2, 1, each) for each in frames]
    frames[4] = edited(frames[4], "join", (58, 40), (75, 40))
    assert_same_objects(link(frames)[0], truths)


def test_a_removal_on_one_frame_holds_in_the_others():
    frames = [discs((40, 50 + 2 * t, 8), *BYSTANDERS) for t in range(9)]
    truths = [each * (each > 1) for each in frames]
    frames[4] = edited(frames[4], "remove", (58, 40))
    assert_same_objects(link(frames)[0], truths)


def test_a_sliver_counts_only_as_the_last_of_an_object_that_leaves():
    frames = [discs((40, 190 + 5 * t, 8), (5, 0, 2), (60, 60, 2), *BYSTANDERS) for t in range(4)]
    numbers, tracks = link(found(each).with_specks() for each in frames)
    assert 0 < np.sum(frames[-1] == 1) < 25 and len(tracks) == 6
    assert numbers[-1, 40, -1] == numbers[0, 40, 190] > 0


def glowing(levels, seed):
    """Thirty discs of those levels, and their numbers."""
    numbers = discs(*((y, x, 7) for y in range(14, 120, 23) for x in range(20, 200, 32)))
    light = ndimage.gaussian_filter(np.r_[0, levels][numbers].astype(float), 0.8)
    return 100 + light + np.random.default_rng(seed).normal(0, 5, SHAPE), numbers


def test_cells_that_fade_among_bright_ones_are_kept():
    fading = np.arange(30) % 3 == 0
    (first, numbers), (last, _) = glowing(np.full(30, 100), 0), glowing(np.where(fading, 22, 100), 1)
    strokes = np.select([ndimage.binary_erosion(np.isin(numbers, (1, 8, 15)), iterations=3), Y == 25], [1, 2])
    *_, result = segprop.track([first, last], {0: strokes}, find="all")
    assert np.mean(result.labels[np.isin(numbers, np.flatnonzero(fading) + 1)] == 1) > 0.7
    assert result.objects(1).max() == 30


def test_dim_things_that_are_stroked_as_background_stay_out():
    is_dim = np.arange(30) % 2 == 1
    frames, numbers = zip(*(glowing(np.where(is_dim, 45, 100), seed) for seed in range(2)), strict=True)
    cores = ndimage.binary_erosion(numbers[0], iterations=2) & (numbers[0] <= 12)
    strokes = np.select([cores & (numbers[0] % 2 == 1), cores | (Y == 25)], [1, 2])
    *_, result = segprop.track(frames, {0: strokes}, find="all")
    assert result.objects(1).max() == 15
