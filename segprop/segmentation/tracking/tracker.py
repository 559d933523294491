"""The order of the work: labels flow both ways from each marked frame, while frames are read only forwards.

The first frame whose marks stand on their own is the anchor, and is solved as a photo. Frames before it are
solved backwards. Between two marked frames they are solved forwards, then backwards, and the two answers
are blended, except that the second holds wherever it carries a correction.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.features.picture import Picture
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import NO_ANCHOR, ClipMarks
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.plan import Plan, ScorerName
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.scorers.mask import weigh_mask
from segprop.segmentation.solve import solve
from segprop.segmentation.tracking.correct import correct
from segprop.segmentation.tracking.memory import ClipScorer, Memory, Scored, read_checkpoint, write_checkpoint
from segprop.segmentation.tracking.sam import SamMemoryScorer
from segprop.segmentation.tracking.spool import Spool
from segprop.segmentation.tracking.tracked import Tracked
from segprop.segmentation.tracking.votes import VoteScorer

NO_PIXELS = np.empty(0)


class Tracker:
    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        anchor = next((index for index in marks if len(marks[index].ids) > 1), None)
        if anchor is None:
            raise InputError(NO_ANCHOR)
        self._clip, self._marks, self._options = clip, marks, replace(options, find="marked")
        self._anchor, self._image, self._count = anchor, lru_cache(1)(clip.photo), len(marks.classes.ids)
        self._prepared: PreparedImage | None = PreparedImage(self._image(anchor))
        self._prepared.picture(self._options)  # so that features which do not suit are refused now
        self._unconverged: set[int] = set()

    def depends_on(self, index: int) -> Iterable[int]:
        """The marked frames that this one's mask and checkpoint can depend on."""
        marked = list(self._marks)
        return marked[: bisect_left(marked, max(index, self._anchor)) + 1]

    def follow(self, checkpoint: bytes | None = None) -> Iterator[Tracked]:
        stream, done = self._from_the_start(*self._begin()), -1
        if checkpoint:
            done, reached, memory = read_checkpoint(checkpoint, self._scorer.entry)
            stream = self._onwards(reached, memory) if memory.keys else stream
        yield from (tracked for tracked in stream if tracked.index > done)

    def _begin(self) -> tuple[Tracked, Memory]:
        """Solve the anchor, which decides how the other frames are seen."""
        anchor, classes, options = self._anchor, self._marks.classes, self._options
        prepared = self._prepared or PreparedImage(self._image(anchor))
        self._prepared = None  # or all the work on it would stay in memory
        result, picture = self._solve(anchor, prepared, self._marks[anchor]), prepared.picture(options)
        columns = np.searchsorted(classes.ids, result.classes)
        numbers = (columns + 1).astype(np.min_scalar_type(self._count))[result.numbers.clip(1) - 1]
        ground = _edge_owner(numbers) if classes.background is None else classes.column(classes.background)
        self._scorer: ClipScorer = (
            SamMemoryScorer(picture.spacing, self._count, ground, options.method)
            if options.wants_sam
            else VoteScorer(picture, numbers, self._count, ground, options.method)
        )
        probabilities = self._certain(numbers)
        if result.scorer != "mask":
            probabilities = probabilities.astype(np.float32)
            probabilities[..., columns] = result.probabilities
        memory = self._scorer.remember(
            self._frame(picture), probabilities, self._marks.on(anchor).markers, None
        )
        return self._marked(
            anchor, numbers, partial(write_checkpoint, anchor, anchor, memory), result.scorer
        ), memory

    def _from_the_start(self, first: Tracked, memory: Memory) -> Iterator[Tracked]:
        anchor = self._anchor
        with Spool() as spool:
            for index in range(anchor):
                self._keep(spool, index)
            self._backwards(spool, range(anchor), memory)
            for index in range(anchor):
                checkpoint = partial(write_checkpoint, index, -1, Memory())
                if index in self._marks:
                    yield self._marked(index, spool[index, "numbers"], checkpoint)
                else:
                    yield self._unmarked(
                        index, self._kept(spool, index), spool[index, "backward"], checkpoint
                    )
        yield first
        yield from self._onwards(anchor, memory)

    def _onwards(self, reached: int, memory: Memory) -> Iterator[Tracked]:
        for key in [index for index in self._marks if index > reached]:
            start, between = memory, range(reached + 1, key)
            with Spool() as spool:
                for index in between:
                    scored = self._score(index, self._keep(spool, index), memory)
                    spool[index, "forward"], memory = scored.shares, scored.memory
                numbers, memory = self._correct(key, self._frame(self._picture(key)), memory)
                self._backwards(spool, between, memory)
                for index in between:
                    later = np.maximum((index - reached) / (key - reached), spool[index, "mended"])
                    shares = (1 - later) * spool[index, "forward"] + later * spool[index, "backward"]
                    checkpoint = partial(write_checkpoint, index, reached, start)
                    yield self._unmarked(index, self._kept(spool, index), shares, checkpoint)
            yield self._marked(key, numbers, partial(write_checkpoint, key, key, memory))
            reached = key
        for index in range(reached + 1, len(self._clip)):
            shares, memory, *_ = self._score(index, frame := self._frame(self._picture(index)), memory)
            yield self._unmarked(index, frame, shares, partial(write_checkpoint, index, index, memory))

    def _backwards(self, spool: Spool, indices: range, memory: Memory) -> None:
        for index in reversed(indices):
            if index in self._marks:
                spool[index, "numbers"], memory = self._correct(index, self._kept(spool, index), memory)
            else:
                scored = self._score(index, self._kept(spool, index, whole=False), memory)
                spool[index, "backward"], memory = scored.shares, scored.memory
                spool[index, "mended"] = np.array(scored.mended)

    def _score(self, index: int, frame: Any, memory: Memory) -> Scored:
        scored = self._scorer.score(frame, memory)
        self._unconverged |= set() if scored.converged else {index}
        return scored

    def _correct(self, index: int, frame: Any, memory: Memory) -> tuple[np.ndarray, Memory]:
        """A later frame's marks correct what was tracked, or else the mask that comes with them."""
        tracked = self._score(index, frame, memory)
        marks = self._marks[index].with_classes(self._marks.classes.ids)
        solve_marks = partial(self._solve, index, PreparedImage(self._image(index)))
        if marks.mask is None:
            earlier = self._scorer.earlier_marks(frame, tracked, marks.markers)
            numbers = correct(
                self._scorer.solve(frame, tracked.shares).numbers(), marks, earlier, solve_marks
            )
        else:
            numbers = solve_marks(marks).numbers.clip(1)
        return numbers, self._scorer.remember(frame, self._certain(numbers), marks.markers, tracked)

    def _certain(self, numbers: np.ndarray) -> np.ndarray:
        return numbers[..., None] == np.arange(1, self._count + 1)

    def _solve(self, index: int, prepared: PreparedImage, marks: Annotations) -> Result:
        with blaming(self._clip.describe(index)):
            result = solve(prepared, marks, self._options)
        self._unconverged |= set() if result.converged else {index}
        return result

    def _marked(
        self, index: int, numbers: np.ndarray, checkpoint: Callable[[], bytes], scorer: ScorerName = "memory"
    ) -> Tracked:
        image, marks, options = self._image(index), self._marks.on(index), self._options
        solved = ProbabilityMap.certain(numbers, self._count)
        weigh = partial(weigh_mask, image, solved, marks.markers, options.method, options.channels)
        scorer = scorer if marks.mask is None else "mask"
        return Tracked(index, cache(lambda: self._result(index, image, solved, scorer, weigh)), checkpoint)

    def _unmarked(
        self, index: int, frame: Any, shares: np.ndarray, checkpoint: Callable[[], bytes]
    ) -> Tracked:
        image, solved = self._image(index), partial(self._scorer.solve, frame, shares)
        return Tracked(index, cache(lambda: self._result(index, image, solved(), "memory")), checkpoint)

    def _result(
        self,
        index: int,
        image: Image,
        solved: ProbabilityMap,
        scorer: ScorerName,
        weigh: Callable[[], ProbabilityMap] | None = None,
    ) -> Result:
        solved = replace(solved, converged=solved.converged and index not in self._unconverged)
        plan = Plan("marked", scorer, "band" if self._options.wants_sam else "superpixels")
        return Result(image, self._marks.on(index), solved, plan, weigh=weigh)

    def _keep(self, spool: Spool, index: int) -> Any:
        described = self._scorer.describe(picture := self._picture(index))
        spool[index, "parts"] = np.arange(len(described))
        for part, array in enumerate(described):
            spool[index, part] = array
        return self._scorer.frame(described, picture.pixels)

    def _kept(self, spool: Spool, index: int, whole: bool = True) -> Any:
        """It has its pixels only if it is `whole`, since they must be read again."""
        described = [spool[index, part] for part in spool[index, "parts"].tolist()]
        return self._scorer.frame(described, self._picture(index).pixels if whole else NO_PIXELS)

    def _frame(self, picture: Picture) -> Any:
        return self._scorer.frame(self._scorer.describe(picture), picture.pixels)

    def _picture(self, index: int) -> Picture:
        pixels = self._image(index).channels(self._options.channels)
        return Picture(pixels, self._options.features, self._clip.sample.spacing)


def _edge_owner(numbers: np.ndarray) -> int:
    """The column of the class that has the most of the picture's edge."""
    sides = [numbers.take([0, -1], axis).ravel() for axis in range(numbers.ndim)]
    return int(np.bincount(np.concatenate(sides)).argmax()) - 1
