"""Resuming: a receipt says which inputs and settings a case's outputs were made from."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from segprop import __version__
from segprop.errors import InputError
from segprop.files.atomic import check_outputs, remove_drafts, write_files
from segprop.files.folders import Case
from segprop.jobs.parallel import Outcome

RECEIPTS = ".receipts"

Made = tuple[dict[Path, bytes], dict[str, Any]]
"""Files to write, and a report that JSON can hold."""


def prepare(out: Path, folders: Iterable[str], sources: Iterable[Path]) -> None:
    """Refuse to write among the inputs, and clear what a killed run left half-written."""
    targets = [out / name for name in (*folders, RECEIPTS)]
    taken = {source.resolve() for source in sources}
    for target in targets:
        if target.resolve() in taken:
            raise InputError(f"{target}: this output folder is also an input; choose another with -o")
    check_outputs([out / "results.csv", *(target / "any" for target in targets)])
    for target in (out, *targets):
        remove_drafts(target)


def once(case: Case, out: Path, settings: object, make: Callable[[], Made]) -> Outcome:
    """Call `make`, unless its outputs are there, unchanged, from these same inputs and settings."""
    inputs = [case[role] for role in case.files]
    receipt = out / RECEIPTS / f"{case.id}.json"
    key = [__version__, repr(settings), *_digests(inputs)]
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(receipt.read_bytes())
        if kept["key"] == key and _digests([out / name for name in kept["files"]]) == kept["digests"]:
            return Outcome(case.id, kept["report"], reused=True)

    files, report = make()
    names = [str(path.relative_to(out)) for path in files]
    digests = [hashlib.sha256(contents).hexdigest() for contents in files.values()]
    check_outputs(files, inputs)
    kept = {"key": key, "files": names, "digests": digests, "report": report}
    write_files(files | {receipt: json.dumps(kept).encode()})
    return Outcome(case.id, report)


def _digests(paths: Sequence[Path]) -> list[str]:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests
