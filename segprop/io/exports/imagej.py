"""A RoiSet.zip for ImageJ's ROI Manager, with a ROI for each object."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping

import numpy as np

from segprop.core.palette import Colour
from segprop.io.exports.shapes import Instance, without_crowds

MOVE, LINE, CLOSE = 0, 1, 4  # the steps of a Java path
MOST_POINTS = FARTHEST = 60_000  # a plain outline has 16 bits for each


def encode_rois(shapes: Iterable[Instance], names: Mapping[int, str], colours: Mapping[int, Colour]) -> bytes:
    """A ROI's name is its class. The ROI Manager lists it under its file's name, which adds its number."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for each in without_crowds(shapes):
            name = names.get(each.class_id) or str(each.class_id)
            plain = re.sub(r"[^\w ]", "_", name)
            entry = zipfile.ZipInfo(f"{plain}-{each.number}.roi")  # with no date, so that two runs agree
            archive.writestr(entry, _encode_roi(each, name, colours[each.class_id]), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _encode_roi(shape: Instance, name: str, colour: Colour) -> bytes:
    from roifile import ROI_TYPE, ImagejRoi

    from segprop.io.exports.polygons import along_edges  # slow to import

    rings = [ring for part in along_edges(shape.mask) for ring in part]
    right, bottom = shape.left + shape.mask.shape[1], shape.top + shape.mask.shape[0]
    roi = ImagejRoi(
        left=shape.left, top=shape.top, right=right, bottom=bottom, stroke_color=bytes((255, *colour))
    )
    roi.name = re.sub("[^\0-\uffff]", "?", name)  # roifile counts a letter as two bytes
    if len(rings) == 1 and len(rings[0]) < MOST_POINTS and max(right, bottom) < FARTHEST:
        roi.roitype, roi.integer_coordinates, roi.n_coordinates = ROI_TYPE.TRACED, rings[0], len(rings[0])
    else:  # ImageJ's composite, which has holes and parts
        steps = [
            np.c_[[MOVE, *[LINE] * (len(ring) - 1)], np.add(ring, (shape.left, shape.top))] for ring in rings
        ]
        path = np.concatenate([np.r_[each.ravel(), CLOSE] for each in steps]).astype(np.float32)
        roi.roitype, roi.multi_coordinates, roi.shape_roi_size = ROI_TYPE.RECT, path, len(path)
    return roi.tobytes()
