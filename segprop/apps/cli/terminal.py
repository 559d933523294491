"""Results go to standard output; progress and remarks go to standard error."""

import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from segprop.core.errors import one_line
from segprop.propagation.methods import name_of
from segprop.workflows.doubt import least_sure

if TYPE_CHECKING:
    from segprop.segmentation.options import Options
    from segprop.workflows.runner.receipts import Outcome
    from segprop.workflows.runner.run import Runner

CLEAR_LINE = "\r\x1b[K"
BAR_DELAY = 0.5  # seconds
MOST_CLASSES = 20  # whose own scores are printed
FINDS = {"marked": "the things that are stroked", "all": "everything that looks like the strokes"}
SCORERS = {
    "propagation": "the marks are the labels, and no network ran",
    "network": "segprop's graph network scored the superpixels",
    "learner": "a pixel classifier learnt from the examples",
    "sam": "SAM's masks were weighed against the graph's answer",
    "mask": "the given mask was kept, but for its corrections",
}


def remark(text: str) -> None:
    click.echo(text, err=True)


def say(text: str) -> None:
    """One line, whatever names are in it, and clear of the progress bar."""
    remark(CLEAR_LINE * sys.stderr.isatty() + one_line(Warning(text)))


def remark_find(find: str, where: str = "", odds: Sequence[float | None] = ()) -> None:
    """`odds` are those of the pictures that it was chosen for."""
    from segprop.segmentation.find import CLOSE  # slow to import

    remark(f"chose --find {find}{where}: {FINDS[find]}")
    if close := sum(own is not None and abs(own) < CLOSE for own in odds):
        other, which = next(each for each in FINDS if each != find), f" for {close}" * (len(odds) > 1)
        remark(f"that was a close call{which}; --find {other} gives {FINDS[other]}")


def remark_scorer(scorer: str, options: "Options") -> None:
    solved = f"; {name_of(options.method)} on the pixel graph, by multigrid" * (options.graph == "pixels")
    remark(f"scorer {scorer}: {SCORERS[scorer]}{solved}")


def remark_finds(reports: Sequence[Mapping[str, Any]], unit: str) -> None:
    """What `--find auto` chose."""
    for find in FINDS:
        if odds := [report.get("odds") for report in reports if report.get("find") == find]:
            remark_find(find, f" for {len(odds)} of {len(reports)} {unit}", odds)


def remark_outcomes(outcomes: Sequence["Outcome"]) -> int:
    """Returns the exit status."""
    failed, reused = sum(bool(each.error) for each in outcomes), sum(each.reused for each in outcomes)
    remark(f"{len(outcomes) - failed} done ({reused} of them earlier), {failed} failed")
    return int(failed > 0)


def remark_least_sure(outcomes: Sequence["Outcome"], marked_frames: Collection[int] | None = None) -> None:
    doubts, in_time = [each.report.get("doubt", 0) for each in outcomes], marked_frames is not None
    if len(outcomes) > 1 and (unsure := least_sure(doubts, marked_frames or (), in_time)):
        names = ", ".join(outcomes[index].id for index in unsure)
        say(f"least sure of {'frames ' * in_time}{names}; look there first")


def print_scores(scores: Mapping[str, float]) -> None:
    from segprop.analysis.scores import NAMES, class_names  # slow to import

    own = class_names(scores)
    for name, title in (dict(islice(own.items(), 2 * MOST_CLASSES)) | NAMES).items():
        click.echo(f"{title:<14}{scores[name]:.4f}")
    if len(own) > 2 * MOST_CLASSES:
        remark(f"--json gives the scores of all {len(own) // 2:,} classes")


def remark_left_out(scores: Mapping[str, Any]) -> None:
    for key, share in scores.items():
        if (value := key.removeprefix("left_out_")) != key:
            what = f"is {value}; --ignore none scores them too" if value.isdecimal() else "has no data"
            remark(f"the scores leave out {100 * share:.3g}% of the pixels, where the truth {what}")


def open_runner(jobs: int | None = 1, scheduler: str | None = None) -> "closing[Runner]":
    from segprop.workflows.runner.run import Runner  # slow to import, and one photo needs none

    return closing(Runner(jobs, scheduler, say, progress_bar))


@contextmanager
def progress_bar(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for (done, total). The bar shows only on a terminal, and only for work that lasts."""
    due, bar = time.monotonic() + BAR_DELAY, None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() > due and sys.stderr.isatty():
            from tqdm import tqdm  # slow to import

            style: dict[str, Any] = {"desc": label, "unit": unit, "unit_scale": unit == "B", "leave": False}
            bar = stack.enter_context(tqdm(initial=done, total=total, **style))
        if bar is not None:
            bar.total = total
            bar.update(done - bar.n)

    with ExitStack() as stack:
        yield advance
