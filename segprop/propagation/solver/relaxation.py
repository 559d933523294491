"""Red-black successive over-relaxation, for a lattice on which errors span only a few nodes.

There a sweep costs one sparse product and cuts the error severalfold, with nothing to set up.
"""

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import row_range, scale_rows
from segprop.propagation.solver.linear import Solution

TOLERANCE = 5e-3  # of the highest score
MAX_SWEEPS = 1000
SLOWEST = 0.9995  # the highest share of the error that a sweep is taken to leave


def relax(
    diagonal: np.ndarray, links: sparse.csr_array, sources: np.ndarray, start: np.ndarray, reds: int
) -> Solution:
    """Solve `diagonal` F − `links` F = `sources` for the first rows of F, as many as `sources` has.

    The others are held as they are in `start`. No link joins two of the first `reds` rows, nor two of the
    other free ones.
    """
    free, scores = len(sources), start.astype(np.float32)
    inverse = (1 / diagonal[:free]).astype(np.float32)
    steps, sources = (
        scale_rows(row_range(links, 0, free), inverse).astype(np.float32, copy=False),
        inverse[:, None] * sources,
    )
    halves = [(np.s_[first:last], row_range(steps, first, last)) for first, last in ((0, reds), (reds, free))]
    stride, step = _best_stride(steps, free), np.inf
    for sweep in range(1, MAX_SWEEPS + 1):
        for own, matrix in halves:
            change = matrix @ scores
            change += sources[own]
            change -= scores[own]
            change *= stride
            scores[own] += change
        # Steps shrink at about one rate, never faster than stride − 1, so those to come add up to this.
        step, previous = float(abs(change).max(initial=0)), step
        rate = min(max(stride - 1, step / previous), SLOWEST)
        if step / (1 - rate) <= TOLERANCE * scores[:free].max():
            return Solution(scores[:free], True, sweep)
    return Solution(scores[:free], False, MAX_SWEEPS)


def _best_stride(steps: sparse.csr_array, free: int) -> float:
    """Young's formula, from an estimate of the rate of Jacobi's iteration. Any stride below 2 converges."""
    passed_on = steps @ (np.arange(steps.shape[1]) < free).astype(np.float32)
    rate = min(float(passed_on.mean() + min(passed_on.max(), 1)) / 2, SLOWEST)
    return 2 / (1 + (1 - rate**2) ** 0.5)
