"""Redraw the README's two pictures from the sample photos."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT
from painter import chromium, painting, settle
from PIL import Image

PICTURES = ROOT / "docs/pictures"


def figure(scratch):
    sample = ROOT / "images/coffee.jpg", "--scribbles", ROOT / "scribbles/coffee.png"
    command = sys.executable, "-m", "segprop", "segment", *sample, "--figure", "figure.png"
    subprocess.run(command, cwd=scratch, check=True)
    return Image.open(scratch / "figure.png")


def screenshot(scratch):
    strokes = shutil.copytree(ROOT / "scribbles", scratch / "strokes")
    with (
        painting(ROOT / "images/astronaut.jpg", "--scribbles", strokes) as (_, address),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        settle(page)
        return Image.open(io.BytesIO(page.screenshot()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name, draw in (("coffee", figure), ("paint", screenshot)):
            draw(Path(scratch)).convert("RGB").save(PICTURES / f"{name}.jpg", quality=88)
