"""Time the linking of drawn objects that wander, beside laptrack, which is given only their centres."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import markdown

from segprop.core.objects import Object, Objects
from segprop.segmentation.linking.found import SEEN, Found
from segprop.segmentation.linking.link import Linked

SIZES = "100x100", "1000x100", "100x1000", "1000x1000"
PITCH, RADIUS, REACH = 30, 6, 12
DISC = np.hypot(*np.indices((2 * RADIUS + 1,) * 2) - RADIUS) <= RADIUS


def corners(frames, count):
    """Of each object's box, frame by frame. They keep near their homes, and so never touch."""
    rng, side = np.random.default_rng(0), int(np.ceil(count**0.5))
    homes, away = PITCH * (1 + np.transpose(np.divmod(np.arange(count), side))), np.zeros((count, 2))
    for _ in range(frames):
        away = (away + rng.normal(0, 1.5, away.shape)).clip(-8, 8)
        yield np.rint(homes + away).astype(int)


def ours(frames, count):
    def found(places):
        boxes = ((slice(y, y + len(DISC)), slice(x, x + len(DISC))) for y, x in places.tolist())
        shape = (PITCH * (2 + int(np.ceil(count**0.5))),) * 2
        return Found(Objects(shape, tuple(Object(1, box, DISC) for box in boxes)), (SEEN,) * count)

    return len(Linked(map(found, corners(frames, count))).tracks)


def laptrack(frames, count):
    import networkx
    from laptrack import LapTrack

    tracker = LapTrack(cutoff=REACH**2, gap_closing_cutoff=REACH**2, splitting_cutoff=REACH**2)
    return networkx.number_weakly_connected_components(tracker.predict(list(corners(frames, count))))


def measure(tool, frames, count):
    tool(2, 4)  # imports are not timed
    start = time.process_time()
    tracks = tool(frames, count)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, tracks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES, metavar="FRAMESxOBJECTS")
    parser.add_argument(
        "--peer", type=int, default=100_000, help="the most objects in all that laptrack gets"
    )
    options, rows = parser.parse_args(), []
    for frames, count in (map(int, size.split("x")) for size in options.sizes):
        for tool in (ours, laptrack)[: 1 + (frames * count <= options.peer)]:
            with ProcessPoolExecutor(1) as pool:  # for a peak of its own
                seconds, peak, tracks = pool.submit(measure, tool, frames, count).result()
            rows.append([frames, count, tool.__name__, round(1e6 * seconds / frames / count), peak, tracks])
    print(markdown(["Frames", "Objects", "Tool", "µs an object", "Peak MB", "Tracks"], rows))


if __name__ == "__main__":
    main()
