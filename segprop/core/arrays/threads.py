"""Work on arrays side by side. NumPy, SciPy and the codecs release the interpreter's lock."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

THREADS = 4
STRIP = 400_000  # values that are worked on at a time, so that they stay in the processor's cache

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def in_threads(work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
    """In order. What has not begun is dropped if the caller stops early."""
    if len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(work, items)


def begin(work: Callable[..., Answer], *arguments: object) -> Future[Answer]:
    """In a thread of its own, while the caller goes on."""
    pool = ThreadPoolExecutor(1)
    pending = pool.submit(work, *arguments)
    pool.shutdown(wait=False)
    return pending


def in_strips(work: Callable[[slice], object], like: np.ndarray) -> None:
    """They cover the first axis of an array."""
    step = max(STRIP * len(like) // max(like.size, 1), 1)
    list(in_threads(work, [np.s_[start : start + step] for start in range(0, len(like), step)]))


def look_up(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`table[rows]`, for a whole picture."""
    found, table = np.empty((*rows.shape, *table.shape[1:]), table.dtype), np.ascontiguousarray(table)
    in_strips(lambda strip: table.take(rows[strip], 0, found[strip], "clip"), found)
    return found
