"""`find="auto"`: did the user stroke the things that they want, or a few examples of many?

They are examples if, by colour alone, the strokes of one class each lie within a small blob, and many more
blobs of about that size have no stroke. Or if they follow thin lines or spots, of which there are many more.
"""

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.banded import box, filtered, gaussian
from segprop.core.arrays.blobs import Blobs
from segprop.core.arrays.lattice import ravel, unravel
from segprop.core.arrays.values import quantiles
from segprop.core.limits import can_find_all
from segprop.core.markers import Markers, number_strokes
from segprop.features.grid import Grid
from segprop.features.picture import Picture
from segprop.segmentation.clicks import are_examples

MOST_CLASSES = 5
SHORT = 0.3  # of the picture's side: the most that the middle stroke of a class of small things spans
SMOOTHING = 1  # blocks of the working grid, each way
SAMPLED = 7  # one block in so many says which class is the ground
LEAST_SPREAD = 1  # in the units of colours
CLEAR = 0.75  # the share of each class's strokes that colour must get right
SMALL = 0.04  # of the picture
SIMILAR = 5  # times larger or smaller
MANY = 8
SEVERAL, VERY_MANY = 3, 16  # strokes on fewer blobs than several may well mean just those
OUTNUMBER = 1.5  # times the stroked blobs
PARTING = 0.4  # of the ground's strokes, at most
LINE_SCALES = 1, 4  # blocks: the blurs whose difference shows a line
ON_LINES, LINE_CONTRAST = (
    0.82,
    1.1,
)  # a share of the strokes, and their contrast beside the picture's usual one
LINE_LENGTH, MORE_LINES = 150, 4  # stroked blocks, and how many times as many must have no stroke


def choose_find(picture: Picture, annotations: Annotations) -> str:
    """Beside strokes, clicks are no examples: they correct what the strokes ask for."""
    markers = annotations.strokes if annotations.stroked else annotations.markers
    if len(np.unique(markers.columns)) < len(annotations.ids):
        return "marked"
    if not (annotations.stroked or are_examples(picture, annotations)):
        return "marked"
    if not (2 <= markers.class_count <= MOST_CLASSES and can_find_all(picture.shape, markers.class_count)):
        return "marked"
    blocks = _marked_blocks(markers, picture.grid)
    short = _classes_of_short_strokes(blocks, picture.grid.shape)
    if len(short) < markers.class_count - 1:  # one may be the ground
        return "marked"
    if markers.class_count == 2 and _follows_lines(picture.features.colours[0], blocks, short):
        return "all"
    colours = picture.features.colours
    marked = _mean_around(colours, blocks.where)
    slopes, biases = _discriminant(marked, blocks)
    if markers.class_count == 2:  # strokes that part touching things look like those, and are no examples
        sample = colours.reshape(len(colours), -1)[:, ::SAMPLED]
        ground = 2 * np.count_nonzero(_nearest_class(slopes @ sample + biases)) > sample.shape[1]
        parts = (blocks.columns == ground) & (_nearest_class(slopes @ marked + biases) != ground)
        if 0 < parts.sum() < PARTING * np.count_nonzero(blocks.columns == ground):
            marked, blocks = marked[:, ~parts], blocks[~parts]
            slopes, biases = _discriminant(marked, blocks)
    right = np.bincount(blocks.columns, _nearest_class(slopes @ marked + biases) == blocks.columns)
    if (right < CLEAR * np.bincount(blocks.columns)).any():
        return "marked"
    scores = np.einsum("kc,c...->k...", slopes, colours)
    scores = filtered(scores, [box(2 * SMOOTHING + 1)] * (scores.ndim - 1))
    labels = _nearest_class([each + bias for each, bias in zip(scores, biases, strict=True)])
    many = (_has_many_blobs(labels == column, blocks.where[:, blocks.columns == column]) for column in short)
    return "all" if any(many) else "marked"


def _marked_blocks(markers: Markers, grid: Grid) -> Markers:
    """Each once, class by class. On a large picture, a wide stroke marks a block many times over."""
    marked, blocks = np.zeros((markers.class_count, *grid.shape), bool), markers.in_blocks(grid.factors)
    marked.ravel()[markers.columns * marked[0].size + ravel(blocks.where, grid.shape)] = True
    found = unravel(np.flatnonzero(marked), marked.shape)
    return Markers(found[1:], found[0], markers.class_count)


def _median(values: np.ndarray) -> float:
    """`np.median` takes longer over its checks than over these few values."""
    return float(quantiles(values, [0.5])[0]) if len(values) else np.nan


def _classes_of_short_strokes(markers: Markers, shape: tuple[int, ...]) -> list[int]:
    strokes = number_strokes(markers)
    order = np.argsort(strokes, kind="stable")
    starts, where = np.flatnonzero(np.diff(strokes[order], prepend=-1)), markers.where[:, order]
    spans = np.maximum.reduceat(where, starts, axis=1) - np.minimum.reduceat(where, starts, axis=1)
    lengths, owners = spans.max(axis=0) / max(shape), markers.columns[order[starts]]
    return [column for column in range(markers.class_count) if _median(lengths[owners == column]) < SHORT]


def _follows_lines(lightness: np.ndarray, markers: Markers, columns: list[int]) -> bool:
    """Strokes in the middle of a large thing are as often lighter as darker than what lies beside them."""
    fine = filtered(lightness, [gaussian(LINE_SCALES[0])] * lightness.ndim)
    contrasts = fine - filtered(fine, [gaussian(LINE_SCALES[1])] * lightness.ndim)
    usual = _median(abs(contrasts.ravel()[::11]))
    for own in (markers[markers.columns == column] for column in columns):
        under = contrasts[tuple(own.where)]
        if len(under) < LINE_LENGTH or np.mean(under * (middle := _median(under)) > 0) < ON_LINES:
            continue
        alike = np.count_nonzero(contrasts * np.sign(middle) > abs(middle))
        if (
            abs(middle) > LINE_CONTRAST * usual
            and alike > MORE_LINES * len(under)
            and np.ptp(number_strokes(own))
        ):
            return True
    return False


def _discriminant(marked: np.ndarray, markers: Markers) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and biases that score each later class against the first, in units of the strokes' own spread
    (linear discriminant analysis). `marked` has a column of colours per marker."""
    shares = 1 / np.bincount(markers.columns).take(markers.columns)
    means = np.array([np.bincount(markers.columns, shares * channel) for channel in marked])
    offsets = marked - means.take(markers.columns, 1)
    spread = (shares * offsets) @ offsets.T / markers.class_count
    slopes = np.linalg.solve(spread + LEAST_SPREAD * np.eye(len(marked)), means)
    biases = -(slopes * means).sum(axis=0)[:, None] / 2
    return (slopes.T[1:] - slopes.T[0]).astype(np.float32), (biases[1:] - biases[0]).astype(np.float32)


def _nearest_class(scores: np.ndarray | list[np.ndarray]) -> np.ndarray:
    """From those of all classes but the first, whose score is 0."""
    labels, best = (scores[0] > 0).view(np.uint8), scores[0].clip(0, np.inf)
    for column, score in enumerate(scores[1:], 2):
        labels, best = np.where(score > best, np.uint8(column), labels), np.maximum(best, score)
    return labels


def _mean_around(colours: np.ndarray, where: np.ndarray) -> np.ndarray:
    shape = colours.shape[1:]
    steps = np.indices((2 * SMOOTHING + 1,) * len(shape)).reshape(len(shape), -1, 1) - SMOOTHING
    around = np.ravel_multi_index(tuple(where[:, None] + steps), shape, mode="clip")
    return colours.reshape(len(colours), -1).take(around, 1).mean(axis=1)


def _has_many_blobs(found: np.ndarray, where: np.ndarray) -> bool:
    blobs = Blobs(found)
    sizes, stroked = blobs.sizes(), blobs.at(where)
    stroked = stroked[stroked > 0]
    usual = _median(sizes[stroked])
    others = np.delete(sizes, np.r_[0, stroked])
    alike = np.count_nonzero((others > usual / SIMILAR) & (others < usual * SIMILAR))
    examples = len(np.unique(stroked))
    needed = max(MANY, OUTNUMBER * examples) if examples >= SEVERAL else VERY_MANY
    return bool(usual < SMALL * found.size and alike >= needed)
