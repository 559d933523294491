import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scenes import dots, glow, iou, load, save, shapes
from scipy import ndimage, stats
from scipy.io import savemat
from sklearn.metrics import jaccard_score, normalized_mutual_info_score

import segprop
from segprop.workflows.evaluation import interaction as interaction
from segprop.workflows.evaluation.drawing import correct
from segprop.workflows.evaluation.statistics import advantage, estimate
from segprop.workflows.evaluation.user import effort

PHOTO, STROKES, TRUTH = shapes()
EVALUATE = ("evaluate", "-o", "out", "--jobs", 1)
TWO_METHODS = ("--method", "eftp", "--method", "lnp")


def rows(folder="out"):
    return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def summary():
    return json.loads(Path("out/summary.json").read_text())


def report():
    return Path("out/report.html").read_text("utf-8")


def test_rows_means_and_paired_differences(run, dataset):
    ran = run(*EVALUATE, "set", "--method", "eftp", "--method", "watershed", "--method", "random-walker")
    assert ran.status == 0 and "random-walker" in ran.out and len(rows()) == 9
    for row in rows():
        mask = load(f"out/masks/{row['method']}/{row['id']}.png")
        nmi = normalized_mutual_info_score(TRUTH.ravel(), mask.ravel(), average_method="geometric")
        assert float(row["nmi"]) == pytest.approx(nmi, abs=1e-6) and (nmi > 0.8 or row["id"] != "a")
    ours, theirs, _ = np.reshape([float(row["nmi"]) for row in rows()], (3, 3)).T
    difference = summary()["differences"]["eftp − watershed"]["nmi"]
    high = stats.ttest_rel(ours, theirs).confidence_interval().high
    assert difference["mean"] + difference["margin"] == pytest.approx(high, abs=1e-4)


def test_methods_are_compared_with_no_network_and_beside_the_default(run, dataset):
    ran = run(*EVALUATE, "set", *TWO_METHODS, "--neighbours", 9)
    scorers = [("eftp", "propagation"), ("lnp", "propagation"), ("segprop", "network")]
    assert [(row["method"], row["scorer"]) for row in rows()] == scorers * 3
    files = "set/images/c.png", "set/scribbles/c.png"
    plain, usual = segprop.segment(*files, method="lnp", neighbours=9, plain=True), segprop.segment(*files)
    assert np.array_equal(load("out/masks/lnp/c.png"), plain.labels)
    assert np.array_equal(load("out/masks/segprop/c.png"), usual.labels)
    for text in (ran.err, report()):
        assert "LNP carries the labels over superpixels, with no network" in text and "The default" in text
    run(*EVALUATE, "set", *TWO_METHODS, "--plain")
    assert {row["scorer"] for row in rows()} == {"propagation"}
    run(*EVALUATE, "set")
    assert {row["scorer"] for row in rows()} == {"network"} and "network scores the picture" in report()


@pytest.mark.parametrize("marks", ["given", "boxes", "clicks"])
def test_no_network_corrects_the_methods_that_are_compared(run, dataset, monkeypatch, marks):
    calls, solve = [], interaction.solve
    monkeypatch.setattr(interaction, "solve", lambda *given: calls.append(given[1:]) or solve(*given))
    assert run(*EVALUATE, "set", *TWO_METHODS, "--marks", marks, "--interact", 2).status == 0
    assert {(options.plain, each.mask is None) for each, options in calls} == {
        (True, True),
        (False, True),
        (False, False),
    }


def test_methods_are_compared_on_what_is_marked_among_many_small_things(run):
    strokes, truth = dots(30)
    for kind, array in (("images", glow(truth).astype(np.uint8)), ("scribbles", strokes), ("truth", truth)):
        save(Path(f"set/{kind}/a.png"), array)
    run(*EVALUATE, "set", *TWO_METHODS)
    assert [row["scorer"] for row in rows()] == ["propagation", "propagation", "learner"]


@pytest.mark.parametrize(
    "flags",
    [
        "--seed 3",
        "--seed-pixels 5 --marks drawn",
        "--unmarked 0 --marks random",
        "--graph pixels --method watershed",
        "--neighbours 3 --method watershed",
        "--find all --method watershed",
        "--find all --graph pixels",
        "--find all --marks boxes",
        "--find all --marks clicks",
    ],
)
def test_an_option_that_would_do_nothing_is_refused_once(run, dataset, flags):
    assert run(*EVALUATE, "set", *flags.split()).refused(flags.split()[0]) and not Path("out").exists()


def test_two_graphs_are_compared_in_one_run(run, dataset):
    methods = ("--method", "eftp", "--method", "flap", "--method", "watershed", "--size", 48)
    ran = run(*EVALUATE, "set", *methods, "--graph", "regions", "--graph", "pixels")
    titles = ["eftp-regions", "eftp-pixels", "flap-regions", "flap-pixels", "watershed", "segprop"]
    assert [row["method"] for row in rows()] == titles * 3 and "flap-regions - flap-pixels" in ran.out
    assert [row["graph"] for row in rows()[:5]] == ["regions", "pixels", "regions", "pixels", ""]
    alone = {}
    for graph in ("regions", "pixels"):
        run(*EVALUATE, "set", *methods, "--graph", graph, "-o", graph)
        assert "graph" not in rows(graph)[0]
        assert np.array_equal(load(f"{graph}/masks/flap/c.png"), load(f"out/masks/flap-{graph}/c.png"))
        alone[graph] = np.mean([float(row["nmi"]) for row in rows(graph) if row["method"] == "flap"])
    difference = summary()["differences"]["flap-regions − flap-pixels"]["nmi"]["mean"]
    assert abs(difference) > 1e-4 and difference == pytest.approx(
        alone["regions"] - alone["pixels"], abs=1e-5
    )


@pytest.mark.parametrize("root", ["BSR", "BSR/BSDS500", "BSR/BSDS500/data"])
def test_the_bsds_layout(run, tmp_path, root):
    data = tmp_path / "BSR/BSDS500/data"
    save(data / "images/val/7.jpg", PHOTO, quality=95).with_name("Thumbs.db").write_text("stray")
    (data / "groundTruth/val").mkdir(parents=True)
    finer = np.where(np.arange(160) > 80, TRUTH + 3, TRUTH)
    cells = np.array([[{"Segmentation": each} for each in (finer, TRUTH, TRUTH * 0 + 1)]])
    savemat(data / "groundTruth/val/7.mat", {"groundTruth": cells})

    assert run(*EVALUATE, root, "--size", 100).status == 0
    (row,) = rows()
    assert float(row["ri"]) > 0.97 > float(row["pri"]) and load("out/strokes/7.png").shape == (100, 100)
    assert "made from the truth" in summary()["strokes"] and "coarsest" in summary()["truth"]
    assert run(*EVALUATE, root, "--split", "test").refused("test", "val")


def test_random_seed_pixels_do_not_depend_on_the_jobs(run, dataset):
    run(*EVALUATE, "set", "--repeats", 3, "--seed-pixels", 5)
    run(*EVALUATE, "set", "--repeats", 3, "--seed-pixels", 5, "--jobs", 2, "-o", "two")
    assert rows() == rows("two") and float(rows()[2]["nmi_sd"]) > 0
    assert np.bincount(load("out/strokes/a.png").ravel())[1:].tolist() == [5, 5, 5]


def test_a_bad_case_is_left_out_and_named(run, dataset):
    (dataset / "truth/b.png").unlink()
    assert run(*EVALUATE, "set").status == 1
    assert [row["id"] for row in rows()] == ["a", "c"] and list(summary()["failures"]) == ["b"]


def test_drawn_strokes_are_seeded_thin_and_true(run, tmp_path):
    truth = save(tmp_path / "t.png", TRUTH)
    for name, seed in (("a.png", 0), ("b.png", 0), ("c.png", 1)):
        assert run("scribble", truth, "-o", name, "--seed", seed).status == 0
    strokes = load("a.png")
    assert (strokes == load("b.png")).all() and (strokes != load("c.png")).any()
    assert (strokes == TRUTH)[strokes > 0].all() and ndimage.distance_transform_edt(strokes).max() < 3
    for label in (1, 2, 3):
        assert ndimage.label(strokes == label, np.ones((3, 3)))[1] == 1 and (strokes == label).sum() > 60
    assert run("scribble", truth, "-o", truth).refused("also an input")


def test_the_simulated_user_marks_the_largest_error():
    labels = np.where(TRUTH == 3, 1, TRUTH)
    labels[:9, :9] = 2
    added = correct(STROKES * 0, labels, TRUTH, np.random.default_rng(0))
    assert set(TRUTH[added > 0]) == set(added[added > 0]) == {3}


def test_the_simulated_user_reaches_the_target(run, dataset):
    save(dataset / "scribbles/a.png", STROKES * (STROKES != 3))
    run(*EVALUATE, "set", "--interact", 2, "--object", 3)
    assert [row["added_strokes"] for row in rows()[:2]] == ["1", "0"]
    curve = summary()["interaction"]["eftp"]["iou"]
    assert len(curve) == 3 and curve[0] < 0.7 < 0.9 < curve[2]


def test_every_pair_is_compared(run, dataset):
    run(*EVALUATE, "set", "--method", "eftp", "--method", "watershed", "--method", "random-walker")
    pairs = ["eftp − watershed", "eftp − random-walker", "watershed − random-walker"]
    assert list(summary()["differences"]) == pairs


@pytest.mark.parametrize("shift", [-0.3, -0.05, 0, 0.05, 0.3])
def test_a_difference_is_clear_where_a_paired_t_test_finds_one(shift):
    differences = np.random.default_rng(0).normal(shift, 0.2, 12)
    expected = np.sign(shift) * (stats.ttest_1samp(differences, 0).pvalue < 0.05)
    assert advantage(estimate(differences), "nmi") == expected == -advantage(estimate(differences), "voi")
    assert advantage(estimate([shift]), "nmi") == advantage(estimate([1e-16] * 3), "nmi") == 0


def test_a_capped_count_is_a_lower_bound_everywhere(run, dataset):
    save(dataset / "images/c.png", PHOTO * 0)
    ran = run(*EVALUATE, "set", "--interact", 1, "--method", "watershed")
    assert [row["reached"] for row in rows()] == ["True", "True", "False"]
    assert rows()[2]["added_strokes"] == "" and rows()[2]["added_strokes_at_least"] == "1"
    mean = np.mean([int(row["added_strokes_at_least"]) for row in rows()])
    effort = summary()["interaction"]["watershed"]
    assert effort["lower_bound"] and effort["added_strokes"]["mean"] == pytest.approx(mean)
    assert f"at least {mean:.3f} (67%" in ran.out and f"at least {mean:.3f}<" in report()
    assert "one draw" in ran.err and "one draw" in report()

    save(dataset / "images/c.png", PHOTO)
    assert "at least" not in run(*EVALUATE, "set", "--interact", 1, "--method", "watershed").out
    assert not summary()["interaction"]["watershed"]["lower_bound"]


def test_the_two_ious_are_named_apart(run, dataset):
    save(dataset / "scribbles/a.png", STROKES * (STROKES != 3))
    ran = run(*EVALUATE, "set", "--interact", 1)
    assert all(name in ran.out and name in report() for name in ("Mean IoU", "Stroked-class IoU"))
    assert ">IoU<" not in report() and "--object" not in report()
    ious = [iou(load("out/masks/eftp/a.png"), TRUTH, label) for label in (1, 2, 3)]
    assert float(rows()[0]["iou"]) == pytest.approx(np.mean(ious), abs=1e-5)
    assert float(rows()[0]["followed_iou"]) == pytest.approx(np.mean(ious[:2]), abs=1e-5)
    assert "Class 2 IoU" in run(*EVALUATE, "set", "--interact", 1, "--object", 2).out
    assert "--object 2" in report() and "Stroked-class" not in report()


@pytest.mark.parametrize(("white", "object_stroke", "chosen"), [(255, 1, 255), (255, 2, 2), (1, 2, 1)])
def test_black_and_white_truth_with_numbered_strokes(run, tmp_path, white, object_stroke, chosen):
    save(tmp_path / "set/images/a.png", PHOTO)
    save(tmp_path / "set/truth/a.png", np.uint8(white * (TRUTH > 1)))
    numbers = np.uint8([0, 3 - object_stroke, object_stroke, 0])  # the box is left to the simulated user
    save(tmp_path / "set/scribbles/a.png", numbers[STROKES])
    assert run(*EVALUATE, "set", "--interact", 2, "--object", chosen, "--find", "marked").status == 0
    curve = summary()["interaction"]["eftp"]["iou"]
    first = iou(load("out/masks/eftp/a.png") == object_stroke, TRUTH > 1)
    assert curve[0] == pytest.approx(first) and first < 0.7 < 0.9 < curve[2]
    assert "scoring every pixel" in report() and "leaving out" not in report()


def test_what_is_left_out_is_said_file_by_file(run, dataset):
    for name in "abc":
        save(dataset / f"truth/{name}.png", np.pad(shapes()[2][1:], ((1, 0), (0, 0))))
    save(dataset / "truth/b.png", np.uint8(255 * (TRUTH > 1)))
    ran = run(*EVALUATE, "set", "--method", "watershed")
    assert ran.status == 0
    assert summary()["truth"].endswith("value 0 in 2 of them and scoring every pixel in 1 of them")
    ran = run(*EVALUATE, "set", "--method", "watershed", "--interact", 1)
    assert "b: the strokes with id 3 lie on no true class" in ran.err and list(summary()["failures"]) == ["b"]


@pytest.mark.parametrize("absolute", [True, False])
def test_the_page_names_no_folder_above_the_data(run, dataset, tmp_path, absolute):
    (tmp_path / "my private\tfiles").mkdir()
    moved = dataset.rename(tmp_path / "my private\tfiles/set")
    (moved / "truth/b.png").write_text("damaged")
    (moved / "scribbles/c.png").unlink()
    assert run(*EVALUATE, moved if absolute else moved.relative_to(tmp_path)).status == 1
    assert "private" not in report() and tmp_path.name not in report()
    assert "<li>truth/b.png: " in report() and "<li>images/c.png: " in report()


def test_a_run_in_which_every_photo_fails_still_has_a_page(run, dataset):
    assert run(*EVALUATE, "set", "--interact", 1, "--object", 9).status == 1
    assert report().count("no id 9") == 3 and "Gallery" not in report()


@pytest.mark.parametrize("marks", ["given", "boxes", "clicks"])
def test_the_simulated_user_corrects_the_last_result(run, dataset, monkeypatch, marks):
    calls, solve = [], interaction.solve

    def spy(prepared, annotations, options):
        calls.append((annotations.mask, solve(prepared, annotations, options)))
        return calls[-1][1]

    for path in dataset.glob("*/[ab].png"):
        path.unlink()
    save(dataset / "truth/c.png", np.roll(load(dataset / "truth/c.png"), 9, axis=1))
    monkeypatch.setattr(interaction, "solve", spy)
    ran = run("evaluate", dataset, "-o", "out", "--marks", marks, "--interact", 3, "--jobs", 1)
    assert [mask is None for mask, _ in calls[-3:]] == [marks == "clicks", False, False]
    assert np.array_equal(calls[-1][0], calls[-2][1].numbers)
    assert "of corrections harm" in ran.out and ("the first included" in ran.out) == (marks == "clicks")
    assert "Corrections that harm" in Path("out/report.html").read_text()


def test_a_correction_harms_if_the_iou_falls_by_more_than_two_points():
    assert effort([0.8, 0.79, 0.7, 0.9, 0.95], "stroke")["harmful"] == 0.25
    assert effort([0, 0.8, 0.7, 0.9], "click", first=1)["harmful"] == 0.5


@pytest.mark.parametrize("coding", ["ids", "black and white", "numbers"])
def test_a_model_is_scored_by_class_and_by_object(run, coding):
    photos, truths = [], [dots(count)[1] for count in (12, 9)]
    for name, truth in zip("ab", truths, strict=True):
        photos.append(save(Path(f"set/images/{name}.png"), glow(truth).astype(np.uint8)))
        truth[:2, :2] = 1  # which nothing shows
        numbers = ndimage.label(truth == 1)[0].astype(np.uint16)
        coded = {"ids": truth, "black and white": truth == 1, "numbers": numbers}[coding]
        save(Path(f"set/truth/{name}.png"), coded)
        if coding != "numbers":
            save(Path(f"set/objects/{name}.png"), numbers)
    (model := segprop.learn(photos[:1], [dots(12)[1]])).save("m.segprop")
    ran = run("evaluate", "set", "--model", "m.segprop", "-o", "out", "--interact", 1, "--jobs", 1)
    pooled = json.loads(Path("out/summary.json").read_text())["pooled"]["eftp"]
    found = np.ravel([model.segment(photo).labels for photo in photos])
    expected = jaccard_score(np.ravel(truths), found, average=None)
    assert list(pooled["class_iou"].values()) == pytest.approx(expected) and "IoU of class 1" in ran.out
    assert (pooled["object_f1"], pooled["count_error"]) == pytest.approx((2 * 21 / 44, 2 / 23))
    assert run("evaluate", "set", "--model", "m.segprop", "-o", "out", "--marks", "drawn").refused("--model")
