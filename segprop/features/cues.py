"""What each region looks like, and what each border between two regions says."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from segprop.arrays.lattice import neighbours
from segprop.features.regions import Regions, find_regions

CHROMA_GAIN = 2  # a step in chroma says more about objects than the same step in lightness


@dataclass(frozen=True)
class Cues:
    regions: Regions
    colours: np.ndarray
    """The mean colour of each region."""
    positions: np.ndarray
    """Centres, with the picture about 1 across."""
    frame: np.ndarray
    """The share of each region's outline that lies on the picture's edge."""
    looks: dict[str, np.ndarray]
    """Blocks of features, each with a row per region."""
    lengths: np.ndarray
    """Of each border, relative to the mean."""
    contrasts: dict[str, np.ndarray]
    """Per border, logarithms of measures relative to their mean in this picture."""
    learnt: np.ndarray | None = None
    """Learnt features, a row per region."""


def emphasise_chroma(colours: np.ndarray) -> np.ndarray:
    return np.concatenate([colours[:1], CHROMA_GAIN * colours[1:]])


def measure_cues(colours: np.ndarray, scale: np.ndarray) -> Cues:
    """`colours` has its channels first, as a ColourSpace gives them."""
    slopes = _squared_slopes(ndimage.gaussian_filter(colours, (0, *scale), truncate=3), scale).sum(axis=0)
    light_slope, chroma_slope = np.sqrt(slopes[0]), np.sqrt(slopes[1:].sum(axis=0))
    gradient = np.sqrt(light_slope**2 + (CHROMA_GAIN * chroma_slope) ** 2)
    regions = find_regions(emphasise_chroma(colours), gradient, scale)
    borders = regions.borders
    one, other = borders.ends

    # Texture is measured inside regions, or every outline would pass for it.
    inside = np.ones(gradient.shape, np.float32)
    inside.ravel()[borders.pixels] = 0.02
    fine = _squared_slopes(colours, scale)
    energies = [*np.sqrt(fine[:, 0]), light_slope, 3 * chroma_slope, gradient]
    *textures, busyness = np.array([regions.sum(inside * each) for each in energies]) / regions.sum(inside)
    texture = np.log(np.transpose(textures) + 0.3)

    means = regions.means(colours)
    hue = means[:, 1:] / (np.maximum(means[:, :1], 0) + 10)
    faces = scale / scale.prod()
    lengths = np.bincount(borders.border, faces[borders.axis])
    steps = _relative(borders.mean(gradient)) + _relative(gaps(emphasise_chroma(means.T).T, borders.ends))
    near, far = _surroundings(texture, borders.ends, lengths / (steps + 0.3) ** 2)
    contrasts = {
        "gradient": borders.mean(np.sqrt(fine.sum(axis=(0, 1)))),
        "lightness": gaps(means[:, :1], borders.ends),
        "chroma": gaps(means[:, 1:], borders.ends),
        "hue": gaps(hue, borders.ends),
        "texture": gaps(texture, borders.ends),
        "near_texture": gaps(near, borders.ends),
        "far_texture": gaps(far, borders.ends),
        "busyness": np.minimum(busyness[one], busyness[other]),
    }

    count = len(means)
    frame = sum(
        face * np.bincount(regions.index.take([0, -1], axis).ravel(), minlength=count)
        for axis, face in enumerate(faces)
    )
    outline = frame + np.bincount(one, lengths, count) + np.bincount(other, lengths, count)
    extent = np.sqrt(np.mean((gradient.shape / scale) ** 2))
    return Cues(
        regions=regions,
        colours=means,
        positions=regions.means(np.indices(gradient.shape, float)) / (scale * extent),
        frame=frame / outline,
        looks={
            "lightness": means[:, :1],
            "chroma": means[:, 1:],
            "hue": hue,
            "texture": texture,
            "near": near,
        },
        lengths=_relative(lengths),
        contrasts={name: contrast(values) for name, values in contrasts.items()},
    )


def _squared_slopes(colours: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Central differences, by axis and then by channel."""
    slopes = np.zeros((len(scale), *colours.shape), np.float32)
    for axis, slope in enumerate(slopes):
        here, there = neighbours(axis + 1)
        step = (colours[there] - colours[here]) * np.float32(scale[axis] / 2)
        slope[here] = step
        slope[there] += step
    return np.square(slopes, out=slopes)


def _surroundings(values: np.ndarray, ends: np.ndarray, ease: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values blurred a short and a long way between regions, but hardly across edges."""
    links = sparse.csr_array((ease, tuple(ends)), shape=(len(values),) * 2)
    links = links + links.T
    links = links + sparse.diags_array(0.3 * links.sum(axis=1) + 1e-12)
    walk = sparse.diags_array(1 / links.sum(axis=1), format="csr") @ links
    blurred = [values]
    for _ in range(16):
        blurred.append(walk @ blurred[-1])
    return blurred[3], blurred[16]


def gaps(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.linalg.norm(values[ends[0]] - values[ends[1]], axis=1)


def contrast(values: np.ndarray) -> np.ndarray:
    return np.log(_relative(values) + 0.2)


def _relative(values: np.ndarray) -> np.ndarray:
    return values / (values.sum() / max(len(values), 1) + 1e-4)
