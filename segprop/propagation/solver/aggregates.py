"""Gather a graph's nodes into the small groups that are the nodes of the next coarser level."""

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import with_values

STRONG = 0.25  # of the strongest edge at either end
HOPS = 4  # times that a chain of lone nodes is halved


def find_aggregates(matrix: sparse.csr_array, shape: np.ndarray) -> sparse.csr_array:
    """A column per aggregate, with its part of `shape`. None straddles an outline, where the error may jump.

    An edge must be strong for both its ends, or a pixel on an outline would bridge the two sides. A node
    with no such edge joins its strongest neighbour.
    """
    from pyamg.aggregation import standard_aggregation  # slow to import, and most solves need no hierarchy

    # Edges are the negative entries, and the diagonal keeps every row filled.
    strongest = np.minimum(np.minimum.reduceat(matrix.data, matrix.indptr[:-1]), 0)
    bars = STRONG * strongest
    strong = matrix.data < bars.repeat(np.diff(matrix.indptr))
    strong &= matrix.data < bars[matrix.indices]
    links = with_values(matrix, strong)
    links.eliminate_zeros()
    found = standard_aggregation(links)[0]
    numbers = np.full(len(strongest), -1, np.int32)
    numbers[np.diff(found.indptr) > 0] = found.indices
    numbers = numbers[_leaders(matrix, np.flatnonzero((numbers < 0) & (strongest < 0)), strongest)]
    joined = numbers >= 0
    starts = np.r_[False, joined].cumsum(dtype=np.int32)
    return sparse.csr_array((shape[joined], numbers[joined], starts), found.shape)


def _leaders(matrix: sparse.csr_array, lone: np.ndarray, strongest: np.ndarray) -> np.ndarray:
    """For each node, the one whose aggregate it takes."""
    leaders, edges = np.arange(matrix.shape[0]), matrix[lone]
    starts = lone.repeat(np.diff(edges.indptr))
    followed = np.flatnonzero(edges.data == strongest.take(starts))
    leaders[starts[followed]] = edges.indices[followed]
    for _ in range(HOPS):
        leaders[lone] = leaders[leaders[lone]]
    return leaders
