"""What speaks for a region being part of the mistake. No feature is a class, and few are a colour.

The scales here merely bring the features near 1. A change to any of them calls for a new fit of the network.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from segprop.core.arrays.likeness import likeness, likeness_at
from segprop.core.arrays.matrices import squared_distances
from segprop.features.channels import emphasise_chroma
from segprop.features.superpixel_features import contrast, gaps
from segprop.segmentation.engines.weights import COLOUR
from segprop.segmentation.network.corrections.mark import Correction, distances, outline_of, thinned
from segprop.segmentation.network.corrections.regions import Regions, Role
from segprop.segmentation.network.likeness import Likeness
from segprop.segmentation.network.links import easiest_ways
from segprop.segmentation.network.weights import Names, in_columns

LOOK_WIDTH, LEARNT_WIDTH, COLOUR_STEP = 2, 0.5, 15  # differences that count as large
NEARBY = 0.15  # of the sampling
FEW_POINTS = 500
FARTHEST = 20  # edges
WALL = 3  # edges that the mask's outline counts for
DEEP = 60  # pixels; beyond this, a depth tells nothing more of how thin things may be

Named = dict[str, Any]


class RegionFeatures(NamedTuple):
    nodes: np.ndarray
    """A row per region."""
    borders: np.ndarray
    """A row per border."""
    names: Names
    likeness: Likeness
    at_mark: np.ndarray
    """Each region's share of the mark and what lies beside it."""
    sizes: np.ndarray
    """Each open region's size beside the mark's depth, the marked piece and the figure, a row each."""


def measure_features(correction: Correction, regions: Regions, learnt: np.ndarray | None) -> RegionFeatures:
    """`learnt` has the main components of the picture's learnt features, at any resolution."""
    return _Measurer(correction, regions).measure(learnt)


class _Measurer:
    def __init__(self, correction: Correction, regions: Regions) -> None:
        self._correction, self._regions, self._measures = correction, regions, regions.measures
        self._centres, held = regions.superpixels.centres(), correction.held
        self._positions = regions.sampling.positions(self._centres.T)
        self._true = regions.roles == Role.TRUE_CLASS
        self._on_outline = np.not_equal(*self._true[regions.ends])
        is_smaller = 0 < 2 * regions.areas[self._true].sum() < regions.areas.sum()
        self._figure = self._true if is_smaller else ~self._true
        """The smaller side of the mask's outline."""

        apart = np.sqrt(squared_distances(correction.points, self._positions)) + 0.5
        self._to_mark, self._in_depths = apart.min(axis=0), (apart / correction.depths[:, None]).min(axis=0)
        outline = outline_of(self._true[regions.index], regions.sampling, FEW_POINTS)
        self._to_true = distances(self._positions, outline, correction.side / 2)

        against = regions.holding(correction.opposed)
        beside_mark = regions.links.matrix(np.ones(regions.ends.shape[1])) @ regions.marked > 0
        at_mark = regions.marked | (beside_mark & regions.open)
        remote = (self._to_true > 3 * correction.depth + 5) | regions.at_frame | regions.at_limit
        self._groups = {
            "beside_mark": at_mark,
            "true_class": self._true,
            "far": regions.open & (self._in_depths > 2),
            "rest": regions.open & (remote | against) & ~at_mark | (regions.roles == Role.BEYOND_BOX),
            "near": regions.marked | (regions.open & (self._in_depths < 1)),
            "against": against,
            "in_favour": regions.holding(held.where[:, held.columns == correction.column]),
            "mark": regions.marked,
            "middle": regions.holding(correction.middle),
        }
        """What regions are compared with. The rest is what is most likely right as it is."""

    def measure(self, learnt: np.ndarray | None) -> RegionFeatures:
        measures, regions = self._measures, self._regions
        odds = sum(getattr(COLOUR.border, name) * values for name, values in measures.contrasts.items())
        edges = np.minimum(np.logaddexp(0, odds + np.log(COLOUR.edge_odds)), 9) / 6
        colours = emphasise_chroma(measures.colours.T).T
        steps = gaps(colours, regions.ends)
        appearance = np.hstack(
            [getattr(COLOUR.appearance, name) * look for name, look in measures.appearance.items()]
        )
        alike = Likeness(appearance / LOOK_WIDTH, self._centres / (NEARBY * np.mean(regions.sampling.shape)))
        of_learnt, learnt_borders = self._of_learnt(learnt)
        sources = "mark", "true_class", "rest", "against", "in_favour", "middle"

        nodes = {
            **self._of_role(),
            **self._of_place(),
            **self._of_stroke(),
            **self._of_piece(),
            **self._of_figure(),
            **self._of_outline(edges),
            **self._barriers("edges", edges + 0.02, *sources),
            **self._barriers("steps", self._walled(steps / COLOUR_STEP), "mark", "rest", "middle"),
            **self._likeness("like", alike.by_look, *self._groups),
            **self._likeness("like_nearby", alike.by_both, "true_class", "far", "rest"),
            **self._of_colour(colours),
            **of_learnt,
            **_of_correction(self._correction),
        }
        outlines = regions.links.totals(measures.lengths)
        borders = {
            **measures.contrasts,
            "edge": edges,
            "step": np.log1p(steps) - 2,
            "length": np.log(measures.lengths) / 2,
            "share": np.log(measures.lengths / outlines[regions.ends].min(axis=0)) / 2,
            "on_outline": self._on_outline,
            "at_mark": regions.marked[regions.ends].any(axis=0),
            **learnt_borders,
        }
        ball = self._correction.depth ** len(self._correction.spacing)
        wholes = [[ball], *([regions.areas[each].sum()] for each in (regions.piece, self._figure))]
        return RegionFeatures(
            in_columns(nodes, (regions.count,)),
            in_columns(borders, steps.shape),
            Names(tuple(nodes), tuple(borders)),
            alike,
            self._shares("beside_mark")[0],
            (regions.areas * regions.open / wholes).astype(np.float32),
        )

    def _shares(self, *groups: str) -> np.ndarray:
        """Each region's share of each group, which has a row."""
        sizes = np.array([self._groups[name] for name in groups]) * self._regions.superpixels.sizes
        return (sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)).astype(np.float32)

    def _of_role(self) -> Named:
        regions = self._regions
        return {
            **{f"is_{role.name.lower()}": regions.roles == role for role in Role},
            **{
                f"is_{name}": self._groups[name] for name in ("beside_mark", "in_favour", "against", "middle")
            },
            "at_frame": regions.at_frame,
            "at_limit": regions.at_limit,
        }

    def _of_place(self) -> Named:
        correction, regions, positions = self._correction, self._regions, self._positions
        depth, spacing, samples = correction.depth, correction.spacing, regions.superpixels.sizes
        widths, steps = (each ** (1 / len(spacing)) for each in (regions.areas, regions.areas / samples))
        opposed = thinned(correction.opposed.T, FEW_POINTS) * spacing
        to_opposed = distances(positions, opposed, correction.side / 2)
        to_frame = np.minimum(positions, correction.shape * spacing - positions).min(axis=1)
        return {
            "in_depths": np.log(self._in_depths).clip(-1, 1),
            "within_depth": expit(8 * (1 - self._in_depths)),
            "to_mark": np.log(self._to_mark / depth).clip(-4, 4),
            "to_outline": np.log((self._to_true + 1) / depth).clip(-3, 3),
            "beside_outline": np.log1p(np.minimum(self._to_true, 8)),
            "away_from_outline": ((self._to_true - depth) / self._to_mark).clip(-1, 1),
            "to_opposed": np.log((to_opposed + 1) / self._to_mark).clip(-3, 3),
            "to_frame": np.log((to_frame + 1) / depth).clip(-2, 2),
            "width": np.log(widths / depth).clip(-4, 4) / 2,
            "samples": np.log(widths / steps) - 1.5,
            "step": np.log(np.minimum(steps, 8)),
            "in_box": np.sqrt(self._within(correction.box).clip(0)) if correction.box else 0,
            # It is 1 where the mark lies on the mask's middle line, and 2 where the mask runs on deeper.
            "depth_ahead": min(self._to_true[self._groups["near"]].max() / correction.depths.max(), 2),
        }

    def _within(self, box: tuple[slice, ...]) -> np.ndarray:
        """How deep each region lies in a box, as a share of its side."""
        starts, stops = np.array([(span.start, span.stop) for span in box]).T * self._correction.spacing
        return (np.minimum(self._positions - starts, stops - self._positions) / (stops - starts)).min(axis=1)

    def _of_stroke(self) -> Named:
        """The ends of a stroke are the least to be trusted, since they overshoot."""
        correction, positions = self._correction, self._positions
        middle = thinned(correction.middle.T, len(correction.points)) * correction.spacing
        named = {"past_end": ((distances(positions, middle, np.inf) - self._to_mark) / 5).clip(0, 2)}
        depths = correction.depths[squared_distances(correction.ends, correction.points).argmin(axis=1)]
        for name, end in zip(("shallow_end", "deep_end"), np.argsort(depths), strict=True):
            apart = np.linalg.norm(positions - correction.ends[end], axis=1) + 0.5
            named[f"to_{name}"] = np.log(apart / depths[end]).clip(-1, 2)
            named[f"lengths_to_{name}"] = np.log(apart / (correction.length + 1)).clip(-1, 2)
        return named

    def _of_piece(self) -> Named:
        """The marked piece of the mask may be one wrongly taken thing."""
        regions, piece = self._regions, self._regions.piece
        area = regions.areas[piece].sum()
        return {
            "in_piece": piece,
            "piece_width": piece * self._width(area).clip(-1, 3),
            "piece_share": piece * np.sqrt(area / regions.areas[regions.open | regions.marked].sum()),
            "piece_opposed": piece * self._groups["against"][piece].any(),
            "piece_at_limit": piece * regions.at_limit[piece].any(),
            "piece_at_frame": piece * regions.at_frame[piece].any(),
        }

    def _width(self, area: float) -> np.ndarray:
        """As a logarithm, in the mark's depths."""
        return np.log(area ** (1 / len(self._correction.spacing)) / self._correction.depth)

    def _of_figure(self) -> Named:
        """The mask's own shape. With no box and no earlier marks, it is all that says where the object is."""
        regions, figure, depth = self._regions, self._figure, self._correction.depth
        bounds = ndimage.find_objects(figure[regions.index].view(np.uint8))[0]
        areas = regions.areas * figure
        offsets = self._positions - np.average(self._positions, 0, areas)
        spread = (offsets.T * areas) @ offsets / areas.sum() + np.eye(offsets.shape[1])
        squares = squared_distances(self._positions, self._positions)
        named = {
            "figure_is_true": figure is self._true,
            "figure_width": self._width(areas.sum()).clip(-1, 4),
            "in_figure_bounds": np.tanh(4 * self._within(regions.sampling.pixels_of(bounds))),
            "to_figure_centre": np.log((offsets @ np.linalg.inv(spread) * offsets).sum(axis=1) + 0.3).clip(
                max=4
            ),
        }
        weights = np.array([regions.areas * self._true, regions.areas], np.float32)
        for name, reach in (("near", depth + 3), ("far", 3 * depth + 12)):
            true, total = weights @ likeness_at(squares / reach**2)
            named[f"true_class_{name}"] = 2 * np.sqrt(true / total)
        return named

    def _of_outline(self, edges: np.ndarray) -> Named:
        """Where the mask's outline follows an edge, it is likely right."""
        links, lengths = self._regions.links, self._measures.lengths
        along, strength = (links.totals(lengths * self._on_outline * each) for each in (1, edges))
        near = self._in_depths < 2
        return {
            "outline_share": np.sqrt(along / links.totals(lengths)),
            "outline_edge": strength / (along + 0.1),
            "outline_edge_near": strength[near].sum() / (along[near].sum() + 0.1),
            "outline_edge_all": strength.sum() / (along.sum() + 0.1),
        }

    def _of_colour(self, colours: np.ndarray) -> Named:
        named = {
            "texture": self._measures.appearance["texture"].mean(axis=1),
            "lightness": np.log(np.maximum(colours[:, 0], 10) / 60),
            "lighter_than_mark": np.tanh((colours[:, 0] - self._shares("middle")[0] @ colours[:, 0]) / 20),
        }
        for name in ("beside_mark", "true_class", "far", "middle"):
            shares = self._shares(name)[0]
            apart = np.linalg.norm(colours - shares @ colours, axis=1)
            named[f"colour_to_{name}"] = np.log(apart / 20 + 0.15)
            named[f"spreads_to_{name}"] = np.log(apart / (shares @ apart + 1) + 0.3)
        return named

    def _of_learnt(self, learnt: np.ndarray | None) -> tuple[Named, Named]:
        """For regions and for borders. They are 0 without learnt features."""
        regions, correction = self._regions, self._correction
        means, sources = ("beside_mark", "true_class", "far"), ("mark", "rest", "middle")
        kinds = ("learnt_like", self._groups), ("learnt_to", means), ("learnt_steps_from", sources)
        nodes: Named = {"has_learnt": learnt is not None}
        nodes |= {f"{kind}_{name}": 0 for kind, names in kinds for name in names}
        if learnt is None:
            return nodes, dict.fromkeys(("has_learnt", "learnt_step", "learnt_contrast"), 0)
        cells = (self._positions / correction.spacing + 0.5) / correction.shape * learnt.shape[:-1] - 0.5
        channels = np.moveaxis(learnt, -1, 0)
        values = np.transpose(
            [ndimage.map_coordinates(each, cells.T, order=1, mode="nearest") for each in channels]
        )
        steps, scaled = gaps(values, regions.ends), values / LEARNT_WIDTH
        apart = np.sqrt(squared_distances(self._shares(*means) @ values, values))
        nodes |= self._likeness("learnt_like", likeness(scaled, scaled), *self._groups)
        nodes |= {f"learnt_to_{name}": row for name, row in zip(means, apart, strict=True)}
        nodes |= self._barriers("learnt_steps", self._walled(steps / LEARNT_WIDTH), *sources)
        return nodes, {"has_learnt": 1, "learnt_step": 2 * steps, "learnt_contrast": contrast(steps)}

    def _walled(self, steps: np.ndarray) -> np.ndarray:
        """Costs by which one large step is dearer than many small ones."""
        return np.square(steps) + 0.002 + WALL * self._on_outline

    def _barriers(self, kind: str, costs: np.ndarray, *groups: str) -> Named:
        """What the easiest way from each group costs."""
        graph = self._regions.links.matrix(costs.astype(float))
        ways = {name: easiest_ways(graph, self._groups[name], FARTHEST) for name in groups}
        return {f"{kind}_from_{name}": np.log(way + 0.1) for name, way in ways.items()}

    def _likeness(self, kind: str, kernel: np.ndarray, *groups: str) -> Named:
        """To the other members of each group."""
        shares = self._shares(*groups)
        rows = np.log((shares @ kernel - shares * kernel.diagonal()).clip(0) + 1e-5) / 6
        return {f"{kind}_{name}": row for name, row in zip(groups, rows, strict=True)}


def _of_correction(correction: Correction) -> Named:
    """The same for every region. A class's shares of the picture and its frame tell figure from ground."""
    depth, marked = correction.depth, correction.where.shape[1]
    classes = {"true": correction.column, "wrong": correction.wrong_column}
    return {
        "depth": np.log(min(depth, DEEP)) / 2,
        "depth_in_picture": np.log(max(depth / correction.side, 0.002)) / 2,
        "least_depth": np.log(correction.depths.min() / depth) / 2,
        "greatest_depth": np.log(correction.depths.max() / depth),
        "mark_length": np.log1p(correction.length / depth),
        "mark_agrees": min(np.log1p(correction.agreeing / marked), 2.5),
        "mark_width": min(np.log(marked / (correction.length + 1)), 3) / 2,
        "is_click": correction.is_click,
        "has_box": correction.box is not None,
        "is_stack": len(correction.shape) > 2,
        **{
            f"{name}_share_of_{where}": np.sqrt(np.mean(part == column))
            for where, part in zip(("picture", "frame"), correction.overview, strict=True)
            for name, column in classes.items()
        },
    }
