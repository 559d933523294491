"""What tells a border between two objects from a line through one. Nearly every feature is a ratio."""

import math

import numpy as np

from segprop.analysis.objects.regions import Peaks, Regions, Seam, Sums
from segprop.analysis.objects.usual import Usual

ROUGHNESS = 0.5  # pixels of depth that the lattice alone can take from a neck
QUIET = 0.02  # of a level; less variation than this is none
RANGE = -4, 3  # of a ratio's logarithm


def contact_features(regions: Regions, usual: Usual) -> np.ndarray:
    """A row for each contact. Below, an array of two rows has the smaller region in the first."""
    sums, peaks = Sums(*regions.sums[:, regions.pairs]), Peaks(*regions.peaks[:, regions.pairs])
    seam, passes = Seam(*regions.seams), Peaks(*regions.passes)
    features = *_of_shape(regions, sums, peaks, seam, passes), *_of_picture(sums, peaks, seam, passes)
    sizes = np.log([*sums.size, sums.size.sum(axis=0)]) - math.log(usual.size)
    features += *(usual.trust * sizes.clip(-3, 2)), np.full(len(seam.pairs), usual.trust)
    return np.array(features, np.float32).T


def likeness_features(regions: Regions, odds: np.ndarray) -> np.ndarray:
    """A row for each contact: its `odds` of being a border, and how alike the regions on and around it are.

    Among touching cells every region is an oval of one size and shade. The parts of an animal are not.
    """
    sums, depths = Sums(*regions.sums[:, 1:]), Peaks(*regions.peaks[:, 1:]).depth
    pairs, ndim = regions.pairs - 1, len(regions.steps)
    faces = np.tile(Seam(*regions.seams).pairs / 3 ** (ndim - 1), 2)
    outlines = sums.rim + np.bincount(pairs.ravel(), faces, len(depths))
    extents, levels = (sums.size * regions.steps.prod()) ** (1 / ndim), sums.level / sums.size
    traits = np.log(
        [
            extents,
            levels,
            *ellipses(sums.size, regions.moments[:, 1:], regions.steps),
            extents / depths,
            outlines / sums.size ** (1 - 1 / ndim) / ndim,
            QUIET + np.sqrt((sums.squared_level / sums.size - levels**2).clip(0)),
        ]
    )
    # Sums over each contact's two regions and those that they touch, in which the large count for more.
    rows = np.vstack([np.ones(len(depths)), sums.size, sums.size * traits, sums.size * traits**2])
    near = [np.bincount(pairs.ravel(), row[pairs[::-1]].ravel(), len(row))[pairs].sum(axis=0) for row in rows]
    means, squares = np.split(np.divide(near[2:], near[1]), 2)
    own = traits[:, pairs]
    features = [
        np.arcsinh(odds),
        np.log(near[0]),
        *(own[0] - means[0]),
        *own[-3:].reshape(-1, len(odds)),
        *means[2:],
        *np.sqrt(abs(own[:, 0] - own[:, 1])),
        *(squares - means**2).clip(1e-6) ** 0.25,
    ]
    return np.array(features, np.float32).clip(*RANGE).T


def _of_shape(regions: Regions, sums: Sums, peaks: Peaks, seam: Seam, passes: Peaks) -> list[np.ndarray]:
    steps, ndim, moments = regions.steps, len(regions.steps), regions.moments[:, regions.pairs]
    sizes = np.vstack([sums.size, sums.size.sum(axis=0)])  # and then of both as one
    extents = (sizes * steps.prod()) ** (1 / ndim)
    fills, stretches = ellipses(sizes, np.concatenate([moments, moments.sum(axis=1)[:, None]], axis=1), steps)
    (narrower, wider), solid = np.sort(peaks.depth, axis=0), np.sort(peaks.solid_depth, axis=0)
    faces = seam.pairs / 3 ** (ndim - 1)  # a pixel touches that many across a border
    outlines = sums.rim + np.bincount(regions.pairs.ravel(), np.tile(faces, 2))[regions.pairs]
    ratios = [
        (passes.depth + ROUGHNESS * steps.mean()) / narrower,
        (passes.solid_depth + ROUGHNESS * steps.mean()) / solid[0],
        narrower / wider,
        solid[0] / solid[1],
        peaks.solid_depth[0] / peaks.depth[0],
        seam.depth / seam.pairs / passes.depth,
        faces / outlines[0],
        extents[0] / extents[1],
        extents[0] / peaks.depth[0],
        extents[2] / wider,
        regions.thinness[0, regions.pairs[0]],
        *fills,
        *stretches,
    ]
    others = steps.mean() / narrower, *(sums.rim / outlines), np.full(len(faces), ndim - 2)
    return [*np.log(ratios).clip(*RANGE), *others]


def _of_picture(sums: Sums, peaks: Peaks, seam: Seam, passes: Peaks) -> list[np.ndarray]:
    size, (dimmer, brighter) = sums.size.sum(axis=0), np.sort(sums.deep_level / sums.depth, axis=0)
    level, sharp_level, step = seam.level / seam.pairs, seam.sharp_level / seam.pairs, seam.step / seam.pairs
    spread = QUIET + np.sqrt(((sums.squared_level - sums.level**2 / sums.size).sum(axis=0) / size).clip(0))
    grain = QUIET + sums.grain.sum(axis=0) / size
    ratios = [
        level,
        level / dimmer,
        sharp_level / dimmer,
        passes.level / peaks.level.min(axis=0),
        dimmer / brighter,
        spread,
        (QUIET + step) / spread,
    ]
    drops = (dimmer - level) / spread, (level - sharp_level) / grain
    return [*np.log(ratios).clip(*RANGE), *np.arcsinh(drops)]


def ellipses(sizes: np.ndarray, moments: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How well a region fills the ellipse with its moments, and how many times longer than wide that is."""
    ndim, means = len(steps), np.moveaxis(moments / sizes, 0, -1)
    centres, products = means[..., :ndim], means[..., ndim:].reshape(*sizes.shape, ndim, ndim)
    spreads = products - centres[..., None] * centres[..., None, :] + np.eye(ndim) / 12  # a pixel's own
    radii = np.sqrt((ndim + 2) * np.linalg.eigvalsh(spreads * np.outer(steps, steps)))
    volumes = radii.prod(axis=-1) * math.pi * (1 if ndim == 2 else 4 / 3)
    return sizes * steps.prod() / volumes, radii[..., -1] / radii[..., 0]
