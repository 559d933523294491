"""The page counts, outlines and exports the same objects, whatever becomes of the classes."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from painter import (
    add_class,
    await_suggestion,
    choose,
    download,
    drag,
    expect_names,
    export,
    go_to,
    intercept,
    rename_class,
    settle,
    shown,
)
from PIL import Image
from scenes import load, save, shapes

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
PHOTO, MARKS, TRUTH = shapes()
TWO_THINGS = np.uint8([0, 2, 1, 1])[MARKS]
TWO_CLASSES = np.uint8([0, 2, 1, 3])[MARKS]
AROUND_DISC, ON_BOX = [(0.1, 0.15), (0.5, 0.65)], [(0.7, 0.45), (0.8, 0.6)]


@pytest.fixture(autouse=True)
def _in_a_folder_of_photos(dataset, monkeypatch, page):
    monkeypatch.chdir(dataset.parent)
    page.on("dialog", lambda dialog: dialog.accept())


def exported(page, photo="a.png"):
    """The class of each of that photo's objects."""
    coco = json.loads((export(page, "coco") / "coco.json").read_text())
    names = {each["id"]: each["name"] for each in coco["categories"]}
    (own,) = (each["id"] for each in coco["images"] if each["file_name"] == photo)
    return sorted(names[each["category_id"]] for each in coco["annotations"] if each["image_id"] == own)


def test_a_suggestion_is_counted_and_a_box_on_it_is_the_one_object(page, studio):
    save(Path("strokes/a.png"), TWO_THINGS)
    studio()
    choose(page, "suggest", "model")
    go_to(page, "b.png")
    await_suggestion(page)
    expect(page.locator("#counts")).to_have_text("Objects. Object: 2")
    banner, stage = (page.locator(each).bounding_box() for each in ("#suggestion", "#stage"))
    assert banner["y"] + banner["height"] <= stage["y"]
    page.keyboard.press("u")
    expect(page.locator("#doubt")).to_be_visible()
    page.keyboard.press("x")
    drag(page, *AROUND_DISC)
    expect(page.locator("#counts")).to_have_text("Objects. Object: 1")
    assert exported(page, "b.png") == ["Object"]
    page.get_by_label("Count Object").check()
    expect(page.locator("#counts")).to_have_text("Objects. Object: 2")
    assert exported(page, "b.png") == ["Object"] * 2


def test_every_class_that_is_shown_is_exported(page, studio):
    save(Path("strokes/a.png"), TWO_CLASSES * (TWO_CLASSES < 3))
    studio()
    page.keyboard.press("j")
    page.get_by_label("Count Object").check()
    add_class(page, "Crate")
    drag(page, *ON_BOX)
    expect(page.locator("#counts")).to_have_text("Objects. Object: 1, Crate: 1")
    assert exported(page) == ["Crate", "Object"]
    labels = (export(page, "yolo") / "yolo/labels/a.txt").read_text()
    assert sorted(line[0] for line in labels.splitlines()) == ["0", "2"]
    page.keyboard.press("1")
    page.select_option("#merge", "3")
    expect(page.get_by_label("Count Crate")).to_be_checked()
    assert exported(page) == ["Crate"] * 2


def test_yolo_lists_no_background_that_comes_last(page, studio):
    save(Path("strokes/a.png"), TWO_THINGS)
    studio()
    assert (export(page, "yolo") / "yolo/data.yaml").read_text().endswith('nc: 1\nnames:\n  0: "Object"\n')


def test_a_deleted_class_leaves_background_and_stays_so(page, studio):
    save(Path("strokes/a.png"), TWO_CLASSES)
    studio()
    go_to(page, "b.png")
    key, step = page.url.split("#")[1], np.zeros_like(TRUTH) + 2
    step[:, 40:80], step[:, 80:] = 1, 3  # so that the nearest class is not the background
    runs = [part for at, own in enumerate(step.ravel().tolist()) for part in (at, 1, own)]
    page.request.post(
        f"{page.url.split('#')[0]}photos/{key}/work", data={"shape": step.shape, "accept": runs}
    )
    page.reload()
    settle(page)
    page.keyboard.press("3")
    page.click("#delete")
    expect_names(page, "Object", "Background")
    assert np.array_equal(download(page), np.where(step == 1, 1, 2))
    page.select_option("#background", "1")
    assert np.array_equal(load(export(page, "masks") / "masks/b.png"), np.where(step == 1, 1, 2))


@pytest.mark.parametrize("places", [[0, 2, 1, 1], [0, 1, 2, 3]])
def test_indexed_strokes_are_exported_as_shown_after_a_rename(page, studio, places):
    picture = Image.fromarray(np.uint8(places)[MARKS])
    picture.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255])
    Path("strokes").mkdir()
    picture.save("strokes/a.png")
    studio()
    settle(page)
    rename_class(page, "1", "Grass")
    assert np.array_equal(load(export(page, "masks") / "masks/a.png"), download(page))
    ink = shown(page, (0.3, 0.4), "strokes")
    assert np.argmax(ink[:3]) == places[2] - 1  # red stays red, and green stays green


def test_objects_and_their_table_download_and_an_edit_that_misses_says_so(page, studio):
    save(Path("strokes/a.png"), TWO_THINGS)
    studio()
    expect(page.locator("#counts")).to_have_text("Objects. Object: 2")
    page.keyboard.press("s")
    drag(page, (0.3, 0.15), (0.3, 0.65))
    expect(page.locator("#counts")).to_have_text("Objects. Object: 3")
    expect(page.locator("#note")).to_be_hidden()
    for key, said in (("s", "Nothing was split"), ("m", "Nothing was removed")):
        page.keyboard.press(key)
        drag(page, (0.1, 0.9), (0.2, 0.9))
        expect(page.locator("#note")).to_contain_text(said)
    numbers = download(page, "objects")
    with page.expect_download() as file:
        page.click("#download-measurements")
    assert file.value.suggested_filename == "a_measurements.csv"
    rows = csv.DictReader(file.value.path().read_text("utf-8-sig").splitlines())
    assert [float(row["area"]) for row in rows] == np.bincount(numbers.ravel())[1:].tolist()
    assert np.array_equal(load(export(page, "coco") / "objects/a.png"), numbers)


def test_one_photo_has_its_objects_too(page, serve):
    save(Path("strokes/a.png"), TWO_THINGS)
    page.goto(serve("set/images/a.png", "--scribbles", "strokes/a.png")[1])
    assert download(page, "objects").max() == 2


def test_a_photo_that_cannot_be_exported_fails_alone_and_each_is_told(page, studio):
    for name in ("a", "b", "c", long := "0" * 251):
        save(Path(f"strokes/{name}.png"), TWO_THINGS)
    save(Path(f"set/images/{long}.png"), PHOTO)
    for name in "bc":
        Path(f"set/images/{name}.png").write_bytes(b"damaged")
    studio()
    assert exported(page, f"{long}.png") == ["Object"] * 2
    for told in ("Exported 2 of 4", "b.png", "c.png"):
        expect(page.locator("#exported")).to_contain_text(told)


def test_a_name_outlives_its_tab_and_has_one_form(page, studio):
    studio()
    address = page.url
    intercept(page, "**/*", lambda route: route.abort())
    page.keyboard.press("a")
    page.keyboard.insert_text("Caf\u00e9")
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_be_visible()
    other = page.context.new_page()
    page.close()
    other.on("dialog", lambda dialog: dialog.accept())
    other.goto(address)
    expect_names(other, "Object", "Background", "Caf\u00e9")
    same = {"id": 1, "name": "Cafe\u0301"}
    assert other.request.post(f"{address.split('#')[0]}classes", data=same).status == 400
    other.keyboard.press("r")
    other.keyboard.insert_text(same["name"])
    other.keyboard.press("Enter")  # the merge that it offers is accepted
    expect_names(other, "Background", "Caf\u00e9")
