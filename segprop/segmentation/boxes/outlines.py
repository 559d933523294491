"""Outlines are kept as they were drawn. As a stroke, one that reached into a box would claim its object."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations, Outline
from segprop.core.objects import Objects
from segprop.segmentation.engines.probabilities import ProbabilityMap


def lay_outlines(
    solved: ProbabilityMap, boxed: Objects, annotations: Annotations
) -> tuple[ProbabilityMap, Objects]:
    """Every pixel is certain, but those that still show what the boxes' solve gave them."""
    unnumbered = (replace(each, number=0) for each in annotations.outlines)  # a photo's count in order
    outlines = (*(Outline(each.class_id, each.box, each.mask) for each in boxed), *unnumbered)
    columns = replace(annotations, boxes=(), outlines=outlines).outlines_as_strokes().marks.clip(1) - 1
    rows = np.where(solved.spread(solved.table.winners) == columns, solved.rows, columns)
    return replace(solved, rows=rows), replace(
        boxed, members=tuple(each for each in outlines if each.is_object)
    )
