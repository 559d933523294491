"""Labels flow both ways from the anchor, which is the first frame whose marks stand on their own.

It is solved as a photo, and the marks of any other frame correct what was tracked.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import starmap

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError, blaming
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
from segprop.segmentation.tracking.memory import ClipScorer, read_checkpoint, write_checkpoint
from segprop.segmentation.tracking.order import Correction, Sweep
from segprop.segmentation.tracking.sam import SamMemoryScorer
from segprop.segmentation.tracking.step import StepScorer
from segprop.segmentation.tracking.store import Store, TemporaryStore, pack, unpack
from segprop.segmentation.tracking.tracked import Tracked, key_of
from segprop.segmentation.tracking.trails import Answer, Trail, Trails

MISSED = 0.5  # a thing of which less than this was tracked has a new look


class Tracker:
    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        anchor = next((index for index in marks if len(marks[index].ids) > 1), None)
        if anchor is None:
            raise InputError(NO_ANCHOR)
        self._clip, self._marks, self._options = clip, marks, replace(options, find="marked")
        self._anchor, self._image, self._count = anchor, lru_cache(1)(clip.photo), len(marks.classes.ids)
        self._prepared: PreparedImage | None = PreparedImage(self._image(anchor))
        self._prepared.picture(self._options)  # so that features which do not suit are refused now
        self._keys: set[str] = set()
        self._corrected: dict[int, Callable[[], bytes]] = {}

    def follow(self, store: Store | None = None) -> Iterator[Tracked]:
        """With the store of an earlier run, whatever its marks, only what those do not settle is scored."""
        first, trail = self._begin(TemporaryStore() if store is None else store)
        back = replace(trail, key=self._name(trail.key, "back"), step=-1)
        before = [each for stretch in self._sweep(back, -1) for each in stretch]
        while before:
            yield self._tracked(*before.pop())
        yield first
        for stretch in self._sweep(trail, len(self._clip)):
            yield from starmap(self._tracked, stretch)
            self._trails.move_on()

    def needs(self, name: str) -> bool:
        """Whether these marks have a use for that entry of the store. Ask once `follow` has ended."""
        return name.partition("-")[0] in self._keys

    def _begin(self, store: Store) -> tuple[Tracked, Trail]:
        """Solve the anchor, which decides how the other frames are seen."""
        anchor, classes, options = self._anchor, self._marks.classes, self._options
        prepared = self._prepared or PreparedImage(self._image(anchor))
        self._prepared = None  # or all the work on it would stay in memory
        result, picture = self._solve(anchor, prepared, self._marks[anchor]), prepared.picture(options)
        columns = np.searchsorted(classes.ids, result.classes)
        numbers = (columns + 1).astype(np.min_scalar_type(self._count))[result.numbers.clip(1) - 1]
        ground = _edge_owner(numbers) if classes.background is None else classes.column(classes.background)
        scorer: ClipScorer = (
            SamMemoryScorer(picture.spacing, self._count, ground, options.method)
            if options.wants_sam
            else StepScorer(picture, numbers, self._count, ground, options.method)
        )
        self._trails, self._ground = Trails(scorer, self._picture, store), ground
        probabilities = self._certain(numbers)
        if result.scorer != "mask":
            probabilities = probabilities.astype(np.float32)
            probabilities[..., columns] = result.probabilities
        frame = scorer.frame(scorer.describe(picture), picture.pixels)
        memory = scorer.remember(frame, probabilities, self._marks.on(anchor).markers, None)
        key = self._name(self._marks.describe(), self._marks.describe(anchor))
        solved = cache(partial(self._marked, anchor, numbers, result.converged, result.scorer))
        return Tracked(anchor, key, solved), Trail(key, anchor, 1, lambda: memory)

    def _sweep(self, first: Trail, end: int) -> Iterator[list[tuple[int, Answer]]]:
        """Stretches of frames, each as soon as no marks can change it."""
        sweep, reached, step = Sweep(self._trails, first, self._ground, self._name), first.start, first.step
        for marked in sorted((each for each in self._marks if (each - reached) * step > 0), reverse=step < 0):
            between = range(reached + step, marked, step)
            since = [sweep.onwards(index) for index in between]
            correction, reached = self._correction(marked, sweep.top), marked
            yield [*zip(between, sweep.correct(correction, since), strict=True), (marked, correction.trail)]
        for index in range(reached + step, end, step):
            yield [(index, sweep.onwards(index))]

    def _correction(self, index: int, beneath: Trail) -> Correction:
        key = self._name(beneath.key, self._marks.describe(index))

        def stored(part: str) -> bytes:
            if not (contents := self._trails.store.get(f"{key}-{part}")):
                for name, own in (parts := self._correct(index, beneath)).items():
                    self._trails.store[f"{key}-{name}"] = own
                return parts[part]
            return contents

        self._corrected[index] = partial(stored, "mask")
        trail = Trail(
            key, index, beneath.step, lambda: read_checkpoint(stored("memory"), self._trails.scorer.entry)
        )
        return Correction(trail, frozenset(unpack(stored("found"))[0].tolist()))

    def _correct(self, index: int, trail: Trail) -> dict[str, bytes]:
        """A frame's marks correct what was tracked, or else the mask that comes with them."""
        scorer, tracked, frame = (
            self._trails.scorer,
            self._trails.score(trail, index),
            self._trails.frame(index),
        )
        marks = self._marks[index].with_classes(self._marks.classes.ids)
        solve_marks = partial(self._solve, index, PreparedImage(self._image(index)))
        before = scorer.solve(frame, tracked.shares).numbers()
        if marks.mask is None:
            result = correct(before, marks, scorer.earlier_marks(frame, tracked, marks.markers), solve_marks)
        else:
            result = solve_marks(marks)
        numbers = result.numbers.clip(1)
        had, has = (
            np.bincount(each, minlength=self._count + 1)[1:]
            for each in (numbers[numbers == before], numbers.ravel())
        )
        return {
            "mask": pack(numbers, tracked.converged and result.converged),
            "memory": write_checkpoint(
                scorer.remember(frame, self._certain(numbers), marks.markers, tracked)
            ),
            "found": pack(np.setdiff1d(np.flatnonzero(had < MISSED * has), self._ground)),
        }

    def _name(self, *parts: object) -> str:
        self._keys.add(key := key_of(*parts))
        return key

    def _certain(self, numbers: np.ndarray) -> np.ndarray:
        return numbers[..., None] == np.arange(1, self._count + 1)

    def _solve(self, index: int, prepared: PreparedImage, marks: Annotations) -> Result:
        with blaming(self._clip.describe(index)):
            return solve(prepared, marks, self._options)

    def _tracked(self, index: int, answer: Answer) -> Tracked:
        def result() -> Result:
            if index in self._marks:
                numbers, flag = unpack(self._corrected[index]())
                return self._marked(index, numbers, bool(flag))
            shares, converged = self._trails.shares(answer, index)
            solved = self._trails.scorer.solve(self._trails.frame(index), shares)
            return self._result(index, replace(solved, converged=solved.converged and converged), "memory")

        return Tracked(index, answer.key, cache(result))

    def _marked(
        self, index: int, numbers: np.ndarray, converged: bool, scorer: ScorerName = "memory"
    ) -> Result:
        image, marks, options = self._image(index), self._marks.on(index), self._options
        solved = replace(ProbabilityMap.certain(numbers, self._count), converged=converged)
        weigh = partial(weigh_mask, image, solved, marks.markers, options.method, options.channels)
        return self._result(index, solved, scorer if marks.mask is None else "mask", weigh)

    def _result(
        self,
        index: int,
        solved: ProbabilityMap,
        scorer: ScorerName,
        weigh: Callable[[], ProbabilityMap] | None = None,
    ) -> Result:
        plan = Plan("marked", scorer, "band" if self._options.wants_sam else "superpixels")
        return Result(self._image(index), self._marks.on(index), solved, plan, weigh=weigh)

    def _picture(self, index: int) -> Picture:
        pixels = self._image(index).channels(self._options.channels)
        return Picture(pixels, self._options.features, self._clip.sample.spacing)


def _edge_owner(numbers: np.ndarray) -> int:
    """The column of the class that has the most of the picture's edge."""
    sides = [numbers.take([0, -1], axis).ravel() for axis in range(numbers.ndim)]
    return int(np.bincount(np.concatenate(sides)).argmax()) - 1
