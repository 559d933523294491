"""GeoJSON with a feature for each object: in degrees for a picture on a map, and else in QuPath's pixels."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from segprop.core.geometry import Place
from segprop.core.palette import Colour
from segprop.io.exports.shapes import Instance, without_crowds
from segprop.io.images.formats import GDAL

DECIMALS = 9  # of a degree, which is a tenth of a millimetre


def encode_geojson(
    shapes: Iterable[Instance], names: Mapping[int, str], colours: Mapping[int, Colour], place: Place | None
) -> bytes:
    from segprop.io.exports.polygons import along_edges  # slow to import

    objects = list(without_crowds(shapes))
    outlines = [
        [[np.add(ring, (each.left, each.top)) for ring in part] for part in along_edges(each.mask)]
        for each in objects
    ]
    rings = [ring for parts in outlines for part in parts for ring in part]
    on_map = place if place and place.is_map else None
    if on_map and rings:  # in one call, since each is slow to start
        points = GDAL.load().to_map(on_map, np.concatenate(rings)).round(DECIMALS)
        rings = np.split(points, np.cumsum([len(ring) for ring in rings])[:-1])
    placed, features = iter(rings), []
    for each, parts in zip(objects, outlines, strict=True):
        polygons = [[_wound(next(placed), is_hole=at > 0) for at in range(len(part))] for part in parts]
        name = names.get(each.class_id) or str(each.class_id)
        properties: dict[str, Any] = {"object": each.number, "class": name, "class_id": each.class_id}
        if not on_map:
            classification = {"name": name, "color": list(colours[each.class_id])}
            properties |= {"objectType": "annotation", "classification": classification}
        kind, coordinates = ("Polygon", polygons[0]) if len(polygons) == 1 else ("MultiPolygon", polygons)
        geometry = {"type": kind, "coordinates": coordinates}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _wound(ring: np.ndarray, is_hole: bool) -> list[list[float]]:
    """Closed, and anticlockwise unless it is a hole."""
    x, y = (ring - ring[0]).T
    is_anticlockwise = x @ np.roll(y, -1) > y @ np.roll(x, -1)
    return np.r_[ring, ring[:1]][:: -1 if is_anticlockwise == is_hole else 1].tolist()
