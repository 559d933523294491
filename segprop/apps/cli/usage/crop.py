from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH

command = Command(
    "crop",
    "Save a part of a slide as an ordinary picture, to paint on.",
    [argument("image", metavar="SLIDE", type=PATH)],
    {
        "The crop": [
            shared.crop(
                "The part to save, in pixels. A stack may have Z0 after Y0 and Z1 last.  [default: all]"
            ),
            option(
                "-o",
                "--output",
                type=PATH,
                required=True,
                help="The picture: .tif keeps all, and .png is for painting on.",
            ),
        ],
        "Reading": [*shared.layout, shared.time],
    },
    [
        "crop slide.svs --crop 0,0,2000,2000 -o part.png",
        "crop scan.ome.zarr --crop 0,0,10,500,500,40 -o part.tif",
    ],
)
