"""The colours of classes."""

import colorsys
from collections.abc import Sequence
from contextlib import suppress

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

# The angle at which each hue ends.
HUES = [
    (17, "red"),
    (45, "orange"),
    (72, "yellow"),
    (163, "green"),
    (194, "cyan"),
    (260, "blue"),
    (289, "purple"),
    (335, "magenta"),
    (361, "red"),
]
# Hues that go by another name below some brightness.
WHEN_DARK = {"red": ("brown", 0.55), "orange": ("brown", 0.75), "magenta": ("purple", 0.7)}
PINK_BELOW = {"red": 0.5, "magenta": 0.65}  # saturations
TINTED, PALE = 0.14, 0.5  # saturations: below the first a colour is a grey, below the second a pastel
LIGHT = 0.75  # the brightness of a pastel


def default_colours(ids: Sequence[int]) -> list[Colour]:
    """Small ids always get the same colour; others take the named colours that are left, then new hues."""
    own = dict(enumerate([NAMED["black"], *BRIGHT]))
    spare = iter([colour for class_id, colour in own.items() if class_id and class_id not in ids])
    return [own.get(class_id) or next(spare, None) or hue_of(class_id) for class_id in ids]


def hue_of(class_id: int) -> Colour:
    # Steps of the golden angle keep near ids far apart.
    red, green, blue = colorsys.hsv_to_rgb(class_id * 0.618034 % 1, 0.85 - class_id % 3 * 0.2, 0.95)
    return round(red * 255), round(green * 255), round(blue * 255)


def colour_name(colour: Sequence[int]) -> str:
    """What a person would call it."""
    name, (_, saturation, value) = family(colour), _hsv(colour)
    pale = TINTED <= saturation < PALE and value > LIGHT and name != "pink"
    return f"pale {name}" if pale else name


def family(colour: Sequence[int]) -> str:
    """Its name among `NAMED`. People go by hue first, however pale or dark the shade."""
    hue, saturation, value = _hsv(colour)
    if saturation < TINTED or saturation * value < TINTED:
        return "black" if value < 0.25 else "grey" if value < 0.8 else "white"
    name = next(name for end, name in HUES if hue < end)
    if value > LIGHT and saturation < PINK_BELOW.get(name, 0):
        return "pink"
    darker, below = WHEN_DARK.get(name, (name, 0))
    return darker if value < below else name


def _hsv(colour: Sequence[int]) -> tuple[float, float, float]:
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in colour))
    return 360 * hue, saturation, value


def ids_of_brushes(colours: Sequence[Colour]) -> list[int]:
    """Red is 1, blue 2 and so on, so a brush has one id across a folder whatever else was painted."""
    ids: dict[Colour, int] = {}
    most_vivid_first = sorted(colours, key=lambda colour: (max(colour) - min(colour), colour), reverse=True)
    for colour in most_vivid_first:
        named = list(NAMED).index(family(colour)) + 1
        ids[colour] = max(len(NAMED), *ids.values()) + 1 if named in ids.values() else named
    return [ids[colour] for colour in colours]


def parse_colour(text: str) -> Colour:
    """A CSS name, or hex with or without the # that a shell takes for a comment."""
    from PIL import ImageColor

    for spelling in (text, f"#{text}"):
        with suppress(ValueError):
            red, green, blue = ImageColor.getrgb(spelling)  # type: ignore[misc]  # one with alpha is refused
            if max(red, green, blue) <= 255:
                return red, green, blue
    raise ValueError(f"{text!r} is no plain colour; give a name such as white, or hex such as '#00b140'")


def to_hex(colour: Colour) -> str:
    return "#" + bytes(colour).hex()


def distinct_colours(ids: list[int], chosen: dict[int, Colour]) -> dict[int, Colour]:
    """Those of the files, unless two classes would then look the same."""
    usual = dict(zip(ids, default_colours(ids), strict=True))
    colours = {class_id: chosen.get(class_id, own) for class_id, own in usual.items()}
    return colours if len(set(colours.values())) == len(ids) else usual
