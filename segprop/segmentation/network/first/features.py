"""What speaks for a superpixel being of a class, in a flat picture or in a stack.

Colours count by how they compare; only lightness also counts by itself. The scales here merely bring the
features near 1. A change to any of them calls for a new fit of the network.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from segprop.core.arrays.likeness import likeness
from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.tiles import Span
from segprop.features.channels import emphasise_chroma
from segprop.features.superpixel_features import contrast, gaps
from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.network.likeness import Likeness
from segprop.segmentation.network.links import Links, easiest_ways
from segprop.segmentation.network.weights import Names, in_columns

LANDMARKS = 128  # superpixels through which all others hear of those that are like them
MOST_SEEDS = 160  # of a class; more are thinned
LOOK_WIDTH, LEARNT_GAIN = 2, 4  # the first is in visible differences
COLOUR_WIDTH = 10  # in units of lightness
NEARBY, CLOSE = 0.12, 0.02  # of the picture
MIDDLE, STRIP = 0.3, 0.15  # of a box: how far its middle reaches, and the width of its sides
STEP_COST = 0.02  # of crossing a border that is no edge at all
EDGE = 6  # a border costs 1 more if the probability that it is no edge is exp(−EDGE)
BLURS = {"near": 2, "far": 6}  # steps along the graph, one after another
FLOOR, SURE = 1e-4, 6
CONTRASTS = "lightness", "chroma", "hue", "gradient", "texture", "near_texture", "far_texture", "busyness"

Named = dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    """What the user has said. Arrays have a row per superpixel, and a column per class."""

    counts: np.ndarray
    """Of the marked pixels. What is around a box counts as marked with the background."""
    background: int | None = None
    """The column of a class that has no stroke, and gets what no other claims."""
    box: Span | None = None
    """On the working grid. It is around the object of the other column."""
    first: np.ndarray | None = None
    """The shares of an answer so far."""


class Past(NamedTuple):
    """A frame's further features, from the other frames of its clip."""

    classes: Named
    common: Named
    borders: Named


class GraphFeatures(NamedTuple):
    """All that the network is given."""

    classes: np.ndarray
    """By class, superpixel and feature."""
    common: np.ndarray
    """By superpixel and feature: those that are the same for every class."""
    borders: np.ndarray
    """By border and feature."""
    names: Names
    lengths: np.ndarray
    """Of the borders."""
    areas: np.ndarray
    """Of the superpixels, as shares of the picture."""
    sides: np.ndarray
    """Whether each superpixel lies along each side of the box, or else of the picture."""
    moments: np.ndarray
    """By superpixel, as `remoteness` takes them."""
    by_looks: Likeness
    by_colours: Likeness


class PictureFeatures:
    """What no mark changes is worked out once for a picture."""

    def __init__(self, model: SuperpixelModel) -> None:
        measures = self._measures = model.measures
        sizes, ends = measures.superpixels.sizes, measures.superpixels.borders.ends
        self._centres, self._positions = measures.superpixels.centres(), measures.positions.astype(np.float32)
        self._whole = tuple(slice(0, side) for side in measures.superpixels.index.shape)
        self.links, self._areas = Links(ends, len(sizes)), (sizes / sizes.sum()).astype(np.float32)
        appearance = (
            model.appearance
            if measures.learnt is None
            else np.hstack([model.appearance, LEARNT_GAIN * measures.learnt])
        )
        self._appearance, colours = appearance.astype(np.float32), emphasise_chroma(measures.colours.T).T
        places, step = self._positions / NEARBY, -(-len(sizes) // LANDMARKS)
        self._by_looks = Likeness(self._appearance / LOOK_WIDTH, places, step)
        self._by_colours = Likeness((colours / COLOUR_WIDTH).astype(np.float32), places, step)
        homogeneous = np.c_[np.ones(len(sizes), np.float32), self._positions - self._areas @ self._positions]
        self._moments = np.einsum("ni,nj->nij", homogeneous, homogeneous).reshape(len(sizes), -1)
        self._reaches = _directions(len(self._whole)) @ self._positions.T

        edges, steps = -np.log(model.crossing + FLOOR) / EDGE, gaps(appearance, ends)
        costs = {"edges": edges, "steps": np.square(steps) / EDGE}
        self._costs = {name: self.links.matrix(STEP_COST + each) for name, each in costs.items()}
        self._common = self._of_superpixels(edges)
        self._borders = self._of_borders(edges, steps, colours) | self._of_blurred(model, colours)

    def __call__(self, prompt: Prompt, past: Past | None = None) -> GraphFeatures:
        past = past or Past({}, {}, {})
        counts, ends, is_boxed = prompt.counts.T, self.links.ends, prompt.box is not None
        in_box = _places_in(prompt.box or self._whole, self._centres)
        to_sides = np.hstack([in_box, 1 - in_box])
        depth, radius = to_sides.min(axis=1), np.linalg.norm(in_box - 0.5, axis=1)
        marked = counts / np.maximum(counts.sum(axis=0), 1)
        seeds = (marked > 0) & (marked >= np.minimum(marked.max(axis=1, keepdims=True), 0.5))
        for column in np.flatnonzero(~seeds.any(axis=1)):
            is_ground = column == prompt.background
            seeds[column] = self._measures.frame > 0 if is_ground else radius <= max(MIDDLE, radius.min())

        shares = np.full(counts.shape, 1 / len(counts)) if prompt.first is None else prompt.first.T
        of_seeds = [self._of_seeds(own) for own in seeds]
        rivalled = {name: np.array([own[name] for own in of_seeds], np.float32) for name in of_seeds[0]}
        rivalled |= {"marked": marked, "log first answer": scaled_log(shares)} | past.classes
        usual_count = counts.sum(axis=1) / np.maximum(np.count_nonzero(counts, axis=1), 1)
        classes = {
            **rivalled,
            **{f"rival's {name}": _best_of_others(values) for name, values in rivalled.items()},
            "first answer": shares,
            "covered": np.minimum(counts / np.maximum(usual_count, 1)[:, None], 2),
            "has marks": counts.any(axis=1, keepdims=True),
            "is background": np.arange(len(counts))[:, None] == prompt.background,
        }
        common = self._common | {
            "depth": np.sqrt(depth.clip(0)),
            "depth in a box": is_boxed * np.sqrt(depth.clip(0)),
            "radius": radius.clip(0, 1),
            "height": in_box[:, 0].clip(0, 1) if len(self._whole) == 2 else 0.5,
            "is boxed": is_boxed,
            "has no first answer": prompt.first is None,
            "fewness of classes": 2 / len(counts),
        }
        votes = np.exp(SURE * rivalled["mean likeness"])
        borders = self._borders | {
            "is boxed": is_boxed,
            "step in the first answer": gaps(shares.T, ends),
            "step in likeness": gaps((votes / votes.sum(axis=0)).T, ends),
        }
        common, borders = common | past.common, borders | past.borders
        return GraphFeatures(
            in_columns(classes, counts.shape),
            in_columns(common, depth.shape),
            in_columns(borders, ends.shape[1:]),
            Names((*classes, *common), tuple(borders)),
            self._measures.lengths.astype(np.float32),
            self._areas,
            ((to_sides < STRIP) & (depth > 0)[:, None]).astype(np.float32),
            self._moments,
            self._by_looks,
            self._by_colours,
        )

    def _of_superpixels(self, edges: np.ndarray) -> Named:
        measures, areas, on_frame, ndim = (
            self._measures,
            self._areas,
            self._measures.frame > 0,
            len(self._whole),
        )
        alike, texture = self._by_looks.by_look, measures.appearance["texture"].mean(axis=1)
        totals, outlines = alike.sum(axis=1) + FLOOR**2, self.links.totals(measures.lengths) + FLOOR
        sizes = np.log(areas * len(areas))
        near_frame = on_frame / totals @ alike / (1 / totals @ alike + FLOOR)
        return {
            "on the frame": measures.frame,
            "size": sizes / 2,
            "raggedness": np.log(outlines / (1 - measures.frame + 0.01) / 6 + 0.1) - sizes * (1 - 1 / ndim),
            **{f"{name} to the frame": _distances(costs, on_frame) for name, costs in self._costs.items()},
            "like the frame": scaled_log(alike @ near_frame / totals),
            "like the rest": scaled_log(alike @ (areas / totals @ alike) / totals),
            "texture": texture - areas @ texture,
            "texture around": self.links.neighbours(measures.lengths)(texture[:, None])[:, 0] - texture,
            "edges around": self.links.totals(measures.lengths * edges) / outlines,
            "lightness": np.log(np.maximum(measures.colours[:, 0], 10) / 60),
            "has learnt features": measures.learnt is not None,
            "is a stack": ndim > 2,
        }

    def _of_borders(self, edges: np.ndarray, steps: np.ndarray, colours: np.ndarray) -> Named:
        measures, links, ends = self._measures, self.links, self.links.ends
        outlines, sizes = links.totals(measures.lengths), np.log(self._areas * links.count).take(ends)
        around = (links.totals(measures.lengths * edges) / (outlines + FLOOR)).take(ends)
        down = gaps(measures.positions[:, :1], ends) / (gaps(measures.positions, ends) + FLOOR)
        return {
            **{name: measures.contrasts[name] for name in CONTRASTS},
            "edge": edges,
            "step in look": np.log1p(steps),
            "step in colour": np.log1p(gaps(colours, ends)) - 2,
            "length": np.log(measures.lengths) / 2,
            "share of an outline": np.log(measures.lengths / np.minimum(*outlines.take(ends))) / 2,
            "smaller size": np.minimum(*sizes),
            "larger size": np.maximum(*sizes),
            "weaker edges around": np.minimum(*around),
            "stronger edges around": np.maximum(*around),
            "is level": 2 * down - 1 if len(self._whole) == 2 else 0,
            "has learnt features": measures.learnt is not None,
            "is a stack": len(self._whole) > 2,
        }

    def _of_blurred(self, model: SuperpixelModel, colours: np.ndarray) -> Named:
        """Blurred within edges, the colours of a texture even out, and those of an outline do not."""
        ease, steps = self._measures.lengths * np.sqrt(model.crossing), {}
        walk, totals = self.links.matrix(ease), self.links.totals(ease)[:, None] + FLOOR
        for name, count in BLURS.items():
            for _ in range(count):
                colours = 0.3 * colours + 0.7 * (walk @ colours + FLOOR * colours) / totals
            steps[f"step in {name} colour"] = contrast(gaps(colours, self.links.ends), 1)
        return steps

    def _of_seeds(self, is_seed: np.ndarray) -> Named:
        """For one class. Each is the higher, the more it speaks for that class."""
        positions, colours, seeds = self._positions, self._by_colours.appearance, np.flatnonzero(is_seed)
        few = seeds[:: -(-len(seeds) // MOST_SEEDS)]
        alike, apart = (
            likeness(self._appearance[few], self._appearance),
            squared_distances(positions[few], positions),
        )
        beyond = self._reaches - self._reaches[:, seeds].max(axis=1, keepdims=True)
        shares = (is_seed / len(seeds)).astype(np.float32)[None]
        spread = positions[seeds].var(axis=0).sum() + 4 * CLOSE**2
        return {
            "mean likeness": scaled_log(alike.mean(axis=0)),
            "best likeness": scaled_log(alike.max(axis=0)),
            "likeness nearby": scaled_log((alike / (1 + apart / NEARBY**2)).mean(axis=0)),
            "likeness in colour": scaled_log(likeness(colours[few], colours).mean(axis=0)),
            "nearness": -np.log(np.sqrt(apart.min(axis=0)) + CLOSE) / 2,
            **{f"few {name} away": -_distances(costs, is_seed) for name, costs in self._costs.items()},
            "in the hull": -np.tanh(beyond.max(axis=0) / NEARBY),
            "in the rows": -np.tanh(np.maximum(beyond[0], beyond[1]) / NEARBY),
            "in the ellipse": -remoteness(self._moments, shares, np)[0],
            "spread": np.full(len(positions), scaled_log(spread)),
            "share of seeds": np.full(len(positions), np.log(len(seeds) / len(positions)) / SURE),
        }


def remoteness(moments: Any, weights: Any, xp: Any) -> Any:
    """log(1 + d²) / 2, where d is the Mahalanobis distance from the places under each row of weights.

    A place x has the moments ppᵀ, with p = (1, x). If S is their mean, pᵀS⁻¹p is 1 + d².
    """
    side = round(moments.shape[1] ** 0.5)
    means = (weights @ moments).reshape(-1, side, side) + 2 * CLOSE**2 * xp.eye(side, dtype=moments.dtype)
    return xp.log((xp.linalg.inv(means).reshape(len(weights), -1) @ moments.T).clip(1)) / 2


def _places_in(box: Span, centres: np.ndarray) -> np.ndarray:
    """From 0 to 1 along each side."""
    starts, stops = np.array([(span.start, span.stop) for span in box]).T
    return (centres + 0.5 - starts) / (stops - starts)


@cache
def _directions(ndim: int) -> np.ndarray:
    """Unit vectors all round, a row each. The first two run along the first axis."""
    reach = 2 if ndim == 2 else 1
    steps = np.indices((2 * reach + 1,) * ndim).reshape(ndim, -1).T - reach
    steps = steps[abs(steps).max(axis=1) == reach]
    steps = steps[np.argsort(steps[:, 1:].any(axis=1), kind="stable")]
    return (steps / np.linalg.norm(steps, axis=1, keepdims=True)).astype(np.float32)


def _distances(costs: sparse.csr_array, sources: np.ndarray) -> np.ndarray:
    return np.log(easiest_ways(costs, sources, 1 / STEP_COST) + 5 * STEP_COST) / 2


def _best_of_others(values: np.ndarray) -> np.ndarray:
    """By class and superpixel: the greatest that it is for any other class."""
    if len(values) == 2:
        return values[::-1]
    best = values.max(axis=0)
    is_best = values == best
    second = np.where(is_best.sum(axis=0) > 1, best, np.where(is_best, -np.inf, values).max(axis=0))
    return np.where(is_best, second, best)


def scaled_log(values: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(values, 0) + np.float32(FLOOR)) / SURE
