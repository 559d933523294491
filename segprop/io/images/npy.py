"""NumPy's own file."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np

from segprop.io.history import LONGEST_TEXT
from segprop.io.images.raster import Raster, Selection, from_array, with_axes, with_transparency


def read(path: Path, selection: Selection) -> Raster:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    mapped = from_array(array)
    notes = np.fromfile(path, np.uint8, LONGEST_TEXT, offset=array.offset + array.nbytes).tobytes()
    raster = with_axes(replace(mapped, pixels=np.array(array), notes=notes), selection.axes)
    return with_transparency(raster) if selection.is_image else raster


def encode(raster: Raster, suffix: str) -> bytes:
    np.save(buffer := io.BytesIO(), raster.pixels)
    return buffer.getvalue() + raster.notes  # NumPy reads no further than the array
