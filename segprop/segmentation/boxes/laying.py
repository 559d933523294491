"""Lay the boxes' cuts over all the rest, and tell their objects apart."""

from collections.abc import Sequence

import numpy as np
import scipy
from scipy import sparse

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import dilate
from segprop.core.arrays.tiles import Span, relative, shape_of, widened
from segprop.core.markers import Markers
from segprop.core.objects import Object, Objects
from segprop.segmentation.boxes.cutting import Cut
from segprop.segmentation.engines.probabilities import ProbabilityMap, ProbabilityTable

MOSTLY, SPANNED = 0.9, 0.8  # of a cut's pixels, and of each side of its box


def unboxed(markers: Markers, annotations: Annotations) -> Markers:
    """Those that do not lie in a box of their own class."""
    taken = np.zeros(len(markers.columns), bool)
    for box in annotations.boxes:
        taken |= markers.within(box.span) & (markers.columns == annotations.column(box.class_id))
    return markers[~taken] if annotations.boxes else markers


def lay_boxes(
    rest: ProbabilityMap, annotations: Annotations, cuts: Sequence[Cut], laid: int
) -> ProbabilityMap:
    """Where objects overlap, the smaller box is taken to lie in front.

    `rest` is used up. It has the first `laid` of the cuts already."""
    claimed, visible = np.zeros(rest.rows.shape, bool), []
    new = set(cuts[laid:])
    for cut in _front_to_back(cuts):
        own = cut.mask & ~claimed[cut.box.span]
        claimed[cut.box.span] |= own
        if cut in new and (annotations.mask is None or not _is_honoured(cut, own, rest, annotations)):
            visible.append((cut, own))
    if not visible:
        return rest
    rows, tables, used = rest.rows.astype(np.int32, copy=False), [rest.table], len(rest.table.winners)
    behind = _behind(annotations)
    for cut, own in visible:
        # Beside the object its doubt is kept too, where nothing else has a claim.
        kept = own | (~claimed[cut.box.span] & (rows[cut.box.span] == behind))
        wanted, numbers = np.unique(cut.solved.rows[kept], return_inverse=True)
        column = annotations.column(cut.box.class_id)
        tables.append(_among_classes(cut.solved.table, wanted, column, behind, rest.class_count))
        rows[cut.box.span][kept] = used + numbers
        used += len(wanted)
    converged = rest.converged and all(cut.solved.converged for cut in cuts)
    return ProbabilityMap(ProbabilityTable.join(tables), rows, converged)


def boxed_objects(answer: ProbabilityMap, annotations: Annotations, cuts: Sequence[Cut]) -> Objects:
    """Each box's cut, less what corrections took from it, and with what its class gained in the box."""
    shape, markers, objects = answer.rows.shape, annotations.markers, {}
    taken = {box.class_id: np.zeros(shape, bool) for box in annotations.boxes}
    for cut in cuts:
        taken[cut.box.class_id][cut.box.span] |= cut.mask
    in_front = np.zeros(shape, bool)
    for cut in _front_to_back(cuts):
        span, class_id = cut.box.span, cut.box.class_id
        window = widened(span, [1] * len(shape), shape)
        inner, column = relative(span, window), annotations.column(class_id)
        present = answer.winners_at(window) == column
        own = cut.mask & (
            present[inner] | (in_front[span] & (answer.winners_at(span) != _behind(annotations)))
        )
        if (gained := present & ~taken[class_id][window]).any():
            anchors = np.zeros_like(gained)
            anchors[inner] = own
            marked = markers.where[:, markers.within(span) & (markers.columns == column)]
            anchors[tuple(marked - [[each.start] for each in window])] = True
            added = _patches_of_box(gained, anchors, inner)
            taken[class_id][span] |= added
            own |= added
        in_front[span] |= own
        objects[cut] = Object.within(class_id, span, own)
    return Objects(shape, tuple(objects[cut] for cut in cuts))


def _behind(annotations: Annotations) -> int | None:
    return None if annotations.background is None else annotations.column(annotations.background)


def _patches_of_box(gained: np.ndarray, anchors: np.ndarray, inner: Span) -> np.ndarray:
    """Those that touch an anchor, and do not run on beyond the box, as a neighbour in its corner does."""
    patches, count = scipy.ndimage.label(gained)
    beyond, wanted = np.ones_like(gained), np.zeros(count + 1, bool)
    beyond[inner] = False
    wanted[patches[dilate(anchors, [1] * anchors.ndim) & gained]] = True
    wanted[patches[beyond]] = False
    return wanted[patches[inner]]


def _front_to_back(cuts: Sequence[Cut]) -> list[Cut]:
    return sorted(cuts, key=lambda cut: -cut.mask.size)[::-1]  # of equal boxes, the later


def _is_honoured(cut: Cut, visible: np.ndarray, mask: ProbabilityMap, annotations: Annotations) -> bool:
    """Whether the mask so far has this box's object already, as it was cut or as it has been corrected."""
    span, column, markers = cut.box.span, annotations.column(cut.box.class_id), annotations.markers
    present = mask.winners_at(span) == column
    if np.count_nonzero(present & visible) >= MOSTLY * np.count_nonzero(visible):
        return True
    opposed = markers.where[:, markers.within(span) & (markers.columns != column)]
    if (visible & ~present)[tuple(opposed - [[each.start] for each in span])].any() and (
        present & visible
    ).any():
        return True
    pieces = scipy.ndimage.find_objects(scipy.ndimage.label(present)[0])
    return any((np.divide(shape_of(piece), present.shape) >= SPANNED).all() for piece in pieces)


def _among_classes(
    table: ProbabilityTable, rows: np.ndarray, column: int, behind: int | None, count: int
) -> ProbabilityTable:
    """Some rows of a table of object and rest, with a column for every class."""
    columns: Sequence[int] = column, (column if behind is None else behind)
    spread = sparse.csr_array((np.ones(2, np.float32), ((0, 1), columns)), shape=(2, count))
    return ProbabilityTable(table.shares[rows] @ spread, np.array(columns, np.uint16)[table.winners[rows]])
