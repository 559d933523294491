"""Files about a whole folder of masks, each rebuilt from the receipts of every run into that folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segprop.errors import InputError
from segprop.files.classes import Naming, agree_on_names, legend_path, read_legend
from segprop.files.coco import encode_coco
from segprop.files.folders import Case, fold_name
from segprop.files.masks import read_labels
from segprop.files.resize import resize_labels
from segprop.files.tables import encode_csv, join_csv
from segprop.jobs.keeping.receipts import Receipt
from segprop.jobs.measuring import IDENTITY

RESULTS, COCO, OBJECTS = "results.csv", "coco.json", "objects.csv"
MEASUREMENTS = "measurements"  # the folder of each picture's part of objects.csv


@dataclass(frozen=True)
class Export:
    encode: Callable[[Path, Sequence[Receipt]], bytes | Iterable[bytes]]
    """One that may be large comes in pieces."""
    names_classes: bool = False


def check_names(cases: Sequence[Case], receipts: Sequence[Receipt], known: Sequence[Naming] = ()) -> None:
    """Before any work: these cases' class files must agree with each other, `known` and earlier runs."""
    redone = {fold_name(case.id) for case in cases}
    namings = [*known, *_namings([each for each in receipts if fold_name(each.id) not in redone])]
    for case in cases:
        with suppress(InputError):  # it is reported as that case's failure
            if case.has_photo and "scribbles" in case.files and (legend := read_legend(case["scribbles"])):
                names = {class_id: style.name for class_id, style in legend.classes.items()}
                namings.append((legend_path(case["scribbles"]), names))
    agree_on_names(namings)


def _results(out: Path, receipts: Sequence[Receipt]) -> bytes:
    rows = (
        {"id": each.id, "status": "failed" if each.error else "done", "message": each.error}
        | each.report
        | each.report.get("totals", {})
        for each in receipts
        if each.error or _has_mask(out, each)
    )
    find = ["find"] * any("find" in each.report for each in receipts)  # version 0.1.0 noted none
    totals = {column for each in receipts for column in each.report.get("totals", ())}
    return encode_csv(
        ["id", "status", "mask", "converged", "message", *find, *sorted(totals, key=_by_class)], rows
    )


def _by_class(column: str) -> tuple[str, int]:
    quantity, _, class_id = column.partition("_")
    return quantity, int(class_id or 0)


def _objects(out: Path, receipts: Sequence[Receipt]) -> Iterator[bytes]:
    parts = [out / name for each in receipts for name in each.files if name.startswith(f"{MEASUREMENTS}/")]
    return join_csv(IDENTITY, list(filter(Path.is_file, parts)))


def _coco(out: Path, receipts: Sequence[Receipt]) -> bytes:
    flat = [each for each in receipts if each.report.get("flat") and _has_mask(out, each)]
    masks = ((each.report["photo"], _labels_of_photo(out, each)) for each in flat)
    return encode_coco(masks, agree_on_names(_namings(flat)))


def _labels_of_photo(out: Path, receipt: Receipt) -> np.ndarray:
    """At the size of the photo's file, which `--size` may have left."""
    labels = read_labels(out / receipt.report["mask"])
    shape = tuple(receipt.report.get("shape", labels.shape))
    return labels if shape == labels.shape else resize_labels(labels, shape)


def _has_mask(out: Path, receipt: Receipt) -> bool:
    return (out / receipt.report["mask"]).is_file()


def _namings(receipts: Sequence[Receipt]) -> Iterator[Naming]:
    for report in (each.report for each in receipts if each.report.get("names")):
        # Version 0.1.0 did not note where the strokes were.
        namer = report.get("model") or legend_path(Path(report.get("scribbles", report["photo"])))
        yield Path(namer), dict(report["names"])


EXPORTS = {RESULTS: Export(_results), COCO: Export(_coco, names_classes=True), OBJECTS: Export(_objects)}
