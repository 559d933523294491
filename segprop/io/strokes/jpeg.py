"""Undo what lossy compression does to strokes.

JPEG and its kin keep brightness sharp but smear colour, so a thin red stroke on grass comes back brown. The
smeared colour is not lost, only spread. Brightness tells where the stroke lay, and the change of colour
around it, put back on those pixels, gives the brush.
"""

import numpy as np
import scipy

from segprop.core.arrays.blobs import number_blobs
from segprop.core.palette import Colour, family
from segprop.io.strokes.dabs import Dabs, difference, ridges

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LEAST_NOISE = 32
NOISE_PER_MEDIAN = 6  # the worst error of a compressed picture, over its median error
RIPPLE = 12  # the height of a faint peak
RIPPLES_PER_EDGE = 0.3  # with more beside each stroke, the picture was once compressed
ECHO, ECHO_REACH = 0.3, 13  # ringing has less than this share of the strongest paint in such a square
MIDDLE = 0.6  # of the strongest paint nearby; the smear between two close strokes has less
SMEAR = 3  # how many pixels colour spreads
WIDE = 7  # a stroke this wide keeps its colour in the middle
POOL = 4.0  # the sigma, in pixels, over which a thin stroke's colour is gathered
LUMA_ERROR = 10.0  # what compression usually does to a stroke's brightness
TINT_WEIGHT = 0.25  # against brightness, as a sign of paint
CREST = 0.85  # where brightness says nothing, the stroke lies where it has this share of the colour nearby
ONE_HUE = 0.9  # a cosine
SAME_LUMA = 24


def noise_level(strength: np.ndarray, lossy: bool) -> float:
    """The error that compression may have left, 0 if there was none. A JPEG saved again as PNG has some."""
    usual = float(np.median(strength[:: len(strength) // 256 + 1]))
    return max(NOISE_PER_MEDIAN * usual, LEAST_NOISE) if lossy or usual or _rings(strength) else 0


def _rings(strength: np.ndarray) -> bool:
    ripples = edges = 0
    for lines in strength, strength.T:
        before, middle, after = lines[:-2], lines[1:-1], lines[2:]
        ripples += int(np.count_nonzero((middle > before) & (middle > after) & (middle <= RIPPLE)))
        edges += int(np.count_nonzero((middle > LEAST_NOISE) & (before <= LEAST_NOISE)))
    return ripples > RIPPLES_PER_EDGE * edges


def restored_dabs(seen: np.ndarray, under: np.ndarray, strength: np.ndarray, noise: float) -> Dabs:
    painted = (strength > noise) & (
        strength > np.float32(ECHO) * scipy.ndimage.maximum_filter(strength, ECHO_REACH)
    )
    wide = scipy.ndimage.maximum_filter(scipy.ndimage.minimum_filter(painted, WIDE), WIDE + 2 * SMEAR)
    colours, below, ridge = seen.copy(), under.copy(), ridges(strength)
    middles = painted & (strength > np.float32(MIDDLE) * scipy.ndimage.maximum_filter(strength, 5))
    surroundings = _surroundings(middles & ~wide) * ~wide
    for number, box in enumerate(scipy.ndimage.find_objects(surroundings), 1):
        near = surroundings[box] == number
        core, paint, ground = _thin_stroke(seen[box], under[box], near, painted[box] & near)
        colours[box][core], below[box][core] = paint, ground
        real = difference(paint, ground) > noise  # noise cancels when it is gathered
        core[core] = real & _agree(paint - ground, seen[box][core] - under[box][core].astype(np.float32))
        painted[box][near] = ridge[box][near] = core[near]
    colours, below = colours[painted].astype(np.float32), below[painted].astype(np.float32)
    return Dabs(painted, colours, below, strength[painted], ridge[painted], noise)


def _surroundings(strokes: np.ndarray) -> np.ndarray:
    """Number each stroke, together with the pixels that its colour has spread to."""
    numbers = number_blobs(strokes, corners=True)
    for _ in range(SMEAR):
        numbers = np.where(numbers > 0, numbers, scipy.ndimage.maximum_filter(numbers, 3))
    return numbers


def _agree(gathered: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Whether two changes of colour have one hue. Where two brushes meet, what is gathered is neither's."""
    gathered, own = (change - (change @ LUMA)[:, None] for change in (gathered, own))
    sizes = np.linalg.norm(gathered, axis=1) * np.linalg.norm(own, axis=1)
    return (gathered * own).sum(axis=1) >= ONE_HUE * sizes - LEAST_NOISE**2


def _thin_stroke(
    seen: np.ndarray, under: np.ndarray, near: np.ndarray, painted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mask of the pixels that the brush touched, their paint, and what lay below it."""
    change = (seen.astype(np.float32) - under) * near[..., None]
    luma, luma_change = seen @ LUMA, change @ LUMA
    tint = change - luma_change[..., None]
    core = painted & _touched(luma, luma_change, np.linalg.norm(tint, axis=-1), painted)
    area = _pooled(core.astype(np.float32))[core][:, None]
    ground = _pooled(under * core[..., None].astype(np.float32))[core] / area
    paint = ground + _pooled(tint + (luma_change * core)[..., None])[core] / area
    return core, paint.clip(0, 255).round(), ground.round()


def _touched(luma: np.ndarray, luma_change: np.ndarray, tint: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """Pixels whose brightness is more the brush's than the photo's or, failing that, the most tinted."""
    sureness = (luma_change**2 + (TINT_WEIGHT * tint) ** 2) ** 2 * painted
    brush_luma = _pooled(luma * sureness) / (_pooled(sureness) + 1e-6)
    by_luma = (luma_change**2 - (luma - brush_luma) ** 2) / LUMA_ERROR**2
    by_tint = (tint / (scipy.ndimage.maximum_filter(tint, 5) + 1) - CREST) * tint / LUMA_ERROR
    return by_luma + by_tint > 0


def _pooled(values: np.ndarray) -> np.ndarray:
    return scipy.ndimage.gaussian_filter(values, POOL, mode="constant", truncate=2.5, axes=(0, 1))


def same_brush(first: Colour, second: Colour) -> bool:
    """Compression can dull a colour, but leaves its hue and brightness."""
    return family(first) == family(second) and bool(abs(np.subtract(first, second) @ LUMA) <= SAME_LUMA)
