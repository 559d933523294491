"""What `segprop learn` does."""

from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import check_needs, take_options
from segprop.apps.cli.terminal import remark, remark_find, say
from segprop.core.errors import one_line
from segprop.core.palette import colour_name
from segprop.features.backbone import COLOUR_ONLY
from segprop.io.slides.opening import is_zarr
from segprop.learning.pixels import PixelLearner
from segprop.segmentation.learn import is_clip
from segprop.segmentation.model import Model
from segprop.segmentation.models.tiling import why_not_in_tiles
from segprop.workflows.learn import learn_clip, learn_crop, learn_folder

LEANS = 0.2  # of what is found; a channel without which less is lost is not named


def run(
    images: Path,
    scribbles: tuple[Path, ...],
    masks: Path | None,
    output: Path,
    crop: tuple[int, ...] | None,
    **rest: Any,
) -> None:
    check_needs(
        mask_holds=("--masks", masks), unmarked=("--scribbles", scribbles), palette=("--scribbles", scribbles)
    )
    options = take_options(rest)
    if crop or is_zarr(images) or (options.time is not None and images.is_file()):
        if masks or len(scribbles) != 1:
            raise click.UsageError(
                "a crop or a time point takes one picture of strokes; give --scribbles once, and no --masks"
            )
        model, leaning = learn_crop(images, crop, scribbles[0], output, options)
        if cause := why_not_in_tiles(model.find, model.features):
            remark(f"warning: this cannot segment a slide a tile at a time, since {cause}")
    elif not (scribbles or masks):
        raise click.UsageError("there is nothing to learn from; give --scribbles or --masks")
    elif is_clip(images, [*scribbles, masks], options.axes, options.series):
        if len(scribbles) > 1:
            raise click.UsageError("a clip takes one folder of strokes; give --scribbles once")
        model, leaning = learn_clip(images, next(iter(scribbles), None), masks, output, options, say)
        if options.find == "auto":
            remark_find(model.find)
    else:
        model, leaning = learn_folder(images, scribbles, masks, output, options, say)
        if options.find == "auto":
            remark_find(model.find)
        if options.find == "auto" and model.find == "marked":
            remark("if these are crops of a slide, learn with --find all: only that goes a tile at a time")
    _remark_what_it_goes_by(model, leaning)
    _print_score(model)
    click.echo(click.format_filename(output))


def _remark_what_it_goes_by(model: Model, leaning: dict[int, float]) -> None:
    assert isinstance(model.learner, PixelLearner)
    if model.learner.placed:
        remark("it goes by position too, since each class lies in much the same place in every example")
    if model.features != COLOUR_ONLY and not model.learner.projection.size:
        remark(f"it does without {model.features}, whose features are too coarse for these classes")
    if leaning:
        losses = ", ".join(f"{loss:.0%} without channel {channel}" for channel, loss in leaning.items())
        needed = [str(channel) for channel, loss in leaning.items() if loss >= LEANS]
        leans = f"channel{'s' * (len(needed) > 1)} {', '.join(needed)}" if needed else "no single channel"
        remark(f"it leans on {leans}: of what it finds, it loses {losses}")
        remark("if a channel holds what you will measure, such as a marker, leave it out with --channels")


def _print_score(model: Model) -> None:
    rows = [("Class", "IoU on pictures left out")]
    for class_id in model.classes.tolist():
        name = model.names.get(class_id) or colour_name(model.colours[class_id])
        score = model.iou.get(class_id)
        rows.append((one_line(Warning(f"{class_id} {name}")), "unknown" if score is None else f"{score:.2f}"))
    width = max(len(title) for title, _ in rows) + 2
    for title, verdict in rows:
        click.echo(title.ljust(width) + verdict)
    if len(model.iou) < len(model.classes):
        click.echo(
            "Strokes alone cannot tell how good a model is: that takes a whole mask of one picture, "
            "and marks on another. Look at some overlays, or add --masks."
        )
