"""Nikon's ND2, through the nd2 package."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from nd2 import ND2File

from segprop.core.errors import InputError
from segprop.io.images.microscopes import as_picture, check_sizes, space_of
from segprop.io.images.raster import Raster, Selection, Times
from segprop.io.images.series import Series, choose_series, choose_time


def read(path: Path, selection: Selection) -> Raster:
    """Each position of the stage is a series. A colour camera stores blue first."""
    with ND2File(path) as file:
        sizes = dict(file.sizes)
        count = sizes.pop("P", 1)
        loops: list[Any] = [each for each in file.experiment if each.type == "XYPosLoop"]
        names = [point.name or "" for each in loops for point in each.parameters.points]
        found = [Series(name, space_of(sizes)) for name in (names if len(names) == count else [""] * count)]
        index = choose_series(found, selection.series)
        numbers = _frame_numbers(file, index)
        time = choose_time(len(numbers), selection.time)
        sizes.pop("T", 1)
        check_sizes(sizes)
        pixels = np.stack([file.read_frame(number) for number in numbers[time]])
        seconds = _seconds(file, numbers[:, 0].tolist()) if len(numbers) > 1 and not time else ()
        return as_picture(
            pixels[..., ::-1] if file.is_rgb else pixels, sizes, _metres(file), Times(len(numbers), seconds)
        )


def _frame_numbers(file: Any, position: int) -> np.ndarray:
    """A row for each time point that was taken whole. The reader would make up black frames for the rest."""
    loops = {"P": 1, "T": 1} | {axis: side for axis, side in file.sizes.items() if axis not in "CYXS"}
    order = [axis for axis in loops if axis not in file.sizes] + [
        axis for axis in file.sizes if axis in loops
    ]
    planned, taken = math.prod(loops.values()), file.attributes.sequenceCount
    numbers = np.arange(planned).reshape([loops[axis] for axis in order])
    numbers = np.moveaxis(numbers, [order.index("P"), order.index("T")], [0, 1])[position].reshape(
        loops["T"], -1
    )
    if numbers[0].max() >= taken:
        raise InputError(f"it was stopped after {taken} of {planned} frames; export those")
    return numbers[numbers.max(axis=1) < taken]


def _seconds(file: Any, numbers: list[int]) -> list[float]:
    """As the clock had them, or else as they were planned."""
    stamps = {each.get("Index"): each.get("Time [s]", math.nan) for each in file.events()}
    if np.isfinite(seconds := [stamps.get(number, math.nan) for number in numbers]).all():
        return seconds
    periods = [each.parameters.periodMs / 1000 for each in file.experiment if each.type == "TimeLoop"]
    return [index * period for period in periods for index in range(len(numbers))]


def _metres(file: Any) -> dict[str, float]:
    """An axis that is not calibrated says that its step is 1 µm."""
    channels = None if file.is_legacy else file.metadata.channels
    if not channels:
        return {}
    steps = zip("XYZ", channels[0].volume.axesCalibration, channels[0].volume.axesCalibrated, strict=True)
    return {axis: step / 1e6 for axis, step, is_known in steps if is_known}
