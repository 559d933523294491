"""Labelling a whole folder in a real browser: tools, classes, suggestions, the strip and the export."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from painter import await_suggestion, choose, download, drag, export, go_to, settle, shown
from scenes import load, save, shapes

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
PHOTO, MARKS, TRUTH = shapes()
AROUND_DISC, AROUND_BOX = [(0.1, 0.2), (0.5, 0.6)], [(0.62, 0.35), (0.88, 0.85)]
pytestmark = pytest.mark.usefixtures("in_a_folder_of_photos")


def batch(run):
    run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--jobs", 1)
    return {path.stem: load(path) for path in Path("out/masks").iterdir()}


def test_boxes_and_clicks_give_objects_that_batch_and_the_export_repeat(page, studio, run):
    studio()
    page.keyboard.press("x")
    drag(page, *AROUND_DISC)
    drag(page, *AROUND_BOX)
    expect(page.locator("#counts")).to_contain_text("Object: 2")
    masks = {"a": download(page)}
    assert np.mean((masks["a"] == 1) == (TRUTH > 1)) > 0.97
    page.keyboard.press("e")
    drag(page, (0.55, 0.6), (0.7, 0.6))
    expect(page.locator("#counts")).to_contain_text("Object: 1")
    page.keyboard.press("z")
    expect(page.locator("#counts")).to_contain_text("Object: 2")
    choose(page, "suggest", "off")
    go_to(page, "b.png")
    page.keyboard.press("c")
    drag(page, (0.3, 0.4))
    settle(page)
    masks["b"] = download(page)
    assert masks["b"][[48, 110], [48, 80]].tolist() == [1, 2]
    np.testing.assert_equal(batch(run), masks)

    assert len(next(export(page, "yolo").rglob("a.txt")).read_text().splitlines()) == 2
    expect(page.locator("#exported")).to_contain_text("Exported 2 of 3")
    coco = json.loads((export(page, "coco") / "coco.json").read_text())
    assert [each["image_id"] for each in coco["annotations"]][:2] == [coco["images"][0]["id"]] * 2


def test_the_method_and_what_to_find_reach_batch(page, studio, run):
    save(Path("set/images/a.png"), shapes(noise=60)[0])
    save(Path("strokes/a.png"), MARKS)
    studio()
    settle(page)
    masks = [download(page)]
    for name, value in (("method", "lnp"), ("find", "all")):
        choose(page, name, value)
        masks.append(download(page))
        assert not np.array_equal(*masks[-2:])
        assert np.array_equal(batch(run)["a"], masks[-1])
    run("segment", "set/images/a.png", "--scribbles", "strokes/a.png", "--method", "eftp", "--find", "auto")
    assert np.array_equal(load("a_mask.png"), masks[0])
    expect(page.locator("#features option")).to_have_text(["colour", "dinov2", "sam"])


def test_merging_and_deleting_hold_on_every_photo_and_free_no_id(page, studio, run):
    for name in "ab":
        save(Path(f"strokes/{name}.png"), MARKS)
    studio()
    settle(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator(".name").nth(2).click()
    page.select_option("#merge", "2")
    expect(page.locator(".name")).to_have_count(2)
    page.get_by_label("Count Background").check()
    expect(page.locator("#counts")).to_contain_text("Background: 2")
    assert np.mean(batch(run)["b"] == TRUTH.clip(1, 2)) > 0.99
    assert load("out/objects/b.png").max() == 2
    page.click("#delete")
    expect(page.locator(".tile b")).to_have_text(["started", "started", "empty"])
    expect(page.locator("#advice")).to_contain_text("another class")  # the photo has been read again
    assert shown(page, (0.75, 0.6), "strokes")[3] == 0
    page.keyboard.press("a")
    expect(page.locator("li").last).to_have_attribute("data-id", "4")


def test_suggestions_are_accepted_corrected_and_declined(page, studio, run):
    save(Path("set/images/b.png"), PHOTO[::-1, ::-1])
    save(Path("set/images/c.png"), np.roll(PHOTO[::-1, ::-1], 3, axis=1))
    save(Path("set/images/d.png"), shapes(noise=50)[0])
    save(Path("strokes/a.png"), MARKS)
    studio()
    settle(page)
    page.keyboard.press("Enter")
    expect(page.locator("#suggestion")).to_contain_text("from the painted photos")
    expect(page.locator(".tile b")).to_have_text(["painted", "suggested", "suggested", "suggested"])
    assert not Path("strokes/b.png").exists()
    page.keyboard.press("l")
    expect(page.locator("#name")).to_have_text("d.png")
    await_suggestion(page)
    page.keyboard.press("d")
    expect(page.locator("#advice")).to_be_visible()
    assert shown(page, (0.3, 0.4))[3] == 0

    go_to(page, "b.png")
    await_suggestion(page)
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("c.png")
    expect(page.locator("#suggestion")).to_contain_text("from the painted photos")  # which makes no mistake
    choose(page, "suggest", "frame")
    expect(page.locator("#suggestion")).to_contain_text("from the frame before")
    page.keyboard.press("1")
    drag(page, (0.6, 0.6), (0.85, 0.6))  # the disc is ground after all
    settle(page)
    corrected, truth = download(page), TRUTH[::-1, ::-1]
    assert np.mean(corrected == np.roll(np.where(truth == 2, 1, truth), 3, axis=1)) > 0.99
    expect(page.locator(".tile b")).to_have_text(["painted", "accepted", "accepted", "declined"])
    masks = batch(run)
    assert np.mean(masks["b"] == truth) > 0.99 and "d" not in masks
    assert np.array_equal(masks["c"], corrected)
    assert np.array_equal(load(export(page, "masks") / "masks/c.png"), corrected)
    page.keyboard.press("z")
    expect(page.locator("#suggestion")).to_be_visible()


def test_a_suggestion_may_hold_a_class_of_a_photo_that_was_never_opened(page, studio):
    save(Path("strokes/c.png"), MARKS)
    studio()
    await_suggestion(page)
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_have_text("Saved")
    expect(page.locator(".tile b").first).to_have_text("accepted")
    expect(page.locator(".name")).to_have_count(3)


def test_the_strip_of_5000_photos_holds_only_those_in_sight(page, studio):
    for number in range(4997):
        os.link("set/images/a.png", f"set/images/img{number}.png")
    studio()
    expect(page.locator("#progress")).to_contain_text("1 of 5000")
    page.locator("#strip").evaluate("strip => strip.scrollLeft = strip.scrollWidth")
    go_to(page, "img4996.png")
    expect(page.locator("#progress")).to_contain_text("5000 of 5000")
    expect(page.locator(".tile img").last).to_have_js_property("naturalWidth", 160)
    assert page.locator(".tile").count() < 20
