"""Photos with a truth and a wrong mask: segprop's first answers, and variations of them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from network.chance import box_of, deep_place, depth_in, noise, random_rotation, rng
from segprop import Segmenter
from segprop.core.arrays.tiles import widened


@dataclass(frozen=True)
class Start:
    image: np.ndarray
    """With its channels last."""
    truth: np.ndarray
    mask: np.ndarray
    marks: np.ndarray
    box: tuple | None = None
    """Around class 1."""
    learnt: np.ndarray | None = None
    spacing: tuple | None = None
    seams: tuple = ()
    """Lines between touching cells, which are marked first."""
    many: bool = False
    """Whether a class has many things, so that harm is judged beside the one that is marked."""


def answers(case, figures):
    """To the photo's strokes, and to a box and at times a click on each figure."""
    segmenter, image, truth = Segmenter(case.image, find="marked"), case.image, case.truth
    if len(np.unique(case.marks)) > 2 and (not figures or rng.random() < 0.5):
        yield Start(image, truth, segmenter.segment(case.marks).labels, case.marks, learnt=case.learnt)
    for figure in figures:
        own, dab = np.where(figure, 1, 2 * (truth > 0)).astype(np.uint8), np.zeros_like(truth)
        box = loose_box(figure)
        yield Start(image, own, segmenter.segment(boxes=[corners(box)]).labels, 0 * dab, box, case.learnt)
        if rng.random() < 0.4:
            y, x = deep_place(depth_in(figure), rng.choice([0.4, 1]))
            dab[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = 1
            yield Start(image, own, segmenter.segment(clicks=[(x, y, 1)]).labels, dab, learnt=case.learnt)


def loose_box(figure):
    """Or, more often, a tight one."""
    slack = figure[box_of(figure)].shape * rng.uniform(0, 0.1, figure.ndim) * (rng.random() < 0.3)
    return widened(box_of(figure), slack.astype(int), figure.shape)


def corners(box):
    return *(span.start for span in box[::-1]), *(span.stop for span in box[::-1])


def spoilt(start):
    """A whole region, or patches of one, in another class."""
    truth = start.truth
    mask = np.where(truth > 0, truth, start.mask) if rng.random() < 0.5 else start.mask.copy()
    for _ in range(2):
        own, other = rng.choice(np.unique(truth[truth > 0]), 2, replace=False)
        patches = cv2.resize(noise(truth[::4, ::4].shape, rng.uniform(4, 12)), truth.shape[::-1])
        level = rng.choice([-np.inf, 0.8, 1.2]) if (truth == own).mean() < 0.35 else 1.4
        mask[(truth == own) & (patches > level)] = other
    return replace(start, mask=mask, marks=0 * start.marks, box=None)


def warped(start):
    """As from a tool whose outlines do not follow the edges."""
    shape, reach = start.mask.shape, rng.uniform(1, 6)
    shifts = (cv2.resize(noise(start.mask[::8, ::8].shape, 2), shape[::-1]) for _ in shape)
    y, x = (own + reach * shift for own, shift in zip(np.indices(shape, np.float32), shifts, strict=True))
    mask = cv2.remap(start.mask, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return replace(start, mask=mask, marks=0 * start.marks, box=None)


def with_holes(start):
    """Through which another class shows, and which the mask has missed."""
    own, other = rng.choice(np.unique(start.truth[start.truth > 0]), 2, replace=False)
    room = depth_in(start.truth == own)
    for _ in range(rng.integers(1, 5)):
        radius = int(np.clip(room.max() * rng.uniform(0.1, 0.4), 4, 30))
        offsets = np.mgrid[-2 * radius : 2 * radius, -2 * radius : 2 * radius]
        stretch = rng.uniform(1, 2) ** np.array([1, -1])
        turned = np.moveaxis(offsets, 0, -1) @ random_rotation(2) * stretch / radius
        shape = np.linalg.norm(turned, axis=-1) + 0.15 * noise(offsets.shape[1:], radius / 2) < 0.85
        patch = start.image[
            _around(deep_place(depth_in(start.truth == other), 0.7), shape, start.truth.shape)
        ]
        start = _pasted(start, patch, shape, room, other, own)
    return start


def with_stranger(start, source):
    """Another photo's object on the largest class, either missed or wrongly taken."""
    ground = np.bincount(start.truth[start.truth > 0]).argmax()
    figure, room = rng.choice(np.setdiff1d(start.truth, [0, ground])), depth_in(start.truth == ground)
    box = box_of(source.truth == 1)
    zoom = np.clip(room.max() * rng.uniform(0.6, 2.2), 24, 250) / max(source.truth[box].shape)
    size = tuple(max(int(side * zoom), 4) for side in source.truth[box].shape[::-1])
    patch = cv2.resize(source.image[box], size, interpolation=cv2.INTER_AREA)[..., : start.image.shape[-1]]
    shape = cv2.resize(source.truth[box], size, interpolation=cv2.INTER_NEAREST) == 1
    classes = (figure, ground) if rng.random() < 0.35 else (ground, figure)
    return replace(_pasted(start, patch, shape, room, *classes), box=None)


def _pasted(start, patch, shape, room, true_class, given_class):
    where = _around(deep_place(room, min(0.4 * min(shape.shape) / room.max(), 1)), shape, room.shape)
    covered, front = np.zeros(room.shape, bool), start.image.copy()
    covered[where], front[where] = shape, patch
    alpha = ndimage.gaussian_filter(covered.astype(np.float32), 0.7)[..., None]
    image = (alpha * front + (1 - alpha) * start.image).astype(np.uint8)
    truth, mask = np.where(covered, true_class, start.truth), np.where(covered, given_class, start.mask)
    return Start(image, truth.astype(np.uint8), mask.astype(np.uint8), start.marks * ~covered, start.box)


def _around(centre, patch, shape):
    sides = zip(centre, patch.shape, shape, strict=True)
    return np.ix_(*((at - length // 2 + np.arange(length)).clip(0, side - 1) for at, length, side in sides))
