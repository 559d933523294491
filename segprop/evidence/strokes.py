"""Evidence from strokes: the marked pixels are held."""

import numpy as np

from segprop.arrays.ids import as_ids, check_class_count
from segprop.evidence import Evidence
from segprop.evidence.markers import Markers


def from_strokes(scribbles: np.ndarray) -> Evidence:
    """`scribbles` holds class ids, with 0 for unmarked."""
    flat = np.flatnonzero(scribbles != 0)
    classes, columns = np.unique(as_ids(scribbles.ravel()[flat]), return_inverse=True)
    check_class_count(len(classes))
    return Evidence(
        classes, Markers(np.array(np.unravel_index(flat, scribbles.shape)), columns, len(classes))
    )
