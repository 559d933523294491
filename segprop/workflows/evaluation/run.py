"""Evaluate methods on a data set."""

import json
import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from segprop import __version__
from segprop.core.annotations import OBJECT, REST
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.features.picture import Picture
from segprop.io.annotations import read_annotations
from segprop.io.folders import Case
from segprop.io.shapes.numbers import as_shapes
from segprop.io.tables import encode_csv
from segprop.segmentation.options import Options
from segprop.segmentation.plan import make_plan
from segprop.workflows.evaluation.contenders import DEFAULT, Contender
from segprop.workflows.evaluation.datasets import Dataset
from segprop.workflows.evaluation.modelled import ModelTrial
from segprop.workflows.evaluation.prompted import PromptedTrial
from segprop.workflows.evaluation.protocol import Protocol
from segprop.workflows.evaluation.report import panels
from segprop.workflows.evaluation.statistics import Rows, own_scores, score_names, summarise
from segprop.workflows.evaluation.trial import Trial
from segprop.workflows.runner.folder import OutputFolder
from segprop.workflows.runner.key import describe_settings
from segprop.workflows.runner.receipts import Outcome, reuse_or_make
from segprop.workflows.runner.run import Runner

TABLES = RESULTS, SUMMARY, REPORT = "results.csv", "summary.json", "report.html"


@dataclass
class Evaluation:
    dataset: Dataset
    out: Path
    contenders: dict[str, Contender]
    options: Options
    protocol: Protocol

    def run(self, runner: Runner) -> tuple[list[Outcome], dict[str, Any]]:
        """Returns each picture's outcome, and the summary."""
        dataset, given = self.dataset, self.protocol.marks == "given"
        if given and not dataset.scribbles:
            raise InputError(f"{dataset.name} has no strokes of its own; pass --scribbles, or --marks drawn")
        if given and self.protocol.repeats > 1:
            raise InputError(
                "given strokes are the same every time; leave --repeats out, or pass --marks random"
            )
        self._check_plans()
        cases = dataset.cases(with_scribbles=given, with_objects=bool(self.options.model))
        folders = [f"{kind}/{name}" for kind in ("masks", "overlays") for name in self.contenders]
        folders.append(panels.FOLDER)
        folder = OutputFolder(self.out, "evaluate", dataset.folders, runner.say)
        work = partial(self._work, describe_settings(self.options, self.contenders, self.protocol))
        with folder.opened(
            [*folders, "strokes"] if self.protocol.marks in ("drawn", "random") else folders, TABLES
        ):
            folder.keep_only(cases)
            outcomes = runner.run_cases(work, cases, folder)
            return outcomes, self._write_tables(folder, outcomes)

    def _check_plans(self) -> None:
        """On a blank picture with like marks, so that a refusal is not repeated for every photo."""
        blank = Image(np.zeros((1, 2, 3), np.uint8))
        strokes = read_annotations(blank, np.array([[OBJECT, REST]]))
        box, click = [(0, 0, 1, 1)], [(0, 0, OBJECT)]
        shapes = as_shapes(box, None) if self.protocol.marks == "boxes" else as_shapes(None, click)
        prompt = read_annotations(blank, None, shapes, background=REST)
        unmarked = replace(strokes, marks=np.zeros_like(strokes.marks))
        for each in self.contenders.values():
            if each.method:
                marks = prompt if self.protocol.is_prompted and each.has_network else strokes
                options = each.options(self.options)
                make_plan(Picture(blank.pixels), unmarked if options.model else marks, options)

    def _work(self, settings: str, case: Case) -> Outcome:
        kind = ModelTrial if self.options.model else PromptedTrial if self.protocol.is_prompted else Trial
        return reuse_or_make(
            case,
            self.out,
            settings,
            lambda: kind.read(case, self.options, self.protocol).run(self.contenders, self.out),
        )

    def _write_tables(self, folder: OutputFolder, outcomes: Sequence[Outcome]) -> dict[str, Any]:
        from segprop.workflows.evaluation.report.page import render_report

        rows = [row for outcome in outcomes for row in outcome.report.get("rows", [])]
        by_method = {name: [row for row in rows if row["method"] == name] for name in self.contenders if rows}
        summary = self._describe(outcomes) | (summarise(by_method, self.protocol.correction) if rows else {})
        summary["ran"] = {
            name: self.contenders[name].describe_run(
                Counter(scorer for row in own for scorer in row["scorer"].split(" and "))
            )
            for name, own in by_method.items()
        }
        folder.write_table(RESULTS, encode_csv(self._columns(rows), rows))
        folder.write_table(SUMMARY, json.dumps(summary, indent=2).encode())
        folder.write_table(REPORT, render_report(summary, by_method, self.protocol, self.dataset, self.out))
        return summary

    def _columns(self, rows: Rows) -> list[str]:
        added, interacts = f"added_{self.protocol.correction}s", self.protocol.interact > 0
        return [
            "id",
            "method",
            *["graph"] * (len(self._graphs) > 1),
            *score_names(rows),
            "converged",
            *["nmi_sd", "ri_sd"] * (self.protocol.repeats > 1),
            *[added] * interacts,
            "find",
            *[f"{added}_at_least", "reached"] * interacts,
            *["followed_iou"] * (interacts and not self.protocol.is_prompted),
            *["harmful"] * interacts,
            "scorer",
            *own_scores(rows),
        ]

    @property
    def _graphs(self) -> list[str]:
        """Those that were asked for."""
        asked = (each for each in self.contenders.values() if each.name != DEFAULT)
        return list(dict.fromkeys(each.graph for each in asked if each.graph))

    def _describe(self, outcomes: Sequence[Outcome]) -> dict[str, Any]:
        dataset = self.dataset
        if dataset.is_bsds:
            truth = (
                "each image's coarsest human segmentation with two markable regions; "
                "for PRI, VOI and covering, all of its human segmentations"
            )
        else:
            truth = "the files in truth/" + _describe_left_out(outcomes)
        if self.protocol.is_prompted:
            usual = "the region least on the edge" if dataset.is_bsds else "the lowest id above 0"
            chosen = usual if self.protocol.object_id is None else f"id {self.protocol.object_id}"
            truth = f"{chosen} against the rest, in {truth.partition(';')[0]}"
        methods = {title: contender.describe() for title, contender in self.contenders.items()}
        options = {
            name: value
            for name, value in vars(self.options).items()
            if name not in ("method", "graph", "model")
        }
        if self.options.model:
            options["model"] = self.options.model.known.source.name
        libraries = ("numpy", "scipy", "pyamg", "scikit-image")
        return {
            "dataset": dataset.name,
            "images": sum(not outcome.error for outcome in outcomes),
            "strokes": self.protocol.describe(str(dataset.scribbles)),
            "correction": self.protocol.correction,
            "truth": truth,
            "settings": options
            | {"methods": methods, "graphs": self._graphs, "protocol": asdict(self.protocol)},
            "versions": {"segprop": __version__, "python": platform.python_version()}
            | {name: version(name) for name in libraries},
            "failures": {outcome.id: outcome.error for outcome in outcomes if outcome.error},
        }


def _describe_left_out(outcomes: Sequence[Outcome]) -> str:
    """Each file decides for itself: in a black and white mask, 0 is the background."""
    counts = Counter(outcome.report["left_out"] for outcome in outcomes if not outcome.error)
    parts = [
        ("scoring every pixel" if value is None else f"leaving out the value {value}")
        + f" in {count} of them" * (len(counts) > 1)
        for value, count in counts.most_common()
    ]
    return ", " + " and ".join(parts) if parts else ""
