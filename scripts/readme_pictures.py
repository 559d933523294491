"""Redraw the manual's pictures, and the README's small ones, from the sample photos."""

import argparse
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tifffile
from animals import COATS, animal, strokes_for
from common import ROOT
from matplotlib.font_manager import findfont
from painter import chromium, painting, settle
from PIL import Image, ImageDraw, ImageFont, ImageOps

import segprop
from segprop.analysis.drawing.overlay import draw_strokes
from segprop.analysis.drawing.side_by_side import encode_figure, side_by_side
from segprop.io.images.read import read_image
from segprop.io.strokes.read import read_strokes

IMAGES, SCRIBBLES, PICTURES = ROOT / "images", ROOT / "scribbles", ROOT / "docs/pictures"
BACKDROP = "#2a7fd4"
WIDEST, SMALL = 1400, (390, 250)


def run(scratch, *arguments):
    subprocess.run([sys.executable, "-m", "segprop", *map(str, arguments)], cwd=scratch, check=True)


def learn_nuclei(scratch):
    run(scratch, "learn", IMAGES / "nuclei", "--scribbles", SCRIBBLES / "nuclei", "-o", "model")


def horse(scratch):
    run(scratch, "segment", IMAGES / "horse.jpg", "--scribbles", SCRIBBLES / "horse.png", "--figure", "f.png")
    return Image.open(scratch / "f.png")


def nuclei(scratch):
    learn_nuclei(scratch)
    run(scratch, "batch", IMAGES / "nuclei", "--model", "model", "--objects", 1, "--overlays", "-o", "out")
    photo = read_image(IMAGES / "nuclei/a.png")
    strokes = read_strokes(SCRIBBLES / "nuclei/a.png", photo)
    panels = {"Strokes on a.png": draw_strokes(photo.rgb, strokes.marks, strokes.colours)}
    for name in ("b.png", "c.png"):
        panels[f"Found in {name}"] = np.asarray(Image.open(scratch / "out/overlays" / name))
    return Image.open(io.BytesIO(encode_figure(side_by_side(panels), ".png")))


def cutout(scratch):
    photo = IMAGES / "astronaut.jpg"
    real = segprop.segment(photo, SCRIBBLES / "astronaut.png").cutout(background=BACKDROP)
    rgb, alpha = animal("hair")
    drawn = segprop.segment(rgb, strokes_for(alpha)).cutout(1, background=BACKDROP)
    head, corner = np.s_[:260, 95:355], np.s_[30:290, 310:570]
    panels = np.asarray(Image.open(photo))[head], real[head], rgb[corner], drawn[corner]
    return Image.fromarray(np.hstack([each[..., :3] for each in panels]))


def paint(scratch):
    strokes = shutil.copytree(SCRIBBLES / "nuclei", scratch / "strokes")
    with (
        painting(IMAGES / "nuclei", "--scribbles", strokes, cwd=scratch) as (_, address),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(address)
        settle(page)
        for _ in range(2):
            page.keyboard.press("Enter")
            page.locator("#suggestion").wait_for()
        page.locator("#model").get_by_text("Taught by").wait_for()
        return Image.open(io.BytesIO(page.screenshot()))


def box(_):
    corners = 75, 15, 482, 392
    picture = Image.fromarray(segprop.segment(IMAGES / "coffee.jpg", boxes=[corners]).overlay())
    ImageDraw.Draw(picture).rectangle(corners, outline="lime", width=3)
    return picture


def video(_):
    """The first, middle and last frames of a pan across a photo, with strokes on the first alone."""
    photo, strokes = (
        np.asarray(Image.open(each)) for each in (IMAGES / "rocket.jpg", SCRIBBLES / "rocket.png")
    )
    windows = [np.s_[:, left : left + 218] for left in range(140, 290, 12)]
    results = list(segprop.track([photo[each] for each in windows], {0: strokes[windows[0]]}))
    shown = [each.overlay() for each in results[:: len(results) // 2]]
    return Image.fromarray(np.hstack([np.pad(each, [(0, 0), (2, 2), (0, 0)]) for each in shown]))


def napari(_):
    return Image.open(PICTURES / "napari.jpg")


def slide(scratch):
    """One sample, mirrored into a tiled TIFF."""
    learn_nuclei(scratch)
    field = np.asarray(Image.open(IMAGES / "nuclei/b.png"))
    mosaic = np.pad(field, [(0, 700), (0, 1180), (0, 0)], "symmetric")
    tifffile.imwrite(scratch / "slide.tif", mosaic, tile=(256, 256))
    run(scratch, "segment", "slide.tif", "--model", "model", "--jobs", 1, "--overlay", "slide.png")
    return Image.open(scratch / "slide.png")


def notebook(_):
    """A cell's code, above the picture that its value hands to Jupyter."""
    result = segprop.segment(IMAGES / "astronaut.jpg", SCRIBBLES / "astronaut.png")
    page = Image.new("RGB", (990, 634), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.truetype(findfont("DejaVu Sans Mono"), 42)
    pen.rectangle((140, 12, 980, 88), "#f5f5f5", "#bdbdbd", 2)
    pen.text((160, 24), "segprop.segment(photo, strokes)", "black", font)
    for top, colour in ((24, "#307fc1"), (104, "#bf5b3d")):
        pen.text((20, top), "[1]:", colour, font)
    page.paste(Image.open(io.BytesIO(result._repr_png_())), (140, 104))
    return page


def report(scratch):
    """The gallery, on drawn animals, since the sample photos have no truth."""
    for coat in COATS:
        rgb, alpha = animal(coat)
        truth = np.where(alpha > 0.5, 1, 2).astype(np.uint8)
        for kind, pixels in (("images", rgb), ("truth", truth)):
            (scratch / "drawn" / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(scratch / "drawn" / kind / f"{coat}.png")
    run(scratch, "evaluate", "drawn", "-o", "out", "--method", "eftp", "--method", "watershed", "--jobs", 1)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 3000})  # so that nothing scrolls
        page.goto((scratch / "out/report.html").as_uri())
        return Image.open(io.BytesIO(page.locator("#gallery").screenshot()))


LARGE = horse, nuclei, cutout, paint, report
# What a small picture shows of the whole: left, top, right and bottom, as shares of its sides.
WHOLE = 0, 0, 1, 1
PARTS = {
    nuclei: (0.337, 0.1, 0.663, 0.98),
    cutout: (0.25, 0, 0.5, 0.7),
    box: (0, 0.02, 1, 1),
    report: (0, 0, 0.665, 0.61),
}
PARTS |= dict.fromkeys((paint, video, napari, slide, notebook), WHOLE)


def save(draw, picture):
    name = f"{draw.__name__}.jpg"
    if draw in PARTS:
        part = picture.crop(tuple(np.multiply(PARTS[draw], picture.size * 2)))
        ImageOps.fit(part, SMALL, Image.Resampling.LANCZOS).save(PICTURES / "small" / name, quality=85)
    if draw in LARGE:
        picture.thumbnail((WIDEST, WIDEST), Image.Resampling.LANCZOS)
        picture.save(PICTURES / name, quality=85)


if __name__ == "__main__":
    drawings = {draw.__name__: draw for draw in (*LARGE, *PARTS)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=drawings, default=list(drawings))
    for draw in map(drawings.get, parser.parse_args().only):
        with tempfile.TemporaryDirectory() as scratch:
            save(draw, draw(Path(scratch)).convert("RGB"))
