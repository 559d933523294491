"""Whether a palette's places are class ids, or only where an editor happened to put each colour."""

import numpy as np
import PIL.Image

from segprop.core.arguments import ImageLike, as_path, is_path
from segprop.io.classes import Legend
from segprop.io.codings import VOC_COLOURS
from segprop.io.images.formats import is_tiff
from segprop.io.images.pillow import with_picture
from segprop.io.images.raster import Raster
from segprop.io.strokes.inks import class_of

IDS, COLOURS = PALETTES = "ids", "colours"
BLACK = (0, 0, 0)
LIGHT = 235  # in every channel, for a white canvas
WEB_STEP, WEB_COLOURS = 51, 216
TABLE = 16  # colours to spare; an editor lists only those that it needs, and perhaps a background


def palette_holds(raster: Raster, source: ImageLike, legend: Legend | None, said: str | None) -> str | None:
    """`IDS` or `COLOURS`, or None if nothing tells. `said` is the user's word."""
    palette = raster.palette
    if palette is None or raster.pixels.ndim != 2:
        return IDS
    kind, length = _stored(source)
    is_ours = _is_ours(raster, palette, kind, length)
    if is_ours and legend:  # its colours go stale when a class is merged or gets another
        return IDS
    if said:
        return said
    counts = np.bincount(raster.pixels.ravel())
    places = np.flatnonzero(counts)
    inks = {tuple(each) for each in palette[places].tolist()} - {BLACK}
    spare = {tuple(each) for each in palette.tolist()} - inks - {BLACK}
    is_ramp = len(spare) > 1 and not np.ptp(palette, axis=1).any()  # it only shows the values
    if is_ours or is_ramp or np.array_equal(palette[places], VOC_COLOURS[places % 256]):
        return IDS
    is_on_white = palette[counts.argmax()].min() >= LIGHT and 2 * counts.max() > counts.sum()
    is_web = len(spare | inks) + 1 >= WEB_COLOURS and not (palette % WEB_STEP).any()
    if is_on_white or is_web or (not spare and (palette[0].any() or kind == "GIF")):
        return COLOURS
    are_swatches = not (palette[places] % 255).any() or (legend and inks <= set(legend.colours.values()))
    if sum(len(set(each)) > 1 for each in spare) >= TABLE and not are_swatches:  # a program's table for ids
        return IDS
    if legend and all(class_of(ink, legend) for ink in inks):
        return COLOURS
    # Black, red, green and blue is how programs most often colour the first ids.
    return IDS if np.array_equal(palette[:4] > 127, np.eye(4, 3, -1)) else None


def _is_ours(raster: Raster, palette: np.ndarray, kind: str | None, length: int) -> bool:
    """Every release lists 256 entries, black but for the classes, in a PNG or in a map's TIFF."""
    is_map = kind == "TIFF" and raster.calibration and raster.calibration.place
    is_whole = is_map or (kind in ("PNG", None) and length == 256 and raster.alpha is None)
    return bool(is_whole and not palette[0].any() and np.count_nonzero(palette.any(axis=1)) < length // 2)


def _stored(source: ImageLike) -> tuple[str | None, int]:
    """The file's format, and the length of its palette."""

    def describe(picture: PIL.Image.Image) -> tuple[str | None, int]:
        return picture.format, len(picture.getpalette() or ()) // 3

    if isinstance(source, PIL.Image.Image):
        return describe(source)
    path = as_path(source) if is_path(source) else None
    return with_picture(path, describe) if path and not is_tiff(path) else ("TIFF", 256)
