"""What `segprop segment` does."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from segprop.apps.cli.options import (
    check_needs,
    cutting_flag,
    take_counting,
    take_cutting,
    take_options,
    was_given,
)
from segprop.apps.cli.terminal import (
    open_runner,
    print_scores,
    progress_bar,
    remark,
    remark_find,
    remark_left_out,
    remark_scorer,
    say,
)
from segprop.io.exports import yolo
from segprop.io.images.formats import stem_of
from segprop.io.shapes.numbers import as_shapes
from segprop.io.slides.opening import SlideFile
from segprop.io.writer import Writer, save
from segprop.propagation.methods import name_of
from segprop.segmentation.options import Options
from segprop.segmentation.result import as_corrected
from segprop.workflows.inputs import Sources
from segprop.workflows.outputs import OUTPUTS
from segprop.workflows.request import ANY, OF_OBJECTS, Request
from segprop.workflows.segment import segment_photo
from segprop.workflows.slides.route import goes_by_tiles, mask_in_kind

# The flags that tiles cannot serve.
NEED_THE_WHOLE = {
    *("scribble_file", "boxes", "clicks", "names", "earlier", "truth_file", "exact", "per_class", "yolo"),
    *(OUTPUTS.keys() - {"overlay", "objects"}),
}
Report = tuple[dict[str, Path], dict[str, Any], dict[str, int], dict[str, float]]
"""The files by kind, facts for --json, counts and scores."""


def run(
    image: Path,
    scribble_file: Path | None,
    earlier: Path | None,
    truth_file: Path | None,
    as_json: bool,
    jobs: int | None,
    scheduler: str | None,
    **flags: Any,
) -> None:
    shapes = as_shapes(flags["boxes"], flags["clicks"])
    if not (scribble_file or shapes or earlier or flags["model"]):
        raise click.UsageError("Missing option '--scribbles', '--box', '--click', '--mask' or '--model'")
    check_needs(
        mask_holds=("--mask", earlier),
        unmarked=("--scribbles", scribble_file),
        palette=("--scribbles", scribble_file),
        ignore=("--truth", truth_file),
    )
    options = take_options(flags, scribble_file)
    request, file = (
        _make_request(image, flags),
        SlideFile(image, options.axes, options.spacing, options.series, options.time),
    )
    if goes_by_tiles(file, options, request, _flag_for_whole(), bool(jobs or scheduler)):
        paths, facts, counts, scores = _in_tiles(file, options, request, jobs, scheduler)
    else:
        if jobs or scheduler:
            remark(
                "this is segmented whole, here: --jobs and --scheduler share out only the tiles of a slide"
            )
        sources = Sources(image, scribble_file, shapes, earlier, flags["names"], truth_file, flags["ignore"])
        paths, facts, counts, scores = _whole(file, sources, options, request)
    remark_left_out(scores)
    if as_json:
        named = {kind: str(path) for kind, path in paths.items()}
        click.echo(json.dumps(named | {"method": name_of(options.method)} | facts | counts | scores))
        return
    for name, value in ({kind: click.format_filename(path) for kind, path in paths.items()} | counts).items():
        click.echo(f"{name:<14}{value}")
    if scores:
        print_scores(scores)


def _whole(file: SlideFile, sources: Sources, options: Options, request: Request) -> Report:
    with progress_bar("Refining", "tile") as progress:
        done = segment_photo(sources, options, request, progress)
    result, files, paths = done.outputs.result, done.files(), done.paths
    remark(done.description)
    if options.find == "auto" and not sources.mask:
        remark_find(result.find, odds=[result.odds])
    remark_scorer(result.scorer, options)
    if options.model:
        files[paths["mask"]] = mask_in_kind(file, result.labels, paths["mask"]) or files[paths["mask"]]
    writer = _make_room_in_data_set(paths, files) if "yolo_image" in paths else Writer([], say)
    save(files, sources.image, corrected=as_corrected(result, paths["mask"]), writer=writer)
    if "cutout" in paths and not request.cutting.class_ids:
        remark(f"cut out id {result.subject}; --cutout-class chooses another")
    facts = {
        "find": result.find,
        "scorer": result.scorer,
        "classes": result.annotations.ids,
        "converged": result.converged,
    }
    per_class = {"per_class": request.per_class} if request.per_class else {}
    return paths | per_class, facts, done.outputs.counts, done.scores()


def _make_room_in_data_set(paths: Mapping[str, Path], files: Mapping[Path, bytes]) -> Writer:
    """What is set aside goes beside its images, and not among them, where it would still be trained on."""
    from segprop.io.folders import list_pictures  # slow to import

    writer, image = Writer([paths["yolo_data"].parent], say), paths["yolo_image"]
    for other in list_pictures(image.parent) if image.parent.is_dir() else ():
        if stem_of(other) == stem_of(image) and other not in files:
            writer.set_aside(other, "would share the new photo's labels")
    return writer


def _in_tiles(
    file: SlideFile, options: Options, request: Request, jobs: int | None, scheduler: str | None
) -> Report:
    from segprop.workflows.slides.job import segment_slide  # slow to import

    assert options.model
    with open_runner(jobs, scheduler) as runner:
        done = segment_slide(file, options, request, runner)
    remark_scorer("learner", options)
    if not done.converged:
        remark("warning: the solve did not converge, so some labels may be wrong; try a smaller alpha")
    facts = {
        "find": "all",
        "scorer": "learner",
        "classes": options.model.classes.tolist(),
        "converged": done.converged,
    }
    return done.paths, facts, done.counts, {}


def _make_request(image: Path, flags: dict[str, Any]) -> Request:
    stem, cutting, counting = stem_of(image), take_cutting(flags), take_counting(flags)
    given: Mapping[str, Path] = {kind: flags[kind] for kind in OUTPUTS if flags.get(kind)}
    if (flag := cutting_flag()) and "cutout" not in given:
        raise click.UsageError(f"{flag} needs --cutout FILE")
    if flags["no_overlay"] and "overlay" in given:
        raise click.UsageError("--overlay and --no-overlay contradict each other")
    mask = flags["output"] or Path(f"{stem}_mask{ANY}")
    targets = {"mask": mask} | (
        {} if flags["no_overlay"] else {"overlay": mask.parent / f"{stem}_overlay{ANY}"}
    )
    targets |= given
    if data_set := flags["yolo"]:
        if image.parent.resolve() != (data_set / yolo.IMAGES).resolve():  # or it is labelled where it lies
            targets["yolo_image"] = data_set / yolo.IMAGES / f"{stem}{ANY}"
        targets |= {"yolo_labels": data_set / yolo.LABELS / f"{stem}{ANY}", "yolo_data": data_set / yolo.DATA}
    with_objects = dict.fromkeys(OF_OBJECTS, mask.parent / f"{stem}_objects{ANY}")
    return Request(targets, cutting, counting, with_objects, flags["per_class"])


def _flag_for_whole() -> str | None:
    known = click.get_current_context().command.params
    return next(
        (each.opts[0] for each in known if each.name in NEED_THE_WHOLE and was_given(each.name)), None
    )
