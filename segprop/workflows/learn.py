"""Learn a model from whichever pictures of a folder or a clip have marks, or from a crop of a slide."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from segprop.core.errors import InputError, blaming
from segprop.io.annotations import read_marks
from segprop.io.atomic import check_apart, check_outputs
from segprop.io.classes import legend_path
from segprop.io.folders import list_photos
from segprop.io.slides.opening import SlideFile
from segprop.learning.channels import lean_on_channels
from segprop.learning.pixels import PixelLearner
from segprop.segmentation.learn import clip_examples
from segprop.segmentation.model import Model, load_model
from segprop.segmentation.models.examples import Example, Examples, pair_folders
from segprop.segmentation.models.learn import labelled_of, learn_from
from segprop.segmentation.options import Options
from segprop.workflows.slides.crop import read_crop


class Learnt(NamedTuple):
    model: Model
    leaning: dict[int, float]
    """By channel, counted from 1: the share of what the model finds that it loses without that channel."""


def learn_folder(
    images: Path,
    scribbles: Sequence[Path],
    masks: Path | None,
    out: Path,
    options: Options,
    say: Callable[[str], None],
) -> Learnt:
    """Write the model to `out`."""
    check_model_target(out, [])
    pairs, wholes = pair_folders(images, scribbles, masks, say)
    model = learn_from(examples := Examples(pairs, options, masks=wholes), options)
    model.save(out)
    say(f"read the marks of {len(pairs)} of {len(list_photos(images))} pictures")
    return Learnt(model, _leaning(model, examples, options))


def learn_clip(
    clip: Path,
    scribbles: Path | None,
    masks: Path | None,
    out: Path,
    options: Options,
    say: Callable[[str], None],
) -> Learnt:
    check_model_target(out, [clip])
    with clip_examples(clip, scribbles, masks, options) as examples:
        model = learn_from(examples, options)
        model.save(out)
        say(f"read the marks of {len(examples)} frame{'s' * (len(examples) > 1)}")
        return Learnt(model, _leaning(model, examples, options))


def learn_crop(
    slide: Path, corners: tuple[int, ...] | None, scribbles: Path, out: Path, options: Options
) -> Learnt:
    """From strokes of the crop's size. Unless told otherwise it finds all, as a model for a slide must."""
    check_apart([out], [slide])
    check_model_target(out, [scribbles, legend_path(scribbles)])
    image = read_crop(SlideFile(slide, options.axes, options.spacing, options.series, options.time), corners)
    example = Example(
        str(slide),
        image,
        read_marks(image, scribbles, unmarked=options.unmarked, palette=options.palette, trimap=False),
    )
    with blaming(scribbles):
        model = learn_from([example], replace(options, find="all") if options.find == "auto" else options)
    model.save(out)
    return Learnt(model, _leaning(model, [example], options))


def _leaning(model: Model, examples: Sequence[Example], options: Options) -> dict[int, float]:
    """As seen in the first example that labels more than the ground."""
    learner = model.learner
    assert isinstance(learner, PixelLearner)
    for picture, labels, _ in (labelled_of(each, options) for each in examples):
        if not np.isin(labels, (0, learner.classes[learner.ground])).all():
            return dict(
                zip(options.channels or count(1), lean_on_channels(learner, picture, labels), strict=False)
            )
    return {}


def check_model_target(out: Path, inputs: Sequence[Path]) -> None:
    check_outputs([out], inputs)
    try:
        if out.exists():
            load_model(out)
    except InputError as error:
        raise InputError(
            f"{out}: this file is not a model that segprop can read, so it stays; choose another name"
        ) from error
