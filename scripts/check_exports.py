"""Redraw exported objects with each format's own reader: python scripts/check_exports.py

Needs SEGPROP_DATA, and pycocotools, labelme, supervision and ultralytics, which are best kept in an
environment of their own. The objects are the true ones of `objects`, and the nuclei of a few pictures.
"""

import os
import tempfile
from collections import defaultdict
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import supervision
from labelme import LabelFile
from labelme.utils import shape_to_mask
from PIL import Image
from pycocotools.coco import COCO
from scipy import ndimage
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.utils import check_det_dataset, polygon2mask

from segprop.io.exports import yolo
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.exports.labelme import encode_labelme
from segprop.io.exports.shapes import Instance

DATA = Path(os.environ["SEGPROP_DATA"])
TARGET = 0.98


def true_objects():
    for path in sorted((DATA / "objects/truth").glob("*.png")):
        yield "objects", np.uint8(np.asarray(Image.open(path)) == 1)
    for path in sorted(DATA.glob("**/nuclei/*/objects/*.png"))[::6]:
        yield "nuclei", np.asarray(Image.open(path))


def write(folder, numbers):
    boxes = enumerate(ndimage.find_objects(numbers), 1)
    shapes = [
        Instance(1, box[1].start, box[0].start, numbers[box] == at, number=at) for at, box in boxes if box
    ]
    size, photo = numbers.shape, folder / "images/a.png"
    for name in ("images", "labels"):
        (folder / name).mkdir()
    Image.new("RGB", size[::-1]).save(photo)
    (folder / "labels/a.txt").write_bytes(yolo.encode_labels(shapes, size))
    (folder / "data.yaml").write_bytes(yolo.encode_data([1], {}))
    (folder / "a.json").write_bytes(encode_labelme(shapes, {}, size, photo.name, photo.read_bytes()))
    for name, polygons in (("runs", False), ("polygons", True)):
        pieces = encode_instances([Annotated(photo.name, size, shapes)], [1], {}, polygons)
        (folder / f"{name}.json").write_bytes(b"".join(pieces))


def read_coco(path):
    with redirect_stdout(None):
        coco = COCO(path)
    return map(coco.annToMask, coco.dataset["annotations"])


def read_labelme(folder, size):
    groups = defaultdict(bool)
    for shape in LabelFile(str(folder / "a.json")).shapes:
        groups[shape["group_id"]] |= shape_to_mask(size, shape["points"], shape["shape_type"])
    return groups.values()


def read_ultralytics(folder, size):
    """As its trainer does, resampling included, but at the photo's own size."""
    data = check_det_dataset(folder / "data.yaml", autodownload=False)
    dataset = YOLODataset(data["train"], data=data, task="segment", augment=False)
    segments = dataset.get_image_and_label(0)["instances"].segments
    return (polygon2mask(size, [(points * size[::-1]).ravel()]) for points in segments)


def read_supervision(folder, size):
    paths = (str(folder / name) for name in ("images", "labels", "data.yaml"))
    return supervision.DetectionDataset.from_yolo(*paths, force_masks=True)[0][2].mask


READERS = {
    "COCO run lengths, pycocotools": lambda folder, size: read_coco(folder / "runs.json"),
    "COCO polygons, pycocotools": lambda folder, size: read_coco(folder / "polygons.json"),
    "LabelMe": read_labelme,
    "YOLO, Ultralytics": read_ultralytics,
    "YOLO, supervision": read_supervision,
}


def main():
    scores = defaultdict(list)
    for source, numbers in true_objects():
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), numbers)
            for name, read in READERS.items():
                for number, mask in zip(
                    np.unique(numbers)[1:], read(Path(folder), numbers.shape), strict=True
                ):
                    true, drawn = numbers == number, np.asarray(mask) > 0
                    scores[source, name].append((true & drawn).sum() / (true | drawn).sum())
    for (source, name), own in scores.items():
        below = sum(each < TARGET for each in own)
        ious = f"mean {np.mean(own):.4f}  worst {min(own):.4f}"
        print(f"{source:8}{name:31}{ious}  {below} of {len(own)} under {TARGET}")


if __name__ == "__main__":
    main()
