import click

from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH

COUNT = click.IntRange(1, 1000)

command = Command(
    "evaluate",
    """Score methods on a data set, into OUT/results.csv and OUT/report.html.

    DATASET is BSDS500 (its BSR, BSDS500 or data folder, or "bsds500" for the fetched copy), or a folder with
    images/, truth/ and perhaps scribbles/.
    """,
    [argument("dataset", type=PATH)],
    {
        "The data set": [
            option("--split", help="BSDS500's train, val or test.  [default: val]"),
            shared.ignore,
            shared.size,
            shared.unmarked,
            shared.palette,
        ],
        "What is compared": [
            option(
                "--method",
                "methods",
                multiple=True,
                default=["eftp"],
                metavar="M",
                help=f"{shared.METHOD_HELP} Baselines: random-walker, watershed. Repeat it to compare. "
                "Two or more of the papers' methods run with no network, beside the default, segprop.",
            ),
            option(
                "--graph",
                "graphs",
                type=shared.GRAPH,
                multiple=True,
                default=["regions"],
                help=f"{shared.GRAPH_HELP} Repeat it to compare.",
            ),
            *shared.graph_parameters,
            *shared.parameters,
            shared.plain,
            shared.find,
            shared.features,
            shared.model,
            shared.allow_foreign,
        ],
        "Marks": [
            option(
                "--scribbles", type=PATH, help="A folder of strokes.  [default: DATASET/scribbles, if any]"
            ),
            option(
                "--marks",
                type=click.Choice(["given", "drawn", "random", "boxes", "clicks"]),
                help="Strokes from files, or from the truth: strokes, random seed pixels, a tight box "
                "or a click.  [default: random with --repeats, else given if there are any, else drawn]",
            ),
            option("--repeats", type=COUNT, metavar="N", help="Average over N draws of the marks."),
            option(
                "--seed-pixels",
                type=click.IntRange(1),
                default=20,
                metavar="N",
                help="Random pixels per class.",
            ),
            shared.seed,
            option(
                "--interact", type=COUNT, metavar="N", help="Let a simulated user add N strokes, or N clicks."
            ),
            option(
                "--object",
                "object_id",
                type=int,
                metavar="ID",
                help="The class to box or click, or whose IoU that user follows.",
            ),
        ],
        "Outputs and workers": [shared.out, *shared.workers],
    },
    [
        "evaluate bsds500 -o out",
        "evaluate my-set --method eftp --method random-walker -o out",
        "evaluate my-set --marks boxes --interact 6 -o out",
        "evaluate my-set --model cells.segprop -o out",
    ],
)
