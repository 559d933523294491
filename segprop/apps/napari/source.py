"""An image layer and its strokes as plain arrays, which can be read away from the viewer's thread."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from napari.layers import Image as ImageLayer
from napari.layers import Labels, Layer

from segprop.apps.live.cancel import CheckCancelled
from segprop.apps.napari.layout import LayerAxes, meanings
from segprop.apps.napari.placement import Placement
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.limits import MAX_VALUES, check_size
from segprop.io.images.read import read_image

COMFORTABLE = 4096**2  # pixels in a frame, at the level of a pyramid that is taken if no strokes choose one


@dataclass(frozen=True)
class Marks:
    """The strokes on one frame. Equal strokes compare equal, and quickly."""

    frame: int
    digest: bytes
    ids: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Source:
    name: str = field(compare=False)
    pixels: Any = field(compare=False)
    strokes: Any = field(compare=False)
    """None if there are none."""
    placement: Placement = field(compare=False)
    layout: LayerAxes
    spacing: tuple[float, ...]
    level: int

    @classmethod
    def of(cls, image: ImageLayer, strokes: Labels | None, axes: str) -> "Source":
        """It reads no pixel."""
        with blaming(image.name):
            if axes not in meanings(image.ndim, image.rgb):
                raise InputError(f"it has {image.ndim} axes, which is too many; take a part of it")
            layouts = [LayerAxes(axes, tuple(map(int, shape))) for shape in image.level_shapes]
            level = _comfortable_level(layouts) if strokes is None else _painted_level(layouts, strokes)
            _check_size(layout := layouts[level])
        placement, painted = (
            Placement.of(image, layout.shape),
            None if strokes is None else _level(strokes, 0),
        )
        spacing = placement.spacing(layout.space)
        return cls(image.name, _level(image, level), painted, placement, layout, spacing, level)

    def photo(self, frame: int) -> Image:
        return read_image(self.layout.cut(self.pixels, frame), None, self.spacing, -1)

    def marks(self, check_cancelled: CheckCancelled) -> Iterator[Marks]:
        """Copies of the frames that have any. A stroke counts whichever channel it was painted on."""
        if self.strokes is None:
            return
        layout = LayerAxes(self.layout.axes[-len(self.strokes.shape) :], tuple(self.strokes.shape))
        for frame in range(layout.frames):
            check_cancelled()
            if (painted := layout.cut(self.strokes, frame)).any():
                ids = np.ascontiguousarray(painted.max(axis=-1))
                yield Marks(frame, hashlib.sha256(ids.data).digest(), ids)


def _level(layer: Layer, level: int) -> Any:
    return layer.data[level] if layer.multiscale else layer.data


def _comfortable_level(layouts: list[LayerAxes]) -> int:
    fitting = (level for level, layout in enumerate(layouts) if layout.frame_size <= COMFORTABLE)
    return next(fitting, len(layouts) - 1)


def _painted_level(layouts: list[LayerAxes], strokes: Labels) -> int:
    shape = tuple(map(int, strokes.level_shapes[0]))
    for level, layout in enumerate(layouts):
        if shape == layout.shape or (layout.axes[0] == "C" and shape == layout.shape[1:]):
            return level
    raise InputError(
        f"it has the shape {layouts[0].shape}, but {strokes.name} has {shape}; press New for strokes that fit"
    )


def _check_size(layout: LayerAxes) -> None:
    check_size(layout.frame_shape, layout.channels)
    if (pixels := math.prod(layout.shape)) > MAX_VALUES:
        raise InputError(
            f"a mask of {pixels:,} pixels is past the limit of {MAX_VALUES:,}; "
            "take fewer frames, or use segprop track"
        )
