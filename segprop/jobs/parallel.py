"""Run one function over many cases, on this machine's cores or on a Dask cluster."""

import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config

from segprop.errors import ConvergenceWarning, InputError, needing_extra, one_line
from segprop.files.folders import Case


@dataclass(frozen=True)
class Outcome:
    id: str
    report: dict[str, Any] = field(default_factory=dict)
    reused: bool = False
    error: str | None = None


def run_cases(
    work: Callable[[Case], Outcome], cases: Sequence[Case], jobs: int | None, scheduler: str | None
) -> Iterator[Outcome]:
    """Outcomes as they finish. Only a few cases are under way at a time, and a failure stops no other."""
    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_cluster(scheduler))
        workers = (jobs or -1) if scheduler else min(jobs or cpu_count(), len(cases))
        parallel = Parallel(workers, return_as="generator_unordered", batch_size=1)
        try:
            with _deaf_to_ctrl_c():
                outcomes = parallel(delayed(_attempt)(work, case) for case in cases)
            yield from outcomes
        except BrokenExecutor as error:
            raise OSError(
                "a worker died, perhaps out of memory; run again with fewer --jobs to resume"
            ) from error


def _attempt(work: Callable[[Case], Outcome], case: Case) -> Outcome:
    try:
        # The report says whether the solve converged.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return work(case)
    except InputError as error:
        return Outcome(case.id, error=one_line(error))
    except Exception as error:
        return Outcome(case.id, error=one_line(RuntimeError(f"{case.id}: {one_line(error)}")))


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started in here stay deaf, so they print no traceback. This process stops them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    with needing_extra("dask"):
        from distributed import Client
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there; check the address") from error
    with client, parallel_config(backend="dask", wait_for_workers_timeout=0):
        yield
