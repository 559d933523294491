"""Frames that need no past: a learner scores each like any picture, and its own marks correct it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from segprop.core.errors import InputError, blaming
from segprop.features.picture import Picture
from segprop.io.annotations import with_background
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.models.examples import Example
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.options import Options
from segprop.segmentation.plan import make_plan
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve
from segprop.segmentation.tracking.tracker import Tracker


def choose_tracker(clip: Clip, marks: ClipMarks, options: Options) -> "Tracker | LearntTracker":
    sample = clip.sample
    with blaming(clip.describe(0)):
        sample.channels(options.channels)
        if options.model:
            options.model.kind.check(Kind.of(sample))
    is_learnt = options.model or _finds_all(clip, marks, options)
    return (LearntTracker if is_learnt else Tracker)(clip, marks, options)


@dataclass(frozen=True)
class Solved:
    """Only once it is asked for, so that a frame which is passed over costs nothing."""

    index: int
    result: Callable[[], Result]

    @property
    def doubt(self) -> float:
        return self.result().doubt

    def checkpoint(self) -> bytes:
        return str(self.index).encode()


class LearntTracker:
    """Without a model, one is taught by all the marked frames."""

    def __init__(self, clip: Clip, marks: ClipMarks, options: Options) -> None:
        self._clip, self._marks, self._given = clip, marks, options

    def depends_on(self, index: int) -> Iterable[int]:
        return [index] * (index in self._marks) if self._given.model else self._marks

    def follow(self, checkpoint: bytes | None = None) -> Iterator[Solved]:
        for index in range(int(checkpoint or -1) + 1, len(self._clip)):
            options, prepared = self._options, PreparedImage(self._clip.photo(index))
            yield Solved(
                index, cache(partial(solve, prepared, with_background(self._marks.on(index)), options))
            )

    @cached_property
    def _options(self) -> Options:
        from segprop.segmentation.models.learn import learn_from  # slow to import

        if self._given.model:
            return self._given
        options = replace(self._given, find="all")
        # A frame that is unlike the marked ones is still of this clip.
        return replace(
            options, model=learn_from(_Examples(self._clip, self._marks), options), allow_foreign=True
        )


class _Examples(Sequence[Example]):
    def __init__(self, clip: Clip, marks: ClipMarks) -> None:
        self._clip, self._marks, self._indices = clip, marks, list(marks)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, place: Any) -> Any:
        index = self._indices[place]
        return Example(self._clip.describe(index), self._clip.photo(index), self._marks[index])


def _finds_all(clip: Clip, marks: ClipMarks, options: Options) -> bool:
    """The frame with the most marks decides, since the others may be mere corrections."""
    if options.wants_sam and options.insists_on("features"):
        if options.find == "all" and options.insists_on("find"):
            raise InputError("--find all does not ask SAM; give --features dinov2")
        return False
    if options.find == "marked" or (
        options.find == "auto" and 0 in marks.classes.ids
    ):  # no model has an id 0
        return False
    if (own := marks.on(index := marks.fullest())).mask is not None or own.object_ids:
        return options.find == "all"
    photo = clip.photo(index)
    picture = Picture(photo.channels(options.channels), spacing=photo.spacing)
    return make_plan(picture, marks[index], options).find == "all"
