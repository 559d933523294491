"""Segment a folder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from segprop.core.annotations import OBJECT
from segprop.core.errors import InputError
from segprop.io.atomic import check_outputs, fitting_name
from segprop.io.classes import FOLDER_LEGEND, read_legend
from segprop.io.extras import digest_extras
from segprop.io.folders import Case, fold_name, list_photos, list_pictures, pair_by_name
from segprop.io.shapes.pairing import pair_with_marks
from segprop.io.writer import Say
from segprop.segmentation.options import Options
from segprop.workflows.check.measures import doubt_of_count, sharpness
from segprop.workflows.exports import CHECK, EXPORTS, OBJECTS, RESULTS, check_names, file_in
from segprop.workflows.inputs import Sources
from segprop.workflows.like_pictures import Vote, describe_vote, settle_finds
from segprop.workflows.measuring import Counting, class_totals
from segprop.workflows.outputs import OUTPUTS, Cutting
from segprop.workflows.request import OF_OBJECTS, Request, in_folders, refuse_without_objects
from segprop.workflows.runner.folder import OutputFolder
from segprop.workflows.runner.key import describe_settings
from segprop.workflows.runner.receipts import Made, Outcome, Receipt, reuse_or_make
from segprop.workflows.runner.run import Runner
from segprop.workflows.segment import segment_photo


@dataclass(frozen=True)
class Batch:
    images: Path
    scribbles: Path | None
    out: Path
    options: Options
    masks: Path | None = None
    extras: tuple[str, ...] = ()
    """Kinds of output besides the mask, each of which gets a folder."""
    exports: tuple[str, ...] = ()
    """Files about the whole folder, besides results.csv."""
    cutting: Cutting = field(default_factory=Cutting)
    counting: Counting = field(default_factory=Counting)
    names: dict[int, str] = field(default_factory=dict)
    """The user's, which overrule those of the files."""

    def run(self, runner: Runner, only: Collection[str] | None = None) -> list[Outcome]:
        """`only` are the folded names of the photos to run. The results of all others are then set aside."""
        cases, sources = self._pair(runner.say), filter(None, (self.images, self.scribbles))
        if only is not None:
            cases = [case for case in cases if case.has_photo and fold_name(case.id) in only]
        folder = OutputFolder(self.out, "batch", sources, runner.say, self.masks)
        kinds = [*self._kinds, *self._with_objects * self._check(cases, folder, adds=only is None)]
        settings = describe_settings(self.options, self.counting, self.cutting, self.names)
        with folder.opened({OUTPUTS[kind].folder for kind in kinds}, self._tables(folder)):
            if only is None:
                cases = folder.add(cases)
            else:
                folder.keep_only(cases)
            outcomes = runner.run_cases(partial(self._work, settings, {}), cases, folder)
            if self.options.find == "auto":
                outcomes = self._agree(settings, cases, outcomes, folder, runner)
            receipts = folder.receipts()
            measured = any(file_in(self.out, "measurements", each) for each in receipts)
            for name in self._tables(folder, measured):
                folder.write_table(name, EXPORTS[name].encode(self.out, receipts))
        self._check_counted(receipts)
        return outcomes

    @property
    def _kinds(self) -> list[str]:
        """Those that every photo gets."""
        return ["mask", *self.extras, *(kind for name in self.exports for kind in EXPORTS[name].parts)]

    @property
    def _with_objects(self) -> tuple[str, ...]:
        """Those that a photo with objects gets."""
        return *OF_OBJECTS, "shapes", *["preview"] * bool(self.counting.class_ids)

    @property
    def _expected(self) -> tuple[int, ...]:
        """The counted classes that a mask may lack. One with other values than 1 may number its objects."""
        are_ids = self.options.mask_holds == "ids"
        return tuple(each for each in self.counting.class_ids if self.masks and (are_ids or each != OBJECT))

    def _tables(self, folder: OutputFolder, measured: bool = False) -> list[str]:
        """One that an earlier run wrote is kept up to date."""
        wanted = (RESULTS, *self.exports, *[OBJECTS] * bool(measured or self.counting.class_ids))
        wanted += (CHECK,) if self.counting.class_ids else ()
        return [name for name in EXPORTS if name in wanted or name in folder.tables]

    def _pair(self, say: Say) -> list[Case]:
        known = self.options.known
        if self.scribbles is None:
            cases = pair_by_name({"photo": list_photos(self.images)})
        else:
            cases = pair_with_marks(self.images, self.scribbles, self.names, known and known.naming, say)
        if known or self.masks:  # a photo then needs no strokes
            cases = [replace(case, files=_without_empty_roles(case)) for case in cases]
        return _with_masks(cases, self.masks) if self.masks else cases

    def _check(self, cases: Sequence[Case], folder: OutputFolder, adds: bool) -> bool:
        """Refuse what can be before any work. Returns whether any photo may have objects."""
        annotated = {case.annotation.path: case.annotation.names for case in cases if case.annotation}
        check_outputs([self.out / name for name in self._tables(folder)], filter(Path.is_file, annotated))
        if not (
            has_objects := bool(annotated or self.counting.class_ids or self.counting.unparted or self.masks)
        ):
            refuse_without_objects(self._kinds)
        if any(EXPORTS[name].names_classes for name in self._tables(folder)):
            namings = [known.naming] if (known := self.options.known) else []
            namings += list(annotated.items())[:1]  # all have one list
            check_names(cases, folder.receipts() if adds else [], namings)
        return has_objects

    def _check_counted(self, receipts: Sequence[Receipt]) -> None:
        """One mask may lack a class, but a class that all of them lack was mistyped."""
        for class_id in sorted(set(self._expected) - {OBJECT}) if receipts else ():
            if not any(each.report["totals"].get(f"share_{class_id}") for each in receipts):
                raise InputError(f"{self.masks}: no mask has the id {class_id}; give --objects one of theirs")

    def _agree(
        self, settings: str, cases: list[Case], outcomes: list[Outcome], folder: OutputFolder, runner: Runner
    ) -> list[Outcome]:
        """Do again the pictures for which `auto` chose otherwise than for those like them."""
        votes = {each.id: vote for each in folder.receipts() if (vote := each.report.get("vote"))}
        settled = settle_finds(votes)
        finds = {
            each.id: (find, votes[each.id])
            for each in outcomes
            if (find := settled.get(each.id)) and find != each.report["find"]
        }
        if not finds:
            return outcomes
        runner.say(f"doing {len(finds):,} again, with the --find that suits the pictures like them")
        folder.expire(finds)
        outvoted = [case for case in cases if case.id in finds]
        redone = {
            each.id: each for each in runner.run_cases(partial(self._work, settings, finds), outvoted, folder)
        }
        return [redone.get(each.id, each) for each in outcomes]

    def _work(self, settings: str, finds: dict[str, tuple[str, Vote]], case: Case) -> Outcome:
        strokes = _strokes_of(case)
        marks = case.annotation or (strokes and (read_legend(strokes), digest_extras(strokes)))
        folders = [OUTPUTS[kind].folder for kind in self._kinds]
        make = partial(self._segment, case, *finds.get(case.id, (self.options.find, None)))
        return reuse_or_make(case, self.out, settings + repr(marks), make, folders)

    def _segment(self, case: Case, find: str, vote: Vote | None) -> Made:
        """A picture that is done again keeps its `vote`."""
        strokes, mask = _strokes_of(case), case["mask"] if "mask" in case.files else None
        sources = Sources(
            case["photo"], case.annotation or strokes, (), mask, self.names, expected=self._expected
        )
        wanted, with_objects = (
            in_folders(self.out, kinds, case.id) for kinds in (self._kinds, self._with_objects)
        )
        for own in (wanted, with_objects):
            if "shapes" in own:  # only its receipt need find it
                own["shapes"] = own["shapes"].with_name(fitting_name(case.id, ".jsonl"))
        done = segment_photo(
            sources,
            replace(
                self.options, find=find, saved=(*self.options.saved, *["find"] * (find != self.options.find))
            ),
            Request(wanted, self.cutting, self.counting, with_objects),
        )
        outputs, result = done.outputs, done.outputs.result
        # What the painting page has shown the user stands.
        is_painted = strokes and (strokes.parent / FOLDER_LEGEND).is_file()
        compact = set(self.counting.class_ids) - set(self.counting.skeletons)
        return done.files(), {
            "mask": done.paths["mask"].relative_to(self.out).as_posix(),
            "corrects": mask and str(mask.resolve()),
            "converged": result.converged,
            "message": done.description,
            "find": result.find,
            "scorer": result.scorer,
            "odds": result.odds,
            "vote": None if is_painted else vote or describe_vote(result),
            "doubt": doubt_of_count(
                result.doubt, (each for each in outputs.found if each.class_id in compact)
            ),
            "sharpness": sharpness(result.image) if self.counting.class_ids else None,
            "ids": result.annotations.ids,
            "photo": outputs.photo_name,
            "scribbles": str(strokes or ""),
            "model": str(self.options.known.source) if self.options.known else "",
            "flat": len(result.image.shape) == 2,
            "totals": outputs.counts
            | class_totals(result.numbers, result.annotations.ids, result.image, outputs.found),
            "object_ids": outputs.object_ids,
            "shape": result.image.file_shape,
            "names": list(result.annotations.names.items()),
        }


def _strokes_of(case: Case) -> Path | None:
    if case.annotation:
        return case.annotation.path
    return case["scribbles"] if "scribbles" in case.files else None


def _without_empty_roles(case: Case) -> dict[str, list[Path]]:
    return {role: paths for role, paths in case.files.items() if paths or role == "photo"}


def _with_masks(cases: list[Case], masks: Path) -> list[Case]:
    """A photo needs a mask or marks, and may have both."""
    found = {fold_name(case.id): case.files for case in pair_by_name({"mask": list_pictures(masks)})}
    # `segment` names a mask after its photo, with an ending.
    found = {name.removesuffix("_mask"): files for name, files in found.items()} | found
    paired = []
    for case in cases:
        lacking: dict[str, list[Path]] = {} if len(case.files) > 1 or case.annotation else {"mask": []}
        paired.append(replace(case, files=case.files | found.get(fold_name(case.id), lacking)))
    return paired
