"""The length and the junctions of a thin object, along its centre lines.

Thinning gives a graph of pixels. It is rid of the spurs that a rough outline grows, its paths are smoothed so
that the lattice's steps add no length, and their free ends are carried on to the outline.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from segprop.core.arrays.lattice import dilate

SMOOTHING = 1.5  # pixels along a path
SPUR = 2.0  # a side branch must reach this many radii from the centre line
CROSSING = 2.0  # junctions this many radii apart are one, as thinning makes two forks of a cross


class Skeleton(NamedTuple):
    length: float
    junctions: int


class SkeletonGraph(NamedTuple):
    places: np.ndarray
    radii: np.ndarray
    links: list[set[int]]

    def paths(self) -> Iterator[list[int]]:
        """Between ends and forks, and then the rings that have neither."""
        taken: set[tuple[int, int]] = set()
        for start in sorted(range(len(self.links)), key=lambda node: len(self.links[node]) == 2):
            for second in self.links[start]:
                if (start, second) not in taken:
                    path = [start, second]
                    while len(self.links[path[-1]]) == 2 and path[-1] != start:
                        path.append(sum(self.links[path[-1]]) - path[-2])
                    taken.update(pairwise(path), pairwise(path[::-1]))
                    yield path

    def span(self, path: list[int]) -> float:
        return _length(self.places[path])


def measure_skeleton(mask: np.ndarray, steps: Sequence[float]) -> Skeleton:
    mask, sides = _odd_lattice(_without_pinholes(np.pad(mask, 1))), np.divide(steps, 2)
    graph = _graph(mask, sides)
    while _prune(graph, max(steps)):
        pass
    paths = list(graph.paths())
    length = sum(_length(_centre_line(path, graph, mask, sides)) for path in paths)
    return Skeleton(max(length, 2 * float(graph.radii.max(initial=min(sides)))), _junctions(paths, graph))


def _without_pinholes(mask: np.ndarray) -> np.ndarray:
    """Each would become a loop, or in a stack a shell. A flat one is under half the object's mean width."""
    if mask.ndim == 3:
        return ndimage.binary_fill_holes(mask)
    holes, _ = ndimage.label(~mask)
    width = 2 * mask.sum() / sum(np.diff(mask, axis=axis).sum() for axis in range(mask.ndim))
    small = np.bincount(holes.ravel()) < (width / 2) ** 2
    small[holes.flat[0]] = False
    return mask | small[holes]


def _odd_lattice(mask: np.ndarray) -> np.ndarray:
    """With the faces of the pixels, so that every width has a middle: thinning can erase an even one."""
    fine = np.zeros(np.multiply(mask.shape, 2) - 1, bool)
    fine[(np.s_[::2],) * mask.ndim] = mask
    return dilate(fine, [1] * mask.ndim)


def _graph(mask: np.ndarray, sides: np.ndarray) -> SkeletonGraph:
    nodes = np.argwhere(skeletonize(mask, method="lee"))
    rim = np.argwhere(mask & dilate(~mask, [1] * mask.ndim))
    radii = KDTree(rim * sides).query(nodes * sides)[0]
    links: list[set[int]] = [set() for _ in nodes]
    pairs = KDTree(nodes).query_pairs(1, p=np.inf, output_type="ndarray")
    nearest_first = np.argsort(abs(nodes[pairs[:, 0]] - nodes[pairs[:, 1]]).sum(axis=1), kind="stable")
    for first, second in pairs[nearest_first].tolist():
        if links[first].isdisjoint(links[second]):  # a corner is not cut as well as turned
            links[first].add(second)
            links[second].add(first)
    return SkeletonGraph(nodes * sides, radii, links)


def _prune(graph: SkeletonGraph, slack: float) -> bool:
    """Drop spurs, the shortest first, but never one that has become the main line. Whether any went."""
    spurs = []
    for path in graph.paths():
        path = path if len(graph.links[path[0]]) == 1 else path[::-1]
        if len(graph.links[path[0]]) == 1 and len(graph.links[path[-1]]) > 2:
            reach = math.dist(*graph.places[[path[0], path[-1]]]) + graph.radii[path[0]]
            if max(reach, graph.span(path) / 2) < SPUR * graph.radii[path[-1]] + slack:
                spurs.append((reach, path))
    for _, path in sorted(spurs):
        if len(graph.links[path[-1]]) > 2:
            graph.links[path[-1]].remove(path[-2])
            for node in path[:-1]:
                graph.links[node].clear()
    return bool(spurs)


def _centre_line(path: list[int], graph: SkeletonGraph, mask: np.ndarray, sides: np.ndarray) -> np.ndarray:
    line, radius = graph.places[path], float(np.quantile(graph.radii[path], 0.75))
    sigma = 2 * max(SMOOTHING, radius / sides.min() / 3)
    margin = min(int(4 * sigma), len(line) - 1)
    mirrored = np.pad(line, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")  # the ends stay
    line = ndimage.gaussian_filter1d(mirrored, sigma, axis=0, radius=margin)[margin:-margin]
    for end in path[-1], path[0]:
        line = (_carried_on(line, radius, mask, sides) if len(graph.links[end]) == 1 else line)[::-1]
    return line


def _carried_on(line: np.ndarray, radius: float, mask: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Thinning stops short of an end, or turns into its corner. So step back, and go straight on."""
    back = np.r_[0, np.linalg.norm(np.diff(line[::-1], axis=0), axis=1).cumsum()]
    marks = np.minimum([1.5 * radius, 3 * radius + 4 * sides.max()], [back[-1] / 3, back[-1]])
    last, earlier = len(line) - 1 - np.searchsorted(back, marks)
    if not (distance := math.dist(line[last], line[earlier])):
        return line
    along = np.arange(0, marks[0] + 4 * radius + 2 * sides.max(), sides.min() / 2)
    ray = line[last] + along[:, None] * (line[last] - line[earlier]) / distance
    within = ndimage.map_coordinates(mask, (ray / sides).T, order=0)
    return np.vstack([line[: last + 1], ray[np.flatnonzero(within).max(initial=0)]])


def _junctions(paths: list[list[int]], graph: SkeletonGraph) -> int:
    forks = np.array([len(each) > 2 for each in graph.links])
    ends = np.array([(path[0], path[-1]) for path in paths], int).reshape(-1, 2)
    spans = np.array(list(map(graph.span, paths)))
    close = ends[forks[ends].all(axis=1) & (spans <= CROSSING * graph.radii[ends].max(axis=1))]
    links = sparse.coo_array((np.ones(len(close), bool), tuple(close.T)), shape=(len(forks),) * 2)
    return len(np.unique(connected_components(links, directed=False)[1][forks]))


def _length(line: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(line, axis=0), axis=1).sum())
