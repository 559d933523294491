"""Maps, as GDAL and PROJ see them through rasterio: their place, their scale and their gaps."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import scipy
import tifffile
from numpy.typing import ArrayLike
from rasterio import warp
from rasterio.enums import MaskFlags

from segprop.core.arrays.tiles import Span
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.geometry import Place
from segprop.io.images.geotiff import MAP_TAGS, Tags, read_tags, sidecars
from segprop.io.images.raster import Raster, check_axes, with_transparency

DEGREES = "EPSG:4326"  # longitude first, as in GeoJSON
ELLIPSOID = re.compile(r'(?:SPHEROID|ELLIPSOID)\[".*?",([^,]+),([^,\]]+)')  # its radius and flattening
NODES = 65  # down and across a map, at which its scale is found
TRUE_SCALE = 0.0025  # a grid that is nowhere further off, such as UTM, is measured as it is

logging.getLogger("rasterio").addHandler(logging.NullHandler())


def locate(path: Path, page: tifffile.TiffPage | None = None) -> tuple[Calibration | None, float | None]:
    """And the no-data value. Outputs copy a TIFF's own tags, unless a file beside it has a say."""
    tags = read_tags(page, *MAP_TAGS) if page and not sidecars(path) else []
    name = f"GTIFF_DIR:off:{page.offset}:{path.absolute()}" if page and page.index else path.absolute()
    try:
        with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
            dataset = rasterio.open(name)
    except UnicodeError:  # rasterio takes only UTF-8, so it gets the tags in plain text
        if not tags:
            raise
        plain: Any = [
            (*t[:3], re.sub(rb"[^\0-~]", b"_", t[3])) if isinstance(t[3], bytes) else t for t in tags
        ]
        tifffile.imwrite(buffer := io.BytesIO(), np.zeros((1, 1), np.uint8), extratags=plain)
        dataset = rasterio.open(io.BytesIO(buffer.getvalue()))
    with dataset:
        gaps = dataset.tags().get("NODATA_VALUES", "").split() or dataset.nodatavals
        if len(set(map(str, gaps))) > 1:
            raise InputError("its bands differ in their no-data value; give them one with gdalwarp")
        shape = (page.imagelength, page.imagewidth) if page else dataset.shape
        calibration = _calibration(dataset, shape, tags)
    if not calibration and any("w" in each.suffix.lower() for each in sidecars(path)):
        raise InputError("its world file does not place it; mend that file, or remove it")
    return calibration, gaps[0] and float(gaps[0])


def read_bands(path: Path) -> Raster:
    """Of a JPEG 2000, which may have more of them than a photo."""
    with rasterio.open(path.absolute()) as dataset:
        check_axes("YXC", (*dataset.shape, dataset.count))
        bands = dataset.read()
    return with_transparency(Raster(np.dstack(bands), "YXC")) if len(bands) > 1 else Raster(bands[0], "YX")


def _calibration(dataset: Any, shape: tuple[int, int], tags: Tags) -> Calibration | None:
    crs, transform = dataset.crs, dataset.transform
    if transform.is_identity and dataset.gcps[0]:
        crs, transform = dataset.gcps[1], _fitted(dataset.gcps[0])
    if transform.is_degenerate or (transform.is_identity and not crs):
        return None
    affine, text = np.eye(4), crs.to_wkt() if crs else ""
    affine[:2, [0, 1, 3]] = np.reshape(transform[:6], (2, 3)) @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]]
    ellipsoid = ELLIPSOID.search(text)  # a site's own grid has none
    place = Place.of(affine, ".tif", crs=text if ellipsoid else "", projection=text)
    place = replace(place, header=tags or as_tags(place))
    if not crs or crs.units_factor[0] == "unknown":
        return Calibration((1, 1), "", place)
    steps = crs.units_factor[1] * _steps(*affine[:2, :2].T)
    if ellipsoid:
        ground = _on_the_ground(place, shape, *map(float, ellipsoid.groups()))
        found = np.array(ground.by_row)[:, 1:].reshape(-1, 2)
        if crs.is_geographic or abs(found / steps - 1).max() > TRUE_SCALE:
            return replace(ground, place=place)
    return Calibration(tuple(steps.tolist()), "m", place)


def _fitted(points: list[Any]) -> Any:
    """GDAL bends a picture to meet six control points or more."""
    known = np.array([(each.col, each.row) for each in points]).T
    transform = rasterio.transform.from_gcps(points)
    with rasterio.transform.GCPTransformer(points) as bent:
        strays = abs(_move(~transform, np.array(bent.xy(*known[::-1], offset="ul"))) - known).max()
    if strays > 1:
        raise InputError(f"its control points bend it by {strays:.0f} px; straighten it with gdalwarp")
    return transform


@lru_cache(4)  # each tile's task opens the map anew
def _on_the_ground(place: Place, shape: tuple[int, int], radius: float, flattening: float) -> Calibration:
    """On its own ellipsoid, since a change of datum jumps at borders."""
    start, transform = rasterio.CRS.from_wkt(place.crs), _transform(place)
    end = rasterio.CRS.from_dict(proj="geocent", a=radius, f=flattening and 1 / flattening)
    rows, columns = (np.linspace(0, max(side - 1, 1), NODES) for side in shape)
    around = (
        np.dstack(np.meshgrid(columns, rows))[:, :, None] + np.array([[3, 2], [1, 2], [2, 3], [2, 1]]) / 4
    )

    def from_centre(points: np.ndarray) -> np.ndarray:
        x, y = _move(transform, points.reshape(-1, 2).T)
        with suppress(Exception):  # one point past the globe's edge fails them all
            return np.transpose(warp.transform(start, end, x, y, 0 * x)).reshape(*points.shape[:-1], 3)
        return np.array(list(map(from_centre, points))) if points.ndim > 2 else np.full((4, 3), np.nan)

    with rasterio.Env(), np.errstate(all="ignore"):
        right, left, below, above = np.moveaxis(from_centre(around), 2, 0)
        steps = 2 * _steps(right - left, below - above)
    if (lost := ~(np.isfinite(steps) & (steps > 0)).all(axis=-1)).all():
        raise InputError("its coordinates lie outside its projection; assign the right one with gdal_edit")
    steps = steps[tuple(scipy.ndimage.distance_transform_edt(lost, None, False, True))]  # the nearest's
    by_row = tuple(map(tuple, np.column_stack([rows, steps.reshape(NODES, -1)]).tolist()))
    return Calibration(tuple(steps[NODES // 2, NODES // 2].tolist()), "m", place, by_row, tuple(columns))


def _steps(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The height and width of a pixel with these sides. Their product is its area, even if it is sheared."""
    width = np.linalg.norm(across, axis=-1, keepdims=True)
    upright = down - across * (across * down).sum(axis=-1, keepdims=True) / width**2
    return np.concatenate([np.linalg.norm(upright, axis=-1, keepdims=True), width], axis=-1)


def as_tags(place: Place) -> Tags:
    """Those that GDAL writes. Some projections fit only in ESRI's text."""
    grid = {"crs": place.projection or None, "transform": _transform(place), "dtype": "uint8"}
    for flavour in ("STANDARD", "ESRI_PE"):
        buffer = io.BytesIO()
        rasterio.open(buffer, "w", "GTiff", 1, 1, 1, GEOTIFF_KEYS_FLAVOR=flavour, **grid).close()
        with rasterio.open(io.BytesIO(buffer.getvalue())) as written:
            if written.crs or not place.crs:
                return read_tags(tifffile.TiffFile(io.BytesIO(buffer.getvalue())).pages.first, *MAP_TAGS)
    raise InputError("a GeoTIFF cannot hold its projection; give it another with gdalwarp")


class Scene:
    def __init__(self, dataset: Any, page: tifffile.TiffPage) -> None:
        self._dataset, self._page = dataset, page

    def read(self, box: Span) -> np.ndarray:
        """By the page's own axes. LERC keeps NaN and transparency in a mask that other decoders drop."""
        bands = self._dataset.read(window=_window(box)).astype(self._page.dtype, copy=False)
        if len(bands) == 1:
            return bands[0]
        return np.ascontiguousarray(np.moveaxis(bands, 0, self._page.axes.index("S")))

    def masked(self, raster: Raster, box: Span) -> Raster:
        """Transparent where the mask in the file, or beside it, says that there is no data."""
        if list(self._dataset.mask_flag_enums[0]) != [MaskFlags.per_dataset]:
            return raster
        valid = self._dataset.read_masks(1, window=_window(box)) > 0
        opacity = np.uint8(255) if raster.alpha is None else raster.alpha
        return raster if valid.all() else replace(raster, alpha=valid * opacity)


@contextmanager
def open_scene(path: Path, page: tifffile.TiffPage) -> Iterator[Scene]:
    with rasterio.open(path.absolute(), driver="GTiff", GEOREF_SOURCES="NONE") as dataset:
        yield Scene(dataset, page)


def to_map(place: Place, points: ArrayLike, crs: str = DEGREES) -> np.ndarray:
    """From rows of x and y, in pixels from the picture's top left corner."""
    own = _move(_transform(place), np.asarray(points, float).reshape(-1, 2).T)
    with _projecting():
        return np.transpose(warp.transform(place.crs, crs, *own) if place.crs else own)


def to_pixels(place: Place, points: ArrayLike, crs: str = DEGREES) -> np.ndarray:
    """The way back."""
    given = np.asarray(points, float).reshape(-1, 2).T
    with _projecting():
        return _move(
            ~_transform(place), np.array(warp.transform(crs, place.crs, *given)) if place.crs else given
        ).T


def reproject(band: np.ndarray, own: Place, place: Place, out: np.ndarray) -> None:
    """Each pixel of `out`, which lies at `place`, takes the nearest of the band where there is one."""
    grids = {"src_transform": _transform(own), "dst_transform": _transform(place)}
    with _projecting():
        warp.reproject(band, out, src_crs=own.crs, dst_crs=place.crs, init_dest_nodata=False, **grids)


@contextmanager
def _projecting() -> Iterator[None]:
    try:
        with rasterio.Env():
            yield
    except Exception as error:  # GDAL's errors have no public class
        cause = str(error).partition("\n")[0][:100]
        raise InputError(f"it cannot be projected ({cause}); save both files in one projection") from error


def _transform(place: Place) -> Any:
    """GDAL's starts at the first pixel's corner."""
    return rasterio.Affine(*place.sampled((-0.5, -0.5), (1, 1)).affine[:2, [0, 1, 3]].ravel().tolist())


def _move(transform: Any, points: np.ndarray) -> np.ndarray:
    matrix = np.reshape(transform[:6], (2, 3))
    return matrix[:, :2] @ points + matrix[:, 2:]


def _window(box: Span) -> tuple[tuple[int, int], ...]:
    return tuple((span.start, span.stop) for span in box)
