"""Soft scores and allowed classes reach the engines that scorers are solved on, as markers do."""

from dataclasses import replace

import numpy as np
import pytest

from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.propagation.methods import EFTP
from segprop.segmentation.engines.build import build_engine

SHAPE = 60, 90
ENGINES = ["superpixels", "band"]
FLAT = Picture(np.zeros((*SHAPE, 1)))
EVEN = np.array([[[1, 0], [0, 1]]], float)


def solve(engine, **more):
    """A flat picture with a marker at each end, so that with even scores it is cut in the middle."""
    strokes = np.zeros(SHAPE, int)
    strokes[25:35, 1], strokes[25:35, -2] = 1, 2
    solved = build_engine(engine, FLAT).solve(
        replace(Evidence.of(Annotations.from_ids(strokes)), **more), EFTP()
    )
    return solved.spread(solved.table.winners) + 1


@pytest.mark.parametrize("engine", ENGINES)
def test_scores_at_any_resolution_move_the_outline(engine):
    scores = np.array([[[20, 0]] * 5 + [[0, 20]]], float)
    assert np.mean(solve(engine, scores=EVEN) == 1) == pytest.approx(0.5, abs=0.1)
    assert np.mean(solve(engine, scores=scores) == 1) > 0.6


@pytest.mark.parametrize("engine", ENGINES)
def test_a_class_stays_where_it_is_allowed(engine):
    allowed = np.ones((*SHAPE, 2), bool)
    allowed[:, 20:, 0] = False
    labels = solve(engine, scores=EVEN, allowed=allowed)
    assert (labels[:, 20:] == 2).all() and (labels[25:35, :3] == 1).all()


@pytest.mark.parametrize("engine", ENGINES)
def test_scores_give_a_class_its_region_without_any_marker(engine):
    marker = Markers(np.array([[30], [5]]), np.array([0]), 2)
    solved = build_engine(engine, FLAT).solve(
        Evidence(np.array([1, 2]), marker, np.array([[[4, 0], [0, 4]]], float)), EFTP()
    )
    labels = solved.spread(solved.table.winners)
    assert (labels[:, :30] == 0).all() and (labels[:, 60:] == 1).all()
