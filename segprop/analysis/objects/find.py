"""From a mask of classes to objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import scipy

from segprop.analysis.objects.usual import Usual
from segprop.core.objects import Object, Objects

if TYPE_CHECKING:
    from segprop.analysis.objects.split import Pieces

# By default a speck is both tiny and far smaller than its fellows, so a field of dots keeps them all.
SPECK_PIXELS = 40
SPECK_SHARE = 0.15
TYPICAL_QUANTILE = 0.75  # above the median, since specks may be half of all pieces


@dataclass(frozen=True)
class Parting:
    """What decides how objects are parted, besides the picture and its classes."""

    spacing: Sequence[float] | None = None
    channels: Sequence[int] | None = None
    """Those that decide the mask, counted from 1."""
    adjustments: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """What a model learnt of each class's borders."""
    class_count: int = 2
    usual: Mapping[int, Usual] = field(default_factory=dict)
    """By class, where what is parted is only a tile of the picture."""

    def split(
        self, mask: np.ndarray, class_id: int, pixels: np.ndarray | None, classes: np.ndarray | None
    ) -> "Pieces":
        from segprop.analysis.objects.split import split  # slow to import

        if pixels is not None and self.channels:
            pixels = pixels[..., np.subtract(self.channels, 1)]
        classes = classes if self.class_count > 2 else None
        return split(
            mask, pixels, self.spacing, self.adjustments.get(class_id, ()), classes, self.usual.get(class_id)
        )


def find_objects(
    mask: np.ndarray,
    class_id: int = 1,
    parting: Parting = Parting(),
    min_size: int | None = None,
    given: Iterable[Object] = (),
    pixels: np.ndarray | None = None,
    classes: np.ndarray | None = None,
) -> Objects:
    """The objects in one class's `mask`, besides those that are `given`. `min_size` counts pixels."""
    if known := [each for each in given if each.class_id == class_id]:
        mask = mask & (Objects(mask.shape, tuple(known)).numbers([1] * len(known)) == 0)
    pieces = parting.split(mask, class_id, pixels, classes).numbers
    boxes = enumerate(scipy.ndimage.find_objects(pieces), 1)
    found = [Object(class_id, box, pieces[box] == number) for number, box in boxes if box]
    sizes = np.array([np.count_nonzero(each.mask) for each in (*found, *known)])
    return Objects(mask.shape, tuple(compress(found, are_kept(sizes, min_size))))


def are_kept(sizes: np.ndarray, min_size: float | None) -> np.ndarray:
    """Which of one class's objects are no specks."""
    if min_size is None and sizes.size:
        min_size = min(SPECK_PIXELS, SPECK_SHARE * float(np.quantile(sizes, TYPICAL_QUANTILE)))
    return sizes >= (min_size or 0)
