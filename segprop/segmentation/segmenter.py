"""The public way in: arrays to a result."""

import math
import os
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from segprop.errors import ConvergenceWarning, InputError
from segprop.features.backbone import COLOUR_ONLY, describe
from segprop.features.channels import ColourSpace
from segprop.features.cues import emphasise_chroma, measure_cues
from segprop.features.grid import Grid
from segprop.features.learnt import with_learnt
from segprop.features.noise import denoise
from segprop.graph.pixels import Level
from segprop.limits import MAX_EXACT_PIXELS
from segprop.methods import make_method
from segprop.methods.base import Method
from segprop.segmentation.coarse import RegionModel
from segprop.segmentation.field import Field, Sketch
from segprop.segmentation.layout import ChannelAxis, channels_last, check_spacing
from segprop.segmentation.refine import Progress, refine
from segprop.segmentation.result import Result
from segprop.segmentation.strokes import Strokes
from segprop.segmentation.weights import COLOUR, LEARNT

SIGHT = 3  # reference pixels within which a pixel looks for its representatives
REACH = 1.5  # reference pixels over which labels are smoothed
FULL_REACH = 0.5  # the same at full resolution, in blocks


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
    """

    def __init__(
        self,
        image: ArrayLike,
        method: str | Method = "eftp",
        *,
        features: str | os.PathLike[str] | np.ndarray = COLOUR_ONLY,
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
    ) -> None:
        self._method = make_method(method)
        pixels = channels_last(np.asarray(image), channel_axis)
        self._grid = grid = Grid.fit(pixels.shape[:-1], check_spacing(spacing, pixels.ndim - 1))
        working = grid.shrink(pixels)
        space = ColourSpace.fit(working)
        colours = denoise(space(working), grid.scale)
        cues = measure_cues(colours, grid.scale)
        if isinstance(features, str | os.PathLike) and features != COLOUR_ONLY:
            features = describe(working, os.fspath(features))
        if not isinstance(features, str):
            cues = with_learnt(cues, np.asarray(features))
        self._regions = RegionModel(cues, COLOUR if cues.learnt is None else LEARNT)

        colours = emphasise_chroma(colours)
        flat = colours.reshape(len(colours), -1)
        self._working = Level(
            shape=grid.shape,
            colours_at=lambda where: flat.take(np.ravel_multi_index(tuple(where), grid.shape), 1),
            coarse_colours=emphasise_chroma(cues.colours.T).astype(np.float32).take(cues.regions.index, 1),
            factors=(1,) * len(grid.shape),
            strides=tuple(max(1, round(SIGHT * scale)) for scale in grid.scale),
            reach=REACH * grid.scale,
        )
        self._full = Level(
            shape=grid.full_shape,
            colours_at=lambda where: emphasise_chroma(space(pixels[tuple(where)])),
            coarse_colours=colours,
            factors=grid.factors,
            strides=(1,) * len(grid.shape),
            reach=FULL_REACH * np.array(grid.factors),
        )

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
        if exact and math.prod(self._grid.full_shape) > MAX_EXACT_PIXELS:
            raise InputError(
                f"an exact solve is limited to {MAX_EXACT_PIXELS:,} pixels; leave that option out"
            )
        strokes, method = self._read(scribbles), make_method(method or self._method)
        blocks = strokes.in_blocks(self._grid.factors)
        field = refine(self._regions.solve(blocks, method), self._working, blocks, method, exact)
        if not self._grid.is_full:
            field = refine(field, self._full, strokes, method, exact, progress)
        return _result(field, strokes)

    def preview(self, scribbles: ArrayLike, method: str | Method | None = None) -> Result:
        """The propagation among regions alone: much faster, and the same but for the outlines' detail."""
        strokes, method = self._read(scribbles), make_method(method or self._method)
        field = self._regions.solve(strokes.in_blocks(self._grid.factors), method)
        return _result(Sketch(field, self._grid, strokes), strokes)

    def _read(self, scribbles: ArrayLike) -> Strokes:
        scribbles = np.asarray(scribbles)
        if scribbles.shape != self._grid.full_shape:
            raise InputError(
                f"the scribbles have shape {scribbles.shape} but the image has {self._grid.full_shape}; "
                "give one id per pixel, not a colour, and set channel_axis if the image's axes were misread"
            )
        return Strokes.from_array(scribbles)


def segment(
    image: ArrayLike,
    scribbles: ArrayLike,
    method: str | Method = "eftp",
    *,
    features: str | os.PathLike[str] | np.ndarray = COLOUR_ONLY,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    exact: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Label every pixel of `image` from a few marked ones. The arguments are those of `Segmenter`."""
    image, scribbles = np.asarray(image), np.asarray(scribbles)
    if channel_axis == "auto" and scribbles.shape == image.shape[:-1]:
        channel_axis = -1
    segmenter = Segmenter(image, method, features=features, channel_axis=channel_axis, spacing=spacing)
    return segmenter.segment(scribbles, exact=exact, progress=progress)


def _result(field: Field | Sketch, strokes: Strokes) -> Result:
    if not field.converged:
        message = "the solve did not converge, so some labels may be wrong; try a smaller alpha"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return Result(field, strokes.classes)
