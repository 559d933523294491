"""One self-contained HTML page, which is fit to be shared."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from segprop.analysis.scores.pooled import describe_pooled
from segprop.core.errors import one_line
from segprop.core.palette import to_hex
from segprop.workflows.evaluation.baselines import BASELINES
from segprop.workflows.evaluation.datasets import Dataset
from segprop.workflows.evaluation.protocol import Protocol
from segprop.workflows.evaluation.report.gallery import Gallery
from segprop.workflows.evaluation.report.panels import VERDICTS
from segprop.workflows.evaluation.report.plots import line_style, plot_effort, plot_spreads
from segprop.workflows.evaluation.statistics import (
    Rows,
    advantage,
    describe_count,
    own_scores,
    plus_minus,
    score_names,
)
from segprop.workflows.evaluation.user import HARM, TARGET

MEANINGS = {
    "object_iou": "Intersection over union of the object alone.",
    "nmi": "Normalised mutual information, over the geometric mean of the two entropies.",
    "ri": "RI: the share of pairs of pixels that result and truth both join or both part.",
    "ari": "The Rand index, rescaled so that chance scores 0.",
    "iou": "Intersection over union, as a mean over all true classes. One that has no stroke counts as 0.",
    "dice": "Twice the intersection over the sum of the two areas, as a mean over all true classes.",
    "boundary_f": "How much of each outline lies close to the other, as an F-measure.",
    "pri": "Probabilistic Rand index: the mean Rand index over all of an image's true segmentations.",
    "voi": "Variation of information, in bits. For this score alone, lower is better.",
    "covering": "Each true region's best intersection over union, weighted by its area.",
}
STARTS_A_PATH = r"(?<![^\s'\"(])"
ANY_ABSOLUTE_FOLDER = r"(?:[A-Za-z]:)?[/\\](?:[^\s/\\]+[/\\])+"


def render_report(
    summary: Mapping[str, Any], rows: Mapping[str, Rows], protocol: Protocol, dataset: Dataset, out: Path
) -> bytes:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "plus_minus": plus_minus,
        "advantage": advantage,
        "describe_count": describe_count,
        "describe_pooled": describe_pooled,
        "line_style": line_style,
        "shareable": partial(
            _shareable, folders=[*dataset.folders, out, Path(summary["settings"]["features"])]
        ),
    }
    findings = _findings(summary, rows, protocol, out) if rows else {}
    page = environment.get_template("page.html").render(
        summary, protocol=protocol, baselines=BASELINES, **findings
    )
    return page.encode(errors="backslashreplace")


def _findings(
    summary: Mapping[str, Any], rows: Mapping[str, Rows], protocol: Protocol, out: Path
) -> dict[str, Any]:
    gallery = Gallery(rows, protocol, out)
    return {
        "names": score_names(next(iter(rows.values()))),
        "of_classes": own_scores(next(iter(rows.values()))),
        "meanings": MEANINGS,
        "methods": list(rows),
        "spreads": plot_spreads(rows),
        "effort_plot": plot_effort(summary["interaction"], protocol) if protocol.interact else None,
        "target": f"{TARGET:.2f}",
        "harm": HARM,
        "sorts": gallery.titles,
        "gallery": gallery.entries(),
        "inks": {verdict: to_hex(colour[:3]) for verdict, colour in VERDICTS.items()},
    }


def _shareable(text: str, folders: Iterable[Path]) -> str:
    """Paths lose all that lies above the folders of this run, whose names may hold spaces."""
    parents = {form.parent for each in folders for form in (each, each.absolute(), each.resolve())}
    above = {str(parent) + os.sep for parent in parents if parent.name}
    above |= {one_line(Warning(each)) for each in above}  # as a failure's message spells it
    choices = [*map(re.escape, sorted(above, key=len, reverse=True)), ANY_ABSOLUTE_FOLDER]
    return re.sub(f"{STARTS_A_PATH}(?:{'|'.join(choices)})", "", text)
