"""Files about a whole folder of masks, each rebuilt from the receipts of every run into that folder."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from segprop.core.errors import InputError
from segprop.io.classes import Naming, agree_on_names, legend_path, read_legend
from segprop.io.exports import yolo
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.exports.shapes import read_shapes
from segprop.io.folders import Case, fold_name
from segprop.io.resize import resize_labels
from segprop.io.tables import encode_csv, join_csv
from segprop.io.truth import read_labels
from segprop.workflows.check.pictures import PictureCounts
from segprop.workflows.measuring import IDENTITY
from segprop.workflows.outputs import OUTPUTS
from segprop.workflows.runner.receipts import Receipt

RESULTS, COCO, OBJECTS, YOLO_DATA = "results.csv", "coco.json", "objects.csv", f"yolo/{yolo.DATA}"
CHECK = "check.html"


@dataclass(frozen=True)
class Export:
    encode: Callable[[Path, Sequence[Receipt]], bytes | Iterable[bytes]]
    """One that may be large comes in pieces."""
    flag: str = ""
    names_classes: bool = False
    parts: tuple[str, ...] = ()
    """The kinds of output that it needs of every photo."""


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
    totals = {column for each in receipts for column in each.report.get("totals", ())}
    return encode_csv(
        [
            "id",
            "status",
            "mask",
            "converged",
            "message",
            "find",
            "doubt",
            "scorer",
            *sorted(totals, key=_by_class),
        ],
        rows,
    )


def _by_class(column: str) -> tuple[bool, str, int]:
    quantity, _, class_id = column.rpartition("_") if "_" in column else (column, "", "0")
    return column.startswith(("share", "mean")), quantity, int(class_id)


def _objects(out: Path, receipts: Sequence[Receipt]) -> Iterator[bytes]:
    return join_csv(IDENTITY, [part for each in receipts if (part := file_in(out, "measurements", each))])


def _check(out: Path, receipts: Sequence[Receipt]) -> bytes:
    from segprop.workflows.check.page import render_check  # slow to import

    pictures = [
        PictureCounts.read(each.id, each.report, table, file_in(out, "preview", each))
        for each in receipts
        if not each.error and (table := file_in(out, "measurements", each))
    ]
    names = {class_id: name for _, own in _namings(receipts) for class_id, name in own.items()}
    return render_check(pictures, [each.id for each in receipts if each.error], names)


def file_in(out: Path, kind: str, receipt: Receipt) -> Path | None:
    """The receipt's output of this kind, if it is still there."""
    paths = (out / name for name in receipt.files if name.startswith(f"{OUTPUTS[kind].folder}/"))
    return next(filter(Path.is_file, paths), None)


def _coco(out: Path, receipts: Sequence[Receipt]) -> bytes | Iterable[bytes]:
    flat = _flat(out, receipts)
    if any(file_in(out, "shapes", each) for each in flat):
        return _instances(out, receipts, polygons=False)
    return encode_instances((_by_classes(out, each) for each in flat), (), agree_on_names(_namings(flat)))


def _instances(out: Path, receipts: Sequence[Receipt], polygons: bool = True) -> Iterator[bytes]:
    """A photo in which no objects were sought is left out, since to list it would say that it has none."""
    flat = _flat(out, receipts)
    listed = [(each, part) for each in flat if (part := file_in(out, "shapes", each))]
    if left_out := len(flat) - len(listed):
        message = f"the COCO file leaves out {left_out:,} photo(s) that had neither boxes nor --objects"
        warnings.warn(message, stacklevel=2)
    photos = [
        Annotated(each.report["photo"], each.report["shape"], read_shapes(part)) for each, part in listed
    ]
    return encode_instances(photos, *_object_classes([each for each, _ in listed]), polygons)


def _yolo_data(out: Path, receipts: Sequence[Receipt]) -> bytes:
    labelled = [each for each in receipts if file_in(out, "yolo_labels", each)]
    return yolo.encode_data(*_object_classes(labelled))


def _object_classes(receipts: Sequence[Receipt]) -> tuple[set[int], dict[int, str]]:
    ids = {class_id for each in receipts for class_id in each.report["object_ids"]}
    return ids, agree_on_names(_namings(receipts))


def _flat(out: Path, receipts: Sequence[Receipt]) -> list[Receipt]:
    return [each for each in receipts if each.report.get("flat") and _has_mask(out, each)]


def _by_classes(out: Path, receipt: Receipt) -> Annotated:
    """At the size of the photo's file, which `--size` may have left."""
    labels = read_labels(out / receipt.report["mask"])
    if (shape := tuple(receipt.report["shape"])) != labels.shape:
        labels = resize_labels(labels, shape)
    return Annotated.by_class(receipt.report["photo"], labels, receipt.report.get("ids", [0]))


def _has_mask(out: Path, receipt: Receipt) -> bool:
    return (out / receipt.report["mask"]).is_file()


def _namings(receipts: Sequence[Receipt]) -> Iterator[Naming]:
    for report in (each.report for each in receipts if each.report.get("names")):
        namer = report.get("model") or legend_path(Path(report["scribbles"]))
        yield Path(namer), dict(report["names"])


EXPORTS = {
    RESULTS: Export(_results),
    COCO: Export(_coco, "coco", names_classes=True),
    OBJECTS: Export(_objects),
    CHECK: Export(_check),
    "coco-polygons.json": Export(_instances, "coco_polygons", names_classes=True, parts=("shapes",)),
    YOLO_DATA: Export(_yolo_data, "yolo", names_classes=True, parts=("yolo_image", "yolo_labels")),
}
