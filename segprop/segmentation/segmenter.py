"""The public way in: arrays to a result."""

import math
import os
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from segprop.errors import ConvergenceWarning, InputError
from segprop.evidence import Evidence
from segprop.evidence.strokes import from_strokes
from segprop.features.backbone import COLOUR_ONLY, describe
from segprop.features.grid import Grid
from segprop.features.learnt import check_learnt
from segprop.features.transform import Features
from segprop.limits import MAX_EXACT_PIXELS
from segprop.methods import make_method
from segprop.methods.base import Method
from segprop.segmentation.engines import GraphChoice
from segprop.segmentation.layout import ChannelAxis, channels_last, check_spacing
from segprop.segmentation.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.refine import Progress
from segprop.segmentation.result import Result

FeatureChoice = str | os.PathLike[str] | np.ndarray


class Segmenter:
    """Does the work that does not depend on strokes once, for any number of calls.

    Args:
        image: A picture or a 3-D stack, of any real type and any scale of values. It is not copied.
        method: A name, such as "eftp" or "spreading", or an object from `segprop.methods`.
        features: "colour"; or "dinov2", or a DINOv2 model's hub name or folder; or an array of your own
            that covers the image at any resolution, with its channels last.
        channel_axis: The axis of the channels, or None if there is none. By default it is the last,
            if the image has four axes, or three of which the last is at most 4 long.
        spacing: The size of a pixel along each axis of space.
        graph: "regions" solves among superpixels and then along the outlines. "pixels" makes every
            pixel a node of one kNN graph.
        neighbours: The k of the graph's kNN edges.
        position: What the picture's side counts for in the search for them, in units of lightness.
    """

    def __init__(
        self,
        image: ArrayLike,
        method: str | Method = "eftp",
        *,
        features: FeatureChoice = COLOUR_ONLY,
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
        graph: str = "regions",
        neighbours: int | None = None,
        position: float | None = None,
    ) -> None:
        self._method, self._graph = make_method(method, graph), graph
        pixels = channels_last(np.asarray(image), channel_axis)
        self._shape = pixels.shape[:-1]
        choice, steps = GraphChoice(graph, neighbours, position), check_spacing(spacing, len(self._shape))
        grid = choice.grid(self._shape, steps)
        self._engine = choice.engine(Features.of(pixels, grid, _learnt(features, pixels, grid)))

    def segment(
        self,
        scribbles: ArrayLike,
        method: str | Method | None = None,
        *,
        exact: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Label every pixel.

        Args:
            scribbles: Class ids in the image's shape, with 0 for unmarked.
            method: Replaces the segmenter's method for this call.
            exact: Solve for every pixel in one system, and not only for those in doubt.
            progress: Called with (done, total) as the tiles of a large image finish.
        """
        if exact and math.prod(self._shape) > MAX_EXACT_PIXELS:
            raise InputError(
                f"an exact solve is limited to {MAX_EXACT_PIXELS:,} pixels; leave that option out"
            )
        evidence, method = self._read(scribbles), make_method(method or self._method, self._graph)
        return _result(self._engine.solve(evidence, method, exact, progress), evidence)

    def preview(self, scribbles: ArrayLike, method: str | Method | None = None) -> Result:
        """The propagation among superpixels alone: much faster, and the same but for the outlines' detail."""
        evidence, method = self._read(scribbles), make_method(method or self._method, self._graph)
        return _result(self._engine.preview(evidence, method), evidence)

    def _read(self, scribbles: ArrayLike) -> Evidence:
        scribbles = np.asarray(scribbles)
        if scribbles.shape != self._shape:
            raise InputError(
                f"the scribbles have shape {scribbles.shape} but the image has {self._shape}; "
                "give one id per pixel, not a colour, and set channel_axis if the image's axes were misread"
            )
        return from_strokes(scribbles)


def segment(
    image: ArrayLike,
    scribbles: ArrayLike,
    method: str | Method = "eftp",
    *,
    features: FeatureChoice = COLOUR_ONLY,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    graph: str = "regions",
    neighbours: int | None = None,
    position: float | None = None,
    exact: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Label every pixel of `image` from a few marked ones. The arguments are those of `Segmenter`."""
    image, scribbles = np.asarray(image), np.asarray(scribbles)
    if channel_axis == "auto" and scribbles.shape == image.shape[:-1]:
        channel_axis = -1
    segmenter = Segmenter(
        image,
        method,
        features=features,
        channel_axis=channel_axis,
        spacing=spacing,
        graph=graph,
        neighbours=neighbours,
        position=position,
    )
    return segmenter.segment(scribbles, exact=exact, progress=progress)


def _learnt(choice: FeatureChoice, pixels: np.ndarray, grid: Grid) -> np.ndarray | None:
    if not isinstance(choice, str | os.PathLike):
        return check_learnt(np.asarray(choice), len(grid.shape))
    return None if choice == COLOUR_ONLY else describe(grid.shrink(pixels), os.fspath(choice))


def _result(solved: ProbabilityMap | EnlargedMap, evidence: Evidence) -> Result:
    if not solved.converged:
        message = "the solve did not converge, so some labels may be wrong; try a smaller alpha"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return Result(solved, evidence.classes)
