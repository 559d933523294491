"""Share tasks out among this machine's cores or a Dask cluster, and tell the user how they go."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from joblib import cpu_count

from segprop.core.arguments import Progress
from segprop.core.errors import ConvergenceWarning, InputError, MissingExtraError, one_line
from segprop.io.folders import Case
from segprop.io.frames.folder import natural_key
from segprop.io.writer import Say
from segprop.workflows.runner.cluster import Cluster
from segprop.workflows.runner.folder import OutputFolder
from segprop.workflows.runner.local import InProcess, ProcessPool
from segprop.workflows.runner.receipts import Outcome

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Bar = Callable[[str, str], AbstractContextManager[Progress]]
"""From a title and a unit."""

FORESEEN = (InputError, MissingExtraError, OSError, MemoryError)
POLL = 0.5  # seconds between looks at the workers, while nothing finishes


class Runner:
    """Close it to drop whatever is still under way."""

    def __init__(
        self,
        jobs: int | None = 1,
        scheduler: str | None = None,
        say: Say = lambda _: None,
        bar: Bar = lambda *_: nullcontext(lambda *_: None),
    ) -> None:
        self._jobs, self._scheduler, self.say, self.bar = jobs, scheduler, say, bar
        self._workers: InProcess | ProcessPool | Cluster | None = None

    def start(self, tasks: int) -> InProcess | ProcessPool | Cluster:
        """The workers, of which the first call starts no more than it has tasks for."""
        if self._workers is None and self._scheduler:
            self._workers = Cluster(self._scheduler, self._jobs, self.say)
        elif self._workers is None:
            count = min(self._jobs or cpu_count(), tasks)
            self._workers = ProcessPool(count) if count > 1 else InProcess()
        return self._workers

    def close(self) -> None:
        if self._workers:
            self._workers.close()
        self._workers = None

    def results(
        self, title: str, task: Callable[[Item], Answer], tiles: Sequence[Item], done: int = 0
    ) -> Iterator[Answer]:
        """In any order. `done` counts the tiles of an earlier run. The first failure ends it."""
        for _, answer in self._share_out(title, "tile", task, tiles, done):
            if isinstance(answer, Exception):
                raise answer
            yield answer

    def run(self, title: str, task: Callable[[Item], object], tiles: Sequence[Item], done: int = 0) -> None:
        list(self.results(title, task, tiles, done))

    def run_cases(
        self, work: Callable[[Case], Outcome], cases: Sequence[Case], folder: OutputFolder
    ) -> list[Outcome]:
        """By id, each kept in the folder as it finishes. A failure stops no other case."""
        outcomes = []
        for case, made in self._share_out("Segmenting", "picture", partial(_attempt_case, work), cases):
            if isinstance(made, Exception):
                made = Outcome(case.id, error=one_line(OSError(f"{case.first}: {made}")))
            outcomes.append(outcome := folder.keep(case, made))
            if outcome.error:
                self.say(f"failed: {outcome.error}")
            elif not outcome.report.get("converged", True):
                self.say(f"warning: the solve for {outcome.id!r} did not converge")
        return sorted(outcomes, key=lambda outcome: (natural_key(outcome.id), outcome.id))

    def _share_out(
        self, title: str, unit: str, task: Callable[[Item], Answer], items: Sequence[Item], done: int = 0
    ) -> Iterator[tuple[Item, Answer | Exception]]:
        """As they finish. Only a few are under way at a time."""
        workers, waiting, total = self.start(len(items)), list(reversed(items)), done + len(items)
        under_way: dict[Any, Item] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        with self.bar(title, unit) as progress:
            progress(done, total)
            while waiting or under_way:
                for _ in range(min(workers.room() - len(under_way), len(waiting))):
                    future = workers.submit(partial(_attempt, task, waiting[-1]))
                    under_way[future] = waiting.pop()
                    future.add_done_callback(finished.put)
                try:
                    future = finished.get(timeout=POLL)
                except Empty:
                    continue
                yield under_way.pop(future), workers.result(future)
                progress(done := done + 1, total)


def _attempt(task: Callable[[Item], Answer], item: Item) -> Answer | Exception:
    """A fault of the files comes back as a value, or it would be blamed on the cluster."""
    try:
        return task(item)
    except FORESEEN as error:
        return error


def _attempt_case(work: Callable[[Case], Outcome], case: Case) -> Outcome:
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the report says so
            return work(case)
    except InputError as error:
        return Outcome(case.id, error=one_line(error))
    except Exception as error:
        return Outcome(case.id, error=one_line(RuntimeError(f"{case.first}: {one_line(error)}")))
