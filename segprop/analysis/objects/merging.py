"""Join basins into objects, across the contacts that are least like borders first."""

from collections.abc import Callable, Sequence

import numpy as np

from segprop.analysis.objects.regions import Peaks, Regions
from segprop.analysis.objects.usual import Usual
from segprop.core.arrays.groups import number_roots

STAGES = (-4, -3, -2, -1.5, -1, -0.5, 0)  # the log odds of a border below which regions are joined, in turn

Judge = Callable[[Regions, np.ndarray, Usual], np.ndarray]
"""The log odds that each contact is a border, from the regions, each basin's region, and their size."""


def merge(regions: Regions, judges: Sequence[Judge], usual: Usual | None = None) -> np.ndarray:
    """Each basin's region, after each judge in turn. Given the `usual` size, no clump depends on another."""
    if usual is None:
        usual = Usual.of(np.bincount(merge(regions, judges, Usual()), regions.sums[0]))
    groups = np.arange(regions.count)
    for judge in judges:
        odds = None
        for stage in STAGES:
            while regions.pairs.size:
                odds = judge(regions, groups, usual) if odds is None else odds
                if not (odds < stage).any():
                    break
                joined = number_roots(_leaders(regions, odds, stage))
                regions, groups, odds = regions.joined(joined), joined[groups], None
    return groups


def _leaders(regions: Regions, odds: np.ndarray, stage: float) -> np.ndarray:
    """A region joins across its best contact, if the other is the larger and is staying where it is."""
    leaders, open_ = np.arange(regions.count), np.flatnonzero(odds < stage)
    # Among sure joins the deepest is best, or the small basins of a large thing would grow across a neck.
    costs = np.where(odds < STAGES[0], STAGES[0] - Peaks(*regions.passes).depth, odds)
    smaller, larger = regions.pairs[:, open_[np.argsort(costs[open_].round(4), kind="stable")]]
    ranks, best = np.arange(len(smaller)), np.full(len(leaders), len(smaller))
    np.minimum.at(best, np.r_[smaller, larger], np.r_[ranks, ranks])
    chosen = best[smaller] == ranks
    chosen &= ~np.isin(larger, smaller[chosen])
    leaders[smaller[chosen]] = larger[chosen]
    return leaders
