"""How a TIFF's pixels are arranged, and which of its pictures is meant. No pixel is read to tell."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.io.images.formats import GDAL
from segprop.io.images.geotiff import is_map
from segprop.io.images.series import Series, choose_series, is_companion, without_companions
from segprop.io.images.tiff_metadata import ome_pixels, read_calibration

PILES = ("generic", "uniform", "shaped")  # kinds of series whose file does not say what they are


@dataclass(frozen=True)
class TiffLayout:
    parts: list[Any]
    """One series of pages, or several series or pages to be stacked."""
    calibration: Calibration | None
    ome: dict[str, str]
    """The attributes of OME's Pixels element, if it has one."""
    no_data: float | None
    """A map's, which a file beside it may give."""

    @classmethod
    def of(cls, tiff: tifffile.TiffFile, axes: str | None, wanted: int | None = None) -> "TiffLayout":
        pictures = [each for each in tiff.series if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
        groups = _group(pictures or tiff.series[:1], None if wanted else axes)
        facts = [ome_pixels(tiff, tiff.series.index(group[0])) for group in groups]
        scales = [read_calibration(group[0].keyframe, own) for group, own in zip(groups, facts, strict=True)]
        steps = [
            1 / each.dpi[0] if own and each and each.dpi else None
            for each, own in zip(scales, facts, strict=True)
        ]
        found = [Series(_name(own[0]), _sides(own[0]), step) for own, step in zip(groups, steps, strict=True)]
        index = choose_series(found, wanted, without_companions(found))
        parts = _parts(groups[index], axes)
        page = parts[0].keyframe
        placed, no_data = (
            GDAL.load().locate(Path(tiff.filehandle.path), page) if is_map(page) else (None, None)
        )
        return cls(parts, placed or scales[index], facts[index], no_data)

    @property
    def stacked(self) -> bool:
        return len(self.parts) > 1

    @property
    def axes(self) -> str:
        """In tifffile's letters."""
        return "?" * self.stacked + self.parts[0].axes

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.parts),) * self.stacked + self.parts[0].shape

    @property
    def page(self) -> tifffile.TiffPage:
        return self.parts[0].keyframe

    def read(self) -> np.ndarray:
        return np.stack([part.asarray() for part in self.parts]) if self.stacked else self.parts[0].asarray()


def own_axes(stored: str, known: str = "ZYXC") -> str:
    """From tifffile's letters to ours."""
    return "".join(axis if axis in known else "C" if axis == "S" else "?" for axis in stored)


def _group(pictures: list[Any], axes: str | None) -> list[list[Any]]:
    """A stack that was written slice by slice is a series per slice. In OME, `axes` must say so."""
    groups: dict[Any, list[Any]] = {}
    for index, each in enumerate(pictures):
        is_piled = each.kind in PILES or len(axes or "") > each.ndim
        is_slice = is_piled and not is_companion(_name(each))
        groups.setdefault(each.keyframe.shape if is_slice else index, []).append(each)
    return list(groups.values())


def _name(series: Any) -> str:
    description = series.keyframe.description.partition("\n")[0]
    return series.name or (description if is_companion(description) else "")


def _sides(series: Any) -> tuple[int, ...]:
    return tuple(side for axis, side in zip(series.axes, series.shape, strict=True) if axis in "ZYX")


def _parts(parts: list[Any], axes: str | None) -> list[Any]:
    first = parts[0]
    regrouped = first.kind == "generic"  # by how each page is stored, and so out of order
    in_slabs = first.axes[0] == "Q" and len(axes or "") == first.ndim and not first.is_truncated
    if len(parts) > 1 and (regrouped or in_slabs):
        pages = (page for part in parts for page in part.pages if page is not None)
        return sorted(pages, key=lambda page: page.index)
    if any(part.shape != first.shape for part in parts):
        raise InputError(f"it holds {len(parts)} stacks of unlike depth; save one picture or one 3-D stack")
    return parts
