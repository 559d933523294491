"""From a result to its objects."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from segprop.analysis.objects.editing import apply_edits
from segprop.analysis.objects.find import Parting, find_objects
from segprop.core.annotations import Annotations
from segprop.core.image import Image
from segprop.core.objects import Objects
from segprop.segmentation.options import Options


class Answer(Protocol):
    """What objects need of a result."""

    image: Image
    annotations: Annotations
    options: Options
    given: Objects

    @property
    def numbers(self) -> np.ndarray: ...


def parting_of(options: Options, class_count: int, spacing: Sequence[float] | None = None) -> Parting:
    return Parting(spacing, options.channels, options.model.parting if options.model else {}, class_count)


def objects_of(answer: Answer, class_ids: Collection[int], min_size: int | None = None) -> Objects:
    return apply_edits(unedited_objects(answer, class_ids, min_size), answer.annotations.edits)


def unedited_objects(answer: Answer, class_ids: Collection[int], min_size: int | None = None) -> Objects:
    """Those that the user told apart, and then whatever else of these classes can be parted."""
    given, marked = answer.given, answer.annotations
    members = [each for each in given if np.count_nonzero(each.mask) >= (min_size or 0)]
    parting = parting_of(answer.options, len(marked.ids), answer.image.spacing)
    for class_id in (each for each in class_ids if each in marked.ids):
        mask = answer.numbers == marked.number(class_id)
        members += find_objects(mask, class_id, parting, min_size, given, answer.image.values, answer.numbers)
    return replace(given, members=tuple(members))
