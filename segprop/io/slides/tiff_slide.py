"""Read a box of a TIFF from just the tiles or strips that it meets."""

import math
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from segprop.core.arrays.tiles import Span, cells, shape_of
from segprop.core.errors import InputError
from segprop.io.images.formats import FOR_CLIPS
from segprop.io.images.geotiff import COEFFICIENTS, is_map, read_tags, sidecars
from segprop.io.images.raster import ORIENTATIONS, Raster
from segprop.io.images.tiff import as_raster, map_tags, open_scene
from segprop.io.images.tiff_colours import has_alpha
from segprop.io.images.tiff_layout import TiffLayout, own_axes
from segprop.io.images.tiff_metadata import read_resolution
from segprop.io.slides.slide import Slide, check_real

LARGEST_SEGMENT = 2**26  # values in a tile or strip
PATCH, PATCHES = 64, 5  # pixels across, and patches across the slide, which tell transparency from data


class TiffSlide(Slide):
    """The full-size level of one of the file's pictures. A `scene` is GDAL's view, where that is needed."""

    def __init__(
        self, path: Path, layout: TiffLayout, scene: Any, axes: str | None, spacing: tuple[float, ...] | None
    ) -> None:
        self._layout, self._scene, tiff = layout, scene, layout.page.parent
        self._page, self._given = layout.page, axes
        self._letters = axes or own_axes(layout.axes)
        self._offset = None if layout.stacked else getattr(layout.parts[0], "dataoffset", None)
        self._check()
        self._has_alpha = self._sees_alpha()
        self.is_tiled, self.suffix = bool(self._page.is_tiled), ".ome.tif" if tiff.is_ome else ".tif"
        self.scale_is_in_tags = not spacing and layout.calibration == read_resolution(self._page)
        others = ElementTree.fromstring(tiff.ome_metadata or "<OME/>").iterfind(".//{*}UUID[@FileName]")
        self.sources = sorted({path, *(path.parent / each.attrib["FileName"] for each in others)})
        self.sources += [*sidecars(path), *filter(Path.is_file, [path.with_name(f"{path.name}.msk")])]
        tags = self._page.tags
        self.geotags = map_tags(layout.calibration) or read_tags(self._page, COEFFICIENTS)
        self.resolution: dict[str, Any] = {}
        if all(fractions := [tags.valueof(f"{axis}Resolution") for axis in "XY"]) and all(
            map(all, fractions)
        ):
            self.resolution = {"resolution": fractions, "resolutionunit": self._page.resolutionunit}
        super().__init__(path, self._letters, layout.shape, layout.calibration, spacing)

    def _check(self) -> None:
        layout, page = self._layout, self._page
        if "T" in (self._given or layout.axes):
            raise InputError(f"it is a time series; {FOR_CLIPS}, or give --axes with Z in place of T")
        if len(self._letters) != len(layout.shape):
            raise InputError(
                f"--axes {self._given} does not fit its shape {layout.shape}; give one letter per axis"
            )
        check_real(np.dtype(page.dtype))
        if page.tags.valueof("Orientation", 1) in ORIENTATIONS and not is_map(page):
            raise InputError("it is stored turned, so it cannot be read in tiles; save it upright")
        in_pages = layout.shape[-page.ndim :] == page.shape
        if self._offset is None and not (in_pages and math.prod(page.chunks) <= LARGEST_SEGMENT):
            raise InputError("it cannot be read a part at a time; save it as a tiled TIFF or as OME-Zarr")

    def _sees_alpha(self) -> bool:
        """Where the pixels must tell, a few patches decide for all the rest."""
        if "S" not in self._layout.axes or not self._page.extrasamples:
            return False
        sides = self._page.imagelength, self._page.imagewidth
        starts = (
            np.unique(np.linspace(0, max(side - PATCH, 0), PATCHES, dtype=int)).tolist() for side in sides
        )
        boxes = [
            tuple(slice(at, min(at + PATCH, side)) for at, side in zip(each, sides, strict=True))
            for each in product(*starts)
        ]
        axes, page = self._layout.axes, self._page
        spans = ({"Y": rows, "X": columns, "S": slice(0, page.samplesperpixel)} for rows, columns in boxes)
        patches = [self._stored(tuple(own.get(axis, slice(0, 1)) for axis in axes)) for own in spans]
        return has_alpha(np.moveaxis(np.array(patches), 1 + axes.index("S"), -1), page)

    def _raster(self, box: Span, frame: int) -> Raster:
        spans = dict(zip("ZYX"[-len(box) :], box, strict=True))
        sides = zip(self._letters, self._layout.shape, strict=True)
        pixels = self._stored(tuple(spans.get(axis, slice(0, side)) for axis, side in sides))
        raster = as_raster(
            pixels, self._layout.axes, self._given, self._page, None, self._has_alpha, self._layout.no_data
        )
        return self._scene.masked(raster, box) if self._scene else raster

    def _stored(self, box: Span) -> np.ndarray:
        """By the file's own axes."""
        page, shape = self._page, self._layout.shape
        if self._scene:
            return self._scene.read(tuple(box[page.axes.index(axis)] for axis in "YX"))
        if self._offset is not None:  # uncompressed, and in one piece
            dtype = np.dtype(page.dtype).newbyteorder(page.parent.byteorder)
            return np.array(
                np.memmap(page.parent.filehandle.path, dtype, "r", self._offset, shape)[box], page.dtype
            )
        across, within = box[: -page.ndim], box[-page.ndim :]
        pixels = np.full(shape_of(box), page.nodata, page.dtype)
        for place, _, there in cells(across, (1,) * len(across)):
            number = int(np.ravel_multi_index(place, shape[: len(place)])) if place else 0
            if (own := self._page_at(number)) is not None:
                _read_page(own, within, pixels[there].reshape(shape_of(within)))
        return pixels

    def _page_at(self, number: int) -> Any:
        parts = self._layout.parts
        part, number = divmod(number, math.prod(parts[0].shape) // self._page.size)
        return parts[part][number] if isinstance(parts[part], tifffile.TiffPageSeries) else parts[part]


def open_tiff_slide(
    path: Path, axes: str | None, spacing: tuple[float, ...] | None, series: int | None, stack: ExitStack
) -> TiffSlide:
    layout = TiffLayout.of(stack.enter_context(tifffile.TiffFile(path)), axes, series)
    return TiffSlide(path, layout, stack.enter_context(open_scene(path, layout, axes)), axes, spacing)


def _read_page(page: Any, box: Span, pixels: np.ndarray) -> None:
    key, file = page.keyframe, page.parent.filehandle
    spans = dict(zip(key.axes, box, strict=True))
    space, samples = tuple(spans.get(axis, slice(0, 1)) for axis in "ZYX"), spans.get("S", slice(0, 1))
    planes, *full, _ = key.shaped
    sides = (
        (key.tiledepth, key.tilelength, key.tilewidth) if key.is_tiled else (1, key.rowsperstrip, full[-1])
    )
    counts = (planes, *(-(-side // own) for side, own in zip(full, sides, strict=True)))
    by_plane = (
        pixels.reshape(-1, *shape_of(space), 1) if planes > 1 else pixels.reshape(1, *shape_of(space), -1)
    )
    wanted = range(samples.start, samples.stop) if planes > 1 else [0]
    file.open()  # the other files of an OME set are left closed
    for (plane, own), (place, here, there) in product(
        zip(wanted, by_plane, strict=True), cells(space, sides)
    ):
        number = int(np.ravel_multi_index((plane, *place), counts))
        if length := page.databytecounts[number]:
            file.seek(page.dataoffsets[number])
            if len(data := file.read(length)) < length:
                raise EOFError("it is cut short")
            segment = key.decode(data, number, jpegtables=page.jpegtables, jpegheader=key.jpegheader)[0]
            own[there] = segment[here][..., slice(None) if planes > 1 else samples]
