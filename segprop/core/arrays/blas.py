"""Keep OpenBLAS to one thread. Its others spin while they wait for our small products, and where another
program has a core, a photo then takes several times as long."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock, _limit, _holders = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last caller to leave puts it back."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@cache
def _libraries() -> ThreadpoolController:
    """Not those that share OpenMP's threads with PyTorch."""
    return ThreadpoolController().select(threading_layer="pthreads")
