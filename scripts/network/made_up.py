"""Made-up pictures of cells, plain shapes and wires, and wrong masks for them and for stacks."""

import cv2
import numpy as np
from scipy import ndimage

from network.chance import depth_in, log_uniform, noise, random_rotation, rng
from network.starts import Start, corners, loose_box
from segprop import Segmenter


def made_up():
    kind = rng.choice(["cells", "shapes", "wires"], p=[0.5, 0.27, 0.23])
    is_sparse = rng.random() < (0.5 if kind == "wires" else 0.12)
    shape = tuple(rng.integers(*(400, 700) if is_sparse else (120, 330), 2))
    largest = 12 if is_sparse else 22 if kind == "cells" else 70
    radius = log_uniform(3.5, largest)
    count = int(
        np.clip(np.prod(shape) / (2 * radius) ** 2 * rng.uniform(0.05, 0.6), 3, 6 if is_sparse else 200)
    )
    if kind == "wires":
        numbers, rims = _wires(shape, count := rng.integers(2, 6)), 0
    else:
        numbers, rims = _blobs(shape, count, radius, kind == "cells")
    wanted = np.r_[False, rng.random(count) < rng.choice([0.5, 0.75, 1])]
    image = _painted(numbers, wanted, rims if kind == "cells" else None, radius)
    truth, mask = (
        (2 - wanted[numbers]).astype(np.uint8),
        _wrong_mask(numbers, wanted, radius, kind == "wires"),
    )
    seams = tuple(_seams(numbers * (mask & (truth == 1)))) if kind == "cells" else ()
    for seam in seams:
        truth[seam] = 2
    return Start(image, truth, (2 - mask).astype(np.uint8), 0 * truth, seams=seams, many=True)


def in_stack(stack):
    """With the answer to a box, to strokes or to scattered dots, or with a spoilt truth."""
    image, objects, spacing = stack.image, stack.objects, stack.spacing
    many = objects.max() > 1 and rng.random() < 0.5
    figure = objects > 0 if many else objects == 1
    truth, box = (2 - figure).astype(np.uint8), None if many else loose_box(figure)
    segmenter, marks = Segmenter(image, channel_axis=None, spacing=spacing, find="marked"), 0 * truth
    if (chance := rng.random()) < 0.25 and box:
        mask = segmenter.segment(boxes=[corners(box)]).labels == 1
    elif chance < 0.25:
        mask = _wrong_mask(objects, np.arange(objects.max() + 1) > 0, 5, False)
    elif chance < 0.5:
        marks = marks if stack.marks is None else stack.marks.astype(np.uint8)
        mask = segmenter.segment(marks if (marks == 1).any() else _dots(truth)).labels == 1
    else:
        mask = _spoilt_solid(image, figure, spacing)
    if box and rng.random() < 0.7:
        within = np.zeros_like(mask)
        within[box] = True
        mask &= within
    mask = np.where(marks > 0, marks, 2 - mask).astype(np.uint8)
    return Start(image[..., None], truth, mask, marks, box, spacing=spacing, many=many)


def _dots(truth):
    dots, count = np.zeros_like(truth), log_uniform(4, 60)
    for class_id, more in ((1, 1), (2, rng.uniform(1, 8))):
        dots.put(rng.choice(np.flatnonzero(truth == class_id), round(more * count)), class_id)
    return dots


def _spoilt_solid(image, figure, spacing):
    """Its outline strays, most of all into what looks like the figure. At times a whole end is missing."""
    depths = ndimage.distance_transform_edt(figure, spacing)
    heights = (depths - ndimage.distance_transform_edt(~figure, spacing)) / max(depths.max(), 3)
    smooth = ndimage.gaussian_filter(image, 0.7)
    unlike = abs(smooth - np.median(smooth[figure])) / (smooth[figure].std() + 0.1 * smooth.std())
    heights += log_uniform(0.08, 0.7) * noise(figure.shape, rng.uniform(2.5, 7) / np.array(spacing))
    heights += rng.choice([0, 0.4, 0.8, 1.5]) * np.tanh(rng.uniform(0.6, 1.6) - unlike) + rng.normal(0, 0.15)
    mask = ndimage.shift(heights > 0, rng.normal(0, rng.choice([0, 0, 0, 1.5]), 3) / spacing, order=0)
    if rng.random() < 0.25:
        normal = random_rotation(3)[0] if rng.random() < 0.6 else rng.permutation([1, 0, 0])
        along = np.moveaxis(np.indices(figure.shape), 0, -1) @ normal
        mask = (figure if rng.random() < 0.5 else mask) & (
            along > np.quantile(along[figure], rng.uniform(0.1, 0.7))
        )
    return mask


def _blobs(shape, count, radius, may_touch):
    """Each pixel's blob, and how near it is to the rim, from 0 to 1."""
    numbers, rims, centres = np.zeros(shape, np.uint8), np.ones(shape), np.full((1, len(shape)), np.inf)
    power, are_rods = 2 if may_touch else rng.choice([2, 2, 8]), rng.random() < 0.15
    for number in range(1, count + 1):
        centre = rng.uniform(0, shape)
        if np.linalg.norm(centres - centre, axis=1).min() < (1.4 if may_touch else 2.3) * radius:
            continue
        centres = np.vstack([centres, centre])
        radii = radius * np.exp(rng.normal(0, 0.2, len(shape)) + rng.normal(0, 0.15))
        radii = np.r_[5 * radii[0], np.maximum(radii[1:] / 4, 1.5)] if are_rods else radii
        ends = (centre + 1.4 * radii.max() * np.array([[-1], [1]])).astype(int).clip(0, shape)
        box = tuple(map(slice, *ends))
        offsets = (np.moveaxis(np.mgrid[box], 0, -1) - centre) @ random_rotation(len(shape)) / radii
        own = (abs(offsets) ** power).sum(axis=-1)
        numbers[box][own < rims[box]] = number
        rims[box] = np.minimum(rims[box], own)
    return numbers, rims


def _wires(shape, count):
    """Long curves, some of which grow out of a disc."""
    numbers, along = np.zeros(shape, np.uint8), np.linspace(0, 1, 40)[:, None]
    for number in range(1, count + 1):
        first, middle, last = rng.uniform(0, shape[::-1], (3, 2))
        points = ((1 - along) ** 2 * first + 2 * along * (1 - along) * middle + along**2 * last).astype(
            np.int32
        )
        cv2.polylines(numbers, [points], False, number, int(rng.integers(2, 13)))
        cv2.circle(numbers, points[0].tolist(), int(rng.choice([0, 15, 35])), number, -1)
    return numbers


def _painted(numbers, wanted, rims, radius):
    """With `rims`, the things are cells: uneven, of many brightnesses, and with a glow."""
    shape, channels = numbers.shape, rng.choice([1, 3])
    ground = thing = np.zeros(channels)
    while abs(ground - thing).max() < 50:
        ground, thing = rng.uniform(0, 255, (2, channels))
    faintest = rng.choice([0.5, 1] if rims is None else [0.15, 0.4])
    tones = (thing - ground) * rng.uniform(faintest, 1, (len(wanted), 1))
    if rng.random() < 0.5:
        tones[~wanted] = rng.uniform(0, 255, channels) - ground
    tones[0] = 0
    image = tones[numbers].astype(np.float32)

    def blurred(sigma):
        return ndimage.gaussian_filter(image, (*[sigma] * len(shape), 0))

    if rims is not None:
        image *= (
            1 + noise(shape, rng.uniform(0.7, 3)) * rng.uniform(0, 0.2) - rng.uniform(-0.1, 0.5) * rims**2
        )[..., None]
        image = 0.9 * image + rng.uniform(0, 0.5) * blurred(min(radius * rng.uniform(0.3, 1), 8))
        image += noise(shape, rng.uniform(1, 6))[..., None] * (thing - ground) * rng.uniform(0, 0.04)
    image = ground + blurred(rng.choice([0, 0, 0.7] if rims is None else [0.7, 1, 1.5]))
    grain = rng.choice([0, 1, 2, 4, abs(ground - thing).max() / 10])
    return (image + rng.normal(0, grain, image.shape)).clip(0, 255).astype(np.uint8)


def _wrong_mask(numbers, wanted, radius, are_long):
    wrong = rng.random(len(wanted)) < rng.choice([0.1, 0.3, 0.8]) * np.where(wanted, 1, 2)
    mask = (wanted ^ wrong)[numbers] & (numbers > 0)
    if are_long and rng.random() < 0.6:
        mask &= ndimage.binary_opening(mask, iterations=8) | (
            cv2.resize(noise(mask[::8, ::8].shape, 5), mask.shape[::-1]) > 0.8
        )
    if rng.random() < 0.15:
        mask = ndimage.binary_dilation(mask, iterations=rng.integers(1, 3))
    if rng.random() < 0.2:
        mask |= ndimage.binary_closing(mask, iterations=2)
    if rng.random() < 0.35:
        patches = noise(mask.shape, min(radius * rng.uniform(0.4, 1.2), 12)) > 1
        mask = mask & ~patches if rng.random() < 0.6 else mask | patches
    return mask


def _seams(numbers):
    pairs = np.unique([numbers[:, 1:].ravel(), numbers[:, :-1].ravel()], axis=1).T
    for pair in pairs[(pairs[:, 0] > pairs[:, 1]) & (pairs[:, 1] > 0)][: rng.choice([0, 3])]:
        apart = np.max([ndimage.distance_transform_edt(numbers != each) for each in pair], axis=0)
        line = (apart <= rng.choice([1.5, 2, 2.5])) & (numbers > 0)
        short = line & (depth_in(numbers > 0) > rng.uniform(1, 3))
        yield short if short.sum() > 12 and rng.random() < 0.3 else line
