"""Where a tracker keeps its checkpoints."""

import io
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from segprop.segmentation.tracking.spool import Spool


class Store(Protocol):
    """A dict will do. It serves one clip and one set of options, with any marks, and may lose any entry."""

    def get(self, name: str, /) -> bytes | None: ...

    def __setitem__(self, name: str, contents: bytes, /) -> None: ...


class TemporaryStore:
    def __init__(self) -> None:
        self._spool = Spool()

    def get(self, name: str) -> bytes | None:
        return self._spool[name].tobytes() if name in self._spool else None

    def __setitem__(self, name: str, contents: bytes) -> None:
        self._spool[name] = np.frombuffer(contents, np.uint8)


def pack(*arrays: ArrayLike) -> bytes:
    np.savez_compressed(buffer := io.BytesIO(), *arrays)
    return buffer.getvalue()


def unpack(contents: bytes) -> list[np.ndarray]:
    with np.load(io.BytesIO(contents)) as saved:
        return list(saved.values())
