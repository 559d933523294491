"""An earlier mask is the answer so far. Only where it has none is there anything to solve."""

import numpy as np
import scipy

from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage

SAMPLES_ALONG = 128  # the longest side, where a mask is turned into markers


def from_mask(prepared: PreparedImage, annotations: Annotations, options: Options) -> ProbabilityMap:
    """Outlines, which are laid later, start from the bare background."""
    if (numbers := annotations.mask) is None:
        assert annotations.background is not None
        column = annotations.column(annotations.background)
        return ProbabilityMap.all_one(prepared.image.shape, column, len(annotations.ids))
    if not numbers.min():
        numbers = np.where(numbers > 0, numbers, _filling(numbers, prepared, options))
    return ProbabilityMap.certain(numbers, len(annotations.ids))


def as_dots(numbers: np.ndarray) -> np.ndarray:
    """A mask as strokes: a grid of dots, clear of the outlines where its class leaves room."""
    grid = (np.s_[:: max(1, max(numbers.shape) // SAMPLES_ALONG)],) * numbers.ndim
    coarse, dots = numbers[grid], np.zeros_like(numbers)
    inner = scipy.ndimage.minimum_filter(coarse, 3) == scipy.ndimage.maximum_filter(coarse, 3)
    dots[grid] = coarse * (inner | ~np.isin(coarse, coarse[inner]))
    return dots


def _filling(numbers: np.ndarray, prepared: PreparedImage, options: Options) -> np.ndarray:
    """What the mask's classes spread to. Pixels without data need no solve, and take the commonest."""
    strokes, missing = Annotations.from_ids(as_dots(numbers)), prepared.image.missing
    if len(strokes.ids) < 2 or (missing is not None and (numbers.astype(bool) | missing).all()):
        return np.array(strokes.ids[np.argmax(strokes.counts)] if strokes.ids else 1, numbers.dtype)
    solved = prepared.engine("superpixels", options).solve(Evidence.of(strokes), options.method)
    return solved.spread(strokes.classes.astype(numbers.dtype)[solved.table.winners])
