"""What `segprop batch` does."""

from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import check_needs, take_counting, take_cutting, take_extras, take_options
from segprop.apps.cli.terminal import open_runner, remark_finds, remark_least_sure, remark_outcomes, say
from segprop.workflows.batch import Batch
from segprop.workflows.exports import CHECK, EXPORTS, RESULTS


def run(
    images: Path,
    scribbles: Path | None,
    masks: Path | None,
    names: dict[int, str],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    **flags: Any,
) -> int:
    if not (scribbles or masks or flags["model"]):
        raise click.UsageError("Missing option '--scribbles', '--masks' or '--model'")
    check_needs(
        mask_holds=("--masks", masks), unmarked=("--scribbles", scribbles), palette=("--scribbles", scribbles)
    )
    options, counting, cutting = take_options(flags, scribbles), take_counting(flags), take_cutting(flags)
    extras, exports = take_extras(flags), tuple(name for name, own in EXPORTS.items() if flags.get(own.flag))
    batch = Batch(
        images, scribbles, out.absolute(), options, masks, extras, exports, cutting, counting, names
    )
    with open_runner(jobs, scheduler) as runner:
        outcomes = batch.run(runner)
    status = remark_outcomes(outcomes)
    if options.find == "auto" and not masks:
        remark_finds([outcome.report for outcome in outcomes], "pictures")
    remark_least_sure(outcomes)
    if counting.class_ids:
        say(f"check the counts in {out / CHECK}")
    click.echo(click.format_filename(out / RESULTS))
    return status
