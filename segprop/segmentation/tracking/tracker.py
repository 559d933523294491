"""Labels flow both ways from the anchor, which is a frame whose marks stand on their own.

It is solved as a photo, and the marks of any other frame correct what was tracked.
Each object that the marks tell apart is followed on its own.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import starmap

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.markers import Markers
from segprop.core.objects import Objects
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
from segprop.segmentation.tracking.columns import Columns
from segprop.segmentation.tracking.correct import confined, correct, told_apart
from segprop.segmentation.tracking.memory import ClipScorer, read_checkpoint, write_checkpoint
from segprop.segmentation.tracking.order import Correction, Sweep
from segprop.segmentation.tracking.sam import SamMemoryScorer
from segprop.segmentation.tracking.step import StepScorer
from segprop.segmentation.tracking.store import Store, TemporaryStore, pack, unpack
from segprop.segmentation.tracking.tracked import Tracked, key_of
from segprop.segmentation.tracking.trails import Answer, Trail, Trails
from segprop.segmentation.tracking.widths import evened, padded

MISSED = 0.5  # a thing of which less than this was tracked has a new look


class Tracker:
    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        anchor = marks.anchor
        if anchor is None:
            raise InputError(NO_ANCHOR)
        self._clip, self._marks, self._options = clip, marks, replace(options, find="marked")
        self._anchor, self._image = anchor, lru_cache(1)(clip.photo)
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
        marks, own = self._marks.on(anchor), np.searchsorted(classes.ids, result.classes)
        told, nothing = (
            told_apart(prepared, marks, self._marks.numbers.get(anchor, ()), options),
            np.zeros(result.labels.shape, np.uint8),
        )
        columns, places = Columns.of_classes(classes.ids, self._marks.objects).match(told, nothing)
        pairs, by_class = list(zip(told, places, strict=True)), (own + 1)[result.numbers.clip(1) - 1]
        columns, numbers = columns.part(by_class, marks, pairs, nothing)
        self._columns, self._first, count = columns, numbers, len(columns)
        self._ground = (
            _edge_owner(numbers)
            if classes.background is None or (classes.background, 0) not in columns.members
            else columns.members.index((classes.background, 0))
        )
        self._scorers: dict[int, ClipScorer] = {}
        scorer = self._scorer(count, picture)
        self._trails, probabilities = Trails(scorer, self._picture, store), _certain(numbers, count)
        if result.scorer != "mask" and len(set(columns.classes[1:])) == count:
            shares = np.zeros((*numbers.shape, len(classes.ids) + 1), np.float32)
            shares[..., own + 1] = result.probabilities
            probabilities = shares.take(columns.classes[1:], axis=-1)
        frame = scorer.frame(scorer.describe(picture), picture.pixels)
        memory = scorer.remember(frame, probabilities, _by_column(marks.markers, numbers, count), None)
        key = self._name(self._marks.describe(), self._marks.describe(anchor), columns.members)
        solved = cache(partial(self._marked, anchor, columns, numbers, result.converged, result.scorer))
        return Tracked(anchor, key, solved), Trail(key, anchor, 1, lambda: memory)

    def _scorer(self, count: int, first: Picture | None = None) -> ClipScorer:
        """For so many columns. All see a frame alike, and any can score it."""
        if count not in self._scorers:
            first, method = first or self._picture(self._anchor), self._options.method
            self._scorers[count] = (
                SamMemoryScorer(first.spacing, count, self._ground, method)
                if self._options.wants_sam
                else StepScorer(first, self._first, count, self._ground, method)
            )
        return self._scorers[count]

    def _sweep(self, first: Trail, end: int) -> Iterator[list[tuple[int, Answer]]]:
        """Stretches of frames, each as soon as no marks can change it."""
        sweep, reached, step = Sweep(self._trails, first, self._ground, self._name), first.start, first.step
        for marked in filter(self._marks.is_marked, range(reached + step, end, step)):
            between = range(reached + step, marked, step)
            since = [sweep.onwards(index) for index in between]
            correction, reached = self._correction(marked, sweep.top), marked
            yield [*zip(between, sweep.correct(correction, since), strict=True), (marked, correction.trail)]
        for index in range(reached + step, end, step):
            yield [(index, sweep.onwards(index))]

    def _correction(self, index: int, beneath: Trail) -> Correction:
        key = self._name(beneath.key, self._marks.describe(index), (known := self._columns).members)

        def stored(part: str) -> bytes:
            if not (contents := self._trails.store.get(f"{key}-{part}")):
                for name, own in (parts := self._correct(index, beneath, known)).items():
                    self._trails.store[f"{key}-{name}"] = own
                return parts[part]
            return contents

        self._corrected[index] = partial(stored, "mask")
        trail = Trail(
            key, index, beneath.step, lambda: read_checkpoint(stored("memory"), self._trails.scorer.entry)
        )
        found, members = unpack(stored("found"))
        self._columns = replace(known, members=tuple(map(tuple, members.tolist())))
        return Correction(trail, frozenset(found.tolist()))

    def _correct(self, index: int, trail: Trail, known: Columns) -> dict[str, bytes]:
        """A frame's marks correct what was tracked, or else the mask that comes with them."""
        tracked, frame = self._trails.score(trail, index), self._trails.frame(index)
        marks, drawn = self._marks[index].with_classes(known.ids), self._marks.on(index)
        prepared, scorer = PreparedImage(self._image(index)), self._scorer(tracked.shares.shape[-1])
        before = scorer.solve(frame, tracked.shares).numbers()
        told = told_apart(prepared, drawn, self._marks.numbers.get(index, ()), self._options)
        columns, places = known.match(told, before)
        pairs, solve_marks = list(zip(told, places, strict=True)), partial(self._solve, index, prepared)
        kept = confined(before.astype(np.min_scalar_type(len(columns))), pairs, self._ground + 1)
        if marks.mask is None:
            earlier = known.classes[scorer.earlier_marks(frame, tracked, marks.markers)]
            result = correct(known.classes[kept], marks, earlier, solve_marks)
        else:
            result = solve_marks(marks)
        columns, numbers = columns.part(result.numbers.clip(1), drawn, pairs, kept)
        had, has = (
            np.bincount(each, minlength=len(columns) + 1)[1:]
            for each in (numbers[numbers == before], numbers.ravel())
        )
        memory = self._scorer(count := len(columns)).remember(
            frame,
            _certain(numbers, count),
            _by_column(marks.markers, numbers, count),
            tracked._replace(shares=padded(tracked.shares, count)),
        )
        return {
            "mask": pack(numbers, result.converged, count),
            "memory": write_checkpoint(evened(memory)),
            "found": pack(np.setdiff1d(np.flatnonzero(had < MISSED * has), self._ground), columns.members),
        }

    def _name(self, *parts: object) -> str:
        self._keys.add(key := key_of(*parts))
        return key

    def _solve(self, index: int, prepared: PreparedImage, marks: Annotations) -> Result:
        with blaming(self._clip.describe(index)):
            return solve(prepared, marks, self._options)

    def _tracked(self, index: int, answer: Answer) -> Tracked:
        columns = self._columns

        def result() -> Result:
            if self._marks.is_marked(index):
                numbers, flag, count = unpack(self._corrected[index]())
                return self._marked(
                    index, replace(columns, members=columns.members[:count]), numbers, bool(flag)
                )
            shares = self._trails.shares(answer, index)
            solved = self._scorer(shares.shape[-1]).solve(self._trails.frame(index), shares)
            return self._result(index, columns.by_class(solved), columns.objects(solved), "memory")

        edits = self._marks.on(index).edits
        return Tracked(index, key_of(answer.key, edits) if edits else answer.key, cache(result))

    def _marked(
        self,
        index: int,
        columns: Columns,
        numbers: np.ndarray,
        converged: bool,
        scorer: ScorerName = "memory",
    ) -> Result:
        image, marks, options = self._image(index), self._marks.on(index), self._options
        solved = replace(
            ProbabilityMap.certain(columns.classes[numbers], len(marks.ids)), converged=converged
        )
        weigh = partial(weigh_mask, image, solved, marks.markers, options.method, options.channels)
        given = columns.objects(ProbabilityMap.certain(numbers, len(columns)))
        return self._result(index, solved, given, scorer if marks.mask is None else "mask", weigh)

    def _result(
        self,
        index: int,
        solved: ProbabilityMap,
        given: Objects | None,
        scorer: ScorerName,
        weigh: Callable[[], ProbabilityMap] | None = None,
    ) -> Result:
        plan = Plan("marked", scorer, "band" if self._options.wants_sam else "superpixels")
        return Result(self._image(index), self._marks.on(index), solved, plan, given, weigh=weigh)

    def _picture(self, index: int) -> Picture:
        pixels = self._image(index).channels(self._options.channels)
        return Picture(pixels, self._options.features, self._clip.sample.spacing)


def _certain(numbers: np.ndarray, count: int) -> np.ndarray:
    return numbers[..., None] == np.arange(1, count + 1)


def _by_column(markers: Markers, numbers: np.ndarray, count: int) -> Markers:
    return Markers(markers.where, numbers[tuple(markers.where)].astype(np.intp) - 1, count)


def _edge_owner(numbers: np.ndarray) -> int:
    """The column of the class that has the most of the picture's edge."""
    sides = [numbers.take([0, -1], axis).ravel() for axis in range(numbers.ndim)]
    return int(np.bincount(np.concatenate(sides)).argmax()) - 1
