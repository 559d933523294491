"""What speaks for a superpixel being of a class. Colours count by how they compare; only lightness also
counts by itself.

The scales here merely bring the clues near 1. A change to any of them calls for a new fit of the network.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.tiles import Span
from segprop.features.channels import emphasise_chroma
from segprop.features.cues import contrast, gaps
from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.network.links import Links, easiest_ways

LANDMARKS = 128  # superpixels through which all others hear of those that are like them
MOST_SEEDS = 200  # of a class; more are thinned
LOOK_WIDTH, LEARNT_GAIN = 2, 4  # the first is in visible differences
NEARBY, CLOSE = 0.12, 0.02  # of the picture
MIDDLE, STRIP = 0.3, 0.15  # of a box: how far its middle reaches, and the width of its sides
STEP_COST = 0.02  # of crossing a border that is no edge at all
EDGE = 6  # a border costs 1 more if the probability that it is no edge is exp(−EDGE)
BLURS = 2, 6  # steps along the graph, one after another
FLOOR, SURE = 1e-4, 6
DIRECTIONS = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(16) * np.pi / 8], np.float32)
BORDER_CUES = "lightness", "chroma", "hue", "gradient", "texture", "near_texture", "far_texture", "busyness"


@dataclass(frozen=True)
class Prompt:
    """What the user has said. Arrays have a row per superpixel, and a column per class."""

    touched: np.ndarray
    """Where the markers lie. What is around a box counts as a marker of the background."""
    background: int | None = None
    """The column of a class that has no stroke, and gets what no other claims."""
    box: Span | None = None
    """On the working grid. It is around the object of the other column."""
    first: np.ndarray | None = None
    """The shares of an answer so far."""


@dataclass(frozen=True)
class Likeness:
    """Between superpixels and a few landmarks: by look, by place, and by both."""

    looks: np.ndarray
    positions: np.ndarray

    @cached_property
    def kernels(self) -> list[np.ndarray]:
        """Each row sums to 1."""
        step = -(-len(self.looks) // LANDMARKS)
        alike, near = (_kernel(each, each[::step]) for each in (self.looks, self.positions / NEARBY))
        alike *= alike * alike
        near *= near
        kernels = [alike, near, alike * near]
        for kernel in kernels:
            kernel /= (kernel @ np.ones(kernel.shape[1], np.float32))[:, None] + np.finfo(np.float32).tiny
        return kernels


class Clues(NamedTuple):
    classes: np.ndarray
    """By superpixel, class and clue."""
    common: np.ndarray
    """By superpixel and clue: those that are the same for every class."""
    borders: np.ndarray
    """By border and clue."""
    lengths: np.ndarray
    """Of the borders."""
    areas: np.ndarray
    """Of the superpixels, as shares of the picture."""
    sides: np.ndarray
    """Whether each superpixel lies along each of the four sides of the box, or else of the picture."""
    likeness: Likeness


class PictureClues:
    """What no mark changes is worked out once for a picture."""

    def __init__(self, model: SuperpixelModel) -> None:
        cues = self._cues = model.cues
        sizes, ends = cues.superpixels.sizes, cues.superpixels.borders.ends
        self._centres = cues.superpixels.centres()
        self._whole = tuple(slice(0, side) for side in cues.superpixels.index.shape)
        self.links, self._areas = Links(ends, len(sizes)), (sizes / sizes.sum()).astype(np.float32)
        looks = model.looks if cues.learnt is None else np.hstack([model.looks, LEARNT_GAIN * cues.learnt])
        self._likeness = Likeness((looks / LOOK_WIDTH).astype(np.float32), cues.positions.astype(np.float32))
        edges, steps = edge_heights(model), gaps(looks, ends)
        self._costs = [self.links.matrix(STEP_COST + each) for each in (edges, np.square(steps) / EDGE)]
        self._common, self._borders = self._of_superpixels(edges), self._of_borders(model, edges, steps)

    def __call__(self, prompt: Prompt) -> Clues:
        touched, first = prompt.touched.T, prompt.first
        count, ends = len(touched), self.links.ends
        in_box = places_in(prompt.box or self._whole, self._centres)
        to_sides = np.hstack([in_box, 1 - in_box])
        depth, radius = to_sides.min(axis=1), np.hypot(*(in_box.T - 0.5))
        stand_ins = [
            self._cues.frame > 0 if column == prompt.background else radius <= max(MIDDLE, radius.min())
            for column in range(count)
        ]
        seeds = [own if own.any() else other for own, other in zip(touched, stand_ins, strict=True)]
        of_seeds = np.array([self._of_seeds(own) for own in seeds], np.float32).swapaxes(0, 1)
        shares = np.full(touched.shape, 1 / count) if first is None else first.T
        rivalled = np.concatenate([of_seeds, [touched, _log(shares)]], dtype=np.float32)
        classes = [
            *rivalled,
            *_best_of_others(rivalled),
            shares,
            touched.any(axis=1, keepdims=True),
            np.arange(count)[:, None] == prompt.background,
        ]
        is_boxed = prompt.box is not None
        common = [
            *self._common,
            np.sqrt(depth.clip(0)),
            radius.clip(0, 1),
            in_box[:, 0].clip(0, 1),
            is_boxed * np.sqrt(depth.clip(0)),
            is_boxed,
            first is None,
            2 / count,
        ]
        votes = np.exp(SURE * of_seeds[0])
        borders = [*self._borders, is_boxed, *(gaps(each.T, ends) for each in (shares, votes / votes.sum(0)))]
        return Clues(
            _stacked(classes, touched.shape).transpose(2, 1, 0),
            _stacked(common, depth.shape).T,
            _stacked(borders, ends.shape[1:]).T,
            self._cues.lengths.astype(np.float32),
            self._areas,
            ((to_sides < STRIP) & (depth > 0)[:, None]).astype(np.float32),
            self._likeness,
        )

    def _of_superpixels(self, edges: np.ndarray) -> list[Any]:
        cues, areas, on_frame = self._cues, self._areas, self._cues.frame > 0
        alike, texture = self._likeness.kernels[0], cues.looks["texture"].mean(axis=1)
        return [
            cues.frame,
            np.log(areas * len(areas)) / 2,
            *(_distances(costs, on_frame) for costs in self._costs),
            _log(alike @ (on_frame @ alike / (alike.sum(axis=0) + FLOOR))),
            _log(alike @ (areas @ alike)),
            texture - areas @ texture,
            self.links.neighbours(cues.lengths)(texture[:, None])[:, 0] - texture,
            self.links.totals(cues.lengths * edges) / (self.links.totals(cues.lengths) + FLOOR),
            np.log(np.maximum(cues.colours[:, 0], 10) / 60),
            cues.learnt is not None,
        ]

    def _of_borders(self, model: SuperpixelModel, edges: np.ndarray, steps: np.ndarray) -> list[Any]:
        cues, links, ends = self._cues, self.links, self.links.ends
        colours = emphasise_chroma(cues.colours.T).T
        outlines, sizes = links.totals(cues.lengths), np.log(self._areas * links.count)[ends]
        usual_edges = (links.totals(cues.lengths * edges) / (outlines + FLOOR))[ends]
        down, across = abs(cues.positions[ends[0]] - cues.positions[ends[1]]).T
        clues = [
            *(cues.contrasts[name] for name in BORDER_CUES),
            edges,
            np.log1p(steps),
            np.log1p(gaps(colours, ends)) - 2,
            np.log(cues.lengths) / 2,
            np.log(cues.lengths / outlines[ends].min(axis=0)) / 2,
            *(end(each, axis=0) for each in (sizes, usual_edges) for end in (np.min, np.max)),
            (down - across) / (down + across + FLOOR),
            cues.learnt is not None,
        ]
        # Blurred within edges, the colours of a texture even out, and those of an outline do not.
        ease = cues.lengths * np.sqrt(model.crossing)
        walk, totals = links.matrix(ease), links.totals(ease)[:, None] + FLOOR
        for count in BLURS:
            for _ in range(count):
                colours = 0.3 * colours + 0.7 * (walk @ colours + FLOOR * colours) / totals
            clues.append(contrast(gaps(colours, ends), 1))
        return clues

    def _of_seeds(self, touched: np.ndarray) -> list[np.ndarray]:
        """For one class. Each is the higher, the more it speaks for that class."""
        looks, positions = self._likeness.looks, self._likeness.positions
        seeds = np.flatnonzero(touched)
        few = seeds[:: -(-len(seeds) // MOST_SEEDS)]
        alike, apart = (
            _kernel(LOOK_WIDTH * looks[few], LOOK_WIDTH * looks),
            squared_distances(positions[few], positions),
        )
        alike *= alike * alike
        reaches, offsets = DIRECTIONS @ positions.T, positions - positions[seeds].mean(axis=0)
        beyond = reaches - reaches[:, seeds].max(axis=1, keepdims=True)
        spread = offsets[seeds].T @ offsets[seeds] / len(seeds) + 2 * CLOSE**2 * np.eye(2)
        return [
            _log(alike.mean(axis=0)),
            _log(alike.max(axis=0)),
            _log((alike / (1 + apart / NEARBY**2)).mean(axis=0)),
            -np.log(np.sqrt(apart.min(axis=0)) + CLOSE) / 2,
            *(-_distances(costs, touched) for costs in self._costs),
            -np.tanh(beyond.max(axis=0) / NEARBY),  # the hull of the seeds
            -np.tanh(np.maximum(beyond[0], beyond[8]) / NEARBY),  # the rows that they span
            -np.log1p(np.einsum("ij,ij->i", offsets @ np.linalg.inv(spread), offsets).clip(0)) / 2,
            np.full(len(positions), _log(np.trace(spread))),
            np.full(len(positions), np.log(len(seeds) / len(positions)) / SURE),
        ]


def places_in(box: Span, centres: np.ndarray) -> np.ndarray:
    """From 0 to 1 along each side."""
    starts, stops = np.array([(span.start, span.stop) for span in box]).T
    return (centres + 0.5 - starts) / (stops - starts)


def edge_heights(model: SuperpixelModel) -> np.ndarray:
    return -np.log(model.crossing + FLOOR) / EDGE


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = squared_distances(first, second)
    squares += 1
    return np.reciprocal(squares, out=squares)


def _distances(costs: sparse.csr_array, sources: np.ndarray) -> np.ndarray:
    return np.log(easiest_ways(costs, sources, 1 / STEP_COST) + 5 * STEP_COST) / 2


def _best_of_others(clues: np.ndarray) -> np.ndarray:
    """By clue, class and superpixel: the greatest that it is for any other class."""
    if clues.shape[1] == 2:
        return clues[:, ::-1]
    ordered = np.sort(clues, axis=1)
    second, best = ordered[:, -2:-1], ordered[:, -1:]
    return np.where(clues == best, second, best)


def _stacked(clues: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    stack = np.empty((len(clues), *shape), np.float32)
    for row, clue in zip(stack, clues, strict=True):
        row[:] = clue
    return stack


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 0) + np.float32(FLOOR)) / SURE
