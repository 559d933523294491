"""Pictures with a truth to learn first masks from: the tuning photos, variations, and plain shapes."""

from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from common import load_case, photos_of, tuning_photos
from embeddings import dinov2_features
from scipy import ndimage

from network.chance import any_of, box_of, log_uniform, noise, rng
from network.made_up import made_up
from network.marks import COARSE
from network.stacks import drawn_stack
from segprop.core.arrays.resample import resample_window

WITH_LEARNT = {"objects": 1, "scenes": 2, "bsds-train": 3}  # every so many photos also get DINOv2's features
ONE_OBJECT = "objects", "pasted", "leafy"


class Case(NamedTuple):
    source: str
    image: np.ndarray
    marks: np.ndarray
    truth: np.ndarray
    learnt: np.ndarray | None = None


def tuning_cases(name, most=None):
    """But for those that are held out in another set. Given `most`, they come without DINOv2."""
    reported = {photo.stem for photo in photos_of("bsds-val") + photos_of("objects")[1::2]}
    wanted = (each for each in enumerate(tuning_photos(name)) if each[1].stem not in reported)
    for number, photo in islice(wanted, most):
        image, marks, truth = load_case(photo)
        learnt = None if most or number % WITH_LEARNT[name] else dinov2_features(image, "dinov2")
        yield Case(name, image, marks, truth, learnt)


def varied(case):
    """Cropped, stretched, mirrored and recoloured, so that no superpixel is seen twice."""
    shape = np.array(case.truth.shape)
    starts, cuts = (rng.uniform(0, 1, (2, 2)) ** 2 * 0.2 * shape).astype(int)
    window = tuple(map(slice, starts, shape - cuts))
    size = (shape - cuts - starts) * rng.uniform(0.6, 1.05) * rng.uniform(0.88, 1.12, 2)
    size = size.astype(int)[::-1].tolist()
    image = cv2.resize(case.image[window], size, interpolation=cv2.INTER_AREA)
    labels = [cv2.resize(each[window], size, interpolation=cv2.INTER_NEAREST_EXACT) for each in case[2:4]]
    parts = [_recoloured(image), *labels]
    if case.learnt is not None and rng.random() < 0.25:
        parts.append(resample_window(case.learnt, window, case.truth.shape))
    elif rng.random() < 0.3:
        turn = cv2.getRotationMatrix2D([side / 2 for side in size], rng.normal(0, 10), 1)
        ways = cv2.INTER_CUBIC, cv2.INTER_NEAREST, cv2.INTER_NEAREST
        parts = [
            cv2.warpAffine(each, turn, size, flags=way, borderMode=cv2.BORDER_REFLECT).reshape(each.shape)
            for each, way in zip(parts, ways, strict=True)
        ]
    step, is_turned = rng.choice([1, -1]), rng.random() < 0.1
    parts = (each[:, ::step].swapaxes(0, int(is_turned)) for each in parts)
    return Case(case.source, *map(np.ascontiguousarray, parts))


def _recoloured(image):
    image = (np.linspace(0, 1, 256, dtype=np.float32) ** np.exp(rng.normal(0, 0.2)))[image]
    if rng.random() < 0.3:
        image = image[..., rng.permutation(3)]
    grey = image.mean(axis=2, keepdims=True)
    image = grey if rng.random() < 0.07 else grey + np.exp(rng.normal(0, 0.25)) * (image - grey)
    if rng.random() < 0.07:
        image = image + rng.normal(0, rng.uniform(0.02, 0.2), image.shape)
    return (255 * image).clip(0, 255).astype(np.uint8)


def pasted(case, other):
    """The figure of one photo, in front of another photo."""
    if (figure := next(figures_of(case), None)) is None:
        return leafy(case, other)
    marks = case.marks * (case.source == "objects")
    return Case("pasted", _in_front(case.image, figure, other.image), marks, (2 - figure).astype(np.uint8))


def leafy(case, other):
    """A plant cut from a patch of one photo, in front of another, which shows through its gaps."""
    shape = np.array(other.truth.shape)
    plant, side = np.zeros(shape, np.uint8), shape.min()
    root, leaf = rng.uniform(0.35, 0.65, 2) * shape[::-1], side * log_uniform(0.025, 0.08)
    cv2.circle(plant, root.astype(int).tolist(), int(side * rng.uniform(0.06, 0.16)), 1, -1)
    for _ in range(rng.integers(4, 14)):
        tip = root + rng.normal(0, 0.2 * side, 2)
        cv2.line(plant, *(each.astype(int).tolist() for each in (root, tip)), 1, rng.integers(2, 12).item())
        for along in rng.uniform(0.4, 1, rng.integers(0, 5)):
            centre = root + along * (tip - root) + rng.normal(0, leaf / 2, 2)
            axes = (
                each.astype(int).tolist() for each in (centre, leaf * rng.uniform([0.8, 0.25], [1.5, 0.6]))
            )
            cv2.ellipse(plant, *axes, rng.uniform(0, 180), 0, 360, 1, -1)
    sides = (np.array(case.truth.shape) * rng.uniform(0.15, 0.4)).astype(int)
    starts = rng.integers(0, case.truth.shape - sides)
    patch = cv2.resize(case.image[tuple(map(slice, starts, starts + sides))], plant.shape[::-1])
    behind = cv2.GaussianBlur(other.image, (0, 0), 3) if rng.random() < 0.4 else other.image
    return Case("leafy", _in_front(patch, plant, behind, 0.3), 0 * plant, 2 - plant)


def _in_front(image, figure, behind, relit=1):
    alpha = cv2.GaussianBlur(figure.astype(np.float32), (0, 0), rng.uniform(0.7, 1.8))[..., None]
    behind, light = cv2.resize(behind, figure.shape[::-1]).astype(np.float32), image.mean(axis=(0, 1))
    behind += relit * rng.uniform(0.3, 1) * (light - behind.mean(axis=(0, 1)))  # as if in the same light
    return (alpha * image + (1 - alpha) * behind).clip(0, 255).astype(np.uint8)


def cells_case():
    while (start := made_up()).truth.ndim > 2:
        pass
    return Case("cells", np.atleast_3d(start.image), 0 * start.truth, start.truth)


def sliced():
    """One slice of a drawn stack, enlarged."""
    stack = drawn_stack()
    depth, zoom = any_of(np.argwhere(stack.objects == 1))[0], log_uniform(1.5, 7)
    image, figure = (
        cv2.resize(each[depth].astype(np.float32), None, fx=zoom, fy=zoom)
        for each in (stack.image, stack.objects == 1)
    )
    image += rng.normal(0, rng.choice([0.01, 0.05, 0.15]), image.shape)
    truth = (2 - (figure > 0.5)).astype(np.uint8)
    return Case("sliced", image[..., None], 0 * truth, truth)


def plain_case():
    """Shapes of flat tones, from clean to very noisy or unevenly lit."""
    shape = (rng.uniform(50, 280) * rng.uniform(0.75, 1.3, 2)).astype(int)
    truth, side = np.ones(shape, np.uint8), shape.min()
    if is_halved := rng.random() < 0.35:
        y, x = np.indices(shape) - rng.uniform(0.15, 0.85, (2, 1, 1)) * shape[:, None, None]
        turn = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
        truth[y * np.cos(turn) + x * np.sin(turn) > 0] = 2
    for number in range(3, rng.choice([3 if is_halved else 4, 4, 5, 6], p=[0.35, 0.2, 0.25, 0.2])):
        _draw_shape(truth, number, side)
    tones = rng.uniform(0, 255, (7, rng.choice([1, 3])))
    while np.sort(abs(tones[:, None] - tones).max(axis=2), axis=1)[:, 1].min() < 12:
        tones = rng.uniform(0, 255, tones.shape)
    image = tones[truth * (rng.random() > 0.02)]  # a blank one is split between its marks
    if rng.random() < 0.15:  # a line drawing, whose lines belong to the shapes
        lines = truth > ndimage.grey_erosion(truth, rng.choice([3, 5, 7]))
        image = np.where(lines[..., None], *tones[:2])
    if rng.random() < 0.3:
        image *= 1 - rng.uniform(0.2, 0.8) * _shade(shape)[..., None]
    image = ndimage.gaussian_filter(image, rng.choice([0, 0, 1]), axes=(0, 1))
    image += (rng.random() < 0.25) * rng.uniform(2, 10) * noise(shape, side / 8)[..., None]
    image += rng.normal(0, rng.choice([0, 0, 0, 2, 8, 20, 35]), image.shape)
    return Case("plain", image.clip(0, 255).astype(np.uint8), 0 * truth, truth)


def _shade(shape):
    """From 0 to 1: uneven light, as a slope or around a spot."""
    lamp = 0.5 + rng.normal(0, rng.choice([0.2, 3]), 2)
    away = np.square(np.indices(shape).T / shape - lamp).sum(axis=-1).T
    return (away - away.min()) / np.ptp(away)


def _draw_shape(canvas, number, side):
    centre = rng.uniform(0.12, 0.88, 2) * canvas.shape[::-1]
    radii = np.maximum(rng.uniform(0.05, 0.32) * rng.uniform(0.5, 1.4, 2) * side, 3)
    kind, width = rng.integers(6), max(int(side * rng.uniform(0.02, 0.08)), 3)
    corners = (centre + [[-1], [1]] * radii).astype(int).tolist()
    if kind < 2:
        cv2.rectangle(canvas, *corners, number, -1)
    if kind in (1, 5):  # a limb, or a line alone
        end = rng.uniform(0, canvas.shape[::-1])
        cv2.line(canvas, centre.astype(int).tolist(), end.astype(int).tolist(), number, width)
    if 2 <= kind < 5:
        arc, turn = rng.choice([360, 360, 360, 270, 160]).item(), rng.uniform(0, 360)
        axes = centre.astype(int).tolist(), radii.astype(int).tolist()
        cv2.ellipse(canvas, *axes, turn, 0, arc, number, width if kind == 4 else -1)


def figures_of(case):
    """The regions that look like objects."""
    truth = case.truth[::COARSE, ::COARSE]
    is_object = case.source in ONE_OBJECT
    for number in [1] if is_object else rng.permutation(np.unique(truth[truth > 0])):
        region = truth == number
        if case.source == "cells" and number == 1 and region.any():
            pieces = ndimage.label(case.truth == 1)[0]
            yield pieces == rng.choice(pieces[pieces > 0])
        on_frame = np.r_[region[0], region[-1], region[:, 0], region[:, -1]].mean()
        is_like = 0.01 < region.mean() < 0.6 and on_frame < 0.22 and case.source != "cells"
        is_wanted = is_like or (is_object and region.mean() > 0.002)
        if is_wanted and (case.source in ("plain", "sliced") or region[box_of(region)].mean() > 0.15):
            yield case.truth == number
