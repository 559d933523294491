"""The folder's suggestions: their source, their score, and the saved model."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from page_client import Tab
from painter import await_suggestion, choose, download, drag, go_to, settle
from scenes import load, save, shapes

import segprop
from segprop.apps.paint.runs import list_runs

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
PHOTO, MARKS, TRUTH = shapes()
pytestmark = pytest.mark.usefixtures("in_a_folder_of_photos")


def test_the_score_is_what_the_user_corrected_and_accepting_scores_nothing(page, studio):
    save(Path("strokes/a.png"), MARKS)
    studio()
    settle(page)
    page.keyboard.press("Enter")
    await_suggestion(page)
    page.keyboard.press("Enter")
    expect(page.locator("#model")).to_contain_text(
        "how far off it was. Accepted as they came, and so not scored: 1."
    )
    await_suggestion(page)
    page.keyboard.press("1")
    drag(page, (0.15, 0.4), (0.4, 0.4))  # the disc is ground after all
    expect(page.locator("#model")).to_contain_text("Your corrections show")
    percent = int(re.search(r"(\d+)%", page.inner_text("#model"))[1])
    assert percent == pytest.approx(100 * np.sum(TRUTH == 2) / np.sum(TRUTH > 1), abs=4)


def test_the_saved_model_is_the_one_that_suggests(page, studio, run, monkeypatch):
    monkeypatch.setattr("segprop.apps.paint.teaching.MOST_EXAMPLES", 1)
    save(Path("strokes/a.png"), np.array([0, 1, 3, 2], np.uint8)[MARKS])  # it is too old to teach
    save(Path("strokes/b.png"), MARKS)
    studio()
    choose(page, "suggest", "model")
    go_to(page, "c.png")
    expect(page.locator("#model")).not_to_contain_text("Learning")
    await_suggestion(page)
    page.click("#save-model")
    expect(page.locator("#model-saved")).to_contain_text("strokes-export/model.segprop")
    model = segprop.load_model("strokes-export/model.segprop")
    assert model.names[2] == "Background"
    assert run("batch", "set/images", "--model", model.path, "-o", "out", "--jobs", 1).status == 0
    page.keyboard.press("Enter")
    expect(page.locator(".tile b").last).to_have_text("accepted")
    go_to(page, "c.png")
    settle(page)
    assert np.array_equal(load("out/masks/c.png"), download(page))


def copy_series(series, count):
    """Its first pictures, with the strokes of the very first."""
    shutil.rmtree("set/images")
    photos = sorted((series / "images").iterdir())[:count]
    for folder, paths in {
        "set/images": photos,
        "strokes": series.glob(f"scribbles/{photos[0].stem}.*"),
    }.items():
        Path(folder).mkdir()
        for path in paths:
            shutil.copyfile(path, Path(folder, path.name))
    return photos


@pytest.mark.parametrize(
    ("series", "source"), [("fields/vessels", "the painted photos"), ("clips/libby", "the frame before")]
)
def test_suggestions_come_from_the_source_that_predicts_the_finished_photo(
    page, studio, data, series, source
):
    copy_series(data / "series" / series, 2)
    studio()
    settle(page)
    page.keyboard.press("Enter")
    expect(page.locator("#suggestion")).to_contain_text(source)


def test_the_score_is_the_true_error_of_a_suggestion_that_is_corrected_to_the_truth(data):
    series = data / "series/nuclei/small"
    photo = copy_series(series, 2)[1]
    tab = Tab(Path.cwd() / "set/images", Path.cwd() / "strokes")  # the worker may be in another folder
    truth = load(series / f"truth/{photo.stem}.png")
    suggested = tab.mask(photo.name, "suggestion?patient=1")
    tab.edit(photo.name, accept=list_runs(suggested), runs=list_runs(truth))
    error = 1 - np.sum((suggested == 1) & (truth == 1)) / np.sum((suggested == 1) | (truth == 1))
    model = tab.wait_for(lambda folder: folder["model"]["corrected"])["model"]
    assert model["corrected"] == pytest.approx([error], abs=0.01)
