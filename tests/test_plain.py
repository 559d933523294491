"""Two flat tones with a perfect edge, at sizes on both sides of the working grid's limit."""

import numpy as np
import pytest
from scipy import ndimage

import segprop

OUTLINES = {
    "upright": lambda y, x, at: x < at[0],
    "level": lambda y, x, at: y < at[0],
    "slanted": lambda y, x, at: x + at[1] * y < at[0] + 0.2,
    "disc": lambda y, x, at: np.hypot(y - 0.5, x - 0.5) < 0.15 + at[0] / 4,
    "box": lambda y, x, at: (abs(y - 0.5) < at[0] / 2) & (abs(x - 0.5) < at[1] / 2),
}


def two_tones(outline, pixels, noise, rng):
    height = round(np.sqrt(pixels) * rng.uniform(0.6, 1.6))
    width = pixels // height
    y, x = (np.indices((height, width)) + 0.5) / np.array([height, width])[:, None, None]
    truth = OUTLINES[outline](y, x, rng.uniform(0.15, 0.85, 2)) + np.uint8(1)
    first = rng.integers(10, 245, rng.choice([1, 3]))
    tones = np.array([first, 10 + (first + rng.integers(30, 180, len(first))) % 235])
    photo = tones[truth - 1] + rng.normal(0, noise, (height, width, len(first)))
    strokes = np.zeros_like(truth)
    for label in (1, 2):
        core = ndimage.minimum_filter(truth == label, min(height, width) // 15)
        row, column = rng.choice(np.argwhere(core))
        dab = np.s_[row : row + 3, max(column - width // 10, 0) : column + width // 10]
        strokes[dab][core[dab]] = label
    return photo.round().clip(0, 255).astype(np.uint8), strokes, truth


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("pixels", [3_000, 40_000, 300_000, 700_000])
@pytest.mark.parametrize("outline", OUTLINES)
def test_two_tones_are_told_apart(outline, pixels, noise):
    rng = np.random.default_rng([list(OUTLINES).index(outline), pixels, noise])
    photo, strokes, truth = two_tones(outline, pixels, noise, rng)
    assert np.mean(segprop.segment(photo, strokes).labels == truth) >= 0.999


def test_an_edge_that_runs_along_the_side_of_a_tile():
    """Some tiles then have no settled pixel beside their band."""
    truth = np.ones((600, 1000), np.uint8)
    truth[:, 500:] = 2
    strokes = np.zeros_like(truth)
    strokes[300, 100:200], strokes[300, 800:900] = 1, 2
    assert np.array_equal(segprop.segment(80 * truth, strokes).labels, truth)


@pytest.mark.parametrize("outline", ["slanted", "disc"])
def test_the_learner_gives_a_broad_tone_no_halo(outline):
    rng = np.random.default_rng([list(OUTLINES).index(outline), 300_000, 2])
    photo, strokes, truth = two_tones(outline, 300_000, 2, rng)
    assert np.mean(segprop.segment(photo, strokes, find="all").labels == truth) >= 0.999
