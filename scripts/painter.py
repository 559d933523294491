"""Drives the painting page as a person would, for its tests, its benchmark and its picture."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

PYTHON = os.environ.get("SEGPROP_PYTHON", sys.executable)  # another install to try, such as a wheel's
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 120_000  # milliseconds, for what may have to start another process on a busy machine


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def painting(*arguments, cwd, checkout=None):
    """The server's process, and its address."""
    command = [PYTHON, "-m", "segprop", "paint", "--no-browser", *map(str, arguments)]
    env = os.environ | {"XDG_STATE_HOME": str(Path(cwd, ".state").absolute())}  # not the user's own
    env |= {"PYTHONPATH": str(checkout)} if checkout else {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd, env=env) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.kill()


def on_screen(page, *points):
    """From (x, y) as shares of the photo's sides."""
    for _ in range(2):  # one frame notices that the stage has a new size, and the next fits the photo
        page.evaluate("new Promise(requestAnimationFrame)")
    box = page.locator("#photo").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]


def drag(page, *points, button="left"):
    first, *rest = on_screen(page, *points)
    page.mouse.move(*first)
    page.mouse.down(button=button)
    for point in rest:
        page.mouse.move(*point, steps=3)
    page.mouse.up(button=button)


def settle(page):
    page.get_by_text("Mask ready").wait_for(timeout=PATIENCE)
    page.evaluate("new Promise(requestAnimationFrame)")


def await_suggestion(page):
    page.locator("#suggestion").wait_for(timeout=PATIENCE)


def intercept(page, pattern, handler, times=None):
    """As `page.route`, which may let a request through just after it has returned."""
    page.route(pattern, handler, times=times)
    page.route("**/caught", lambda route: route.fulfill(status=204))
    while page.evaluate("fetch('caught').then(answer => answer.status, () => 0)") != 204:
        pass


def add_class(page, name):
    page.keyboard.press("a")
    page.keyboard.type(f"{name}\n")
    page.locator("li.chosen").get_by_title(f"{name} (id").first.wait_for()


def rename_class(page, key, name):
    page.keyboard.press(key)
    page.keyboard.press("r")
    page.keyboard.type(f"{name}\n")
    page.locator("li.chosen").get_by_title(f"{name} (id").first.wait_for()


def expect_names(page, *wanted):
    script = "wanted => String([...document.querySelectorAll('.name')].map(each => each.value)) === wanted"
    page.wait_for_function(script, arg=",".join(wanted))


def choose(page, name, value):
    with page.expect_response("**/choices"):
        page.select_option(f"#{name}", value)


def saved(page, name="a"):
    """The strokes in `strokes/`, once nothing waits to be saved."""
    page.locator("#saved").get_by_text("Saved", exact=True).wait_for()
    return np.asarray(Image.open(f"strokes/{name}.png"))


def download(page, kind="mask"):
    with page.expect_download() as file:
        page.click(f"#download-{kind}")
    return np.asarray(Image.open(file.value.path()))


def export(page, form):
    page.select_option("#format", form)
    with page.expect_response(f"**/export/{form}"):
        page.click("#export")
    page.locator("#exported").get_by_text(f"strokes-export/{form}.").wait_for(timeout=PATIENCE)
    return Path("strokes-export", form)


def go_to(page, name):
    page.locator(".tile").get_by_text(name, exact=True).click()
    page.locator("#picture").wait_for()


def shown(page, point, layer="mask"):
    """The RGBA that a layer has at a point of the photo."""
    script = """(canvas, [x, y]) => {
        const box = canvas.getBoundingClientRect();
        return [...canvas.getContext("2d").getImageData(x - box.left, y - box.top, 1, 1).data];
    }"""
    return page.locator(f"#{layer}").evaluate(script, list(on_screen(page, point)[0]))
