"""The graph of regions: edges across their borders, and kNN edges between look-alikes."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from segprop.features.cues import Cues
from segprop.graph import Graph

NEAREST = 4


def appearance(cues: Cues, weights: Mapping[str, float]) -> np.ndarray:
    """A row per region, in units where a distance of 1 is a visible difference."""
    return np.hstack([weights[f"look.{name}"] * block for name, block in cues.looks.items()])


def region_graph(cues: Cues, weights: Mapping[str, float]) -> Graph:
    contrast = sum(weights[f"border.{name}"] * values for name, values in cues.contrasts.items())
    across = cues.lengths / (1 + weights["border.odds"] * np.exp(contrast))

    points = np.hstack([appearance(cues, weights), weights["knn.position"] * cues.positions])
    if cues.learnt is not None:
        points = np.hstack([points, weights["knn.learnt"] * cues.learnt])
    count = min(NEAREST, len(points) - 1)
    if count == 0:
        return Graph.from_edges(cues.regions.borders.ends, across, points)
    distances, others = KDTree(points).query(points, range(2, count + 2))
    pairs = np.array([np.arange(len(points)).repeat(count), others.ravel()])
    squares = distances.ravel() ** 2
    alike = weights["knn.weight"] * (squares / (squares.mean() + 1e-12) + 0.3) ** -2 * (pairs[0] != pairs[1])
    return Graph.from_edges(np.hstack([cues.regions.borders.ends, pairs]), np.r_[across, alike], points)
