"""The report's plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from segprop.evaluation.statistics import Rows, score_names
from segprop.evaluation.user import TARGET


def plot_spread(rows: Mapping[str, Rows]) -> Figure:
    figure = Figure((10, 3.2), layout="constrained")
    names = score_names(next(iter(rows.values())))
    shown = "nmi", "ri", "object_iou" if "object_iou" in names else "iou"
    for axes, name in zip(figure.subplots(1, 3), shown, strict=True):
        for method, own in rows.items():
            values = np.sort([row[name] for row in own])
            axes.plot(
                100 * (np.arange(len(values)) + 0.5) / len(values), values, ".-", markersize=3, label=method
            )
        axes.set(xlabel="Images, worst first (%)", ylabel=names[name], ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    return figure


def plot_effort(interaction: Mapping[str, Any], correction: str) -> Figure:
    figure = Figure((6, 3.4), layout="constrained")
    axes = figure.subplots()
    for method, effort in interaction.items():
        axes.plot(effort["iou"], ".-", label=method)
    axes.axhline(TARGET, color="grey", linestyle=":")
    axes.set(xlabel=f"{correction.title()}s added", ylabel="Mean IoU")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
