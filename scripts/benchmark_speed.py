"""Speed and memory, each row beside its peer in the same run. Run it on an otherwise idle machine."""

import argparse
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import numpy as np
import tifffile
from common import ROOT, data_folder, fastest, headline, load_case, markdown, photos_of, timed
from PIL import Image

import segprop
from segprop.evaluation.baselines import random_walker, watershed
from segprop.evaluation.drawing import correct

sys.path.append(str(ROOT / "tests"))
from scenes import volume

SEGPROP = [sys.executable, "-m", "segprop"]
PEER = """import sys, numpy as np
from PIL import Image
from skimage import color, filters, segmentation
photo, marks = (np.asarray(Image.open(path)) for path in sys.argv[1:3])
lab = color.rgb2lab(photo)
{}
Image.fromarray(labels.astype(np.uint8)).save("peer.png")"""
WALKER = PEER.format("labels = segmentation.random_walker(lab, marks, 50, '{}', channel_axis=-1)")
WATERSHED = PEER.format(
    "lab = filters.gaussian(lab, 2, channel_axis=-1)\n"
    "slope = np.sqrt(sum(filters.sobel(lab[..., each]) ** 2 for each in range(3)))\n"
    "labels = segmentation.watershed(slope, marks)"
)
# Of the blurs tried, this one gets the most of this very volume right.
VOLUME_WATERSHED = """import tifffile
from scipy.ndimage import gaussian_gradient_magnitude
from skimage.segmentation import watershed
stack, strokes = map(tifffile.imread, ("stack.tif", "strokes.tif"))
tifffile.imwrite("peer.tif", watershed(gaussian_gradient_magnitude(stack, 1.5), strokes))"""
# A child's peak memory starts from its parent's, so a small parent is put between.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6)"""


def process(*command, runs=1):
    """Seconds and peak megabytes."""
    metered = [sys.executable, "-c", METER, *map(str, command)]
    seconds, megabytes = min(timed(lambda: subprocess.check_output(metered)) for _ in range(runs))
    return seconds, float(megabytes)


def resized(case, size):
    image, *labels = map(Image.fromarray, case)
    pictures = [image.resize(size, Image.Resampling.BICUBIC)]
    return [
        np.array(each) for each in pictures + [each.resize(size, Image.Resampling.NEAREST) for each in labels]
    ]


def row(work, ours, peer, theirs, note=""):
    return [work, ours, peer, theirs, f"{theirs / ours:.2f}×", note]


def calls():
    """Medians over ten photos at 320×320."""
    times, agreement = {}, []
    for photo in photos_of("objects")[::9]:
        image, marks, truth = resized(load_case(photo), (320, 320))
        segmenter = segprop.Segmenter(image)
        more = correct(marks, segmenter.segment(marks).labels, truth, np.random.default_rng(0))
        for name, work, arguments in (
            ("fresh", segprop.segment, (image, more)),
            ("again", segmenter.segment, (more,)),
            ("preview", segmenter.preview, (more,)),
            ("watershed", watershed, (image, more)),
            *((mode, random_walker, (image, more, 50, mode)) for mode in ("bf", "cg_mg", "cg_j")),
        ):
            runs = 1 if name == "cg_j" else 3
            times.setdefault(name, []).append(fastest(partial(work, *arguments), runs))
        full = segprop.segment(image, more).labels
        agreement.append([np.mean(f(more).labels == full) for f in (segmenter.preview, segmenter.segment)])
    t = {name: float(np.median(each)) for name, each in times.items()}
    mode = min(("bf", "cg_mg", "cg_j"), key=t.get)
    preview, again = (f"{share:.2%} of pixels agree" for share in np.mean(agreement, axis=0))
    yield row("`segment`, two classes", t["fresh"], f"`random_walker`, {mode}", t[mode])
    yield row("`preview`, one more stroke", t["preview"], "watershed", t["watershed"], preview)
    yield row("`Segmenter.segment`, one more stroke", t["again"], "fresh `segment`", t["fresh"], again)


def classes():
    """The same photos with strokes in their eight largest regions, and in the largest two."""
    pairs = []
    for photo in photos_of("bsds-val"):
        image, marks, truth = resized(load_case(photo), (320, 320))
        ids = sorted(np.unique(marks[marks > 0]), key=lambda each: -np.sum(truth == each))
        if len(ids) >= 8:
            kept = (marks * np.isin(marks, ids[:count]) for count in (8, 2))
            pairs.append([fastest(partial(segprop.segment, image, each)) for each in kept])
    eight, two = np.median(pairs, axis=0)
    yield row(
        "`segment`, eight classes",
        eight,
        "two classes",
        two,
        f"{eight / two:.2f}× the time, on {len(pairs)} BSDS photos",
    )


def save_sample(size):
    """The sample photo, enlarged, with a camera's grain."""
    sample = (np.asarray(Image.open(ROOT / name)) for name in ("images/coffee.jpg", "scribbles/coffee.png"))
    image, marks = resized(sample, size)
    grain = np.random.default_rng(0).integers(-5, 6, image.shape, np.int16)
    Image.fromarray((image + grain).clip(0, 255).astype(np.uint8)).save("photo.jpg", quality=92)
    Image.fromarray(marks.clip(0, 2)).save("strokes.png")
    return *SEGPROP, "segment", "photo.jpg", "--scribbles", "strokes.png"


def processes():
    files = "photo.jpg", "strokes.png"
    seconds, memory = process(*save_sample((320, 320)), runs=5)
    theirs = min(process(sys.executable, "-c", WALKER.format(m), *files, runs=5) for m in ("bf", "cg_mg"))
    yield row("Process, 320×320", seconds, "`random_walker` script", theirs[0], f"{memory:.0f} MB")
    seconds, memory = process(*save_sample((4240, 2830)), runs=2)
    theirs = process(sys.executable, "-c", WATERSHED, *files)
    yield row(
        "Process, 12 MP", seconds, "watershed script", theirs[0], f"{memory:.0f} MB; peer {theirs[1]:.0f}"
    )
    small, (seconds, memory) = (process(*save_sample(size)) for size in ((2740, 1825), (8660, 5774)))
    yield row("Process, 50 MP", seconds, "ten times 5 MP", 10 * small[0], f"{memory:.0f} MB")


def enlarged():
    """Every tenth photo of each set, five times as wide."""
    scores = []
    for photo in (photo for name in ("bsds-val", "objects", "scenes") for photo in photos_of(name)[::10]):
        case = load_case(photo)
        cases = case, resized(case, [5 * side for side in case[1].shape[::-1]])
        scores.append([headline(photo, segprop.segment(*each[:2]).labels, *each[1:]) for each in cases])
    (original, large), close = np.mean(scores, axis=0), np.sum(abs(np.diff(scores)) <= 0.02)
    yield ["Score, enlarged", large, "the original", original, "", f"{close} of {len(scores)} within 0.02"]


def volumes():
    stack, strokes, truth = volume((128, 256, 256))
    tifffile.imwrite("stack.tif", stack, imagej=True, metadata={"axes": "ZYX", "spacing": 2})
    tifffile.imwrite("strokes.tif", strokes)
    seconds, memory = process(*SEGPROP, "segment", "stack.tif", "--scribbles", "strokes.tif")
    theirs = process(sys.executable, "-c", VOLUME_WATERSHED)
    right = (np.mean(tifffile.imread(path) == truth) for path in ("stack_mask.tif", "peer.tif"))
    note = "{:.0f} MB; peer {:.0f}. {:.2%} right; peer {:.2%}".format(memory, theirs[1], *right)
    yield row("Process, 128×256×256", seconds, "blurred watershed script", theirs[0], note)


def jobs():
    command = *SEGPROP, "evaluate", data_folder() / "BSDS500", "--split", "val"
    one, two = (process(*command, "--jobs", count, "-o", f"jobs{count}")[0] for count in (1, 2))
    yield row("`evaluate`, two jobs", two, "one job", one)


PARTS = {part.__name__: part for part in (calls, classes, processes, enlarged, volumes, jobs)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        rows = [each for name in chosen for each in PARTS[name]()]
    print(markdown(["Work", "Seconds", "Compared with", "Seconds", "Speed-up", "Notes"], rows))
