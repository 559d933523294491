"""Every Python example in the manual runs as it is written, and every link leads somewhere."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import dots, glow

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^ *```(?:python|py)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
MANUAL = ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))
PAGES = [page for page in MANUAL if BLOCK.search(page.read_text("utf-8"))]
FROM_EXTRAS = {"av", "dask", "distributed", "napari", "sklearn", "torch", "transformers", "zarr"}
CODE = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|href="|src=")(?!https?:)([^)"]+)')
HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)


def examples(page):
    """Each is compiled at its own lines, so that a traceback points into the page."""
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        yield compile("\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1]), page, "exec")


def track_a_lapse(page):
    """With the page's own command."""
    strokes, truth = dots(12)
    frames = np.array([[glow(truth, seed=seed)] * 2 for seed in range(3)], np.float32)
    tifffile.imwrite("lapse.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    Path("strokes").mkdir()
    Image.fromarray(strokes.astype(np.uint8)).save("strokes/0.png")
    command = re.search("^segprop track.*", page.read_text("utf-8"), re.MULTILINE)[0]
    subprocess.run([sys.executable, "-m", *command.split()], check=True)


def test_the_examples_are_found():
    page = ROOT / "docs/python.md"
    assert page in PAGES
    assert len(list(examples(page))) == page.read_text("utf-8").count("```python")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    for folder in ("images", "scribbles"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    if page.name == "lapses.md":
        track_a_lapse(page)
    names = {"__name__": "__main__"}
    try:
        for example in examples(page):
            exec(example, names)
    except ImportError as error:
        missing = getattr(error.__cause__ or error, "name", None) or ""
        if missing.partition(".")[0] not in FROM_EXTRAS:
            raise
        pytest.skip(f"the rest of the page needs {missing}")


def prose(page):
    return CODE.sub("", page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link or picture."""
    for link in LINK.findall(prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / (path or page.name)).resolve(), anchor


def anchors(page):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose(page))}


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_every_page_and_picture_is_linked():
    linked = {target for page in MANUAL for target, _ in links(page)}
    assert {*ROOT.resolve().glob("docs/*.md"), *ROOT.resolve().glob("docs/pictures/**/*.[jp][pn]g")} <= linked
