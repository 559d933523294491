"""A tracker's store in a folder, from which a later run goes on."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from segprop.io.atomic import write_files
from segprop.io.writer import digest


class Checkpoints:
    """Those that were made under another `key` are deleted, and a damaged one counts as missing."""

    def __init__(self, folder: Path, key: str) -> None:
        self._folder, self._suffix = folder, f".{key[:16]}"
        self.keep_only(lambda _: True)

    def get(self, name: str) -> bytes | None:
        with suppress(OSError, ValueError):
            recorded, contents = (self._folder / (name + self._suffix)).read_bytes().split(b"\n", 1)
            if recorded.decode() == digest(contents):
                return contents
        return None

    def __setitem__(self, name: str, contents: bytes) -> None:
        write_files({self._folder / (name + self._suffix): f"{digest(contents)}\n".encode() + contents})

    def keep_only(self, is_needed: Callable[[str], bool]) -> None:
        for path in list(self._folder.glob("*")):
            if path.suffix != self._suffix or not is_needed(path.stem):
                path.unlink()
