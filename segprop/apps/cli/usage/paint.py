import click

from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH

command = Command(
    "paint",
    "Paint strokes in the browser and watch the mask follow.",
    [argument("source", metavar="IMAGE_DIR_OR_CLIP", type=PATH)],
    {
        "Files": [
            option(
                "--scribbles",
                type=PATH,
                help="Where strokes go: a folder, or a .png for one photo.  "
                "[default: scribbles/ beside the photos, or NAME-scribbles/ beside a clip]",
            ),
            option(
                "--masks",
                type=PATH,
                metavar="DIR",
                help="Masks to review, named like the photos. They are never changed.",
            ),
            shared.mask_holds,
            shared.palette,
            shared.series,
            shared.axes,
        ],
        "The solve": [shared.method, shared.features, shared.find],
        "The server": [
            option(
                "--port",
                type=click.IntRange(0, 65535),
                metavar="N",
                help="[default: the last one, or any free one]",
            ),
            option("--no-browser", is_flag=True, help="Only print the address."),
        ],
    },
    [
        "paint photo.jpg",
        "paint photos --scribbles strokes",
        "paint photos --masks out/masks",
        "paint clip.mp4",
    ],
)
