"""The page in a real browser, with real pointer events."""

from pathlib import Path

import numpy as np
import pytest
from painter import drag, on_screen, settle
from scenes import load, save, shapes

expect = pytest.importorskip("playwright.sync_api").expect
TRUTH = shapes()[2]
GROUND, DISC, BOX = [(0.1, 0.92), (0.9, 0.92)], [(0.22, 0.4), (0.38, 0.4)], [(0.75, 0.45), (0.75, 0.75)]


@pytest.fixture
def opened(page, serve, dataset):
    server, address = serve("set/images", "--scribbles", "strokes")
    page.goto(address)
    expect(page.locator("#advice")).to_contain_text("Draw a stroke")
    return server


def paint_all(page):
    drag(page, *GROUND)
    page.keyboard.press("2")
    drag(page, *DISC)
    page.keyboard.press("a")
    page.keyboard.type("<b>box</b>\n")
    drag(page, *BOX)
    settle(page)


def download(page, kind="mask"):
    with page.expect_download() as saved:
        page.click(f"#download-{kind}")
    assert saved.value.suggested_filename == f"a_{kind}.png"
    return load(saved.value.path())


def shown(page, point, layer="mask"):
    """The RGBA that a layer has at a point of the photo."""
    script = """(canvas, [x, y]) => {
        const box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - box.left, y - box.top, 1, 1).data];
    }"""
    return page.locator(f"#{layer}").evaluate(script, list(on_screen(page, point)[0]))


def test_paint_undo_and_export(page, opened, run):
    paint_all(page)
    mask, overlay = download(page), download(page, "overlay")
    assert np.mean(mask == TRUTH) > 0.999
    assert np.allclose(shown(page, (0.7, 0.6)), [30, 190, 60, 102], atol=2)
    page.select_option("#cutout-class", label="<b>box</b>")
    assert np.mean((download(page, "cutout")[..., 3] > 127) == (TRUTH == 3)) > 0.999

    assert run("segment", "set/images/a.png", "--scribbles", "strokes/a.png", "--coco", "a.json").status == 0
    run("batch", "set/images", "--scribbles", "strokes", "-o", "out", "--jobs", 1)
    assert np.array_equal(load("a_mask.png"), mask)
    assert np.array_equal(load("out/masks/a.png"), mask)
    assert np.array_equal(load("a_overlay.png"), overlay)
    assert '"name": "<b>box</b>"' in Path("a.json").read_text()

    page.keyboard.press("Control+z")
    assert set(np.unique(download(page))) == {1, 2}
    page.keyboard.press("Control+Shift+z")
    assert np.array_equal(download(page), mask)
    page.keyboard.press("e")
    page.locator("#size").fill("41")
    drag(page, *BOX)
    assert set(np.unique(download(page))) == {1, 2}


def test_a_stroke_lands_under_the_pointer_after_zoom_and_pan(page, opened, tmp_path):
    before = page.locator("#photo").bounding_box()
    page.mouse.move(*on_screen(page, (0.3, 0.4))[0])
    for _ in range(3):
        page.mouse.wheel(0, -200)
    drag(page, (0.3, 0.4), (0.32, 0.43), button="right")
    assert page.locator("#photo").bounding_box()["width"] > 3 * before["width"]
    drag(page, (50.5 / 160, 45.5 / 120))
    expect(page.locator("#saved")).to_have_text("Saved")
    assert np.argwhere(load(tmp_path / "strokes/a.png")).tolist() == [[45, 50]]


def test_pen_and_touch_paint_and_two_fingers_zoom(page, opened, tmp_path):
    send = page.context.new_cdp_session(page).send

    def touch(*paths):
        for kind, step in (("touchStart", 0), ("touchMove", 1)):
            points = [{"id": n, "x": path[step][0], "y": path[step][1]} for n, path in enumerate(paths)]
            send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    touch(on_screen(page, *GROUND))
    width = page.locator("#photo").bounding_box()["width"]
    touch(on_screen(page, (0.4, 0.2), (0.35, 0.2)), on_screen(page, (0.6, 0.2), (0.65, 0.2)))
    page.keyboard.press("2")
    start, end = on_screen(page, *DISC)
    assert page.locator("#photo").bounding_box()["width"] == pytest.approx(1.5 * width, rel=0.02)
    for kind, (x, y) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
        pen = {"pointerType": "pen", "button": "left", "buttons": int(kind != "mouseReleased")}
        send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y} | pen)
    settle(page)
    strokes = load(tmp_path / "strokes/a.png")
    assert (strokes[110, 80], strokes[48, 48], strokes[:40].any()) == (1, 2, False)


def test_work_survives_a_reload_and_a_kill(page, opened, serve):
    paint_all(page)
    page.locator(".colour").last.fill("#112233")
    mask = download(page)
    page.reload()
    settle(page)
    assert np.array_equal(download(page), mask)
    opened.kill()
    page.goto(serve("set/images", "--scribbles", "strokes")[1])
    settle(page)
    assert np.array_equal(download(page), mask)
    expect(page.locator(".name").last).to_have_value("<b>box</b>")
    assert shown(page, (0.75, 0.6), "strokes") == [0x11, 0x22, 0x33, 255]


def test_a_folder_shows_what_is_done_and_passes_its_classes_on(page, opened, tmp_path):
    paint_all(page)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#advice")).to_be_visible()
    expect(page.locator("#photos option")).to_have_text(["✓ a.png", "○ b.png", "○ c.png"])
    expect(page.locator(".name")).to_have_count(3)
    assert shown(page, (0.7, 0.6))[3] == 0
    (tmp_path / "set/images/c.png").write_text("not a picture")
    page.click("#next")
    expect(page.locator("#problem")).to_contain_text("c.png")
    page.select_option("#photos", "0")
    settle(page)
    expect(page.locator("#problem")).to_be_hidden()


def test_a_failed_save_is_shown_and_made_up_for(page, opened, tmp_path):
    (tmp_path / "strokes").write_text("a file in the folder's place")
    drag(page, *GROUND)
    expect(page.locator("#unsaved")).to_contain_text("Not saved")
    page.click("#next")
    expect(page.locator("#photos")).to_have_value("0")
    (tmp_path / "strokes").unlink()
    expect(page.locator("#saved")).to_have_text("Saved", timeout=10_000)
    assert load(tmp_path / "strokes/a.png")[110, 80] == 1


def test_a_late_answer_never_replaces_a_newer_one(page, opened):
    late = []
    page.route("**/mask?*", lambda route: late.append((route, route.fetch())), times=1)
    drag(page, *GROUND)
    page.keyboard.press("2")
    drag(page, *DISC)
    while not late:
        page.wait_for_timeout(20)
    drag(page, *BOX)
    settle(page)
    newer = shown(page, (0.7, 0.6))
    late[0][0].fulfill(response=late[0][1])
    page.wait_for_timeout(200)
    assert shown(page, (0.7, 0.6)) == newer == shown(page, (0.3, 0.5))


def test_views_methods_and_the_hint(page, serve, run, tmp_path):
    photo, strokes, _ = shapes()
    save(tmp_path / "a.png", photo)
    save(tmp_path / "scribbles/a.png", strokes * (strokes < 3))
    page.goto(serve("a.png")[1])
    settle(page)
    page.keyboard.press("h")
    page.locator("#target").wait_for()
    ring, (corner, far) = page.locator("#target").bounding_box(), on_screen(page, (0.62, 0.35), (0.88, 0.85))
    assert corner[0] < ring["x"] + 28 < far[0] and corner[1] < ring["y"] + 28 < far[1]  # the unmarked box
    page.keyboard.press("o")
    assert shown(page, (0.3, 0.5))[3] == 0
    page.keyboard.press("u")
    expect(page.locator("#doubt")).to_be_visible()
    page.select_option("#method", "lnp")
    run("segment", "a.png", "--scribbles", "scribbles/a.png", "--method", "lnp")
    assert np.array_equal(download(page), load("a_mask.png"))
