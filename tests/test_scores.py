import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scenes import load, save, shapes
from scipy import ndimage
from scipy.io import loadmat
from skimage.metrics import variation_of_information
from sklearn import metrics

import segprop
from segprop.analysis.scores import score, score_bsds
from segprop.io.truth import read_truth
from segprop.workflows.evaluation.baselines import random_walker

LABELS = arrays(np.uint8, (6, 7), elements=st.integers(1, 4))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(LABELS, LABELS, arrays(bool, (6, 7)))
def test_scores_agree_with_scikit_learn_and_scikit_image(mask, truth, known):
    known[0, :4], truth[0, :4] = True, [1, 2, 3, 4]
    ours = score(mask, [truth * known], ignore=0, by_id=True)
    pair = truth[known], mask[known]
    theirs = {
        "nmi": metrics.normalized_mutual_info_score(*pair, average_method="geometric"),
        "ri": metrics.rand_score(*pair),
        "ari": metrics.adjusted_rand_score(*pair),
        "iou": metrics.jaccard_score(*pair, average="macro"),
        "dice": metrics.f1_score(*pair, average="macro"),
        "voi": variation_of_information(*pair).sum(),
    }
    for name, peer in (("iou", metrics.jaccard_score), ("dice", metrics.f1_score)):
        theirs |= {f"{name}_{key}": own for key, own in enumerate(peer(*pair, average=None), 1)}
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (2, 1), (3, 0)])
def test_boundary_f_forgives_shifts_within_its_tolerance(shift, expected):
    columns = np.indices((200, 200))[1]  # the tolerance is 2.1 pixels
    assert score(1 + (columns > 90 + shift), [1 + (columns > 90)], 0, True)["boundary_f"] == expected


def test_boundary_f_counts_a_spurious_outline():
    columns = np.indices((200, 200))[1]
    found = score(1 + (columns > 90) + (columns > 150), [1 + (columns > 90)], 0, True)
    assert found["boundary_f"] == pytest.approx(2 / 3)


def test_berkeleys_figures(data):
    published = [
        [0.826926, 1.54088, 0.620023],
        [0.773675, 1.36877, 0.654023],
        [0.692759, 1.53766, 0.603416],
        [0.701272, 1.49998, 0.610002],
        [0.611295, 1.76344, 0.531197],
    ]
    found, areas = [], []
    for path in (data / "bsds-reference/segs").glob("*.mat"):
        humans = read_truth(data / "bsds-reference/groundTruth" / path.name).segmentations
        found.append([list(score_bsds(mask, humans, None).values()) for mask in loadmat(path)["segs"][0]])
        areas.append(np.size(humans))
    ours = np.mean(found, axis=0)
    ours[:, 2] = np.average(found, axis=0, weights=areas)[:, 2]  # Berkeley pools covering over all regions
    np.testing.assert_allclose(ours, published, atol=1e-5)


def test_another_tools_colours_and_a_black_and_white_truth(run, tmp_path):
    disc = shapes()[2] == 2
    mask = save(tmp_path / "m.png", np.uint8([[9, 0, 200], [0, 80, 0]])[np.roll(disc, 5) * 1])
    found = json.loads(run("score", mask, save(tmp_path / "t.png", disc), "--json").out)
    assert found["iou"] == pytest.approx(
        metrics.jaccard_score(disc.ravel(), np.roll(disc, 5).ravel(), average="macro")
    )
    assert run("score", mask, save(tmp_path / "u.png", disc[1:])).refused("u.png", "160×119")
    assert run("score", mask, save(tmp_path / "v.jpg", shapes()[2] * 40)).refused("v.jpg", "lossy")


ROWS, COLUMNS = np.indices((120, 160))
RADIUS = np.hypot(ROWS - 60, COLUMNS - 100)
DISC, BAND = RADIUS < 30, abs(RADIUS - 30) < 2
GREEDY = 2 - (DISC | (COLUMNS < 50)).astype(np.uint8)


def with_voc_colours(ids):
    picture = Image.fromarray(ids.astype(np.uint8))
    picture.putpalette([0, 0, 0, *[128, 0, 0] * 14, *[192, 128, 128] * 240, 224, 224, 192])
    return picture


@pytest.mark.parametrize(
    ("truth", "known"),
    [
        (with_voc_colours(np.where(BAND, 255, 15 * DISC)), ~BAND),
        (with_voc_colours(np.where(BAND, 255, DISC)).convert("RGB"), ~BAND),
        (np.where(BAND, 255, 20 * DISC), ~BAND),
        (np.where(BAND, 128, 255 * DISC), ~BAND),
        (np.where(BAND, 0, 2 - DISC), ~BAND),
        (255 * DISC, RADIUS >= 0),
    ],
)
def test_each_coding_scores_its_background_and_not_its_void(truth, known):
    expected = metrics.jaccard_score(DISC[known], GREEDY[known] == 1, average="macro")
    assert segprop.score(GREEDY, truth)["iou"] == pytest.approx(expected) and expected < 0.5


@pytest.mark.parametrize("name", ["t.png", "t.jpg", "t.gif"])
@pytest.mark.parametrize("blur", [0.5, 2])
def test_a_soft_edge_is_cut_at_half(tmp_path, name, blur):
    soft = save(tmp_path / name, ndimage.gaussian_filter(255.0 * DISC, blur).round().astype(np.uint8))
    assert segprop.score(2 - DISC, soft)["iou"] > 0.99 and segprop.score(soft, 2 - DISC)["iou"] > 0.99


@pytest.mark.parametrize(
    ("truth", "value"), [(DISC + 2 * (COLUMNS < 20), 0), (np.select([RADIUS < 15, DISC], [255, 128]), 128)]
)
def test_an_ambiguous_coding_names_the_flag(run, tmp_path, truth, value):
    given = "score", save(tmp_path / "m.png", GREEDY), save(tmp_path / "t.png", truth.astype(np.uint8))
    assert run(*given).refused("t.png", f"--ignore {value}", "--ignore none")
    assert run(*given, "--ignore", value).out != run(*given, "--ignore", "none").out != ""


def test_a_class_has_its_own_scores_and_what_is_left_out_is_said(run, tmp_path):
    truth = np.where(COLUMNS < 16, 0, 2 - DISC).astype(np.uint8)
    given = save(tmp_path / "m/a.png", GREEDY), save(tmp_path / "t/a.png", truth)
    dice = metrics.f1_score(truth[truth > 0], GREEDY[truth > 0])
    photo = save(tmp_path / "p.png", 99 * GREEDY)
    for command in (
        ("score", *given),
        ("score", "m", "t"),
        ("segment", photo, "--mask", given[0], "--truth", given[1]),
    ):
        ran, found = run(*command), json.loads(run(*command, "--json").out)
        assert f"Dice of 1     {dice:.4f}" in ran.out and "Mean Dice" in ran.out
        assert "leave out 10% of the pixels, where the truth is 0" in ran.err
        assert (found["dice_1"], found["left_out_0"]) == pytest.approx((dice, 0.1))
    assert segprop.score(*given) == json.loads(run("score", *given, "--json").out)
    assert "leave out" not in run("score", *given, "--ignore", "none").err

    # A picture that lacks a class has no say in that class's mean.
    (
        save(tmp_path / "m/b.png", 2 + DISC.astype(np.uint8)),
        save(tmp_path / "t/b.png", 2 + DISC.astype(np.uint8)),
    )
    found = json.loads(run("score", "m", "t", "--json").out)
    assert (found["dice_1"], found["dice_3"], found["left_out_0"]) == pytest.approx((dice, 1, 0.05))


def test_the_benchmarks_leave_out_0(data):
    for path in [*data.glob("objects/truth/*"), *data.glob("series/streets/*/truth/*")]:
        assert read_truth(path).ignore == 0, path


def test_the_random_walker_keeps_ids_with_gaps():
    photo, strokes, _ = shapes()
    ids = np.uint8([0, 2, 5, 9])
    assert np.array_equal(random_walker(photo, ids[strokes]), ids[random_walker(photo, strokes)])


def squares(*lefts):
    numbers = np.zeros((20, 120), np.uint16)
    for number, left in enumerate(lefts, 1):
        numbers[5:15, left : left + 10] = number
    return numbers


@pytest.mark.parametrize("coding", [lambda each: each, lambda each: 2 - (each > 0).astype(np.uint8)])
def test_two_folders_give_iou_by_class_and_object_f1(run, tmp_path, coding):
    truths = squares(*range(0, 105, 15)), squares(0, 30)
    # One is missed, one lies too far off, and two are false.
    masks = squares(*range(0, 90, 15), 108), squares(2, 34, 60)
    for name, mask, truth in zip("ab", masks, truths, strict=True):
        save(tmp_path / f"m/{name}_mask.png", coding(mask))
        save(tmp_path / f"t/{name}.png", truth)
    save(tmp_path / "t/c.png", truths[1])
    ran = run("score", "m", "t", "--json")
    found = json.loads(ran.out)
    assert (found["object_f1"], found["count_error"]) == pytest.approx((2 * 7 / 19, 1 / 9))
    assert found["class_iou"]["1"] == pytest.approx(740 / 1160) and "1 file(s)" in ran.err
    assert "Object F1" in run("score", "m", "t").out and run("score", "m", ".").refused("no mask has")


def test_a_cropped_and_flipped_mask_meets_its_truth_in_space(run):
    itk = pytest.importorskip("SimpleITK")
    truth = np.zeros((8, 20, 30), np.uint8)
    truth[2:5, 3:9, 4:12], truth[2:5, 10:12, 4:9] = 1, 2
    itk.WriteImage(image := itk.GetImageFromArray(truth), "t.nii.gz")
    itk.WriteImage(itk.DICOMOrient(image[4:12, 3:12, 2:5], "RAI"), "m.nrrd")
    for pair in (("m.nrrd", "t.nii.gz"), ("t.nii.gz", "m.nrrd")):
        assert json.loads(run("score", *pair, "--json").out)["iou"] == 1


def test_evaluate_gives_each_class_its_own_scores(run, dataset):
    truth = np.roll(shapes()[2], 9)
    truth[:12] = 0
    truths = {"a": truth, "b": np.minimum(truth, 2), "c": truth}
    for name, own in truths.items():
        save(dataset / f"truth/{name}.png", own)
    ran = run("evaluate", "set", "-o", "out", "--method", "watershed", "--jobs", 1)
    rows = {row["id"]: row for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())}
    masks = (load(f"out/masks/watershed/{name}.png")[12:].ravel() for name in "ac")
    dices = [metrics.f1_score(truth[12:].ravel(), mask, average=None)[2] for mask in masks]
    assert [float(rows[name]["dice_3"]) for name in "ac"] == pytest.approx(dices, abs=1e-5)
    assert rows["b"]["dice_3"] == "" and "leaving out the value 0" in ran.err
    for text in (ran.out, Path("out/report.html").read_text("utf-8")):
        assert re.search(f"Dice of 3.*{np.mean(dices):.3f}", text) and "Mean IoU" in text
