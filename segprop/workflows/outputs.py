"""The files that one result can be saved as. A new one is a function and a line in `OUTPUTS`.

A function imports its own format, since a short run is mostly imports.
"""

import io
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import PIL.Image

from segprop.analysis.drawing.overlay import draw_overlay, draw_strokes, draw_uncertainty
from segprop.core.annotations import Annotations
from segprop.core.image import Image
from segprop.core.objects import Objects
from segprop.core.palette import Colour
from segprop.io.exports import yolo
from segprop.io.exports.photo import portable_photo, portable_suffix
from segprop.io.exports.shapes import Instance, encode_shapes
from segprop.io.images.formats import TIFF_SUFFIXES, stem_of
from segprop.io.masks import WRITERS, encode_array, encode_picture, format_suffix, natural_suffix
from segprop.io.resize import resize_labels
from segprop.segmentation.result import Result, encode_result
from segprop.workflows.instances import (
    gather_objects,
    object_classes,
    scaled_crowds,
    scaled_shapes,
    yields_objects,
)
from segprop.workflows.measuring import Counting, encode_measurements, scale_of

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", *TIFF_SUFFIXES)
ARRAY_SUFFIXES = (".tif", *(each for each in WRITERS if each != ".tif"))


@dataclass(frozen=True)
class Cutting:
    """What a cutout shows, and on what."""

    class_ids: tuple[int, ...] = ()
    """By default, the result's subject."""
    crop: bool = False
    background: Colour | None = None


@dataclass(frozen=True)
class Outputs:
    """A result, and what several of its outputs share."""

    result: Result
    cutting: Cutting = field(default_factory=Cutting)
    counting: Counting = field(default_factory=Counting)

    def encode(self, kind: str, suffix: str) -> bytes:
        return OUTPUTS[kind].encode(self, suffix)

    def files(self, paths: Mapping[str, Path]) -> dict[Path, bytes]:
        jobs = {kind: partial(self.encode, kind, format_suffix(path)) for kind, path in paths.items()}
        with ThreadPoolExecutor(1) as pool:
            # The others take turns, since they share work and some need much memory.
            beside = {kind: pool.submit(jobs.pop(kind)) for kind in jobs.keys() & {"mask"}}
            encoded = {kind: job() for kind, job in jobs.items()}
        encoded |= {kind: future.result() for kind, future in beside.items()}
        return {path: encoded[kind] for kind, path in paths.items()}

    @property
    def image(self) -> Image:
        return self.result.image

    @property
    def annotations(self) -> Annotations:
        return self.result.annotations

    @property
    def photo_name(self) -> str:
        return self.image.path.name if self.image.path else ""

    @property
    def axes(self) -> str:
        return "ZYX"[-len(self.image.shape) :]

    @cached_property
    def found(self) -> Objects:
        return gather_objects(self.result, self.counting)

    @cached_property
    def shapes(self) -> list[Instance]:
        """The objects, at the size of the photo's file."""
        size = self.image.file_shape
        return scaled_shapes(self.found, size) + scaled_crowds(self.annotations, size)

    @property
    def object_ids(self) -> list[int]:
        return object_classes(self.annotations, self.counting)

    @property
    def counts(self) -> dict[str, int]:
        counted = sorted({*self.counting.class_ids, *(each.class_id for each in self.found)})
        return {f"count_{class_id}": self.found.count(class_id) for class_id in counted}

    def overlay(self) -> np.ndarray:
        return draw_overlay(self.image.rgb, self.result.numbers, self.annotations, self.found)

    def picture(self, picture: np.ndarray, suffix: str) -> bytes:
        return encode_like(self.image, picture, suffix)


def encode_like(image: Image, picture: np.ndarray, suffix: str) -> bytes:
    """With the image's scale and colour profile."""
    if suffix.lower().endswith(ARRAY_SUFFIXES):
        axes = ("ZYX"[-len(image.shape) :] + "S")[: picture.ndim]
        return encode_array(picture, suffix, axes, image.calibration, image.profile)
    return encode_picture(picture, suffix, image.calibration, image.profile)


@dataclass(frozen=True)
class Output:
    encode: Callable[[Outputs, str], bytes]
    """From the suffix of the file."""
    suffixes: tuple[str, ...]
    """What its name may end in. The first is the default."""
    stack_suffixes: tuple[str, ...] = ()
    folder: str = ""
    """Within the output of `batch` or `track`. Their flag of this name asks for it."""
    objects_flag: str = ""
    """If it is made of objects alone, the flag that asks for it."""
    default_suffix: Callable[[Image, Annotations], str] | None = None
    """Where that depends on the inputs."""


def _mask(own: Outputs, suffix: str) -> bytes:
    return encode_result(own.result, suffix)


def _mask_suffix(image: Image, annotations: Annotations) -> str:
    return natural_suffix(max(annotations.ids), len(image.shape), image.calibration)


def _overlay(own: Outputs, suffix: str) -> bytes:
    return own.picture(own.overlay(), suffix)


def _uncertainty(own: Outputs, suffix: str) -> bytes:
    return own.picture(draw_uncertainty(own.result.uncertainty), suffix)


def _probabilities(own: Outputs, suffix: str) -> bytes:
    return encode_array(own.result.probabilities, suffix, own.axes + "C", own.image.calibration)


def _figure(own: Outputs, suffix: str) -> bytes:
    from segprop.analysis.drawing.side_by_side import encode_figure, side_by_side

    strokes = draw_strokes(own.image.rgb, own.annotations.marks, own.annotations.colours)
    panels = {"Photo": own.image.rgb, "Strokes": strokes, "Result": own.overlay()}
    return encode_figure(side_by_side(panels), suffix)


def _cutout(own: Outputs, suffix: str) -> bytes:
    cutting = own.cutting
    picture = own.result.cutout(cutting.class_ids or None, crop=cutting.crop, background=cutting.background)
    return own.picture(picture if suffix == ".png" else picture[..., :3], suffix)


def _objects(own: Outputs, suffix: str) -> bytes:
    return own.picture(own.found.numbers(), suffix)


def _objects_suffix(image: Image, annotations: Annotations) -> str:
    return natural_suffix(0, len(image.shape), image.calibration)


def _preview(own: Outputs, suffix: str) -> bytes:
    from segprop.analysis.drawing.thumbnail import encode_thumbnail

    thumbnail = encode_thumbnail(own.image, own.result.numbers, own.annotations, own.found)
    return encode_picture(PIL.Image.open(io.BytesIO(thumbnail)).convert("RGB"), suffix)


def _measurements(own: Outputs, suffix: str) -> bytes:
    picture = stem_of(own.image.path or Path())
    return encode_measurements(own.found, own.image, picture, own.annotations.names, own.counting)


def _coco(own: Outputs, suffix: str, polygons: bool = False) -> bytes:
    """It names the photo's file, so it has that file's size."""
    from segprop.io.exports.coco import Annotated, encode_instances

    size, names = own.image.file_shape, own.annotations.names
    if not yields_objects(own.annotations, own.counting):
        photo = Annotated.by_class(
            own.photo_name, resize_labels(own.result.labels, size), own.annotations.ids
        )
        return b"".join(encode_instances([photo], (), names))
    photo = Annotated(own.photo_name, size, own.shapes)
    return b"".join(encode_instances([photo], own.object_ids, names, polygons))


def _labelme(own: Outputs, suffix: str) -> bytes:
    from segprop.io.exports.labelme import encode_labelme

    size, photo = own.image.file_shape, portable_photo(own.image)
    return encode_labelme(own.shapes, own.annotations.names, size, own.photo_name, photo)


def _geojson(own: Outputs, suffix: str) -> bytes:
    from segprop.io.exports.geojson import encode_geojson

    place = own.image.place  # which --size has moved, so on a map the objects need no scaling
    shapes = scaled_shapes(own.found, own.image.shape) if place and place.is_map else own.shapes
    return encode_geojson(shapes, own.annotations.names, own.annotations.palette, place)


def _rois(own: Outputs, suffix: str) -> bytes:
    from segprop.io.exports.imagej import encode_rois

    return encode_rois(own.shapes, own.annotations.names, own.annotations.palette)


def _mesh(own: Outputs, suffix: str) -> bytes:
    from segprop.io.exports.mesh import encode_mesh

    (steps, unit), place = scale_of(own.image), own.image.place
    if place and place.is_stated and not place.is_map:  # 3D Slicer looks for the name of the space
        return encode_mesh(own.found, place.as_in_itk, f"segprop SPACE=LPS unit={unit}", suffix)
    return encode_mesh(own.found, np.diag([*steps[::-1], 1]), f"segprop unit={unit}", suffix)


def _yolo_image(own: Outputs, suffix: str) -> bytes:
    return portable_photo(own.image)


def _yolo_suffix(image: Image, annotations: Annotations) -> str:
    return portable_suffix(image.path or Path())


def _yolo_labels(own: Outputs, suffix: str) -> bytes:
    return yolo.encode_labels(own.shapes, own.image.file_shape)


def _yolo_data(own: Outputs, suffix: str) -> bytes:
    return yolo.encode_data(own.object_ids, own.annotations.names)


def _shapes(own: Outputs, suffix: str) -> bytes:
    return encode_shapes(own.shapes)


# The flag of `segment` that has a kind's name gives its path.
OUTPUTS = {
    "mask": Output(_mask, (), (), "masks", default_suffix=_mask_suffix),  # io/masks.py knows its formats
    "overlay": Output(_overlay, PICTURE_SUFFIXES, TIFF_SUFFIXES, "overlays"),
    "probabilities": Output(_probabilities, ARRAY_SUFFIXES, ARRAY_SUFFIXES),
    "uncertainty": Output(_uncertainty, (".png", ".jpg", ".jpeg", *ARRAY_SUFFIXES), ARRAY_SUFFIXES),
    "figure": Output(_figure, (".png", ".jpg", ".pdf", ".svg")),
    "cutout": Output(_cutout, (".png", ".jpg", ".jpeg"), (), "cutouts"),
    "coco": Output(_coco, (".json",)),
    "coco_polygons": Output(partial(_coco, polygons=True), (".json",), objects_flag="coco-polygons"),
    "labelme": Output(_labelme, (".json",), (), "labelme", "labelme"),
    "geojson": Output(_geojson, (".geojson", ".json"), (), "geojson", "geojson"),
    "rois": Output(_rois, (".zip",), (), "rois", "rois"),
    "mesh": Output(_mesh, (), (".stl", ".obj", ".ply"), objects_flag="mesh"),
    "yolo_image": Output(_yolo_image, (".png", ".jpg"), (), f"yolo/{yolo.IMAGES}", "yolo", _yolo_suffix),
    "yolo_labels": Output(_yolo_labels, (".txt",), (), f"yolo/{yolo.LABELS}", "yolo"),
    "yolo_data": Output(_yolo_data, (".yaml",), objects_flag="yolo"),
    "objects": Output(_objects, (".png", *ARRAY_SUFFIXES), ARRAY_SUFFIXES, "objects", "", _objects_suffix),
    "preview": Output(_preview, (".jpg",), (".jpg",), "previews"),
    "measurements": Output(_measurements, (".csv",), (".csv",), "measurements"),
    "shapes": Output(_shapes, (".jsonl",), (), "shapes", "coco-polygons"),
}
