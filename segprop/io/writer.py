"""The one rule for results: a file is replaced only if segprop wrote those very bytes for the same input.

Any other is set aside. So a record of what was written may be lost, and nothing else is lost with it.
"""

import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_state_path

from segprop.core.errors import one_line
from segprop.io.atomic import drafted, rename
from segprop.io.slides.opening import files_in

Say = Callable[[str], None]
Contents = bytes | Iterable[bytes] | Path
"""Whole, in pieces, or as a finished file or Zarr folder on the same disk, which is moved."""

SET_ASIDE = "set-aside"
CORRECTED = "corrected"  # in place of the digest of a mask that this run would not give again


class Corrected(NamedTuple):
    """A mask that is the user's work. Only another correction of the same earlier mask replaces it."""

    path: Path
    earlier: tuple[Path, ...]
    """The files of that mask, if it has any. One that is written over is set aside first."""


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def digest_file(path: Path) -> str:
    """Or of all that is in a folder."""
    if path.is_dir():
        files = [(each.relative_to(path).as_posix(), digest_file(each)) for each in files_in(path)]
        return digest(ascii(files).encode())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Writer:
    """`say` tells the user of each file that is set aside, in the first of `roots` that holds it."""

    def __init__(self, roots: Sequence[Path], say: Say) -> None:
        self._roots, self._say = roots, say
        self._asides: dict[Path, Path] = {}

    def write(
        self, files: Mapping[Path, Contents], recorded: Mapping[Path, str], inputs: Collection[Path] = ()
    ) -> dict[Path, str]:
        """In order. `recorded` are the digests of what may be replaced. Returns those of the files."""
        with ExitStack() as stack:
            drafts = {
                path: own
                if isinstance(own, Path)
                else stack.enter_context(drafted(path, [own] if isinstance(own, bytes) else own))
                for path, own in files.items()
            }
            digests = {path: digest_file(draft) for path, draft in drafts.items()}
            for path, draft in drafts.items():
                if path.exists() and (found := digest_file(path)) != digests[path]:
                    if any(path.samefile(each) for each in inputs if each.exists()):
                        self.set_aside(path, "was given as the mask")
                    elif found != recorded.get(path):
                        self.set_aside(path, _why_foreign(recorded.get(path)))
                if path.is_dir():  # a rename does not replace a folder
                    rename(path, draft.with_stem(f"former {draft.stem}"))
                rename(draft, path)
        return digests

    def remove(self, path: Path, recorded: str) -> None:
        if path.is_file() and digest_file(path) != recorded:
            self.set_aside(path, _why_foreign(recorded))
        path.unlink(missing_ok=True)

    def set_aside(self, path: Path, reason: str) -> None:
        """Into a new folder for each run, so that nothing set aside is ever replaced."""
        root = next((each for each in self._roots if path.is_relative_to(each)), path.parent)
        name = path.relative_to(root)
        if root not in self._asides or (self._asides[root] / name).exists():
            self._asides[root] = _numbered_folder(root / SET_ASIDE)
        place = self._asides[root] / name
        place.parent.mkdir(parents=True, exist_ok=True)
        try:
            rename(path, place)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            shutil.move(path, place)  # its folder is a link to another disk
        self._say(f"{name.as_posix()} {reason}; moved it to {place}")


def save(
    files: Mapping[Path, Contents],
    source: Path | np.ndarray | str,
    *,
    corrected: Corrected | None = None,
    writer: Writer | None = None,
) -> None:
    """Write results that lie among the user's own files. Their record lies in the user's state folder.

    `source` is what they are results of.
    """
    origin, recorded, foreign = _identify(source), {}, {}
    masks = corrected.earlier if corrected else ()
    origins = {corrected.path: "+".join([origin, CORRECTED, *map(_identify, masks)])} if corrected else {}
    for path in filter(Path.exists, files):
        with suppress(OSError, ValueError):
            earlier_origin, earlier = _record_of(path).read_text().split()
            if earlier_origin in (origin, origins.get(path)):
                recorded[path] = earlier
            elif earlier_origin.startswith(origin):
                recorded[path] = CORRECTED
        if recorded.get(path) in (None, CORRECTED):
            foreign[path] = digest_file(path)
    for path, own in (writer or Writer([], _to_stderr)).write(files, recorded, masks).items():
        if own != foreign.get(path):  # a file that happens to be the same is still someone else's
            with suppress(OSError):
                (record := _record_of(path)).parent.mkdir(parents=True, exist_ok=True)
                record.write_text(f"{origins.get(path, origin)} {own}")


def _identify(source: Path | np.ndarray | str) -> str:
    if isinstance(source, np.ndarray):
        return hashlib.sha256(np.ascontiguousarray(source).view(np.uint8).data).hexdigest()
    return digest(os.fsencode(source.resolve() if isinstance(source, Path) else source))


def _record_of(path: Path) -> Path:
    return user_state_path("segprop") / "written" / digest(os.fsencode(path.parent.resolve() / path.name))


def _why_foreign(recorded: str | None) -> str:
    if recorded == CORRECTED:
        return "holds your corrections"
    return "was changed since segprop wrote it" if recorded else "is not known as a result of this input"


def _numbered_folder(parent: Path) -> Path:
    parent.mkdir(exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / str(number)).mkdir()
            break
    return folder


def _to_stderr(text: str) -> None:
    print(f"segprop: {one_line(Warning(text))}", file=sys.stderr)
