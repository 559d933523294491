"""Extend the representatives' probabilities to pixels by a solve on the graph of a band.

Far from any change of label every neighbour of a pixel agrees, and a mean of agreeing probabilities has the
same winner. So only a band of doubt is solved, a tile at a time.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segprop.arrays.lattice import changes, enlarge
from segprop.evidence.markers import Markers
from segprop.graph.band import Band, Level
from segprop.methods.base import Method
from segprop.methods.run import Propagator
from segprop.segmentation.probabilities import ProbabilityMap, ProbabilityTable

TILE_VALUES = 400_000  # pixels in doubt × classes
FEWEST_CLASSES = 4  # with fewer, the graph costs more than the classes do
TILE_PIXELS = 2_000_000
SMALLEST_TILE = 16  # cells
HALO = 2  # strides
THREADS = 4
MARGIN = 1.5  # in reaches: how far past its representatives a pixel still feels a change of label
ROUND_UP_FROM = 0.8  # of a cell

Progress = Callable[[int, int], object]
Tile = tuple[slice, ...]


class Patch(NamedTuple):
    """The solved pixels of one tile."""

    pixels: np.ndarray
    table: ProbabilityTable
    converged: bool


def refine(
    coarse: ProbabilityMap,
    level: Level,
    markers: Markers,
    method: Method,
    exact: bool,
    progress: Progress | None = None,
) -> ProbabilityMap:
    rows = enlarge(coarse.rows, level.factors, level.shape)
    rows = rows.astype(np.int32, copy=level.shape == coarse.rows.shape)
    rows[tuple(markers.where)] = markers.columns
    whole = tuple(slice(0, side) for side in coarse.rows.shape)
    doubt = _doubt(coarse, level, markers, exact)
    tiles = [whole] if exact else list(_tiles(doubt, whole, math.prod(level.factors), coarse.class_count))

    patches = []
    with ThreadPoolExecutor(THREADS) as pool:
        solved = pool.map(lambda tile: _solve_tile(tile, doubt, rows, coarse, level, method), tiles)
        for done, patch in enumerate(solved, 1):
            patches += [patch] if patch else []
            if progress:
                progress(done, len(tiles))
    return _patched(coarse, rows, patches)


def _doubt(coarse: ProbabilityMap, level: Level, markers: Markers, exact: bool) -> np.ndarray:
    """The cells within sight of a change of label, or of a marker that the coarse solve got wrong.

    In an exact solve everything is within sight.
    """
    labels = coarse.table.winners.take(coarse.rows)
    sources = changes(labels)
    cells = markers.in_blocks(level.factors).where
    sources[tuple(cells[:, labels[tuple(cells)] != markers.columns])] = True
    unsure = coarse.table.best_shares() < level.sure
    in_sight = exact or ndimage.maximum_filter(sources, 2 * _sight(level) + 1)
    return sources | (in_sight & unsure.take(coarse.rows))


def _sight(level: Level) -> np.ndarray:
    """In cells. A change marks both its sides, which is one cell of sight already."""
    margin = np.floor(MARGIN * level.reach / level.factors + 1 - ROUND_UP_FROM).astype(int)
    return np.array(level.strides) - 1 + margin


def _tiles(doubt: np.ndarray, tile: Tile, cell_pixels: int, classes: int) -> Iterator[Tile]:
    """Halve the tile until each part is light enough to solve."""
    part = doubt[tile]
    if not (cells := np.count_nonzero(part)):
        return
    values = cells * cell_pixels * max(classes, FEWEST_CLASSES)
    if (values <= TILE_VALUES and part.size * cell_pixels <= TILE_PIXELS) or max(part.shape) <= SMALLEST_TILE:
        yield tile
        return
    axis = int(np.argmax(part.shape))
    middle = tile[axis].start + part.shape[axis] // 2
    for half in (slice(tile[axis].start, middle), slice(middle, tile[axis].stop)):
        yield from _tiles(doubt, (*tile[:axis], half, *tile[axis + 1 :]), cell_pixels, classes)


def _solve_tile(
    tile: Tile, doubt: np.ndarray, rows: np.ndarray, coarse: ProbabilityMap, level: Level, method: Method
) -> Patch | None:
    """Solve a little beyond the tile, so that no seam shows, and keep what lies inside it."""
    starts, stops = np.array([(side.start, side.stop) for side in tile]).T
    halo = HALO * np.array(level.strides)
    first, last = np.maximum(starts - halo, 0), stops + halo
    marked = rows[_box(first * level.factors, last * level.factors)] < coarse.class_count
    chosen = enlarge(doubt[_box(first, last)], level.factors, marked.shape) & ~marked
    if not chosen.any():
        return None

    band = Band(level, chosen, first * level.factors)
    graph, mix = band.graph(rows, coarse.rows, len(coarse.table.winners))
    pulls = mix @ coarse.table.shares
    columns = np.flatnonzero(np.bincount(pulls.indices))
    seeds = np.tile(pulls[:, columns].toarray(), (2, 1))
    solution = Propagator(graph, method, held=np.arange(graph.size) >= band.size)(seeds)

    where = band.where.T
    own = np.flatnonzero(((where >= starts * level.factors) & (where < stops * level.factors)).all(axis=1))
    table = ProbabilityTable.from_dense(solution.shares[own], columns, coarse.class_count)
    return Patch(np.ravel_multi_index(tuple(where[own].T), rows.shape), table, solution.converged)


def _patched(coarse: ProbabilityMap, rows: np.ndarray, patches: list[Patch]) -> ProbabilityMap:
    """Append the patches to the table, and point their pixels at them."""
    used = len(coarse.table.winners)
    for patch in patches:
        rows.ravel()[patch.pixels] = used + np.arange(len(patch.pixels))
        used += len(patch.pixels)
    table = ProbabilityTable.join([coarse.table, *(patch.table for patch in patches)])
    return ProbabilityMap(table, rows, coarse.converged and all(patch.converged for patch in patches))


def _box(first: np.ndarray, last: np.ndarray) -> Tile:
    return tuple(map(slice, first, last))
