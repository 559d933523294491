"""Every method on one image."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from segprop.analysis.drawing.overlay import draw_overlay
from segprop.analysis.scores import score_against, score_bsds
from segprop.core.annotations import Annotations
from segprop.core.arrays.ids import check_class_count
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.io.folders import Case
from segprop.io.masks import encode_mask, encode_picture, natural_suffix
from segprop.io.truth import Truth
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.workflows.evaluation.baselines import BASELINES
from segprop.workflows.evaluation.contenders import Contender
from segprop.workflows.evaluation.drawing import coarsest
from segprop.workflows.evaluation.interaction import Interaction
from segprop.workflows.evaluation.pairing import pair_classes
from segprop.workflows.evaluation.protocol import Protocol
from segprop.workflows.evaluation.report.panels import Panels, panels_path
from segprop.workflows.evaluation.user import corrections, effort, iou
from segprop.workflows.inputs import Sources
from segprop.workflows.runner.receipts import Made


class Run(NamedTuple):
    """What a row says of a result, which is too large to keep for every draw."""

    converged: bool
    find: str
    scorer: str

    @classmethod
    def of(cls, result: Result) -> "Run":
        return cls(result.converged, result.find, result.scorer)


@dataclass(frozen=True)
class Trial:
    id: str
    photo: Image
    truth: Truth
    given: Annotations | None
    options: Options
    protocol: Protocol
    objects: Path | None = None
    """The truth with a number for each object."""

    @classmethod
    def read(cls, case: Case, options: Options, protocol: Protocol) -> "Trial":
        strokes = case["scribbles"] if "scribbles" in case.files else None
        inputs = Sources(case["photo"], strokes, truth=case["truth"], ignore=protocol.ignore).read(options)
        if len(inputs.image.shape) != 2:
            raise InputError(
                f"{case['photo']}: evaluate takes flat pictures; use segment --truth for a stack"
            )
        assert inputs.truth
        objects = case["objects"] if case.files.get("objects") else None
        return cls(case.id, inputs.image, inputs.truth, inputs.annotations, options, protocol, objects)

    def run(self, contenders: dict[str, Contender], out: Path) -> Made:
        """Pictures are those of the first draw."""
        files: dict[Path, bytes] = {}
        rows, shown = [], {}
        if not self.given:
            strokes = self._draws[0].without_zero()
            files |= self._mask_file(out / "strokes", strokes.marks, strokes)
        for name, contender in contenders.items():
            masks, runs = zip(*(self._segment(contender, each.marks) for each in self._draws), strict=True)
            scores = [self._score(each.to_ids(mask)) for each, mask in zip(self._draws, masks, strict=True)]
            row = self._row(name, contender, runs)
            row |= {key: float(np.mean([each[key] for each in scores])) for key in scores[0]}
            if len(scores) > 1:
                row |= {
                    f"{key}_sd": float(np.std([each[key] for each in scores], ddof=1))
                    for key in ("nmi", "ri")
                }
            if self.protocol.interact:
                row |= effort(self._interact(contender), "stroke")

            files |= self._pictures(out, row, masks[0], self._draws[0])
            rows.append(row)
            shown[name] = masks[0]
        panels = Panels(self.photo.rgb, self._draws[0], self._classes.marks, self._true_numbers)
        return files | {panels_path(out, self.id): panels.encode(shown)}, self._report(rows)

    def _report(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        converged = all(row["converged"] for row in rows)
        return {
            "rows": rows,
            "converged": converged,
            "left_out": self.truth.ignore if self.truth.left_out else None,
        }

    def _row(self, name: str, contender: Contender, runs: Iterable[Run | None]) -> dict[str, Any]:
        """There is a run for each draw of marks. A baseline's is None."""
        ours = [each for each in runs if each]
        facts = {
            "id": self.id,
            "method": name,
            "graph": contender.graph,
            "converged": all(each.converged for each in ours),
            "find": " and ".join(sorted({each.find for each in ours})),
            "scorer": " and ".join(sorted({each.scorer for each in ours})),
        }
        return facts | {"overlay": f"overlays/{name}/{self.id}.jpg"}

    def _pictures(
        self, out: Path, row: dict[str, Any], mask: np.ndarray, given: Annotations
    ) -> dict[Path, bytes]:
        overlay = PIL.Image.fromarray(draw_overlay(self.photo.rgb, mask, given))
        files = {out / row["overlay"]: encode_picture(overlay, ".jpg")}
        return files | self._mask_file(out / "masks" / row["method"], mask, given)

    @cached_property
    def _reference(self) -> np.ndarray:
        return coarsest(self.truth.segmentations)

    @cached_property
    def _classes(self) -> Annotations:
        return Annotations.from_ids(self._reference, self.truth.ignore)

    @cached_property
    def _draws(self) -> list[Annotations]:
        if self.given:
            return [self.given]
        with blaming(f"the truth of {self.id}"):
            check_class_count(len(self._classes.ids))
        make = partial(self.protocol.make_marks, self._classes, every_class=self.truth.by_id)
        return [make(repeat) for repeat in range(self.protocol.repeats)]

    @cached_property
    def _true_numbers(self) -> np.ndarray:
        return pair_classes(self._draws[0], self._classes, self.truth.by_id)

    @cached_property
    def _prepared(self) -> PreparedImage:
        return PreparedImage(self.photo)

    def _interaction(self, contender: Contender) -> Interaction:
        return Interaction(self.id, self._prepared, contender.options(self.options))

    def _segment(self, contender: Contender, marks: np.ndarray) -> tuple[np.ndarray, Run | None]:
        """From these marks alone."""
        if contender.method is None:
            return BASELINES[contender.name](self.photo.rgb, marks), None
        result = self._interaction(contender).solve(marks)
        return result.labels, Run.of(result)

    def _score(self, mask: np.ndarray) -> dict[str, float]:
        truth = self.truth
        scores = score_against(mask, self._reference, truth.ignore, truth.by_id)
        return scores | score_bsds(mask, truth.segmentations, truth.ignore)

    def _interact(self, contender: Contender) -> list[float]:
        classes, first, numbers = self._classes.marks, self._draws[0], self._true_numbers
        if not numbers[1:].all():
            raise InputError(
                f"{self.id}: the strokes with id {first.ids[numbers[1:].argmin()]} lie on no true class "
                "of their own, which the simulated user needs; correct them, or leave --interact out"
            )
        wanted, rng = self._followed(), self.protocol.rng(classes, 0)
        marks = numbers[first.marks]
        if contender.has_network:
            masks = corrections(self._interaction(contender).labels, marks, classes, rng)
        else:
            masks = corrections(lambda own: self._segment(contender, own)[0], marks, classes, rng)
        return [iou(mask, classes, wanted) for mask in islice(masks, self.protocol.interact + 1)]

    def _followed(self) -> list[int]:
        """--object is an id of the truth, or else of the strokes."""
        chosen, classes, first = self.protocol.object_id, self._classes, self._draws[0]
        if chosen is None:
            return self._true_numbers[1:].tolist()
        if chosen in classes.ids:
            return [classes.number(chosen)]
        if chosen in first.ids:
            return [self._true_numbers[first.number(chosen)]]
        raise InputError(f"{self.id}: its truth has no id {chosen}; give --object one of {classes.ids}")

    def _mask_file(self, folder: Path, numbers: np.ndarray, strokes: Annotations) -> dict[Path, bytes]:
        suffix = natural_suffix(max(strokes.ids), numbers.ndim, self.photo.calibration)
        contents = encode_mask(strokes.to_ids(numbers), strokes.palette, suffix, self.photo.calibration)
        return {folder / f"{self.id}{suffix}": contents}
