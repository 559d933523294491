"""Made-up pictures whose truth is known."""

import numpy as np
from PIL import Image
from scipy import ndimage


def shapes(height=120, width=160, noise=6, seed=0):
    """A disc and a box on a background: the photo, a stroke in each, and the truth."""
    y, x = np.indices((height, width)) / np.array([height, width])[:, None, None]
    truth = np.ones((height, width), np.uint8)
    truth[np.hypot(y - 0.4, x - 0.3) < 0.2] = 2
    truth[(abs(y - 0.6) < 0.25) & (abs(x - 0.75) < 0.13)] = 3
    colours = np.array([[0, 0, 0], [90, 130, 90], [190, 150, 70], [70, 80, 150]])[truth] + 25 * x[..., None]
    photo = (colours + np.random.default_rng(seed).normal(0, noise, colours.shape)).clip(0, 255)
    strokes = np.zeros_like(truth)
    for label, row, column, reach in ((1, 0.92, 0.5, 0.4), (2, 0.4, 0.3, 0.1), (3, 0.6, 0.75, 0.07)):
        strokes[(abs(y - row) < 0.02) & (abs(x - column) < reach)] = label
    return photo.astype(np.uint8), strokes, truth


def volume(shape, noise=0.5):
    """A ball and a bent tube in noise, with strokes on three slices: the stack, the strokes and the truth."""
    z, y, x = np.ix_(*((np.arange(side) + 0.5) / side for side in shape))
    truth = np.ones(shape, np.uint8)
    truth[(z - 0.5) ** 2 + (y - 0.35) ** 2 + (x - 0.35) ** 2 < 0.25**2] = 2
    truth[np.hypot(y - 0.7 - 0.1 * np.sin(6 * z), x - 0.75) < 0.12] = 3
    stack = np.array([0, 0, 1, -1])[truth] + np.random.default_rng(0).normal(0, noise, shape)
    strokes = np.zeros_like(truth)
    lines = np.ix_(
        np.intp(np.multiply([0.25, 0.5, 0.75], shape[0])), np.intp(np.multiply([0.35, 0.75], shape[1]))
    )
    strokes[lines] = np.where(ndimage.morphological_gradient(truth[lines], (1, 1, 5)) == 0, truth[lines], 0)
    return stack.astype(np.float32), strokes, truth


def save(path, array, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path


def load(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


def dots(count, shape=(200, 260), radius=4, seed=0):
    """Equal balls that do not touch, and strokes in three and on the ground: strokes, and the truth."""
    rng, cell = np.random.default_rng(seed), 2 * radius + 7
    cells = np.argwhere(np.ones(np.array(shape) // cell, bool))
    centres = cell * cells[rng.permutation(len(cells))[:count]] + cell // 2
    centres += rng.integers(-1, 2, centres.shape)
    seeds = np.ones(shape, bool)
    seeds[tuple(centres.T)] = False
    distances = ndimage.distance_transform_edt(seeds) if count else np.full(shape, np.inf)
    strokes = np.zeros(shape, np.uint8)
    line = (*(side // 2 for side in shape[:-1]), slice(None))
    strokes[line] = 2 * (distances[line] > radius + 2)
    for centre in centres[:3]:
        strokes[(*centre[:-1], slice(centre[-1] - 1, centre[-1] + 2))] = 1
    return strokes, np.where(distances <= radius, 1, 2).astype(np.uint8)


def glow(truth, ground=20, bright=180, noise=4, seed=0):
    """A picture in which class 1 shines."""
    return np.where(truth == 1, bright, ground) + np.random.default_rng(seed).normal(0, noise, truth.shape)


def iou(labels, truth, label=1):
    return np.sum((labels == label) & (truth == label)) / np.sum((labels == label) | (truth == label))
