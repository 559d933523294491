"""Extend the representatives' answers to pixels by a solve on the pixel graph.

Far from any change of label every neighbour of a pixel agrees, and a mean of agreeing answers has the same
winner. So only a band of doubt is solved, a tile at a time.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import ndimage

from segprop.arrays.lattice import enlarge, neighbours
from segprop.graph.pixels import Level, pixel_graph
from segprop.methods.base import Method
from segprop.methods.run import Propagator
from segprop.segmentation.field import Answers, Field
from segprop.segmentation.strokes import Strokes

TILE_VALUES = 400_000  # pixels in doubt × classes
TILE_PIXELS = 2_000_000
THREADS = 4
MARGIN = 1.5  # in reaches: how far past its representatives a pixel still feels a change of label

Progress = Callable[[int, int], object]
Tile = tuple[slice, ...]


def refine(
    coarse: Field,
    level: Level,
    strokes: Strokes,
    method: Method,
    exact: bool,
    progress: Progress | None = None,
) -> Field:
    rows = enlarge(coarse.rows, level.factors, level.shape).astype(
        np.int32, copy=level.shape == coarse.rows.shape
    )
    rows[tuple(strokes.where)] = strokes.places
    whole = tuple(slice(0, side) for side in coarse.rows.shape)
    if exact:
        doubt, tiles = np.ones(coarse.rows.shape, bool), [whole]
    else:
        doubt = _doubt(coarse, level, strokes)
        tiles = list(_tiles(doubt, whole, math.prod(level.factors), coarse.class_count))

    solved = []
    with ThreadPoolExecutor(THREADS if rows.size > TILE_PIXELS else 1) as pool:
        for done, part in enumerate(
            pool.map(lambda tile: _solve_tile(tile, doubt, rows, coarse, level, method), tiles), 1
        ):
            solved += part
            if progress:
                progress(done, len(tiles))

    parts, converged, used = [coarse.answers], coarse.converged, len(coarse.answers.winners)
    for pixels, answers, settled in solved:
        rows.ravel()[pixels] = used + np.arange(len(pixels))
        parts.append(answers)
        converged, used = converged and settled, used + len(pixels)
    return Field(Answers.join(parts), rows, converged)


def _doubt(coarse: Field, level: Level, strokes: Strokes) -> np.ndarray:
    """The cells within sight of a change of label, or of a stroke that the coarse answer got wrong."""
    labels = coarse.answers.winners.take(coarse.rows)
    changes = np.zeros(labels.shape, bool)
    for axis in range(labels.ndim):
        here, there = neighbours(axis)
        differ = labels[here] != labels[there]
        changes[here] |= differ
        changes[there] |= differ
    cells = strokes.in_blocks(level.factors).where
    changes[tuple(cells[:, labels[tuple(cells)] != strokes.places])] = True
    # A change marks both its sides, which is one cell of sight already.
    sight = np.array(level.strides) - 1 + np.round(MARGIN * level.reach / level.factors - 0.3).astype(int)
    return ndimage.maximum_filter(changes, 2 * sight + 1)


def _tiles(doubt: np.ndarray, tile: Tile, cell_pixels: int, classes: int) -> Iterator[Tile]:
    part = doubt[tile]
    if not (cells := np.count_nonzero(part)):
        return
    light = cells * cell_pixels * max(classes, 4) <= TILE_VALUES and part.size * cell_pixels <= TILE_PIXELS
    if light or max(part.shape) <= 16:
        yield tile
        return
    axis = int(np.argmax(part.shape))
    middle = tile[axis].start + part.shape[axis] // 2
    for half in (slice(tile[axis].start, middle), slice(middle, tile[axis].stop)):
        yield from _tiles(doubt, (*tile[:axis], half, *tile[axis + 1 :]), cell_pixels, classes)


def _solve_tile(
    tile: Tile, doubt: np.ndarray, rows: np.ndarray, coarse: Field, level: Level, method: Method
) -> list[tuple[np.ndarray, Answers, bool]]:
    """Solve a little beyond the tile, so that no seam shows, and keep what lies inside it."""
    starts, stops = np.array([(side.start, side.stop) for side in tile]).T
    halo = 2 * np.array(level.strides)
    first, last = np.maximum(starts - halo, 0), stops + halo
    marked = rows[_box(first * level.factors, last * level.factors)] < coarse.class_count
    chosen = enlarge(doubt[_box(first, last)], level.factors, marked.shape) & ~marked
    if not chosen.any():
        return []

    corner = first * level.factors
    graph, mix = pixel_graph(level, chosen, corner, rows, coarse.rows, len(coarse.answers.winners))
    pulls = mix @ coarse.answers.shares
    columns = np.flatnonzero(np.bincount(pulls.indices))
    seeds = np.tile(pulls[:, columns].toarray(), (2, 1))
    solution = Propagator(graph, method, held=np.arange(graph.size) >= mix.shape[0])(seeds)

    where = np.transpose(np.nonzero(chosen)) + corner
    own = np.flatnonzero(((where >= starts * level.factors) & (where < stops * level.factors)).all(axis=1))
    answers = Answers.from_dense(solution.shares[own], columns, coarse.class_count)
    return [(np.ravel_multi_index(tuple(where[own].T), rows.shape), answers, solution.converged)]


def _box(first: np.ndarray, last: np.ndarray) -> Tile:
    return tuple(map(slice, first, last))
