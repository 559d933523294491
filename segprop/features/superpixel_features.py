"""What each superpixel looks like, and what each border between two of them says."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from segprop.features.channels import emphasise_chroma
from segprop.features.oversegment import find_superpixels
from segprop.features.slopes import Slopes
from segprop.features.superpixels import Superpixels

DARK = 10  # added to the lightness that hue is relative to, since dark colours have no reliable hue
OUTLINE_WEIGHT = 0.02  # in a superpixel's texture, or every outline would pass for texture
CHROMA_TEXTURE_GAIN = 3
EVEN = 0.1  # a pixel's own slope, as a share of the blurred one, below which it lies in a flat area
IN_PLACES, THROUGHOUT = 0.4, 0.7  # shares of a superpixel
SMOOTH = 0.3  # a slope that is as good as no texture
EASY_STEP = 0.3  # of the mean step; texture spreads freely across borders below it
LAZINESS = 0.3  # how much of its own texture a superpixel keeps in each step of spreading
NEAR_STEPS, FAR_STEPS = 3, 16
FAINT = 0.2  # of the mean; contrasts below it are all alike
NOTHING = 1e-4
# A plain picture's mean contrasts are next to nothing, and would make any trace look like an edge. So the
# means are taken to be at least these, which lie below those of the calmest photos.
CALMEST = {"lightness": 4, "texture": 0.25, "near_texture": 0.03, "far_texture": 0.01}


@dataclass(frozen=True)
class SuperpixelFeatures:
    superpixels: Superpixels
    colours: np.ndarray
    """The mean colour of each superpixel."""
    positions: np.ndarray
    """Centres, with the picture about 1 across."""
    frame: np.ndarray
    """The share of each superpixel's outline that lies on the picture's edge."""
    appearance: dict[str, np.ndarray]
    """Blocks of features, each with a row per superpixel."""
    lengths: np.ndarray
    """Of each border, relative to the mean."""
    contrasts: dict[str, np.ndarray]
    """Per border, logarithms of measures relative to their mean in this picture."""
    learnt: np.ndarray | None = None
    """Learnt features, a row per superpixel."""


def measure_superpixels(
    colours: np.ndarray, scale: np.ndarray, detail: float = 1, parts: np.ndarray | None = None
) -> SuperpixelFeatures:
    """`colours` has its channels first, as a FeatureTransform gives them. No superpixel spans two `parts`."""
    slopes = Slopes.of(colours, scale)
    # What a stack shows is often a few voxels thick, and blurred slopes would hide its walls.
    gradient = slopes.gradient if len(scale) == 2 else slopes.fine_gradient
    superpixels, means = find_superpixels(colours, gradient, scale, detail)
    if parts is not None:
        keys = superpixels.index * (int(parts.max()) + 1) + parts
        superpixels = Superpixels((np.cumsum(np.bincount(keys.ravel()) > 0) - 1).take(keys))
        means = superpixels.means(colours)
    borders = superpixels.borders
    faces = scale / scale.prod()  # the area of a pixel's face across each axis
    lengths = np.bincount(borders.border, faces[borders.axis])

    texture, busyness = _texture(superpixels, slopes)
    near, far = _surroundings(texture, borders.ends, lengths * _ease(superpixels, slopes, means))
    appearance = colour_appearance(means) | {"texture": texture, "near_texture": near}
    steps = {name: gaps(look, borders.ends) for name, look in (appearance | {"far_texture": far}).items()}
    steps |= {"gradient": borders.mean(slopes.fine_gradient), "busyness": busyness[borders.ends].min(axis=0)}
    return SuperpixelFeatures(
        superpixels=superpixels,
        colours=means,
        positions=_positions(superpixels, scale),
        frame=_frame(superpixels, faces, lengths),
        appearance=appearance,
        lengths=_relative(lengths),
        contrasts={name: contrast(values, CALMEST.get(name, NOTHING)) for name, values in steps.items()},
    )


def colour_appearance(means: np.ndarray) -> dict[str, np.ndarray]:
    lightness, chroma = means[:, :1], means[:, 1:]
    return {"lightness": lightness, "chroma": chroma, "hue": chroma / (np.maximum(lightness, 0) + DARK)}


def _texture(superpixels: Superpixels, slopes: Slopes) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of several slopes inside each superpixel, and its mean gradient."""
    inside = np.ones(slopes.gradient.shape, np.float32)
    inside.ravel()[superpixels.borders.pixels] = OUTLINE_WEIGHT
    # Beside a sharp edge, a flat superpixel has slopes that are not its own. Texture varies throughout.
    uneven = (slopes.fine_gradient > EVEN * slopes.gradient).astype(np.float32)
    energies = [
        *slopes.fine_lightness,
        slopes.lightness,
        CHROMA_TEXTURE_GAIN * slopes.chroma,
        slopes.gradient,
    ]
    found = superpixels.weighted_means([*energies, uneven], inside)
    means, varying = found[:-1], found[-1]
    *textures, busyness = means * np.interp(varying, (IN_PLACES, THROUGHOUT), (0, 1))
    return np.log(np.transpose(textures) + SMOOTH), busyness


def _ease(superpixels: Superpixels, slopes: Slopes, means: np.ndarray) -> np.ndarray:
    """How readily texture spreads across each border."""
    borders = superpixels.borders
    colour_steps = gaps(emphasise_chroma(means.T).T, borders.ends)
    return (_relative(borders.mean(slopes.gradient)) + _relative(colour_steps) + EASY_STEP) ** -2


def _surroundings(values: np.ndarray, ends: np.ndarray, ease: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values blurred a short and a long way between superpixels, but hardly across edges."""
    own, count = np.arange(len(values)), len(values)
    totals = np.bincount(ends.ravel(), np.tile(ease, 2), count)
    kept = LAZINESS * totals + np.finfo(np.float32).tiny
    rows, columns = np.hstack([ends[::-1], [own, own], ends])  # so that each row is in order
    walk = sparse.coo_array(
        (np.concatenate([ease, kept, ease]) / (totals + kept)[rows], (rows, columns))
    ).tocsr()
    blurred = [values]
    for _ in range(FAR_STEPS):
        blurred.append(walk @ blurred[-1])
    return blurred[NEAR_STEPS], blurred[FAR_STEPS]


def _positions(superpixels: Superpixels, scale: np.ndarray) -> np.ndarray:
    shape = superpixels.index.shape
    extent = np.sqrt(np.mean((shape / scale) ** 2))
    return superpixels.centres() / (scale * extent)


def _frame(superpixels: Superpixels, faces: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    count = len(superpixels.sizes)
    sides = [superpixels.index.take([0, -1], axis).ravel() for axis in range(len(faces))]
    on_edge = faces @ [np.bincount(side, minlength=count) for side in sides]
    inner = sum(np.bincount(side, lengths, count) for side in superpixels.borders.ends)
    return on_edge / (on_edge + inner)


def gaps(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    steps = values.take(ends[0], 0) - values.take(ends[1], 0)
    return np.sqrt(np.einsum("ij,ij->i", steps, steps))


def contrast(values: np.ndarray, least_mean: float = NOTHING) -> np.ndarray:
    return np.log(_relative(values, least_mean) + FAINT)


def _relative(values: np.ndarray, least_mean: float = NOTHING) -> np.ndarray:
    return values / max(values.sum() / max(len(values), 1), least_mean)
