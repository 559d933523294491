"""An output folder: work resumes, nothing is lost, and nothing stale looks current."""

import filecmp
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from segprop.core.errors import InputError, one_line
from segprop.io.atomic import DISK_FULL, check_outputs, remove_drafts, write_files
from segprop.io.folders import Case, fold_name
from segprop.io.frames.folder import natural_key
from segprop.io.writer import CORRECTED, Contents, Say, Writer
from segprop.workflows.runner.receipts import (
    RECEIPTS,
    Outcome,
    Receipt,
    is_inside,
    read_receipt,
    receipt_path,
)
from segprop.workflows.runner.scratch import locked

RESULT_SUFFIXES = (".png", ".tif", ".csv", ".nii.gz", ".nrrd", ".seg.nrrd")
WITHDRAWN = ""  # in place of a table's digest


class OutputFolder:
    """A job opens it, hands it each outcome, and then writes its tables: the files about all cases.

    `sources` are the folders of inputs. That of `masks`, which are being corrected, may be an output too.
    """

    def __init__(
        self, out: Path, command: str, sources: Iterable[Path], say: Say, masks: Path | None = None
    ) -> None:
        self.out, self._command, self._writer = out, command, Writer([out], say)
        self._sources, self._masks = {source.resolve() for source in sources}, masks and masks.resolve()
        self._folders: list[str] = []
        self._is_withdrawn = False
        self.tables = self._read_tables()
        """The digests of those that an earlier run asked for, and that the user has not deleted since."""

    @contextmanager
    def opened(self, folders: Iterable[str], tables: Iterable[str]) -> Iterator[None]:
        """Refuse a folder that cannot take these outputs, and set aside another command's results."""
        self._folders = list(folders)
        targets = [self.out / name for name in (*self._folders, RECEIPTS)]
        for target in targets:
            if target.resolve() in self._sources:
                raise InputError(f"{target}: this output folder is also an input; choose another with -o")
        check_outputs([*(self.out / name for name in tables), *(target / "any" for target in targets)])
        with locked(self.out / RECEIPTS, self.out):
            for target in {*targets, *(each.parent for each in targets)}:
                remove_drafts(target)
            self.tables = self._read_tables()
            if any(each.command != self._command for each in self._read_receipts()):
                self.drop_tables(set(self.tables))
                self.retire(lambda each: each.command != self._command)
            yield

    def receipts(self) -> list[Receipt]:
        """Of every run so far, by id: results that are still there, and failures whose file still is."""
        return [
            each
            for each in self._read_receipts()
            if each.command == self._command
            and (self._source(each) if each.error else any((self.out / own).is_file() for own in each.files))
        ]

    def add(self, cases: Sequence[Case]) -> list[Case]:
        """The cases to run beside those of earlier runs, which stay unless a namesake takes their place."""
        # One folder of strokes may serve several of photos.
        done = {fold_name(each.id) for each in self.receipts() if each.files and self._source(each)}
        named = {
            fold_name(each.id): each for each in cases if each.has_photo or fold_name(each.id) not in done
        }
        self.retire(lambda each: fold_name(each.id) in named and not self._is_of(each, named))
        return list(named.values())

    def keep_only(self, cases: Sequence[Case]) -> None:
        """For a job whose tables describe one run: the results of any other case are set aside."""
        named = {fold_name(case.id): case for case in cases}
        if any(each.files and not self._is_of(each, named) for each in self._read_receipts()):
            self._set_aside(self.tables)
        self.retire(lambda each: not self._is_of(each, named))

    def retire(self, is_stale: Callable[[Receipt], bool]) -> None:
        for receipt in filter(is_stale, self._read_receipts()):
            self.withdraw_tables()
            self._set_aside(receipt.files)
            receipt_path(self.out, receipt.id).unlink()

    def expire(self, ids: Iterable[str]) -> None:
        """These results will not be reused, though their files are still known as segprop's."""
        for receipt in filter(None, (read_receipt(receipt_path(self.out, each)) for each in ids)):
            replace(receipt, key="").write(self.out)

    def keep(self, case: Case, outcome: Outcome) -> Outcome:
        """Write an outcome's files and receipt. It is returned without them, or as failed."""
        if outcome.reused:
            return outcome
        try:
            self._write(case, outcome)
        except OSError as error:
            if error.errno in DISK_FULL:  # no other case would fare better
                raise
            outcome = Outcome(case.id, error=one_line(error))
            self._write(case, outcome)
        return replace(outcome, files={})

    def write_table(self, name: str, contents: Contents) -> None:
        self.write_tables([(name, contents)])

    def write_tables(self, files: Iterable[tuple[str, Contents]]) -> None:
        """There may be one for each frame, so they are recorded together."""
        try:
            for name, contents in files:
                path = self.out / name
                written = self._writer.write({path: contents}, {path: self.tables.get(name, "")})
                self.tables[name], self._is_withdrawn = written[path], False
        finally:
            self._write_tables()

    def withdraw_tables(self) -> None:
        """Before a result that they list changes, so that a run which is stopped leaves no false table."""
        if self._is_withdrawn:
            return
        standing = {name: own for name, own in self.tables.items() if own != WITHDRAWN}
        self.tables = dict.fromkeys(self.tables, WITHDRAWN)
        try:
            for name, own in standing.items():
                self._writer.remove(self.out / name, own)
        finally:
            self.tables |= {name: own for name, own in standing.items() if (self.out / name).exists()}
            if standing:
                self._write_tables()
        self._is_withdrawn = True

    def drop_tables(self, names: Collection[str]) -> None:
        """They will not be rebuilt."""
        self._set_aside(sorted(names))
        self.tables = {name: own for name, own in self.tables.items() if name not in names}
        self._write_tables()

    def _write(self, case: Case, outcome: Outcome) -> None:
        old = read_receipt(receipt_path(self.out, case.id))
        # Outputs that were not asked for this time may still hold.
        digests = old.intact(self.out) if old and outcome.key and outcome.key == old.key else {}
        if old:
            self.withdraw_tables()
        # Namesakes would pass for this case's results, whoever made them.
        namesakes = (f"{folder}/{case.id}{suffix}" for folder in self._folders for suffix in RESULT_SUFFIXES)
        earlier = old.files if old else {}
        others = (name for name in (*earlier, *namesakes) if self.out / name not in outcome.files)
        self._set_aside(name for name in others if name not in digests)
        source, recorded = (
            _seen_from(self.out, case.first),
            {self.out / name: earlier[name] for name in earlier},
        )
        if old and old.source != source and not self._source(old):  # it is gone, and may have been another
            recorded = {}
        if old and old.report.get("corrects") not in (None, outcome.report.get("corrects")):
            recorded[self.out / old.report["mask"]] = CORRECTED
        written = self._writer.write(outcome.files, recorded, case.files.get("mask", ()))
        digests |= {path.relative_to(self.out).as_posix(): own for path, own in written.items()}
        Receipt(case.id, self._command, outcome.key, digests, outcome.report, outcome.error, source).write(
            self.out
        )

    def _set_aside(self, names: Iterable[str]) -> None:
        """Except any that now serve as inputs."""
        for path in (self.out / name for name in names):
            if os.path.isfile(path) and (  # noqa: PTH113 - a namesake's name may be too long
                path.parent == self.out or path.parent.resolve() not in {*self._sources, self._masks}
            ):
                self._writer.set_aside(path, "is out of date")

    def _read_tables(self) -> dict[str, str]:
        try:
            kept = dict(json.loads((self.out / RECEIPTS / "tables").read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}
        standing = (name for name, own in kept.items() if own == WITHDRAWN or (self.out / name).exists())
        return {name: kept[name] for name in standing if is_inside(name)}

    def _write_tables(self) -> None:
        write_files({self.out / RECEIPTS / "tables": json.dumps(self.tables).encode()})

    def _read_receipts(self) -> list[Receipt]:
        found = filter(None, map(read_receipt, (self.out / RECEIPTS).glob("*.json")))
        return sorted(found, key=lambda receipt: (natural_key(receipt.id), receipt.id))

    def _is_of(self, receipt: Receipt, named: Mapping[str, Case]) -> bool:
        """Whether it is of one of these photos or of a copy, as far as can be told."""
        if not (case := named.get(fold_name(receipt.id))) or case.id != receipt.id:
            return False
        if not (
            receipt.files and (earlier := self._source(receipt)) and earlier.exists() and case.first.exists()
        ):
            return True
        return earlier.samefile(case.first) or filecmp.cmp(earlier, case.first, shallow=False)

    def _source(self, receipt: Receipt) -> Path | None:
        """If it is still there."""
        if receipt.source is None:
            return None
        path = Path(os.path.normpath(self.out.resolve() / receipt.source))
        return path if os.path.lexists(path) else None


def _seen_from(folder: Path, path: Path) -> str:
    """Relative, so that a project can be moved or copied whole."""
    place, folder = path.parent.resolve() / path.name, folder.resolve()
    return os.path.relpath(place, folder) if place.drive == folder.drive else str(place)
