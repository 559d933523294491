"""The ways in which tools and data sets code a whole mask. Given masks and truth are both read by these."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from segprop.core.annotations import Annotations
from segprop.core.arrays.ids import as_ids
from segprop.core.errors import InputError
from segprop.io.images.raster import Raster
from segprop.io.runs import find_runs
from segprop.io.strokes.levels import FEWEST_SHADES, SMALL, are_shades, mostly, on_slopes, recover_trimap
from segprop.io.strokes.trimap import GREYS

WHITE = VOID = 255
NEARLY = 1 / 16  # of white: compression moves black and white no further
THIN = 11  # pixels: the width of a band of doubt along an outline, at the most
PHOTO = 1000  # colours; with more, a picture is a cutout
MANY = 6  # values; so many classes would not each lie in one piece
CROWD = 32  # values; nobody has so many classes that each lie in one piece
ALIKE = 4  # the ratio between the quartiles of objects' areas, at the most
WHOLE = 0.8  # the share of numbered objects that lie in one piece, at the least

# PASCAL VOC deals an id's bits out to red, green and blue in turn. DAVIS and LabelMe do as it does.
VOC_COLOURS = np.array(
    [[sum((n >> (3 * bit + c) & 1) << (7 - bit) for bit in range(3)) for c in range(3)] for n in range(256)]
)


@dataclass(frozen=True)
class Coded:
    values: np.ndarray
    """Whole numbers from 0."""
    kind: str = "ids"
    """Or "black and white", "voc" or "colours", where each value packs red, green and blue."""
    void: int | None = None
    """The value of pixels that have no label."""
    maybe_void: int | None = None
    """A value that is as likely to be a class."""
    palette: np.ndarray | None = None


def decode_mask(raster: Raster) -> Coded:
    if raster.classes:
        return Coded(as_labels(raster))
    if raster.no_data is not None and not raster.axes.endswith("C") and (missing := _missing(raster)).any():
        values = as_ids(np.where(missing, 0, raster.pixels))
        void = 0 if raster.no_data == 0 else int(values.max()) + 1
        return Coded(np.where(missing, np.min_scalar_type(void).type(void), values), void=void)
    raster = _as_grey(raster)
    if raster.axes.endswith("C"):
        return _of_colours(raster)
    pixels = raster.pixels
    if raster.lossy and pixels.ndim == 2 and (trimap := recover_trimap(pixels)) is not None:
        return _of_ids(trimap, None)
    if raster.palette is None and (soft := _cut_at_half(pixels, raster.lossy)) is not None:
        return Coded(soft, "black and white")
    return _of_ids(as_labels(raster), raster.palette)


def as_labels(raster: Raster) -> np.ndarray:
    """The values as stored, with 0 where there is no data. In a colour picture each colour is a label."""
    if raster.lossy:
        raise InputError("lossy compression changes labels; save it as PNG or TIFF")
    values = raster.pixels
    if raster.no_data and not raster.axes.endswith("C"):
        values = np.where(_missing(raster), np.int32(0), values)
    values = as_ids(values)
    if not raster.axes.endswith("C"):
        return values
    if (values[..., 1:3] == values[..., :1]).all():
        return values[..., 0]
    return values @ 256 ** np.arange(values.shape[-1])


def is_label_map(raster: Raster) -> bool:
    """Of a scan. It holds ids and never paint, and its 0 is the background."""
    place = raster.calibration and raster.calibration.place
    return bool(raster.classes or (place and not place.is_map))


def with_own_classes(found: Annotations, raster: Raster) -> Annotations:
    """With the colours and names that the file gives to those of its classes that it uses."""
    own = {key: style for key, style in raster.classes.items() if key in found.ids}
    names = {key: name for key, (_, name) in own.items() if name}
    return found.with_styles({key: colour for key, (colour, _) in own.items()}, names) if own else found


def values_in(labels: np.ndarray) -> np.ndarray:
    return np.unique(find_runs(labels.ravel())[2])


def is_thin(area: np.ndarray) -> bool:
    return not mostly(scipy.ndimage.minimum_filter(area, THIN // 2 + 1, mode="nearest")[area])


def are_numbered(values: np.ndarray) -> bool:
    """Whether it surely has a number for each object, on a ground of 0."""
    found = values_in(values)
    if len(found) <= MANY or found[0] or (sizes := whole_sizes(values, found[1:])) is None:
        return False
    # Organs, or the parts of a face, lie in one piece too, but they differ in size and fit in 8 bits.
    are_alike = np.quantile(sizes, 0.75) <= ALIKE * np.quantile(sizes, 0.25)
    return bool(len(sizes) >= CROWD or are_alike or (values.dtype == np.uint16 and values.ndim == 2))


def whole_sizes(values: np.ndarray, present: np.ndarray) -> np.ndarray | None:
    """The area of each of these values, if nearly all lie in one piece, as numbered objects do."""
    ranks = values if present[-1] <= values.size else np.searchsorted(present, values) + (values > 0)
    masks = [ranks[box] == rank for rank, box in enumerate(scipy.ndimage.find_objects(ranks), 1) if box]
    touching = np.ones((3,) * values.ndim)
    are_whole = np.mean([scipy.ndimage.label(mask, touching)[1] == 1 for mask in masks]) >= WHOLE
    return np.array([np.count_nonzero(mask) for mask in masks]) if are_whole else None


def _missing(raster: Raster) -> np.ndarray:
    return (raster.pixels == raster.no_data) | np.isnan(raster.pixels)


def _as_grey(raster: Raster) -> Raster:
    """With one value a pixel, if that is all that it shows."""
    pixels, alpha, palette = raster.pixels, raster.alpha, raster.palette
    if palette is not None:  # an editor's palette is in any order
        used = palette[found := values_in(pixels)]
        is_grey = found[0] == 0 and not np.ptp(used, axis=1).any() and len(np.unique(used)) == len(used)
        return replace(raster, pixels=palette[:, 0][pixels], palette=None) if is_grey else raster
    axes = raster.axes.removesuffix("C")
    if axes != raster.axes and np.ptp(pixels[..., :3], axis=-1).max() <= NEARLY * WHITE * raster.lossy:
        pixels = pixels[..., 0]
    if alpha is not None:  # paint of one shade on a clear layer, or a photo that was cut out
        shown = np.atleast_2d(pixels[alpha > 0].T)
        if not 1 < len(np.unique(256 ** np.arange(len(shown)) @ shown)) <= PHOTO:
            return replace(raster, pixels=alpha, axes=axes)
        pixels = pixels * (alpha > 0).reshape(*alpha.shape, *[1] * (pixels.ndim - alpha.ndim))
    return replace(raster, pixels=pixels, axes=axes if pixels.ndim == len(axes) else raster.axes)


def _cut_at_half(pixels: np.ndarray, lossy: bool) -> np.ndarray | None:
    """Black and white, if it is that with a soft edge or compressed, or holds probabilities or logits."""
    top = float(np.nanmax(pixels))
    has_fractions = (
        pixels.dtype.kind == "f" and (pixels != np.rint(pixels)).any() and np.isfinite(pixels).all()
    )
    if has_fractions and ((are_logits := pixels.min() < -NEARLY) or top <= 1 + NEARLY):
        return (pixels > (0 if are_logits else 0.5)).view(np.uint8)
    white = next((each for each in (255, 65535) if (1 - NEARLY) * each <= top <= each), None)
    if white is None or (levels := len(values_in(pixels))) < 3:
        return None
    between = (pixels > NEARLY * white) & (pixels < (1 - NEARLY) * white)
    if lossy:
        is_soft = is_thin(between)
    else:  # a third level alone is a trimap's
        is_soft = levels > 3 and (
            mostly(on_slopes(pixels)[between]) or (levels >= FEWEST_SHADES and are_shades(pixels))
        )
    return (pixels > white / 2) * np.min_scalar_type(white).type(white) if is_soft else None


def _of_colours(raster: Raster) -> Coded:
    packed = as_labels(raster)
    usual = {colour: index for index, colour in enumerate((VOC_COLOURS @ 256 ** np.arange(3)).tolist())}
    found = values_in(packed)
    if not all(each in usual for each in found.tolist()):
        return Coded(packed, "colours")
    ids = np.array([usual[each] for each in found], np.uint8)
    return _of_ids(ids[np.searchsorted(found, packed)], VOC_COLOURS)


def _of_ids(values: np.ndarray, palette: np.ndarray | None) -> Coded:
    found = values_in(values)
    ids = found[found > 0].tolist()
    if ids and palette is not None and np.array_equal(palette[found], VOC_COLOURS[found]):
        return Coded(values, "voc", VOID if VOID in ids else None, palette=palette)
    if ids in ([WHITE], [65535]) or (ids == [1] and palette is None):
        return Coded(values, "black and white")
    if len(ids) < 2 or ids[-1] != VOID or ids[-2] == VOID - 1:
        return Coded(values, palette=palette)
    if found[0] == 0 and len(ids) == 2 and ids[0] in GREYS:  # GrabCut's, or three classes
        if is_thin(values == ids[0]):
            return Coded(values, "black and white", ids[0])
        return Coded(values, maybe_void=ids[0], palette=palette)
    if ids[0] >= SMALL:
        return Coded(values, palette=palette)
    if found[0] == 0 or is_thin(values == VOID):
        return Coded(values, void=VOID, palette=palette)
    return Coded(values, maybe_void=VOID, palette=palette)
