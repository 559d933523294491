"""What the scripts share: the benchmark sets, timing and tables."""

import os
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from segprop.analysis.scores.table import Table, nmi
from segprop.workflows.evaluation.user import iou

ROOT = Path(__file__).resolve().parent.parent
START = Path.cwd()
CACHE = ROOT / "out/cache"
PATIENCE = 20


def data_folder():
    if "SEGPROP_DATA" not in os.environ:
        sys.exit("set SEGPROP_DATA to the folder of benchmark sets; docs/benchmarks.md describes it")
    return START / os.environ["SEGPROP_DATA"]


def photos_of(name):
    return sorted((data_folder() / name / "images").iterdir())


def tuning_photos(name):
    """All of bsds-train, and every other photo of objects and scenes."""
    return photos_of("bsds-train") if name.startswith("bsds") else photos_of(name)[::2]


def headline(photo, mask, marks, truth):
    """The score by which the photo's set is judged."""
    name = photo.parent.parent.name
    if name.startswith("bsds"):
        return nmi(Table.of(mask, truth, 0))
    return iou(mask, truth, [1] if name == "objects" else np.unique(marks[marks > 0]))


def load_case(photo):
    """The photo, its strokes and its truth."""
    labels = (photo.parent.parent / kind / f"{photo.stem}.png" for kind in ("scribbles", "truth"))
    return np.asarray(Image.open(photo).convert("RGB")), *(np.asarray(Image.open(path)) for path in labels)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def fastest(work, runs=3):
    return min(timed(work)[0] for _ in range(runs))


def markdown(header, rows):
    def line(cells):
        return (
            "| "
            + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
            + " |"
        )

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)]) + "\n"
