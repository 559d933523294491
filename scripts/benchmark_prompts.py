"""Boxes and clicks on `objects`, and strokes on all three sets with the networks, beside GrabCut and SAM.

The networks' embeddings are kept in out/cache, at 9 MB a photo.
"""

import argparse
from functools import partial
from itertools import islice
from unittest.mock import patch

import embeddings
import numpy as np
import peer_scores
import peers
from common import PATIENCE, headline, load_case, markdown, photos_of, timed, tuning_photos

from segprop import Segmenter
from segprop.core.annotations import OBJECT
from segprop.features import hub
from segprop.features.backbone import load_backbone
from segprop.features.sam_network import load_sam
from segprop.workflows.evaluation.clicks import clicking, object_iou, tight_box
from segprop.workflows.evaluation.user import TARGET

LOOSE = 0.10  # of the box's width and height, half of it on each side


def ours(features, image):
    segmenter = Segmenter(image, features=features)
    return lambda box=None, clicks=None: segmenter.segment(boxes=box and [box], clicks=clicks).labels


TOOLS = {
    "grabcut": peers.grabcut_prompted,
    "sam-alone": peers.sam_prompted,
    "colour": partial(ours, "colour"),
    "dinov2": partial(ours, "dinov2"),
    "sam": partial(ours, "sam"),
}


def from_box(slack, tool, photo):
    image, _, truth = load_case(photo)
    starts, stops = np.reshape(tight_box(truth == OBJECT), (2, 2))
    margins = np.round(slack / 2 * (stops - starts)).astype(int)
    box = np.r_[np.maximum(starts - margins, 0), np.minimum(stops + margins, truth.shape[::-1])]
    return object_iou(TOOLS[tool](image)(box=tuple(box.tolist())) == OBJECT, truth)


def clicks_needed(tool, photo):
    image, _, truth = load_case(photo)
    segment = TOOLS[tool](image)
    masks = islice(clicking(lambda clicks: segment(clicks=clicks), truth), PATIENCE)
    return next((count for count, mask in enumerate(masks, 1) if object_iou(mask, truth) >= TARGET), PATIENCE)


def from_strokes(tool, photo, setting=None):
    image, marks, truth = load_case(photo)
    if tool == "sam-alone":
        return headline(photo, peers.sam(image)(marks, **setting), marks, truth)
    return headline(photo, Segmenter(image, features=tool).segment(marks).labels, marks, truth)


def report(title, name, measures, every):
    """A row for each tool's measure, which is a function of a photo."""
    photos = photos_of(name)[::every]
    held_out, pascal = (
        ~np.isin(photos, tuning_photos(name)),
        np.array(["_200" in each.name for each in photos]),
    )
    groups = {"All": held_out | True, "Held out": held_out, "PASCAL": pascal, "Both": held_out & pascal}
    groups = {f"{group} ({chosen.sum()})": chosen for group, chosen in groups.items() if chosen.any()}
    values = {tool: np.array([measure(photo) for photo in photos]) for tool, measure in measures.items()}
    rows = [[tool, *(own[chosen].mean() for chosen in groups.values())] for tool, own in values.items()]
    print(markdown([f"{title}, {name}", *groups], rows), flush=True)


def strokes(name, tools, every):
    measures = {tool: partial(from_strokes, tool) for tool in tools if tool != "grabcut"}
    if "sam-alone" in tools:
        print("SAM alone:", setting := peer_scores.best_setting("sam", name), flush=True)
        measures["sam-alone"] = partial(from_strokes, "sam-alone", setting=setting)
    report("Strokes", name, measures, every)


def timings():
    """Medians of whole calls, with the networks loaded and nothing kept on disk."""
    rows, native = [], hub.has_bfloat16()
    for bfloat16 in {False, native}:
        load_sam.cache_clear(), load_backbone.cache_clear()
        with patch.object(hub, "has_bfloat16", return_value=bfloat16):
            times = np.median([times_on(photo) for photo in photos_of("objects")[::17]], axis=0)
        for marks, (own, theirs) in zip(("Strokes", "A box"), times, strict=True):
            rows.append([marks, "bfloat16" if bfloat16 else "float32", own, theirs, f"{own / theirs:.2f}×"])
    print(markdown(["Marks", "Numbers", "Seconds", "SAM as it comes", "Times as long"], rows))


def times_on(photo):
    image, marks, truth = load_case(photo)
    box, setting = (
        tight_box(truth == OBJECT),
        {"points": 4, "negatives": False, "against": "zero", "pick": "first"},
    )
    pairs = (
        (
            lambda: Segmenter(image, features="sam").segment(marks).labels,
            lambda: peers.sam(image)(marks, **setting),
        ),
        (lambda: ours("sam", image)(box), lambda: peers.sam_prompted(image)(box)),
    )
    return [[timed(work)[0] for work in pair] for pair in pairs]


PROMPTS = {"box": partial(from_box, 0), "loose": partial(from_box, LOOSE), "clicks": clicks_needed}
SETS = "objects", "scenes", "bsds-val"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TOOLS, default=list(TOOLS))
    parts = [*PROMPTS, *SETS, "time"]
    parser.add_argument(
        "--parts", nargs="+", choices=parts, default=parts, help="a set's name means its strokes"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth photo; keep N odd")
    options = parser.parse_args()
    with embeddings.kept_on_disk():
        for part in options.parts:
            if part in PROMPTS:
                measures = {tool: partial(PROMPTS[part], tool) for tool in options.only}
                report(part.title(), "objects", measures, options.every)
            elif part in SETS:
                strokes(part, options.only, options.every)
    if "time" in options.parts and "sam" in options.only:
        timings()
