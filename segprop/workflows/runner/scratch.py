"""Where unfinished work waits for a resumed run: a slide's tiles."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from segprop.io.writer import Say

LOCK = "lock"
KEY_LENGTH = 16


@contextmanager
def locked(folder: Path, output: Path) -> Iterator[None]:
    """Keep other runs out of this hidden folder. The system frees the lock, however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise OSError(
            f"{output}: another run of segprop is writing this; let it finish, or choose another with -o"
        ) from None
    with lock:
        yield


@contextmanager
def scratch_folder(root: Path, key: str, output: Path, say: Say) -> Iterator[Path]:
    """It holds what an earlier run with this key left. It is deleted once the work is done."""
    folder = root.absolute() / key[:KEY_LENGTH]
    with locked(root, output):
        for other in set(folder.parent.glob("?" * KEY_LENGTH)) - {folder}:
            say("starting afresh, as an input or a setting has changed since the run that was stopped")
            shutil.rmtree(other)
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # another run has begun
        (root / LOCK).unlink(missing_ok=True)
        root.rmdir()
