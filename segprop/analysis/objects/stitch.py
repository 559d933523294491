"""Join the pieces of all tiles into objects, numbered as in the whole mask."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from segprop.analysis.objects.find import are_kept
from segprop.analysis.objects.tally import Tally


class Stitched(NamedTuple):
    objects: np.ndarray
    """Each piece's object, from 0. The other fields have a row for each object."""
    keys: np.ndarray
    sizes: np.ndarray
    """With what it includes."""
    clumps: np.ndarray
    tally: Tally


def match(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two tiles' numbers for the same pixels. A column for each two pieces that share most of the smaller."""
    inside = first > 0
    first, second = first[inside].astype(np.int64), second[inside].astype(np.int64)
    keys, shared = np.unique(first << 32 | second, return_counts=True)
    own, other = np.divmod(keys, 1 << 32)
    smaller = np.minimum(np.bincount(first)[own], np.bincount(second)[other])
    return np.array([own, other])[:, 2 * shared > smaller]


def stitch(
    keys: np.ndarray, sizes: np.ndarray, clumps: np.ndarray, matches: Iterable[np.ndarray], tally: Tally
) -> Stitched:
    """Pieces are one object if they have one key or if they match, so no object ends at a tile's edge.

    The arrays are those of `Shards`, for all tiles. `clumps` and `matches` count those pieces from 0.
    """
    order = np.argsort(keys, kind="stable")
    twins = np.flatnonzero(np.diff(keys[order]) == 0)
    ends = np.hstack([order[np.array([twins, twins + 1])], *matches])
    groups = _components(ends, len(keys))
    firsts = order[np.sort(np.unique(groups[order], return_index=True)[1])]
    objects = np.argsort(groups[firsts])[groups]
    tally = tally.joined(objects, len(firsts))
    np.maximum.at(largest := tally.sizes.copy(), objects, sizes)
    touching = _components(objects[np.array([np.arange(len(keys)), clumps])], len(firsts))
    return Stitched(objects, keys[firsts], largest * (tally.sizes > 0), touching, tally)


def without_specks(found: Stitched, ranks: np.ndarray, min_size: int | None) -> np.ndarray:
    """Which objects are kept. `ranks` are of their classes."""
    kept = found.tally.sizes > 0
    for own in (kept & (ranks == rank) for rank in np.unique(ranks)):
        kept[own] = are_kept(found.tally.sizes[own], min_size)
    return kept


def _components(ends: np.ndarray, count: int) -> np.ndarray:
    links = sparse.coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(count, count))
    return connected_components(links, directed=False)[1]
