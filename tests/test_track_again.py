"""A second run scores about as many frames as change, and gives what a fresh run would."""

import numpy as np
import pytest
from scenes import iou

from segprop.io.frames.listed import ListedClip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.options import Options
from segprop.segmentation.tracking import agreement, trails
from segprop.segmentation.tracking.tracker import Tracker

Y, X = np.indices((48, 64))
YELLOW, VIOLET, GROUND = (200, 160, 70), (90, 40, 200), (60, 90, 110)
COUNT = 48


@pytest.fixture(autouse=True)
def _short(monkeypatch):
    """So that a short clip stands for a long one."""
    monkeypatch.setattr(trails, "INTERVAL", 4)
    monkeypatch.setattr(agreement, "PATIENCE", 2)


def watch_scoring(monkeypatch):
    """A list that gets a frame's number whenever it is scored."""
    advance, scored = trails.Trails._advance, []

    def watch(work, trail, index, memory):
        scored.append(index)
        return advance(work, trail, index, memory)

    monkeypatch.setattr(trails.Trails, "_advance", watch)
    return scored


def film(*strangers, away=(), count=COUNT):
    """A yellow disc sways, unless it is `away`. A violet one shows in the frames that are `strangers`."""
    frames, truths = [], []
    for index in range(count):
        disc = (np.hypot(Y - 16, X - 20 - 5 * np.sin(index / 3)) < 9) & (index not in away)
        other = (np.hypot(Y - 30, X - 50) < 7) & any(index in each for each in strangers)
        frame = np.select([disc[..., None], other[..., None]], [YELLOW, VIOLET], GROUND)
        frames.append((frame + np.random.default_rng(index).normal(0, 2, frame.shape)).astype(np.uint8))
        truths.append(np.where(disc | other, 1, 2))
    return frames, np.array(truths)


def strokes(index):
    return np.select([np.hypot(Y - 16, X - 20 - 5 * np.sin(index / 3)) < 4, (Y == 44) | (Y == 2)], [1, 2])


DAB = (np.hypot(Y - 30, X - 50) < 3).astype(int)


def follow(frames, marks, store):
    clip = ListedClip(frames, "auto", None)
    return Tracker(clip, ClipMarks(clip, marks), Options()).follow(store)


class Sitting:
    """Keeps each frame's probabilities by its key, as the command keeps masks."""

    def __init__(self, frames):
        self.frames, self.store, self._known = frames, {}, {}

    def run(self, marks):
        found = []
        for each in follow(self.frames, marks, self.store):
            if (each.index, each.key) not in self._known:
                self._known[each.index, each.key] = each.result().probabilities
            found.append(self._known[each.index, each.key])
        return np.array(found)


def labels(probabilities):
    return probabilities.argmax(axis=-1) + 1


@pytest.mark.parametrize("anchor", [0, COUNT - 1])
def test_a_correction_costs_the_frames_around_its_mistake(anchor, monkeypatch):
    frames, truths = film(range(21, 28))
    sitting, first = Sitting(frames), {anchor: strokes(anchor)}
    assert iou(labels(sitting.run(first))[21:28], truths[21:28]) < 0.8
    scored = watch_scoring(monkeypatch)
    again = sitting.run(first | {24: DAB})
    assert min(map(iou, labels(again), truths)) > 0.85
    assert set(scored) <= set(range(14, 35)) and len(scored) < 36
    assert np.array_equal(again, Sitting(frames).run(first | {24: DAB}))


def test_any_order_of_corrections_gives_the_same(monkeypatch):
    frames, _ = film(range(5, 12), range(28, COUNT))
    marks = {2: strokes(2), 40: strokes(40), 32: DAB, 8: DAB, 34: strokes(34), 1: 2 * DAB, 35: DAB}
    sitting, given = Sitting(frames), {}
    for index, own in marks.items():
        given[index] = own
        sitting.run(given | ({20: DAB} if index == 8 else {}))  # with a slip that is taken back
    assert np.array_equal(sitting.run(marks), Sitting(frames).run(marks))
    scored = watch_scoring(monkeypatch)
    sitting.run(marks)
    assert not scored


def test_a_correction_within_one_that_lasts_is_cheap_too(monkeypatch):
    frames, truths = film(range(4, COUNT))
    sitting, marks = Sitting(frames), {0: strokes(0), 6: DAB}
    assert min(map(iou, labels(sitting.run(marks)), truths)) > 0.85
    scored = watch_scoring(monkeypatch)
    sitting.run(marks | {22: strokes(22), 23: strokes(23), 24: strokes(24)})
    assert set(scored) <= set(range(16, 33))


def test_a_new_look_is_sought_wherever_the_thing_is_lost(monkeypatch):
    shots = range(6, 12), range(36, 42)
    frames, truths = film(*shots, away=[*shots[0], *shots[1]])
    sitting = Sitting(frames)
    assert iou(labels(sitting.run({0: strokes(0)}))[shots[1]], truths[shots[1]]) < 0.1
    scored = watch_scoring(monkeypatch)
    assert min(map(iou, labels(sitting.run({0: strokes(0), 8: DAB})), truths)) > 0.8
    assert not set(scored) & set(range(20, 32))


def test_corrections_that_last_do_not_pile_up(monkeypatch):
    (frames, _), scored = film(count=32), watch_scoring(monkeypatch)
    monkeypatch.setattr(agreement.Agreement, "is_reached", lambda *_: max(scored) > 22)
    Sitting(frames).run({index: strokes(index) for index in range(0, 24, 3)})
    assert max(map(scored.count, scored)) <= 5


def test_a_store_that_was_cut_short_or_lost_entries_gives_the_same():
    frames, _ = film(range(6, 10), count=14)
    marks, store = {1: 2 * DAB, 3: strokes(3), 8: DAB}, {}
    whole = [each.result().probabilities for each in follow(frames, marks, store)]
    entries = list(store.items())
    for kept in (entries[:5], entries[: len(entries) // 2], entries[::2], entries[1::2]):
        late = list(follow(frames, marks, dict(kept)))[::-1]
        assert np.array_equal([each.result().probabilities for each in late], whole[::-1])


def test_sam_resumes_from_a_checkpoint(monkeypatch):
    pytest.importorskip("transformers")
    clip, store = ListedClip(film(count=4)[0], "auto", None), {}
    marks = ClipMarks(clip, {}, masks={0: film(count=1)[1][0]}, mask_holds="ids")
    monkeypatch.setattr("segprop.features.picture.describe", lambda *_: None)  # a mask needs no DINOv2
    monkeypatch.setattr(trails, "INTERVAL", 2)
    scored, last = watch_scoring(monkeypatch), []
    for _ in range(2):
        *_, frame = Tracker(clip, marks, Options(features="sam")).follow(store)
        last.append(frame.result().probabilities)
    assert scored == [1, 2, 3, 3] and np.array_equal(*last)
