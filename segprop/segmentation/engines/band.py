"""The engine for evidence whose scores are nearly the answer, so that labels travel only a short way.

Each cell is its own representative: the band graph ties a pixel to the adjacent ones, and to the scores of
its nearest cells in colour and position.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from segprop.core.arguments import Progress
from segprop.core.arrays.odds import expit
from segprop.core.arrays.resample import resample, resample_nearest
from segprop.core.arrays.tiles import tiles
from segprop.core.evidence import Evidence, Guide
from segprop.core.markers import Markers
from segprop.features.channels import emphasise_chroma
from segprop.features.grid import Grid
from segprop.features.transform import HasFeatures
from segprop.propagation.graph.band import BandGrid
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap, ProbabilityTable
from segprop.segmentation.engines.refine import refine

SURE = 0.97
GRID_REACH, GRID_SURE = 1.0, 0.99  # the same where cells are blocks of the working grid
FORBIDDEN = np.float32(-1e6)  # a score
LIGHTNESS = 100  # the graph's units in the range of a levelled channel
WIDEST_MARGIN, MARGIN_STEPS = 8, 64
TILE_PIXELS = 100_000  # to stay in the processor's cache


@dataclass(frozen=True)
class PartOfGrid(BandGrid):
    """Its edges are measured in the usual step of a larger picture."""

    usual_step: float = 1


class BandEngine:
    """It follows the evidence's guide or, without one, the picture's colours from its working grid."""

    def __init__(self, picture: HasFeatures) -> None:
        self._picture = picture

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap:
        level = self._level(evidence)
        solved = refine(_unsolved(evidence, level), level, evidence.markers, method, exact, progress)
        return solved.restricted(evidence)

    def preview(self, evidence: Evidence, method: Method) -> EnlargedMap:
        level = self._level(evidence)
        grid = Grid(level.shape, level.factors, (1.0,) * len(level.shape))
        return EnlargedMap(_unsolved(evidence, level), grid, evidence.markers)

    def _level(self, evidence: Evidence) -> BandGrid:
        return level_of(evidence.guide) if evidence.guide else self._on_grid

    @cached_property
    def _on_grid(self) -> BandGrid:
        features = self._picture.features
        grid = features.grid
        return BandGrid(
            shape=grid.full_shape,
            colours_at=lambda where: emphasise_chroma(features.colours_at(where)),
            coarse_colours=emphasise_chroma(features.colours),
            factors=grid.factors,
            strides=(1,) * len(grid.shape),
            reach=GRID_REACH * np.array(grid.factors),
            sure=GRID_SURE,
        )


def level_of(guide: Guide) -> BandGrid:
    levelled, reach, usual_step = guide
    shape, colours = levelled.shape[1:], levelled * np.float32(LIGHTNESS / len(levelled) ** 0.5)
    flat = colours.reshape(len(colours), -1)
    level = BandGrid(
        shape=shape,
        colours_at=lambda where: flat.take(np.ravel_multi_index(tuple(where), shape), 1),
        coarse_colours=colours,
        factors=(1,) * len(shape),
        strides=(1,) * len(shape),
        reach=reach,
        sure=SURE,
    )
    return level if usual_step is None else PartOfGrid(**vars(level), usual_step=usual_step)


def usual_step_of(probe: np.ndarray | None) -> float | None:
    """`probe` has levelled pixels that stand for a picture."""
    return None if probe is None else level_of(Guide(probe, np.ones(probe.ndim - 1))).usual_step


def _unsolved(evidence: Evidence, level: BandGrid) -> ProbabilityMap:
    assert evidence.scores is not None
    cells = level.coarse_colours.shape[1:]
    scores = resample(evidence.scores, cells)
    if evidence.allowed is not None:
        scores = np.where(resample_nearest(evidence.allowed, cells), scores, FORBIDDEN)
    return unsolved(scores, evidence.markers.in_blocks(level.factors))


def unsolved(scores: np.ndarray, markers: Markers) -> ProbabilityMap:
    """The scores as they are. Only each pixel's best two classes and their margin are kept, so that one
    small table serves a picture of any size."""
    *shape, count = scores.shape
    rows = np.empty(shape, np.int32)
    for tile in tiles(shape, TILE_PIXELS, [0] * len(shape)):
        best, second, margin = best_two(scores[tile.core])
        steps = np.minimum(margin * (MARGIN_STEPS / WIDEST_MARGIN), MARGIN_STEPS - 1).astype(np.int32)
        rows[tile.core] = count + (best * count + second) * MARGIN_STEPS + steps
    rows[tuple(markers.where)] = markers.columns
    return ProbabilityMap(_table_of_pairs(count), rows, True)


def best_two(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best class, the next, and the margin between them. Classes are last."""
    if scores.shape[-1] == 2:
        lead = scores[..., 1] - scores[..., 0]
        best = (lead > 0).astype(np.int32)
        return best, 1 - best, abs(lead)
    best, second = np.zeros((2, *scores.shape[:-1]), np.int32)
    top, runner_up = scores[..., 0], np.full(best.shape, -np.inf, np.float32)
    for column in range(1, scores.shape[-1]):
        own = scores[..., column]
        second = np.where(own > top, best, np.where(own > runner_up, np.int32(column), second))
        best = np.where(own > top, np.int32(column), best)
        top, runner_up = np.maximum(top, own), np.maximum(runner_up, np.minimum(top, own))
    return best, second, top - runner_up


def _table_of_pairs(count: int) -> ProbabilityTable:
    best, second, steps = np.indices((count, count, MARGIN_STEPS)).reshape(3, -1)
    share = expit((steps + 0.5) * WIDEST_MARGIN / MARGIN_STEPS).astype(np.float32)
    ends = np.tile(np.arange(len(best)), 2), np.r_[best, second]
    pairs = ProbabilityTable(sparse.csr_array((np.r_[share, 1 - share], ends)), best.astype(np.uint16))
    return ProbabilityTable.join([ProbabilityTable.of_classes(count), pairs])
