"""The graph of superpixels: edges across their borders, and kNN edges between look-alikes."""

import numpy as np
from scipy.spatial import KDTree

from segprop.graph import Graph

ALIKE = 0.3  # of the mean squared distance; nearer neighbours than this weigh little more


def superpixel_graph(
    borders: np.ndarray, across: np.ndarray, points: np.ndarray, neighbours: int, knn_weight: float
) -> Graph:
    """`borders` has the two ends of each border in its rows, and `across` their weights."""
    pairs, alike = _look_alikes(points, min(neighbours, len(points) - 1))
    return Graph.from_edges(np.hstack([borders, pairs]), np.r_[across, knn_weight * alike], points)


def _look_alikes(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    if count == 0:
        return np.zeros((2, 0), int), np.zeros(0)
    distances, others = KDTree(points).query(points, range(2, count + 2))
    pairs = np.array([np.arange(len(points)).repeat(count), others.ravel()])
    squares = distances.ravel() ** 2
    return pairs, (squares / (squares.mean() or 1) + ALIKE) ** -2 * (pairs[0] != pairs[1])
