"""What `batch` and `evaluate` share: running many cases in front of a user."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from segprop.commands import options
from segprop.commands.terminal import remark

if TYPE_CHECKING:
    from segprop.files.folders import Case
    from segprop.jobs.parallel import Outcome

workers = options.together(
    click.option("-o", "--output", "out", type=options.PATH, required=True, help="The folder for results."),
    click.option(
        "--jobs", type=click.IntRange(1), metavar="N", help="Images at a time.  [default: all cores]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that sees the same files."),
)


def run_all(
    work: Callable[["Case"], "Outcome"], cases: Sequence["Case"], jobs: int | None, scheduler: str | None
) -> list["Outcome"]:
    from tqdm import tqdm

    from segprop.jobs.parallel import run_cases

    outcomes = []
    for outcome in tqdm(
        run_cases(work, cases, jobs, scheduler), total=len(cases), unit="image", disable=None
    ):
        if outcome.error:
            tqdm.write(f"failed: {outcome.error}", sys.stderr)
        elif not outcome.report["converged"]:
            tqdm.write(f"warning: the solve for {outcome.id!r} did not converge", sys.stderr)
        outcomes.append(outcome)
    failed, reused = sum(bool(each.error) for each in outcomes), sum(each.reused for each in outcomes)
    remark(f"{len(outcomes) - failed} done ({reused} of them earlier), {failed} failed")
    return sorted(outcomes, key=lambda outcome: outcome.id)


def exit_status(outcomes: Sequence["Outcome"]) -> int:
    return int(any(outcome.error for outcome in outcomes))
