import click

from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH


def _on_a_frame(flag: click.Option) -> click.Option:
    """The same flag, with a frame in front of its value."""
    form = f"FRAME:{flag.metavar}"

    def parse(text: str) -> tuple[str, object]:
        frame, _, place = text.rpartition(":")
        if not frame:
            raise click.BadParameter(f"write it as {form}")
        return frame, flag.type(place)

    purpose = f"{flag.help} FRAME is a name, or a number from 0."
    return option(*flag.opts, str(flag.name), type=parse, multiple=True, metavar=form, help=purpose)


command = Command(
    "track",
    "Follow strokes through time, into OUT/masks/ID.png. Run it again to resume.",
    [argument("source", metavar="FRAMES_DIR|VIDEO|TIME_SERIES", type=PATH)],
    {
        "Marks": [
            option(
                "--scribbles", type=PATH, help="A folder of strokes or annotations, named like their frames."
            ),
            *map(_on_a_frame, shared.shapes),
            option(
                "--masks", type=PATH, help="A folder of whole masks from any tool, named like their frames."
            ),
            shared.names,
            option(
                "--save-frame",
                "stills",
                type=click.IntRange(0),
                multiple=True,
                metavar="N",
                help="Only save this frame in OUT/frames, to paint on. It may be repeated.",
            ),
        ],
        "What to find": shared.finding,
        "Outputs": [
            shared.out,
            option("--video", is_flag=True, help="Also write the tinted frames as OUT/overlay.mp4."),
            option("--overlays", is_flag=True, help="Also write OUT/overlays/ID.png."),
            option("--coco", is_flag=True, help="Also write the objects, or else masks, as OUT/coco.json."),
            option("--table", is_flag=True, help="Also measure each class as a whole, in OUT/track.csv."),
        ],
        "Objects": [
            *shared.objects,
            option("--mot", is_flag=True, help="Also write their boxes as OUT/mot.txt, for MOTChallenge."),
            option("--ctc", is_flag=True, help="Also write OUT/ctc, for the Cell Tracking Challenge."),
        ],
        "Cutouts": [
            option("--cutouts", is_flag=True, help="Also write OUT/cutouts/ID.png."),
            option(
                "--alpha-video", type=PATH, help="Also save them as a video with transparency: .mov or .webm."
            ),
            option(
                "--matte-video", type=PATH, help="Also save their alpha as a grey video: .mp4, .mov or .webm."
            ),
            *shared.cutting,
        ],
        "The solve": [shared.method],
        "Reading": [shared.unmarked, shared.palette, shared.mask_holds, *shared.layout],
    },
    [
        "track clip.mp4 --save-frame 0 -o out",
        "track clip.mp4 --scribbles strokes -o out --video",
        "track lapse.tif --scribbles strokes --objects 1 -o out",
        "track clip.mp4 --box 0:75,15,482,392 -o out --alpha-video cut.mov",
    ],
)
