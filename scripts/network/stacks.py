"""Stacks with a truth: the tuning half of the scans, and drawn ones of many kinds."""

from typing import NamedTuple

import numpy as np
from common import tuning_photos
from scipy import ndimage
from scipy.spatial import KDTree

from network.chance import log_uniform, noise, random_rotation, rng
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels


class Stack(NamedTuple):
    kind: str
    image: np.ndarray
    """Grey, with no axis of channels."""
    objects: np.ndarray
    """The number of each voxel's object, or 0. There is always an object 1."""
    spacing: tuple
    marks: np.ndarray | None = None
    """A scan's strokes: 1 on the object, and 2 on the rest."""


def load_scan(path):
    marks, truth = (read_labels(path.parent.parent / kind / path.name) for kind in ("scribbles", "truth"))
    image = read_image(path).pixels[..., 0].astype(np.float32)
    return Stack("scan", image, (truth == 1).astype(np.uint8), (1, 1, 1), marks)


def tuning_scans():
    return [load_scan(path) for path in tuning_photos("volumes")]


def varied_scan(scan):
    """Turned, stretched and shaded, and at times with thick slices or the contrast of another scanner."""
    shape, order = np.array(scan.image.shape), rng.permutation(3)
    mirrored = np.flatnonzero(rng.random(3) < 0.5)
    image, objects, marks = (np.flip(each, mirrored) for each in (scan.image, scan.objects, scan.marks))
    matrix = np.diag(log_uniform(0.85, 1.2) * log_uniform(0.9, 1.1, 3))
    if rng.random() < 0.5:  # the strokes would leave their planes
        matrix, marks = matrix + rng.normal(0, 0.15, (3, 3)), None
    size = (shape / matrix.diagonal() * rng.uniform(0.92, 1.1, 3)).astype(int)
    how = {"offset": shape / 2 - matrix @ size / 2 + rng.normal(0, 1, 3), "output_shape": size}
    image = ndimage.affine_transform(image, matrix, order=1, mode="mirror", **how)
    objects = ndimage.affine_transform(objects.astype(np.float32), matrix, order=1, **how) > 0.5
    marks = None if marks is None else ndimage.affine_transform(marks, matrix, order=0, **how)
    image = (image / np.percentile(image, 99)).clip(0) ** log_uniform(0.7, 1.4)
    image = _scanned(1 - image if rng.random() < 0.25 else image, rng.choice([0, 0, 0.02, 0.05]), 0.08)
    step = rng.choice([1, 2, 3], p=[0.8, 0.12, 0.08]).item()
    image, objects, marks = (
        None if each is None else np.ascontiguousarray(each.transpose(order)[::step])
        for each in (image, objects.view(np.uint8), marks)
    )
    return Stack("scan", image, objects, (step, 1, 1), marks)


def drawn_stack(kind=None, side=None):
    """One of `KINDS`. It is about `side` across, in the short sides of a voxel."""
    kind = kind or rng.choice(list(KINDS), p=[share for _, share in KINDS.values()]).item()
    while True:
        space = _Space(side or rng.uniform(28, 50))
        objects, image = KINDS[kind][0](space)
        if np.count_nonzero(objects == 1) >= 20 and np.mean(objects > 0) < 0.6:
            break
    image = image.astype(np.float32)
    if rng.random() < 0.85:  # the rest keep flat tones
        image = ndimage.gaussian_filter(image, rng.choice([0, 0.5, 0.7, 1]) / space.spacing)
        image += rng.choice([0, 0.03, 0.1]) * space.noise(rng.uniform(1, 4))
        image = _scanned(image, rng.choice([0.02, 0.05, 0.1, 0.2, 0.45], p=[0.2, 0.3, 0.25, 0.2, 0.05]), 0.15)
    image = -image if rng.random() < 0.3 else image
    return Stack(kind, image - image.min(), objects.astype(np.uint8), tuple(space.spacing.tolist()))


def _scanned(image, grain, bias):
    """With noise, and a gain that drifts across the stack."""
    axes = np.ix_(*(np.linspace(-1, 1, side) for side in image.shape))
    drift = sum(rng.normal() * axis + rng.normal(0, 0.5) * axis**2 for axis in axes)
    image = image * np.exp(rng.uniform(0, bias) * drift) + grain * rng.standard_normal(image.shape)
    return image.astype(np.float32)


class _Space:
    """The places of a stack's voxels, and shapes drawn among them. Objects stand out by about 1."""

    def __init__(self, side):
        step = rng.choice([1, 2, 3, 4], p=[0.55, 0.2, 0.13, 0.12])
        self.spacing, self.side = np.array([step, 1.0, 1.0]), side * step**0.2
        self.shape = tuple((self.side * rng.uniform(0.8, 1.25, 3) / self.spacing).astype(int))
        self.extent = self.spacing * self.shape
        self.places = (np.moveaxis(np.indices(self.shape), 0, -1) * self.spacing).astype(np.float32)

    def noise(self, blur):
        return noise(self.shape, blur / self.spacing)

    def somewhere(self, spread=0.4):
        return self.extent * (0.5 + rng.uniform(-spread, spread, 3))

    def blob(self, centre, radii, power=2, turned=True):
        """It is under 1 inside."""
        axes = (random_rotation(3) if turned else np.eye(3)) / radii
        offsets = (self.places - centre.astype(np.float32)) @ axes.astype(np.float32)
        return (abs(offsets) ** power @ np.ones(3, np.float32)) ** (1 / power)

    def tube(self, start, end, radius, bend=0.25):
        """It is under 1 inside. Its width changes along its length."""
        along = np.linspace(0, 1, 200)[:, None]
        middle = (start + end) / 2 + rng.normal(0, bend * self.side, 3)
        points = (1 - along) ** 2 * start + 2 * along * (1 - along) * middle + along**2 * end
        widths = np.zeros(self.shape, np.float32)
        voxels = (points / self.spacing).round().astype(int).clip(0, np.subtract(self.shape, 1))
        widths[tuple(voxels.T)] = radius * log_uniform(0.5, 1.5) ** along[:, 0]
        away, nearest = ndimage.distance_transform_edt(widths == 0, self.spacing, return_indices=True)
        return away / widths[tuple(nearest)]

    def tissue(self):
        """Folds of a few tones, from 0 to 2."""
        field, count = self.noise(self.side * rng.uniform(0.06, 0.16)), rng.integers(3, 6)
        tones = rng.permutation(np.linspace(0, 2, count))
        return tones[np.digitize(field, np.quantile(field, np.sort(rng.uniform(0.1, 0.9, count - 1))))]

    def ground(self):
        return self.tissue() * rng.uniform(0.1, 0.35) if rng.random() < 0.35 else np.zeros(self.shape)


def _blobs(space):
    objects, image = np.zeros(space.shape, int), space.ground()
    count, are_alike, power = rng.integers(1, 6), rng.random() < 0.5, rng.choice([2, 2, 2, 12])
    dents = rng.choice([0, 0.08, 0.2]) * space.noise(space.side / 10)
    for number in range(count, 0, -1):
        radii = space.side * log_uniform(0.1, 0.36 / count**0.3) * log_uniform(0.7, 1.4, 3)
        depth = space.blob(space.somewhere(0.2 if number == 1 else 0.45), radii, power, rng.random() < 0.6)
        inside = depth + dents < 1
        objects[inside], image[inside] = (
            number,
            1 if are_alike else rng.choice([-1, 1, 1]) * rng.uniform(0.8, 2),
        )
        if rng.random() < 0.15:  # a core of another tone
            image[depth + dents < rng.uniform(0.3, 0.7)] += rng.uniform(-0.8, 0.8)
    return objects, image


def _organ(space):
    """It has the tone of some of the tissue around it. A thin wall parts them, but not everywhere."""
    if rng.random() < 0.5:
        depth = space.blob(space.somewhere(0.12), space.side * log_uniform(0.14, 0.38, 3))
    else:
        start = space.somewhere(0.33)
        depth = space.tube(start, space.extent - start, space.side * rng.uniform(0.09, 0.18), 0.15)
    depth = depth + rng.uniform(0.03, 0.18) * space.noise(space.side / 10)
    image, inside = space.tissue(), depth < 1
    tone = rng.choice(image.ravel()) + rng.normal(0, 0.3)
    wall = (depth < rng.uniform(1.15, 1.5)) & (space.noise(space.side / 7) > rng.uniform(-1.5, 0.3))
    image[wall] = tone + rng.choice([-1, 1]) * rng.uniform(0.6, 1.3)
    image[inside] = tone + rng.uniform(0, 0.2) * space.noise(rng.uniform(0.7, 3))[inside]
    if rng.random() < 0.25:  # bone or air, beside which all else is faint
        image[(space.noise(space.side / 8) > 1.2) & (depth > 1.3)] += rng.choice([-1, 1]) * rng.uniform(3, 8)
    return inside.astype(int), image


def _tubes(space):
    objects, image = np.zeros(space.shape, int), space.ground()
    for number in range(rng.integers(1, 4), 0, -1):
        start, radius = space.somewhere(0.5), log_uniform(1.5, 5)
        inside = space.tube(start, space.extent - start + rng.normal(0, 4, 3), radius) < 1
        for _ in range(rng.choice([0, 0, 1, 2]) if number == 1 else 0):
            fork = rng.choice(space.places[inside])
            inside |= space.tube(fork, space.somewhere(0.5), max(0.7 * radius, 1.3), 0.1) < 1
        objects[inside], image[inside] = number, rng.uniform(0.9, 1.3)
    return objects, image


def _sheets(space):
    """Waved plates, or the wall of a hollow."""
    objects, image = np.zeros(space.shape, int), space.ground()
    centre, half = space.somewhere(0.12), log_uniform(1.2, 4)
    if rng.random() < 0.25:
        radius = space.side * rng.uniform(0.22, 0.38)
        height, within, count = (space.blob(centre, radius * log_uniform(0.8, 1.2, 3)) - 1) * radius, True, 1
    else:
        normal = random_rotation(3)[0] if rng.random() < 0.6 else rng.permutation([1, 0, 0])
        height, count = (space.places - centre) @ normal, rng.choice([1, 1, 2, 3])
        within = space.blob(centre, space.side * rng.choice([0.35, 0.45, 9]) * np.ones(3)) < 1
    height = height + rng.uniform(0, 0.07) * space.side * space.noise(space.side / 5)
    for number, shift in enumerate(np.array([0, 1, -1][:count]) * (2 * half + rng.uniform(3, 9)), 1):
        inside = (abs(height - shift) < half) & within
        objects[inside], image[inside] = number, rng.uniform(0.9, 1.3)
    return objects, image


def _nuclei(space):
    """Many, of uneven brightness and with a glow. Some touch."""
    radius, centres = space.side * rng.uniform(0.08, 0.17), [space.somewhere(0.2)]
    for centre in (space.somewhere(0.5) for _ in range(rng.integers(4, 30))):
        if np.linalg.norm(centres - centre, axis=1).min() > 1.8 * radius:
            centres.append(centre)
    depths = np.array([space.blob(each, radius * log_uniform(0.75, 1.3, 3)) for each in centres])
    depth = depths.min(axis=0)
    objects = (depths.argmin(axis=0) + 1) * (depth < 1)
    image = np.r_[0, rng.uniform(0.7, 1.6, len(centres))][objects]
    image *= 1 + rng.uniform(0, 0.2) * space.noise(1) - rng.uniform(0, 0.4) * depth**2
    return objects, image + rng.uniform(0, 0.5) * ndimage.gaussian_filter(image, radius / 2 / space.spacing)


def _cells(space):
    """Only their walls show."""
    centres = [space.somewhere(0.1), *(space.somewhere(0.55) for _ in range(rng.integers(10, 40)))]
    away, nearest = KDTree(centres).query(space.places, 2)
    walls = np.exp(-np.square((away[..., 1] - away[..., 0]) / rng.uniform(1.5, 3)))
    walls *= 1.3 + rng.uniform(0, 0.4) * space.noise(3)
    return (nearest[..., 0] == 0).astype(int), walls + rng.normal(0, 0.1, len(centres))[nearest[..., 0]]


def _halves(space):
    normal = random_rotation(3)[0] if rng.random() < 0.6 else rng.permutation([1, 0, 0])
    objects = ((space.places - space.somewhere(0.25)) @ normal > 0).astype(int)
    return objects, objects


KINDS = {  # with their shares
    "blobs": (_blobs, 0.2),
    "organ": (_organ, 0.28),
    "tubes": (_tubes, 0.15),
    "sheets": (_sheets, 0.13),
    "nuclei": (_nuclei, 0.14),
    "cells": (_cells, 0.06),
    "halves": (_halves, 0.04),
}
