"""The family trees of a clip, as a plot."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from segprop.analysis.drawing.side_by_side import encode_figure
from segprop.core.objects import Track
from segprop.core.palette import hue_of, to_hex
from segprop.workflows.check.ends import LooseEnd
from segprop.workflows.evaluation.report.panels import data_address
from segprop.workflows.evaluation.report.plots import Plot

MOST_TRACKS = 150
WIDTH, ROW = 9, 0.17  # inches


def plot_lineage(tracks: Mapping[int, Track], ends: Sequence[LooseEnd], count: int) -> Plot:
    """Of a clip of `count` frames."""
    rows = rows_of(tracks)
    height = max(rows.values()) + 1
    axes = (figure := Figure((WIDTH, 0.8 + ROW * height), layout="constrained")).subplots()
    for number, row in rows.items():
        _, first, last, parent = tracks[number]
        axes.hlines(row, first - 0.5, last + 0.5, to_hex(hue_of(number)), linewidth=2)
        if parent in rows:
            forks = [tracks[parent].last + 0.5] * 2
            axes.plot([*forks, first - 0.5], [rows[parent], row, row], color="grey", linewidth=0.8)
        axes.text(first - 0.5, row - 0.05, f" {number}", size=7, va="bottom", in_layout=False)
    loose = [(each.after - 0.5, rows[each.number]) for each in ends if each.number in rows]
    axes.plot(*np.reshape(loose, (-1, 2)).T, "kx", markersize=5)
    axes.set(xlabel="Frame", xlim=(-0.5, count - 0.5), ylim=(height - 0.5, -1), yticks=[])
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.tick_params(top=True, labeltop=True)
    which = "Each track" if len(rows) == len(tracks) else f"{len(rows)} of {len(tracks):,} tracks, each"
    description = f"{which} with its number, the largest families first. A cross is a loose end."
    return Plot(data_address(encode_figure(figure, ".svg"), "svg+xml"), description)


def rows_of(tracks: Mapping[int, Track]) -> dict[int, float]:
    """Of as many as can be read. A mother lies midway between her daughters."""
    daughters, sizes = defaultdict(list), dict.fromkeys(tracks, 1)
    for number in sorted(tracks, key=lambda each: (tracks[each].first, each), reverse=True):
        daughters[parent := tracks[number].parent].append(number)
        sizes[parent] = sizes.get(parent, 0) + sizes[number]
    waiting, chosen = sorted(daughters[0], key=lambda each: (sizes[each], -each)), list[int]()
    while waiting and len(chosen) < MOST_TRACKS:
        chosen.append(waiting.pop())
        waiting += daughters[chosen[-1]]
    leaves = [each for each in chosen if set(chosen).isdisjoint(daughters[each])]
    rows = {number: float(row) for row, number in enumerate(leaves)}
    for number in reversed(chosen):
        if own := [rows[each] for each in daughters[number] if each in rows]:
            rows[number] = sum(own) / len(own)
    return rows
