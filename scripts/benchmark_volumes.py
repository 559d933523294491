"""Strokes and boxes in stacks, beside scikit-image: on MRI scans and drawn stacks, and a large one's time.

usage: python scripts/benchmark_volumes.py [--large]
"""

import resource
import sys
import warnings
from functools import partial

import numpy as np
from common import markdown, photos_of, timed
from network.chance import box_of, seed_all
from network.stack_tasks import strokes_on_slices
from network.stacks import drawn_stack, load_scan
from scipy import ndimage
from skimage.segmentation import random_walker, watershed

import segprop

LARGE = 300, 512, 512
KINDS, EACH, SIDE = ("organ", "tubes", "sheets", "nuclei"), 20, 56
SEED = 1000  # not that of a fit


def by_watershed(scan, marks, spacing):
    slopes = ndimage.gaussian_gradient_magnitude(scan.astype(np.float32), 1 / np.array(spacing))
    return watershed(slopes, marks)


def by_random_walker(scan, marks, spacing):
    with warnings.catch_warnings(action="ignore"):  # it remarks on round-off in its probabilities
        return random_walker(scan / np.percentile(scan, 99), marks.astype(np.int32), 500, spacing=spacing)


TOOLS = {
    "segprop": lambda scan, marks, spacing: segprop.segment(scan, marks, spacing=spacing).labels,
    "Random walker": by_random_walker,
    "Watershed": by_watershed,
}


def stacks():
    """The drawn ones are new, but of the kinds that the network was fitted on."""
    seed_all(SEED)
    scans = [load_scan(path) for path in photos_of("volumes")]
    drawn = {kind: [stroked(drawn_stack(kind, SIDE)) for _ in range(EACH)] for kind in KINDS}
    return {"MRI": scans, "MRI, held out": scans[1::2]} | drawn


def stroked(stack):
    marks = np.zeros_like(stack.objects)
    for class_id, points in enumerate(strokes_on_slices(stack.objects == 1, stack.objects != 1, 3), 1):
        marks[tuple(points.T)] = class_id
    return stack._replace(marks=marks)


def dice_from_strokes(tool, stack):
    """Strokes on one nucleus may mean the others too, so those are not scored."""
    found, true = tool(stack.image, stack.marks, stack.spacing) == 1, stack.objects == 1
    if stack.kind == "nuclei":
        found &= stack.objects < 2
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def iou_from_box(stack):
    true = stack.objects == 1
    box = [getattr(span, end) for end in ("start", "stop") for span in box_of(true)[::-1]]
    found = segprop.segment(stack.image, boxes=[box], spacing=stack.spacing).labels == 1
    return (found & true).sum() / (found | true).sum()


def large_scan():
    """A ball in noise, as 16-bit values."""
    z, y, x = np.ix_(*(np.linspace(-1, 1, side, dtype=np.float32) for side in LARGE))
    ball, marks = z * z + y * y + x * x < 0.3, np.zeros(LARGE, np.uint8)
    marks[150, 250:256, 200:300], marks[150, 30:36, 30:480] = 1, 2
    return np.random.default_rng(0).integers(0, 200, LARGE, np.int16) + ball * np.int16(150), marks, ball


if __name__ == "__main__":
    measures = {f"{name}, Dice": partial(dice_from_strokes, tool) for name, tool in TOOLS.items()}
    measures["segprop from a box, IoU"] = iou_from_box
    rows = [
        [name, *(np.mean([*map(measure, own)]) for measure in measures.values())]
        for name, own in stacks().items()
    ]
    print(markdown(["Stacks", *measures], rows))
    if "--large" in sys.argv:
        scan, marks, ball = large_scan()
        for name in ("segprop", "Watershed"):
            seconds, labels = timed(lambda name=name: TOOLS[name](scan, marks, (1, 1, 1)))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(
                f"{name}: {seconds:.1f} s, {np.mean((labels == 1) == ball):.2%} right, {peak:.1f} GB so far"
            )
