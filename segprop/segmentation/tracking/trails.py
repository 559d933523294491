"""Score frames in any order, from the nearest checkpoint, while a video is quick to read only forwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from segprop.features.picture import Picture
from segprop.segmentation.tracking.memory import ClipScorer, Memory, Scored, read_checkpoint, write_checkpoint
from segprop.segmentation.tracking.spool import Spool
from segprop.segmentation.tracking.store import Store, pack, unpack
from segprop.segmentation.tracking.widths import padded

INTERVAL = 32  # frames from one checkpoint to the next
AT_HAND = 6  # memories, which is enough for all the trails that are followed at a time
FIRST_BATCH = 8  # frames that are read at once to go backwards
NO_PIXELS = np.empty(0)


@dataclass(frozen=True)
class Trail:
    """What the scorer answers as it goes one way from a memory, and hears of no more marks."""

    key: str
    start: int
    step: int
    begin: Callable[[], Memory]
    """The memory as the frame `start` left it."""


@dataclass(frozen=True)
class Blend:
    """On one frame, of a trail and one that comes back from a correction, which holds where it mends."""

    key: str
    onward: Trail
    back: Trail
    weight: float


Answer = Trail | Blend


class Trails:
    """The store gets every answer's winners, which are small. Shares and frames wait in a spool."""

    def __init__(self, scorer: ClipScorer, picture: Callable[[int], Picture], store: Store) -> None:
        self.scorer, self.store, self._picture = scorer, store, picture
        self._spool, self._batch = Spool(), FIRST_BATCH
        self._memories: dict[tuple[str, int], Memory] = {}
        self._last: tuple[int, bool, Any] = -1, False, None

    def winners(self, answer: Answer, index: int) -> np.ndarray:
        if contents := self.store.get(f"{answer.key}-{index}"):
            return unpack(contents)[0]
        return self._keep_winners(answer, index, self.shares(answer, index))

    def shares(self, answer: Answer, index: int) -> np.ndarray:
        if isinstance(answer, Trail):
            return self._part(answer, index, "shares")
        onward, back = (self.shares(each, index) for each in (answer.onward, answer.back))
        weight = np.maximum(answer.weight, self._part(answer.back, index, "mended"))
        return (1 - weight) * padded(onward, back.shape[-1]) + weight * back

    def score(self, trail: Trail, index: int) -> Scored:
        return self._advance(trail, index, self.memory(trail, index - trail.step))

    def memory(self, trail: Trail, index: int) -> Memory:
        """As that frame leaves it."""
        known = index
        while (memory := self._recall(trail, known)) is None:
            known -= trail.step
        for each in range(known + trail.step, index + trail.step, trail.step):
            memory = self._advance(trail, each, memory).memory
        return memory

    def frame(self, index: int, whole: bool = True) -> Any:
        """It need have its pixels only if it is `whole`, since they may have to be read again."""
        if self._last[:2] not in ((index, True), (index, whole)):
            whole = whole or index not in self._spool
            described = self._described(index)
            pixels = self._picture(index).pixels if whole else NO_PIXELS
            self._last = index, whole, self.scorer.frame(described, pixels)
        return self._last[2]

    def move_on(self) -> None:
        """What waits is unlikely to be asked for again."""
        self._spool.clear()
        self._batch = FIRST_BATCH

    def _part(self, trail: Trail, index: int, part: str) -> np.ndarray:
        if (trail.key, index, part) not in self._spool:
            self.score(trail, index)
        return self._spool[trail.key, index, part]

    def _advance(self, trail: Trail, index: int, memory: Memory) -> Scored:
        if trail.step < 0 and index not in self._spool:
            for each in range(max(index + 1 - self._batch, 0), index):
                self._described(each)
            self._batch *= 2
        scored = self.scorer.score(self.frame(index, whole=False), memory)
        for part in ("shares", "mended"):
            self._spool[trail.key, index, part] = np.asarray(getattr(scored, part))
        self._keep_winners(trail, index, scored.shares)
        if index % INTERVAL == 0:
            self.store[f"{trail.key}-{index}-memory"] = write_checkpoint(scored.memory)
        self._memories.pop((trail.key, index - trail.step), None)
        self._memories = dict([*self._memories.items(), ((trail.key, index), scored.memory)][-AT_HAND:])
        return scored

    def _recall(self, trail: Trail, index: int) -> Memory | None:
        if (trail.key, index) in self._memories:
            return self._memories[trail.key, index]
        if index == trail.start:
            return trail.begin()
        contents = index % INTERVAL == 0 and self.store.get(f"{trail.key}-{index}-memory")
        return read_checkpoint(contents, self.scorer.entry) if contents else None

    def _keep_winners(self, answer: Answer, index: int, shares: np.ndarray) -> np.ndarray:
        winners = shares.argmax(axis=-1).astype(np.min_scalar_type(shares.shape[-1]))
        self.store[f"{answer.key}-{index}"] = pack(winners)
        return winners

    def _described(self, index: int) -> list[np.ndarray]:
        if index in self._spool:
            return [self._spool[index, part] for part in range(self._spool[index])]
        described = self.scorer.describe(self._picture(index))
        for part, array in enumerate(described):
            self._spool[index, part] = array
        self._spool[index] = np.array(len(described))
        return described
