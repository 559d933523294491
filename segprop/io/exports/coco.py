"""COCO JSON, with an annotation for each object or for each class."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from segprop.io.exports.shapes import Instance, class_name


@dataclass(frozen=True)
class Annotated:
    file_name: str
    size: Sequence[int]
    shapes: Iterable[Instance]
    """They are read once, when their turn comes."""

    @classmethod
    def by_class(cls, file_name: str, labels: np.ndarray, class_ids: Collection[int] = ()) -> "Annotated":
        """Pixels of 0 have no data, unless 0 is among `class_ids`."""
        found = (each for each in np.unique(labels).tolist() if each or each in class_ids)
        return cls(file_name, labels.shape, (Instance(each, 0, 0, labels == each) for each in found))


def encode_instances(
    photos: Iterable[Annotated],
    class_ids: Iterable[int],
    names: Mapping[int, str],
    polygons: bool = False,
    tracked: bool = False,
) -> Iterator[bytes]:
    """In pieces, of one annotation at most. The categories are `class_ids`, and any others that are used."""
    images: list[dict[str, Any]] = []
    used, count = set(class_ids), 0
    yield b'{"info": {}, "licenses": [], "annotations": ['
    for number, photo in enumerate(photos, 1):
        height, width = map(int, photo.size)
        images.append({"id": number, "file_name": photo.file_name, "height": height, "width": width})
        for shape in photo.shapes:
            count += 1
            used.add(shape.class_id)
            annotation: dict[str, Any] = {"id": count, "image_id": number, "category_id": shape.class_id}
            annotation |= {"iscrowd": int(shape.is_crowd)} | _describe(shape, height, width)
            if shape.number:  # an annotation's own id counts through all the photos
                annotation["object"] = shape.number
            if tracked:  # where CVAT looks for it
                annotation["attributes"] = {"track_id": shape.number}
            if polygons and not shape.is_crowd:  # COCO's crowds are always runs
                annotation |= {"segmentation": _polygons(shape)}
            yield b", " * (count > 1) + json.dumps(annotation).encode()
    categories = [{"id": class_id, "name": class_name(class_id, names)} for class_id in sorted(used)]
    yield b"], " + json.dumps({"images": images, "categories": categories}).removeprefix("{").encode()


def _describe(shape: Instance, height: int, width: int) -> dict[str, Any]:
    from pycocotools import mask as rle

    columns, rows = np.nonzero(np.diff(shape.mask.T, prepend=False, append=False))
    ends, uses = np.unique((columns + shape.left) * height + rows + shape.top, return_counts=True)
    # An end that is used twice is where a run goes on in the next column.
    counts = np.trim_zeros(np.diff(np.r_[0, ends[uses == 1], height * width]), "b")
    runs: Any = rle.frPyObjects({"size": [height, width], "counts": counts.tolist()}, height, width)
    return {
        "segmentation": runs | {"counts": runs["counts"].decode()},
        "area": int(rle.area(runs)),
        "bbox": rle.toBbox(runs).astype(int).tolist(),
    }


def _polygons(shape: Instance) -> list[list[float]]:
    from segprop.io.exports.polygons import around_pixels  # slow to import

    centre_of_first = shape.left + 0.5, shape.top + 0.5
    return [np.add(ring, centre_of_first).ravel().tolist() for ring in around_pixels(shape.mask)]
