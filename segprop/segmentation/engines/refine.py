"""Extend the representatives' probabilities to pixels by a solve on the graph of a band.

Far from any change of label every neighbour of a pixel agrees, and a mean of agreeing probabilities has the
same winner. So only a band of doubt is solved, a tile at a time.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segprop.core.arguments import Progress
from segprop.core.arrays.lattice import changes, dilate, enlarge, ravel
from segprop.core.arrays.threads import in_threads
from segprop.core.markers import Markers
from segprop.propagation.graph import Graph
from segprop.propagation.graph.band import Band, BandGrid
from segprop.propagation.methods.base import Method
from segprop.propagation.methods.run import Propagator, relax_lattice
from segprop.propagation.solver.linear import Solution
from segprop.segmentation.engines.probabilities import ProbabilityMap, ProbabilityTable

TILE_VALUES = 300_000  # pixels in doubt × classes
FEWEST_CLASSES = 6  # with fewer, the graph costs more than the classes do
MOST_CLASSES = 8  # past this many, a tile solves only for those that win somewhere in it
TILE_PIXELS = 2_000_000
SMALLEST_TILE = 16  # cells
HALO = 2  # strides or reaches, whichever are longer
MARGIN = 1.5  # in reaches: how far past its representatives a pixel still feels a change of label
ROUND_UP_FROM = 0.8  # of a cell

Tile = tuple[slice, ...]


class Patch(NamedTuple):
    """The solved pixels of one tile."""

    pixels: np.ndarray
    table: ProbabilityTable
    converged: bool


def refine(
    coarse: ProbabilityMap,
    level: BandGrid,
    markers: Markers,
    method: Method,
    exact: bool,
    progress: Progress | None = None,
) -> ProbabilityMap:
    rows = enlarge(coarse.rows, level.factors, level.shape)
    rows = rows.astype(np.int32, copy=level.shape == coarse.rows.shape)
    rows.put(ravel(markers.where, rows.shape), markers.columns)
    whole = tuple(slice(0, side) for side in coarse.rows.shape)
    labels = coarse.table.winners.take(coarse.rows)
    doubt = _doubt(coarse, labels, level, markers, exact)
    tiles = [whole] if exact else list(_tiles(doubt, labels, whole, math.prod(level.factors)))

    patches = []
    solved = in_threads(lambda tile: _solve_tile(tile, doubt, rows, coarse, level, method, exact), tiles)
    for done, patch in enumerate(solved, 1):
        patches += [patch] if patch else []
        if progress:
            progress(done, len(tiles))
    return _patched(coarse, rows, patches)


def _doubt(
    coarse: ProbabilityMap, labels: np.ndarray, level: BandGrid, markers: Markers, exact: bool
) -> np.ndarray:
    """The cells within sight of a change of label, or of a marker that the coarse solve got wrong.

    In an exact solve everything is within sight.
    """
    sources = changes(labels)
    cells = ravel(markers.in_blocks(level.factors).where, labels.shape)
    sources.put(cells[labels.take(cells) != markers.columns], True)
    in_sight = exact or dilate(sources, _sight(level))
    if level.sure <= 1:
        in_sight &= (coarse.table.best_shares() < level.sure).take(coarse.rows)
    return sources | in_sight


def _sight(level: BandGrid) -> np.ndarray:
    """In cells. A change marks both its sides, which is one cell of sight already."""
    margin = np.floor(MARGIN * level.reach / level.factors + 1 - ROUND_UP_FROM).astype(int)
    return np.array(level.strides) - 1 + margin


def _tiles(doubt: np.ndarray, labels: np.ndarray, tile: Tile, cell_pixels: int) -> Iterator[Tile]:
    """Halve the tile until each part is light enough to solve."""
    part = doubt[tile]
    if not (cells := np.count_nonzero(part)):
        return
    classes = int(np.count_nonzero(np.bincount(labels[tile][part])))
    values = cells * cell_pixels * max(classes, FEWEST_CLASSES)
    if (values <= TILE_VALUES and part.size * cell_pixels <= TILE_PIXELS) or max(part.shape) <= SMALLEST_TILE:
        yield tile
        return
    axis = int(np.argmax(part.shape))
    middle = tile[axis].start + part.shape[axis] // 2
    for half in (slice(tile[axis].start, middle), slice(middle, tile[axis].stop)):
        yield from _tiles(doubt, labels, (*tile[:axis], half, *tile[axis + 1 :]), cell_pixels)


def _solve_tile(
    tile: Tile,
    doubt: np.ndarray,
    rows: np.ndarray,
    coarse: ProbabilityMap,
    level: BandGrid,
    method: Method,
    exact: bool,
) -> Patch | None:
    """Solve a little beyond the tile, so that no seam shows, and keep what lies inside it."""
    starts, stops = np.array([(side.start, side.stop) for side in tile]).T
    halo = np.ceil(HALO * np.maximum(level.strides, level.reach / level.factors)).astype(int)
    first, last = np.maximum(starts - halo, 0), stops + halo
    marked = rows[_box(first * level.factors, last * level.factors)] < coarse.class_count
    chosen = enlarge(doubt[_box(first, last)], level.factors, marked.shape) & ~marked
    if not chosen.any():
        return None

    band = Band(level, chosen, first * level.factors)
    graph, mix = band.graph(rows, coarse.rows, len(coarse.table.winners), method.reads_points)
    columns, seeds = coarse.table.mixed(mix, None if exact else MOST_CLASSES)
    solution = _propagate(graph, method, seeds, band.reds, exact)

    low, high = ((ends * level.factors)[:, None] for ends in (starts, stops))
    own = np.flatnonzero(((band.where >= low) & (band.where < high)).all(axis=0))
    table = ProbabilityTable.from_dense(solution.scores.take(own, 0), columns, coarse.class_count)
    return Patch(ravel(band.where, rows.shape).take(own), table, solution.converged)


def _propagate(graph: Graph, method: Method, seeds: np.ndarray, reds: int, exact: bool) -> Solution:
    """By relaxation if it can be. It needs a symmetric method, and stalls where the leaves barely pull."""
    if method.symmetric and not exact and (relaxed := relax_lattice(graph, method, seeds, reds)).converged:
        return relaxed
    leaves = np.arange(graph.size) >= len(seeds)
    found = Propagator(graph, method, held=leaves)(np.vstack([seeds, seeds], dtype=float))
    return replace(found, scores=found.scores[: len(seeds)])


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
