"""Floors under the default's scores. Leaving out the kNN edges costs each sample over 0.01, and fails."""

import numpy as np
import pytest
from common import headline, load_case, photos_of

import segprop


@pytest.mark.parametrize(
    ("name", "sample", "floor"),
    [("bsds-val", np.s_[::5], 0.778), ("objects", np.s_[1::4], 0.810), ("scenes", np.s_[1::6], 0.903)],
)
def test_about_twenty_held_out_photos_keep_their_score(data, name, sample, floor):
    scores = []
    for photo in photos_of(name)[sample]:
        image, marks, truth = load_case(photo)
        scores.append(headline(photo, segprop.segment(image, marks).labels, marks, truth))
    assert np.mean(scores) >= floor
