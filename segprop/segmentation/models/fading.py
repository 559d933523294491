"""Teach a clip's model again, so that it keeps up as things fade."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segprop.features.picture import Picture
from segprop.io.annotations import read_annotations, with_background
from segprop.learning.fading import EXPOSURES, faded
from segprop.learning.fitting import fit
from segprop.learning.training_set import Labelled, gather
from segprop.segmentation.models.examples import Example, labels_of
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.solve import solve

MOST_EXAMPLES = 6  # more show the clip's changes themselves
TOLERANCE = 0.02  # of a class's labels


def for_fading(examples: Sequence[Example], options: Options) -> Options:
    """It learns from its own masks of the examples, and from copies of them that fade. The model stays as it
    is if the user's labels then fare worse, as they do where dim things are marked as background."""
    model = options.model
    if not model or len(model.classes) != 2 or len(examples) > MOST_EXAMPLES or options.features != "colour":
        return options
    wholes = []
    for _, image, marks in examples:
        labels = solve(PreparedImage(image), with_background(marks), options).labels
        wholes.append(Labelled(Picture(image.channels(options.channels), spacing=image.spacing), labels))
    ground = int(np.bincount(wholes[0].labels.ravel()).argmax())
    copies = [faded(wholes[number % len(wholes)], ground, number) for number in range(len(EXPOSURES))]
    learner = fit(gather([*wholes, *copies], False, False), "all")[0]
    if not np.array_equal(learner.classes, model.classes):
        return options
    again = replace(options, model=replace(model, learner=learner))
    return again if (_recalls(examples, again) > _recalls(examples, options) - TOLERANCE).all() else options


def _recalls(examples: Sequence[Example], options: Options) -> np.ndarray:
    """By class, the share of its labels that the model gets right by itself."""
    right, labelled = np.zeros((2, 2))
    for example in examples:
        labels, image = labels_of(example, options), example.image
        found = solve(PreparedImage(image), read_annotations(image, known=options.known), options)
        right += [np.sum(found.labels[labels == each] == each) for each in found.classes]
        labelled += [np.sum(labels == each) for each in found.classes]
    return np.asarray(right / labelled.clip(1))
