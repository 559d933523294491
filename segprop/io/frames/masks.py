"""Whole masks of some of a clip's frames."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import scipy

from segprop.core.annotations import OBJECT, Annotations
from segprop.core.arguments import ImageLike, file_of
from segprop.core.errors import blaming
from segprop.core.image import Image
from segprop.io.classes import KnownClasses
from segprop.io.codings import is_thin
from segprop.io.frames.clip import Clip
from segprop.io.whole_masks import add_mask, settle_reading

Masks: TypeAlias = "Mapping[int, ImageLike | Annotations]"

SIDE = 640  # at most, of the copy on which strokes are told from a mask
REACHES = 1, 3, 6  # pixels: an outline, a gap, and what lies beside it
ON_EDGE = 1.2  # a contrast; the strokes of the benchmarks reach 1.1


def read_masks(
    clip: Clip, masks: Masks, classes: Annotations, holds: str, known: KnownClasses | None
) -> Iterator[tuple[int, Annotations]]:
    """All in one way, beside the `classes` of the other marks. Each comes with only those that it shows."""
    indices = sorted(masks)
    holds, background = settle_reading(
        lambda: ((f"frame {index}", clip.photo(index), classes, masks[index]) for index in indices), holds
    )
    for index in indices:
        photo = clip.photo(index)
        with blaming(None if file_of(masks[index]) else f"frame {index}"):
            whole = add_mask(classes, masks[index], photo, holds, background, known)
        assert whole.mask is not None
        numbers = Annotations.from_ids(whole.mask)
        ids = [whole.ids[number - 1] for number in numbers.ids]
        own = replace(
            Annotations.blank(photo.shape),
            ids=ids,
            colours=[whole.palette[each] for each in ids],
            names=whole.names,
            background=whole.background if whole.background in ids else None,
            mask=numbers.marks,
            mask_objects=whole.mask_objects if OBJECT in ids else None,
        )
        yield index, own


def is_a_mask(strokes: Annotations, photo: Image) -> bool:
    """Whether every class is filled up to the picture's own edges, and leaves a wide ground unmarked."""
    if len(photo.shape) != 2:
        return False
    few = (np.s_[:: -(-max(photo.shape) // SIDE)],) * 2
    marks, rgb = strokes.marks[few], photo.rgb[few].astype(np.float32)
    if marks.all() or min(marks.shape) < 2 or is_thin(marks == 0):
        return False
    slopes = np.sqrt(np.square(np.gradient(rgb, axis=(0, 1))).sum(axis=(0, -1)))
    return all(_contrast(marks == strokes.number(each), slopes) > ON_EDGE for each in strokes.ids)


def _contrast(area: np.ndarray, slopes: np.ndarray) -> float:
    """The mean slope along its outline, over that a little way to either side."""
    outline, near, far = (
        scipy.ndimage.morphological_gradient(area.view(np.uint8), 2 * reach + 1) > 0 for reach in REACHES
    )
    beside = far & ~near
    return float(slopes[outline].mean() / (slopes[beside].mean() + 1)) if beside.any() else 0
