"""A model over a picture that is never held whole: first an overview of every tile, and then its labels."""

import math
from dataclasses import dataclass

import numpy as np

from segprop.core.arrays.tiles import Span, fit_sides, regular_boxes, relative, widened
from segprop.core.evidence import Evidence, Guide
from segprop.core.image import Image
from segprop.core.markers import Markers
from segprop.features.backbone import COLOUR_ONLY
from segprop.features.picture import Picture
from segprop.learning.learner import Learner, Predictor, Read
from segprop.learning.outlines import block_sides
from segprop.learning.overview import PATCHES, Overview
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.band import usual_step_of
from segprop.segmentation.engines.build import build_engine

# Pixels along the finest axis, by the count of axes. Outlines look a little further, but very faintly.
HALOS = {2: 96, 3: 32}
SOLVE_HALO = 12
WINDOW_VALUES = {2: 27_000_000, 3: 40_000_000}  # pixels × (channels + classes), with the halo


@dataclass(frozen=True)
class Tiling:
    """Small enough to go with every task."""

    learner: Learner
    channels: int
    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    sides: tuple[int, ...]
    chosen: tuple[int, ...] | None = None
    """The channels that the learner takes, counted from 1."""
    allow_foreign: bool = False

    @classmethod
    def of(
        cls, learner: Learner, shape: tuple[int, ...], channels: int, spacing: tuple[float, ...]
    ) -> "Tiling":
        pixels = WINDOW_VALUES[len(shape)] // (channels + len(learner.classes))
        sides = fit_sides(shape, _halos(spacing), pixels, PATCHES[len(shape)])
        return cls(learner, channels, shape, spacing, sides)

    @property
    def classes(self) -> np.ndarray:
        return self.learner.classes.astype(np.min_scalar_type(self.learner.classes.max()))

    @property
    def cores(self) -> list[Span]:
        return regular_boxes(self.shape, self.sides)

    def window(self, core: Span) -> Span:
        return tuple(self.window_along(axis, span) for axis, span in enumerate(core))

    def window_along(self, axis: int, span: slice) -> slice:
        """It starts where a block of the whole picture does."""
        halo, block = _halos(self.spacing)[axis], block_sides(self.spacing)[axis]
        return slice(max(span.start - halo, 0) // block * block, min(span.stop + halo, self.shape[axis]))

    def overview(self, pixels: np.ndarray, core: Span) -> Overview:
        return Overview.of(self.seen(pixels), core, self.shape, self.learner.least_contrast)

    def seen(self, pixels: np.ndarray) -> np.ndarray:
        return Image(pixels).channels(self.chosen)

    def labeller(self, overview: Overview, read: Read, method: Method) -> "Labeller":
        """`overview` is of all tiles."""
        predictor, probe = self.learner.measure(
            overview, self.spacing, lambda boxes: [*map(self.seen, read(boxes))], self.allow_foreign
        )
        return Labeller(self, predictor, usual_step_of(probe), method)


@dataclass(frozen=True)
class Labeller:
    tiling: Tiling
    predictor: Predictor
    usual_step: float | None
    method: Method

    def __call__(self, pixels: np.ndarray, core: Span) -> tuple[np.ndarray, bool]:
        """From the pixels of a core's window to the core's ids, and whether the solve converged."""
        spacing, window = self.tiling.spacing, self.tiling.window(core)
        picture = Picture(self.tiling.seen(pixels), spacing=spacing)
        scores, levelled, reach = self.predictor(picture)
        near = widened(
            relative(core, window), [math.ceil(SOLVE_HALO / step) for step in spacing], scores.shape[1:]
        )
        classes, own = self.tiling.classes, np.moveaxis(scores[:, *near], 0, -1)
        guide = Guide(levelled[:, *near], reach / np.array(spacing), self.usual_step)
        evidence = Evidence(classes, Markers.none(len(core), len(classes)), own, guide=guide)
        solved = build_engine("band", picture).solve(evidence, self.method)
        labels = solved.spread(classes[solved.table.winners])
        labels = labels[relative(relative(core, window), near)]
        if (missing := Image(pixels[relative(core, window)]).missing) is not None:
            labels[missing] = 0
        return labels, solved.converged


def why_not_in_tiles(find: str, features: str) -> str | None:
    """Superpixels and a network's features hang on the size of the whole picture."""
    if find != "all":
        return "a model that finds the marked things needs the whole picture; learn it again with --find all"
    if features != COLOUR_ONLY:
        return "a model with learnt features needs the whole picture; learn it again without --features"
    return None


def _halos(spacing: tuple[float, ...]) -> list[int]:
    return [math.ceil(HALOS[len(spacing)] / step) for step in spacing]
