from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH

command = Command(
    "learn",
    "Learn from a few marked pictures or frames, for --model to segment others.",
    [argument("images", metavar="IMAGES_DIR|CLIP|SLIDE", type=PATH)],
    {
        "Examples to learn from": [
            option(
                "--scribbles",
                type=PATH,
                multiple=True,
                help="A folder of strokes or annotations, or a COCO file. Repeat it to add corrections. "
                "With --crop, a picture of strokes.",
            ),
            option("--masks", type=PATH, help="A folder of whole masks, from any tool."),
            shared.crop("Learn from this part of one slide, as segprop crop saves it."),
        ],
        "The model": [
            option("-o", "--output", type=PATH, required=True, metavar="MODEL", help="The model's file."),
            shared.find,
            shared.features,
            shared.channels,
        ],
        "Reading": [shared.unmarked, shared.palette, shared.mask_holds, *shared.layout, shared.time],
    },
    [
        "learn pictures --scribbles strokes -o cells.segprop",
        "learn pictures --masks truth --channels 1 -o cells.segprop",
        "learn lapse.tif --scribbles strokes -o cells.segprop",
        "learn slide.tif --crop 0,0,2000,2000 --scribbles strokes.png -o cells.segprop",
    ],
)
