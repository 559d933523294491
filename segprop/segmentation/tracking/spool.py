"""Arrays kept on disk until their turn comes, so that memory does not grow with the length of a video."""

import tempfile
from collections.abc import Hashable
from contextlib import AbstractContextManager

import numpy as np


class Spool(AbstractContextManager["Spool"]):
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed on exit
        self._starts: dict[Hashable, int] = {}

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        self._starts[key] = self._file.seek(0, 2)
        np.save(self._file, array)

    def __getitem__(self, key: Hashable) -> np.ndarray:
        self._file.seek(self._starts[key])
        return np.load(self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def __exit__(self, *_: object) -> None:
        self._file.close()
