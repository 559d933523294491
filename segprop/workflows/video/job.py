"""Track one clip into a folder. A frame is done again only if what its mask depends on has changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from segprop.core.errors import InputError, blaming
from segprop.io.atomic import check_outputs
from segprop.io.codings import values_in
from segprop.io.folders import Case
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.io.writer import digest
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.solve import solve
from segprop.segmentation.tracking.choice import choose_tracker
from segprop.segmentation.tracking.learnt import LearntTracker
from segprop.segmentation.tracking.tracked import Tracked, key_of
from segprop.segmentation.tracking.tracker import Tracker
from segprop.workflows.exports import COCO
from segprop.workflows.outputs import OUTPUTS, Cutting, Outputs
from segprop.workflows.request import Request, in_folders
from segprop.workflows.runner.folder import OutputFolder
from segprop.workflows.runner.key import describe_settings, make_key
from segprop.workflows.runner.receipts import RECEIPTS, Outcome, Receipt, read_receipt, receipt_path, reuse
from segprop.workflows.runner.run import Runner
from segprop.workflows.video.checkpoints import Checkpoints
from segprop.workflows.video.summaries import TABLE, VIDEO, Summaries, video_writer

FLAT_ONLY = {VIDEO: "video", COCO: "coco"}  # with the flag that asks for each


@dataclass(frozen=True)
class Track:
    clip: Clip
    marks: ClipMarks
    out: Path
    options: Options
    extras: tuple[str, ...] = ()
    """Kinds of output besides the mask, each of which gets a folder."""
    exports: tuple[str, ...] = ()
    """Files about the whole clip."""
    cutting: Cutting = field(default_factory=Cutting)
    videos: Mapping[str, Path] = field(default_factory=dict)
    """Of the cutouts, by kind: "alpha" or "matte"."""

    def run(self, runner: Runner) -> tuple[list[Outcome], list[str]]:
        """Returns each frame's outcome, and the names of the files about the whole clip."""
        clip, inputs = self.clip, [*dict.fromkeys(self.clip.files), *self.marks.files]
        cases = [Case(name, {"photo": [path]}) for name, path in zip(clip.ids, clip.files, strict=True)]
        folders = [OUTPUTS[kind].folder for kind in ("mask", *self.extras)]
        folder = OutputFolder(self.out, "track", {path.parent for path in inputs}, runner.say)
        self._check(self._tables(folder), inputs)
        with folder.opened(folders, self._tables(folder)):
            folder.keep_only(cases)
            tables = self._tables(folder)
            folder.drop_tables([name for name in folder.tables if name not in tables])

            outcomes = self._follow(cases, folders, folder, runner)
            masks = [self._paths(index)["mask"] for index in range(len(cases))]
            doubts = [each.report["doubt"] for each in outcomes]
            key = "".join(each.key for each in outcomes)
            summaries = Summaries(self.out, clip, self.marks, masks, doubts, key)
            for name in tables:
                folder.write_table(name, summaries.encode(name))
            if self.videos:
                from segprop.workflows.video.cutouts import write_cutout_videos  # slow to import

                write_cutout_videos(self.videos, clip, self.marks, masks, self.cutout_ids, runner)
        return outcomes, tables

    @cached_property
    def tracker(self) -> Tracker | LearntTracker:
        return choose_tracker(self.clip, self.marks, self.options)

    @cached_property
    def cutout_ids(self) -> tuple[int, ...]:
        """The same for all frames: by default the one that `segment` would cut out of a marked frame."""
        if self.cutting.class_ids:
            return self.cutting.class_ids
        index, options = self.marks.fullest(), replace(self.options, find="marked")
        return (solve(PreparedImage(self.clip.photo(index)), self.marks.on(index), options).subject,)

    def _tables(self, folder: OutputFolder) -> list[str]:
        """One that an earlier run wrote is kept up to date."""
        possible = (TABLE, *FLAT_ONLY) if len(self.clip.sample.shape) == 2 else (TABLE,)
        wanted = [name for name in possible if name in self.exports or name in folder.tables]
        return [*filter(None, [self.clip.masks_name]), *wanted]

    def _check(self, tables: list[str], inputs: list[Path]) -> None:
        self._paths(0)
        Request(cutting=self.cutting).check_classes(self.marks.classes.ids)
        for name in set(self.exports) - set(tables):
            raise InputError(
                f"{self.clip.path}: --{FLAT_ONLY[name]} is for flat frames, not stacks; leave it out"
            )
        if VIDEO in tables:
            video_writer(self.clip, "overlay", self.out / VIDEO)
        for kind, path in self.videos.items():
            video_writer(self.clip, kind, path)
        if self.clip.masks_name and self.out.resolve() in {
            each.parent.resolve() for each in self.marks.files
        }:
            raise InputError(
                f"{self.out}: {self.clip.masks_name} would lie among the strokes; choose another with -o"
            )
        targets = [self.out / name for name in tables] + list(self.videos.values())
        check_outputs(targets, [*inputs, *self.marks.classes.files])
        self.tracker  # noqa: B018 - so that what it refuses leaves earlier results alone

    @cached_property
    def _key(self) -> str:
        """Of all that the frames share."""
        choices = self.clip.decoder, self.marks.describe(), type(self.tracker).__name__
        settings = describe_settings(self.options, *choices)
        return make_key(settings, filter(Path.is_file, dict.fromkeys(self.clip.files)))

    @cached_property
    def _cutting(self) -> Cutting | None:
        """It changes no mask, so it is in the receipts and not in the keys."""
        return replace(self.cutting, class_ids=self.cutout_ids) if "cutout" in self.extras else None

    def _is_cut_alike(self, outcome: Outcome) -> bool:
        return not self._cutting or outcome.report["cutting"] == repr(self._cutting)

    def _follow(
        self, cases: list[Case], folders: list[str], folder: OutputFolder, runner: Runner
    ) -> list[Outcome]:
        """The checkpoints stay, for a run that follows a stop or a correction."""
        checkpoints = Checkpoints(self.out / RECEIPTS / "checkpoints", self._key)
        done: dict[str, Outcome] = {}
        try:
            with runner.bar("Tracking", "frame") as progress:
                for case, frame in zip(cases, self.tracker.follow(checkpoints), strict=True):
                    kept = reuse(self.out, case.id, key := key_of(self._key, frame.key), folders)
                    if not (kept and self._is_cut_alike(kept)):
                        kept = self._keep(folder, case, frame, key)
                    done[case.id] = kept
                    progress(len(done), len(cases))
        except InputError:
            folder.retire(lambda receipt: receipt.id not in done)  # they would pass for this run's
            raise
        checkpoints.keep_only(self.tracker.needs)
        return list(done.values())

    def _keep(self, folder: OutputFolder, case: Case, frame: Tracked, key: str) -> Outcome:
        with blaming(self.clip.describe(frame.index)):
            result = frame.result()
        files = Outputs(result, self._cutting or Cutting()).files(self._paths(frame.index))
        report = {
            "doubt": float(result.doubt),
            "converged": result.converged,
            "shown": [result.annotations.ids[number - 1] for number in values_in(result.numbers) if number],
            "cutting": repr(self._cutting),
        }
        if old := self._receipt_for(case, files):  # it came out the same, so its files stay
            replace(old, key=key, report=report).write(self.out)
            return Outcome(case.id, report, key=key)
        outcome = folder.keep(case, Outcome(case.id, report, key=key, files=files))
        if outcome.error:
            raise OSError(outcome.error)
        return outcome

    def _receipt_for(self, case: Case, files: Mapping[Path, bytes]) -> Receipt | None:
        """If an earlier run wrote these very files from this source."""
        old = read_receipt(receipt_path(self.out, case.id))
        if not old or Path(old.source or "").name != case.first.name:
            return None
        digests = {path.relative_to(self.out).as_posix(): digest(own) for path, own in files.items()}
        return old if old.files == digests == old.intact(self.out) else None

    def _paths(self, index: int) -> dict[str, Path]:
        targets = in_folders(self.out, ("mask", *self.extras), self.clip.ids[index])
        return Request(targets).paths(self.clip.sample, self.marks.classes)
