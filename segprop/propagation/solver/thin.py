"""Recognise chains and trees. They are the slowest graphs for multigrid, and the quickest to factorise."""

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import with_values

# Each is the work, per entry of the matrix, at which a factorisation costs about as much as multigrid.
HUB_WORK = 1000  # ordering the nodes takes the square of each one's degree
BAND_WORK = 500  # a chain takes the square of its width at each node
LOOP_WORK = 30_000  # a tree with a few more edges takes the cube of their number


def is_thin(matrix: sparse.csr_array, symmetric: bool) -> bool:
    """The diagonal must be filled."""
    from scipy.sparse import csgraph  # slow to import, and a small system is factorised unasked

    links = with_values(matrix, np.ones(matrix.nnz, bool))
    links, size = links if symmetric else links + links.T, matrix.shape[0]
    if _sum_of_squares(np.diff(links.indptr)) > HUB_WORK * links.nnz:
        return False
    loops, most = (links.nnz - size) // 2 - size, (LOOP_WORK * links.nnz) ** (1 / 3)
    if loops <= most and loops + csgraph.connected_components(links, connection="strong")[0] <= most:
        return True
    places = np.empty(size, np.int32)
    places[csgraph.reverse_cuthill_mckee(links, symmetric_mode=True)] = np.arange(size)
    widths = places - np.minimum.reduceat(places.take(links.indices), links.indptr[:-1])
    return _sum_of_squares(widths) <= BAND_WORK * links.nnz


def _sum_of_squares(counts: np.ndarray) -> float:
    return float(np.square(counts, dtype=float).sum())
