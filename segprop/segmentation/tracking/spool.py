"""Arrays kept on disk until their turn comes, so that memory does not grow with the length of a video."""

import tempfile
import weakref
from collections.abc import Hashable
from contextlib import AbstractContextManager

import numpy as np


class Spool(AbstractContextManager["Spool"]):
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed on exit, or when it is dropped
        self._close = weakref.finalize(self, self._file.close)
        self._starts: dict[Hashable, int] = {}

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        self._starts[key] = self._file.seek(0, 2)
        np.save(self._file, array)

    def __getitem__(self, key: Hashable) -> np.ndarray:
        self._file.seek(self._starts[key])
        return np.load(self._file)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._starts

    def __len__(self) -> int:
        return len(self._starts)

    def clear(self) -> None:
        self._starts.clear()
        self._file.truncate(0)

    def __exit__(self, *_: object) -> None:
        self._close()
