"""Strokes and masks meet their picture by where both lie, and not by the order of their arrays."""

from dataclasses import replace
from itertools import product

import numpy as np
import scipy

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.geometry import Place
from segprop.io.images.formats import GDAL
from segprop.io.images.raster import Raster

CLOSE = 0.02  # pixels
NEARLY_WHOLE = 0.01  # an id that was stored scaled comes back no further off


def align(
    raster: Raster,
    shape: tuple[int, ...],
    calibration: Calibration | None,
    blank: int = 0,
    thin: bool = False,
) -> Raster:
    """On the grid of the picture with this shape and calibration. Unchanged unless both say where they lie.

    `blank` is the value of what it does not cover. With `thin`, no stroke is lost between pixels.
    """
    own, place = (each.place if each else None for each in (raster.calibration, calibration))
    if own is None:
        return raster
    raster = replace(raster, pixels=_rounded(raster.pixels))
    coloured = raster.axes.endswith("C")
    sides = raster.pixels.shape[: -1 if coloured else None]
    if (
        place is None
        or own.is_map != place.is_map
        or not own.is_stated
        or (sides == shape and not place.is_stated)
    ):
        return raster
    own = _in_unit_of(place, own)
    if sides == shape and _is_squared(own, place):
        return raster
    if (
        sides == shape
        and _same_projection(own, place)
        and _strays(_between(place, own) - np.eye(4), shape) < CLOSE
    ):
        return raster
    if own.is_registered != place.is_registered:
        own, place = own.in_scanner or own, place.in_scanner or place
    if sides == shape and not own.is_map:
        _check_not_lost(own, _between(place, own), shape)
    bands = np.moveaxis(raster.pixels, -1, 0) if coloured else raster.pixels[None]
    if coloured:
        blanks = np.median(bands.reshape(len(bands), -1), axis=1).tolist()  # the canvas
    else:
        blanks = [blank if raster.no_data is None or np.isnan(raster.no_data) else raster.no_data]
    moved = [_resample(*each, own, place, shape, thin) for each in zip(bands, blanks, strict=True)]
    if (moved[0] == blanks[0]).all() and (bands[0] != blanks[0]).any():
        raise InputError(
            "what it marks does not overlap the picture in space; give the file that was drawn on it"
        )
    alpha = None if raster.alpha is None else _resample(raster.alpha, 0, own, place, shape, thin)
    pixels, axes = np.stack(moved, -1) if coloured else moved[0], "ZYX"[-len(shape) :] + "C" * coloured
    return replace(raster, pixels=pixels, axes=axes, alpha=alpha, calibration=calibration)


def _rounded(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values
    whole = np.rint(values)
    return values if (abs(values - whole) > NEARLY_WHOLE).any() else whole


def _in_unit_of(place: Place, own: Place) -> Place:
    """ITK drops an NRRD's unit, so what was drawn on it has its numbers. The size of the voxels tells."""
    if (factor := place.unit / own.unit) == 1:
        return own
    smaller = np.log(abs(np.linalg.det(place.affine) / np.linalg.det(own.affine))) / 3
    if abs(smaller - np.log(factor)) > abs(smaller):
        return own
    return replace(own, rows=Place.of(np.diag([factor] * 3 + [1]) @ own.affine, "").rows)


def _is_squared(own: Place, place: Place) -> bool:
    """Whether it is that sheared grid as a qform holds it, which is how ITK saves it in a NIfTI."""
    if own.is_map or own.is_sheared or not place.is_sheared:
        return False
    left, _, right = np.linalg.svd(
        place.affine[:3, :3] / (steps := np.linalg.norm(place.affine[:3, :3], axis=0))
    )
    return np.allclose(
        own.affine[:3], np.c_[left @ right * steps, place.affine[:3, 3]], atol=CLOSE * min(steps)
    )


def _same_projection(own: Place, place: Place) -> bool:
    return own.crs == place.crs or not (own.crs and place.crs)


def _between(start: Place, end: Place) -> np.ndarray:
    """From a slice, row and column of one to those of the other."""
    order = [2, 1, 0, 3]
    return np.linalg.solve(end.affine, start.affine)[np.ix_(order, order)]


def _corners(shape: tuple[int, ...]) -> np.ndarray:
    return np.array(list(product(*((0, side - 1) for side in (1, *shape)[-3:]), [1]))).T


def _strays(difference: np.ndarray, shape: tuple[int, ...]) -> float:
    return float(abs(difference @ _corners(shape)).max())


def _check_not_lost(own: Place, matrix: np.ndarray, shape: tuple[int, ...]) -> None:
    """A script that saves an array with the identity for its affine has not moved it there."""
    corners = _corners(shape)
    covers = np.allclose(np.sort(matrix @ corners), np.sort(corners), atol=CLOSE)
    if np.array_equal(abs(own.affine), np.eye(4)) and not covers:
        raise InputError(
            "it has the picture's size but has lost its geometry, so the two do not overlap in space "
            "as they should; save it with the picture's affine"
        )


def _resample(
    band: np.ndarray, blank: float, own: Place, place: Place, shape: tuple[int, ...], thin: bool
) -> np.ndarray:
    out = np.full(shape, blank, band.dtype)
    if not _same_projection(own, place):
        GDAL.load().reproject(np.ascontiguousarray(band), own, place, out)
        return out
    source, target = (each.reshape((1, *each.shape)[-3:]) for each in (band, out))
    matrix = _between(place, own)
    follows = abs(matrix[:3, :3]).argmax(axis=0)  # the source's axis along each of the target's
    slant = matrix * [1, 1, 1, 0]
    slant[follows, range(3)] = slant[3] = 0
    if len(set(follows)) == 3 and _strays(slant, shape) < CLOSE:  # many times faster
        picked = [
            np.floor(matrix[axis, along] * np.arange(side) + matrix[axis, 3] + 0.5).astype(int)
            for along, (axis, side) in enumerate(zip(follows, target.shape, strict=True))
        ]
        inside = [
            (each >= 0) & (each < source.shape[axis]) for each, axis in zip(picked, follows, strict=True)
        ]
        target[np.ix_(*inside)] = source.transpose(follows)[np.ix_(*map(np.compress, inside, picked))]
    else:
        scipy.ndimage.affine_transform(
            source, matrix, output=target, order=0, mode="grid-constant", cval=blank
        )
    if thin and np.linalg.norm(matrix[:3, :3], axis=0).max() > 1 + CLOSE:
        _land_marks(source, blank, _between(own, place), target)
    return out


def _land_marks(source: np.ndarray, blank: float, matrix: np.ndarray, target: np.ndarray) -> None:
    """A grid that is coarser than the strokes' may step over them."""
    for depth, layer in enumerate(source):
        rows, columns = np.nonzero((layer != blank) & ~np.isnan(layer))
        landed = np.floor(matrix[:3] @ np.broadcast_arrays(depth, rows, columns, 1) + 0.5).astype(int)
        inside = ((landed >= 0) & (target.shape > landed.T).T).all(axis=0)
        target[tuple(landed[:, inside])] = layer[rows[inside], columns[inside]]
