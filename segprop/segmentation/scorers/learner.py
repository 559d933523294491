"""A learner's scores as evidence: from this picture's own strokes, or from a model."""

from typing import TYPE_CHECKING

import numpy as np

from segprop.core.errors import InputError
from segprop.core.evidence import Evidence

if TYPE_CHECKING:
    from segprop.segmentation.models.view import View


def from_examples(view: "View", strokes: Evidence) -> Evidence:
    if len(np.unique(strokes.markers.columns)) < len(strokes.classes):
        raise InputError("finding all needs examples of the background too; mark some")
    return view.evidence(strokes)


def from_model(view: "View", strokes: Evidence) -> Evidence:
    return view.evidence(strokes)
