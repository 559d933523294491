"""Every method on one object, from its tight box or from clicks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from skimage.draw import disk

from segprop.analysis.drawing.cutout import likely_object
from segprop.analysis.scores import score_against, score_bsds
from segprop.core.annotations import OBJECT, REST, Annotations, Click
from segprop.core.errors import InputError
from segprop.io.shapes.numbers import as_shapes
from segprop.workflows.evaluation.clicks import UNKNOWN, clicking, next_click, object_iou, tight_box
from segprop.workflows.evaluation.contenders import Contender
from segprop.workflows.evaluation.interaction import Interaction
from segprop.workflows.evaluation.report.panels import Panels, panels_path
from segprop.workflows.evaluation.trial import Run, Trial
from segprop.workflows.evaluation.user import effort
from segprop.workflows.runner.receipts import Made

CLICK_RADIUS = 3  # pixels

Corners = tuple[int, int, int, int]


@dataclass(frozen=True)
class PromptedTrial(Trial):
    def run(self, contenders: dict[str, Contender], out: Path) -> Made:
        """Scores and pictures are those of the box, or of the first click."""
        files: dict[Path, bytes] = {}
        rows, masks = [], {}
        prompt = replace(Annotations.from_ids(np.array([OBJECT, REST])), marks=self._shown)
        for name, contender in contenders.items():
            interaction = self._interaction(contender) if contender.has_network else None
            segment = partial(self._prompt, contender, interaction)
            labels, run = segment(self._first_clicks)
            row = self._row(name, contender, [run]) | self._scores(labels)
            if self.protocol.interact:
                row |= effort(self._curve(segment, labels), "click", len(self._first_clicks))
            files |= self._pictures(out, row, labels, prompt)
            rows.append(row)
            masks[name] = labels
        panels = Panels(self.photo.rgb, prompt, self._sides, np.array([UNKNOWN, OBJECT, REST], np.uint8))
        return files | {panels_path(out, self.id): panels.encode(masks)}, self._report(rows)

    @cached_property
    def _sides(self) -> np.ndarray:
        """The truth as the object and the rest."""
        classes, chosen = self._classes, self.protocol.object_id
        if chosen is None and self.truth.by_id:
            chosen = min(filter(None, classes.ids), default=1)
        elif chosen is None:  # its ids merely number regions
            chosen = classes.ids[likely_object(classes.marks, len(classes.ids)) - 1]
        if chosen not in classes.ids:
            raise InputError(f"{self.id}: its truth has no id {chosen}; give --object one of {classes.ids}")
        is_object = classes.marks == classes.number(chosen)
        return np.select([is_object, classes.marks > 0], [OBJECT, REST], UNKNOWN).astype(np.uint8)

    @cached_property
    def _box(self) -> Corners | None:
        return tight_box(self._sides == OBJECT) if self.protocol.marks == "boxes" else None

    @cached_property
    def _first_clicks(self) -> list[Click]:
        click = None if self._box else next_click(np.zeros(self._sides.shape, bool), self._sides, [])
        return [click] if click else []

    @cached_property
    def _shown(self) -> np.ndarray:
        marks = np.zeros_like(self._sides)
        if self._box:
            x0, y0, x1, y1 = self._box
            marks[[y0, y1 - 1], x0:x1] = marks[y0:y1, [x0, x1 - 1]] = OBJECT
        return _with_clicks(marks, self._first_clicks)

    def _prompt(
        self, contender: Contender, interaction: Interaction | None, clicks: list[Click]
    ) -> tuple[np.ndarray, Run | None]:
        if interaction is None:
            return self._segment(contender, as_seeds(self._sides.shape, self._box, clicks))
        result = interaction.solve(None, as_shapes([self._box] if self._box else None, clicks))
        return result.labels, Run.of(result)

    def _scores(self, labels: np.ndarray) -> dict[str, Any]:
        scores = score_against(labels, self._sides, UNKNOWN, by_id=True) | score_bsds(
            labels, [self._sides], UNKNOWN
        )
        return scores | {"object_iou": object_iou(labels == OBJECT, self._sides)}

    def _curve(
        self, correct: Callable[[list[Click]], tuple[np.ndarray, Any]], first: np.ndarray
    ) -> list[float]:
        """By the number of clicks, from none."""

        def segment(clicks: list[Click]) -> np.ndarray:
            return first if clicks == self._first_clicks else correct(clicks)[0]

        start = first == OBJECT if self._box else np.zeros(first.shape, bool)
        later = islice(clicking(segment, self._sides, start), self.protocol.interact)
        return [object_iou(found, self._sides) for found in chain([start], later)]


def as_seeds(shape: tuple[int, ...], box: Corners | None, clicks: Sequence[Click]) -> np.ndarray:
    """For the baselines and the papers' methods, which need seeds on both sides.

    The picture's edge and all outside the box are background, and the middle of the box is the object.
    """
    height, width = shape
    x0, y0, x1, y1 = box or (0, 0, width, height)
    seeds = np.full(shape, REST, np.uint8)
    seeds[max(y0, 1) : min(y1, height - 1), max(x0, 1) : min(x1, width - 1)] = 0
    if box:
        across, down = (x1 - x0) // 3, (y1 - y0) // 3
        seeds[y0 + down : y1 - down, x0 + across : x1 - across] = OBJECT
    return _with_clicks(seeds, clicks)


def _with_clicks(marks: np.ndarray, clicks: Sequence[Click]) -> np.ndarray:
    for x, y, label in clicks:
        marks[disk((y, x), CLICK_RADIUS, shape=marks.shape)] = label
    return marks
