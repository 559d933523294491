import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from painter import CHROMIUM, chromium, painting
from PIL import Image
from scenes import save, shapes

from segprop.apps.cli.main import main

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    if "SEGPROP_DATA" not in os.environ:
        pytest.skip("set SEGPROP_DATA to the benchmark sets")
    return Path(os.environ["SEGPROP_DATA"]).resolve()


@pytest.fixture(scope="session")
def coffee():
    return tuple(
        np.asarray(Image.open(ROOT / name)) for name in ("images/coffee.jpg", "scribbles/coffee.png")
    )


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    """What segprop remembers of the files that it wrote stays apart from the user's."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@dataclass
class Ran:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Exit status 2, and one line that holds every word."""
        assert (self.status, self.out, len(self.err.splitlines())) == (2, "", 1), self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def dataset(tmp_path):
    """Three pictures in the plain layout, under `set/`."""
    for seed, name in enumerate("abc"):
        for folder, array in zip(
            ("images", "scribbles", "truth"), shapes(seed=seed, noise=6 + 20 * seed), strict=True
        ):
            save(tmp_path / "set" / folder / f"{name}.png", array)
    return tmp_path / "set"


@pytest.fixture
def in_a_folder_of_photos(dataset, monkeypatch):
    monkeypatch.chdir(dataset.parent)


@pytest.fixture(scope="session")
def browser():
    pytest.importorskip("playwright")
    if not CHROMIUM:
        pytest.skip("no Chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab in which any script error fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}, has_touch=True) as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.fixture
def serve(tmp_path):
    """Starts `segprop paint` in its own process, and returns that and the page's address."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(painting(*arguments, cwd=tmp_path))


@pytest.fixture
def studio(page, tmp_path, monkeypatch):
    """Opens the page on `set/images` and `strokes`. Its server is a thread, which is quicker to start."""
    from segprop.apps.paint.folder import PhotoFolder
    from segprop.apps.paint.server import start

    def open_page():
        server, address = start(PhotoFolder(tmp_path / "set/images", tmp_path / "strokes"), None)
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        stack.callback(server.shutdown)
        page.goto(address)
        page.locator("#picture:visible #photo[src^=photos], dialog[open], #problem:visible").first.wait_for()

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    with ExitStack() as stack:
        yield open_page
