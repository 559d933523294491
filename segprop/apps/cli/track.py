"""What `segprop track` does."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import (
    check_needs,
    take_counting,
    take_cutting,
    take_extras,
    take_options,
    was_given,
)
from segprop.apps.cli.terminal import open_runner, remark, remark_find, remark_least_sure, say
from segprop.apps.cli.usage import shared
from segprop.core.annotations import Annotations
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.io.frames.opening import open_clip
from segprop.io.shapes.numbers import as_shapes
from segprop.io.shapes.shapes import Shape
from segprop.segmentation.tracking.learnt import LearntTracker
from segprop.workflows.exports import COCO
from segprop.workflows.runner.receipts import Outcome
from segprop.workflows.video.job import Track
from segprop.workflows.video.linked import CTC, MOT
from segprop.workflows.video.stills import save_frames
from segprop.workflows.video.summaries import TABLE, VIDEO

EXPORTS = {"table": TABLE, "video": VIDEO, "coco": COCO, "mot": MOT, "ctc": CTC}  # by flag
MOST_CHANGES = 10  # that are told of one class
OnFrame = tuple[str, Sequence[float]]


def run(
    source: Path,
    scribbles: Path | None,
    masks: Path | None,
    boxes: Sequence[OnFrame],
    clicks: Sequence[OnFrame],
    names: dict[int, str],
    out: Path,
    stills: tuple[int, ...],
    **flags: Any,
) -> None:
    if stills:
        _check_only_saving()
    elif not (scribbles or masks or boxes or clicks or flags["model"]):
        raise click.UsageError(
            "Give '--scribbles', '--box', '--click', '--masks', '--model' or '--save-frame'"
        )
    check_needs(
        mask_holds=("--masks", masks), unmarked=("--scribbles", scribbles), palette=("--scribbles", scribbles)
    )
    cutting, options = take_cutting(flags), take_options(flags, scribbles)
    counting = take_counting(flags)
    with (
        closing(open_clip(source, options.axes, options.spacing, options.series)) as clip,
        open_runner() as runner,
    ):
        if stills:
            for path in save_frames(clip, stills, out, say):
                click.echo(click.format_filename(path))
            return
        marks = ClipMarks(
            clip,
            scribbles or {},
            _shapes_by_frame(clip, boxes, clicks),
            masks=masks,
            mask_holds=options.mask_holds,
            known=options.known,
            names=names,
            unmarked=options.unmarked,
            palette=options.palette,
        )
        exports = tuple(name for flag, name in EXPORTS.items() if flags[flag])
        videos = {kind: path for kind in ("alpha", "matte") if (path := flags[f"{kind}_video"])}
        only_videos = videos and not (flags["cutouts"] or cutting.crop or cutting.background)
        extras = tuple(kind for kind in take_extras(flags) if not (kind == "cutout" and only_videos))
        track = Track(clip, marks, out, options, extras, exports, cutting, videos, counting)
        outcomes, tables = track.run(runner)
        reused = sum(each.reused for each in outcomes)
        remark(f"{len(clip)} frames done ({reused} of them earlier), from the marks of {len(marks)}")
        if options.find == "auto" and isinstance(track.tracker, LearntTracker):
            remark_find("all")
        if ("cutout" in extras or videos) and not cutting.class_ids:
            remark(f"cut out id {track.cutout_ids[0]}; --cutout-class chooses another")
    _remark_absences(outcomes, marks.classes)
    remark_least_sure(outcomes, marks)
    for path in (*(out / name for name in ("masks", *tables)), *videos.values()):
        click.echo(click.format_filename(path))


def _remark_absences(outcomes: Sequence[Outcome], classes: Annotations) -> None:
    """A class that has yet to appear is not lost."""
    changes: dict[int, list[str]] = {}
    last: set[int] = set()
    for outcome in outcomes:
        shown = set(outcome.report["shown"])
        for class_id in sorted(shown ^ last):
            change = "back" if class_id in shown else "lost"
            changes.setdefault(class_id, []).append(f"{change} in frame {outcome.id}")
        last = shown
    for class_id, (_, *told) in changes.items():
        name = f" ({classes.names[class_id]})" if class_id in classes.names else ""
        more = f", and {len(told) - MOST_CHANGES:,} more such, which --table shows" * (
            len(told) > MOST_CHANGES
        )
        if told:
            say(f"id {class_id}{name} is {', '.join(told[:MOST_CHANGES])}{more}")


def _check_only_saving() -> None:
    needed = (shared.out, *shared.layout)
    for flag in click.get_current_context().command.params:
        if flag.name not in ("source", "stills") and flag not in needed and was_given(str(flag.name)):
            raise click.UsageError(f"--save-frame only saves frames; give {flag.opts[0]} in another run")


def _shapes_by_frame(clip: Clip, *kinds: Sequence[OnFrame]) -> dict[int, tuple[Shape, ...]]:
    """From the boxes and the clicks."""
    found: dict[int, tuple[list[Sequence[float]], ...]] = defaultdict(lambda: ([], []))
    for kind, given in enumerate(kinds):
        for frame, place in given:
            found[clip.place_of(frame)][kind].append(place)
    return {index: as_shapes(*own) for index, own in found.items()}
