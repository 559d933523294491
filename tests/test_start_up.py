"""A short run is mostly imports, so it loads only what its job needs."""

import numpy as np
import pytest
from scipy import ndimage, special

from segprop.core.arrays.blobs import number_blobs
from segprop.core.arrays.odds import expit, softmax


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (40, 50), (7, 8, 9)])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 1])
def test_blobs_are_numbered_as_scipy_does(shape, share):
    found = np.random.default_rng(0).random(shape) < share
    for each in (found, found.T):
        assert np.array_equal(number_blobs(each), ndimage.label(each)[0])
        assert np.array_equal(number_blobs(each, True), ndimage.label(each, np.ones([3] * len(shape)))[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_odds_become_the_probabilities_that_scipy_gives(dtype):
    odds = np.array([[0, 1, -2], [-np.inf, 3000, 2999], [-3000, -30, 30]], dtype)
    pairs = [(softmax(odds, axis), special.softmax(odds, axis)) for axis in (0, 1)]
    for ours, theirs in [*pairs, (expit(odds), special.expit(odds))]:
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, strict=True)
