"""What speaks for a region being part of the mistake. No clue is a colour or a class, only how they compare.

The scales here merely bring the clues near 1. A change to any of them calls for a new fit of the network.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from segprop.core.arrays.matrices import squared_distances
from segprop.features.channels import emphasise_chroma
from segprop.features.cues import contrast, gaps
from segprop.segmentation.engines.weights import COLOUR
from segprop.segmentation.network.corrections.mark import Correction, distances, outline_of, thinned
from segprop.segmentation.network.corrections.regions import Regions, Role
from segprop.segmentation.network.links import easiest_ways

LOOK_WIDTH, LEARNT_WIDTH, COLOUR_STEP = 2, 0.5, 15  # differences that count as large
NEARBY = 0.15  # of the view
FEW_POINTS = 300
FARTHEST = 20  # edges
WALL = 3  # edges that the mask's outline counts for
DEEP = 60  # pixels; beyond this, a depth tells nothing more of how thin things may be


@dataclass(frozen=True)
class Likeness:
    """Between all pairs of regions."""

    looks: np.ndarray
    places: np.ndarray

    @cached_property
    def anywhere(self) -> np.ndarray:
        return _kernel(self.looks, 3)

    @cached_property
    def nearby(self) -> np.ndarray:
        return self.anywhere * _kernel(self.places, 2)


class Clues(NamedTuple):
    regions: np.ndarray
    """A row per region."""
    borders: np.ndarray
    """A row per border."""
    ends: np.ndarray
    likeness: Likeness


def gather_clues(correction: Correction, regions: Regions, learnt: np.ndarray | None) -> Clues:
    """`learnt` has the main components of the picture's learnt features, at any resolution."""
    return _Gatherer(correction, regions).gather(learnt)


class _Gatherer:
    def __init__(self, correction: Correction, regions: Regions) -> None:
        self._correction, self._regions, self._cues = correction, regions, regions.cues
        self._centres, held = regions.superpixels.centres(), correction.held
        self._positions = regions.view.positions(self._centres.T)
        self._true = regions.roles == Role.TRUE_CLASS
        self._on_outline = np.not_equal(*self._true[regions.ends])

        apart = np.sqrt(squared_distances(correction.points, self._positions)) + 0.5
        self._to_mark, self._in_depths = apart.min(axis=0), (apart / correction.depths[:, None]).min(axis=0)
        outline = outline_of(self._true[regions.index], regions.view, FEW_POINTS)
        self._to_true = distances(self._positions, outline, correction.side / 2)

        self._against = regions.holding(correction.opposed)
        self._in_favour = regions.holding(held.where[:, held.columns == correction.column])
        beside_mark = regions.links.matrix(np.ones(regions.ends.shape[1])) @ regions.marked > 0
        self._at_mark = regions.marked | (beside_mark & regions.open)
        remote = (self._to_true > 3 * correction.depth + 5) | regions.at_frame | regions.at_limit
        self._rest = regions.open & (remote | self._against) & ~self._at_mark
        """What is most likely right as it is."""
        self._rest |= regions.roles == Role.BEYOND_BOX

    def gather(self, learnt: np.ndarray | None) -> Clues:
        cues, regions, groups = self._cues, self._regions, self._groups()
        odds = sum(getattr(COLOUR.border, name) * values for name, values in cues.contrasts.items())
        edges = np.minimum(np.logaddexp(0, odds + np.log(COLOUR.edge_odds)), 9) / 6
        colours = emphasise_chroma(cues.colours.T).T
        steps = gaps(colours, regions.ends)
        looks = np.hstack([getattr(COLOUR.look, name) * look for name, look in cues.looks.items()])
        alike = Likeness(looks / LOOK_WIDTH, self._centres / (NEARBY * np.mean(regions.view.shape)))
        of_learnt, learnt_borders = self._of_learnt(learnt, groups)

        of_regions = [
            *self._of_role(),
            *self._of_place(),
            *self._of_piece(),
            *self._barriers(
                edges + 0.02, regions.marked, self._true, self._rest, self._against, self._in_favour
            ),
            *self._barriers(self._walled(steps / COLOUR_STEP), regions.marked, self._rest),
            *_likeness(alike.anywhere, groups),
            *_likeness(alike.nearby, groups[:, 1:4]),
            *np.log(np.sqrt(squared_distances(groups[:, :3].T @ colours, colours)) / 20 + 0.15),
            cues.looks["texture"].mean(axis=1),
            np.log(np.maximum(cues.colours[:, 0], 10) / 60),
            *of_learnt,
            *np.array(_of_correction(self._correction))[:, None].repeat(regions.count, axis=1),
        ]
        outlines = regions.links.totals(cues.lengths)
        of_borders = [
            *cues.contrasts.values(),
            edges,
            np.log1p(steps) - 2,
            np.log(cues.lengths) / 2,
            np.log(cues.lengths / outlines[regions.ends].min(axis=0)) / 2,
            self._on_outline,
            regions.marked[regions.ends].any(axis=0),
            *learnt_borders,
        ]
        rows = (np.array(each, np.float32).T for each in (of_regions, of_borders))
        return Clues(next(rows), next(rows), regions.ends, alike)

    def _groups(self) -> np.ndarray:
        """What regions are compared with: a column of shares for each group."""
        regions = self._regions
        groups = [
            self._at_mark,
            self._true,
            regions.open & (self._in_depths > 2),
            self._rest,
            regions.marked | (regions.open & (self._in_depths < 1)),
            self._against,
            self._in_favour,
            regions.marked,
        ]
        sizes = np.transpose(groups) * regions.superpixels.sizes[:, None]
        return (sizes / np.maximum(sizes.sum(axis=0), 1)).astype(np.float32)

    def _of_role(self) -> list[np.ndarray]:
        regions = self._regions
        roles = [regions.roles == role for role in Role]
        return [*roles, self._at_mark, self._in_favour, self._against, regions.at_frame, regions.at_limit]

    def _of_place(self) -> list[np.ndarray]:
        correction, regions, positions = self._correction, self._regions, self._positions
        depth, spacing, samples = correction.depth, correction.spacing, regions.superpixels.sizes
        widths, steps = (each ** (1 / len(spacing)) for each in (regions.areas, regions.areas / samples))
        to_opposed = distances(
            positions, thinned(correction.opposed.T, FEW_POINTS) * spacing, correction.side / 2
        )
        to_frame = np.minimum(positions, correction.shape * spacing - positions).min(axis=1)
        in_box = np.zeros(regions.count)
        if correction.box:
            starts, stops = np.array([(span.start, span.stop) for span in correction.box]).T * spacing
            in_box = (np.minimum(positions - starts, stops - positions) / (stops - starts)).min(axis=1)
        return [
            np.log(self._in_depths).clip(-1, 1),
            expit(8 * (1 - self._in_depths)),
            np.log(self._to_mark / depth).clip(-4, 4),
            np.log((self._to_true + 1) / depth).clip(-3, 3),
            np.log1p(np.minimum(self._to_true, 8)),
            np.log((to_opposed + 1) / self._to_mark).clip(-3, 3),
            np.log((to_frame + 1) / depth).clip(-2, 2),
            np.log(widths / depth).clip(-4, 4) / 2,
            np.log(widths / steps) - 1.5,
            np.log(np.minimum(steps, 8)),
            np.sqrt(in_box.clip(0)),
        ]

    def _of_piece(self) -> list[np.ndarray]:
        """The marked piece of the mask may be one wrongly taken thing."""
        regions = self._regions
        piece = regions.piece
        area = regions.areas[piece].sum()
        width = area ** (1 / len(self._correction.spacing)) / self._correction.depth
        share = area / regions.areas[regions.open | regions.marked].sum()
        touches = (each[piece].any() for each in (self._against, regions.at_limit, regions.at_frame))
        return [piece * value for value in (1, np.log(width).clip(-1, 3), np.sqrt(share), *touches)]

    def _of_learnt(self, learnt: np.ndarray | None, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For regions and for borders. They are 0 without learnt features."""
        regions, correction = self._regions, self._correction
        if learnt is None:
            return np.zeros((groups.shape[1] + 6, regions.count)), np.zeros((3, regions.ends.shape[1]))
        cells = (self._positions / correction.spacing + 0.5) / correction.shape * learnt.shape[:-1] - 0.5
        channels = np.moveaxis(learnt, -1, 0)
        values = np.transpose(
            [ndimage.map_coordinates(each, cells.T, order=1, mode="nearest") for each in channels]
        )
        steps = gaps(values, regions.ends)
        of_regions = [
            np.ones(regions.count),
            *_likeness(_kernel(values / LEARNT_WIDTH, 3), groups),
            *np.sqrt(squared_distances(groups[:, :3].T @ values, values)),
            *self._barriers(self._walled(steps / LEARNT_WIDTH), regions.marked, self._rest),
        ]
        return np.array(of_regions), np.array([np.ones_like(steps), 2 * steps, contrast(steps)])

    def _walled(self, steps: np.ndarray) -> np.ndarray:
        """Costs by which one large step is dearer than many small ones."""
        return np.square(steps) + 0.002 + WALL * self._on_outline

    def _barriers(self, costs: np.ndarray, *groups: np.ndarray) -> np.ndarray:
        """How many edges lie on the easiest way from each group."""
        graph = self._regions.links.matrix(costs.astype(float))
        return np.log([easiest_ways(graph, group, FARTHEST) + 0.1 for group in groups])


def _of_correction(correction: Correction) -> list[float]:
    """The same for every region. A class's shares of the picture and its frame tell figure from ground."""
    depth, shape = correction.depth, correction.shape
    columns = correction.column, correction.wrong_column
    return [
        np.log(min(depth, DEEP)) / 2,
        np.log(max(depth / correction.side, 0.002)) / 2,
        np.log(correction.depths.min() / depth) / 2,
        np.log(correction.depths.max() / depth),
        np.log1p(correction.length / depth),
        correction.is_click,
        correction.box is not None,
        len(shape) > 2,
        *(np.sqrt(np.mean(part == column)) for part in correction.overview for column in columns),
    ]


def _kernel(points: np.ndarray, power: int) -> np.ndarray:
    """Between all pairs: from 1 for equal points towards 0. It is 0 for a point and itself."""
    near = squared_distances(points, points)
    near += 1
    np.reciprocal(near, out=near)
    np.fill_diagonal(near, 0)
    return near * near if power == 2 else near * near * near


def _likeness(kernel: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.log(kernel @ groups + 1e-5).T / 6
