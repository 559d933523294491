"""Export the folder: `segprop batch` on what is saved, in the background."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from threading import Thread
from typing import Any

from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.photo import counting_of
from segprop.apps.paint.reviewed import ReviewedMasks
from segprop.apps.paint.status import StatusIndex
from segprop.apps.paint.store import DONE
from segprop.core.errors import InputError, one_line
from segprop.io.atomic import write_files
from segprop.io.classes import FOLDER_LEGEND
from segprop.segmentation.options import Options
from segprop.workflows.batch import Batch
from segprop.workflows.exports import COCO, YOLO_DATA
from segprop.workflows.runner.run import Runner

FORMATS = {"masks": (), "coco": (COCO,), "yolo": (YOLO_DATA,)}
REVIEWED, STAGED = "reviewed", ".marks"


class FolderExport:
    def __init__(self, photos: PhotoFolder, statuses: StatusIndex) -> None:
        self._photos, self._statuses = photos, statuses
        self.progress: dict[str, Any] = {}

    def start(self, form: str) -> None:
        if form not in FORMATS or not self._photos.source.is_dir():
            raise InputError("a folder can be exported as masks, COCO or YOLO")
        if self.progress.get("running"):
            raise InputError("an export is under way; wait for it")
        review = self._photos.review
        out = self._photos.exports / (REVIEWED if review and form == "masks" else form)
        if review and review.folder.resolve().is_relative_to(out):
            raise InputError(f"the export would replace the masks in {review.folder}; review a copy of them")
        self.progress = {"running": True, "out": str(out), "done": 0, "total": 0, "left": 0, "problems": []}
        Thread(target=self._run, args=[form, out], daemon=True).start()

    def _run(self, form: str, out: Path) -> None:
        try:
            if self._photos.review:
                self._export_review(form, out)
            else:
                self._export(form, out, self._photos.folder)
        except Exception as error:
            self.progress["problems"].insert(0, one_line(error))
        self.progress["running"] = False

    def _export_review(self, form: str, out: Path) -> None:
        """Every mask, seen or not, but those that are declined or damaged."""
        photos, progress, found = self._photos, self.progress, self._statuses.look(wait=True, thorough=True)
        assert photos.review
        staged, kept = photos.exports / STAGED, set()
        masks = ReviewedMasks(
            photos, photos.review, photos.class_list.read(), staged if FORMATS[form] else out
        )
        write = masks.stage if FORMATS[form] else masks.export
        progress |= {"review": True, "total": len(photos.entries())}
        shutil.rmtree(staged, ignore_errors=True)
        for entry in photos.entries():
            try:
                if write(entry, entry in found and found[entry].state in DONE):
                    kept.add(entry.stem)
                    progress["done"] += 1
                else:
                    progress |= {"total": progress["total"] - 1, "left": progress["left"] + 1}
            except (InputError, OSError) as error:
                progress["problems"].append(one_line(error))
        if FORMATS[form]:
            self._export(form, out, staged, kept)
            shutil.rmtree(staged, ignore_errors=True)

    def _export(self, form: str, out: Path, marks: Path, wanted: set[str] | None = None) -> None:
        """Just the photos that are done, or whose fault must be told. Earlier results of others leave."""
        photos, progress, found = self._photos, self.progress, self._statuses.look(wait=True, thorough=True)
        if wanted is None:
            wanted = {entry.stem for entry, own in found.items() if own.state in (*DONE, "faulty")}
        rest = any(own.needs_background for own in found.values())
        photos.class_list.include((), with_background=rest)
        legend = photos.class_list.change()  # the first classes too must be where `batch` finds them
        if marks != photos.folder:
            write_files({marks / FOLDER_LEGEND: legend.encode()})
        options, exports, counting = Options.of(legend.choices), FORMATS[form], counting_of(legend)
        batch = Batch(photos.source, marks, out, options, exports=exports, counting=counting)
        runner = Runner(
            bar=lambda *_: nullcontext(lambda done, total: progress.update(done=done, total=total))
        )
        outcomes = batch.run(runner, only=wanted)
        problems = [each.error for each in outcomes if each.error]
        left = len(photos.entries()) - len(outcomes)
        progress |= {"done": len(outcomes) - len(problems), "left": left - len(progress["problems"])}
        progress |= {
            "total": len(photos.entries()) - progress["left"],
            "problems": progress["problems"] + problems,
        }
