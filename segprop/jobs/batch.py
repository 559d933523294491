"""Segment a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segprop.errors import InputError, blaming
from segprop.files.atomic import write_files
from segprop.files.folders import Case, list_pictures, pair_by_name
from segprop.files.masks import natural_suffix
from segprop.files.tables import encode_csv
from segprop.jobs.outputs import Outputs
from segprop.jobs.parallel import Outcome
from segprop.jobs.receipts import Made, once, prepare
from segprop.jobs.settings import Settings


@dataclass(frozen=True)
class Batch:
    out: Path
    settings: Settings
    overlays: bool = False

    def start(self, images: Path, scribbles: Path) -> list[Case]:
        if not (photos := list_pictures(images)):
            raise InputError(f"{images}: it holds no pictures; give the folder that the photos lie in")
        cases = pair_by_name({"photo": photos, "scribbles": list_pictures(scribbles)})
        if images.samefile(scribbles):
            raise InputError(f"{scribbles}: photos and strokes pair by name; keep them in two folders")
        prepare(self.out, ["masks", *["overlays"] * self.overlays], [images, scribbles])
        return cases

    def __call__(self, case: Case) -> Outcome:
        return once(case, self.out, (self.settings, self.overlays), lambda: self._segment(case))

    def finish(self, outcomes: Sequence[Outcome]) -> None:
        rows = (
            {"id": each.id, "status": "failed" if each.error else "done", "message": each.error} | each.report
            for each in outcomes
        )
        columns = ["id", "status", "mask", "converged", "message"]
        write_files({self.out / "results.csv": encode_csv(columns, rows)})

    def _segment(self, case: Case) -> Made:
        settings, image = self.settings, case["photo"]
        photo, scribbles = settings.resize(image, *settings.read(image, case["scribbles"]))
        with blaming(image):
            result = settings.segmenter(photo).segment(scribbles.marks, exact=settings.exact)
        mask = f"masks/{case.id}{natural_suffix(max(scribbles.ids), len(photo.shape))}"
        paths = {"mask": self.out / mask}
        if self.overlays:
            paths["overlay"] = self.out / f"overlays/{case.id}{natural_suffix(0, len(photo.shape))}"
        report = {"mask": mask, "converged": result.converged, "message": scribbles.describe()}
        return Outputs(photo, scribbles, result).encode(paths), report
