"""Outputs appear whole or not at all, and never in place of an input."""

import errno
import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path

from segprop.core.errors import InputError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
LONGEST_NAME = 255  # bytes
PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5, 1.0)  # seconds between tries of a rename


def fitting_name(stem: str, suffix: str) -> str:
    """For segprop's own records of a file, whose name may leave no room for a longer suffix."""
    if len(os.fsencode(stem + suffix)) > LONGEST_NAME:
        stem = f"{stem[:50]}-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:16]}"
    return stem + suffix


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work, paths that could not be written without loss."""
    sources = [path for path in inputs if path.exists()]
    seen = set()
    for path in outputs:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path}: this output is also an input; choose another name")
        if path.resolve() in seen:
            raise InputError(f"{path}: two outputs share this name; choose another for one of them")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a plain file; give the output a file name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path}: cannot write inside {folder}; choose another folder")
        seen.add(path.resolve())


def check_apart(outputs: Iterable[Path], others: Iterable[Path]) -> None:
    """For what may be a folder, as Zarr is: no output may hold one of the others, or lie in it."""
    for path, other in product(outputs, others):
        own, theirs = path.resolve(), other.resolve()
        if path is not other and (own.is_relative_to(theirs) or theirs.is_relative_to(own)):
            raise InputError(f"{path}: writing this would change {other}; choose a name outside it")


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its place, and only then move them in, in order, over whatever is there."""
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(drafted(path, [own])) for path, own in contents.items()}
        for path, draft in drafts.items():
            rename(draft, path)


@contextmanager
def drafted(path: Path, pieces: Iterable[bytes]) -> Iterator[Path]:
    """A whole file beside `path`, which is deleted unless the caller moves it."""
    draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.part")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        try:
            with draft.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno and error.filename in (None, str(draft)):
                error.filename = str(path)
            raise
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def rename(source: Path, target: Path) -> None:
    """On Windows it fails for as long as a viewer or a virus scanner holds either file."""
    for pause in (*PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if pause is None:
                cause = "it is locked or open in another program; close that, and run again"
                held = source if source.suffix != ".part" else target
                raise PermissionError(error.errno, cause, str(held)) from error
            time.sleep(pause)


def remove_drafts(folder: Path) -> None:
    """Clear what a killed run left behind."""
    for draft in folder.glob(".*.????????.part"):
        draft.unlink(missing_ok=True)
