import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scenes import load, save, shapes
from scipy import ndimage, stats
from scipy.io import savemat
from sklearn.metrics import normalized_mutual_info_score

from segprop.evaluation.drawing import correct

PHOTO, STROKES, TRUTH = shapes()
EVALUATE = ("evaluate", "-o", "out", "--jobs", 1)


def rows(folder="out"):
    return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def summary():
    return json.loads(Path("out/summary.json").read_text())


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


def test_two_graphs_are_compared_in_one_run(run, dataset):
    methods = ("--method", "eftp", "--method", "flap", "--method", "watershed", "--size", 48)
    ran = run(*EVALUATE, "set", *methods, "--graph", "regions", "--graph", "pixels")
    titles = ["eftp-regions", "eftp-pixels", "flap-regions", "flap-pixels", "watershed"]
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


def test_the_report_in_a_browser(run, dataset, page):
    name = "<img src=x onerror=boom()>"
    for path in list(dataset.glob("*/c.png")):
        path.rename(path.with_stem(name))
    run(*EVALUATE, "set", "--interact", 1)
    page.goto(Path("out/report.html").rename("alone.html").absolute().as_uri())
    worst_first = [row["id"] for row in sorted(rows(), key=lambda row: float(row["nmi"]))]
    assert name in worst_first and page.locator("h3").all_inner_texts() == worst_first
    page.get_by_label("Order").select_option("best first")
    assert page.locator("h3").all_inner_texts() == worst_first[::-1]
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 5
