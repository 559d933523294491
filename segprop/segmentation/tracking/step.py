"""The default scorer of a clip: a network weighs what the flow and the remembered frames say of a frame."""

from dataclasses import replace

import numpy as np

from segprop.core.arrays.matrices import row_sums, squared_distances
from segprop.core.arrays.odds import softmax
from segprop.core.markers import Markers
from segprop.features.grid import WORKING_PIXELS, Grid
from segprop.features.picture import Picture
from segprop.features.transform import Features
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.first.features import SURE, scaled_log
from segprop.segmentation.network.first.guess import guess
from segprop.segmentation.tracking.features import Step
from segprop.segmentation.tracking.frame import Frame, Seen
from segprop.segmentation.tracking.memory import Memory, Scored
from segprop.segmentation.tracking.parts import with_parts

# The grid's blocks for each axis past the first, and the superpixels beside a photo's. Beside the time that
# learnt features take, seeing more finely costs little.
COARSE, FINE = (46_000, 0.6), (110_000, 1.25)
FEWEST_BLOCKS = 40  # the grid is made finer if the smallest class would have fewer
RENEWED = 4  # frames, after which the earlier one in memory gives way
AS_MARKED = 1  # a distance between looks
DOT_SPACING, FREE = 10, 0.025  # in blocks, and as a share of the picture's side
STRANGE = scaled_log(np.array(1e-3))  # a likeness
TRUSTED, OWN = 0.8, scaled_log(np.array(0.99))  # of a mended part's flow, and its class's share of its look
GROWTH = 1.2  # makes up for the blur of carrying a mended part from superpixel to superpixel


class StepScorer:
    entry = Seen

    def __init__(self, first: Picture, numbers: np.ndarray, count: int, ground: int, method: Method) -> None:
        """Every frame is seen as the `first` is, so that their colours compare. `ground` is a column."""
        self._count, self.ground, self._method = count, ground, method
        blocks, self._detail = COARSE if first.learnt is None else FINE
        areas = np.bincount(numbers.ravel())
        needed = min(FEWEST_BLOCKS * numbers.size // areas[areas > 0].min(), WORKING_PIXELS)
        self._grid = Grid.fit(first.shape, first.spacing, max(blocks * (len(first.shape) - 1), needed))
        self._transform = first.features_on(self._grid).transform

    def describe(self, picture: Picture) -> list[np.ndarray]:
        blocks = self._grid.shrink(picture.pixels)
        return [blocks] if picture.learnt is None else [blocks, picture.learnt]

    def frame(self, described: list[np.ndarray], pixels: np.ndarray) -> Frame:
        blocks, *learnt = described
        colours = self._transform(blocks, self._grid.scale)
        return Frame(Features(pixels, self._grid, self._transform, colours), blocks, self._detail, *learnt)

    def remember(
        self, frame: Frame, probabilities: np.ndarray, marks: Markers, tracked: Scored | None
    ) -> Memory[Seen]:
        shares = frame.superpixels.pool(self._grid.shrink(probabilities))
        marks, before = marks.in_blocks(self._grid.factors), tracked.shares if tracked else shares
        memory = tracked.memory if tracked else Memory()
        is_changed = shares.argmax(axis=1) != before.argmax(axis=1)
        mended = (2 * (shares - before)).clip(0, 1) * is_changed[:, None]
        held = _agreeing(self._followed(memory), frame, shares)
        held[tuple(marks.where)] = marks.columns + 1
        exposure = float(memory.last.exposure) if tracked else 1
        return memory.with_key(
            self._seen(frame, frame.appearance(exposure), shares, mended, held, exposure, age=0)
        )

    def earlier_marks(self, frame: Frame, tracked: Scored, own: Markers) -> np.ndarray:
        """The ground's strokes soon leave the picture, so dots stand in wherever it looks as it did under
        them. But not near the frame's `own` marks, since a mistake often looks like the wrong class."""
        first, index, positions = tracked.memory.keys[0], frame.superpixels.index, frame.measures.positions
        marks, samples = self._followed(tracked.memory), first.appearance[first.is_marked_ground]
        marked = np.unique(index[tuple(own.in_blocks(self._grid.factors).where)])
        if len(samples) and len(marked):
            unlike = squared_distances(frame.appearance(float(tracked.memory.last.exposure)), samples)
            is_free = squared_distances(positions, positions[marked]).min(axis=1) < FREE**2
            is_plain = (unlike.min(axis=1) < AS_MARKED**2) & ~is_free
            is_dot = (np.indices(index.shape) % DOT_SPACING == 0).all(axis=0)
            marks = np.where(is_plain[index] & is_dot, self.ground + 1, marks)
        return marks

    def score(self, frame: Frame, memory: Memory[Seen]) -> Scored:
        step = Step(frame, memory, self.ground)
        prompt, past = step.features()
        odds = guess(frame.as_picture, prompt, past)
        if frame.learnt.size:
            odds = with_parts(step, odds, self.ground)
        # The network would take a stranger for a thing that is missing. Some part must look or lie as it did.
        said = past.classes
        is_like = np.maximum(said["best likeness in keys"], said["best likeness in last"]) > STRANGE
        is_known = is_like | (said["share if still"] > 0.5) | (said["carried with trust"] > 0.25)
        winners = odds.argmax(axis=1)
        strangers = np.setdiff1d(winners, [self.ground, *winners[is_known[winners, range(len(winners))]]])
        odds[:, strangers] = -np.inf
        # It would also drop a mended part that moves unlike the rest, though flow and look bear the user out.
        lasts = (said["mended"] * past.common["trust"] > TRUSTED) & (said["share of the like in last"] > OWN)
        odds = np.where(lasts.T, odds.max(axis=1, keepdims=True) + SURE, odds)
        return self.take(step, odds)

    def take(self, step: Step, odds: np.ndarray) -> Scored:
        """With the network's answer, by superpixel and class."""
        frame, shares, age = step.frame, softmax(odds, axis=1), int(step.memory.last.age) + 1
        mended = (GROWTH * step.mended).clip(0, 1) * shares
        if (shares.argmax(axis=1) == self.ground).all():
            return Scored(shares, replace(step.memory, lost=True))
        held = _agreeing(step.marks.reshape(self._grid.shape), frame, shares)
        seen = self._seen(frame, step.appearance, shares, mended, held, step.match.exposure, age)
        earlier = step.recent[-1:] if age % RENEWED == 0 else step.recent[:1]
        return Scored(shares, Memory(step.keys, (*earlier, seen)), mended=row_sums(mended)[:, None])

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
        age: int,
    ) -> Seen:
        superpixels = frame.superpixels
        rows = appearance, frame.learnt, superpixels.sizes, shares, mended
        on_grid = frame.colours(exposure), frame.brightness, superpixels.index, marks
        is_marked = superpixels.sum(marks == self.ground + 1) > 0
        return Seen(*rows, is_marked, frame.measures.positions, np.array(exposure), np.array(age), *on_grid)

    def _followed(self, memory: Memory[Seen]) -> np.ndarray:
        """The marks that have come as far as the frame that was scored last."""
        return memory.last.marks if memory.keys and not memory.lost else np.zeros(self._grid.shape, np.uint16)


def _agreeing(marks: np.ndarray, frame: Frame, shares: np.ndarray) -> np.ndarray:
    return marks * (marks == (shares.argmax(axis=1) + 1)[frame.superpixels.index])
