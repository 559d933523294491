"""Which class a colour stands for, where strokes were saved as colours and a class file lies beside them."""

from collections.abc import Mapping
from math import dist

import numpy as np

from segprop.core.errors import InputError
from segprop.core.palette import Colour, colour_name, family
from segprop.io.classes import Legend
from segprop.io.codings import values_in
from segprop.io.images.raster import Raster
from segprop.io.strokes.levels import mostly

SAME_INK = 40  # a distance in RGB that compression stays within
PACKING = np.array([1 << 16, 1 << 8, 1], np.int32)


def exact_classes(raster: Raster, legend: Legend) -> np.ndarray | None:
    """The ids, if all but the canvas has exactly a class's colour. As brushes, near shades would be one."""
    pixels = np.atleast_3d(raster.pixels)
    if pixels.dtype != np.uint8 or pixels.shape[-1] not in (1, 3) or raster.palette is not None:
        return None
    packed = np.broadcast_to(pixels, (*pixels.shape[:2], 3)) @ PACKING
    if raster.alpha is not None:
        packed[raster.alpha == 0] = -1
    owners = {int(colour @ PACKING): class_id for class_id, colour in legend.colours.items()}
    found = values_in(packed)
    others = set(found.tolist()) - owners.keys()
    if len(others) != 1 or not mostly(packed == others.pop()):
        return None
    return np.array([owners.get(each, 0) for each in found.tolist()], np.uint8)[found.searchsorted(packed)]


def classes_of_inks(inks: Mapping[int, Colour], legend: Legend) -> dict[int, int]:
    """`inks` are by their brushes' usual ids, which those that look like no class keep."""
    matched = {usual: own for usual, ink in inks.items() if (own := class_of(ink, legend))}
    if clashes := (inks.keys() - matched.keys()) & set(matched.values()):
        name = colour_name(inks[min(clashes)])
        raise InputError(f"no class is {name}; paint in the classes' colours, or save the strokes as ids")
    return matched


def class_of(ink: Colour, legend: Legend) -> int | None:
    alike = [
        (dist(ink, style.colour), class_id)
        for class_id, style in legend.classes.items()
        if dist(ink, style.colour) <= SAME_INK or family(ink) == family(style.colour)
    ]
    return min(alike)[1] if alike else None
