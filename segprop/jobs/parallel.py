"""Run one function over many cases, on this machine's cores or on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from joblib import cpu_count

from segprop.errors import ConvergenceWarning, InputError, one_line
from segprop.files.folders import Case
from segprop.jobs.cluster import Cluster
from segprop.jobs.cores import Cores
from segprop.jobs.keeping.receipts import Outcome

Work = Callable[[Case], Outcome]
GLANCE = 0.5  # seconds between looks at the workers, while nothing finishes


class Workers(Protocol):
    def room(self) -> int:
        """How many tasks should be under way now."""

    def submit(self, task: Callable[[], Outcome]) -> Any:
        """A future."""

    def outcome(self, case: Case, future: Any) -> Outcome: ...

    def close(self) -> None:
        """Drop whatever is still under way."""


def run_cases(
    work: Work, cases: Sequence[Case], jobs: int | None, scheduler: str | None, say: Callable[[str], None]
) -> Generator[tuple[Case, Outcome], None, None]:
    """Outcomes as they finish. Only a few cases are under way at a time, and a failure stops no other."""
    if scheduler:
        yield from _share_out(work, cases, Cluster(scheduler, jobs, say))
    elif (processes := min(jobs or cpu_count(), len(cases))) > 1:
        yield from _share_out(work, cases, Cores(processes))
    else:
        yield from ((case, _attempt(work, case)) for case in cases)


def _share_out(work: Work, cases: Sequence[Case], workers: Workers) -> Iterator[tuple[Case, Outcome]]:
    waiting = deque(cases)
    under_way: dict[Any, Case] = {}
    finished: SimpleQueue[Any] = SimpleQueue()
    try:
        while waiting or under_way:
            for _ in range(min(workers.room() - len(under_way), len(waiting))):
                future = workers.submit(partial(_attempt, work, waiting[0]))
                under_way[future] = waiting.popleft()
                future.add_done_callback(finished.put)
            try:
                future = finished.get(timeout=GLANCE)
            except Empty:
                continue
            case = under_way.pop(future)
            yield case, workers.outcome(case, future)
    finally:
        workers.close()


def _attempt(work: Work, case: Case) -> Outcome:
    try:
        # The report says whether the solve converged.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return work(case)
    except InputError as error:
        return Outcome(case.id, error=one_line(error))
    except Exception as error:
        return Outcome(case.id, error=one_line(RuntimeError(f"{case.id}: {one_line(error)}")))
