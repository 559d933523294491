import json
from pathlib import Path
from typing import Any

import click

from segprop.commands import options
from segprop.commands.options import PATH
from segprop.commands.terminal import print_scores, progress_bar, remark
from segprop.errors import blaming

EXTRAS = ("overlay", "probabilities", "uncertainty", "figure")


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
@click.option("--truth", "truth_file", type=PATH, help="Score against a label image or a BSDS .mat.")
@options.ignore
@options.as_json
@options.settings
def segment(
    image: Path,
    scribble_file: Path,
    output: Path | None,
    no_overlay: bool,
    truth_file: Path | None,
    ignore: int | None,
    as_json: bool,
    **rest: Any,
) -> None:
    """Turn a photo and its strokes into a mask and an overlay."""
    from segprop.files.atomic import check_outputs, write_files
    from segprop.files.masks import natural_suffix, read_truth
    from segprop.files.resize import resize_truth
    from segprop.jobs.outputs import Outputs, check_formats

    extras = {kind: path for kind in EXTRAS if (path := rest.pop(kind))}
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
    check_formats(paths, scribbles)
    check_outputs(paths.values(), filter(None, (image, scribble_file, truth_file)))

    with blaming(image), progress_bar("Refining", "tile") as progress:
        result = settings.segmenter(photo).segment(scribbles.marks, exact=settings.exact, progress=progress)
    remark(scribbles.describe())
    outputs = Outputs(photo, scribbles, result)
    write_files(outputs.encode(paths))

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
