"""ImageJ's .roi, and the RoiSet.zip of its ROI Manager. A ROI's name is its class."""

import re
import struct
import zipfile
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

import numpy as np
import scipy

from segprop.core.errors import InputError
from segprop.io.shapes.areas import Polygon
from segprop.io.shapes.intent import as_intended, is_scribbled
from segprop.io.shapes.shapes import (
    UNNAMED,
    Points,
    Shape,
    ShapeList,
    as_name,
    as_points,
    box_around,
    reading,
)

if TYPE_CHECKING:
    from roifile import ImagejRoi

ENDING = re.compile(r"(?i)[_. -](roiset|rois)$")  # after the photo's name, as macros and Cellpose save it
AUTOMATIC = re.compile(r"(\d{4,}-)+\d{4,}(-\d+)?|[0-9a-f-]{36}|F\d+-C\d+|")  # ImageJ's names, and roifile's
COPY = re.compile(r"-\d+$")  # what the ROI Manager adds to a name that it has already
MOST_BYTES = 2**30
MOST_NUMERALS = 5  # with more, each used once, they count objects
OVAL_POINTS = 180
SPLINE_FIT = 1  # among a ROI's options
SPLINE_POINTS = 100  # or one in two pixels, as in ImageJ


def read_imagej(blank: ShapeList) -> list[ShapeList]:
    rois = _read_rois(blank.path)
    shapes: list[Shape] = []
    rectangles = set()
    for roi, label in zip(rois, _classes([each.name for each in rois]), strict=True):
        with reading(f"the ROI {roi.name!r}"):
            if roi.subtype.name in ("TEXT", "ARROW", "IMAGE"):  # an overlay's captions
                continue
            if _is_rectangle(roi):
                rectangles.add(len(shapes))
            shapes.append(_shape(roi, label))
    if not is_scribbled(shapes, points_are_marks=True):  # among strokes, a rectangle is a sample
        shapes = [_as_box(each) if at in rectangles else each for at, each in enumerate(shapes)]
    photo = ENDING.sub("", blank.path.stem) + blank.path.suffix
    return [replace(blank, photo=photo, shapes=as_intended(shapes, points_are_marks=True))]


def _read_rois(path: Path) -> list["ImagejRoi"]:
    from roifile import ImagejRoi

    def decode(name: str, contents: bytes) -> ImagejRoi:
        roi = ImagejRoi.frombytes(contents)
        roi.name = roi.name or PureWindowsPath(name).stem
        return roi

    try:
        if path.suffix.lower() == ".roi":
            return [decode("", path.read_bytes())]
        with zipfile.ZipFile(path) as archive:
            entries = [
                each for each in archive.infolist() if re.search(r"(?i)(^|/)[^./][^/]*\.roi$", each.filename)
            ]
            if archive.namelist() and not entries:
                raise InputError("it holds no .roi file; save the ROIs with ImageJ's ROI Manager")
            if sum(each.file_size for each in entries) > MOST_BYTES:
                raise InputError(
                    f"its ROIs are past the limit of {MOST_BYTES >> 30} GB; save fewer at a time"
                )
            return [decode(each.filename, archive.read(each)) for each in entries]
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError) as error:
        raise ValueError(error) from error


def _classes(names: list[str]) -> list[str]:
    uses, stems = Counter(names), {COPY.sub("", name) for name in names if COPY.search(name)}
    if len(uses) == len(names) > MOST_NUMERALS and all(map(str.isdecimal, names)):
        return [UNNAMED] * len(names)
    return [
        UNNAMED
        if AUTOMATIC.fullmatch(name)
        else name
        if uses[name] > 1 or name in stems
        else COPY.sub("", name)
        for name in names
    ]


def _is_rectangle(roi: "ImagejRoi") -> bool:
    return roi.subtype.name == "ROTATED_RECT" or (roi.roitype.name == "RECT" and not roi.composite)


def _shape(roi: "ImagejRoi", name: str) -> Shape:
    kind, label = roi.roitype.name, as_name(name)
    if kind == "OVAL":  # roifile's is for display, and rough
        turns = np.exp(2j * np.pi * np.arange(OVAL_POINTS) / OVAL_POINTS).view(float).reshape(-1, 2)
        rings = [(roi.left, roi.top) + (turns + 1) / 2 * (roi.right - roi.left, roi.bottom - roi.top)]
    else:
        try:
            rings = list(roi.coordinates(multi=True))
        except RuntimeError as error:
            raise InputError(
                f"the ROI {roi.name!r} has curves ({error}); interpolate it in ImageJ"
            ) from error
    if kind == "POINT":
        return Shape("click", label, as_points(rings[0].flat, 1))
    is_line = kind in ("LINE", "FREELINE", "POLYLINE", "ANGLE")
    if roi.options & SPLINE_FIT and kind in ("POLYGON", "FREEHAND", "TRACED", "POLYLINE", "FREELINE"):
        rings = [_spline(np.reshape(as_points(rings[0].flat, 2), (-1, 2)), is_line)]
    if is_line:
        return Shape("line", label, as_points(rings[0].flat, 1))
    outer, *others = (as_points(ring.flat, 3) for ring in rings)
    return Shape("outline", label, parts=(Polygon(outer, tuple(others)),))


def _spline(knots: np.ndarray, is_line: bool) -> np.ndarray:
    """Only the knots are stored. ImageJ spaces them by the roots of their distances."""
    knots = knots if is_line else np.r_[knots, knots[:1]]
    sides = np.linalg.norm(np.diff(knots, axis=0), axis=1)
    along = np.r_[0, np.sqrt(sides).clip(0.001).cumsum()]
    curve = scipy.interpolate.CubicSpline(along, knots, bc_type="natural" if is_line else "periodic")
    return curve(np.linspace(0, along[-1], int(np.clip(sides.sum() / 2, SPLINE_POINTS, 100 * len(knots)))))


def _as_box(shape: Shape) -> Shape:
    corners: Points = next(part.points for part in shape.parts if isinstance(part, Polygon))
    return box_around(shape.label, corners[:8])
