"""`find="auto"`: did the user mark the things that they want, or a few examples of many?

A small perceptron gives the odds, from a few measures of the picture and the marks. `scripts/fit_find.py`
fits it. Several pictures pool their odds.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.banded import box, filtered
from segprop.core.arrays.blobs import Blobs
from segprop.core.arrays.lattice import ravel, unravel
from segprop.core.arrays.values import quantiles
from segprop.core.limits import can_find_all
from segprop.core.markers import Markers
from segprop.features.grid import Grid
from segprop.features.picture import Picture

WEIGHTS = Path(__file__).with_suffix(".npz")
BLOCKS, SAMPLE = 135_000, 3000  # the most that are looked at, and those that stand for them all
AROUND = 11  # blocks across: what a block's contrast is taken against
FAINT = 0.05  # a contrast that is as good as none
SIMILAR = 5  # times larger or smaller
LATTICE, LAG = 64, 14  # points along the picture's side, and the part of it over which detail is compared
BOUND = 3  # deviations, so that a measure unlike any in the fit cannot outweigh the rest
CLOSE, PLAIN, NEVER = 2, 6, -99.0  # log odds
ONE_BLOB = 0.005  # the logarithm of a count of blobs that is as good as 1
EXAMPLES, LABELS = 12, 1_000_000  # the most that a model's choice goes by, and the most of each


def choose_find(picture: Picture, annotations: Annotations) -> str:
    return find_for(odds_of_all(picture, annotations))


def find_for(odds: float) -> str:
    return "all" if odds > 0 else "marked"


def odds_of_all(picture: Picture, annotations: Annotations) -> float:
    """Their logarithm. Beside strokes, clicks are no examples: they correct what the strokes ask for."""
    return _odds(picture, annotations.strokes if annotations.stroked else annotations.markers)


def choose_among(odds: float, of_like_pictures: np.ndarray) -> str:
    """A sparse field has too few things to tell, so it yields to a like picture that is surer of "all"."""
    return find_for(odds + of_like_pictures.max(initial=0))


def choose_for_model(examples: Iterable[tuple[Picture, np.ndarray]]) -> str:
    """From pictures and their ids. A "marked" model loses thin things altogether, so doubt goes to "all".

    Small pictures need no scaling down, so there "auto" leaves it to whether the model goes by position.
    That alone may tell a third class apart, which the odds do not see.
    """
    odds, classes, are_small, doubt = [], set(), True, CLOSE
    for picture, labels in islice(examples, EXAMPLES):
        flat = np.flatnonzero(labels)
        flat = flat[:: len(flat) // LABELS | 1]
        ids, columns = np.unique(labels.take(flat), return_inverse=True)
        classes |= set(ids.tolist())
        if not can_find_all(picture.shape, len(classes)):
            return "marked"
        if len(ids) > 1:
            by_colour = Picture(picture.pixels, spacing=picture.spacing)
            odds.append(_odds(by_colour, Markers(unravel(flat, labels.shape), columns, len(ids))))
        if not picture.grid.is_full:  # a large stack is too slow to learn at its own size on a mere doubt
            are_small, doubt = False, PLAIN if labels.ndim == 2 else CLOSE
    find = find_for(np.mean(odds or 0) + doubt)
    return "auto" if are_small and (find == "marked" or len(classes) > 2) else find


def _odds(picture: Picture, markers: Markers) -> float:
    count = markers.class_count
    if count < 2 or len(np.unique(markers.columns)) < count or not can_find_all(picture.shape, count):
        return NEVER
    measures = measure(picture, markers)
    odds = float(weigh(np.array([*measures.values()]), _fitted()))
    return min(odds, 0) if measures["blobs, by area"] < ONE_BLOB else odds  # there is nothing more to find


def weigh(measures: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """The first unit passes the hidden layer by."""
    layer = ((measures - weights["centres"]) / weights["units"]).clip(-BOUND, BOUND) @ weights["first"]
    layer += weights["biases"]
    return layer[..., 0] + np.tanh(layer[..., 1:]) @ weights["second"]


@cache
def _fitted() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as arrays:
        return dict(arrays)


def measure(picture: Picture, markers: Markers) -> dict[str, float]:
    """Colour and contrast alone tell the things from the ground. Are they then many, small and alike?"""
    coarse = Grid.fit(picture.grid.shape, tuple(np.multiply(picture.grid.factors, picture.spacing)), BLOCKS)
    colours = np.moveaxis(coarse.shrink(np.moveaxis(picture.features.colours, 0, -1)), -1, 0)
    shape, size = coarse.shape, colours[0].size
    contrasts = colours[0] - filtered(colours[0], [box(AROUND)] * len(shape))
    appearance, sampled = np.stack([contrasts, *colours]).reshape(-1, size), np.s_[:: size // SAMPLE | 1]
    columns, places = _marked_blocks(markers.in_blocks(picture.grid.factors).in_blocks(coarse.factors), shape)
    ground, scores = _against_ground(appearance, sampled, columns, places)
    on_things, on_ground = places[columns != ground], places[columns == ground]

    where, is_marked = unravel(on_things, shape), np.zeros(shape, bool)
    is_marked.put(on_things, True)
    blobs = Blobs(scores.reshape(shape) > 0)
    sizes, hit = blobs.sizes(), np.setdiff1d(blobs.at(where), 0)
    refused = np.unique(blobs.at(unravel(on_ground, shape)))
    usual = _median(sizes[hit]) if len(hit) else 1
    is_alike, found = (sizes > usual / SIMILAR) & (sizes < usual * SIMILAR), sizes.sum() + 1
    gap = max(scores[on_things].mean() - scores[on_ground].mean(), 1e-6)
    contrast = _median(under := appearance[0, on_things])
    return {
        "axes": len(shape),
        "classes": np.log(markers.class_count - 1),
        "marks": np.log(min(len(Blobs(is_marked, corners=True).sizes()) - 1, 30)),
        "marked as things": np.log(len(on_things) / size),
        "marked as ground": np.log(len(on_ground) / size),
        "reach of the marks": ((np.ptp(where, axis=1) + 1) / shape).max(),
        "contrast": np.log(abs(contrast) / (_median(abs(appearance[0, sampled])) + FAINT) + 0.3).clip(max=3),
        "one-sided contrast": (np.count_nonzero(under * contrast > 0) + 2) / (len(under) + 4),
        "ground told apart": np.mean(scores[on_ground] < 0),
        "clutter": np.log(_median(abs(scores[sampled] - _median(scores[sampled]))) / gap + 0.02).clip(max=1),
        "uneven detail": _unevenness(contrasts),
        "found share": np.log(found / size + 1e-3),
        "marked blobs": np.log1p(min(len(hit), 20)),
        "their size": np.log(usual / size),
        "like blobs": np.log1p(min(is_alike.sum(), 100)),
        "like blobs marked as ground": np.log1p(min(is_alike[refused].sum(), 20)),
        "blobs, by area": np.log(min(found**2 / (sizes @ sizes + 1), 200)),
    }


def _marked_blocks(markers: Markers, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Columns and flat places, each once. On a large picture, a wide stroke marks a block many times over."""
    marked = np.zeros((markers.class_count, np.prod(shape)), bool)
    marked[markers.columns, ravel(markers.where, shape)] = True
    return np.divmod(np.flatnonzero(marked), marked.shape[1])


def _against_ground(
    appearance: np.ndarray, sampled: slice, columns: np.ndarray, places: np.ndarray
) -> tuple[int, np.ndarray]:
    """The class that covers much and stands out little, and how far each block's best other class is ahead
    of it, by linear discriminant analysis. `looks` has a column per block, and contrast first."""
    marked, shares = appearance.take(places, 1), 1 / np.bincount(columns).take(columns)
    means = np.array([np.bincount(columns, shares * own) for own in marked])
    offsets, count = marked - means.take(columns, 1), means.shape[1]
    slopes = np.linalg.solve((shares * offsets) @ offsets.T / count + np.eye(len(marked)), means).T
    biases, sample = -(slopes * means.T).sum(axis=1, keepdims=True) / 2, appearance[:, sampled]
    areas = np.bincount((slopes @ sample + biases).argmax(axis=0), minlength=count)
    standing = np.abs([_median(marked[0, columns == column]) for column in range(count)])
    ground = int(np.argmax(areas / (standing + abs(sample[0]).mean() / 2 + FAINT)))
    slopes, biases = (np.delete(own - own[ground], ground, 0).astype(np.float32) for own in (slopes, biases))
    return ground, (slopes @ appearance + biases).max(axis=0)


def _unevenness(contrasts: np.ndarray) -> float:
    """The correlation of detail over a short way. A scene has calm and busy parts, and a field has none."""
    detail = abs(contrasts[(np.s_[:: max(max(contrasts.shape) // LATTICE, 1)],) * contrasts.ndim])
    detail, lag = detail - detail.mean(), max(round(max(detail.shape) / LAG), 1)
    lines = [detail.swapaxes(0, axis) for axis, side in enumerate(detail.shape) if side > lag]
    return sum(np.mean(own[lag:] * own[:-lag]) for own in lines) / (len(lines) * detail.var() + 1e-9)


def _median(values: np.ndarray) -> float:
    """`np.median` takes longer over its checks than over these few values."""
    return float(quantiles(values, [0.5])[0])
