"""Ways in which work could be lost or mislabelled, each tried in a real browser."""

import json
from pathlib import Path

import numpy as np
import pytest
from painter import (
    add_class,
    drag,
    expect_names,
    go_to,
    intercept,
    on_screen,
    rename_class,
    saved,
    settle,
    shown,
)
from PIL import Image
from scenes import load, save, shapes

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)
MARKS = shapes()[1]
GROUND, DISC, TOP = [(0.1, 0.92), (0.9, 0.92)], [(0.22, 0.4), (0.38, 0.4)], [(0.1, 0.05), (0.9, 0.05)]
pytestmark = pytest.mark.usefixtures("in_a_folder_of_photos")


def names():
    return {
        each["id"]: each["name"] for each in json.loads(Path("strokes/segprop.json").read_text())["classes"]
    }


def test_strokes_drawn_while_the_server_is_down_are_saved_once_it_is_back(page, serve):
    arguments = "set/images", "--scribbles", "strokes"
    server, address = serve(*arguments)
    page.goto(address)
    go_to(page, "b.png")
    drag(page, *GROUND)
    saved(page, "b")
    server.kill()
    server.wait()
    page.keyboard.press("2")
    drag(page, *DISC)
    expect(page.locator("#unsaved")).to_contain_text("Not saved")
    assert serve(*arguments)[1] == address
    assert saved(page, "b")[[110, 48], [80, 48]].tolist() == [1, 2]
    expect(page.locator("#messages [role=alert]:visible")).to_have_count(0)
    page.goto("about:blank")
    page.goto(address)
    settle(page)
    expect(page.locator("#name")).to_have_text("b.png")


def test_a_failed_save_stays_flagged_after_a_reload_and_is_made_up_for(page, studio):
    studio()
    Path("strokes").write_text("a file in the folder's place")
    drag(page, *GROUND)
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#unsaved")).to_contain_text("Not saved")
    page.locator("#picture:visible #photo[src^=photos]").wait_for()
    assert shown(page, (0.5, 0.92), "strokes")[3] == 255
    Path("strokes").unlink()
    assert saved(page)[110, 80] == 1


def test_an_edit_made_elsewhere_is_kept_beside_the_next_stroke(page, studio):
    studio()
    drag(page, *TOP)
    edited = save(Path("strokes/a.png"), np.maximum(saved(page), MARKS * (MARKS == 2))).read_bytes()
    drag(page, *GROUND)
    settle(page)
    assert saved(page)[[6, 48, 110], [80, 48, 80]].tolist() == [1, 2, 1]
    assert shown(page, (0.3, 0.4), "strokes")[3] == 255
    assert [path.read_bytes() for path in Path("strokes/originals").iterdir()] == [edited]


def test_two_tabs_share_one_list_of_classes(page, studio):
    studio()
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#advice")).to_be_visible()
    intercept(other, "**/folder?*", lambda route: route.abort())  # it hears nothing of the first tab
    rename_class(page, "1", "Grass")
    add_class(page, "Sky")
    drag(other, *GROUND)
    saved(other)
    other.keyboard.press("a")
    other.keyboard.type("Water\n")
    other.unroute("**/folder?*")
    expect_names(other, "Grass", "Background", "Sky", "Water")
    saved(other)
    assert names() == {1: "Grass", 2: "Background", 3: "Sky", 4: "Water"}


def test_classes_named_after_a_look_ahead_are_there_on_the_next_photo(page, studio):
    studio()
    go_to(page, "b.png")
    go_to(page, "a.png")
    rename_class(page, "1", "Road")
    rename_class(page, "2", "Tree")
    add_class(page, "Car")
    go_to(page, "b.png")
    expect_names(page, "Road", "Tree", "Car")


def test_an_id_means_the_same_on_every_photo(page, studio, run):
    save(Path("set/images/d.png"), shapes()[0])
    studio()
    for photo, name in (("c", "Sky"), ("a", None), ("d", "Water")):
        go_to(page, f"{photo}.png")
        page.keyboard.press("1")
        drag(page, *GROUND)
        if name:
            add_class(page, name)
            drag(page, *DISC)
    assert (saved(page, "c")[48, 48], saved(page, "d")[48, 48]) == (3, 4)
    run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--coco", "--jobs", 1)
    categories = json.loads(Path("out/coco.json").read_text())["categories"]
    assert {each["id"]: each["name"] for each in categories}.items() >= {3: "Sky", 4: "Water"}.items()


def test_strokes_in_other_formats_open_and_leave_one_file_for_batch(page, studio, run):
    inks = np.uint8([[255, 255, 255], [255, 0, 0], [0, 0, 255], [0, 200, 0]])
    save(Path("strokes/a.jpg"), inks[MARKS], quality=95)
    save(Path("strokes/b.tif"), MARKS)
    save(Path("strokes/c.PNG"), MARKS)
    studio()
    for name in "abc":
        go_to(page, f"{name}.png")
        drag(page, *TOP)
        assert saved(page, name)[[6, 48, 72], [80, 48, 120]].tolist() == [1, 2, 3]
    assert sorted(path.suffix for path in Path("strokes/originals").iterdir()) == [".PNG", ".jpg", ".tif"]
    assert run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--jobs", 1).status == 0


def test_strokes_saved_as_rgb_keep_their_classes_colours(page, studio):
    studio()
    drag(page, *GROUND)
    page.keyboard.press("2")
    drag(page, *DISC)
    before = saved(page)
    page.locator(".colour").first.fill("#0000ff")
    page.locator(".colour").last.fill("#ff0000")
    saved(page)
    Image.open("strokes/a.png").convert("RGB").save("strokes/a.png")
    page.reload()
    settle(page)
    assert shown(page, (0.5, 0.92), "strokes") == [0, 0, 255, 255]
    drag(page, *TOP)
    assert np.array_equal(saved(page)[20:], before[20:])


def test_names_stay_when_strokes_from_an_editor_are_opened(page, studio):
    save(Path("strokes/b.png"), MARKS)
    studio()
    rename_class(page, "1", "Grass")
    go_to(page, "b.png")
    drag(page, *TOP)
    saved(page, "b")
    go_to(page, "c.png")
    expect_names(page, "Grass", "Background", "Class 3")


def test_keys_and_a_palm_do_not_cut_into_a_stroke(page, studio):
    studio()
    send = page.context.new_cdp_session(page).send
    start, middle, end, palm = on_screen(page, TOP[0], (0.5, 0.05), TOP[1], (0.8, 0.6))
    for kind, places in (
        ("Start", [start]),
        ("Move", [middle]),
        ("Start", [middle, palm]),
        ("Move", [end, palm]),
        ("End", []),
    ):
        points = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
        send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    start, middle, end = on_screen(page, GROUND[0], (0.5, 0.92), GROUND[1])
    page.mouse.move(*start)
    page.mouse.down()
    for key, place in (("z", middle), ("ArrowRight", end)):
        page.keyboard.press(key)
        page.mouse.move(*place)
    page.mouse.up()
    expect(page.locator("#name")).to_have_text("b.png")
    strokes = saved(page)
    assert strokes[[6, 110], 17:143].all() and not strokes[20:100].any()
    assert not Path("strokes/b.png").exists()


def test_a_click_on_a_name_only_chooses_its_class(page, studio):
    studio()
    page.locator(".name").last.click()
    page.keyboard.press("2")
    page.keyboard.press("1")
    drag(page, *GROUND)
    assert saved(page)[110, 80] == 1
    assert names() == {1: "Object", 2: "Background"}


def test_the_page_asks_where_old_class_files_disagree(page, studio):
    for stem, name in (("a", "Sky"), ("b", "<i>Water")):
        save(Path(f"strokes/{stem}.png"), MARKS)
        classes = [{"id": 3, "name": name, "colour": "#00ff00"}]
        Path(f"strokes/{stem}.classes.json").write_text(json.dumps({"version": 1, "classes": classes}))
    studio()
    expect(page.locator("#meanings span")).to_have_text(["Id 3 is “<i>Water” in b", "Id 3 is “Sky” in a"])
    page.get_by_text("Use these names").click()
    settle(page)
    assert [names()[load(f"strokes/{stem}.png")[72, 120]] for stem in "ab"] == ["Sky", "<i>Water"]
