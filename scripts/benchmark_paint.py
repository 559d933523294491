"""Milliseconds from pen-up to a new overlay on the painting page, in headless Chromium.

The clock runs in the page, from the pointer's event to the end of the frame that shows the answer, so it
covers saving the stroke, solving, sending and drawing.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import load_case, markdown, photos_of
from painter import chromium, drag, painting, settle
from PIL import Image

SIZES = (481, 321), (4240, 2830)
STROKES = 7
STOPWATCH = """() => {
    let start;
    window.laps = { "Refining…": [], "Mask ready": [] };
    addEventListener("pointerup", (event) => (start = event.timeStamp), true);
    const status = document.getElementById("status");
    new MutationObserver(() => {
        const lap = laps[status.textContent];
        requestAnimationFrame(() => setTimeout(() => lap?.push(performance.now() - start)));
    }).observe(status, { childList: true });
}"""


def measure(browser, photo, size):
    """The medians for the preview and for the full mask."""
    image, marks, _ = map(Image.fromarray, load_case(photo))
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, browser.new_page() as page:
        image.resize(size, Image.Resampling.BICUBIC).save(Path(folder, "photo.jpg"), quality=92)
        marks.resize(size, Image.Resampling.NEAREST).save(Path(folder, "strokes.png"))
        with painting("photo.jpg", "--scribbles", "strokes.png", cwd=folder) as (_, address):
            page.set_viewport_size({"width": 1440, "height": 900})
            page.goto(address)
            settle(page)
            page.evaluate(STOPWATCH)
            for number in range(STROKES):
                start = rng.uniform(0.15, 0.85, 2)
                page.keyboard.press("12"[number % 2])
                drag(page, start, start + rng.uniform(-0.1, 0.1, 2))
                page.wait_for_function("count => laps['Mask ready'].length > count", arg=number)
            return [f"{np.median(lap):.0f}" for lap in page.evaluate("laps").values()]


if __name__ == "__main__":
    horse = next(photo for photo in photos_of("bsds-val") if photo.stem == "291000")
    with chromium() as browser:
        rows = [["{}×{}".format(*size), *measure(browser, horse, size)] for size in SIZES]
    print(markdown(["Photo", "New overlay (preview), ms", "Full mask, ms"], rows))
