"""The page in a real browser, with real pointer events."""

import signal
from pathlib import Path

import numpy as np
import pytest
from painter import add_class, drag, intercept, on_screen, settle, shown
from scenes import load, save, shapes

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)
TRUTH = shapes()[2]
GROUND, DISC, BOX = [(0.1, 0.92), (0.9, 0.92)], [(0.22, 0.4), (0.38, 0.4)], [(0.75, 0.45), (0.75, 0.75)]


@pytest.fixture
def opened(page, serve, dataset):
    server, address = serve("set/images", "--scribbles", "strokes")
    page.goto(address)
    expect(page.locator("#advice")).to_contain_text("Draw a stroke")
    return server


@pytest.fixture
def quick(studio, dataset):
    studio()


def paint_all(page):
    drag(page, *GROUND)
    page.keyboard.press("2")
    drag(page, *DISC)
    add_class(page, "<b>box</b>")
    drag(page, *BOX)
    settle(page)


def download(page, kind="mask"):
    with page.expect_download() as saved:
        page.click(f"#download-{kind}")
    assert saved.value.suggested_filename.startswith(f"a_{kind}")
    assert ("box" in saved.value.suggested_filename) == (kind == "cutout")
    return load(saved.value.path())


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


def test_a_stroke_lands_under_the_pointer_after_zoom_and_pan(page, quick, tmp_path):
    page.mouse.move(*on_screen(page, (0.3, 0.4))[0])
    before = page.locator("#photo").bounding_box()
    for _ in range(3):
        width = page.locator("#photo").bounding_box()["width"]
        page.mouse.wheel(0, -200)  # which does not wait for the page
        page.wait_for_function("old => photo.getBoundingClientRect().width > 1.1 * old", arg=width)
    drag(page, (0.3, 0.4), (0.32, 0.43), button="right")
    assert page.locator("#photo").bounding_box()["width"] > 3 * before["width"]
    zoomed = page.locator("#photo").bounding_box()["width"]
    page.set_viewport_size({"width": 1100, "height": 700})
    page.evaluate("new Promise(requestAnimationFrame)")
    drag(page, (50.5 / 160, 45.5 / 120))
    expect(page.locator("#saved")).to_have_text("Saved")
    assert np.argwhere(load(tmp_path / "strokes/a.png")).tolist() == [[45, 50]]
    assert page.locator("#photo").bounding_box()["width"] == pytest.approx(zoomed)


def test_pen_and_touch_paint_and_two_fingers_zoom(page, quick, tmp_path):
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
    touch(on_screen(page, *BOX))
    expect(page.locator("#note")).to_contain_text("fingers only move")
    assert shown(page, (0.75, 0.6), "strokes")[3] == 0


def test_a_photo_that_fails_shows_nothing_of_the_last(page, quick, tmp_path):
    drag(page, *GROUND)
    assert shown(page, (0.5, 0.92), "strokes")[3] == 255
    (tmp_path / "set/images/b.png").write_text("not a picture")
    page.click("#next")
    expect(page.locator("#problem")).to_contain_text("b.png")
    page.evaluate("new Promise(requestAnimationFrame)")
    ink = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"
    assert not page.locator("#strokes").evaluate(ink)
    page.click("#previous")
    expect(page.locator("#advice")).to_contain_text("another class")
    expect(page.locator("#problem")).to_be_hidden()


def test_a_hung_server_is_named_and_a_failed_mask_is_asked_for_again(page, opened):
    failed = []
    intercept(page, "**/mask?*", lambda route: failed.append(route.abort()), times=1)
    drag(page, *GROUND)
    page.keyboard.press("2")
    opened.send_signal(signal.SIGSTOP)
    drag(page, *DISC)
    expect(page.locator("#unsaved")).to_contain_text("slow to answer")
    opened.send_signal(signal.SIGCONT)
    settle(page)
    assert failed
    expect(page.locator("#messages [role=alert]:visible")).to_have_count(0)


def test_a_late_answer_never_replaces_a_newer_one(page, quick):
    late = []
    intercept(page, "**/mask?*", lambda route: late.append((route, route.fetch())), times=1)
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
    assert np.array_equal(download(page, "overlay")[5, 5], photo[5, 5])
    page.keyboard.press("t")
    page.locator("#opacity").fill("100")
    assert download(page, "overlay")[5, 5].tolist() == [235, 40, 40]
    page.keyboard.press("u")
    expect(page.locator("#legend")).to_be_visible()
    expect(page.locator("#doubt")).to_be_visible()
    with page.expect_response("**/mask?*"):
        page.select_option("#method", "lnp")
    run("segment", "a.png", "--scribbles", "scribbles/a.png", "--method", "lnp")
    assert np.array_equal(download(page), load("a_mask.png"))
