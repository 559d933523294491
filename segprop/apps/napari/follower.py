"""Keeps one image's mask up with its strokes. It lives on the viewer's thread, and never waits.

A change starts a reading of the strokes. If they differ, a new solve cancels the old one. Nothing is shown
while a reading is due or under way, since it may prove to be stale.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from napari.components import ViewerModel

from segprop.apps.live.cancel import Canceller
from segprop.apps.live.task import Task
from segprop.apps.napari.inputs import Subject
from segprop.apps.napari.saving import save_marks
from segprop.apps.napari.solver import LayerRequest, LayerSolver, SolvedFrame
from segprop.apps.napari.source import Marks, Source
from segprop.apps.napari.watch import Watch
from segprop.core.cache import Cache
from segprop.core.errors import InputError
from segprop.io.images.formats import stem_of
from segprop.segmentation.options import Options

Say = Callable[[str | Exception], None]
GLANCE_EVERY = 1.0  # seconds, at strokes that are hidden, where an undo has no event at all
MISPLACED = "The strokes are not shown on the pixels that they mark; give both layers one scale and place"


class Follower:
    def __init__(
        self, viewer: ViewerModel, subject: Subject, options: Options, counted: int, say: Say
    ) -> None:
        self.image, self.strokes, self._subject, self._mask = (
            subject.image,
            subject.strokes,
            subject,
            subject.mask,
        )
        self._options, self._counted, self._edits, self._say = options, counted, subject.edits, say
        self._solver, self._readings, self._solves = LayerSolver(subject.histories), Canceller(), Canceller()
        self._source: Source
        self._request: LayerRequest | None = None
        self._reading: Task[Marks] | None = None
        self._solving: Task[SolvedFrame] | None = None
        self._shown: set[int] = set()
        self._count: int | None = None
        self._find, self._is_due, self._read_at = "", True, 0.0
        self._watch = Watch(viewer, self.image, self.strokes, self._doubt, self._forget)

    @property
    def is_busy(self) -> bool:
        return bool(self._is_due or self._reading or self._solving)

    def choose(self, options: Options, counted: int) -> None:
        if (wanted := (options, counted, self._subject.edits)) != (self._options, self._counted, self._edits):
            (self._options, self._counted, self._edits), self._is_due = wanted, True

    def solve_afresh(self) -> None:
        if self._request:
            self._solver.solve_afresh(self._request)
        self._request, self._is_due = None, True

    def save(self, folder: Path) -> Path:
        request = None if self.is_busy else self._request
        is_one = request and request.source.layout.frames == 1
        if not (request and is_one and (step := self._solver.histories(request)[0].last)):
            raise InputError("marks are saved of one picture or stack, once it has strokes and a mask")
        image = Path(self.image.source.path) if self.image.source.path else None
        return save_marks(folder, stem_of(image) if image else self.image.name, request, step, image)

    def stop(self) -> None:
        self._watch.stop()
        self._cancel()

    def advance(self) -> None:
        """Take whichever steps are ready."""
        is_hidden = self.strokes is not None and not self.strokes.visible
        try:
            if self._is_due or (
                is_hidden and not self._reading and time.monotonic() > self._read_at + GLANCE_EVERY
            ):
                self._read()
            if self._reading and self._reading.has_ended:
                self._solve_if_changed(self._reading)
            if self._solving and not self._reading:
                self._show(self._solving)
        except Exception as error:
            self._cancel()
            self._mask.clear()
            self._subject.objects.clear()
            self._say(error)

    def _doubt(self) -> None:
        self._is_due = True

    def _forget(self) -> None:
        self._subject.histories = Cache()
        self._solver, self._request, self._is_due = LayerSolver(self._subject.histories), None, True

    def _cancel(self) -> None:
        self._readings.want(None)
        self._solves.want(None)
        self._reading = self._solving = None

    def _read(self) -> None:
        self._is_due, self._read_at = False, time.monotonic()
        if self.strokes is None and not self._options.model:
            self._cancel()
            self._request = None
            self._say("Choose a Labels layer with strokes, press New, or load a model.")
            return
        try:
            self._source = Source.of(self.image, self.strokes, self._options.axes or "")
        except InputError:
            self._request = None
            raise
        self._mask.place(self._source)
        self._subject.objects.place(self._source)
        self._reading = Task(self._readings, self._source.marks)

    def _solve_if_changed(self, reading: Task[Marks]) -> None:
        self._reading, self._read_at = None, time.monotonic()
        if reading.error:
            self._request = None
            raise reading.error
        request = LayerRequest(
            self._source, self._options, tuple(reading.answers), self._counted, self._edits
        )
        if request != self._request:
            self._request, self._shown = request, set()
            self._solving = Task(self._solves, partial(self._solver.answers, request))
            self._say("Solving…")

    def _show(self, solving: Task[SolvedFrame]) -> None:
        has_ended, frames = solving.has_ended, self._source.layout.frames
        if solving.answers and self._shown and self._mask.layer is None:
            self._cancel()
            self._say("Stopped, as the mask was removed or edited. The next stroke makes a new one.")
            return
        if count := len(solving.answers):
            for _ in range(count):
                self._put(solving.answers.popleft())
            self._mask.refresh()
            self._say(
                f"Solving… {len(self._shown)} of {frames} frames" if frames > 1 else "Solving the outlines…"
            )
        if has_ended:
            self._solving = None
            if solving.error:
                raise solving.error
            self._mask.finish()
            self._say(self._summary())

    def _put(self, answer: SolvedFrame) -> None:
        if self._shown:
            self._mask.extend(self._source, answer)
        else:
            self._mask.begin(self._source, self.strokes, answer)
        self._shown.add(answer.frame)
        self._find, self._count = answer.find, None if answer.objects is None else int(answer.objects.max())
        if answer.objects is None:
            self._subject.objects.clear()
        else:
            self._subject.objects.begin(self._source, self.strokes, answer._replace(labels=answer.objects))
            self._subject.objects.finish()

    def _summary(self) -> str:
        source, strokes = self._source, self.strokes
        words = "everything like the strokes" if self._find == "all" else "the things that are marked"
        if self._options.model:
            words = "what the model finds"
        words += f", in {source.layout.frames} frames" if source.layout.frames > 1 else ""
        words += f", at level {source.level} of the pyramid" if self.image.multiscale else ""
        words += "" if self._count is None else f". Objects of label {self._counted}: {self._count:,}"
        if strokes is not None and not source.placement.agrees_with(strokes, source.layout.shape):
            words += f". {MISPLACED}"
        return f"The mask shows {words}."
