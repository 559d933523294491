"""The review of masks from elsewhere."""

import json
from pathlib import Path

import numpy as np
import pytest
from page_client import Tab
from painter import PATIENCE, await_suggestion, drag, go_to, settle
from PIL import Image
from scenes import iou, load, save, shapes

from segprop.apps.paint.runs import list_runs

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
PHOTO, MARKS, TRUTH = shapes()
pytestmark = pytest.mark.usefixtures("in_a_folder_of_photos")


THINGS = np.array([0, 0, 255, 255], np.uint8)[TRUTH]


def give(masks):
    for name, mask in masks.items():
        save(Path(f"set/images/{name[0]}.png"), PHOTO)
        save(Path(f"given/{name}.png"), mask)


def export(page):
    page.click("#export")
    page.locator("#exported").get_by_text("strokes-export/reviewed.").wait_for(timeout=PATIENCE)
    return {path.name: path for path in Path("strokes-export/reviewed").glob("*.*")}


def expect_mask_of(page, name):
    expect(page.locator("#name")).to_have_text(name)
    await_suggestion(page)


def test_least_sure_goes_round_a_damaged_mask_is_passed_over_and_a_held_enter_accepts_one(page, serve):
    give({name: np.roll(THINGS, shift, 0) for name, shift in zip("abcde", (0, 4, 30, 0, 10), strict=True)})
    Path("given/d.png").write_bytes(Path("given/d.png").read_bytes()[:80])
    page.goto(serve("set/images", "--scribbles", "strokes", "--masks", "given")[1])
    for name in "cebace":
        expect_mask_of(page, f"{name}.png")
        page.keyboard.press("l")
    expect_mask_of(page, "b.png")
    page.keyboard.down("Enter")
    expect_mask_of(page, "a.png")
    page.keyboard.down("Enter")  # which repeats
    page.keyboard.up("Enter")
    expect(page.locator(".tile b")).to_have_text(
        ["to review", "accepted", "to review", "faulty", "to review"]
    )
    for name in "ace":
        expect_mask_of(page, f"{name}.png")
        page.keyboard.press("Enter")
    expect(page.locator("#note")).to_contain_text("No other photo")
    assert export(page).keys() == {"a.png", "b.png", "c.png", "e.png"}
    expect(page.locator("#exported")).to_contain_text("Failed: 1")
    go_to(page, "d.png")
    expect(page.locator("#problem")).to_contain_text("d.png")


def test_masks_beside_their_photos_pair_and_one_settles_the_reading_of_all(page, serve):
    ids = np.array([0, 0, 1, 2], np.uint8)[TRUTH]  # as likely two numbered objects
    split = ids.copy()
    split[48] = 0
    for name, mask in {"a": ids, "b": split, "c": ids}.items():
        save(Path(f"set/images/{name}_mask.png"), mask)
    page.goto(serve("set/images", "--scribbles", "strokes", "--masks", "set/images")[1])
    expect(page.locator(".tile b")).to_have_text(["to review"] * 3)
    for name in ("a.png", "c.png"):
        go_to(page, name)
        expect_mask_of(page, name)
    expect(page.locator(".name")).to_have_count(3)


def test_masks_that_settle_nothing_are_refused_at_once_and_white_keeps_one_id(run):
    give({"a": np.array([0, 0, 1, 2], np.uint8)[TRUTH], "b": 0 * THINGS})
    assert run("paint", "set/images", "--masks", "given").refused("--mask-holds")
    give({"a": np.array([0, 0, 100, 255], np.uint8)[TRUTH], "b": THINGS})
    assert Tab(Path("set/images"), Path("strokes"), Path("given")).mask("b.png", "suggestion")[48, 48] == 255


def test_coco_holds_the_masks_that_were_not_seen_too():
    give(dict.fromkeys("abcd", THINGS))
    Path("given/d.png").write_bytes(b"")
    tab = Tab(Path("set/images"), Path("strokes"), Path("given"))
    tab.edit("a.png", accept=list_runs(tab.mask("a.png", "suggestion")), source="masks")
    tab.paint("a.png", np.s_[46:50, 36:60], 2)
    tab.edit("c.png", declined=True)
    for _ in range(2):
        progress = tab.export("coco")
        assert (progress["done"], progress["left"], len(progress["problems"])) == (2, 1, 1)
        coco = json.loads(Path("strokes-export/coco/coco.json").read_text())
        areas = sorted(each["area"] for each in coco["annotations"])
        assert areas == pytest.approx(sorted(np.sum(each == TRUTH) for each in (2, 3, 3)), rel=0.02)
    assert not Path("strokes/b.png").exists()


def indexed(ids):
    (picture := Image.fromarray(ids)).putpalette([0, 0, 0, 128, 0, 0] + [0] * 759 + [224, 224, 192])
    return picture


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        (".png", lambda things: Image.fromarray(things)),
        (".bmp", lambda things: Image.fromarray(things[..., None] * np.uint8([10, 200, 30]))),
        (".tif", lambda things: Image.fromarray(things * np.uint16(7))),
        (".png", lambda things: Image.fromarray(things[..., None] * np.uint8([0, 0, 0, 255]))),
        (".png", lambda things: indexed(np.where(np.arange(160) < 2, 255, things).astype(np.uint8))),
    ],
)
def test_a_corrected_mask_is_exported_as_it_was_coded(suffix, code):
    Path("given").mkdir()
    for name in "ab":
        code(TRUTH > 1).save(f"given/{name}{suffix}")
    tab = Tab(Path("set/images"), Path("strokes"), Path("given"))
    runs, ground = tab.mask("a.png", "suggestion"), tab.sure("folder").json["background"]
    tab.edit("a.png", accept=list_runs(runs), source="masks")
    tab.paint("a.png", np.s_[46:50, 36:60], ground)
    tab.stroke("c.png", np.array([0, ground, runs[48, 48], 0], np.uint8)[MARKS])  # it has no given mask
    assert tab.export()["done"] == 3
    for name, void in (("a", 0), ("c", 2)):
        wanted = code(tab.mask(f"{name}.png") != ground)
        with Image.open(f"strokes-export/reviewed/{name}{suffix}") as found:
            assert (found.mode, found.getpalette()) == (wanted.mode, wanted.getpalette())
            assert np.array_equal(np.asarray(found)[:, void:], np.asarray(wanted)[:, void:])
    assert tab.mask("a.png")[48, 48] == ground
    tab.edit("b.png", declined=True)
    assert tab.export()["left"] == 1 and not Path(f"strokes-export/reviewed/b{suffix}").exists()


def test_masks_are_reviewed_most_doubtful_first_and_never_changed(page, serve):
    give({"a": THINGS, "b_mask": np.roll(THINGS, 6, 0), "c": np.roll(THINGS, 30, 0), "d": THINGS})
    before = {path: path.read_bytes() for path in Path("given").iterdir()}
    page.goto(serve("set/images", "--scribbles", "strokes", "--masks", "given")[1])
    expect(page.locator("#suggestion")).to_contain_text("The given mask")
    expect(page.locator("#name")).to_have_text("c.png")
    expect(page.locator(".tile b")).to_have_text(["to review"] * 4)
    page.keyboard.press("d")
    page.keyboard.press("l")
    expect(page.locator("#name")).to_have_text("b.png")
    await_suggestion(page)
    page.keyboard.press("Enter")
    go_to(page, "a.png")
    expect_mask_of(page, "a.png")
    page.keyboard.press("2")
    drag(page, (0.25, 0.4), (0.35, 0.4))
    settle(page)
    masks = export(page)
    assert masks.keys() == {"a.png", "b_mask.png", "d.png"}
    assert all(masks[name].read_bytes() == before[Path("given", name)] for name in ("b_mask.png", "d.png"))
    assert iou(load(masks["a.png"]), np.where(TRUTH == 3, 255, 0), 255) > 0.95
    assert before == {path: path.read_bytes() for path in Path("given").iterdir()}


def test_numbered_objects_stay_apart_through_review_and_correction(run):
    numbers = np.where(TRUTH == 3, 1 + np.arange(120)[:, None] // 10 - 4, 0).astype(np.uint16)
    save(Path("given/a.tif"), numbers)
    tab = Tab(Path("set/images"), Path("strokes"), Path("given"))
    runs = np.frombuffer(tab.sure("suggestion", "a.png").data, "<u4").reshape(-1, 3)
    tab.edit("a.png", accept=runs.ravel().tolist(), source="masks")
    for row in (46, 50):
        tab.paint("a.png", np.s_[row : row + 2, 40:56], 1)
    run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--jobs", 1)
    assert load("out/objects/a.png").max() == numbers.max() + 1
    tab.export()
    exported = load("strokes-export/reviewed/a.tif")
    assert np.array_equal(exported[numbers > 0], numbers[numbers > 0]) and exported[48, 48] > numbers.max()


def test_the_background_of_given_masks_takes_no_id_of_theirs(run):
    save(Path("given/a.png"), np.array([0, 0, 2, 5], np.uint8)[TRUTH])
    tab = Tab(Path("set/images"), Path("strokes"), Path("given"))
    assert tab.sure("folder").json["background"] == 6
    assert np.array_equal(tab.mask("a.png", "suggestion"), np.array([0, 6, 2, 5])[TRUTH])
    assert run("paint", "set/images", "--masks", "set").refused("no mask")
    assert run("paint", "set/images", "--masks", "given", "--scribbles", "given").refused("replace")
