"""All five methods on the stand-ins for the paper's four pictures, at 320×320, from random seed pixels."""

import sys

import numpy as np
from common import ROOT, markdown
from paper_images import STAND_INS

import segprop
from experiments import spread
from segprop.evaluation.datasets import find_dataset
from segprop.evaluation.drawing import random_pixels
from segprop.files.masks import Truth, read_labels, read_truth
from segprop.files.photos import read_photo
from segprop.files.resize import resize_photo, resize_truth
from segprop.methods import METHODS
from segprop.scores.table import Table, nmi, rand_index

SIZE, SEED_PIXELS = 320, 20


def classes_of(segmentations, strokes):
    """The paper has 2 or 3 classes and BSDS has many regions, so each region takes the class of our strokes
    in it, or is left out if it has none. The segmentation that fits the strokes and covers most is used."""
    candidates = []
    for regions in segmentations:
        votes = np.zeros((regions.max() + 1, strokes.max() + 1), int)
        np.add.at(votes, (regions[strokes > 0], strokes[strokes > 0]), 1)
        candidates.append(votes.argmax(axis=1)[regions])

    def fit(classes):
        return min(np.mean(classes[strokes == label] == label) for label in range(1, strokes.max() + 1))

    return max(candidates, key=lambda classes: fit(classes) * np.mean(classes > 0))


def run(options):
    try:
        bsds = find_dataset(options.bsds, "val")
    except segprop.InputError:
        print("pictures: skipped; run 'segprop fetch bsds500' or pass --bsds", file=sys.stderr)
        return {}
    rows = []
    for name, number in STAND_INS.items():
        humans = read_truth(bsds.truth / f"{number}.mat").segmentations
        classes = classes_of(humans, read_labels(ROOT / f"scribbles/{name}.png"))
        (truth,) = resize_truth(Truth([classes]), SIZE).segmentations
        segmenter = segprop.Segmenter(resize_photo(read_photo(bsds.images / f"{number}.jpg"), SIZE).pixels)
        draws = [
            random_pixels(truth, np.random.default_rng(seed), SEED_PIXELS) for seed in range(options.runs)
        ]
        tables = [
            [Table.of(segmenter.segment(draw, method).labels, truth, 0) for draw in draws]
            for method in METHODS
        ]
        for title, measure in (("NMI", nmi), ("RI", rand_index)):
            rows.append([name.title(), title, *(spread([measure(table) for table in own]) for own in tables)])
    return {"pictures.md": markdown(["Picture", "Score", *METHODS], rows).encode()}
