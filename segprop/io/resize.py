"""`--size N`: the whole picture is scaled to N×N. Nothing is cropped, so no stroke is cut off."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image

from segprop.core.annotations import Annotations, Click, Outline
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.limits import check_size
from segprop.core.turned import TurnedBox, corners_of

if TYPE_CHECKING:
    from segprop.io.truth import Truth


def resize_photo(photo: Image, size: int) -> Image:
    if len(photo.shape) != 2:
        raise InputError("--size scales flat pictures, not stacks; leave it out")
    with blaming(f"at --size {size}"):
        check_size((size, size), photo.pixels.shape[-1])
    channels = [
        PIL.Image.fromarray(channel.astype(np.float32)).resize((size, size), PIL.Image.Resampling.BILINEAR)
        for channel in np.moveaxis(photo.pixels, -1, 0)
    ]
    pixels = np.dstack([np.asarray(channel) for channel in channels])
    return replace(
        photo,
        pixels=pixels.round().astype(np.uint8) if photo.pixels.dtype == np.uint8 else pixels,
        spacing=None,
        alpha=None if photo.alpha is None else resize_labels(photo.alpha, (size, size)),
        calibration=photo.calibration and photo.calibration.resized(photo.shape, (size, size)),
        resized_from=photo.file_shape,
    )


def resize_scribbles(scribbles: Annotations, size: int) -> Annotations:
    from segprop.io.shapes.drawing import place_box  # slow to import

    marks = resize_labels(scribbles.marks, (size, size))
    # Sampling alone would step over a thin stroke, so every marked pixel also marks where it lands.
    where = np.nonzero(scribbles.marks)
    sides = scribbles.marks.shape
    landing = tuple((2 * index + 1) * size // (2 * side) for index, side in zip(where, sides, strict=True))
    marks[landing] = scribbles.marks[where]
    if len(np.unique(marks[marks > 0])) < np.count_nonzero(scribbles.counts):
        raise InputError(f"at --size {size} one class's strokes cover another's; choose a larger size")
    down, across = (size / side for side in sides)
    boxes = []
    for box in scribbles.boxes:
        corners = (corners_of(box) * (across, down))[:: 1 if isinstance(box, TurnedBox) else 2]
        boxes.append(place_box(tuple(corners.flat), marks.shape, box.class_id))
    clicks = [Click(int((x + 0.5) * across), int((y + 0.5) * down), own) for x, y, own in scribbles.clicks]
    outlines = [_resize_outline(each, sides, size) for each in scribbles.outlines]
    if not all(each.mask.any() for each in outlines):
        raise InputError(f"at --size {size} an outlined object vanishes; choose a larger size")
    mask, numbers = (
        None if each is None else resize_labels(each, marks.shape)
        for each in (scribbles.mask, scribbles.mask_objects)
    )
    return replace(
        scribbles,
        mask=mask,
        mask_objects=numbers,
        history=None,
        marks=marks,
        boxes=tuple(boxes),
        clicks=tuple(clicks),
        outlines=tuple(outlines),
    )


def _resize_outline(outline: Outline, sides: Sequence[int], size: int) -> Outline:
    box, picked = [], []
    for span, side in zip(outline.box, sides, strict=True):
        sources = _nearest(side, size)
        box.append(slice(*np.searchsorted(sources, [span.start, span.stop]).tolist()))
        picked.append(sources[box[-1]] - span.start)
    return replace(outline, box=tuple(box), mask=outline.mask[np.ix_(*picked)])


def resize_truth(truth: "Truth", size: int) -> "Truth":
    return replace(truth, segmentations=[resize_labels(each, (size, size)) for each in truth.segmentations])


def resize_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each pixel takes the nearest label."""
    sides = zip(labels.shape, shape, strict=True)
    return labels[np.ix_(*(_nearest(old, new) for old, new in sides))]


def _nearest(old: int, new: int) -> np.ndarray:
    return (2 * np.arange(new) + 1) * old // (2 * new)
