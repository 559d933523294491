"""Leica's LIF, through liffile."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from liffile import LifFile

from segprop.core.errors import InputError
from segprop.io.images.microscopes import SPACE, as_picture, check_sizes, space_of
from segprop.io.images.raster import Raster, Selection, Times
from segprop.io.images.series import Series, choose_series, choose_time

logging.getLogger("liffile").addHandler(logging.NullHandler())  # its errors reach the user as ours


def read(path: Path, selection: Selection) -> Raster:
    """Each image of the project is a series."""
    with LifFile(path) as file:
        found = [Series(each.name, space_of(each.sizes)) for each in file.images]
        image = file.images[choose_series(found, selection.series)]
        if (tiles := image.sizes.get("M", 1)) > 1:
            raise InputError(
                f"its {tiles} tiles are not merged; use Mosaic Merge in LAS X, and choose that series"
            )
        sizes = dict(image.sizes)
        time = choose_time(count := sizes.pop("T", 1), selection.time)
        check_sizes(sizes)
        # Frames are read as if nothing lay between their rows, and none were missing.
        if count > 1 and "T" not in image.frames.frame_dims and image.nbytes == image.memory_block.size:
            frames = image.frames(T=time)
            pixels, sizes = frames.asarray(), frames.sizes
        else:
            pixels = image.asarray().take(time, image.dims.index("T")) if count > 1 else image.asarray()
        metres = {axis: own[1] - own[0] for axis, own in image.coords.items() if axis in SPACE}
        return as_picture(pixels, sizes, metres, Times(count, _seconds(image, count) if count > 1 else ()))


def _seconds(image: Any, count: int) -> list[float]:
    """Each plane has a stamp. The axis itself gives only even steps."""
    stamps = image.timestamps
    if stamps is None or not len(stamps) or len(stamps) % count or image.dims[0] != "T":
        return list(image.coords.get("T", ()))
    return list((stamps[:: len(stamps) // count] - stamps[0]) / np.timedelta64(1, "s"))
