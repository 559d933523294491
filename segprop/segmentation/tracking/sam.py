"""A clip's scorer that asks SAM's tracker. Its coarse answer is then solved along the frame's own edges."""

from dataclasses import replace

import numpy as np

from segprop.core.arrays.odds import softmax
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.features.sam import to_square
from segprop.features.sam_video import SIDE, Encoded, View, encode_masks, follow, is_cut
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.tracking.memory import Memory, Scored

MOST_RECENT = 3
CERTAIN = 30  # log odds
SAME = 0.6  # the least cosine of two patches that show one thing
DOT = 5  # dots to the side of a patch
Frame = tuple[View, np.ndarray]
"""SAM's view, and the pixels."""


class SamMemoryScorer:
    """Each class but the ground is one object to SAM. Memory is `lost` from a cut until SAM is sure."""

    entry = Encoded

    def __init__(self, spacing: tuple[float, ...], count: int, ground: int, method: Method) -> None:
        self._spacing, self._count, self._ground, self._method = spacing, count, ground, method

    def describe(self, picture: Picture) -> list[np.ndarray]:
        return [to_square(picture.pixels, SIDE)]

    def frame(self, described: list[np.ndarray], pixels: np.ndarray) -> Frame:
        return View(described[0]), pixels

    def remember(
        self, frame: Frame, probabilities: np.ndarray, marks: Markers, tracked: Scored | None
    ) -> Memory[Encoded]:
        winners = probabilities.argmax(axis=-1)
        masks = (winners == column for column in range(self._count) if column != self._ground)
        key = encode_masks(view := frame[0], masks)
        if len(marks.columns):
            cells = marks.where.T * view.patches.shape[:2] // winners.shape
            rows, columns, classes = np.unique(np.c_[cells, marks.columns], axis=0).T
            key = key._replace(marked=view.patches[rows, columns], numbers=classes + 1)
        return (tracked.memory if tracked else Memory()).with_key(key)

    def earlier_marks(self, frame: Frame, tracked: Scored, own: Markers) -> np.ndarray:
        """SAM follows no points, so each marked patch leaves a dot in the one that is most like it.
        Without them, a slip of the brush would take a whole part of a thing, and SAM would learn that."""
        patches = frame[0].patches
        dots = np.zeros((len(patches) * DOT,) * 2, np.min_scalar_type(self._count))
        for key in tracked.memory.keys:
            if len(key.marked):
                cosines = key.marked @ patches.reshape(-1, patches.shape[-1]).T
                same = cosines.max(axis=1) > SAME
                places = np.unravel_index(cosines.argmax(axis=1)[same], patches.shape[:2])
                dots[DOT // 2 :: DOT, DOT // 2 :: DOT][places] = key.numbers[same]
        return dots

    def score(self, frame: Frame, memory: Memory[Encoded]) -> Scored:
        odds, encoded, is_sure = follow(frame[0], memory.keys, memory.recent, after_cut=memory.lost)
        odds = odds.clip(-CERTAIN, CERTAIN)
        shares = softmax(np.insert(odds, self._ground, 0, axis=-1), axis=-1)
        if odds.max() < 0:
            return Scored(shares, replace(memory, lost=memory.lost or is_cut(memory.last, encoded)))
        recent = (*memory.recent, encoded)[-MOST_RECENT:]
        return Scored(shares, Memory(memory.keys, recent, memory.lost and not is_sure))

    def solve(self, frame: Frame, shares: np.ndarray) -> ProbabilityMap:
        evidence = Evidence(np.arange(self._count), Markers.none(2, self._count), np.log(shares))
        return build_engine("band", Picture(frame[1], spacing=self._spacing)).solve(evidence, self._method)
