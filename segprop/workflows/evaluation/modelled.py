"""A model on one image, with no marks."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from segprop.analysis.scores import overlaps, score_against, score_bsds
from segprop.analysis.scores.pooled import Matches
from segprop.analysis.scores.table import Table, same_id_ious
from segprop.core.annotations import OBJECT, Annotations
from segprop.core.errors import InputError
from segprop.io.classes import find_background
from segprop.io.codings import WHITE, are_numbered
from segprop.io.truth import read_pair
from segprop.segmentation.result import Result
from segprop.workflows.evaluation.clicks import UNKNOWN
from segprop.workflows.evaluation.contenders import Contender
from segprop.workflows.evaluation.interaction import Interaction
from segprop.workflows.evaluation.report.panels import Panels, panels_path
from segprop.workflows.evaluation.trial import Run, Trial
from segprop.workflows.evaluation.user import corrections, effort, iou
from segprop.workflows.runner.receipts import Made


@dataclass(frozen=True)
class ModelTrial(Trial):
    def run(self, contenders: dict[str, Contender], out: Path) -> Made:
        files: dict[Path, bytes] = {}
        rows, masks, model = [], {}, self._model
        for name, contender in contenders.items():
            result = (interaction := self._interaction(contender)).solve()
            row = self._row(name, contender, [Run.of(result)]) | self._scores(result)
            if self.protocol.interact:
                row |= effort(self._curve(interaction, result), "stroke")
            files |= self._pictures(out, row, result.numbers, model)
            rows.append(row)
            masks[name] = result.numbers
        truth = Annotations.from_ids(self._true_ids).with_classes(model.ids)
        panels = Panels(self.photo.rgb, model, truth.marks, np.array([0, *map(truth.number, model.ids)]))
        return files | {panels_path(out, self.id): panels.encode(masks)}, self._report(rows)

    @property
    def _model(self) -> Annotations:
        """Its classes."""
        assert self.given
        return self.given

    @cached_property
    def _is_numbered(self) -> bool:
        return self.truth.ignore is None and len(self._model.ids) == 2 and are_numbered(self._reference)

    @cached_property
    def _true_ids(self) -> np.ndarray:
        """The truth in the model's ids, as `learn --masks` would read it, with 0 where it is unknown."""
        truth, model = self._classes, self._model
        things = [each for each in truth.ids if each]
        if not self.truth.by_id:
            raise InputError(
                f"{self.id}: its truth numbers regions, and a model needs classes; give a set with ids"
            )
        if self._is_numbered or (things == [WHITE] and WHITE not in model.ids):
            things = [OBJECT] * len(things)
        background = find_background(model.names) or max(model.ids)
        if 0 in truth.ids and background in things and len(things) == 1:
            background = min(model.ids)
        return np.array([UNKNOWN, *[background] * (0 in truth.ids), *things])[truth.marks]

    def _scores(self, result: Result) -> dict[str, Any]:
        labels, truth = result.labels, self._true_ids
        ious = same_id_ious(table := Table.of(labels, truth, UNKNOWN))  # a model's ids never pair with others
        scores: dict[str, Any] = score_against(labels, truth, UNKNOWN, True) | score_bsds(
            labels, [truth], UNKNOWN
        )
        scores |= overlaps(table, ious) | {"cells": table.cells}
        if self.objects or self._is_numbered:
            found = result.objects(self.protocol.object_id or min(self._model.ids))
            true = (
                read_pair(labels, self.objects, None)[1].segmentations[0] if self.objects else self._reference
            )
            scores["matches"] = list(Matches.of(found, true))
        return scores

    def _curve(self, interaction: Interaction, first: Result) -> list[float]:
        truth, chosen = self._true_ids, self.protocol.object_id
        wanted = np.intersect1d(truth, self._model.ids if chosen is None else [chosen]).tolist()
        if not wanted:
            raise InputError(
                f"{self.id}: its truth has none of the ids to follow; leave --interact or --object out"
            )

        def segment(marks: np.ndarray) -> np.ndarray:
            return interaction.labels(marks) if marks.any() else first.labels

        masks = corrections(segment, np.zeros_like(truth), truth, self.protocol.rng(truth, 0))
        return [iou(mask, truth, wanted) for mask in islice(masks, self.protocol.interact + 1)]
