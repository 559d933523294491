"""An earlier mask is the answer so far. Only where it has none is there anything to solve."""

from dataclasses import replace

import numpy as np
import scipy

from segprop.core.annotations import Annotations
from segprop.core.arrays.matrices import by_rows
from segprop.core.arrays.resample import resample_nearest
from segprop.core.evidence import Evidence
from segprop.core.image import Image
from segprop.core.markers import Markers
from segprop.features.grid import WORKING_PIXELS, Grid
from segprop.features.picture import Picture
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.probabilities import ProbabilityMap, ProbabilityTable
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage

SAMPLES_ALONG = 128  # the longest side, where a mask is turned into markers
TRUST = np.float32(8)  # the logarithm of the odds for the mask's own class
TIE = np.array([0.51, 0.49], np.float32)  # where the picture speaks for another
MOST_SCORES = 8_000_000


def from_mask(prepared: PreparedImage, annotations: Annotations, options: Options) -> ProbabilityMap:
    """Outlines, which are laid later, start from the bare background."""
    if (numbers := annotations.mask) is None:
        assert annotations.background is not None
        column = annotations.column(annotations.background)
        return ProbabilityMap.all_one(prepared.image.shape, column, len(annotations.ids))
    if not numbers.min():
        numbers = np.where(numbers > 0, numbers, _filling(numbers, prepared, options))
    return ProbabilityMap.certain(numbers, len(annotations.ids))


def weigh_mask(
    image: Image, mask: ProbabilityMap, markers: Markers, method: Method, channels: tuple[int, ...] | None
) -> ProbabilityMap:
    """The same labels, as sure as the picture bears them out: the mask is the scores of one more solve."""
    picture, count = Picture(image.channels(channels), spacing=image.spacing), mask.class_count
    if count < 2:
        return mask
    columns = mask.numbers() - 1
    cells = Grid.fit(picture.shape, picture.spacing, min(MOST_SCORES // count, WORKING_PIXELS)).shape
    scores = TRUST * (resample_nearest(columns, cells)[..., None] == np.arange(count))
    solved = build_engine("superpixels", picture).solve(Evidence(np.arange(count), markers, scores), method)
    rivals = solved.spread(solved.table.winners)
    disputed = rivals != columns
    pairs, rows = np.unique(columns[disputed].astype(int) * count + rivals[disputed], return_inverse=True)
    ties = by_rows(np.tile(TIE, (len(pairs), 1)), np.transpose(np.divmod(pairs, count)), count)
    solved.rows[disputed] = len(solved.table.winners) + rows
    tied = ProbabilityTable(ties, (pairs // count).astype(np.uint16))
    return replace(solved, table=ProbabilityTable.join([solved.table, tied]))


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
