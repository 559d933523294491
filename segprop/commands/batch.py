from pathlib import Path
from typing import Any

import click

from segprop.commands import many, options
from segprop.commands.options import PATH


@click.command()
@click.argument("images", metavar="IMAGES_DIR", type=PATH)
@click.option("--scribbles", type=PATH, required=True, help="The folder of strokes, named like the photos.")
@many.workers
@click.option("--overlays", is_flag=True, help="Also write OUT/overlays/ID.png.")
@options.settings
def batch(
    images: Path,
    scribbles: Path,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overlays: bool,
    **rest: Any,
) -> int:
    """Segment a folder into OUT/masks/ID.png. Run it again to resume."""
    from segprop.jobs.batch import Batch

    work = Batch(out.absolute(), options.make_settings(**rest), overlays)
    outcomes = many.run_all(work, work.start(images, scribbles), jobs, scheduler)
    work.finish(outcomes)
    click.echo(click.format_filename(out / "results.csv"))
    return many.exit_status(outcomes)
