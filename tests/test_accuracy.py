"""Floors within 0.01 of the default's scores. Without the network, each sample falls below its floor."""

import numpy as np
import pytest
from common import headline, load_case, photos_of
from scenes import iou

import segprop
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels


@pytest.mark.parametrize(
    ("name", "sample", "floor"),
    [("bsds-val", np.s_[::5], 0.805), ("objects", np.s_[1::4], 0.863), ("scenes", np.s_[1::6], 0.910)],
)
def test_about_twenty_held_out_photos_keep_their_score(data, name, sample, floor):
    scores = []
    for photo in photos_of(name)[sample]:
        image, marks, truth = load_case(photo)
        scores.append(headline(photo, segprop.segment(image, marks).labels, marks, truth))
    assert np.mean(scores) >= floor


def test_the_held_out_scans_keep_their_scores(data):
    dices, ious = [], []
    for path in photos_of("volumes")[1::2]:
        marks, truth = (read_labels(path.parents[1] / kind / path.name) for kind in ("scribbles", "truth"))
        scan, places = read_image(path).pixels[..., 0], np.argwhere(truth == 1)[:, ::-1]
        overlap = iou(segprop.segment(scan, marks).labels, truth)
        dices.append(2 * overlap / (1 + overlap))
        box = [*places.min(axis=0), *places.max(axis=0) + 1]
        ious.append(iou(segprop.segment(scan, boxes=[box]).labels, truth))
    assert np.mean(dices) >= 0.84 and np.mean(ious) >= 0.7
