"""What `segprop score` does."""

import json
from pathlib import Path

import click

from segprop.analysis import scores
from segprop.analysis.scores.pooled import describe_pooled
from segprop.apps.cli.terminal import print_scores, remark_left_out, say
from segprop.io.images.formats import is_dicom_folder
from segprop.io.truth import Ignore, read_pair
from segprop.workflows.evaluation.folders import score_folders


def run(mask: Path, truth_file: Path, ignore: Ignore, as_json: bool) -> None:
    if mask.is_dir() and not is_dicom_folder(mask):
        found = score_folders(mask, truth_file, ignore, say)
    else:
        labels, truth = read_pair(mask, truth_file, ignore)
        found = scores.score(labels, truth.segmentations, truth.ignore, truth.by_id) | truth.left_out
    remark_left_out(found)
    if as_json:
        click.echo(json.dumps(found))
        return
    if "pictures" in found:
        click.echo(f"Means over {found['pictures']:,} picture(s):")
    print_scores(found)
    if "class_iou" in found:
        print_pooled(found)


def print_pooled(found: dict, of: str = "") -> None:
    click.echo(f"Pooled over all pictures{of}:")
    for title, value in describe_pooled(found).items():
        click.echo(f"{title:<17} {value:.4f}")
