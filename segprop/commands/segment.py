import json
from pathlib import Path
from typing import Any

import click

from segprop.commands import options
from segprop.commands.options import PATH
from segprop.commands.terminal import print_scores, progress_bar, remark
from segprop.errors import blaming

EXTRAS = ("overlay", "probabilities", "uncertainty", "figure", "cutout", "coco")


@click.command()
@click.argument("image", type=PATH)
@click.option(
    "--scribbles", "scribble_file", type=PATH, required=True, help="The strokes, at the photo's size."
)
@click.option("-o", "--output", type=PATH, help="The mask: .png, .tif or .npy.  [default: IMAGE_mask.png]")
@click.option("--overlay", type=PATH, help="The tinted photo.  [default: IMAGE_overlay.png, beside the mask]")
@click.option("--no-overlay", is_flag=True, help="Write no overlay.")
@click.option("--probabilities", type=PATH, help="Also save class probabilities: .npy or .tif.")
@click.option(
    "--uncertainty", type=PATH, help="Also save a picture that is bright where the label is in doubt."
)
@click.option("--figure", type=PATH, help="Also save photo, strokes and result side by side.")
@click.option("--cutout", type=PATH, help="Also save one class on transparency, with a soft edge: .png.")
@options.cutout_class
@click.option("--per-class", type=PATH, metavar="DIR", help="Also save a black and white mask per class.")
@click.option("--coco", type=PATH, help="Also save the mask as COCO JSON.")
@click.option("--truth", "truth_file", type=PATH, help="Score against a label image or a BSDS .mat.")
@options.ignore
@options.as_json
@options.settings
def segment(
    image: Path,
    scribble_file: Path,
    output: Path | None,
    no_overlay: bool,
    cutout_class: int | None,
    per_class: Path | None,
    truth_file: Path | None,
    ignore: int | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Turn a photo and its strokes into a mask and an overlay."""
    from segprop.files.atomic import check_outputs, write_files
    from segprop.files.masks import natural_suffix, read_truth
    from segprop.files.resize import resize_truth
    from segprop.jobs.outputs import Outputs, check_request

    extras = {kind: path for kind in EXTRAS if (path := rest.pop(kind))}
    if cutout_class is not None and "cutout" not in extras:
        raise click.UsageError("--cutout-class needs --cutout FILE")
    if no_overlay and "overlay" in extras:
        raise click.UsageError("--overlay and --no-overlay contradict each other")
    settings = options.make_settings(**rest)
    photo, scribbles = settings.read(image, scribble_file)
    truth = truth_file and read_truth(truth_file, ignore)
    if truth:
        with blaming(truth_file):
            truth.check_shape(photo.shape)
    photo, scribbles = settings.resize(image, photo, scribbles)

    ndim = len(photo.shape)
    mask = output or Path(f"{image.stem}_mask{natural_suffix(max(scribbles.ids), ndim)}")
    paths = {"mask": mask, "overlay": mask.parent / f"{image.stem}_overlay{natural_suffix(0, ndim)}"} | extras
    if no_overlay:
        del paths["overlay"]
    class_paths = {
        class_id: per_class / f"{image.stem}_{class_id}{natural_suffix(0, ndim)}"
        for class_id in scribbles.ids
        if per_class
    }
    check_request(paths, scribbles, cutout_class)
    check_outputs([*paths.values(), *class_paths.values()], filter(None, (image, scribble_file, truth_file)))

    with blaming(image), progress_bar("Refining", "tile") as progress:
        result = settings.segmenter(photo).segment(scribbles.marks, exact=settings.exact, progress=progress)
    remark(scribbles.describe())
    outputs = Outputs(photo, scribbles, result, image.name, cutout_class)
    write_files(outputs.encode(paths) | outputs.class_masks(class_paths))
    if "cutout" in paths and cutout_class is None:
        remark(f"cut out id {outputs.cutout_id}; --cutout-class chooses another")
    if per_class:
        paths["per_class"] = per_class

    scores = {}
    if truth:
        from segprop.scores import score

        truth = resize_truth(truth, settings.size) if settings.size else truth
        scores = score(outputs.labels, truth.segmentations, truth.ignore, truth.by_id)
    if as_json:
        facts = {"method": rest["method"], "classes": scribbles.ids, "converged": result.converged}
        click.echo(json.dumps({kind: str(path) for kind, path in paths.items()} | facts | scores))
    else:
        for kind, path in paths.items():
            click.echo(f"{kind:<14}{click.format_filename(path)}")
        print_scores(scores)
