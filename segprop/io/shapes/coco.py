"""COCO's JSON: one file for many photos, with numbered classes."""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

from segprop.io.classes import is_background
from segprop.io.shapes.areas import Runs
from segprop.io.shapes.polygons import outline_or_box
from segprop.io.shapes.shapes import (
    Shape,
    ShapeList,
    as_name,
    as_points,
    as_size,
    box_between,
    reading,
    turned,
)

LARGEST_ID = 2**31 - 2


def read_coco(blank: ShapeList, document: dict[str, Any]) -> list[ShapeList]:
    with reading("its list of categories"):
        ids, names = _classes(document["categories"])
    with reading("its list of images"):
        images = [image for image in document["images"] if "file_name" in image]
        uses = Counter(str(image.get("id")) for image in images)
    records: dict[str, list[Any]] = {key: [] for key in uses}
    strays: list[Any] = []
    for record in document["annotations"]:
        records.get(str(record.get("image_id")) if isinstance(record, dict) else "", strays).append(record)
    if strays:
        warnings.warn(
            f"{blank.path}: left out {len(strays):,} annotation(s) of no listed image", stacklevel=2
        )

    def read(image: dict[str, Any]) -> dict[str, Any]:
        if uses[key := str(image["id"])] > 1:
            raise ValueError(f"several images have the id {key}")
        size = as_size(image.get("height"), image.get("width"))
        return {"size": size, "shapes": tuple(_shape(record, ids) for record in records[key])}

    return [
        replace(blank, photo=str(image["file_name"]), names=names).filled(read, image) for image in images
    ]


def _classes(categories: list[dict[str, Any]]) -> tuple[dict[int, int], dict[int, str]]:
    """Our id for each of the file's, and our ids' names. They are its own, unless it counts from 0."""
    names = {int(each["id"]): as_name(each["name"]) if each.get("name") else "" for each in categories}
    if len(names) < len(categories) or not all(0 <= key <= LARGEST_ID for key in names):
        raise ValueError("each needs an id of its own, from 0")
    parents = {each.get("supercategory") for each in categories if int(each["id"])}
    # Roboflow gives 0 to a heading above the real classes.
    shift = int(0 in names and not is_background(names[0]) and names[0] not in parents)
    ids = {key: key + shift for key in names}
    return ids, {ids[key]: name for key, name in names.items() if ids[key] or name not in parents}


def _shape(record: dict[str, Any], ids: dict[int, int]) -> Shape:
    with reading(f"annotation {record.get('id', 'without an id')}"):
        if (category := int(record["category_id"])) not in ids:
            raise ValueError(f"no category has the id {category}")
        shape, cvat = _area(ids[category], record.get("segmentation")), record.get("attributes")
        cvat = cvat if isinstance(cvat, dict) else {}
        if shape is None:
            x, y, width, height = as_points(record["bbox"], 2, 2)
            shape = box_between(ids[category], x, y, x + width, y + height)
        if shape.kind == "box":
            return turned(shape, float(cvat.get("rotation") or 0))
        # CVAT, which adds attributes such as "occluded", says iscrowd of whatever it stores as runs.
        is_brushed = "occluded" in cvat and isinstance(shape.parts[0], Runs) and not cvat.get("is_crowd")
        return replace(shape, kind="crowd") if int(record.get("iscrowd") or 0) and not is_brushed else shape


def _area(class_id: int, segmentation: Any) -> Shape | None:
    if not segmentation:
        return None
    if isinstance(segmentation, dict):
        (height, width), counts = map(int, segmentation["size"]), segmentation["counts"]
        runs = Runs((height, width), counts if isinstance(counts, str) else tuple(map(int, counts)))
        return Shape("outline", class_id, parts=(runs,))
    lists = segmentation if isinstance(segmentation[0], list) else [segmentation]
    polygons = [as_points(each, 3) for each in lists if len(each) > 4]  # fewer points enclose nothing
    return outline_or_box(class_id, polygons) if polygons else None
