"""The report of `segprop evaluate`, in a real browser."""

import csv
import io
import json
from base64 import b64decode

import numpy as np
import pytest
from scenes import load, save, shapes

from segprop.apps.cli.main import main
from segprop.core.annotations import Annotations
from segprop.workflows.evaluation.report import gallery
from segprop.workflows.evaluation.report.panels import VERDICTS, Panels

expect = pytest.importorskip("playwright.sync_api").expect
HOSTILE = "<img src=x onerror=boom()>'\"&amp;" + "w" * 60
METHODS = ["eftp", "watershed", "random-walker"]
_, STROKES, TRUTH = shapes(60, 80)


def evaluate(root, noises, *flags):
    """The first photo's box has no stroke, and a corner of every truth is unknown."""
    truth = TRUTH.copy()
    truth[:10, :10] = 0
    for seed, (name, noise) in enumerate(noises.items()):
        strokes = STROKES if seed else STROKES * (STROKES != 3)
        arrays = {"images": shapes(60, 80, noise, seed)[0], "scribbles": strokes, "truth": truth}
        for folder, array in arrays.items():
            save(root / "set" / folder / f"{name}.png", array)
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", str(root / "set"), "-o", str(root / "out"), "--jobs=1", *flags])
    return root / "out"


@pytest.fixture(scope="module")
def out(browser, tmp_path_factory):
    noises = {"a": 30, "b": 70, HOSTILE: 35, "d": 150, "e": 45}
    flags = [f"--method={name}" for name in METHODS]
    return evaluate(tmp_path_factory.mktemp("report"), noises, "--interact=2", *flags)


@pytest.fixture
def report(page, out, tmp_path):
    """Opened away from its folder."""
    (tmp_path / "alone.html").write_bytes((out / "report.html").read_bytes())
    page.goto((tmp_path / "alone.html").as_uri())
    return page


def column(out, method, key):
    rows = csv.DictReader((out / "results.csv").read_text().splitlines())
    return {row["id"]: row[key] for row in rows if row["method"] == method}


def worst_first(out, method, key):
    values = column(out, method, key)
    return sorted(values, key=lambda name: float(values[name]) * (-1 if key == "voi" else 1))


def sort(page, score, method, order="worst first"):
    for menu, choice in (("Score", score), ("Method", method), ("Order", order)):
        page.get_by_label(menu, exact=True).select_option(choice)
    return page.locator("#gallery h3").all_inner_texts()


def layer(address):
    return load(io.BytesIO(b64decode(address.partition(",")[2])))


def test_an_entry_shows_photo_truth_result_and_wrong_pixels(report, out):
    entry = report.locator("article", has=report.get_by_role("heading", name="a", exact=True))
    assert entry.locator("img").count() == 2 + 2 * len(METHODS)
    assert report.evaluate("[...document.images].every(each => each.naturalWidth && /^data:/.test(each.src))")
    truth, mask = load(out.parent / "set/truth/a.png"), load(out / "masks/watershed/a.png")
    wrong = (mask != truth) & (truth > 0)
    shown = layer(entry.get_by_alt_text("wrong pixels of watershed").get_attribute("src"))
    for verdict, where in {
        "wrong": wrong & (truth < 3),
        "unmarked": truth == 3,
        "unscored": truth == 0,
    }.items():
        assert np.array_equal((shown == VERDICTS[verdict]).all(-1), where)
    expect(entry.locator(".method").nth(1)).to_contain_text(f"{wrong.sum() / (truth > 0).sum():.1%}")
    true, found = (
        layer(entry.get_by_alt_text(alt).get_attribute("src")) for alt in ("truth", "result of eftp")
    )
    assert (true[18, 24] == found[18, 24]).all() and (true[48, 60] != found[48, 60]).any()
    photo = entry.get_by_alt_text("The photo").evaluate("each => getComputedStyle(each).backgroundImage")
    error = layer(photo[:-2]).astype(int) - load(out.parent / "set/images/a.png")
    assert all(np.abs(error[truth == label].mean(0)).max() < 8 for label in (1, 2, 3))


def test_a_click_enlarges_and_escape_returns(report):
    small = report.locator("#gallery img").nth(3)
    small.click()
    large = report.locator("dialog img").nth(3)
    expect(large).to_be_in_viewport(ratio=0.9)
    assert large.get_attribute("src") == small.get_attribute("src")
    assert large.bounding_box()["width"] > 1.9 * small.bounding_box()["width"]
    report.keyboard.press("Escape")
    expect(report.locator("dialog")).to_be_hidden()
    report.keyboard.press("Enter")
    report.get_by_role("button", name="Close").click()
    expect(report.locator("dialog")).to_be_hidden()


def test_captions_show_the_score_that_sorts(report, out):
    assert report.locator("h3").all_inner_texts() == worst_first(out, "eftp", "nmi")
    names = sort(report, "VOI", "watershed")
    assert HOSTILE in names and names == worst_first(out, "watershed", "voi")
    values = column(out, "watershed", "voi")
    captions = report.locator(".score").all_inner_texts()[1::3]
    assert captions == [f"VOI {float(values[name]):.3f}" for name in names]


def test_strokes_needed_can_be_sorted_by(report, out):
    names, needed = sort(report, "Strokes needed", "watershed"), column(out, "watershed", "added_strokes")
    counts = [int(needed[name] or 3) for name in names]
    assert counts == sorted(counts, reverse=True) and (counts[0], counts[-1]) == (3, 0)
    captions = report.locator(".score").all_inner_texts()[1::3]
    assert captions[0].startswith("over 2 strokes") and captions[-1].startswith("0 strokes")


def test_after_back_the_order_matches_the_menus(report):
    names = sort(report, "Mean Dice", "watershed", "best first")
    report.goto("about:blank")
    report.go_back()
    expect(report.get_by_label("Order")).to_have_value("-1")
    expect(report.locator("h3")).to_have_text(names)
    expect(report.locator(".score").first).to_contain_text("Dice")


@pytest.mark.parametrize("limit", [("MOST_PHOTOS", 9), ("MOST_BYTES", 1)])
def test_a_cut_gallery_keeps_both_ends_of_every_order(page, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(gallery, *limit)
    out = evaluate(tmp_path, {f"p{at}": 20 + 9 * at for at in range(16)}, "--method=watershed")
    page.goto((out / "report.html").as_uri())
    for key in ("nmi", "boundary_f", "voi"):
        worst, *_, best = worst_first(out, "watershed", key)
        names = sort(page, key, "watershed", "best first")
        assert (names[0], names[-1]) == (best, worst) and len(names) <= 9
        expect(page.locator(".place").last).to_have_text("16 of 16")
    expect(page.locator("body")).to_contain_text(f"{len(names)} of the 16 images")


def test_clear_differences_are_marked_and_scores_spelt_out(report, out):
    differences = json.loads((out / "summary.json").read_text())["differences"]
    clear = [abs(each["mean"]) > each["margin"] for pair in differences.values() for each in pair.values()]
    cells = report.locator("table").nth(1).locator("td").all_inner_texts()
    assert [cell[0] in "▲▼" for cell in cells] == clear and 0 < sum(clear) < len(clear)
    for words in ("Probabilistic Rand index", "Variation of information", "Normalised mutual information"):
        expect(report.get_by_text(words)).to_be_visible()


def test_on_a_phone(report):
    report.set_viewport_size({"width": 390, "height": 800})
    assert report.evaluate("document.documentElement.scrollWidth") == 390
    harm = report.locator("#effort td").last.bounding_box()
    assert harm["x"] + harm["width"] <= 390
    for table in report.locator(".wide").all():
        table.evaluate("each => each.scrollLeft = 9999")
        name, last = (table.locator("tr").last.locator(cell).last.bounding_box() for cell in ("th", "td"))
        assert (
            name["x"] >= 0 and name["x"] + name["width"] <= last["x"] + 1 < last["x"] + last["width"] <= 390
        )
    for plot in report.locator(".plot").all():
        assert plot.locator("img").evaluate("each => each.width / each.naturalWidth") > 0.9
        assert plot.locator("span").all_inner_texts() == METHODS
    report.locator("article", has_text="onerror").locator("img").first.tap()
    assert report.locator("dialog").evaluate("each => each.scrollWidth <= each.clientWidth")
    assert report.locator("dialog img").first.bounding_box()["width"] > 340


@pytest.mark.parametrize("shape", [(1500, 2000), (2, 3000)])
def test_single_marked_pixels_survive_shrinking(shape):
    marks, truth = np.zeros(shape, np.uint8), np.ones(shape, np.uint8)
    marks[0, 0], marks[-1, -1] = 1, 2
    strokes = Annotations.from_ids(marks)
    panels = Panels(np.zeros((*shape, 3), np.uint8), strokes, truth, np.array([0, 1, 0]))
    shown = layer(json.loads(panels.encode({"any": truth}))["strokes"])
    assert shown.shape[1] == 512 and [tuple(shown[at, at, :3]) for at in (0, -1)] == strokes.colours
