"""A result as the mask that a live drawing's next marks correct."""

from segprop.io.extras import SavedMask
from segprop.segmentation.result import Result


def as_saved(result: Result) -> SavedMask:
    return SavedMask(result.labels, result.annotations.mask_objects, result.history)
