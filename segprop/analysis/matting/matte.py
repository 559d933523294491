"""From a mask to a picture on transparency, a tile at a time."""

import math

import numpy as np

from segprop.analysis.matting.alpha import solve_alpha
from segprop.analysis.matting.band import at_full_size, find_band, is_trimap
from segprop.analysis.matting.enlarge import enlarge, shrink
from segprop.analysis.matting.foreground import unmix
from segprop.analysis.matting.gaps import find_gaps
from segprop.analysis.matting.sides import Sides
from segprop.core.arrays.tiles import Span, tiles

MOST_UNKNOWN = 1_500_000  # a wider band is solved on a smaller copy, which bounds the time
AT_ONCE = 400_000  # unknown pixels in one solve, at about 1.5 kB each
SPARSE = 10  # how many times larger than that a picture may be, and still be solved whole
TILE, HALO = 2**18, 32
SAMPLES = 600_000  # pixels, of those that the band and the sides' colours are found on


def draw_matte(rgb: np.ndarray, mask: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """RGBA. Pixels that are `marked` keep the mask's word."""
    if mask.all() or not mask.any():
        return _hard(rgb, mask)
    if is_trimap(mask, marked):
        unknown = ~marked
    else:
        step = _step(mask, SAMPLES)
        gaps = find_gaps(*(each[::step, ::step] for each in (rgb, mask, marked)))
        mask = mask & (marked | ~at_full_size(gaps, step, mask.shape))
        unknown = find_band(rgb, mask, marked, step)
    factor = math.ceil(math.sqrt(np.count_nonzero(unknown) / MOST_UNKNOWN))
    if factor <= 1:
        return _solve_tiles(rgb, mask, unknown)
    picture, copy = _hard(rgb, mask), shrink(rgb, factor)
    matte = _solve_tiles(copy, shrink(mask, factor) > 127, shrink(unknown, factor) > 0)
    enlarge(picture, unknown, copy, matte, factor)
    return picture


def _hard(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.dstack([rgb, mask * np.uint8(255)])


def _step(mask: np.ndarray, pixels: int) -> int:
    """Between the rows and the columns that leave no more than so many pixels."""
    return math.ceil(math.sqrt(mask.size / pixels))


def _solve_tiles(rgb: np.ndarray, mask: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    picture, step = _hard(rgb, mask), _step(mask, SAMPLES)
    few = np.s_[::step, ::step]
    front, behind = (_samples(side[few], unknown[few]) for side in (mask, ~mask))
    sides = Sides(rgb[few], front, behind, step)

    whole = np.count_nonzero(unknown) <= AT_ONCE and mask.size <= SPARSE * AT_ONCE
    overview = None if whole else _overview(rgb, mask, unknown, sides)
    for tile in tiles(mask.shape, mask.size if whole else TILE, (HALO, HALO)):
        if not unknown[tile.core].any():
            continue
        colours, free = rgb[tile.window], unknown[tile.window].copy()
        rough = mask[tile.window].astype(np.float32)
        if overview:
            _hold_rim(free, rough, tile.window, mask.shape, *overview)
        rows, columns = np.nonzero(free)
        reading = sides.read(colours[free], rows + tile.window[0].start, columns + tile.window[1].start)
        alpha = solve_alpha(colours, free, rough, reading)
        own = np.where(alpha[:, None] < 1, unmix(colours, free, alpha, reading), colours[free])
        part = picture[tile.window].copy()
        part[free] = np.column_stack([own, 255 * alpha]).round()
        picture[tile.core] = part[tile.inner]
    return picture


def _samples(side: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """A side that is too thin to have a known part must speak for itself."""
    known = side & ~unknown
    return known if known.any() else side


def _overview(rgb: np.ndarray, mask: np.ndarray, unknown: np.ndarray, sides: Sides) -> tuple[np.ndarray, int]:
    """Alpha at every few pixels, and how few. It tells each tile what lies beyond it."""
    step = _step(mask, AT_ONCE)
    few = np.s_[::step, ::step]
    colours, free, alpha = rgb[few], unknown[few], mask[few].astype(np.float32)
    if free.any():
        rows, columns = np.nonzero(free)
        alpha[free] = solve_alpha(
            colours, free, alpha, sides.read(colours[free], rows * step, columns * step)
        )
    return alpha, step


def _hold_rim(
    free: np.ndarray, rough: np.ndarray, window: Span, shape: tuple[int, ...], overview: np.ndarray, step: int
) -> None:
    """Where the window was cut from the picture, its outermost pixels take the overview's alpha."""
    rim = np.zeros_like(free)
    rim[0], rim[-1] = window[0].start > 0, window[0].stop < shape[0]
    rim[:, 0] |= window[1].start > 0
    rim[:, -1] |= window[1].stop < shape[1]
    rows, columns = np.nonzero(rim & free)
    rough[rows, columns] = overview[(rows + window[0].start) // step, (columns + window[1].start) // step]
    free &= ~rim
