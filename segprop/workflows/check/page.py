"""One self-contained HTML page, in the style of the evaluation's report."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, PackageLoader, PrefixLoader
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from segprop.analysis.drawing.side_by_side import encode_figure
from segprop.workflows.check.pictures import (
    BINS_PER_DOUBLING,
    SHOWN,
    PictureCounts,
    SizeGroup,
    blurred,
    furthest,
    most_in_doubt,
    short,
)
from segprop.workflows.evaluation import report
from segprop.workflows.evaluation.report.panels import data_address
from segprop.workflows.evaluation.report.plots import INCHES, Plot, line_style


def render_check(pictures: Sequence[PictureCounts], failed: Sequence[str], names: Mapping[int, str]) -> bytes:
    class_ids = sorted({class_id for each in pictures for class_id in each.counts})
    kinds = sorted({kind for each in pictures for kind in each.medians})
    classes = [
        {
            "id": class_id,
            "title": class_title(class_id, names),
            "total": sum(each.counts.get(class_id, 0) for each in pictures),
            "plots": [
                _plot_counts(pictures, class_id),
                *(_plot_sizes(pictures, kind) for kind in kinds if kind.class_id == class_id),
            ],
        }
        for class_id in class_ids
    ]
    soft = blurred(pictures)
    galleries = {
        "Much less sharp than the rest": soft[:SHOWN],
        "Furthest from the rest": furthest(pictures),
        "Most in doubt": most_in_doubt(pictures),
    }
    return render(
        "page.html",
        pictures=pictures,
        failed=failed,
        classes=classes,
        kinds=kinds,
        galleries=galleries,
        blurred={each.id for each, _ in soft},
    )


def render(template: str, **values: object) -> bytes:
    loader = PrefixLoader(
        {"check": PackageLoader(__package__, "."), "report": PackageLoader(report.__name__, ".")}
    )
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"short": short, "embedded": lambda path: data_address(path.read_bytes(), "jpeg")}
    environment.filters["link"] = lambda path: quote(os.fsencode(f"{path.parent.name}/{path.name}"))
    return environment.get_template(f"check/{template}").render(values).encode(errors="backslashreplace")


def class_title(class_id: int, names: Mapping[int, str]) -> str:
    return f"Class {class_id}" + (f", {names[class_id]}" if class_id in names else "")


def _plot_counts(pictures: Sequence[PictureCounts], class_id: int) -> Plot:
    axes = (figure := Figure(INCHES, layout="constrained")).subplots()
    counts = [each.counts.get(class_id, 0) for each in pictures]
    axes.stairs(counts, np.arange(len(counts) + 1) + 0.5, fill=True, color=line_style(0)["color"])
    axes.set(xlabel="Picture, by its row in the table", ylabel="Objects", xlim=(0.5, len(counts) + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return embed(figure, "Counts by picture")


def _plot_sizes(pictures: Sequence[PictureCounts], kind: SizeGroup) -> Plot:
    axes, bins = (figure := Figure(INCHES, layout="constrained")).subplots(), Counter[int]()
    for each in pictures:
        bins.update(each.bins.get(kind, ()))
    edges = np.arange(min(bins) - BINS_PER_DOUBLING, max(bins) + BINS_PER_DOUBLING + 2)
    heights = [bins[each] for each in edges[:-1]]
    axes.stairs(heights, 2 ** (edges / BINS_PER_DOUBLING), fill=True, color=line_style(1)["color"])
    axes.set(xlabel="Size", ylabel="Objects", xscale="log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if len(edges) < 10 * BINS_PER_DOUBLING else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return embed(figure, f"Sizes, in {kind.unit}")


def embed(figure: Figure, description: str) -> Plot:
    figure.axes[0].yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return Plot(data_address(encode_figure(figure, ".svg"), "svg+xml"), description)
