"""LabelMe's JSON: a file for each photo, with named shapes in pixels."""

import base64
import math
from dataclasses import replace
from typing import Any

from segprop.io.shapes.areas import Area, Bitmap, Circle, EdgedPolygon
from segprop.io.shapes.intent import as_intended
from segprop.io.shapes.shapes import Shape, ShapeList, as_name, as_points, as_size, box_around, reading

IGNORED = "__ignore__"


def read_labelme(blank: ShapeList, document: dict[str, Any]) -> list[ShapeList]:
    groups: dict[object, Shape] = {}
    for number, entry in enumerate(document["shapes"], 1):
        with reading(f"shape {number}"):
            if entry["label"] == IGNORED:
                continue
            shape, group = _shape(entry), entry.get("group_id")
            shape = replace(shape, number=group if type(group) is int and 0 < group < 2**31 else 0)
            key = (shape.label, group) if shape.parts and group is not None else number
            groups[key] = replace(shape, parts=groups[key].parts + shape.parts) if key in groups else shape
    size = as_size(document.get("imageHeight"), document.get("imageWidth"))
    return [replace(blank, shapes=as_intended(list(groups.values())), size=size)]


def _shape(entry: dict[str, Any]) -> Shape:
    label, values = as_name(entry["label"]), [value for x, y in entry["points"] for value in (x, y)]
    match kind := entry.get("shape_type") or "polygon":  # early versions had no other
        case "rectangle" | "oriented_rectangle" | "rotation":
            return box_around(label, as_points(values, 2))
        case "line" | "linestrip":
            return Shape("line", label, as_points(values, 1))
        case "point" | "points":
            return Shape("click", label, as_points(values, 1))
    return Shape("outline", label, parts=(_area(kind, values, entry),))


def _area(kind: str, values: list[Any], entry: dict[str, Any]) -> Area:
    if kind == "polygon":
        return EdgedPolygon(as_points(values, 3))
    if kind == "circle":
        x, y, rim_x, rim_y = as_points(values, 2, 2)
        return Circle(x, y, math.hypot(rim_x - x, rim_y - y))
    if kind == "mask":
        x0, y0, x1, y1 = map(int, as_points(values, 2, 2))
        return Bitmap((x0, y0, x1, y1), base64.b64decode(entry["mask"]))
    raise ValueError(f"{kind!r} is no shape that segprop knows")
