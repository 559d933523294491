"""From a file's own coordinates to the pixels of its photo."""

from collections.abc import Sequence

import numpy as np

from segprop.core.errors import InputError
from segprop.core.geometry import Place
from segprop.io.images.formats import GDAL
from segprop.io.shapes.areas import Polygon
from segprop.io.shapes.geojson import DEGREES
from segprop.io.shapes.polygons import moved
from segprop.io.shapes.shapes import Shape, ShapeList

FEWEST_PIXELS = 2  # that a drawing spans; degrees span less


def on_picture(annotation: ShapeList, size: tuple[int, ...], place: Place | None) -> list[Shape]:
    shapes = list(annotation.shapes)
    if annotation.in_fractions:
        return moved(shapes, lambda points: points * size[::-1])
    if not (annotation.may_overhang and shapes):
        return shapes
    if place and place.is_map and (annotation.crs or _span_little(shapes)):
        shapes = _projected(shapes, annotation.crs or DEGREES, place)
    elif annotation.crs and (annotation.crs != DEGREES or _span_little(shapes)):
        raise InputError(
            "it has map coordinates, but the picture has no place on a map; give it as a GeoTIFF"
        )
    if not (kept := [each for each in shapes if _overlaps(each, size)]):
        raise InputError("its shapes do not overlap the picture in space; give the file that was drawn on it")
    return kept


def _projected(shapes: Sequence[Shape], crs: str, place: Place) -> list[Shape]:
    gdal = GDAL.load()
    try:
        return moved(shapes, lambda points: gdal.to_pixels(place, points, crs))
    except Exception as error:  # PROJ's errors have no public base
        raise InputError(
            f"its coordinates cannot be laid on the picture as {crs} ({error}), so the two do not overlap in "
            "space; save it in degrees, longitude first"
        ) from error


def _bounds(shape: Shape) -> np.ndarray:
    return np.reshape([each.bounds() for each in shape.parts or [Polygon(shape.points)]], (-1, 2))


def _span_little(shapes: Sequence[Shape]) -> bool:
    return bool(0 < np.ptp(np.concatenate(list(map(_bounds, shapes))), axis=0).max() < FEWEST_PIXELS)


def _overlaps(shape: Shape, size: tuple[int, ...]) -> bool:
    corners = _bounds(shape)
    return bool(
        np.isfinite(corners).all() and (corners.max(0) >= 0).all() and (corners.min(0) <= size[::-1]).all()
    )
