"""The record of what is done: a receipt has a case's key, the digests of its outputs, and its report."""

import json
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from segprop.io.atomic import check_outputs, fitting_name, write_files
from segprop.io.folders import Case
from segprop.io.writer import digest_file
from segprop.workflows.runner.key import make_key

RECEIPTS = ".receipts"

Made = tuple[dict[Path, bytes], dict[str, Any]]
"""Files to write, and a report that JSON can hold."""


@dataclass(frozen=True)
class Outcome:
    """What a worker hands back. Workers write nothing, so one that is orphaned or repeated does no harm."""

    id: str
    report: dict[str, Any] = field(default_factory=dict)
    reused: bool = False
    error: str | None = None
    key: str = ""
    files: dict[Path, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Receipt:
    id: str
    command: str
    key: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """Digests, by path within the output folder."""
    report: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    source: str | None = None
    """The case's photo, as seen from the output folder."""

    def write(self, out: Path) -> None:
        write_files({receipt_path(out, self.id): json.dumps(asdict(self)).encode()})

    def intact(self, out: Path) -> dict[str, str]:
        """Those of its files that are as they were written."""
        present = (name for name in self.files if (out / name).is_file())
        return {name: self.files[name] for name in present if digest_file(out / name) == self.files[name]}


def receipt_path(out: Path, case_id: str) -> Path:
    return out / RECEIPTS / fitting_name(case_id, ".json")


def read_receipt(path: Path) -> Receipt | None:
    """One that is missing or damaged vouches for nothing."""
    try:
        receipt = Receipt(**{"id": path.stem} | json.loads(path.read_bytes()))
        if fitting_name(receipt.id, ".json") != path.name:
            receipt = replace(receipt, id=path.stem)
        return receipt if all(map(is_inside, receipt.files.keys())) else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def is_inside(name: str) -> bool:
    """Whether this path stays within the output folder."""
    return not (Path(name).anchor or ".." in Path(name).parts)


def reuse(out: Path, case_id: str, key: str, folders: Collection[str]) -> Outcome | None:
    """The case's earlier result, if it has this key, is unchanged, and has a file in each of `folders`."""
    kept = read_receipt(receipt_path(out, case_id))
    if not kept or kept.key != key or set(folders) - {Path(name).parent.as_posix() for name in kept.files}:
        return None
    return Outcome(case_id, kept.report, reused=True, key=key) if kept.intact(out) == kept.files else None


def reuse_or_make(
    case: Case, out: Path, settings: str, make: Callable[[], Made], folders: Collection[str] = ()
) -> Outcome:
    key = make_key(settings, (case[role] for role in case.files))
    if earlier := reuse(out, case.id, key, folders):
        return earlier
    files, report = make()
    check_outputs(files, (case[role] for role in case.files if role != "mask"))
    return Outcome(case.id, report, key=key, files=files)
