"""A tracker's memory at some frames, from which a later run goes on."""

from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

from segprop.io.atomic import write_files
from segprop.io.writer import digest


class Checkpoints:
    """One holds for as long as its frame's key does. Those of `marked` frames stay, and the latest other."""

    def __init__(self, folder: Path, keys: Sequence[str], marked: Container[int]) -> None:
        self._paths = [folder / f"{index}-{key[:16]}" for index, key in enumerate(keys)]
        self._marked = marked
        self._latest: Path | None = None
        for path in set(folder.glob("*")) - set(self._paths):
            path.unlink()

    def before(self, index: int) -> bytes | None:
        """The last that is whole."""
        for path in reversed(self._paths[:index]):
            with suppress(OSError, ValueError):
                recorded, state = path.read_bytes().split(b"\n", 1)
                if recorded.decode() == digest(state):
                    return state
        return None

    def write(self, index: int, state: bytes) -> None:
        write_files({self._paths[index]: f"{digest(state)}\n".encode() + state})
        if self._latest:
            self._latest.unlink(missing_ok=True)
        self._latest = None if index in self._marked else self._paths[index]

    def finish(self) -> None:
        for index, path in enumerate(self._paths):
            if index not in self._marked:
                path.unlink(missing_ok=True)
