"""From a source and its strokes to labels, frame by frame, or to a model. It runs in the background."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from segprop.analysis.objects.editing import apply_edits
from segprop.apps.live.cancel import CheckCancelled
from segprop.apps.napari.history import StrokeHistory
from segprop.apps.napari.source import Marks, Source
from segprop.core.annotations import Annotations
from segprop.core.cache import Cache
from segprop.core.edits import ObjectEdit
from segprop.core.errors import InputError, blaming
from segprop.io.annotations import read_annotations
from segprop.segmentation.model import Model
from segprop.segmentation.models.examples import Example
from segprop.segmentation.models.learn import learn_from
from segprop.segmentation.objects import objects_of
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve
from segprop.segmentation.track import track

PREVIEW_FROM = 2_000_000  # pixels; a smaller picture is done before a rough mask would help


@dataclass(frozen=True)
class LayerRequest:
    """All that decides a mask and its objects."""

    source: Source
    options: Options
    marks: tuple[Marks, ...]
    counted: int = 0
    edits: tuple[ObjectEdit, ...] = ()


class SolvedFrame(NamedTuple):
    frame: int
    labels: np.ndarray
    find: str
    objects: np.ndarray | None = None


Histories = Cache[defaultdict[int, StrokeHistory]]
"""By source and options, and then by frame. Other choices solve afresh."""


class LayerSolver:
    """For the pixels of one image layer. It keeps whatever the next stroke will not change."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self._prepared: Cache[PreparedImage] = Cache()
        self._by_model: Cache[Cache[SolvedFrame]] = Cache()

    def histories(self, request: LayerRequest) -> defaultdict[int, StrokeHistory]:
        return self._histories.get((request.source, request.options), lambda: defaultdict(StrokeHistory))

    def solve_afresh(self, request: LayerRequest) -> None:
        self._by_model = Cache()
        for history in self.histories(request).values():
            history.solve_afresh()

    def answers(self, request: LayerRequest, check_cancelled: CheckCancelled) -> Iterator[SolvedFrame]:
        if request.source.layout.frames == 1:
            return self._segment(request, 0, check_cancelled)
        if request.options.model:
            return self._apply(request, check_cancelled)
        return _track(request, check_cancelled)

    def _segment(
        self, request: LayerRequest, frame: int, check_cancelled: CheckCancelled
    ) -> Iterator[SolvedFrame]:
        source, options, history = request.source, request.options, self.histories(request)[frame]
        prepared = self._prepared.get((source, frame), lambda: PreparedImage(source.photo(frame)))
        marks = next((each for each in request.marks if each.frame == frame), None)
        if not options.model:
            prepared.prepare(options)
        check_cancelled()
        try:
            annotations = read_annotations(prepared.image, marks.ids if marks else None, known=options.known)
        except InputError:
            history.last = None
            raise
        if not marks:
            history.last = None
        mask = history.mask_for(prepared, options, marks, annotations) if marks else None
        if not (mask or options.model) and annotations.marks.size >= PREVIEW_FROM:
            rough = solve(prepared, annotations, options, check_cancelled, rough=True)
            yield SolvedFrame(frame, rough.labels, rough.find)
        if marks:
            result = history.solve(prepared, options, marks, annotations, mask, check_cancelled)
        else:
            result = solve(prepared, annotations, options, check_cancelled)
        yield SolvedFrame(frame, result.labels, result.find, _objects(result, request))

    def _apply(self, request: LayerRequest, check_cancelled: CheckCancelled) -> Iterator[SolvedFrame]:
        """Strokes correct their own frame, so no other is solved again."""
        source, marked = request.source, {marks.frame: marks for marks in request.marks}
        frames = source.layout.frames
        answers = self._by_model.get((source, request.options), lambda: Cache(frames + 1))

        def answer(frame: int) -> SolvedFrame:
            with blaming(source.name):
                return list(self._segment(request, frame, check_cancelled))[-1]

        for frame in sorted(range(frames), key=lambda frame: frame not in marked):
            yield answers.get((frame, marked.get(frame)), partial(answer, frame))


def _objects(result: Result, request: LayerRequest) -> np.ndarray | None:
    if not request.counted or request.source.layout.frames > 1:
        return None
    return apply_edits(objects_of(result, [request.counted]), request.edits).numbers()


@dataclass
class Frames(Sequence[np.ndarray]):
    """Each is read when it is asked for, which is also a chance to give way."""

    source: Source
    check_cancelled: CheckCancelled

    def __len__(self) -> int:
        return self.source.layout.frames

    def __getitem__(self, frame: Any) -> Any:
        self.check_cancelled()
        return self.source.photo(frame).values


def _track(request: LayerRequest, check_cancelled: CheckCancelled) -> Iterator[SolvedFrame]:
    results = track(
        Frames(request.source, check_cancelled),
        {marks.frame: marks.ids for marks in request.marks},
        find="marked",
        features=str(request.options.features),
        channel_axis=-1,
        spacing=request.source.spacing,
    )
    return (SolvedFrame(frame, result.labels, result.find) for frame, result in enumerate(results))


def learn(sources: list[Source], options: Options, check_cancelled: CheckCancelled) -> Iterator[Model]:
    """From every frame that has strokes."""
    examples = [
        Example(source.name, source.photo(marks.frame), Annotations.from_ids(marks.ids))
        for source in sources
        for marks in source.marks(check_cancelled)
    ]
    yield learn_from(examples, options)
