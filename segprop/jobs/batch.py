"""Segment a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segprop.errors import InputError
from segprop.files.atomic import write_files
from segprop.files.classes import read_legend
from segprop.files.coco import encode_coco
from segprop.files.folders import Case, list_photos, list_pictures, pair_by_name
from segprop.files.masks import read_labels
from segprop.files.tables import encode_csv
from segprop.jobs.inputs import Sources
from segprop.jobs.parallel import Outcome
from segprop.jobs.receipts import Made, once, prepare
from segprop.jobs.request import Request, Unsuffixed
from segprop.jobs.segment import segment_photo
from segprop.jobs.settings import Settings


@dataclass(frozen=True)
class Batch:
    out: Path
    settings: Settings
    pictures: tuple[str, ...] = ()
    """Kinds of output besides the mask, each of which gets a folder."""
    cutout_class: int | None = None

    def start(self, images: Path, scribbles: Path) -> list[Case]:
        cases = pair_by_name({"photo": list_photos(images), "scribbles": list_pictures(scribbles)})
        if images.samefile(scribbles):
            raise InputError(f"{scribbles}: photos and strokes pair by name; keep them in two folders")
        prepare(self.out, [f"{kind}s" for kind in ("mask", *self.pictures)], [images, scribbles])
        return cases

    def __call__(self, case: Case) -> Outcome:
        choices = self.settings, self.pictures, self.cutout_class, read_legend(case["scribbles"])
        return once(case, self.out, choices, lambda: self._segment(case))

    def finish(self, outcomes: Sequence[Outcome], coco: bool) -> None:
        rows = (
            {"id": each.id, "status": "failed" if each.error else "done", "message": each.error} | each.report
            for each in outcomes
        )
        columns = ["id", "status", "mask", "converged", "message"]
        write_files({self.out / "results.csv": encode_csv(columns, rows)})
        if coco:
            flat = [each.report for each in outcomes if each.report.get("flat")]
            masks = ((report["photo"], read_labels(self.out / report["mask"])) for report in flat)
            names = {class_id: name for report in flat for class_id, name in report["names"]}
            write_files({self.out / "coco.json": encode_coco(masks, names)})

    def _segment(self, case: Case) -> Made:
        targets = {kind: Unsuffixed(self.out / f"{kind}s", case.id) for kind in ("mask", *self.pictures)}
        sources = Sources(case["photo"], case["scribbles"])
        done = segment_photo(sources, self.settings, Request(targets, self.cutout_class))
        outputs = done.outputs
        return done.files(), {
            "mask": done.paths["mask"].relative_to(self.out).as_posix(),
            "converged": outputs.result.converged,
            "message": outputs.scribbles.describe(),
            "photo": outputs.photo_name,
            "flat": len(outputs.photo.shape) == 2,
            "names": list(outputs.scribbles.names.items()),
        }
