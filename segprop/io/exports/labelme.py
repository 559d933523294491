"""LabelMe JSON to edit further: a polygon for each part, and a group for each object."""

import base64
import json
from collections.abc import Iterable, Mapping

import numpy as np

from segprop.io.exports.shapes import Instance, class_name, without_crowds

VERSION = "5.5.0"  # of LabelMe, whose layout this is
NUDGE = 0.25  # pixels: too little to change what is drawn


def encode_labelme(
    shapes: Iterable[Instance], names: Mapping[int, str], size: tuple[int, ...], photo_name: str, photo: bytes
) -> bytes:
    """It holds the photo, so it opens wherever it is moved."""
    from segprop.io.exports.polygons import few_points  # slow to import

    polygons = [
        {
            "label": class_name(each.class_id, names),
            "points": _points(np.add(ring, (each.left, each.top))),
            "group_id": each.number,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
        }
        for each in without_crowds(shapes)
        for ring in few_points(each.mask)
    ]
    image = {"imagePath": photo_name, "imageData": base64.b64encode(photo).decode()}
    sides = {"imageHeight": size[0], "imageWidth": size[1]}
    return json.dumps({"version": VERSION, "flags": {}, "shapes": polygons} | image | sides).encode()


def _points(ring: np.ndarray) -> list[list[float]]:
    """At least three, and none but the first in its place, which the editor would take for the end."""
    points = ring[np.arange(max(len(ring), 3)) % len(ring)].astype(float)
    points[1:][(points[1:] == points[0]).all(axis=1)] += NUDGE
    return points.tolist()
