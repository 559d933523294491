"""Pictures with a truth and a wrong mask: segprop's first answers on the tuning photos, and variations."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from common import load_case, tuning_photos
from embeddings import dinov2_features
from PIL import Image
from scipy import ndimage

from network.chance import rng
from segprop import Segmenter
from segprop.core.arrays.tiles import widened


@dataclass(frozen=True)
class Start:
    image: np.ndarray
    truth: np.ndarray
    mask: np.ndarray
    marks: np.ndarray
    box: tuple | None = None
    """Around class 1."""
    learnt: np.ndarray | None = None
    seams: tuple = ()
    """Lines between touching cells, which are marked first."""
    made_up: bool = False


def depth_in(region):
    if region.ndim == 2:  # several times faster
        return cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 0)[1:-1, 1:-1]
    return ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1, 1:-1]


def deep_place(depths, share):
    """Any that is at least that share of the deepest."""
    return np.unravel_index(rng.choice(np.flatnonzero(depths >= share * depths.max())), depths.shape)


def noise(shape, blur):
    values = ndimage.gaussian_filter(rng.normal(size=shape).astype(np.float32), blur)
    return values / values.std()


def box_of(region):
    return ndimage.find_objects(region.view(np.uint8))[0]


def from_photos(name):
    """The answers to strokes, to a click and to a box. The few photos of `objects` come in four versions."""
    for number, photo in enumerate(tuning_photos(name)):
        case = load_case(photo)
        learnt = dinov2_features(case[0], "dinov2") if name != "bsds-train" or number % 2 == 0 else None
        yield from _answers(*case, learnt, name == "objects")
        for version in range(3 * (name == "objects")):
            yield from _answers(*_varied(*case, version), learnt[:, ::-1], True)


def _varied(image, marks, truth, version):
    size = (np.array(truth.shape[::-1]) * rng.uniform(0.6, 1.1) * (rng.uniform(0.85, 1.15), 1)).astype(int)
    image = np.asarray(Image.fromarray(image).resize(tuple(size), Image.Resampling.BICUBIC))
    pale = (0.3 * image + 0.7 * image.mean(axis=2, keepdims=True)).astype(np.uint8)
    labels = (
        np.asarray(Image.fromarray(each).resize(tuple(size), Image.Resampling.NEAREST))
        for each in (marks, truth)
    )
    image = (image, image[..., rng.permutation(3)], pale)[version]
    return [np.ascontiguousarray(each[:, ::-1]) for each in (image, *labels)]


def _answers(image, marks, truth, learnt, is_object):
    segmenter = Segmenter(image)
    yield Start(image, truth, segmenter.segment(marks).labels, marks, learnt=learnt)
    regions = sorted((truth == each for each in np.unique(truth[truth > 0])), key=np.sum, reverse=True)
    for figure in [truth == 1] if is_object else list(filter(_is_like_an_object, regions))[:2]:
        own, dab = np.where(figure, 1, 2 * (truth > 0)).astype(np.uint8), np.zeros_like(truth)
        y, x = deep_place(depth_in(figure), rng.choice([0.4, 1]))
        dab[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = 1
        yield Start(image, own, segmenter.segment(clicks=[(x, y, 1)]).labels, dab, learnt=learnt)
        slack = np.multiply(figure[box_of(figure)].shape, rng.uniform(0, 0.1, 2) * (rng.random() < 0.3))
        rows, columns = box = widened(box_of(figure), slack.astype(int), truth.shape)
        mask = segmenter.segment(boxes=[(columns.start, rows.start, columns.stop, rows.stop)]).labels
        yield Start(image, own, mask, 0 * dab, box, learnt)


def _is_like_an_object(region):
    return (
        0.01 < region.mean() < 0.6 and np.r_[region[0], region[-1], region[:, 0], region[:, -1]].mean() < 0.25
    )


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


def with_stranger(start, objects):
    """Another photo's object on the largest class, either missed or wrongly taken."""
    ground = np.bincount(start.truth[start.truth > 0]).argmax()
    figure, room = rng.choice(np.setdiff1d(start.truth, [0, ground])), depth_in(start.truth == ground)
    source = objects[rng.integers(len(objects))]
    box = box_of(source.truth == 1)
    zoom = np.clip(room.max() * rng.uniform(0.6, 2.2), 24, 250) / max(source.truth[box].shape)
    size = tuple(max(int(side * zoom), 4) for side in source.truth[box].shape[::-1])
    patch = cv2.resize(source.image[box], size, interpolation=cv2.INTER_AREA)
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


def random_rotation(ndim):
    return np.linalg.qr(rng.normal(size=(ndim, ndim)))[0]
