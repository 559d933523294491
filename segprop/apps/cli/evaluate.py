"""What `segprop evaluate` does."""

from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import take_options, was_given
from segprop.apps.cli.score import print_pooled
from segprop.apps.cli.terminal import MOST_CLASSES, open_runner, remark, remark_finds, remark_outcomes
from segprop.segmentation.options import PARAMETERS
from segprop.workflows.evaluation.baselines import BASELINES
from segprop.workflows.evaluation.contenders import choose_contenders
from segprop.workflows.evaluation.datasets import find_dataset
from segprop.workflows.evaluation.protocol import Protocol
from segprop.workflows.evaluation.run import Evaluation
from segprop.workflows.evaluation.statistics import (
    advantage,
    describe_count,
    own_scores,
    plus_minus,
    score_names,
)
from segprop.workflows.evaluation.user import TARGET

COLUMN = 17  # characters


def run(
    dataset: Path,
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    split: str | None,
    methods: tuple[str, ...],
    graphs: tuple[str, ...],
    scribbles: Path | None,
    marks: str | None,
    repeats: int | None,
    interact: int | None,
    **rest: Any,
) -> int:
    found = find_dataset(dataset, split, scribbles)
    if scribbles and marks not in (None, "given"):
        raise click.UsageError(f"--marks {marks} makes its own marks, so leave --scribbles out")
    if rest["model"] and (
        marks or scribbles or repeats or was_given("graphs") or set(methods) & set(BASELINES)
    ):
        raise click.UsageError("--model is scored by itself, so leave out marks, graphs and baselines")
    marks = "none" if rest["model"] else marks
    prompted = marks in ("boxes", "clicks")
    if prompted and repeats:
        raise click.UsageError(f"--marks {marks} is the same every time, so leave --repeats out")
    if rest["object_id"] is not None and not (interact or prompted or rest["model"]):
        raise click.UsageError("--object needs --interact N, or --marks boxes or clicks")
    marks = marks or ("random" if repeats and not scribbles else "given" if found.scribbles else "drawn")
    chosen = {name: rest.pop(name) for name in ("seed_pixels", "seed", "object_id", "ignore")}
    protocol = Protocol(marks, repeats or 1, interact=interact or 0, **chosen)
    parameters = {name: value for name in PARAMETERS if (value := rest.pop(name)) is not None}
    options = take_options(rest)
    contenders = choose_contenders(methods, graphs, parameters, options)
    work = Evaluation(found, out.absolute(), contenders, options, protocol)
    _refuse_unused(work)
    with open_runner(jobs, scheduler) as runner:
        outcomes, summary = work.run(runner)
    status = remark_outcomes(outcomes)
    rows = [row for each in outcomes for row in each.report.get("rows", [])]
    chose = {name for name, each in contenders.items() if each.method and each.find == "auto"}
    remark_finds([row for row in rows if row["method"] in chose], "results")
    for name, words in summary["ran"].items():
        remark(f"[{name}] {words}")
    if "leaving out" in summary["truth"]:
        remark(f"scored against {summary['truth']}")
    _print_table(summary, protocol)
    click.echo(click.format_filename(out / "report.html"))
    return status


def _refuse_unused(work: Evaluation) -> None:
    protocol, has_ours = work.protocol, any(each.method for each in work.contenders.values())
    draws = protocol.marks in ("drawn", "random") or (protocol.interact and not protocol.is_prompted)
    uses = {
        "seed": (draws, "nothing is drawn at random"),
        "seed_pixels": (protocol.marks == "random", "the marks are not random pixels"),
        **dict.fromkeys(("unmarked", "palette"), (protocol.marks == "given", "no strokes are read")),
        "ignore": (not work.dataset.is_bsds, "BSDS500's truth labels every pixel"),
        "plain": (not (work.options.model and protocol.interact), "the network corrects a model's masks"),
    }
    for name in ("graphs", "neighbours", "position", "find", "features"):
        uses[name] = has_ours, "only baselines run"
    for flag in click.get_current_context().command.params:
        is_used, cause = uses.get(flag.name or "", (True, ""))
        if not is_used and was_given(flag.name or ""):
            raise click.UsageError(f"{cause}, so leave {flag.opts[0]} out")


def _print_table(summary: dict[str, Any], protocol: Protocol) -> None:
    rows = list(summary.get("means", {}).values())
    names = score_names(rows)
    shown = "nmi", "ri", "object_iou" if "object_iou" in names else "iou", "boundary_f"
    efforts = summary.get("interaction", {})
    goal = f"{protocol.counted} for {TARGET:.2f} {protocol.followed_name}"
    lines = [["Method", *(names[name] for name in shown), goal * bool(efforts)]]
    for method, means in summary.get("means", {}).items():
        own = efforts.get(method)
        effort = _describe_effort(own, protocol) if own else ""
        lines.append([method, *(plus_minus(means[name]) for name in shown), effort])
    if len(summary["settings"]["graphs"]) > 1:
        for pair, own in summary.get("differences", {}).items():
            marked = (plus_minus(own[name]) + "*" * abs(advantage(own[name], name)) for name in shown)
            lines.append([pair.replace("−", "-"), *marked])
    if "iou" in shown and "pooled" not in summary and 0 < len(titles := own_scores(rows)) <= 2 * MOST_CLASSES:
        lines += [[""], ["Each class", *summary["means"]]]
        lines += [[title, *(plus_minus(row[key]) for row in rows)] for key, title in titles.items()]
    width = max(COLUMN, *(len(title) + 2 for title, *_ in lines))
    for title, *cells in lines:
        click.echo((title.ljust(width) + "".join(cell.ljust(COLUMN) for cell in cells)).rstrip())
    for method, pooled in summary.get("pooled", {}).items():
        print_pooled(pooled, f", by {method}" * (len(summary["pooled"]) > 1))
    if any(cell.endswith("*") for line in lines for cell in line):
        remark("* marks a clear difference: its 95% interval leaves out 0")
    if efforts and not protocol.is_prompted:
        remark(f"A simulated user adds the strokes. {protocol.describe_chance()}")


def _describe_effort(own: dict[str, Any], protocol: Protocol) -> str:
    count = describe_count(own, protocol.correction)
    return f"{count} ({own['reached']:.0%} get there); {own['harmful']:.1%} of corrections harm"
