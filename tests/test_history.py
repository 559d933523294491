"""The mask follows from the marks that remain: a slip can be taken back, whichever way it came in."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scenes import load, save, volume

import segprop
from segprop import InputError
from segprop.core.history import Pixels
from segprop.segmentation.engines.levels import PixelLevels
from segprop.segmentation.network.corrections.mistake import MistakeFinder

ROOT, SIZE = Path(__file__).parent.parent, (240, 160)
HORSE = np.asarray(Image.open(ROOT / "images/horse.jpg").resize(SIZE))
FIRST = np.asarray(Image.open(ROOT / "scribbles/horse.png").resize(SIZE, 0)).clip(0, 2)
SEGMENTER = segprop.Segmenter(HORSE)
START = SEGMENTER.segment(FIRST)
PLACES = [
    (x, y)
    for x in range(15, 240, 30)
    for y in range(12, 160, 27)
    if not FIRST[y - 6 : y + 7, x - 9 : x + 10].any()
]


def click(place, right=False):
    """Of the class that the first mask has there, or of the other."""
    own = int(START.labels[place[::-1]])
    return (*place, own if right else 3 - own)


def stroke(place, right=False, down=0):
    marks, (x, y) = np.zeros_like(FIRST), place
    marks[y - 2 + down : y + 3 + down, x - 8 : x + 9] = click(place, right)[2]
    return marks


def after(*calls, start=START):
    for call in calls:
        start = SEGMENTER.segment(**call, mask=start)
    return start


def same(one, other):
    return np.array_equal(one.labels, other.labels)


PLAIN = [
    each for each in PLACES if len(np.unique(START.labels[stroke(each) | stroke(each, down=2) > 0])) == 1
]
SLIP, *OTHERS = PLAIN[:: len(PLAIN) // 4]


@pytest.mark.parametrize("off", [0, 1])
def test_the_right_click_takes_back_the_wrong_one(off):
    wrong = after({"clicks": [click(SLIP)]})
    assert np.sum(wrong.labels != START.labels) > 50
    x, y, right = click(SLIP, right=True)
    assert same(after({"clicks": [(x + off, y, right)]}, start=wrong), START)


def test_in_one_call_the_later_of_two_clicks_is_the_only_one():
    both = SEGMENTER.segment(FIRST, clicks=[click(SLIP), click(SLIP, right=True)])
    assert same(both, START)


@pytest.mark.parametrize("down", [0, 2])
def test_a_stroke_that_is_painted_over_goes_with_its_thread(down):
    wrong, cover = stroke(SLIP), stroke(SLIP, right=True, down=down)
    assert same(after({"scribbles": wrong}, {"scribbles": cover}), START)
    drawing = np.where(cover > 0, cover, FIRST + wrong)
    assert same(after({"scribbles": FIRST + wrong}, {"scribbles": drawing}, {"scribbles": drawing}), START)


def test_only_the_covered_part_of_a_stroke_goes():
    wrong, end = stroke(SLIP), np.arange(SIZE[0]) > SLIP[0] + 3
    labels = after({"scribbles": wrong}, {"scribbles": stroke(SLIP, right=True) * end}).labels
    assert (labels == wrong)[(wrong > 0) & ~end].all() and (labels != wrong)[(wrong > 0) & end].all()


def test_a_stroke_that_the_whole_drawing_now_lacks_is_erased_and_later_ones_are_replayed():
    wrong, one, two = stroke(SLIP), stroke(OTHERS[0]), stroke(OTHERS[1])
    slipped = after(
        *({"scribbles": FIRST + each} for each in (wrong, wrong + one, wrong + one + two, one + two))
    )
    assert same(slipped, after({"scribbles": FIRST + one}, {"scribbles": FIRST + one + two}))


def test_a_first_stroke_that_is_erased_is_solved_without():
    wrong = SEGMENTER.segment(FIRST + stroke(SLIP))
    assert not same(wrong, START) and same(after({"scribbles": FIRST}, start=wrong), START)


def test_giving_the_last_correction_again_erases_nothing():
    once = after({"scribbles": FIRST + stroke(SLIP)})
    again = after({"scribbles": stroke(SLIP)}, {"scribbles": stroke(SLIP)}, start=once)
    assert same(again, once)


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.permutations(PLACES), st.integers(0, 3))
def test_the_newest_mark_is_as_good_as_all_and_any_can_be_taken_back(places, slip):
    clicks = [click(each) for each in places[:4]]
    newest = after(*({"clicks": [each]} for each in clicks))
    assert same(newest, after(*({"scribbles": FIRST, "clicks": clicks[:count]} for count in range(1, 5))))
    others, right = [each for each in clicks if each != clicks[slip]], click(places[slip], right=True)
    wanted = after(*({"clicks": [each]} for each in (*others, right)))
    assert same(after({"clicks": [right]}, start=newest), wanted)


def test_among_many_marks_only_those_near_a_withdrawn_one_are_solved_again(monkeypatch):
    y, x = np.indices((200, 240)) % 40
    balls = np.hypot(y - 20, x - 20) < 12
    segmenter, centres = segprop.Segmenter(100.0 * balls), np.argwhere((y == 20) & (x == 20))[:, ::-1]
    result = segmenter.segment(clicks=[(*centres[0], 1)], mask=np.full(balls.shape, 2), mask_holds="ids")
    for centre in centres[1:]:
        result = segmenter.segment(clicks=[(*centre, 1)], mask=result)
    calls, find = [], MistakeFinder.__call__
    monkeypatch.setattr(MistakeFinder, "__call__", lambda *given: calls.append(1) or find(*given))
    labels = segmenter.segment(clicks=[(*centres[0], 2)], mask=result).labels
    assert (
        (labels[:40, :40] == 2).all() and np.mean((labels == 1)[40:] == balls[40:]) > 0.99 and len(calls) < 3
    )


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ome.tif", ".npy", ".nii.gz", ".seg.nrrd"])
def test_a_mask_file_remembers_its_marks(tmp_path, suffix):
    pytest.importorskip({".nii.gz": "nibabel", ".seg.nrrd": "SimpleITK"}.get(suffix, "numpy"))
    after({"clicks": [click(SLIP)]}).save(path := tmp_path / f"m{suffix}")
    assert same(after({"clicks": [click(SLIP, right=True)]}, start=path), START)


def test_a_stack_remembers_its_box_and_clicks(tmp_path):
    stack, _, truth = volume((30, 40, 40), noise=0.2)
    segmenter = segprop.Segmenter(stack, channel_axis=None)
    first = segmenter.segment(boxes=[(4, 4, 7, 24, 24, 23)])
    segmenter.segment(clicks=[(14, 14, 15, 2)], mask=first).save(tmp_path / "m.tif")
    back = segmenter.segment(clicks=[(14, 14, 15, 1)], mask=tmp_path / "m.tif")
    assert same(back, first) and np.mean((back.labels == 1) == (truth == 2)) > 0.98


def test_a_file_forgets_once_its_pixels_change_or_its_notes_are_damaged(tmp_path):
    after({"clicks": [click(SLIP)]}).save(path := tmp_path / "m.npy")
    whole, mend = path.read_bytes(), {"clicks": [click(SLIP, right=True)]}
    edited = np.load(path, "r+")
    edited[0, 0] = 3 - edited[0, 0]
    edited.flush()
    assert not after(mend, start=path).history.first
    (damaged := tmp_path / "n.npy").write_bytes(whole[:-40])
    assert same(after(mend, start=damaged), after(mend, start=np.load(damaged)))


def test_marks_are_not_carried_to_another_picture():
    assert segprop.segment(HORSE, mask=START).history.first
    assert not segprop.segment(HORSE[::-1], mask=START).history.first


def test_a_slip_on_a_models_mask_is_taken_back():
    model = segprop.learn([HORSE], [FIRST])
    before = model.segment(HORSE).labels
    right = int(before[SLIP[::-1]])
    wrong = model.segment(HORSE, clicks=[(*SLIP, 3 - right)])
    back = segprop.segment(HORSE, clicks=[(*SLIP, right)], mask=wrong).labels
    assert np.sum(wrong.labels != before) > 50 and np.sum(back != before) <= 9


def test_with_no_network_every_mark_is_a_label():
    for options in ({"plain": True}, {"graph": "pixels"}):
        first = segprop.segment(HORSE, FIRST, **options)
        more = segprop.segment(HORSE, stroke(SLIP), mask=first, **options)
        assert same(more, segprop.segment(HORSE, FIRST + stroke(SLIP), **options))


@pytest.mark.parametrize(
    "options",
    [{"graph": "pixels"}, {"neighbours": 9}, {"plain": True}, {"exact": True}, {"find": "all"}],
    ids=str,
)
def test_another_tools_mask_refuses_options_of_a_first_answer(options):
    with pytest.raises(InputError, match=f"leave --{next(iter(options))}"):
        segprop.segment(HORSE, clicks=[click(SLIP)], mask=START.labels, **options)


def test_a_mask_is_in_doubt_where_the_picture_does_not_bear_it_out():
    y, x = np.indices((120, 160))
    disc = np.hypot(y - 60, x - 60) < 35
    picture = 100.0 * disc + np.random.default_rng(0).normal(0, 3, disc.shape)
    right, moved = (segprop.segment(picture, mask=2 - np.roll(disc, by, 1)) for by in (0, 20))
    assert np.array_equal(moved.probabilities.argmax(axis=-1) + 1, moved.labels)
    assert moved.doubt > 3 * right.doubt and moved.doubt > 0.05


def test_a_correction_whose_solve_stops_short_says_so(monkeypatch):
    refine = PixelLevels.refine
    monkeypatch.setattr(PixelLevels, "refine", lambda *given: replace(refine(*given), converged=False))
    with pytest.warns(segprop.ConvergenceWarning):
        assert not after({"clicks": [click(SLIP)]}).converged


@pytest.mark.parametrize("command", ["segment", "batch"])
def test_a_corrected_mask_is_set_aside_by_the_first_command(run, command):
    (
        save(Path("images/a.png"), HORSE),
        save(Path("first/a.png"), FIRST),
        save(Path("more/a.png"), stroke(SLIP)),
    )
    first, again, mask = {
        "segment": (
            ("images/a.png", "--scribbles", "first/a.png"),
            ("images/a.png", "--scribbles", "more/a.png", "--mask", "a_mask.png"),
            "a_mask.png",
        ),
        "batch": (
            ("images", "--scribbles", "first", "-o", "out", "--jobs", 1),
            ("images", "--scribbles", "more", "--masks", "out/masks", "-o", "out", "--jobs", 1),
            "out/masks/a.png",
        ),
    }[command]
    run(command, *first), run(command, *again)
    corrected = Path(mask).read_bytes()
    assert "holds your corrections" in run(command, *first).err and np.array_equal(load(mask), START.labels)
    assert corrected in [each.read_bytes() for each in Path().glob("**/set-aside/**/*.png")]
    assert "moved" not in run(command, *first, "--method", "spreading").err


def test_a_blob_or_a_line_that_is_trimmed_keeps_the_rest():
    y, x = np.indices(FIRST.shape)
    radii, class_id = np.hypot(y - 60, x - 35), click((35, 60))[2]
    for whole, covered in ((radii < 20, radii >= 16), ((y == 60) & (x < 70), abs(x - 35) < 15)):
        marks = [
            ((whole & own) * mark).astype(np.uint8)
            for own, mark in ((True, class_id), (covered, 3 - class_id))
        ]
        assert (after(*({"scribbles": each} for each in marks)).labels[whole & ~covered] == class_id).all()


def test_a_withdrawn_mark_can_be_made_again():
    wrong, beside = click(SLIP), (SLIP[0] + 1, *click(SLIP, right=True)[1:])
    lists = [wrong], [wrong, beside], [wrong, beside, wrong]
    assert same(after(*({"clicks": each} for each in lists)), after({"clicks": [wrong]}))
    drawn = {"scribbles": stroke(SLIP)}
    assert same(after(drawn, {"clicks": [beside]}, drawn), after(drawn))


def test_a_shorter_list_erases_only_if_nothing_is_added():
    one, two, three = map(click, OTHERS[:3])
    both = after({"clicks": [one]}, {"clicks": [one, two]})
    assert same(after({"clicks": [two]}, start=both), after({"clicks": [two]}))
    assert after({"clicks": [one, three]}, start=both).labels[two[1], two[0]] == two[2]


def test_the_newest_mark_alone_keeps_the_subject():
    first = SEGMENTER.segment((3 - FIRST) * (FIRST > 0))
    assert after({"clicks": [(*SLIP, 1)]}, start=first).subject == first.subject == 2


def test_labels_that_were_edited_by_hand_are_not_replayed_over():
    edited = SEGMENTER.segment(FIRST)
    edited.labels[:8, :8] = 3 - edited.labels[0, 0]
    over = (3 - FIRST) * (FIRST > 0) * (np.cumsum(FIRST == 1).reshape(FIRST.shape) < 9) * (FIRST == 1)
    assert (after({"scribbles": over.astype(np.uint8)}, start=edited).labels == edited.labels)[:8, :8].all()


@pytest.mark.parametrize("seed", range(20))
def test_pixels_in_runs_combine_as_whole_pictures_do(seed):
    rng, everywhere = np.random.default_rng(seed), np.arange(60)
    a, b = (
        rng.integers(0, 3, 20).repeat(3) * (rng.random(60) < share)
        for share in rng.choice([0, 0.2, 0.8, 1], 2)
    )
    one, other = (Pixels.of(np.flatnonzero(each), each[each > 0]) for each in (a, b))
    for found, wanted in (
        (one, a),
        (one | other, np.where(b, b, a)),
        (one.without(other), a * (a != b)),
        (one.outside(other), a * (b == 0)),
        (one.renumbered(np.array([0, 0, 5])), 5 * (a == 2)),
        (one.renumbered(np.array([0, 2, 2])), 2 * (a > 0)),
    ):
        assert found.at(everywhere).tolist() == wanted.tolist()
        assert (found.flat.tolist(), found.ids.tolist()) == (
            np.flatnonzero(wanted).tolist(),
            wanted[wanted > 0].tolist(),
        )
        assert (len(found), bool(found), found.classes) == (
            np.count_nonzero(wanted),
            wanted.any(),
            sorted({*wanted} - {0}),
        )
        assert len(found.edges) == np.count_nonzero(np.diff(wanted, prepend=0, append=0))
    assert (one.without(other) is one) == (not (a * (a == b)).any())
