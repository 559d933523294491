"""GeoJSON: RFC 7946's degrees on a picture with a place on the map, and else pixels, as in QuPath."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from segprop.io.classes import BACKGROUND
from segprop.io.shapes.areas import Polygon
from segprop.io.shapes.intent import as_intended
from segprop.io.shapes.polygons import moved
from segprop.io.shapes.shapes import UNNAMED, Points, Shape, ShapeList, as_name, as_points, reading

DEGREES = "EPSG:4326"
QUPATH = ("annotation", "detection", "cell", "tile", "tmaCore", "tma_core")  # its types of object
QUPATHS_OWN = {"Ignore*": BACKGROUND, "Region*": None}  # classes
USUAL_SIDE, LEAST_SIDE = 1024, 16  # pixels that a drawing spans


def read_geojson_file(blank: ShapeList) -> list[ShapeList]:
    with reading("its JSON"):
        return read_geojson(blank, json.loads(blank.path.read_bytes()))


def read_geojson(blank: ShapeList, document: Any) -> list[ShapeList]:
    document = {"features": document} if isinstance(document, list) else document  # QuPath's plain form
    features = document.get("features", [document])
    properties = [each.get("properties") or {} for each in features]
    is_qupath = any(map(_is_qupaths, properties))
    has_cells = any(each.get("objectType") in ("detection", "cell") for each in properties)
    shapes: list[Shape] = []
    for number, (feature, own) in enumerate(zip(features, properties, strict=True), 1):
        with reading(f"feature {number}"):
            label = _class_of(own)
            if label is None and not is_qupath and any(properties):
                raise KeyError("class")
            if label is None and has_cells and own.get("objectType") == "annotation":
                continue  # the region in which they were sought
            if label := QUPATHS_OWN.get(label or "", label or UNNAMED):
                shapes += _shapes(label, feature.get("geometry", feature))
    # The specification of 2008 let a file name its projection, and QGIS still does.
    crs = (document.get("crs") or {}).get("properties", {}).get("name") or (None if is_qupath else DEGREES)
    return [replace(blank, shapes=_as_intended(shapes), crs=crs, may_overhang=True)]


def _is_qupaths(properties: dict[str, Any]) -> bool:
    """By the values, since a map's layer may have fields of the same names."""
    kind = properties.get("objectType", properties.get("object_type"))
    return kind in QUPATH or isinstance(properties.get("classification"), dict)


def _class_of(properties: dict[str, Any]) -> str | None:
    label = next((value for key, value in properties.items() if key.casefold() == "class"), None)
    if label is None and isinstance(label := properties.get("classification"), dict):
        label = label.get("name") or ": ".join(label["names"])
    return None if label is None else as_name(int(label) if isinstance(label, float) else label)


def _shapes(label: str, geometry: dict[str, Any] | None) -> Iterator[Shape]:
    if geometry is None or geometry.get("coordinates") == []:
        return
    if geometry["type"] == "GeometryCollection":
        yield from (shape for each in geometry["geometries"] for shape in _shapes(label, each))
        return
    kind = geometry["type"].removeprefix("Multi")
    parts = [geometry["coordinates"]] if kind == geometry["type"] else geometry["coordinates"]
    if kind == "Point":
        yield from (Shape("click", label, _points([each], 1)) for each in parts)
    elif kind == "LineString":
        yield from (Shape("line", label, _points(each, 1)) for each in parts)
    elif kind == "Polygon":
        rings = ([_points(ring, 3) for ring in each] for each in parts)
        yield Shape("outline", label, parts=tuple(Polygon(outer, tuple(holes)) for outer, *holes in rings))
    else:
        raise ValueError(f"{kind!r} is no geometry")


def _points(positions: list[list[float]], least: int) -> Points:
    return as_points((value for x, y, *_ in positions for value in (x, y)), least)


def _as_intended(shapes: list[Shape]) -> tuple[Shape, ...]:
    """That goes by pixels, so degrees are enlarged for it, by a power of 2 that loses nothing."""
    rings = [part.points for each in shapes for part in each.parts if isinstance(part, Polygon)]
    if not rings:
        return tuple(shapes)
    side = np.ptp(np.concatenate([*rings, *(each.points for each in shapes)]).reshape(-1, 2), axis=0).max()
    scale = 2.0 ** math.ceil(math.log2(USUAL_SIDE / side)) if 0 < side < LEAST_SIDE else 1.0
    enlarged = as_intended(moved(shapes, lambda points: points * scale), points_are_marks=True)
    return tuple(moved(enlarged, lambda points: points / scale))
