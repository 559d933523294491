"""The default scorer of a clip: the flow, the remembered frames and common motion vote on each superpixel."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from segprop.core.arrays.matrices import row_sums, squared_distances
from segprop.core.arrays.odds import softmax
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.grid import WORKING_PIXELS, Grid
from segprop.features.picture import Picture
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.propagation.solver.linear import Solution
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.tracking.frame import Frame, Seen
from segprop.segmentation.tracking.match import Match, match_frames
from segprop.segmentation.tracking.memory import Memory, Scored
from segprop.segmentation.tracking.presence import absent
from segprop.segmentation.tracking.settings import COLOUR, LEARNT

CARRIED_FLOOR, MOTION_FLOOR = 0.02, 0.01  # less than this is no evidence against a class
MOTION_PLACE = 3  # what the picture's side counts for beside motion
ANYWHERE = 4  # a squared distance past which all places are alike, so that a lost thing is found again
SHARPNESS = 3
AS_MARKED = 0.5  # of the distance within which looks are alike
DOT_SPACING, FREE = 10, 0.025  # in blocks, and as a share of the picture's side
FOLLOWED = 0.2  # the trust in the flow below which a mark is dropped
MENDED_SAY = 10  # log odds
GROWTH = 1.2  # makes up for the blur of carrying a mended part from superpixel to superpixel
REACH = 0.05  # of the picture's side; a class is expected this near to where it should be
FEWEST_BLOCKS = 40  # the grid is made finer if the smallest class would have fewer


class VoteScorer:
    entry = Seen

    def __init__(self, first: Picture, numbers: np.ndarray, count: int, ground: int, method: Method) -> None:
        """Every frame is seen as the `first` is, so that their colours compare. `ground` is a column."""
        self._count, self._ground, self._method = count, ground, method
        self._settings = COLOUR if first.learnt is None else LEARNT
        areas = np.bincount(numbers.ravel())
        needed = min(FEWEST_BLOCKS * numbers.size // areas[areas > 0].min(), WORKING_PIXELS)
        usual = self._settings.blocks * (len(first.shape) - 1)
        self._grid = Grid.fit(first.shape, first.spacing, max(usual, needed))
        self._transform = first.features_on(self._grid).transform

    def describe(self, picture: Picture) -> list[np.ndarray]:
        blocks = self._grid.shrink(picture.pixels)
        return [blocks] if picture.learnt is None else [blocks, picture.learnt]

    def frame(self, described: list[np.ndarray], pixels: np.ndarray) -> Frame:
        blocks, *learnt = described
        colours = self._transform(blocks, self._grid.scale)
        return Frame(Features(pixels, self._grid, self._transform, colours, *learnt), blocks, self._settings)

    def remember(
        self, frame: Frame, probabilities: np.ndarray, marks: Markers, tracked: Scored | None
    ) -> Memory[Seen]:
        shares = frame.superpixels.pool(self._grid.shrink(probabilities))
        marks, before = marks.in_blocks(self._grid.factors), tracked.shares if tracked else shares
        memory = tracked.memory if tracked else Memory()
        mended = (2 * (shares - before)).clip(0, 1) * (shares.argmax(axis=1) != before.argmax(axis=1))[
            :, None
        ]
        held = _agreeing(self._followed(memory), frame, shares)
        held[tuple(marks.where)] = marks.columns + 1
        exposure = float(memory.last.exposure) if tracked else 1
        return memory.with_key(self._seen(frame, frame.appearance(exposure), shares, mended, held, exposure))

    def earlier_marks(self, frame: Frame, tracked: Scored, own: Markers) -> np.ndarray:
        """The ground's strokes soon leave the picture, so dots stand in wherever it looks as it did under
        them. But not near the frame's `own` marks, since a mistake often looks like the wrong class."""
        first, index, positions = tracked.memory.keys[0], frame.superpixels.index, frame.measures.positions
        marks, samples = self._followed(tracked.memory), first.appearance[first.is_marked_ground]
        marked = np.unique(index[tuple(own.in_blocks(self._grid.factors).where)])
        if len(samples) and len(marked):
            unlike = squared_distances(frame.appearance(float(tracked.memory.last.exposure)), samples).min(
                axis=1
            )
            is_free = squared_distances(positions, positions[marked]).min(axis=1) < FREE**2
            is_plain = (unlike < (AS_MARKED * self._settings.alike) ** 2) & ~is_free
            is_dot = (np.indices(index.shape) % DOT_SPACING == 0).all(axis=0)
            marks = np.where(is_plain[index] & is_dot, self._ground + 1, marks)
        return marks

    def score(self, frame: Frame, memory: Memory[Seen]) -> Scored:
        settings, superpixels = self._settings, frame.superpixels
        match = match_frames(frame, memory.last)
        appearance = frame.appearance(exposure := match.exposure)
        carried, mended, trust = _carry(frame, memory.last, match)
        motion = superpixels.means(match.flow)
        shifts = self._shifts(motion, carried * (superpixels.sizes * trust)[:, None])
        *keys, last = (each.moved(shifts) for each in (*memory.keys, memory.last))

        like_keys = np.mean(
            [self._likeness(frame, appearance, key, settings.key_place) for key in keys], axis=0
        )
        odds = np.log(like_keys) + np.log(self._likeness(frame, appearance, last, settings.last_place))
        if not (match.is_cut or memory.lost):
            odds += settings.near_say * _nearness(frame, last)
        if not match.is_cut:
            odds += settings.carried_say * trust[:, None] * np.log(carried + CARRIED_FLOOR)
            odds += MENDED_SAY * trust[:, None] * mended
            odds += settings.motion_say * self._common_fate(frame, motion, trust, odds)
        solution = self._propagate(frame, odds)

        shares, came = solution.shares, carried * trust[:, None] * (not memory.lost)
        gone = absent(
            superpixels, appearance, shares.argmax(axis=1), came, (last, *keys), self._ground, settings.alike
        )
        shares[gone] = np.arange(self._count) == self._ground
        followed = memory.last.marks.take(match.origins) * (match.trust > FOLLOWED) * (not match.is_cut)
        held = _agreeing(followed.reshape(self._grid.shape), frame, shares)
        mended = (GROWTH * mended).clip(0, 1) * shares
        if (shares.argmax(axis=1) == self._ground).all():
            memory = replace(memory, lost=True)
        else:
            memory = Memory(tuple(keys), (self._seen(frame, appearance, shares, mended, held, exposure),))
        return Scored(shares, memory, solution.converged, row_sums(mended)[:, None])

    def solve(self, frame: Frame, shares: np.ndarray) -> ProbabilityMap:
        coarse = ProbabilityMap.from_nodes(shares, frame.superpixels.index, True)
        return frame.engine.levels.refine(coarse, Markers.none(coarse.rows.ndim, self._count), self._method)

    def _seen(
        self,
        frame: Frame,
        appearance: np.ndarray,
        shares: np.ndarray,
        mended: np.ndarray,
        marks: np.ndarray,
        exposure: float,
    ) -> Seen:
        sharp, superpixels = shares.astype(float) ** SHARPNESS, frame.superpixels
        sharp /= row_sums(sharp)[:, None]
        rows = appearance, superpixels.sizes, sharp, mended, superpixels.sum(marks == self._ground + 1) > 0
        on_grid = frame.colours(exposure), frame.brightness, superpixels.index, marks
        return Seen(*rows, frame.measures.positions, np.array(exposure), *on_grid)

    def _followed(self, memory: Memory[Seen]) -> np.ndarray:
        """The marks that have come as far as the frame that was scored last."""
        return memory.last.marks if memory.keys and not memory.lost else np.zeros(self._grid.shape, np.uint16)

    def _propagate(self, frame: Frame, odds: np.ndarray) -> Solution:
        scores = odds.astype(np.float32)[frame.superpixels.index]
        evidence = Evidence(np.arange(self._count), Markers.none(scores.ndim - 1, self._count), scores)
        return frame.engine.model.propagate(evidence, self._method)

    def _likeness(self, frame: Frame, appearance: np.ndarray, seen: Seen, place: float) -> np.ndarray:
        apart = np.minimum(
            squared_distances(place * frame.measures.positions, place * seen.positions), ANYWHERE
        )
        samples = self._balanced(seen.shares, seen.sizes)
        return self._settings.vote(apart + squared_distances(appearance, seen.appearance), samples)

    def _common_fate(
        self, frame: Frame, motion: np.ndarray, trust: np.ndarray, odds: np.ndarray
    ) -> np.ndarray:
        """Each superpixel hears from those nearby that move as it does."""
        points = np.hstack([motion, MOTION_PLACE * frame.measures.positions])
        kernel = np.square(1 / (1 + squared_distances(points, points)))
        np.fill_diagonal(kernel, 0)
        samples = self._balanced(softmax(odds, axis=1), frame.superpixels.sizes * trust)
        return np.log(kernel @ samples + MOTION_FLOOR)

    def _balanced(self, shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Each superpixel's weight as a sample of each class."""
        areas = shares * sizes[:, None]
        areas /= (areas.sum(axis=0) + 1) ** self._settings.balance
        return (areas / areas.mean()).astype(np.float32)

    def _shifts(self, motion: np.ndarray, areas: np.ndarray) -> np.ndarray:
        """How far each class has moved, in the units of positions."""
        scale = self._grid.scale
        side = scale * np.sqrt(np.mean((self._grid.shape / scale) ** 2))
        return -(areas.T @ motion) / (areas.sum(axis=0)[:, None] + 1) / side


def _agreeing(marks: np.ndarray, frame: Frame, shares: np.ndarray) -> np.ndarray:
    return marks * (marks == (shares.argmax(axis=1) + 1)[frame.superpixels.index])


def _nearness(frame: Frame, last: Seen) -> np.ndarray:
    """Log odds that fall with the distance from where each class should be, unless it was out of sight."""
    squares, winners = squared_distances(last.positions, frame.measures.positions), last.shares.argmax(axis=1)
    nearest = np.zeros((squares.shape[1], last.shares.shape[1]))
    for column in np.unique(winners):
        nearest[:, column] = squares[winners == column].min(axis=0)
    return -np.log1p(nearest / REACH**2)


def _carry(frame: Frame, last: Seen, match: Match) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last frame's shares and their mended part, brought along the flow, and how far each superpixel's
    colours bear that out."""
    sizes, ends = (
        frame.superpixels.sizes,
        (frame.superpixels.index.ravel(), last.superpixels.take(match.origins)),
    )
    links = sparse.coo_array((match.trust, ends), (len(sizes), len(last.sizes)))
    carried, mended = links @ last.shares, links @ last.mended * (not match.is_cut)
    totals = row_sums(carried)
    return carried / totals[:, None], mended / totals[:, None], totals / sizes * (not match.is_cut)
