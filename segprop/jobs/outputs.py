"""The files that one segmentation can be saved as."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from segprop.errors import InputError
from segprop.files.masks import check_mask_path, encode_array, encode_mask, encode_picture
from segprop.files.photos import Photo
from segprop.files.raster import TIFF_SUFFIXES
from segprop.files.scribbles import Scribbles
from segprop.pictures.overlay import draw_overlay, draw_strokes, draw_uncertainty
from segprop.segmentation.result import Result

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", *TIFF_SUFFIXES)
# What each kind of output may end in: for a flat picture, and for a stack.
SUFFIXES = {
    "overlay": (PICTURE_SUFFIXES, TIFF_SUFFIXES),
    "uncertainty": (PICTURE_SUFFIXES, TIFF_SUFFIXES),
    "probabilities": ((".npy", *TIFF_SUFFIXES),) * 2,
    "figure": ((".png", ".jpg", ".pdf", ".svg"), ()),
}


def check_formats(paths: Mapping[str, Path], scribbles: Scribbles) -> None:
    ndim = scribbles.marks.ndim
    for kind, path in paths.items():
        if kind == "mask":
            check_mask_path(path, max(scribbles.ids), ndim)
        elif not (allowed := SUFFIXES[kind][ndim - 2]):
            raise InputError(f"{path}: --{kind} is for flat pictures, not stacks; leave it out")
        elif path.suffix.lower() not in allowed:
            raise InputError(f"{path}: the {kind} cannot be saved so; end its name in {', '.join(allowed)}")


@dataclass(frozen=True)
class Outputs:
    """Each kind of output is a method from a file suffix to the file's bytes."""

    photo: Photo
    scribbles: Scribbles
    result: Result
    """Of segmenting `scribbles.marks`."""

    def encode(self, paths: Mapping[str, Path]) -> dict[Path, bytes]:
        return {path: getattr(self, kind)(path.suffix) for kind, path in paths.items()}

    @cached_property
    def labels(self) -> np.ndarray:
        return self.scribbles.to_ids(self.result.labels)

    def mask(self, suffix: str) -> bytes:
        return encode_mask(self.labels, self.scribbles.palette, suffix)

    def overlay(self, suffix: str) -> bytes:
        return self._picture(self._overlay(), suffix)

    def uncertainty(self, suffix: str) -> bytes:
        return self._picture(draw_uncertainty(self.result.uncertainty), suffix)

    def probabilities(self, suffix: str) -> bytes:
        return encode_array(self.result.probabilities, suffix, self._axes + "S")

    def figure(self, suffix: str) -> bytes:
        from segprop.pictures.figure import encode_figure, side_by_side

        strokes = draw_strokes(self.photo.rgb, self.scribbles.marks, self.scribbles.colours)
        panels = {"Photo": self.photo.rgb, "Strokes": strokes, "Result": self._overlay()}
        return encode_figure(side_by_side(panels), suffix)

    @property
    def _axes(self) -> str:
        return "ZYX"[-len(self.photo.shape) :]

    def _overlay(self) -> np.ndarray:
        return draw_overlay(self.photo.rgb, self.result.labels, self.scribbles.marks, self.scribbles.colours)

    def _picture(self, picture: np.ndarray, suffix: str) -> bytes:
        if suffix.lower() in TIFF_SUFFIXES:
            return encode_array(picture, suffix, (self._axes + "S")[: picture.ndim])
        return encode_picture(Image.fromarray(picture), suffix)
