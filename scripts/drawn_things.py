"""Pictures of everyday things whose objects are known: cut from the tuning photos, or drawn.

A thing is a mask and its colours, in a box of its own. A case is as in drawn_objects.py.
"""

from functools import cache

import numpy as np
from common import load_case, tuning_photos
from PIL import Image
from scipy import ndimage

import segprop

LEAST = 2000  # pixels of a photographed thing


@cache
def photographed():
    """Each piece of an object's true mask and of our own, and of a scene's classes but for its backdrops."""
    things = []
    for path in tuning_photos("objects"):
        photo, strokes, truth = load_case(path)
        for mask in truth == 1, segprop.segment(photo, strokes).labels == 1:
            things += _pieces(mask, photo)
    for path in tuning_photos("scenes"):
        photo, _, truth = load_case(path)
        for mask in (truth == each for each in np.unique(truth[truth > 0])):
            if np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]].mean() < 0.15:
                things += _pieces(mask, photo)[:1]
    return things


def _pieces(mask, photo):
    pieces = ndimage.label(mask, np.ones((3, 3)))[0]
    boxes = [
        tuple(slice(max(each.start - 16, 0), each.stop + 16) for each in box)
        for box in ndimage.find_objects(pieces)
    ]
    found = [(pieces[box] == number, photo[box]) for number, box in enumerate(boxes, 1)]
    return sorted((each for each in found if each[0].sum() > LEAST), key=lambda each: -each[0].sum())


def _scaled(thing, extent, angle=0):
    """So that the root of its area is `extent`."""
    size = np.ceil(np.multiply(thing[0].shape[::-1], extent / thing[0].sum() ** 0.5)).astype(int).tolist()
    layers = (Image.fromarray(each.clip(0, 255).astype(np.uint8)) for each in (255 * thing[0], thing[1]))
    mask, colours = (
        np.asarray(each.resize(size, Image.BILINEAR).rotate(angle, Image.BILINEAR, expand=True))
        for each in layers
    )
    return mask > 127, colours


def _between(rng, least, most):
    return np.exp(rng.uniform(np.log(least), np.log(most)))


def _noise(rng, shape, sigma):
    field = ndimage.gaussian_filter(rng.normal(size=shape), sigma, truncate=2.5)
    return (field - field.mean()) / field.std()


def _case(rng, numbers, colours):
    """In colour, in grey, or as a silhouette."""
    kind = rng.choice(3, p=[0.7, 0.2, 0.1])
    pixels = colours, colours.mean(axis=-1, keepdims=True), 100.0 * (numbers[..., None] > 0)
    return numbers > 0, pixels[kind] + rng.normal(0, 1.5, pixels[kind].shape), None, numbers


def alone(seed):
    """One thing, where it was photographed or on another ground. The frame may cut it, as in a portrait."""
    rng, things = np.random.default_rng(seed), photographed()
    mask, colours = _scaled(things[seed % len(things)], _between(rng, 30, 220))
    if rng.random() < 0.4:
        colours = np.where(mask[..., None], colours, rng.uniform(0, 255, 3))
    if rng.random() < 0.5:
        rows = np.nonzero(mask)[0]
        bottom = round(rows[0] + np.ptp(rows) * rng.uniform(0.25, 0.8)) + 1
        mask, colours = mask[:bottom], colours[:bottom]
    return _case(rng, ndimage.label(mask, np.ones((3, 3)))[0], colours)


def herd(seed):
    """Copies of one photographed thing, of which some touch."""
    rng, things = np.random.default_rng(seed), photographed()
    thing = _scaled(things[rng.integers(len(things))], 90)
    return _laid(rng, lambda: thing, _between(rng, 25, 70), rng.choice([0, 0.3, 0.7]))


def coins(seed):
    """Discs, ovals or rods with a photo's texture, most of which touch. Their colours may differ."""
    rng, things = np.random.default_rng(seed), photographed()
    stretch = rng.choice([1, 1, rng.uniform(1, 2), rng.uniform(2, 5)])
    y, x = np.indices((62, round(62 * stretch))) - np.array([30.5, 31 * stretch - 0.5])[:, None, None]
    is_rod = rng.random() < 0.5
    reach = np.hypot(y, (abs(x) - 30 * (stretch - 1)).clip(0) if is_rod else x / stretch) / 30
    colour, variety, depth = rng.uniform(60, 220, 3), rng.choice([3, 10, 50]), rng.choice([0, 0.1, 0.3, 0.7])
    shade = 1 - max(rng.uniform(-0.3, 0.6), 0) * reach.clip(0, 1) ** rng.choice([2, 4, 12])

    def draw():
        texture = np.asarray(Image.fromarray(things[rng.integers(len(things))][1]).resize(reach.shape[::-1]))
        own = colour + rng.normal(0, variety, 3) + depth * (texture - texture.mean(axis=(0, 1)))
        return reach < 1, own * shade[..., None]

    return _laid(rng, draw, _between(rng, 12, 130), rng.choice([0.5, 1]), 0.45 / stretch**2)


def leaves(seed):
    """Pointed or lobed, with a midrib and veins that are seams in all but name."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((160, 160)) / 80 - 1
    if rng.random() < 0.6:
        along = ((x + 0.7) / 1.6).clip(0, 1)
        edge = rng.uniform(0.2, 0.55) * np.sin(np.pi * along ** rng.uniform(0.6, 1.1)) ** rng.uniform(
            0.6, 1.2
        )
        mask = abs(y) < edge * (1 + rng.choice([0, 0.05, 0.3]) * np.sin(along * rng.uniform(15, 40))) - 1e-3
        ribs = abs(((x - abs(y)) * (count := rng.uniform(2, 5))) % 1 - 0.5) / count
    else:
        angle = np.arctan2(y, x) * (count := rng.integers(3, 8))
        mask = np.hypot(y, x) < (0.6 + rng.uniform(0.08, 0.25) * np.cos(angle)) * (
            1 + 0.1 * np.cos(angle / count)
        )
        ribs = np.hypot(y, x) * abs(np.sin(angle / 2)) * 2 / count
    mask |= (abs(y) < 0.02) & (x < 0) & (x > -0.95) & (rng.random() < 0.5)
    veins = np.maximum(np.exp(-((y / 0.02) ** 2)), rng.uniform(0, 0.8) * np.exp(-((ribs / 0.012) ** 2)))
    light = 1 + rng.uniform(-0.5, 0.8) * veins + rng.uniform(0, 0.12) * _noise(rng, mask.shape, 5)
    thing = mask, rng.uniform(40, 150, 3) * light[..., None]
    return _laid(rng, lambda: thing, _between(rng, 35, 110), rng.choice([0, 0, 0.4]))


def _laid(rng, draw, extent, crowding, variety=0.2):
    """A few things on a plain ground. With the chance `crowding`, one slides up against those before it."""
    count = min(rng.choice([1, 2, 2, 3, 5, 12]) + (crowding == 1), round(350 / extent))
    variety, press = rng.uniform(0.02, variety + 0.02), round(extent * rng.uniform(0, variety / 3))
    extents = extent * np.exp(rng.uniform(-2, 1, count) * variety)
    things = [_scaled(draw(), each, rng.uniform(0, 360)) for each in extents]
    side = round(max(max(mask.shape) for mask, _ in things) * (2.2 + count**0.5))
    numbers, colours = (
        np.zeros((side, side), int),
        np.full((side, side, 3), rng.choice([15, 240]) + rng.normal(0, 15, 3)),
    )
    for number, (mask, own) in enumerate(things, 1):
        places = np.argwhere(mask)
        start, end = rng.uniform(0, side - np.array(mask.shape)), (side - np.array(mask.shape)) / 2
        path = np.linspace(start, end, side // 2).astype(int)
        stop = next(
            (at for at, corner in enumerate(path) if numbers[tuple((places + corner).T)].any()), len(path)
        )
        if stop:
            corner = path[min(stop + press, len(path) - 1) if number == 1 or rng.random() < crowding else 0]
            numbers[tuple((places + corner).T)], colours[tuple((places + corner).T)] = number, own[mask]
    box = ndimage.find_objects(ndimage.maximum_filter(numbers > 0, 9).astype(int))[0]
    return _case(rng, numbers[box], ndimage.gaussian_filter(colours[box], (0.6, 0.6, 0)))


def organ(seed):
    """One bent body that swells and tapers, with lobes and an uneven inside, flat or in a stack."""
    rng = np.random.default_rng(seed)
    steps = np.array([rng.choice([1, 1, 2, 3]), 1, 1] if seed % 3 else [1, 1], float)
    side = _between(rng, 32, 64) if len(steps) == 3 else _between(rng, 60, 200)
    places = np.moveaxis(np.indices((side / steps).astype(int)), 0, -1) * steps / side - 0.5
    heading, bend = np.linalg.qr(rng.normal(size=(len(steps),) * 2))[0][:2]
    along = np.linspace(-1, 1, 12)[:, None]
    centres = rng.uniform(0.1, 0.33) * along * heading + rng.uniform(0, 0.3) * (along**2 - 0.5) * bend
    radii = rng.uniform(0.07, 0.15) * np.exp(
        rng.uniform(0, 0.6) * along + 0.15 * np.sin(3 * along + 6 * rng.random())
    )
    for at in rng.integers(12, size=rng.integers(4)):
        centres = np.vstack([centres, centres[at] + radii[at] * rng.normal(0, 0.6, len(steps))])
        radii = np.vstack([radii, radii[at] * rng.uniform(0.4, 0.9)])
    reach = np.min(
        [np.linalg.norm(places - at, axis=-1) / radius for at, radius in zip(centres, radii, strict=True)],
        axis=0,
    )
    coarse, folds, fine = (_noise(rng, reach.shape, side * each / steps) for each in (0.05, 0.08, 0.02))
    mask = reach * np.exp(rng.uniform(0, 0.2) * coarse + rng.uniform(0, 0.08) * fine) < 1
    inside = 1 + rng.uniform(0, 0.4) * fine - rng.uniform(-0.4, 0.9) * np.exp(-((folds / 0.25) ** 2))
    outside = rng.choice([0, 0.5, 0.9]) + rng.uniform(0, 0.6) * coarse
    picture = np.where(mask, inside, outside) + rng.uniform(0, 0.2) * rng.normal(size=mask.shape)
    return mask, picture[..., None], steps, ndimage.label(mask, np.ones((3,) * mask.ndim))[0]
