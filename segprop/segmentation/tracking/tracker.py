"""The order of the work: labels flow both ways from each marked frame, while frames are read only forwards.

The first frame whose marks stand on their own is the anchor. Frames before it are solved backwards. Between
two marked frames they are solved forwards, then backwards, and the two answers are blended.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from segprop.core.errors import InputError
from segprop.features.picture import Picture
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import NO_ANCHOR, ClipMarks
from segprop.segmentation.options import Options
from segprop.segmentation.plan import ScorerName
from segprop.segmentation.tracking.frame import Frame, Lens
from segprop.segmentation.tracking.memory import Memory, Seen
from segprop.segmentation.tracking.spool import Spool
from segprop.segmentation.tracking.step import Stepper, are_plain_strokes
from segprop.segmentation.tracking.tracked import Tracked, read_checkpoint


class Tracker:
    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        if options.wants_sam and options.insists_on("features"):
            raise InputError("tracking does not ask SAM; give --features dinov2")
        self._clip, self._marks, self._options = clip, marks, options
        self._image = lru_cache(1)(clip.photo)
        anchor = next((index for index in marks if len(marks[index].ids) > 1), None)
        if anchor is None:
            raise InputError(NO_ANCHOR)
        self._step = Stepper(marks.classes.classes, marks, options.method)
        self._anchor, picture = anchor, self._picture(anchor)
        self._lens = Lens.fit(picture)
        self._anchor_frame = self._lens(picture)
        self._unconverged: set[int] = set()

    def depends_on(self, index: int) -> Iterable[int]:
        """The marked frames that this one's mask and checkpoint can depend on."""
        marked = list(self._marks)
        return marked[: bisect_left(marked, max(index, self._anchor)) + 1]

    def follow(self, checkpoint: bytes | None = None) -> Iterator[Tracked]:
        done, remembered = read_checkpoint(checkpoint) if checkpoint else (-1, [])
        if remembered:
            frames = {index: self._frame(index) for index in sorted({each[0] for each in remembered})}
            *keys, last = (Seen(index, frames[index], own, places) for index, own, places in remembered)
            stream = self._onwards(Memory(tuple(keys), last))
        else:
            stream = self._from_the_start()
        return (tracked for tracked in stream if tracked.index > done)

    def _from_the_start(self) -> Iterator[Tracked]:
        anchor = self._anchor
        beside = anchor - 1 if anchor else min(1, len(self._clip) - 1)
        with Spool() as spool:
            for index in range(anchor):
                self._keep(spool, index, self._picture(index))
            neighbour = self._kept(spool, beside) if anchor else self._frame(beside)
            memory = self._step.start(anchor, self._anchor_frame, neighbour)
            self._unconverged |= set() if memory.last.converged else {anchor}
            self._backwards(spool, range(anchor), memory)
            for index in range(anchor):
                yield self._tracked(
                    index, self._kept(spool, index, whole=True), spool[index, "backward"], None
                )
        yield self._tracked(anchor, memory.last.frame, memory.last.shares, memory)
        yield from self._onwards(memory)

    def _onwards(self, memory: Memory) -> Iterator[Tracked]:
        for key in sorted(index for index in self._marks if index > memory.last.index):
            start = memory
            with Spool() as spool:
                between = range(start.last.index + 1, key)
                for index in between:
                    picture = self._picture(index)
                    memory = self._advance(index, self._keep(spool, index, picture), memory)
                    spool[index, "forward"] = memory.last.shares
                memory = self._advance(key, self._frame(key), memory)
                self._backwards(spool, between, memory)
                for index in between:
                    later = (index - start.last.index) / (key - start.last.index)
                    shares = (1 - later) * spool[index, "forward"] + later * spool[index, "backward"]
                    yield self._tracked(index, self._kept(spool, index, whole=True), shares, start)
            yield self._tracked(key, memory.last.frame, memory.last.shares, memory)
        for index in range(memory.last.index + 1, len(self._clip)):
            memory = self._advance(index, self._frame(index), memory)
            yield self._tracked(index, memory.last.frame, memory.last.shares, memory)

    def _advance(self, index: int, frame: Frame, memory: Memory) -> Memory:
        memory = self._step(index, frame, memory)
        if not memory.last.converged:
            self._unconverged.add(index)
        return memory

    def _backwards(self, spool: Spool, indices: range, memory: Memory) -> None:
        for index in reversed(indices):
            memory = self._advance(index, self._kept(spool, index), memory)
            spool[index, "backward"] = memory.last.shares

    def _keep(self, spool: Spool, index: int, picture: Picture) -> Frame:
        frame = self._lens(picture)
        spool[index, "colours"], spool[index, "learnt"] = frame.features.colours, frame.features.learnt
        if index in self._marks:
            spool[index, "pixels"] = picture.pixels
        return frame

    def _kept(self, spool: Spool, index: int, whole: bool = False) -> Frame:
        """An unmarked frame has its pixels only if it is `whole`, since they must be read again."""
        pixels = spool.get((index, "pixels"))
        if pixels is None:
            pixels = self._picture(index).pixels if whole else np.empty(0)
        return self._lens.with_colours(pixels, spool[index, "colours"], spool.get((index, "learnt")))

    def _tracked(self, index: int, frame: Frame, shares: np.ndarray, memory: Memory | None) -> Tracked:
        marks, image = self._step.marks_on(index), self._image(index)
        converged, scorer = index not in self._unconverged, self._scorer(index)
        annotations, method = self._marks.on(index), self._step.method
        return Tracked(index, frame, shares, converged, image, annotations, marks, method, scorer, memory)

    def _scorer(self, index: int) -> ScorerName:
        if (marks := self._marks.get(index)) and marks.mask is not None:
            return "mask"
        if index != self._anchor:
            return "memory"
        return "propagation" if are_plain_strokes(self._marks[index]) else "network"

    def _frame(self, index: int) -> Frame:
        return self._lens(self._picture(index))

    def _picture(self, index: int) -> Picture:
        pixels = self._image(index).channels(self._options.channels)
        return Picture(pixels, self._options.features, self._clip.sample.spacing)
