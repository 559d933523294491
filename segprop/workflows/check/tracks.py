"""The page by which the tracks of a clip are checked: one file that can be sent on."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from segprop.core.objects import Track
from segprop.workflows.check.ends import Frames, LooseEnd, encode_change, loose_ends
from segprop.workflows.check.lineage import WIDTH, plot_lineage
from segprop.workflows.check.page import class_title, embed, render
from segprop.workflows.evaluation.report.panels import data_address
from segprop.workflows.evaluation.report.plots import Plot, line_style

MOST_SHOWN, MOST_LISTED = 12, 100  # frames


def encode_track_check(
    frames: Frames, tracks: Mapping[int, Track], rgb_of: Callable[[int], np.ndarray], names: Mapping[int, str]
) -> bytes:
    """Call it as `encode_track_check(linked, linked.tracks, lambda index: clip.photo(index).rgb, names)`.

    `names` are the classes'. Each frame's objects are read in turn, and only the photos that are shown.
    This module is slow to import.
    """
    mothers = {each.parent for each in tracks.values()} - {0}
    counts, ends = [], list[LooseEnd]()
    for index in range(len(frames)):
        objects = frames[index]
        counts.append(Counter(each.class_id for each in objects))
        ends += loose_ends(index, objects, len(frames), tracks, mothers)
    changes = worst_first(ends)
    classes = sorted({each.class_id for each in tracks.values()})
    return render(
        "tracks.html",
        frames=len(frames),
        tracks=len(tracks),
        divisions=len(mothers),
        ends=len(ends),
        counts=[_plot_counts([own[each] for own in counts], class_title(each, names)) for each in classes],
        lineage=tracks and plot_lineage(tracks, ends, len(frames)),
        shown=[
            (own, data_address(encode_change(own[0], frames, rgb_of), "jpeg")) for own in changes[:MOST_SHOWN]
        ],
        listed=changes[:MOST_LISTED],
        unlisted=len(changes[MOST_LISTED:]),
    )


def worst_first(ends: Sequence[LooseEnd]) -> list[list[LooseEnd]]:
    """Those of each frame together: the frames with the most first, and in each the longest track first."""
    by_frame = defaultdict(list)
    for each in sorted(ends, key=lambda each: -each.length):
        by_frame[each.after].append(each)
    return sorted(by_frame.values(), key=len, reverse=True)


def _plot_counts(counts: Sequence[int], title: str) -> Plot:
    axes = (figure := Figure((WIDTH, 2.4), layout="constrained")).subplots()
    axes.stairs(counts, np.arange(len(counts) + 1) - 0.5, fill=True, color=line_style(0)["color"])
    axes.set(xlabel="Frame", ylabel="Objects", xlim=(-0.5, len(counts) - 0.5))
    axes.locator_params("x", integer=True, min_n_ticks=1)
    return embed(figure, f"{title}: {counts[0]:,} in the first frame, and {counts[-1]:,} in the last")
