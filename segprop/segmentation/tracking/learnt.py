"""Frames that need no past: a learner scores each like any picture, and its own marks correct it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from segprop.io.annotations import with_background
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.models.examples import Example
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve
from segprop.segmentation.tracking.store import Store
from segprop.segmentation.tracking.tracked import Tracked, key_of


class LearntTracker:
    """Without a model, one is taught by all the marked frames."""

    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        self._clip, self._marks, self._given = clip, marks, options

    def follow(self, store: Store | None = None) -> Iterator[Tracked]:
        """It has nothing to store."""
        own = {index: key_of(self._marks.describe(index)) for index in self._marks}
        taught = "" if self._given.model else key_of(own)
        for index in range(len(self._clip)):
            yield Tracked(index, taught or own.get(index, ""), cache(partial(self._solve, index)))

    def needs(self, name: str) -> bool:
        return False

    def _solve(self, index: int) -> Result:
        options, prepared = self._options, PreparedImage(self._clip.photo(index))
        return solve(prepared, with_background(self._marks.on(index)), options)

    @cached_property
    def _options(self) -> Options:
        from segprop.segmentation.models.fading import for_fading
        from segprop.segmentation.models.learn import learn_from  # slow to import

        if self._given.model:
            return self._given
        options, examples = replace(self._given, find="all"), _Examples(self._clip, self._marks)
        # A frame that is unlike the marked ones is still of this clip.
        options = replace(options, model=learn_from(examples, options), allow_foreign=True)
        return for_fading(examples, options) if len(self._clip) > len(examples) else options


class _Examples(Sequence[Example]):
    def __init__(self, clip: Clip, marks: ClipMarks) -> None:
        self._clip, self._marks, self._indices = clip, marks, list(marks)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, place: Any) -> Any:
        index = self._indices[place]
        return Example(self._clip.describe(index), self._clip.photo(index), self._marks[index])
