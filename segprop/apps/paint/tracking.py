"""Keeps `segprop track` running on the saved marks. The page shows what that has written."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from segprop.apps.live.cancel import CancelledError
from segprop.apps.paint.clip_folder import ClipFolder
from segprop.apps.paint.frames import Reader
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.store import DONE, stamp
from segprop.apps.paint.worker import Worker
from segprop.core.errors import one_line
from segprop.io.annotations import read_choices
from segprop.io.extras import extras_path
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.options import Options
from segprop.workflows.measuring import Counting
from segprop.workflows.runner.run import Runner
from segprop.workflows.video.job import Track

POLL = 0.02  # seconds between looks at whether a run is still wanted


@dataclass
class Run:
    """One run of the job, and how far it has come."""

    number: int
    stamps: dict[Path, object]
    export: dict[str, Any] | None = None
    """What `Track` is asked for besides the masks."""
    doubts: dict[int, float] = field(default_factory=dict)
    """Of the frames whose masks answer these marks."""
    step: tuple[str, int] = ("Tracking", 0)
    written: list[str] | None = None
    """The files about the whole clip, once all is done."""
    fault: str = ""

    @property
    def is_over(self) -> bool:
        return self.written is not None or bool(self.fault)


class Tracking:
    def __init__(self, frames: ClipFolder, statuses: StatusIndex) -> None:
        self._statuses = statuses
        self._frames, self._worker, self.out = frames, Worker(), frames.exports
        self._choosing, self._running, self._run = Lock(), Lock(), Run(0, {})
        self.exported: Run | None = None
        """The last run that was asked for an export."""

    def now(self, export: dict[str, Any] | None = None) -> Run:
        """The run for what the disk holds. An export that a new mark cuts short goes on with that mark."""
        with self._choosing:
            old, files = self._run, self._frames.stroke_files()
            stamps: dict[Path, object] = {each: (stamp(each), stamp(extras_path(each))) for each in files}
            stamps |= {each: stamp(each) for each in (self._frames.source, self._frames.class_list.path)}
            # An export that is refused must not stop the masks.
            if export is None and stamps == old.stamps and not (old.fault and old.export is not None):
                return old
            export = old.export if export is None and not old.is_over else export
            self._run = Run(old.number + 1, stamps, export)
            self.exported = self.exported if export is None else self._run
            last = max(files, key=lambda each: max(stamp(each), stamp(extras_path(each))), default=Path())
            found = self._statuses.look(wait=True, thorough=True).items()
            with suppress(OSError):  # a disk that is full or locked is told of by the run
                self._frames.keep_anchor(
                    [each.image.stem for each, own in found if own.state in DONE], last.stem
                )
            Thread(target=self._follow, args=[self._run, last.stem], daemon=True).start()
            return self._run

    def _follow(self, run: Run, first: str) -> None:
        with self._running:
            if run is not self._run:
                return
            ours, theirs = Pipe()
            (listener := Thread(target=self._listen, args=[run, ours], daemon=True)).start()
            frames = self._frames
            task = frames.reader, frames.source, frames.folder, self.out, run.export or {}, first, theirs
            try:
                with theirs:
                    written = self._worker(_track, *task)
                listener.join()
                run.written = written
            except Exception as error:
                run.fault = one_line(error)

    def _listen(self, run: Run, job: Connection) -> None:
        """Until the job ends. Any word to it stops it."""
        with job, suppress(EOFError, OSError):
            while run is self._run:
                match job.poll(POLL) and job.recv():
                    case int(index), doubt:
                        run.doubts[index] = doubt
                    case str(title), done:
                        run.step = title, done
            job.send("stop")
            while job.recv():
                pass


def _track(
    reader: Reader,
    source: Path,
    scribbles: Path,
    out: Path,
    export: dict[str, Any],
    first: str,
    page: Connection,
) -> list[str]:
    """As the command does it. `first` is the frame that was marked last, which the user is waiting for."""

    def bar(title: str, _unit: str) -> nullcontext[Callable[[int, int], None]]:
        def progress(done: int, _total: int) -> None:
            if page.poll():
                raise CancelledError("the marks have changed")
            page.send((title, done))

        return nullcontext(progress)

    with page:
        clip, choices = reader.clip(source), read_choices(scribbles)
        options = Options.of(choices, **asdict(reader))
        track = Track(
            clip,
            ClipMarks(clip, scribbles, palette=options.palette),
            out,
            options,
            counting=Counting(tuple(choices.get("objects", ()))),
            first=clip.ids.index(first) if first in clip.ids else 0,
            on_frame=lambda index, outcome: page.send((index, outcome.report["doubt"])),
            **export,
        )
        return track.run(Runner(bar=bar))[1]
