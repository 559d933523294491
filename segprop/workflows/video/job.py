"""Track one clip into a folder. A frame is done again only if what its mask depends on has changed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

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
from segprop.workflows.exports import CHECK, COCO, OBJECTS
from segprop.workflows.instances import object_classes
from segprop.workflows.measuring import Counting
from segprop.workflows.outputs import OUTPUTS, Cutting, Outputs
from segprop.workflows.request import Request, in_folders
from segprop.workflows.runner.folder import WITHDRAWN, OutputFolder
from segprop.workflows.runner.key import describe_settings, make_key
from segprop.workflows.runner.receipts import RECEIPTS, Outcome, Receipt, read_receipt, receipt_path, reuse
from segprop.workflows.runner.run import Runner
from segprop.workflows.video.checkpoints import Checkpoints
from segprop.workflows.video.linked import CTC, FOLDERS, MOT, NUMBERS, OVERLAYS, SERIES, LinkedSummaries
from segprop.workflows.video.summaries import TABLE, VIDEO, Summaries, video_writer

if TYPE_CHECKING:
    from segprop.workflows.video.finding import Finding

FLAT_ONLY = {VIDEO: "video", COCO: "coco", MOT: "mot"}  # with the flag that asks for each
STRETCH = 16  # frames that are done at a time on the way back, since a video is quick only forwards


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
    counting: Counting = field(default_factory=Counting)
    first: int = 0
    """The frame to begin with. It changes no result."""
    on_frame: Callable[[int, Outcome], None] = lambda *_: None
    """Told of each frame whose mask is in `out`."""

    def run(self, runner: Runner) -> tuple[list[Outcome], list[str]]:
        """Returns each frame's outcome, and the names of the files and folders about the whole clip."""
        clip, inputs = self.clip, [*dict.fromkeys(self.clip.files), *self.marks.files]
        cases = [Case(name, {"photo": [path]}) for name, path in zip(clip.ids, clip.files, strict=True)]
        folders = [OUTPUTS[kind].folder for kind in self._kinds]
        folder = OutputFolder(self.out, "track", {path.parent for path in inputs}, runner.say)
        self._check(self._tables(folder), inputs)
        later = [name for name in self._tables(folder) if name in FOLDERS]
        with folder.opened([*folders, *later], [name for name in self._tables(folder) if name not in later]):
            folder.keep_only(cases)
            tables = self._tables(folder)
            folder.drop_tables({name for name in folder.tables if _top_of(name) not in tables})

            outcomes, finding = self._follow(cases, folders, folder, runner)
            masks = [self._paths(index)["mask"] for index in range(len(cases))]
            doubts = [each.report["doubt"] for each in outcomes]
            key = "".join(each.key for each in outcomes)
            summaries = Summaries(self.out, clip, self.marks, masks, doubts, key, runner.bar)
            if finding:
                linked = finding.link(isinstance(self.tracker, Tracker), runner.bar)
                summaries = LinkedSummaries(**vars(summaries), linked=linked, counting=self.counting)
            for name in tables:
                folder.write_tables(summaries.files(name))
            folder.drop_tables({name for name, own in folder.tables.items() if own == WITHDRAWN})
            if self.videos:
                from segprop.workflows.video.cutouts import write_cutout_videos  # slow to import

                write_cutout_videos(self.videos, clip, self.marks, masks, self.cutout_ids, runner)
        return outcomes, tables

    @cached_property
    def tracker(self) -> Tracker | LearntTracker:
        return choose_tracker(self.clip, self.marks, self._options)

    @cached_property
    def has_objects(self) -> bool:
        return bool(self.counting.class_ids) or self.marks.has_objects

    @cached_property
    def _options(self) -> Options:
        """To count a class is to ask for all things of its kind. SAM follows only those that are marked."""
        options = self.options
        if options.find != "auto" or options.model or options.wants_sam or not self.counting.class_ids:
            return options
        if 0 in self.marks.classes.ids:
            raise InputError(
                "--objects learns a model, which has no id 0; number the ids from 1, or give --find marked"
            )
        return replace(options, find="all")

    @property
    def _kinds(self) -> list[str]:
        """The outputs of a frame on its own. With objects, its overlay waits for their numbers."""
        return ["mask", *(kind for kind in self.extras if not (kind == "overlay" and self.has_objects))]

    @cached_property
    def cutout_ids(self) -> tuple[int, ...]:
        """The same for all frames: by default the one that `segment` would cut out of a marked frame."""
        if self.cutting.class_ids:
            return self.cutting.class_ids
        index, options = self.marks.fullest(), replace(self.options, find="marked")
        return (solve(PreparedImage(self.clip.photo(index)), self.marks.on(index), options).subject,)

    def _tables(self, folder: OutputFolder) -> list[str]:
        """One that an earlier run wrote is kept up to date."""
        names, asked = [*filter(None, [self.clip.masks_name])], {*self.exports, *map(_top_of, folder.tables)}
        optional = [TABLE, COCO, VIDEO]
        if self.has_objects:
            names += [NUMBERS, *[SERIES] * len(names), OBJECTS, CHECK]
            optional += [MOT, CTC, OVERLAYS]
            asked |= {OUTPUTS[kind].folder for kind in self.extras}
        is_flat = len(self.clip.sample.shape) == 2
        return names + [name for name in optional if name in asked and (is_flat or name not in FLAT_ONLY)]

    def _check(self, tables: list[str], inputs: list[Path]) -> None:
        self._paths(0)
        Request(cutting=self.cutting, counting=self.counting).check_classes(self.marks.classes.ids)
        for name in () if self.has_objects else {MOT, CTC} & set(self.exports):
            raise InputError(
                f"--{Path(name).stem} writes objects; give boxes, or name their class with --objects ID"
            )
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
        targets = [self.out / name for name in tables if name not in FOLDERS] + list(self.videos.values())
        check_outputs(targets, [*inputs, *self.marks.classes.files])
        self.tracker  # noqa: B018 - so that what it refuses leaves earlier results alone

    @cached_property
    def _key(self) -> str:
        """Of all that the frames share."""
        choices = self.clip.decoder, self.marks.describe(), type(self.tracker).__name__
        settings = describe_settings(self._options, *choices)
        return make_key(settings, filter(Path.exists, dict.fromkeys(self.clip.files)))

    @cached_property
    def _cutting(self) -> Cutting | None:
        """It changes no mask, so it is in the receipts and not in the keys."""
        return replace(self.cutting, class_ids=self.cutout_ids) if "cutout" in self.extras else None

    def _is_cut_alike(self, outcome: Outcome) -> bool:
        return not self._cutting or outcome.report["cutting"] == repr(self._cutting)

    def _follow(
        self, cases: list[Case], folders: list[str], folder: OutputFolder, runner: Runner
    ) -> "tuple[list[Outcome], Finding | None]":
        """The checkpoints stay, for a run that follows a stop or a correction."""
        checkpoints = Checkpoints(self.out / RECEIPTS / "checkpoints", self._key)
        finding = self._finding(checkpoints) if self.has_objects else None
        done: dict[str, Outcome] = {}
        try:
            with runner.bar("Tracking", "frame") as progress:
                for frame in _outwards(self.tracker.follow(checkpoints), self.first):
                    case = cases[frame.index]
                    if finding:
                        finding.add(frame, before_change=folder.withdraw_tables)
                    key = key_of(self._key, frame.key, self.has_objects)
                    kept = reuse(self.out, case.id, key, folders)
                    if not (kept and self._is_cut_alike(kept)):
                        kept = self._keep(folder, case, frame, key)
                    done[case.id] = kept
                    self.on_frame(frame.index, kept)
                    progress(len(done), len(cases))
        except InputError:
            folder.retire(lambda receipt: receipt.id not in done)  # they would pass for this run's
            raise
        found = set(finding.names.values() if finding else ())
        checkpoints.keep_only(lambda name: name in found or self.tracker.needs(name))
        return [done[case.id] for case in cases], finding

    def _finding(self, checkpoints: Checkpoints) -> "Finding":
        from segprop.workflows.video.finding import Finding  # slow to import

        counting = self.counting
        if isinstance(self.tracker, LearntTracker):  # it follows no box, but finds all that are like it
            boxed = (object_classes(self.marks.on(index), counting) for index in self.marks)
            counting = replace(counting, class_ids=tuple(sorted(set(counting.class_ids).union(*boxed))))
        return Finding(self.clip, self.marks, counting, checkpoints)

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
        targets = in_folders(self.out, self._kinds, self.clip.ids[index])
        return Request(targets).paths(self.clip.sample, self.marks.classes)


def _outwards(frames: Iterator[Tracked], first: int) -> Iterator[Tracked]:
    """That frame, then those before it from the nearest, and then those after it."""
    waiting = list(islice(frames, first + 1))
    yield waiting.pop()
    while waiting:
        for place in range(min(STRETCH, len(waiting)), 0, -1):
            yield waiting.pop(-place)
    yield from frames


def _top_of(name: str) -> str:
    """The file itself, or the folder that it lies in."""
    return name.partition("/")[0]
