"""Speed and memory, each row beside its peer in the same run. Run it on an otherwise idle machine."""

import argparse
import compileall
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import benchmark_multigrid
import numpy as np
import table_peers
import tifffile
from common import ROOT, data_folder, fastest, headline, load_case, markdown, photos_of, timed
from PIL import Image

import segprop
from segprop.workflows.evaluation.baselines import random_walker, watershed
from segprop.workflows.evaluation.drawing import correct

sys.path.append(str(ROOT / "tests"))
from scenes import volume

PEERS = "Work", "Seconds", "Compared with", "Seconds", "Speed-up", "Notes"
GROWTH = "Work", "Seconds", "Compared with", "Seconds", "Times as long", "Notes"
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


def process(*command):
    """Seconds and peak megabytes."""
    metered = [sys.executable, "-c", METER, *map(str, command)]
    seconds, megabytes = timed(lambda: subprocess.check_output(metered))
    return seconds, float(megabytes)


def in_turns(commands, runs):
    """The fastest run of each. They take turns, so that a busy moment slows all alike."""
    rounds = [[process(*command) for command in commands] for _ in range(runs)]
    return [min(each) for each in zip(*rounds, strict=True)]


def resized(case, size):
    image, *labels = map(Image.fromarray, case)
    pictures = [image.resize(size, Image.Resampling.BICUBIC)]
    return [
        np.array(each) for each in pictures + [each.resize(size, Image.Resampling.NEAREST) for each in labels]
    ]


def row(work, ours, peer, theirs, note=""):
    return PEERS, [work, ours, peer, theirs, f"{theirs / ours:.2f}×", note]


def growth(work, larger, base, smaller, note=""):
    return GROWTH, [work, larger, base, smaller, f"{larger / smaller:.2f}×", note]


def calls():
    """Medians over ten photos at 320×320."""
    times, agreement = {}, []
    for photo in photos_of("objects")[::9]:
        image, marks, truth = resized(load_case(photo), (320, 320))
        segmenter = segprop.Segmenter(image)
        more = correct(marks, segmenter.segment(marks).labels, truth, np.random.default_rng(0))
        for name, work, arguments in (
            ("fresh", segprop.segment, (image, more)),
            ("plain", partial(segprop.segment, plain=True), (image, more)),
            ("pixels", partial(segprop.segment, graph="pixels"), (image, more)),
            ("plain pixels", partial(segprop.segment, graph="pixels", plain=True), (image, more)),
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
    yield row("`segment`, two classes", t["fresh"], "watershed", t["watershed"])
    yield row("The same", t["fresh"], f"`random_walker`, {mode}", t[mode])
    yield row("`plain=True`", t["plain"], "watershed", t["watershed"])
    yield row('`graph="pixels"`', t["pixels"], f"`random_walker`, {mode}", t[mode])
    yield row('`graph="pixels", plain=True`', t["plain pixels"], f"`random_walker`, {mode}", t[mode])
    yield row("`preview`, one more stroke", t["preview"], "watershed", t["watershed"], preview)
    yield row("`Segmenter.segment`, one more stroke", t["again"], "fresh `segment`", t["fresh"], again)


def sample(size):
    """The sample photo, resized, with a camera's grain, and strokes of two classes."""
    files = (np.asarray(Image.open(ROOT / name)) for name in ("images/coffee.jpg", "scribbles/coffee.png"))
    image, marks = resized(files, size)
    grain = np.random.default_rng(0).integers(-5, 6, image.shape, np.int16)
    return (image + grain).clip(0, 255).astype(np.uint8), marks.clip(0, 2)


def hundred_strokes(height, width):
    """A short stroke of its own class in each cell of a 10×10 grid."""
    marks = np.zeros((height, width), np.uint8)
    for class_id, (down, across) in enumerate(np.ndindex(10, 10), 1):
        y, x = int((down + 0.5) * height / 10), int((across + 0.5) * width / 10)
        marks[y - height // 200 : y + height // 200 + 1, x - width // 50 : x + width // 50] = class_id
    return marks


def classes():
    small = [resized(load_case(photo), (320, 320))[:2] for photo in photos_of("objects")[::9]]
    for size, cases in (("320×320", small), ("12 MP", [sample((4240, 2830))])):
        pairs = [
            [
                fastest(partial(segprop.segment, image, each))
                for each in (hundred_strokes(*marks.shape), marks)
            ]
            for image, marks in cases
        ]
        hundred, two = np.median(pairs, axis=0)
        yield growth(f"100 classes, {size}", hundred, "two classes", two)


def pixel_graph():
    (few, small), (many, large) = map(benchmark_multigrid.whole_call, (320, 1280))
    note = f"{many} iterations against {few}"
    yield growth('`graph="pixels", plain=True`, 1.6 MP', large, "sixteen times 0.1 MP", 16 * small, note)


def tables():
    for name, make in table_peers.SETS.items():
        yield from ((table_peers.HEADER, each) for each in table_peers.compare(name, *make()))


def save_sample(size):
    image, marks = sample(size)
    Image.fromarray(image).save("photo.jpg", quality=92)
    Image.fromarray(marks).save("strokes.png")
    return *SEGPROP, "segment", "photo.jpg", "--scribbles", "strokes.png"


def processes():
    scripts = WATERSHED, WALKER.format("bf"), WALKER.format("cg_mg")
    peers = [(sys.executable, "-c", script, "photo.jpg", "strokes.png") for script in scripts]
    ours, theirs, *walkers = in_turns([save_sample((320, 320)), *peers], runs=7)
    note = "{:.0f} MB; peer {:.0f}".format
    yield row("Process, 320×320", ours[0], "watershed script", theirs[0], note(ours[1], theirs[1]))
    yield row("The same", ours[0], "`random_walker` script", min(walkers)[0])
    ours, theirs = in_turns([save_sample((4240, 2830)), peers[0]], runs=3)
    yield row("Process, 12 MP", ours[0], "watershed script", theirs[0], note(ours[1], theirs[1]))
    small, (seconds, memory) = (process(*save_sample(size)) for size in ((2740, 1825), (8660, 5774)))
    yield growth("Process, 50 MP", seconds, "ten times 5 MP", 10 * small[0], f"{memory:.0f} MB")


def enlarged():
    """Every tenth photo of each set, five times as wide."""
    scores = []
    for photo in (photo for name in ("bsds-val", "objects", "scenes") for photo in photos_of(name)[::10]):
        case = load_case(photo)
        cases = case, resized(case, [5 * side for side in case[1].shape[::-1]])
        scores.append([headline(photo, segprop.segment(*each[:2]).labels, *each[1:]) for each in cases])
    (original, large), close = np.mean(scores, axis=0), np.sum(abs(np.diff(scores)) <= 0.02)
    yield (
        ("Score, enlarged", "At its own size", "Within 0.02"),
        [large, original, f"{close} of {len(scores)}"],
    )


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


PARTS = {
    part.__name__: part for part in (calls, processes, volumes, jobs, classes, pixel_graph, enlarged, tables)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    chosen, found = parser.parse_args().only, {}
    compileall.compile_dir(segprop.__path__[0], quiet=2)  # as pip does, and has done for the peers
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for header, cells in (each for name in chosen for each in PARTS[name]()):
            found.setdefault(header, []).append(cells)
    print("\n".join(markdown(*table) for table in found.items()))
