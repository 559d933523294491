"""What the formats of scans have in common."""

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from segprop.core.calibration import Calibration, convert
from segprop.core.errors import InputError
from segprop.io.images.raster import Raster

SLACK = 2**26  # bytes, for a header and its extensions


def as_scan(voxels: np.ndarray, calibration: Calibration | None) -> Raster:
    """From slices, rows, columns and channels. A single slice is a flat picture."""
    axes = "Z" * (len(voxels) > 1) + "YX" + "C" * (voxels.shape[-1] > 1)
    shape = [side for axis, side in zip("ZYXC", voxels.shape, strict=True) if axis in axes]
    pixels = np.ascontiguousarray(voxels.reshape(shape), voxels.dtype.newbyteorder("="))
    return Raster(pixels, axes, calibration=calibration, measured=True)


@contextmanager
def checked_gzip(path: Path, start: int, size: int) -> Iterator[gzip.GzipFile]:
    """The stream, which is then read to its end, where its sum is. Its voxels have `size` bytes."""
    with path.open("rb") as file:
        file.seek(start)
        with gzip.open(file) as stream:
            yield stream
            if stream.seek(most := 2 * size + SLACK) == most:
                raise InputError("it holds far more data than its header says; copy or export it again")


def scan_affine(calibration: Calibration | None) -> np.ndarray:
    """A picture that is no scan lies at the origin, with voxels of its own size."""
    if calibration and calibration.place and not calibration.place.is_map:
        return calibration.place.as_in_itk
    if calibration is None or calibration.unit == "inch":  # a mere DPI
        return np.eye(4)
    steps = [convert(step, calibration.unit, "mm") for step in calibration.steps]
    return np.diag([*(min(steps), *steps)[:-4:-1], 1.0])
