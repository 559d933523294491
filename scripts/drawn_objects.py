"""Pictures whose objects are known: touching cells, rods and branching fibres, flat and in stacks."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree


def scene(seed):
    """A mask as rough as a learner's, the picture, a pixel's sides, and each pixel's true object."""
    rng = np.random.default_rng(seed)
    steps = np.array([rng.choice([1, 1, 2, 3, 4]), 1, 1] if seed % 5 == 0 else [1, 1], float)
    radius = np.exp(rng.uniform(np.log(3.5), np.log(30 if len(steps) == 2 else 10)))
    side = max(radius * (10 if len(steps) == 2 else 6), 90 if len(steps) == 2 else 48)
    places = np.moveaxis(np.indices((side / steps).astype(int)), 0, -1) * steps
    is_thin = seed % 3 == 0

    def noise(sigma):
        field = ndimage.gaussian_filter(rng.normal(size=places.shape[:-1]), sigma / steps, mode="wrap")
        return field / field.std()

    def sometimes(most, chance=0.7):
        return rng.uniform(0, most) * (rng.random() < chance)

    warp = sometimes(0.12) * radius * (not is_thin) * np.stack([noise(radius * 0.6) for _ in steps], axis=-1)
    numbers, picture = (fibres if is_thin else sheet if seed % 12 == 1 else cells)(
        rng, places + warp, radius, sometimes
    )
    is_clean = rng.random() < 0.25
    if not is_clean:
        grain, blotches = noise(rng.uniform(0.8, 1.5)), noise(max(radius * rng.uniform(0.1, 0.35), 1))
        picture *= np.exp(
            sometimes(0.2) * grain + sometimes(0.3) * blotches + sometimes(0.25) * noise(2 * radius)
        )
        picture = ndimage.gaussian_filter(picture, sometimes(1.3) / steps)
        blur = rng.uniform(0.5, 1 if is_thin else 1 + radius / 8)
        soft = ndimage.gaussian_filter(1.0 * (numbers > 0), blur / steps)
        mask = soft * np.exp(sometimes(0.3) * noise(rng.uniform(1, 3))) > rng.uniform(0.2, 0.55)
        if not is_thin and rng.random() < 0.5:  # pale patches are missed
            mask &= ndimage.gaussian_filter(picture, 1 / steps) * np.exp(0.2 * blotches) > np.median(
                picture[mask]
            ) * rng.uniform(0.3, 0.65)
    mask = numbers > 0 if is_clean else mask
    if not is_thin and rng.random() < 0.2:
        mask &= (noise(max(radius / 10, 1)) < 1.8) | ~ndimage.binary_erosion(mask, iterations=2)
    picture = picture + sometimes(0.1) * rng.normal(size=picture.shape)
    numbers = ndimage.label(mask, np.ones((3,) * mask.ndim))[0] if is_thin else numbers
    return mask, picture[..., None], steps, numbers


def cells(rng, places, radius, sometimes):
    """Ellipses, most of them pressed against an earlier one."""
    ndim, side = places.shape[-1], places.max()
    centres, reaches, press, stretch = [], [], rng.uniform(0.65, 1), sometimes(1.1)
    squareness = rng.choice([2, 2, 2, 2, 3, 8])
    variety, crowding = rng.uniform(0.05, 0.3), rng.uniform(0.1, 0.8)
    for _ in range(rng.integers(12, 50)):
        turn = np.linalg.qr(rng.normal(size=(ndim, ndim)))[0]
        radii = (
            radius
            * np.exp(rng.normal(0, variety))
            * np.exp(stretch * rng.uniform(0.3, 1) * (np.eye(ndim)[0] - 0.4))
        )
        centre = rng.uniform(0, side, ndim)
        if centres and rng.random() < crowding:
            heading, (other, to_other) = rng.normal(size=ndim), centres[rng.integers(len(centres))]
            apart = sum(1 / np.linalg.norm(heading @ each) for each in (turn / radii, to_other))
            centre = other + heading * apart * rng.uniform(press, 1)
        if all(_gap(centre - other, turn / radii, to_other) >= press for other, to_other in centres):
            centres.append((centre, turn / radii))
            reaches.append(np.linalg.norm((places - centre) @ (turn / radii), squareness, axis=-1))
    reaches = np.array([*reaches, np.full(places.shape[:-1], 9)])
    nearest, second = np.partition(reaches, 1, axis=0)[:2]
    numbers = (reaches.argmin(axis=0) + 1) * (nearest < 1)
    seam = sometimes(0.7) * np.exp(-(((second - nearest) * radius / 2 / rng.uniform(0.7, 2)) ** 2))
    dome = 1 - (sometimes(0.7) - sometimes(0.4, 0.3)) * nearest.clip(0, 1) ** 2
    brightness = np.exp(sometimes(0.35) * rng.normal(size=len(reaches) + 1))
    return numbers, (numbers > 0) * brightness[numbers] * dome * (1 - seam)


def sheet(rng, places, radius, sometimes):
    """Cells that fill a strip or a slab, with nothing but seams between them."""
    ndim, side = places.shape[-1], places.max()
    turn, reach = np.linalg.qr(rng.normal(size=(ndim, ndim)))[0], rng.choice([1, 1, 2, 4], ndim) * radius
    reach[0] = 3 * radius
    axes = [np.arange(radius - each, each, 2 * radius) for each in reach]
    centres = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, ndim)
    turned = (places - side / 2) @ turn
    distances, nearest = KDTree(centres + sometimes(0.4) * radius * rng.normal(size=centres.shape)).query(
        turned, 2
    )
    numbers = (nearest[..., 0] + 1) * (abs(turned) < reach).all(axis=-1)
    seam = rng.uniform(0.3, 0.8) * np.exp(-((np.diff(distances)[..., 0] / 2 / rng.uniform(0.8, 2)) ** 2))
    return numbers, (numbers > 0) * np.exp(sometimes(0.2) * rng.normal(size=len(centres) + 1))[numbers] * (
        1 - seam
    )


def _gap(offset, first, second):
    """Between two centres, in the sum of the two radii that way."""
    return 1 / sum(1 / np.linalg.norm(offset @ each) for each in (first, second))


def fibres(rng, places, radius, sometimes):
    """Straight or winding, and some branch from others. They are one object wherever they meet."""
    ndim, side, bend, taper = places.shape[-1], places.max(), sometimes(0.05), sometimes(0.6)
    lines, nearest = [], np.full(places.shape[:-1], 9.0)
    for _ in range(rng.integers(1, 8)):
        width = max(radius * rng.uniform(0.1, 0.5), 0.8)
        count = int(2 * rng.uniform(10 * width, max(side, 11 * width)))
        headings = np.linalg.qr(rng.normal(size=(ndim, ndim)))[0][0] + bend * rng.normal(
            size=(count, ndim)
        ).cumsum(axis=0)
        start = rng.choice(lines[-1]) if lines and rng.random() < 0.5 else rng.uniform(0.1, 0.9, ndim) * side
        lines.append(start + (headings / np.linalg.norm(headings, axis=1, keepdims=True)).cumsum(axis=0) / 2)
        distance, along = KDTree(lines[-1]).query(places, distance_upper_bound=width + 1)
        nearest = np.minimum(nearest, distance / np.maximum(width * (1 - taper * along / count), 0.8))
    return 1 * (nearest < 1), (nearest < 1) * (1 - sometimes(0.6) * nearest.clip(0, 1) ** 2)


def packed(seed):
    """Like discs or balls in rows, of one colour, so that only the gaps among them tell them apart."""
    rng, ndim = np.random.default_rng(seed), 3 if seed % 6 == 0 else 2
    radius, count = rng.uniform(4, 16 if ndim == 2 else 8), rng.integers(2, 9 if ndim == 2 else 4)
    centres = np.argwhere(np.ones((count,) * ndim)).astype(float)
    if rng.random() < 0.6:
        centres[:, 1] += centres[:, 0] % 2 / 2
        centres[:, 0] *= 0.87
    centres = (
        2
        * radius
        * (
            rng.uniform(0.86, 1) * (centres + rng.normal(0, rng.uniform(0, 0.04), centres.shape))
            + rng.uniform(0.3, 1)
        )
    )
    places = np.moveaxis(np.indices((centres.max(axis=0) + 1.5 * radius).astype(int)), 0, -1)
    distances, nearest = KDTree(centres).query(places)
    return _plain((nearest + 1) * (distances < radius), rng)


def holed(seed):
    """Ellipses that lie apart, with round holes in them."""
    rng, numbers = np.random.default_rng(seed), []
    for number in range(1, rng.integers(2, 6)):
        (y, x), radii = np.indices((90, 90)) - 45 - rng.random(), rng.uniform(8, 42, 2)
        mask = np.hypot(y / radii[0], x / radii[1]) < 1
        for down, across in rng.uniform(-0.55, 0.55, (rng.integers(1, 7), 2)) * radii:
            mask &= np.hypot(y - down, x - across) > rng.uniform(0.8, 0.2 * radii.min())
        numbers.append(number * mask)
    return _plain(np.hstack(numbers), rng)


def _plain(numbers, rng):
    picture = (numbers > 0) + rng.choice([0, 0.02, 0.1]) * rng.normal(size=numbers.shape)
    return numbers > 0, picture[..., None], None, numbers


def mixed(seed):
    """Cells beside fibres or cells of another size, so that the usual size can mislead."""
    parts = scene(15 * seed + 2), scene(15 * seed + 3 + seed % 2)
    height = max(len(mask) for mask, *_ in parts)
    masks, pictures, numbers = (
        [np.pad(each[at], [(0, height - len(each[0])), (0, 4), (0, 0)][: each[at].ndim]) for each in parts]
        for at in (0, 1, 3)
    )
    numbers[1] += (numbers[1] > 0) * numbers[0].max()
    return np.hstack(masks), np.hstack(pictures), None, np.hstack(numbers)


def slab(seed):
    """One or a few blocks in a row, flat or in a stack, with thin seams between them."""
    rng, ndim = np.random.default_rng(seed), 2 + seed % 2
    sides, count = rng.integers(8, 46 if ndim == 2 else 30, ndim), rng.choice([1, 2, 3, 4])
    length = round(sides.max() * rng.uniform(0.7, 1.6))
    along, is_one = np.arange(count * length), rng.random() < 0.25
    seams = (abs((along + length / 2) % length - length / 2) < rng.uniform(0.5, 2)) & (not is_one)
    numbers, picture = (
        np.pad(np.broadcast_to(each, (*sides[1:], len(along))), 3)
        for each in (
            1 + along // length * (not is_one),
            1 - rng.uniform(0.3, 0.8) * seams * (along > 2) * (along[::-1] > 2),
        )
    )
    return (
        numbers > 0,
        (picture + rng.uniform(0, 0.05) * rng.normal(size=picture.shape))[..., None],
        None,
        numbers,
    )


def dots(seed):
    """Two or three small discs in a row, whose necks are hardly more than the lattice's own steps."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((60, 60)) - 30
    radius, angle = rng.uniform(3.5, 9), rng.choice([0, rng.uniform(0, np.pi)])
    along = radius * rng.uniform(1.6, 2) * (np.arange(rng.integers(2, 4)) - 1) + rng.random()
    distances = np.hypot(y[..., None] - along * np.sin(angle), x[..., None] - along * np.cos(angle))
    return _plain((distances.argmin(axis=-1) + 1) * (distances.min(axis=-1) <= radius), rng)


def chain(seed):
    """Rods end to end, as bacteria lie, with a neck at each joint."""
    rng = np.random.default_rng(seed)
    radius = np.exp(rng.uniform(np.log(3), np.log(18)))
    length, apart, bend = radius * rng.uniform(1, 8), radius * rng.uniform(1.4, 2), rng.choice([0, 0.2, 0.6])
    at, angle, lines = np.zeros(2), rng.uniform(0, np.pi), []
    for _ in range(rng.integers(2, 5)):
        heading = np.array([np.sin(angle), np.cos(angle)])
        lines.append(np.linspace(at, at + heading * length * rng.uniform(0.8, 1.2), 60))
        at, angle = lines[-1][-1] + heading * apart, angle + rng.normal(0, bend)
    points = np.concatenate(lines) - np.min(lines, axis=(0, 1)) + radius + 4
    places = np.moveaxis(np.indices((points.max(axis=0) + radius + 4).astype(int)), 0, -1)
    distances, nearest = KDTree(points).query(places, distance_upper_bound=radius)
    mask, picture, steps, numbers = _plain((nearest // 60 + 1) * (distances < radius), rng)
    dome = 1 - max(rng.uniform(-0.3, 0.6), 0) * mask * (distances / radius).clip(0, 1) ** 2
    return mask, picture * dome[..., None], steps, numbers


def blot(seed):
    """Cells that touch each other and something far larger, of which they are no part."""
    rng = np.random.default_rng(seed)
    radius = np.exp(rng.uniform(np.log(5), np.log(22)))
    centres, radii = np.zeros((1, 2)), np.array([radius * rng.uniform(1.3, 8)])
    for _ in range(rng.integers(2, 14)):
        own, angle, other = radius * np.exp(rng.normal(0, 0.1)), rng.uniform(0, 7), rng.choice([0, -1, -1])
        apart = radii[other] + own * rng.choice([rng.uniform(0.5, 0.95), 1.5], p=[0.85, 0.15])
        centre = centres[other] + apart * np.array([np.sin(angle), np.cos(angle)])
        if (np.linalg.norm(centres - centre, axis=1) > radii + own / 2).all():
            centres, radii = np.vstack([centres, centre]), np.r_[radii, own]
    centres -= (centres - radii[:, None]).min(axis=0) - 4
    places = np.indices((centres + radii[:, None]).max(axis=0).astype(int) + 4)
    beyond = np.array(
        [np.hypot(*(places - at[:, None, None])) - own for at, own in zip(centres, radii, strict=True)]
    )
    return _plain((beyond.argmin(axis=0) + 1) * (beyond.min(axis=0) < 0), rng)
