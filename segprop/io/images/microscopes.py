"""What the formats of microscopes have in common."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.limits import check_size
from segprop.io.images.raster import Raster, Times
from segprop.io.images.scans import as_scan

SPACE = "ZYX"
CHANNELS = "CSλΛ"  # S for red, green and blue; Leica has wavelengths too


def space_of(sizes: Mapping[str, int]) -> tuple[int, ...]:
    return tuple(sizes.get(axis, 1) for axis in SPACE if axis != "Z" or sizes.get(axis, 1) > 1)


def check_sizes(sizes: Mapping[str, int]) -> None:
    """Of one time point of one series, by the letters of its axes."""
    if others := [axis for axis, side in sizes.items() if side > 1 and axis[0] not in SPACE + CHANNELS]:
        raise InputError(
            f"it has {sizes[others[0]]} pictures along its axis {others[0]}; export it as one stack"
        )
    check_size(space_of(sizes), math.prod(side for axis, side in sizes.items() if axis not in SPACE))


def as_picture(
    pixels: np.ndarray, sizes: Mapping[str, int], metres: Mapping[str, float], times: Times
) -> Raster:
    """`sizes` is in the order of the pixels' axes. `metres` has a pixel's sides, as far as they are known."""
    sizes = dict(sizes) | {axis: 1 for axis in SPACE if axis not in sizes}
    # A section down through the sample, as in an XZ scan, is a flat picture whose rows are its depths.
    space = "YZX" if sizes["Y"] == 1 < sizes["Z"] else "XZY" if sizes["X"] == 1 < sizes["Z"] else SPACE
    places = [list(sizes).index(axis) for axis in space]
    voxels = np.moveaxis(pixels.reshape(list(sizes.values())), places, range(3))
    steps = [float(f"{1e6 * abs(metres.get(axis, 0)):.9g}") for axis in space]
    calibration = Calibration.of(steps, "µm") or Calibration.of(steps[1:], "µm")
    raster = as_scan(voxels.reshape(*voxels.shape[:3], -1), calibration)
    return replace(raster, times=times if times.count > 1 else None)
