"""Where hair and fur stray from a mask's outline.

A strand is a thin line that is nearer to the object's colour than what lies beside it. Backgrounds have such
lines too, so they count only where they outnumber the background's, fringe a long stretch of the outline, and
point away from it.
"""

import numpy as np
from scipy import ndimage

from segprop.analysis.matting.sides import CELL, spread

# As shares of the picture's size, which is the root of its area:
REACH = 0.2  # the longest hair
FAR = 0.13  # beyond this, thin lines are mostly the background's own
STRETCH = 0.1  # of outline that is judged as one
# In pixels:
THIN = 7  # a strand is narrower
ROOTS = 2, 10  # the distances from the outline at which a stretch is judged
CLUMP = 5  # over which strands are averaged

FAINT = 20  # an object whose colour is nearer than this to its background's shows its strands only weakly
# How many times the background's own a thinness must be, and how much more: alone, and averaged over a clump.
STRAND, THICKET = (3, 0.06), (1.2, 0.02)
QUIET = 0.01  # a slope of thinness that has no direction
POINTED = (
    0.5  # lines point fully outwards if thinness changes this much more along the outline than across it
)
HAIRY = (
    1.05  # the least sum of the share of a stretch that is fringed and of how far its lines point outwards
)
TOUCHING = np.ones((3, 3), bool)


def signed_depth(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the other side: positive in the mask, and negative outside."""
    return (ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)).astype(np.float32)


def find_hair(rgb: np.ndarray, depth: np.ndarray, marked: np.ndarray) -> np.ndarray:
    size = np.sqrt(depth.size)
    thinness = _thinness(rgb, depth)
    far = (depth < max(-FAR * size, depth.min() / 2)) | (marked & (depth < 0))
    usual = _local_mean(thinness[..., None], far)[..., 0]
    outside = (depth < -1).astype(np.float32)
    clumped = ndimage.gaussian_filter(thinness * outside, CLUMP) / (
        ndimage.gaussian_filter(outside, CLUMP) + 1e-6
    )
    lines = (thinness > STRAND[0] * usual + STRAND[1]) | (clumped > THICKET[0] * usual + THICKET[1])
    lines &= (depth < 0) & (depth > -REACH * size) & ~marked

    hairy = _hairiness(thinness, lines, depth) > HAIRY
    outline = (abs(depth) <= ROOTS[0]) & hairy
    return ndimage.binary_propagation(outline, TOUCHING, outline | (lines & hairy)) & ~outline


def _thinness(rgb: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Roughly a strand's alpha: the share of the way that it takes the background to the object's colour."""
    front = _local_mean(rgb, depth > min(ROOTS[0] + 1, depth.max() / 2))
    distance = np.linalg.norm(rgb - front, axis=-1)
    without_strands = ndimage.grey_closing(distance, THIN)
    return (without_strands - distance) / (without_strands + FAINT)


def _hairiness(thinness: np.ndarray, lines: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Of the stretch of outline nearest to each pixel."""
    roots = (depth < -ROOTS[0]) & (depth >= -ROOTS[1])
    inwards = _slopes(depth, 3)[roots]
    slopes = _slopes(thinness, 0.8)[roots] * np.exp(-1j * np.angle(inwards))
    terms = np.zeros((*depth.shape, 4), np.float32)
    terms[roots] = np.column_stack([abs(slopes.real), abs(slopes.imag), lines[roots], np.ones(len(slopes))])
    width = STRETCH * np.sqrt(depth.size) / CELL
    sums = ndimage.gaussian_filter(_cell_sums(terms), width, axes=(0, 1))
    across, along, fringed = np.moveaxis(sums[..., :3] / (sums[..., 3:] + 1e-30), -1, 0)
    pointed = np.minimum((along - across) / (across + QUIET) / POINTED, 1)
    return _per_pixel(fringed + pointed, depth.shape)


def _slopes(values: np.ndarray, sigma: float) -> np.ndarray:
    """As complex numbers, which are easy to turn."""
    return ndimage.gaussian_filter(values, sigma, (0, 1)) + 1j * ndimage.gaussian_filter(
        values, sigma, (1, 0)
    )


def _local_mean(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    sums = spread(_cell_sums(np.dstack([values * chosen[..., None], chosen])))
    return _per_pixel((sums[..., :-1] / sums[..., -1:]).astype(np.float32), chosen.shape)


def _cell_sums(values: np.ndarray) -> np.ndarray:
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], CELL), axis, float)
    return values


def _per_pixel(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cells.repeat(CELL, 0).repeat(CELL, 1)[: shape[0], : shape[1]]
