"""What is counted and measured in a finished picture, and in which unit."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from segprop.core.arrays.tiles import tiles
from segprop.core.calibration import Calibration, standard_unit
from segprop.core.image import Image
from segprop.core.objects import Objects, size_name
from segprop.io.tables import encode_csv

if TYPE_CHECKING:
    from segprop.analysis.objects.measure import Measurer

IDENTITY = ("picture", "object", "class", "name", "unit")
NO_UNITS = ("", "inch", "pixel", "pixels")  # a mere DPI says nothing of the subject's size
STRIP = 2**20  # pixels counted at a time, since counting widens each to eight bytes


@dataclass(frozen=True)
class Counting:
    """Which classes are split into objects."""

    class_ids: tuple[int, ...] = ()
    min_size: int | None = None
    skeletons: tuple[int, ...] = ()
    """Those of them that are also measured along their centre lines."""
    unparted: tuple[int, ...] = ()
    """Other classes, whose separate pieces are objects as they are."""


def scale_of(photo: Image) -> tuple[tuple[float, ...], str]:
    """A pixel's sides and their unit. A stack whose slices have no known depth is measured in pixels."""
    ndim, calibration = len(photo.shape), photo.calibration
    if calibration and len(calibration.steps) == ndim:
        if calibration.unit not in NO_UNITS:
            return calibration.steps, standard_unit(calibration.unit) or calibration.unit
        if photo.spacing and set(calibration.steps) != {1}:
            return calibration.steps, "unnamed"
    return (1.0,) * ndim, "px"


def _calibration(photo: Image) -> Calibration:
    """That of `scale_of`, with each row's own steps on a map whose scale changes with latitude."""
    steps, unit = scale_of(photo)
    return photo.calibration if photo.calibration and unit != "px" else Calibration(steps)


def measurer_of(photo: Image, shape: tuple[int, ...], counting: Counting) -> "Measurer":
    """`photo` may be any part of a picture of that shape."""
    from segprop.analysis.objects.measure import Measurer  # slow to import

    return Measurer(shape, photo.pixels.shape[-1], _calibration(photo), counting.skeletons)


def named_rows(
    rows: Iterable[dict[str, Any]], picture: str, names: Mapping[int, str], unit: str
) -> Iterator[dict[str, Any]]:
    return (row | {"picture": picture, "name": names.get(row["class"]), "unit": unit} for row in rows)


def encode_measurements(
    objects: Objects,
    photo: Image,
    picture: str,
    names: Mapping[int, str],
    counting: Counting,
) -> bytes:
    measurer = measurer_of(photo, photo.shape, counting)
    rows = named_rows(measurer.measure(objects, photo.values), picture, names, scale_of(photo)[1])
    return encode_csv([*IDENTITY, *measurer.columns], rows)


def class_totals(
    numbers: np.ndarray, class_ids: Sequence[int], photo: Image, objects: Objects
) -> dict[str, Any]:
    """Columns of results.csv. `numbers` counts the classes from 1, and is 0 where there is no data."""
    size, scale = size_name(numbers.ndim), _calibration(photo)
    areas, means = areas_and_means(numbers, len(class_ids), photo.values, scale)
    sizes = defaultdict(list)
    for each in objects:
        sizes[each.class_id].append((each.mask * _pixel_sizes(scale, each.box)).sum())
    totals: dict[str, Any] = {
        f"mean_{size}_{class_id}": math.fsum(own) / len(own) for class_id, own in sizes.items()
    }
    for class_id, area, own in zip(class_ids, areas, means, strict=True):
        totals |= {f"{size}_{class_id}": area, f"share_{class_id}": area / (sum(areas) or 1)}
        totals |= {
            f"mean_{at}_class_{class_id}": mean for at, mean in enumerate(own, 1) if not math.isnan(mean)
        }
    return {"unit": scale_of(photo)[1]} | totals


def _pixel_sizes(scale: Calibration, box: tuple[slice, ...]) -> Any:
    return scale.steps_at(*np.ogrid[box[-2:]]).prod(axis=-1) if scale.by_row else math.prod(scale.steps)


def areas_and_means(
    numbers: np.ndarray, count: int, pixels: np.ndarray, scale: Calibration
) -> tuple[list[float], list[list[float]]]:
    """By class. A channel's mean is that of its finite values."""
    areas, (valid, sums) = np.zeros(count + 1), np.zeros((2, pixels.shape[-1], count + 1))
    middle = math.prod(scale.steps)
    for tile in tiles(numbers.shape, STRIP, [0] * numbers.ndim):
        own = numbers[tile.core].ravel().astype(np.intp)
        sizes = np.bincount(own, minlength=count + 1)
        weights = np.broadcast_to(_pixel_sizes(scale, tile.core) / middle, numbers[tile.core].shape)
        areas += np.bincount(own, weights.ravel(), count + 1) if scale.by_row else sizes
        for channel, values in enumerate(pixels[tile.core].reshape(len(own), -1).T):
            counted = own * np.isfinite(values) if values.dtype.kind == "f" else own
            valid[channel] += sizes if counted is own else np.bincount(counted, minlength=count + 1)
            sums[channel, 1:] += np.bincount(counted, values, count + 1)[1:]
    return (areas[1:] * middle).tolist(), (sums / np.where(valid, valid, np.nan)).T[1:].tolist()
