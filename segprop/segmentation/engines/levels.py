"""From regions to pixels: a solve along the outlines on the working grid, and then at full size."""

import numpy as np

from segprop.core.arguments import Progress
from segprop.core.arrays.lattice import ravel
from segprop.core.markers import Markers
from segprop.features.channels import emphasise_chroma
from segprop.features.transform import Features
from segprop.propagation.graph.band import BandGrid
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.engines.refine import refine

FULL_REACH = 0.5  # blocks over which labels are smoothed at full size


class PixelLevels:
    def __init__(
        self, features: Features, means: np.ndarray, index: np.ndarray, sight: np.ndarray, reach: np.ndarray
    ) -> None:
        """`index` gives each block's region, and `means` their colours. Along each axis, a block looks for
        representatives within `sight`, and labels are smoothed over `reach`."""
        self._grid = grid = features.grid
        colours = emphasise_chroma(features.colours)
        flat = colours.reshape(len(colours), -1)
        self._working = BandGrid(
            shape=grid.shape,
            colours_at=lambda where: flat.take(ravel(where, grid.shape), 1),
            coarse_colours=emphasise_chroma(means.T).astype(np.float32).take(index, 1),
            factors=(1,) * len(grid.shape),
            strides=tuple(max(1, round(each)) for each in sight),
            reach=reach,
        )
        self._full = BandGrid(
            shape=grid.full_shape,
            colours_at=lambda where: emphasise_chroma(features.colours_at(where)),
            coarse_colours=colours,
            factors=grid.factors,
            strides=(1,) * len(grid.shape),
            reach=FULL_REACH * np.array(grid.factors),
        )

    def refine(
        self,
        coarse: ProbabilityMap,
        markers: Markers,
        method: Method,
        exact: bool = False,
        progress: Progress | None = None,
    ) -> ProbabilityMap:
        solved = refine(coarse, self._working, markers.in_blocks(self._grid.factors), method, exact)
        if self._grid.is_full:
            return solved
        return refine(solved, self._full, markers, method, exact, progress)
