"""The colours of classes."""

import colorsys
from collections.abc import Sequence

Colour = tuple[int, int, int]

# In the order of ids, from 1.
NAMED: dict[str, Colour] = {
    "red": (235, 40, 40),
    "blue": (30, 90, 245),
    "green": (30, 190, 60),
    "yellow": (250, 220, 20),
    "magenta": (235, 50, 220),
    "cyan": (30, 215, 230),
    "orange": (255, 140, 20),
    "purple": (130, 50, 180),
    "brown": (135, 80, 35),
    "pink": (255, 170, 195),
    "white": (255, 255, 255),
    "grey": (128, 128, 128),
    "black": (0, 0, 0),
}
BRIGHT = list(NAMED.values())[:10]


def default_colours(ids: Sequence[int]) -> list[Colour]:
    """Small ids always get the same colour; others take the named colours that are left, then new hues."""
    own = dict(enumerate([NAMED["black"], *BRIGHT]))
    spare = iter([colour for class_id, colour in own.items() if class_id and class_id not in ids])
    return [own.get(class_id) or next(spare, None) or _hue(class_id) for class_id in ids]


def _hue(class_id: int) -> Colour:
    # Steps of the golden angle keep near ids far apart.
    red, green, blue = colorsys.hsv_to_rgb(class_id * 0.618034 % 1, 0.85 - class_id % 3 * 0.2, 0.95)
    return round(red * 255), round(green * 255), round(blue * 255)


def colour_name(colour: Sequence[int]) -> str:
    return min(NAMED, key=lambda name: sum((a - b) ** 2 for a, b in zip(NAMED[name], colour, strict=True)))


def ids_of_brushes(colours: Sequence[Colour]) -> list[int]:
    """Red is 1, blue 2 and so on, so a brush has one id across a folder whatever else was painted."""
    ids: dict[Colour, int] = {}
    for colour in sorted(colours, reverse=True):
        named = list(NAMED).index(colour_name(colour)) + 1
        ids[colour] = max(len(NAMED), *ids.values()) + 1 if named in ids.values() else named
    return [ids[colour] for colour in colours]


def to_hex(colour: Colour) -> str:
    return "#" + bytes(colour).hex()
