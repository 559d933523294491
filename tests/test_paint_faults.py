"""Steps that could lock a folder, change what strokes mean, or export what the page does not show."""

import json
import re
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
    on_screen,
    rename_class,
    saved,
    settle,
    shown,
)
from PIL import Image, ImageCms
from scenes import load, save, shapes

from segprop.io.classes import Legend, Style, read_legend

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
PHOTO, MARKS, TRUTH = shapes()
GROUND, DISC, AROUND_DISC = [(0.1, 0.92), (0.9, 0.92)], [(0.22, 0.4), (0.38, 0.4)], [(0.1, 0.15), (0.5, 0.65)]
RED, BLUE, GREEN = [235, 40, 40, 255], [30, 90, 245, 255], [30, 190, 60, 255]
INKS = np.uint8([[255, 255, 255], RED[:3], BLUE[:3], GREEN[:3]])


@pytest.fixture(autouse=True)
def _in_a_folder_of_photos(dataset, monkeypatch, page):
    monkeypatch.chdir(dataset.parent)
    page.on("dialog", lambda dialog: dialog.accept())


def legend():
    return read_legend(Path("strokes/a.png"))


def write_classes(*names):
    classes = {key: Style(name, tuple(INKS[key].tolist())) for key, name in enumerate(names, 1)}
    Path("strokes").mkdir(exist_ok=True)
    Path("strokes/segprop.json").write_bytes(Legend(classes).encode())


def test_two_classes_never_get_one_name_and_a_folder_that_has_them_opens(page, studio):
    write_classes("Sky", "Sky", "Tree")
    studio()
    page.dblclick("#box")
    page.keyboard.press("3")
    drag(page, *AROUND_DISC)
    expect_names(page, "Sky", "Sky", "Tree", "Background")
    page.keyboard.press("r")
    page.keyboard.type("Oak")
    page.keyboard.press("Escape")
    expect_names(page, "Sky", "Sky", "Tree", "Background")
    page.keyboard.press("r")
    page.keyboard.type("sky\n")  # the merge that it offers is accepted
    expect_names(page, "Sky", "Sky", "Background")
    assert legend().merged == {3: 1}
    expect(page.locator("#counts")).to_have_text("Objects. Sky: 1")
    rename_class(page, "1", "Cloud")
    expect(page.locator("#counts")).to_have_text("Objects. Cloud: 1")


def test_an_editors_strokes_keep_their_meaning_whatever_becomes_of_the_classes(page, studio):
    write_classes("Ground", "Disc", "Box")
    Image.fromarray(INKS[MARKS]).quantize().save("strokes/a.png")
    save(Path("strokes/b.png"), INKS[MARKS])
    studio()
    settle(page)
    assert [shown(page, at, "strokes") for at in ((0.5, 0.92), (0.3, 0.4), (0.75, 0.6))] == [RED, BLUE, GREEN]
    page.locator(".colour").first.fill("#0000ff")
    page.locator(".colour").nth(1).fill("#ff0000")
    page.keyboard.press("3")
    page.select_option("#merge", "2")
    expect_names(page, "Ground", "Disc")
    go_to(page, "b.png")
    settle(page)
    assert np.mean(download(page) == TRUTH.clip(1, 2)) > 0.99


def test_a_stroke_of_a_class_that_another_tab_deleted_is_kept_and_asked_about(page, studio):
    studio()
    add_class(page, "Sky")
    other = page.context.new_page()
    other.on("dialog", lambda dialog: dialog.accept())
    other.goto(page.url)
    other.locator(".name").nth(2).click()
    other.click("#delete")
    expect_names(page, "Object", "Background")
    drag(page, *DISC)
    expect(page.locator("#deleted")).to_contain_text("“Sky” was deleted")
    assert shown(page, (0.3, 0.4), "strokes") == GREEN
    page.get_by_text("Save them").click()
    expect_names(page, "Object", "Background", "Sky")
    assert legend().names[saved(page)[48, 48]] == "Sky"


def test_boxes_keep_working_when_the_background_is_renamed_or_merged(page, studio, run):
    studio()
    page.keyboard.press("x")
    drag(page, *AROUND_DISC)
    settle(page)
    before = download(page)
    assert (download(page, "overlay")[40:60, 16] == RED[:3]).all()  # the side of the box
    rename_class(page, "2", "Grass")
    assert np.array_equal(download(page), before)
    add_class(page, "Lawn")
    page.keyboard.press("2")
    page.select_option("#merge", "3")
    expect_names(page, "Object", "Lawn")
    expect(page.locator("#background")).to_have_value("3")
    assert np.array_equal(download(page), np.where(before == 2, 3, 1))
    assert np.array_equal(load(export(page, "masks") / "masks/a.png"), np.where(before == 2, 3, 1))


def test_exports_hold_just_what_the_page_shows(page, studio):
    for name in "ab":
        save(Path(f"strokes/{name}.png"), MARKS)
    studio()
    expect(page.locator("#progress")).to_contain_text("2 done")  # or Enter would go on to one that is unread
    go_to(page, "c.png")
    await_suggestion(page)
    page.keyboard.press("Enter")
    settle(page)
    assert len(json.loads((export(page, "coco") / "coco.json").read_text())["images"]) == 3
    for key, points in (("1", GROUND), ("2", DISC)):
        page.keyboard.press(key)
        drag(page, *points)
    page.keyboard.press("d")
    expect(page.locator(".tile b").last).to_have_text("declined")
    page.reload()
    expect(page.locator("#advice")).to_be_visible()
    expect(page.locator("#suggestion")).to_be_hidden()
    Path("set/images/b.png").unlink()
    rename_class(page, "1", "Grass")
    coco = json.loads(((out := export(page, "coco")) / "coco.json").read_text())
    assert [each["file_name"] for each in coco["images"]] == ["a.png"]
    assert [path.name for path in out.glob("masks/*.png")] == ["a.png"]
    assert coco["categories"][0]["name"] == "Grass"
    expect(page.locator("#exported")).not_to_contain_text("Failed")
    page.keyboard.press("d")
    await_suggestion(page)


def test_a_grey_or_truncated_photo_stops_no_other(page, studio):
    for name in ("d", "e"):
        save(Path(f"set/images/{name}.png"), PHOTO[..., 0])
    Path("set/images/b.png").write_bytes(Path("set/images/b.png").read_bytes()[:999])
    for name in "ad":
        save(Path(f"strokes/{name}.png"), MARKS)
    studio()
    expect(page.locator(".tile b")).to_have_text(["painted", "faulty", "suggested", "painted", "unlike"])
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("c.png")
    await_suggestion(page)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#problem")).to_contain_text("b.png")
    save(Path("set/images/b.png"), PHOTO)
    await_suggestion(page)
    expect(page.locator("#problem")).to_be_hidden()


def test_a_name_can_be_typed_while_the_server_is_away(page, studio):
    studio()
    intercept(page, "**/*", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.locator("#unsaved")).to_be_visible()
    page.keyboard.type("exit\n")
    expect(page.locator("#brush")).to_have_attribute("aria-pressed", "true")
    page.unroute("**/*")
    page.get_by_title("exit (id 3)").first.wait_for()
    expect(page.locator("#messages [role=alert]:visible")).to_have_count(0)


def test_a_class_is_shown_whole_if_the_server_goes_just_after_adding_it(page, studio):
    studio()
    intercept(page, "**/folder?*", lambda route: route.abort())
    page.keyboard.press("a")
    expect(page.locator("#offline")).to_be_visible()
    expect(page.locator("li.chosen .choose")).to_have_attribute("title", "Class 3 (id 3)")
    expect(page.locator("li.chosen .colour")).to_have_value(f"#{bytes(GREEN[:3]).hex()}")


def test_a_late_look_at_the_folder_does_not_undo_a_photo_that_was_done_since(page, studio):
    studio()
    late, asked = [], []
    intercept(page, "**/folder?*", lambda route: asked.append(route))
    intercept(page, "**/folder?*", lambda route: late.append((route, route.fetch())), times=1)
    while not late:
        page.wait_for_timeout(20)
    drag(page, *GROUND)
    saved(page)
    late[0][0].fulfill(response=late[0][1])
    while not asked:  # for the next look, which is never answered
        page.wait_for_timeout(20)
    assert page.locator(".tile b").first.text_content() == "started"


def test_objects_are_counted_split_joined_and_removed_as_batch_does(page, studio, run):
    save(Path("strokes/a.png"), np.array([0, 2, 1, 1], np.uint8)[MARKS])
    studio()
    expect(page.locator("#found")).to_have_text("Auto chose the things that are marked.")
    page.keyboard.press("2")
    page.get_by_label("Count Object").check()
    expect(page.locator("#counts")).to_have_text("Objects. Object: 2")
    mask = download(page)
    for key, points, count in (
        ("s", [(0.3, 0.15), (0.3, 0.65)], 3),
        ("j", [(0.4, 0.45), (0.75, 0.5)], 2),
        ("m", [(0.2, 0.4)], 1),
    ):
        page.keyboard.press(key)
        drag(page, *points)
        expect(page.locator("#counts")).to_have_text(f"Objects. Object: {count}")
    page.keyboard.press("z")
    saved(page)
    page.reload()
    expect(page.locator("#counts")).to_have_text("Objects. Object: 2")
    run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--jobs", 1)
    assert np.array_equal(load("out/masks/a.png"), mask)
    left, right, box = load("out/objects/a.png")[48, [32, 64, 120]]
    assert 0 != left != right == box
    page.keyboard.press("e")
    drag(page, (0.55, 0.3), (0.55, 0.7))
    expect(page.locator("#counts")).to_have_text("Objects. Object: 3")


def test_undo_gives_back_the_mask_and_a_partial_redraw_equals_a_whole_one(page, studio):
    def canvases():
        settle(page)
        return page.locator("canvas").evaluate_all("all => all.map(each => each.toDataURL())")

    save(Path("set/images/a.png"), shapes(noise=50)[0])
    save(Path("strokes/a.png"), MARKS)
    studio()
    expect_names(page, "Object", "Background", "Class 3")
    settle(page)
    choose(page, "suggest", "off")
    seen = [canvases()]
    for key, points in (("2", [(0.1, 0.1), (0.2, 0.12)]), ("1", [(0.7, 0.45), (0.8, 0.45)])):
        page.keyboard.press(key)
        drag(page, *points)
        seen.append(canvases())
    assert "mask" in json.loads(Path("strokes/marks/a.json").read_text())
    page.keyboard.press("t")  # which draws everything again
    assert canvases() == seen[2] != seen[1]
    for key, wanted in (("z", 1), ("z", 0), ("y", 1), ("y", 2)):
        page.keyboard.press(key)
        assert canvases() == seen[wanted]


def test_a_pinch_whose_second_finger_is_late_leaves_no_stroke(page, studio):
    studio()
    send, width = page.context.new_cdp_session(page).send, page.locator("#photo").bounding_box()["width"]
    first, moved, second, further = on_screen(page, (0.45, 0.3), (0.4, 0.3), (0.6, 0.3), (0.8, 0.3))
    steps = [("Start", [first]), ("Move", [moved]), ("Start", [moved, second]), ("Move", [moved, further])]
    for kind, places in [*steps, ("End", [])]:
        points = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
        send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert shown(page, (0.42, 0.3), "strokes")[3] == 0
    assert page.locator("#photo").bounding_box()["width"] > 1.5 * width
    expect(page.locator("#undo")).to_be_disabled()


def test_a_long_name_is_saved_and_a_profile_is_kept(page, studio):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    save(Path(f"set/images/{'0' * 251}.png"), PHOTO, icc_profile=profile)
    studio()
    picture = page.request.get(page.locator("#photo").evaluate("each => each.src")).body()
    assert b"iCCP" in picture[:200]
    page.keyboard.press("x")
    drag(page, *AROUND_DISC)
    settle(page)
    assert saved(page, "0" * 251).shape == TRUTH.shape


def test_the_page_fits_a_phone_and_its_text_has_contrast(page, studio):
    def luminance(colour):
        levels = np.array(re.findall(r"[\d.]+", colour)[:3], float) / 255
        linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    save(Path("strokes/a.png"), MARKS)
    page.set_viewport_size({"width": 360, "height": 700})
    studio()
    settle(page)
    boxes = page.locator("header *").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    assert all(box["left"] >= 0 and box["right"] <= 360 for box in boxes)
    assert page.locator("#name").bounding_box()["width"] > 25
    for each in ("#brush", "#remove", "#undo", ".choose >> nth=1"):
        expect(page.locator(each)).to_be_in_viewport(ratio=1)
    pairs = page.evaluate("""() => [...document.querySelectorAll("body *")]
        .filter((each) => !each.closest(":disabled, .choose"))
        .filter((each) => each.checkVisibility() && (each.textContent.trim() || each.matches(".name")))
        .map((each) => {
            let under = each;
            while (getComputedStyle(under).backgroundColor.startsWith("rgba")) under = under.parentElement;
            return [getComputedStyle(each).color, getComputedStyle(under).backgroundColor];
        })""")
    assert len(pairs) > 50
    assert min(max(own) / min(own) for own in ([*map(luminance, pair)] for pair in pairs)) >= 4.5
