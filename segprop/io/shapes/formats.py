"""The formats of shapes. A new one is a module with a reader, and a line in one of these tables."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from segprop.core.errors import InputError
from segprop.io.shapes.coco import read_coco
from segprop.io.shapes.geojson import read_geojson, read_geojson_file
from segprop.io.shapes.imagej import read_imagej
from segprop.io.shapes.labelme import read_labelme
from segprop.io.shapes.shapes import ShapeList, each_file, reading
from segprop.io.shapes.voc import read_voc
from segprop.io.shapes.yolo import read_yolo

JSON_FORMATS: dict[str, Callable[[ShapeList, Any], list[ShapeList]]] = {
    "shapes": read_labelme,
    "annotations": read_coco,
    "features": read_geojson,
}
"""By the key that only its documents have."""


def _read_json(blank: ShapeList) -> list[ShapeList]:
    with reading("its JSON"):
        document = json.loads(blank.path.read_bytes())
    for key, read in JSON_FORMATS.items():
        if isinstance(document, dict) and isinstance(document.get(key), list):
            return read(blank, document)
    raise InputError(
        "it is neither LabelMe's nor COCO's, nor a GeoJSON of features; export it as one of those"
    )


FORMATS: dict[str, Callable[[Sequence[ShapeList]], Iterable[ShapeList]]] = {
    ".json": each_file(_read_json),
    ".geojson": each_file(read_geojson_file),
    ".roi": each_file(read_imagej),
    ".zip": each_file(read_imagej),
    ".txt": read_yolo,
    ".xml": each_file(read_voc),
}
"""One for each of `SUFFIXES`. It fills a blank list for every file, and gives a list for every photo."""
