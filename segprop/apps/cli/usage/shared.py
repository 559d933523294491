"""Flags that several commands share, declared once."""

from collections.abc import Callable
from pathlib import Path

import click

from segprop.apps.cli.usage.command import option
from segprop.core.palette import Colour, parse_colour

PATH = click.Path(path_type=Path)
METHOD_HELP = "eftp, spreading, flap, lnp or propagation."
GRAPH = click.Choice(["regions", "pixels"])
GRAPH_HELP = "The graph's nodes: superpixels, or every pixel with no network, as in the papers."


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(click.FLOAT(part) for part in text.split(","))


def _ignored(text: str) -> int | str | None:
    return None if text == "none" else text if text == "auto" else click.IntRange(0)(text)


def _colour(text: str) -> Colour:
    try:
        return parse_colour(text)
    except ValueError as error:  # older releases of click drop its message
        raise click.BadParameter(str(error)) from None


def _corners(text: str) -> tuple[int, ...]:
    corners = tuple(click.IntRange(0)(part) for part in text.split(","))
    if len(corners) not in (4, 6) or any(
        a >= b for a, b in zip(corners, corners[len(corners) // 2 :], strict=False)
    ):
        raise click.BadParameter("give the top left corner and then the bottom right, as X0,Y0,X1,Y1")
    return corners


def crop(purpose: str) -> click.Option:
    return option("--crop", type=_corners, metavar="X0,Y0,X1,Y1", help=purpose)


method = option("--method", default="eftp", metavar="M", help=METHOD_HELP)
parameters = (
    option("--alpha", type=float, help="How far labels flow, between 0 and 1.  [default: per method]"),
    option("--mu", type=float, help="EFTP's mu, at least 1.  [default: one that converges]"),
    option("--eta", type=float, help="EFTP's and FLAP's step, in (0, 1].  [default: one that converges]"),
    option("--clamp/--no-clamp", default=None, help="Hold strokes fixed while solving.  [default: clamp]"),
)
graph = option("--graph", type=GRAPH, default="regions", help=GRAPH_HELP)
graph_parameters = (
    option(
        "--neighbours",
        type=click.IntRange(1),
        metavar="K",
        help="Nearest neighbours of a node.  [default: per graph]",
    ),
    option(
        "--position",
        type=click.FloatRange(0),
        metavar="W",
        help="The weight of position against colour.  [default: per graph]",
    ),
)
size = option(
    "--size",
    type=click.IntRange(2),
    metavar="N",
    help="Scale the whole photo to N by N first; nothing is cropped.",
)
unmarked = option(
    "--unmarked",
    type=click.IntRange(0),
    metavar="ID",
    help="The id of unmarked pixels, such as 128 in a trimap.",
)
palette = option(
    "--palette",
    type=click.Choice(["ids", "colours"]),
    help="What gives the classes in indexed strokes: a palette's places, or its colours.",
)
features = option(
    "--features",
    default="colour",
    metavar="F",
    help="colour; dinov2 or sam for a neural network's (extras); or a DINOv2 model's hub name or folder.",
)
cutting = (
    option(
        "--cutout-class",
        type=int,
        multiple=True,
        metavar="ID",
        help="A class to cut out. It may be repeated.  [default: the boxed one, or the least on the edge]",
    ),
    option("--cutout-crop", is_flag=True, help="Crop the cutout to the object."),
    option(
        "--cutout-background",
        type=_colour,
        metavar="COLOUR",
        help="Lay the cutout on a plain colour, such as white or '#00b140'.",
    ),
)
objects = (
    option(
        "--objects",
        type=click.IntRange(0),
        multiple=True,
        metavar="ID",
        help="Split this class into objects, and count and measure them. It may be repeated.",
    ),
    option(
        "--skeleton",
        type=click.IntRange(0),
        multiple=True,
        metavar="ID",
        help="As --objects, with each one's length, mean width and junctions. It may be repeated.",
    ),
    option(
        "--min-size",
        type=click.IntRange(0),
        metavar="N",
        help="Drop objects of fewer pixels.  [default: only specks, far smaller than the rest]",
    ),
)
find = option(
    "--find",
    type=click.Choice(["auto", "marked", "all"]),
    default="auto",
    help="The things that are stroked, or all that look like them.",
)
series = option(
    "--series",
    type=click.IntRange(1),
    metavar="N",
    help="Which scene or series, where a file or DICOM folder holds several.",
)
axes = option(
    "--axes", metavar="AXES", help="The image's axes, such as ZYX, CYX or TYX, if its file does not say."
)
layout = (
    series,
    axes,
    option("--spacing", type=_numbers, metavar="Z,Y,X", help="The size of a voxel.  [default: the file's]"),
)
time = option("--time", type=click.IntRange(0), metavar="N", help="Which point of a time series, from 0.")
channels = option(
    "--channels",
    type=lambda text: tuple(map(click.IntRange(1), text.split(","))),
    metavar="1,3",
    help="The channels that decide the mask, counted from 1. All are still measured.",
)
mask_holds = option(
    "--mask-holds",
    type=click.Choice(["auto", "ids", "objects"]),
    default="auto",
    help="What the values of a given mask are: class ids, or a number for each object.",
)
ignore = option(
    "--ignore",
    type=_ignored,
    default="auto",
    metavar="ID|none|auto",
    help="The truth's value to leave out of scores. auto goes by how the truth is coded.",
)
seed = option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the random draws.")
as_json = option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


BOX, CLICK, NAME = "X0,Y0,X1,Y1[,ID]", "X,Y,ID", "ID=NAME"
ID = click.IntRange(1, 65535)


def _place(form: str, *counts: int) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        if len(parts := text.split(",")) not in counts:
            raise click.BadParameter(f"write it as {form}")
        if form == CLICK or len(parts) % 2:
            ID(parts[-1])
        return tuple(map(click.FLOAT, parts))

    return parse


def _names(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[int, str]:
    names: dict[int, str] = {}
    for text in texts:
        digits, _, name = (part.strip() for part in text.partition("="))
        if not (digits.isdecimal() and name):
            raise click.BadParameter(f"write it as {NAME}, such as 1=cat")
        if int(digits) in names or name.casefold() in map(str.casefold, names.values()):
            raise click.BadParameter(f"{text} repeats an id or a name; give each class one of each")
        names[click.IntRange(0, ID.max)(digits)] = name
    return dict(sorted(names.items()))


shapes = (
    option(
        "--box",
        "boxes",
        type=_place(BOX, 4, 5, 6, 7),
        multiple=True,
        metavar=BOX,
        help="One object lies in this box and reaches its sides. ID is 1 unless given. In a stack, Z "
        "follows each Y. It may be repeated.",
    ),
    option(
        "--click",
        "clicks",
        type=_place(CLICK, 3, 4),
        multiple=True,
        metavar=CLICK,
        help="This pixel is of this class. In a stack, Z follows Y. It may be repeated.",
    ),
)
names = option(
    "--name", "names", multiple=True, callback=_names, metavar=NAME, help="Name a class. It may be repeated."
)

model = option("--model", type=PATH, help="A file from segprop learn. Marks then only correct it.")
allow_foreign = option(
    "--allow-foreign",
    is_flag=True,
    help="Segment a picture even if it is plainly unlike the model's examples.",
)
plain = option("--plain", is_flag=True, help="Propagate the marks with no network, to compare methods.")
exact = option(
    "--exact", is_flag=True, help="Solve for every pixel, not only those in doubt: 0.75 GB a megapixel."
)
out = option("-o", "--output", "out", type=PATH, required=True, help="The folder for results.")
workers = (
    option(
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Images, or a slide's tiles, at a time.  [default: all cores]",
    ),
    option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that sees the same files."),
)

# `segment` and `batch` must take the same, to give the same mask.
finding = (model, allow_foreign, find, features, channels)
solving = (method, graph, *graph_parameters, *parameters, plain, exact)
reading = (size, unmarked, palette, mask_holds, *layout, time)
