"""The ways in which a user marks a picture whose truth is known: with few marks, and with many."""

import cv2
import numpy as np
from network.chance import log_uniform, rng
from scipy import ndimage
from skimage.morphology import skeletonize

STEP = 2  # pixels
TURNS = 0, -0.3, 0.3, -0.7, 0.7


def stroke(marks, class_id, region, start, length, width):
    """In the slice of `start`, it winds both ways through the region. Of length 0 it is a click's dab."""
    *plane, y, x = start
    flat, path = region[tuple(plane)], [(x, y)]
    if length:
        depths = cv2.distanceTransform(np.pad(flat, STEP + 1).view(np.uint8), cv2.DIST_L2, 3)
        heading, clear = (
            rng.uniform(0, 2 * np.pi),
            min(depths[y + STEP + 1, x + STEP + 1], rng.uniform(3, 12)),
        )
        for way in (0, np.pi):
            path = path[::-1] + _walk(depths, complex(x, y), heading + way, int(length / 2 / STEP), clear)
    drawn = cv2.polylines(np.zeros(flat.shape, np.uint8), [np.int32([*path, path[-1]])], False, 1)
    marks[tuple(plane)][(cv2.dilate(drawn, np.ones((width, width))) > 0) & flat] = class_id


def _walk(depths, at, heading, steps, clear):
    """It turns to stay `clear` of the region's edge, and ends where it cannot, or would turn back."""
    path, ways = [], [complex(np.exp(1j * turn)) for turn in TURNS]
    first = heading = STEP * complex(np.exp(1j * heading))

    def depth(way):
        ahead = at + heading * way
        return min(depths.item(round(ahead.imag) + STEP + 1, round(ahead.real) + STEP + 1), clear)

    for _ in range(steps):
        if depth(way := max(ways, key=depth)) < clear / 2 or (heading / first).real < -0.2:
            break
        heading *= way
        at += heading
        path.append((round(at.real), round(at.imag)))
    return path


def deep_places(region, count):
    """Of any few places, one of those that have most of the region around them."""
    places = np.flatnonzero(region)
    for _ in range(count if len(places) else 0):
        tried = np.transpose(np.unravel_index(rng.choice(places, 8), region.shape))
        reach = int(np.clip(len(places) ** (1 / region.ndim) / 3, 1, 12))
        yield max(
            tried.tolist(),
            key=lambda at: region[tuple(slice(max(x - reach, 0), x + reach + 1) for x in at)].sum(),
        )


def marked(truth, things, ground, clicks=False, longest=0.5):
    """A mark on each of the `things`, which are regions and may repeat, and a few on the class `ground`."""
    marks, side, width = np.zeros_like(truth), max(truth.shape), 3 if clicks else rng.choice([1, 3, 3, 5])
    length, is_dabbed = 0 if clicks else log_uniform(0.02, longest) * side, clicks or rng.random() < 0.15
    for region in things:
        for start in deep_places(region, 1):
            stroke(marks, truth[tuple(start)], region, start, length * rng.uniform(0.5, 1), width)
    for start in deep_places(truth == ground, rng.choice([1, 1, 2, 3, 4, 8])):
        stroke(
            marks,
            ground,
            truth == ground,
            start,
            length if is_dabbed else rng.uniform(0.2, 1.2) * side,
            width,
        )
    return marks


def traced(truth, ground):
    """The middle lines of the things in a patch or two, and strokes on the ground."""
    marks = marked(truth, [], ground)
    for start in deep_places((truth != ground) & (truth > 0), rng.integers(1, 4)):
        reach = int(rng.uniform(0.05, 0.15) * max(truth.shape))
        box = (*start[:-2], *(slice(max(at - reach, 0), at + reach) for at in start[-2:]))
        things = (truth[box] != ground) & (truth[box] > 0)
        lines = ndimage.binary_dilation(skeletonize(things)) if rng.random() < 0.6 else skeletonize(things)
        marks[box] = np.where(lines & things, truth[box], marks[box])
    return marks


def corrected(marks, truth, lightness):
    """With more strokes, where the lightness of the marks misleads. Corrections lie in such places."""
    marks, ids = marks.copy(), np.unique(marks[marks > 0])
    tones = np.array([lightness[marks == each].mean() for each in ids])
    order, count = tones.argsort(), rng.integers(1, 6)
    guess = ids[order][np.digitize(lightness, (tones[order][1:] + tones[order][:-1]) / 2)]
    for class_id in ids[:3]:
        own = truth == class_id
        for start in deep_places(own & (guess != truth), count):
            stroke(
                marks,
                class_id,
                own & (guess != truth) if rng.random() < 0.6 else own,
                start,
                log_uniform(8, 120),
                3,
            )
    return marks


def outlined(truth):
    """All of a flat picture, or every few slices of a stack."""
    if truth.ndim == 2 or rng.random() < 0.3:
        return truth
    marks, step = np.zeros_like(truth), rng.integers(3, 12)
    slices = (*[np.s_[:]] * rng.integers(3), np.s_[rng.integers(step) :: step])
    marks[slices] = truth[slices]
    return marks
