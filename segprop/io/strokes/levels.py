"""Whether the values of a one-channel picture are class ids, or shades of paint."""

import numpy as np
import scipy

from segprop.core.arrays.lattice import dilate
from segprop.core.errors import InputError
from segprop.core.palette import Colour

FEWEST_SHADES = 7  # a soft edge or compression leaves at least this many values
FRINGE = 0.8  # a value is a soft edge's if this share of its pixels lies on slopes
SMALL = 32  # ids start below this, and greys that were chosen to be seen above it
SPECK, FEWEST_SPECKS = 16, 3  # pixels, and pieces
SPECKLED, STEPPED = 0.0025, 0.1  # specks, and edges against the id below, for each edge of an id above 1
TRIMAP = (0, 128, 255)
BLURRED = 2  # pixels; less grey than this between white and black is only a soft edge
DRIFT = 24  # how far compression may move the level of a thin stroke
LOSSY_IDS = (
    "it seems to hold class ids that lossy compression, such as JPEG, has blurred; "
    "save the original as PNG, or paint in bright colours"
)


def are_shades(values: np.ndarray, brightness: np.ndarray | None = None) -> bool:
    """Whether soft edges or compression made most of the values. Palette indices need their `brightness`."""
    if values.dtype.kind == "u" and values.max() + 1.0 < FEWEST_SHADES:
        return False
    ground = np.median(values[:: len(values) // 64 + 1])
    found, counts = np.unique(values[values != ground], return_counts=True)
    if len(found) + 1 < FEWEST_SHADES or not np.isfinite(found).all():
        return False

    def tally(some: np.ndarray) -> np.ndarray:
        return np.bincount(np.searchsorted(found, some[some != ground]), minlength=len(found))

    # An id lies beside itself or the ground. Ringing lies beside other ringing.
    alike, unlike = np.zeros((2, len(found)))
    for first, second in (values[1:], values[:-1]), (values[:, 1:], values[:, :-1]):
        both = (first != ground) & (second != ground)
        first, second = first[both], second[both]
        alike += tally(first[first == second])
        unlike += tally(first[first != second])
    sloping = tally(values[on_slopes(values if brightness is None else brightness)])
    return mostly(sloping > FRINGE * counts) or mostly(unlike > alike)


def on_slopes(brightness: np.ndarray) -> np.ndarray:
    darkness = -brightness if brightness.dtype.kind == "f" else ~brightness
    radii = [1] * brightness.ndim
    return (dilate(brightness, radii) > brightness) & (dilate(darkness, radii) > darkness)


def check_crisp(ids: np.ndarray) -> None:
    """Compression rounds small ids up and down, so that strokes gain fringes and specks of the next id."""
    if not 1 < ids.max() < SMALL or mostly(ids > 0):
        return
    edges = steps = 0
    for first, second in (ids[1:], ids[:-1]), (ids[:, 1:], ids[:, :-1]):
        differ = np.divmod(np.flatnonzero(first != second), first.shape[1])
        low, high = np.sort([first[differ], second[differ]], axis=0)
        edges += int(np.count_nonzero(high > 1))
        steps += int(np.count_nonzero((high == low + 1) & (low > 0)))
    if steps <= STEPPED * edges:
        return
    from skimage.measure import label  # slow to import, and seldom wanted

    pieces = label(ids, connectivity=2)
    beside_another = (scipy.ndimage.grey_dilation(ids, 3) > ids) | (
        scipy.ndimage.grey_erosion(ids - np.uint8(1), 3) + 1 < ids
    )
    specks = np.count_nonzero(np.bincount(pieces.ravel())[np.unique(pieces[beside_another])] <= SPECK)
    if specks >= max(FEWEST_SPECKS, SPECKLED * edges):
        raise InputError(LOSSY_IDS)


def recover_levels(greys: list[Colour]) -> list[int]:
    """The ids that compression blurred into these greys. Only a trimap's are far enough apart to tell."""
    levels = [level for grey in greys for level in TRIMAP if abs(np.mean(grey) - level) <= DRIFT]
    if not greys or len(levels) < len(greys):
        raise InputError(LOSSY_IDS)
    return levels


def recover_trimap(greys: np.ndarray) -> np.ndarray | None:
    """The nearest of a trimap's levels, if all three are there and the grey keeps white from black."""
    values = np.array(TRIMAP, np.uint8)[np.digitize(greys, np.add(TRIMAP[:-1], TRIMAP[1:]) // 2)]
    black, _, white = areas = [values == level for level in TRIMAP]
    close = abs(greys.astype(np.int16) - values) <= DRIFT
    if not all(mostly(close[area]) for area in areas):
        return None
    outline = white & ~scipy.ndimage.minimum_filter(white, 3)
    return None if mostly(scipy.ndimage.maximum_filter(black, 2 * BLURRED + 1)[outline]) else values


def mostly(flags: np.ndarray) -> bool:
    return bool(2 * np.count_nonzero(flags) > flags.size)
