"""On the page a mark corrects the mask that is shown, and the saved folder gives that same mask."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from page_client import Tab
from PIL import Image
from scenes import dots, glow, iou, load, save, shapes
from scipy import ndimage

import segprop
from segprop.apps.paint.runs import encode_changes, list_runs

ROOT = Path(__file__).parent.parent
SIZE = 240, 160
HORSE = np.asarray(Image.open(ROOT / "images/horse.jpg").resize(SIZE))
FIRST = np.asarray(Image.open(ROOT / "scribbles/horse.png").resize(SIZE, 0)).clip(0, 2)
PLACES = [np.s_[20:23, 30:40], np.s_[80:83, 110:125], np.s_[140:143, 190:205]]


@pytest.fixture
def open_tab(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    monkeypatch.chdir(tmp_path)

    def open_tab(photo=None, marks=None):
        if photo is not None:
            save(Path("images/a.png"), photo)
        tab = Tab(Path("images"), Path("strokes"))
        if marks is not None:
            tab.stroke("a.png", marks)
        return tab

    return open_tab


def contradict(tab):
    """The masks before and after each of three strokes, and what undoes each."""
    masks, undoings = [tab.mask("a.png")], []
    for place in PLACES:
        undoings.append(tab.paint("a.png", place, 3 - masks[-1][place][0, 0]))
        masks.append(tab.mask("a.png"))
    return masks, undoings


def test_each_stroke_corrects_the_mask_and_each_undo_gives_it_back_across_a_restart(open_tab, run):
    masks, undoings = contradict(tab := open_tab(HORSE, FIRST))
    marks = tab.marks("a.png")
    assert np.array_equal(masks[-1], segprop.segment(HORSE, marks, mask=masks[-2]).labels)
    assert not np.array_equal(masks[-1], segprop.segment(HORSE, marks).labels)
    assert run("batch", "images", "--scribbles", "strokes", "-o", "out", "--jobs", 1).status == 0
    assert np.array_equal(load("out/masks/a.png"), masks[-1])
    tab = open_tab()
    for mask, undoing in zip(masks[:0:-1], undoings[::-1], strict=True):
        assert np.array_equal(tab.mask("a.png"), mask)
        assert np.array_equal(segprop.segment("images/a.png", "strokes/a.png").labels, mask)
        tab.edit("a.png", **undoing)
    assert np.array_equal(tab.mask("a.png"), masks[0])


def test_undoing_a_stroke_that_covered_another_gives_back_the_mask(open_tab):
    masks, _ = contradict(tab := open_tab(HORSE, FIRST))
    before = Path("strokes/marks/a.json").read_bytes()
    tab.edit("a.png", **tab.paint("a.png", PLACES[1], masks[0][PLACES[1]][0, 0]))
    assert np.array_equal(tab.mask("a.png"), masks[-1])
    assert Path("strokes/marks/a.json").read_bytes() == before


def test_afresh_solves_from_the_marks_alone_and_can_be_undone(open_tab):
    masks, _ = contradict(tab := open_tab(HORSE, FIRST))
    tab.edit("a.png", afresh=True, step="a")
    assert np.array_equal(tab.mask("a.png"), segprop.segment(HORSE, tab.marks("a.png")).labels)
    tab.edit("a.png", undo="a")
    assert np.array_equal(tab.mask("a.png"), masks[-1])


def test_the_eraser_takes_back_what_its_stroke_did_and_a_new_class_takes_its_thing(open_tab):
    photo, marks, truth = shapes()
    tab = open_tab(photo, marks * (marks < 3))
    before = tab.mask("a.png")
    tab.paint("a.png", corner := np.s_[4:7, 140:155], 2)
    wrong = tab.mask("a.png")
    tab.sure("classes", add=True)
    tab.paint("a.png", marks == 3, 3)
    assert iou(tab.mask("a.png"), truth, 3) > 0.97
    assert np.array_equal(tab.mask("a.png")[:30], wrong[:30]) and (wrong != before).sum() >= 45
    tab.paint("a.png", corner, 0)
    assert np.mean(tab.mask("a.png") == truth) > 0.995


def test_first_strokes_are_examples_until_one_takes_something_away(open_tab):
    marks, truth = dots(13, (120, 160))
    photo = glow(truth).clip(0, 255).astype(np.uint8)
    tab = open_tab(photo, marks * (marks == 2))
    for y, x in np.argwhere(marks == 1)[1::3]:
        tab.paint("a.png", np.s_[y, x - 1 : x + 2], 1)
        found = tab.mask("a.png")
    assert np.array_equal(found, segprop.segment(photo, marks).labels) and iou(found, truth) > 0.9
    y, x = np.argwhere((truth == 1) & (marks == 0))[4]
    tab.paint("a.png", np.s_[y + 2, x - 1 : x + 2], 2)
    assert np.array_equal(tab.mask("a.png"), segprop.segment(photo, tab.marks("a.png"), mask=found).labels)
    assert '"find": "all"' in tab.sure("mask", "a.png").headers["X-Facts"]


def test_a_mark_made_before_the_mask_showed_joins_the_one_before(open_tab):
    tab, more = open_tab(HORSE, FIRST), np.zeros_like(FIRST)
    more[PLACES[1]] = 3 - tab.mask("a.png")[PLACES[1]][0, 0]
    tab.edit("a.png", runs=list_runs(more), early=True)
    assert np.array_equal(tab.mask("a.png"), segprop.segment(HORSE, tab.marks("a.png")).labels)


def test_only_what_changed_is_sent():
    old, new = np.random.default_rng(0).integers(0, 3, (2, 40, 50), np.uint8)
    flat, runs = old.flatten(), np.frombuffer(encode_changes(old, new), "<u4").reshape(-1, 3)
    for start, length, value in runs:
        flat[start : start + length] = value
    assert np.array_equal(flat, new.ravel()) and runs[:, 1].sum() == np.sum(old != new)
    assert encode_changes(old, old) == b""


@pytest.mark.parametrize("cover", [0, 1, 2], ids=["erased", "painted over", "a thread is left"])
def test_a_slip_is_taken_back_after_later_marks_and_a_restart(open_tab, run, cover):
    tab, slip = open_tab(HORSE, FIRST), np.s_[60:65, 20:50]
    right = int(tab.mask("a.png")[62, 35])
    tab.paint("a.png", slip, 3 - right)
    tab.paint("a.png", PLACES[2], 3 - tab.mask("a.png")[PLACES[2]][0, 0])
    later = np.zeros_like(FIRST)
    later[PLACES[2]] = tab.marks("a.png")[PLACES[2]]
    open_tab().paint("a.png", np.s_[62:67, 20:50] if cover == 2 else slip, right * bool(cover))
    wanted = segprop.segment(HORSE, later, mask=segprop.segment(HORSE, FIRST)).labels
    assert np.array_equal(open_tab().mask("a.png"), wanted)
    assert np.array_equal(segprop.segment("images/a.png", "strokes/a.png").labels, wanted)


def test_what_an_editor_erases_is_taken_back(open_tab):
    masks, _ = contradict(open_tab(HORSE, FIRST))
    save(Path("strokes/a.png"), FIRST)
    assert np.array_equal(open_tab().mask("a.png"), masks[0])


def test_a_stored_history_takes_back_its_slip(open_tab):
    shutil.copytree(ROOT / "tests/samples/paint-4", "strokes")
    photo, _, truth = shapes()
    tab = open_tab(photo)
    assert np.sum(tab.mask("a.png")[90:110, :30] == 3) == 14  # as it was stored, whatever the network
    tab.paint("a.png", np.s_[100:104, 10:30], 0)
    assert (tab.mask("a.png") == truth)[90:110, :30].all()


NUCLEI, EXAMPLES = load(ROOT / "images/nuclei/a.png"), load(ROOT / "scribbles/nuclei/a.png")


def three_nuclei():
    strokes = ndimage.label(EXAMPLES == 1, np.ones((3, 3)))[0]
    return EXAMPLES * (strokes <= 3)


def test_a_slip_among_examples_teaches_nothing_once_it_is_covered(open_tab):
    before = (tab := open_tab(NUCLEI, three_nuclei())).mask("a.png")
    room = ndimage.distance_transform_edt(np.pad((before == 2) & (EXAMPLES == 0), 1))[1:-1, 1:-1]
    y, x = np.unravel_index(room.argmax(), room.shape)
    for class_id in (1, 2):
        tab.paint("a.png", np.s_[y - 1 : y + 2, x - 8 : x + 9], class_id)
        assert class_id == 2 or not np.array_equal(tab.mask("a.png"), before)
    assert np.array_equal(tab.mask("a.png"), before)


def test_a_stroke_on_a_missed_dot_adds_it_and_leaves_the_rest(open_tab):
    marks, truth = dots(40, radius=5)
    blobs = ndimage.label(truth == 1)[0]
    faint = blobs == max(set(range(1, 41)) - set(blobs[marks == 1]))
    photo = ndimage.gaussian_filter(glow(truth) - 135 * faint, 1).clip(0, 255).astype(np.uint8)
    before = (tab := open_tab(photo, marks)).mask("a.png")
    assert np.mean(before[faint] == 1) < 0.2
    y, x = map(int, ndimage.center_of_mass(faint))
    tab.paint("a.png", np.s_[y, x - 2 : x + 3], 1)
    after = tab.mask("a.png")
    assert (
        np.mean(after[faint] == 1) > 0.7
        and (after == before)[~ndimage.binary_dilation(faint, iterations=4)].all()
    )


def test_strokes_drawn_one_at_a_time_are_as_good_as_all_at_once(open_tab, data):
    photo, marks, truth = (
        load(data / f"series/nuclei/small/{each}/00.png") for each in ("images", "scribbles", "truth")
    )
    tab = open_tab(photo)
    for class_id in (1, 2):
        strokes, count = ndimage.label(marks == class_id, np.ones((3, 3)))
        for number in range(1, count + 1):
            tab.paint("a.png", strokes == number, class_id)
    assert (
        np.array_equal(tab.mask("a.png"), segprop.segment(photo, marks).labels)
        and iou(tab.mask("a.png"), truth) > 0.7
    )
    assert not tab.sure("work", "a.png").json["corrected"]  # so that its strokes teach, and not its mask


def test_a_deleted_class_does_not_come_back_as_the_background(open_tab):
    photo, marks, _ = shapes()
    (tab := open_tab(photo)).sure("classes", add=True)
    tab.stroke("a.png", marks)
    tab.sure("classes", id=2, into=0)
    tab.edit("a.png", add={"clicks": [[120, 72, 3]]})
    tab.sure("classes", id=3, background=True)
    tab.paint("a.png", marks == 1, 0)
    assert 2 not in tab.mask("a.png")


def test_an_erased_first_stroke_stays_erased_under_other_options(open_tab):
    slipped = FIRST.copy()
    slipped[60:65, 20:50] = 1
    (tab := open_tab(HORSE, slipped)).paint("a.png", PLACES[2], 3 - tab.mask("a.png")[PLACES[2]][0, 0])
    tab.paint("a.png", np.s_[60:65, 20:50], 0)
    assert np.array_equal(
        segprop.segment("images/a.png", "strokes/a.png", find="marked").labels, tab.mask("a.png")
    )
