"""With a network, the page shows the mask by colour at once, and embeds the next photo ahead of the user."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Semaphore

import numpy as np
import pytest
from painter import download, drag, go_to, saved, settle, shown
from scenes import load, save, shapes

import segprop
from segprop.apps.paint.class_list import FIRST
from segprop.apps.paint.folder import PhotoFolder

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)
PHOTO, MARKS, TRUTH = shapes()
TWO = MARKS * (MARKS < 3)
GROUND, DISC, TOP = [(0.1, 0.92), (0.9, 0.92)], [(0.22, 0.4), (0.38, 0.4)], [(0.1, 0.05), (0.9, 0.05)]
ON_BOX, RED, BLUE = (0.75, 0.6), 0, 2
PATIENCE = 60  # seconds


class Network:
    """In place of DINOv2. It sees the disc and the box as one kind of thing, and answers only when let."""

    def __init__(self):
        self.seen, self.begun, self.allowed = [], Semaphore(0), Semaphore(0)

    def __call__(self, pixels, *_):
        names = [path.stem for path in Path("set/images").iterdir() if np.array_equal(load(path), pixels)]
        self.seen.extend(names)
        self.begun.release()
        assert self.allowed.acquire(timeout=PATIENCE)
        return np.eye(8, dtype=np.float32)[(TRUTH > 1)[2::4, 2::4].astype(int)]

    def wait(self):
        assert self.begun.acquire(timeout=PATIENCE)
        return self.seen[-1]


@pytest.fixture
def network(in_a_folder_of_photos, monkeypatch):
    monkeypatch.setattr("segprop.features.picture.describe", network := Network())
    monkeypatch.setattr("segprop.features.picture.load_backbone", lambda _: None)
    # It would learn in another process, which has the real network.
    monkeypatch.setattr("segprop.apps.paint.suggester.Suggester._keep_looking", lambda _: None)
    Path("strokes").mkdir()
    choices = {"features": "dinov2", "suggest": "off"}
    Path("strokes/segprop.json").write_text(json.dumps(json.loads(FIRST.encode()) | choices))
    yield network
    network.allowed.release(99)


def refining(page):
    expect(page.locator("#status")).to_have_text("Refining with DINOv2…")


def test_the_mask_by_colour_stands_in_and_marks_on_it_are_first_marks(page, studio, network):
    studio()
    assert network.wait() == "a"
    drag(page, *GROUND)
    page.keyboard.press("2")
    drag(page, *DISC)
    refining(page)
    assert [np.argmax(shown(page, at)[:3]) for at in ((0.3, 0.5), ON_BOX)] == [BLUE, RED]
    drag(page, *TOP)
    refining(page)
    assert np.argmax(shown(page, (0.5, 0.05))[:3]) == BLUE
    page.keyboard.press("e")
    page.locator("#size").fill("41")
    drag(page, *TOP)
    strokes = saved(page)  # without waiting for the network
    refining(page)
    assert not strokes[:20].any() and np.argmax(shown(page, (0.5, 0.05))[:3]) == RED

    with page.expect_download() as file:
        page.click("#download-mask")
        network.allowed.release(99)
    settle(page)
    wanted = segprop.segment(load("set/images/a.png"), strokes, features="dinov2").labels
    assert np.array_equal(load(file.value.path()), wanted)
    assert (wanted[72, 120], np.argmax(shown(page, ON_BOX)[:3])) == (2, BLUE)
    assert not Path("strokes/marks/a.json").exists()

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.keyboard.press("b")
    page.locator("#size").fill("11")
    page.keyboard.press("1")
    drag(page, (0.7, 0.6), (0.8, 0.6))
    settle(page)
    corrected = json.loads(Path("strokes/marks/a.json").read_text())["mask"]
    assert np.array_equal(np.repeat(corrected["ids"], corrected["lengths"]), wanted.ravel())
    assert not any("/preview" in each for each in asked)


def test_the_next_photo_is_embedded_once_and_holds_up_no_stroke(page, studio, network):
    for name in "abc":
        save(Path(f"strokes/{name}.png"), TWO)
    studio()
    expect(page.locator("#progress")).to_contain_text("3 done")
    assert network.wait() == "a"
    network.allowed.release()
    assert network.wait() == "b"
    page.keyboard.press("2")
    drag(page, *TOP)
    settle(page)
    assert download(page)[6, 80] == 2
    go_to(page, "b.png")
    refining(page)
    network.allowed.release()
    settle(page)
    assert network.wait() == "c"
    go_to(page, "a.png")
    settle(page)
    assert network.seen == ["a", "b", "c"]


def test_photos_that_were_only_passed_are_not_embedded(network):
    for seed, name in enumerate("def", 3):
        save(Path(f"set/images/{name}.png"), shapes(seed=seed)[0])
    photos = PhotoFolder(Path("set/images"), Path("strokes"))
    with ThreadPoolExecutor(6) as pool:
        for entry in photos.entries():
            pool.submit(photos.open(entry).prepare)
            if entry.stem == "a":
                network.wait()
        network.allowed.release(99)
    assert sorted(network.seen) == ["a", "e", "f"]
