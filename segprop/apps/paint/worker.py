"""A process for learning and looking ahead. A thread would hold up the brush, as it shares Python's lock."""

import atexit
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from segprop.workflows.runner.local import ProcessPool

Answer = TypeVar("Answer")


class Worker:
    """Its process starts with the first task."""

    def __init__(self) -> None:
        self._starting = Lock()
        self._pool: ProcessPool | None = None

    def __call__(self, task: Callable[..., Answer], *arguments: Any) -> Answer:
        with self._starting:
            if not (pool := self._pool):
                pool = self._pool = ProcessPool(1)
                atexit.register(pool.close)
        try:
            answer = pool.result(pool.submit(partial(_attempt, task, *arguments)))
        except OSError:  # it died, so the next task gets a new one
            self._pool = None
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer


in_worker = Worker()


def _attempt(task: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return task(*arguments)
    except Exception as error:
        return error
