"""What SAM is asked about strokes. No one way of asking is reliable, so each class is asked in several."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from segprop.core.arrays.tiles import Span
from segprop.core.markers import Markers
from segprop.features.sam import BOTTOM_RIGHT, CELLS, INSIDE, TOP_LEFT, Point, Question

POINTS = 4  # SAM takes more as a sign that it has been wrong, and gets worse
STROKE_POINTS = 3
MOST_STROKES = 3  # of one class, that are asked about alone
BOX_STEPS = 128  # a box that barely moves is the same question, and its answer is remembered
TOUCHING = np.ones((3, 3))


def points_at(where: np.ndarray, shape: tuple[int, ...], role: int) -> tuple[Point, ...]:
    """`where` has a row per pixel."""
    return tuple(Point(x, y, role) for y, x in ((where + 0.5) / shape).tolist())


def corners(top: float, left: float, bottom: float, right: float) -> tuple[Point, ...]:
    """In shares of the picture's sides."""
    return Point(left, top, TOP_LEFT), Point(right, bottom, BOTTOM_RIGHT)


def corners_of(box: Span, shape: tuple[int, ...]) -> tuple[Point, ...]:
    starts, stops = np.array([(span.start, span.stop) for span in box]).T / shape
    return corners(*starts, *stops)


def spread_out(pixels: np.ndarray, count: int = POINTS) -> np.ndarray:
    """The pixel nearest the middle, then again and again the one farthest from those chosen."""
    chosen = [np.square(pixels - pixels.mean(axis=0)).sum(axis=1).argmin()]
    gaps = np.full(len(pixels), np.inf)
    while len(chosen) < min(count, len(pixels)):
        gaps = np.minimum(gaps, np.square(pixels - pixels[chosen[-1]]).sum(axis=1))
        chosen.append(gaps.argmax())
    return pixels[chosen]


def box_around(region: np.ndarray) -> tuple[Point, ...]:
    where = np.argwhere(region)
    sides = np.r_[where.min(axis=0) / region.shape, (where.max(axis=0) + 1) / region.shape]
    return corners(*((sides * BOX_STEPS).round() / BOX_STEPS).tolist())


def strokes_of(pixels: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """The largest groups that touch on SAM's grid, in order."""
    cells = cells_of(pixels, shape)
    marked = np.zeros(CELLS, bool)
    marked[cells] = True
    # Widened, since a picture may have fewer pixels than the grid has cells.
    numbers = ndimage.label(ndimage.maximum_filter(marked, -(-np.array(CELLS) // shape)), TOUCHING)[0][cells]
    found, sizes = np.unique(numbers, return_counts=True)
    return [pixels[numbers == number] for number in found[np.argsort(-sizes, kind="stable")[:MOST_STROKES]]]


def cells_of(pixels: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...]:
    return tuple(((pixels + 0.5) / shape * CELLS).astype(int).T)


def about_strokes(
    markers: Markers, column: int, shape: tuple[int, ...], region: np.ndarray
) -> Iterator[tuple[Question, bool]]:
    """The questions for one class, and whether each covers only some of its strokes. `region` is where the
    graph puts the class, on SAM's grid."""
    own = markers.where.T[markers.columns == column]
    along = points_at(spread_out(own), shape, INSIDE)
    yield Question(along), False

    parts = ndimage.label(region, TOUCHING)[0]
    if (stroked := region & np.isin(parts, parts[cells_of(own, shape)])).any():
        yield Question(box_around(stroked) + along), False

    if len(strokes := strokes_of(own, shape)) > 1:
        for stroke in strokes:
            yield Question(points_at(spread_out(stroke, STROKE_POINTS), shape, INSIDE)), True
