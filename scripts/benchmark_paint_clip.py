"""The painting page on a short clip and a long one: seconds to open it, and memory while it is tracked.

Both play a real clip back and forth. Memory is the peak of the server and of its workers, on Linux.
"""

import re
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from common import data_folder, markdown
from painter import chromium, drag, painting
from PIL import Image

LENGTHS, OPENINGS = (30, 3000), 3
FULL, SMALL = (854, 480), (160, 90)  # to open, and to track to the end


def write_clip(path, length, size):
    files = sorted((data_folder() / "series/clips/blackswan/images").iterdir())
    frames = [np.asarray(Image.open(each).resize(size)) for each in files]
    with av.open(path, "w") as file:
        stream = file.add_stream(
            "libx264", 25, {"preset": "ultrafast", "crf": "28"}, width=size[0], height=size[1]
        )
        for frame in islice(cycle(frames + frames[-2:0:-1]), length):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        file.mux(stream.encode())
    return path


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1000


def opening(browser, clip):
    """From the command to the first frame on the page."""
    with browser.new_page() as page:
        start = time.perf_counter()
        with painting(clip, cwd=clip.parent) as (_, address):
            page.goto(address)
            page.wait_for_function("() => document.getElementById('photo').naturalWidth")
            return time.perf_counter() - start


def tracking(browser, clip):
    with painting(clip, cwd=clip.parent) as (server, address), browser.new_page() as page:
        page.goto(address)
        page.locator("#picture:visible").wait_for()
        page.keyboard.press("x")
        drag(page, (0.18, 0.18), (0.62, 0.82))
        page.get_by_text("frames are tracked").wait_for(timeout=0)
        lists = Path(f"/proc/{server.pid}/task").glob("*/children")
        workers = [each for own in lists for each in own.read_text().split()]
        return peak_megabytes(server.pid), max(map(peak_megabytes, workers))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        clips = [write_clip(Path(folder, f"full-{each}.mp4"), each, FULL) for each in LENGTHS]
        seconds = np.min([[opening(browser, each) for each in clips] for _ in range(OPENINGS)], axis=0)
        print("Seconds to open:", seconds.round(2), flush=True)
        peaks = [tracking(browser, write_clip(Path(folder, f"{each}.mp4"), each, SMALL)) for each in LENGTHS]
    rows = [
        [f"{length:,}", f"{own:.2f}", *(f"{each:.0f}" for each in peak)]
        for length, own, peak in zip(LENGTHS, seconds, peaks, strict=True)
    ]
    print(markdown(["Frames", "Seconds to open", "Server, MB", "Worker, MB"], rows))
