"""What `segprop track` does."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import take_cutting, take_extras, take_options
from segprop.apps.cli.terminal import open_runner, remark, remark_least_sure, say
from segprop.io.frames.marks import ClipMarks
from segprop.io.frames.opening import open_clip
from segprop.workflows.exports import COCO
from segprop.workflows.video.job import Track
from segprop.workflows.video.stills import save_frames
from segprop.workflows.video.summaries import TABLE, VIDEO

EXPORTS = {"table": TABLE, "video": VIDEO, "coco": COCO}  # by flag


def run(
    source: Path,
    scribbles: Path | None,
    names: dict[int, str],
    out: Path,
    stills: tuple[int, ...],
    **flags: Any,
) -> None:
    if bool(scribbles) == bool(stills):
        raise click.UsageError("Give either '--scribbles' or '--save-frame'")
    cutting, options = take_cutting(flags), take_options(flags, scribbles)
    with (
        closing(open_clip(source, options.axes, options.spacing, options.series)) as clip,
        open_runner() as runner,
    ):
        if scribbles is None:
            for path in save_frames(clip, stills, out, say):
                click.echo(click.format_filename(path))
            return
        marks = ClipMarks(clip, scribbles, names=names, unmarked=options.unmarked, palette=options.palette)
        exports = tuple(name for flag, name in EXPORTS.items() if flags[flag])
        track = Track(clip, marks, out, options, take_extras(flags), exports, cutting)
        outcomes, tables = track.run(runner)
        reused = sum(each.reused for each in outcomes)
        remark(f"{len(clip)} frames done ({reused} of them earlier), from the marks of {len(marks)}")
        if "cutout" in track.extras and not cutting.class_ids:
            remark(f"cut out id {track.cutout_ids[0]}; --cutout-class chooses another")
    remark_least_sure(outcomes, marks)
    for name in ("masks", *tables):
        click.echo(click.format_filename(out / name))
