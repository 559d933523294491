"""The objects of a finished picture: those that were boxed or outlined, and the classes that are split."""

import warnings
from dataclasses import replace
from itertools import compress

import numpy as np
import scipy

from segprop.core.annotations import FROM_SHAPES, OBJECT, Annotations
from segprop.core.objects import Object, Objects
from segprop.io.exports.shapes import Instance
from segprop.io.resize import resize_labels
from segprop.segmentation.result import Result
from segprop.workflows.measuring import Counting


def yields_objects(annotations: Annotations, counting: Counting) -> bool:
    """A photo that is annotated as empty does too: it has none."""
    return bool(counting.class_ids or counting.unparted) or annotations.has_objects or _is_empty(annotations)


def object_classes(annotations: Annotations, counting: Counting) -> list[int]:
    """With those that the annotations name, so that two parts of one data set list the same."""
    marked = set(annotations.object_ids)
    marked |= set() if annotations.mask_objects is None else {OBJECT}
    named = annotations.names.keys() - {annotations.background} if annotations.kind == FROM_SHAPES else set()
    return sorted({*counting.class_ids, *counting.unparted, *marked, *named})


def gather_objects(result: Result, counting: Counting) -> Objects:
    if not (result.given or counting.class_ids or counting.unparted):
        return result.given
    from segprop.analysis.objects.editing import apply_edits  # slow to import
    from segprop.segmentation.objects import unedited_objects

    if empty := sum(not each.mask.any() for each in result.given):
        warnings.warn(f"left out {empty} box(es) in which no object was found", stacklevel=2)
    found, marked = unedited_objects(result, counting.class_ids, counting.min_size), result.annotations
    pieces = (each for own in counting.unparted if own in marked.ids for each in _pieces(result, own))
    found = apply_edits(replace(found, members=(*found, *pieces)), marked.edits)
    return replace(found, members=tuple(each for each in found if each.mask.any()))


def scaled_shapes(objects: Objects, size: tuple[int, ...]) -> list[Instance]:
    """Scaled to `size`, as their mask would be."""
    sources = [resize_labels(np.arange(old), [new]) for old, new in zip(objects.shape, size, strict=True)]
    scaled = zip(objects.numbering(), (_scaled(each, sources) for each in objects), strict=True)
    return [
        Instance(each.class_id, each.box[1].start, each.box[0].start, each.mask, number=number)
        for number, each in scaled
        if each.mask.any()
    ]


def scaled_crowds(annotations: Annotations, size: tuple[int, ...]) -> list[Instance]:
    crowds = Objects(
        annotations.marks.shape, tuple(each for each in annotations.outlines if not each.is_object)
    )
    return [replace(each, is_crowd=True, number=0) for each in scaled_shapes(crowds, size)]


def _pieces(result: Result, class_id: int) -> list[Object]:
    """Where the user has told this class's objects apart, any other piece needs a mark of its own."""
    from segprop.analysis.objects.find import are_kept

    numbers, count = scipy.ndimage.label(result.labels == class_id, np.ones((3,) * result.labels.ndim))
    wanted = set(range(1, count + 1))
    if given := [each for each in result.given if each.class_id == class_id]:
        markers = result.annotations.markers
        wanted &= set(numbers[*markers.where[:, markers.columns == result.annotations.column(class_id)]])
        wanted.difference_update(*(np.unique(numbers[each.box][each.mask]) for each in given))
    boxes = scipy.ndimage.find_objects(numbers)
    found = [Object(class_id, boxes[at - 1], numbers[boxes[at - 1]] == at) for at in sorted(wanted)]
    sizes = np.array([np.count_nonzero(each.mask) for each in (*found, *given)])
    return list(compress(found, are_kept(sizes, None)))


def _scaled(one: Object, sources: list[np.ndarray]) -> Object:
    """`sources` gives, along each axis, the old place of each new pixel."""
    box, places = [], []
    for old, source in zip(one.box, sources, strict=True):
        box.append(slice(*np.searchsorted(source, [old.start, old.stop]).tolist()))
        places.append(source[box[-1]] - old.start)
    return Object.within(one.class_id, tuple(box), one.mask[np.ix_(*places)])


def _is_empty(annotations: Annotations) -> bool:
    return (
        annotations.kind == FROM_SHAPES
        and annotations.mask is None
        and set(annotations.ids) <= {annotations.background}
    )
