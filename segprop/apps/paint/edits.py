"""An edit says only what changed, so it can be laid over whatever the disk holds by then, and repeated."""

from dataclasses import replace
from typing import Any

import numpy as np

from segprop.apps.paint.runs import paint_runs, parse_runs
from segprop.apps.paint.store import Work
from segprop.core.errors import InputError
from segprop.io.classes import Legend
from segprop.io.extras import Extras, SavedMask

KINDS = ("boxes", "clicks", "edits")


class DeletedClassError(Exception):
    """An edit marks a class that is gone. Its argument is the id, for the page to ask about."""


def apply_edit(work: Work, edit: Any, legend: Legend) -> Work:
    """It may have `runs` to paint, marks to `add` and `remove`, a mask to `accept`, and `declined`."""
    if not isinstance(edit, dict) or edit.get("shape") != list(work.marks.shape):
        raise InputError("the stroke was drawn on a photo of another size; put that photo back")
    known = [*legend.classes, *legend.merged]
    runs = parse_runs(edit.get("runs", []), work.marks.size, known)
    added, removed = (_marks(edit.get(name, {}), known) for name in ("add", "remove"))
    if deleted := [each for each in (*np.unique(runs[:, 2]), *added.ids) if legend.merged.get(each) == 0]:
        raise DeletedClassError(int(deleted[0]))
    added, removed = added.renumbered(legend.merged), removed.renumbered(legend.merged)
    changed: dict[str, Any] = {
        kind: _changed(*(getattr(each, kind) for each in (work.extras, added, removed))) for kind in KINDS
    }
    if "accept" in edit:
        accepted = parse_runs(edit["accept"] or [], work.marks.size, known)
        mask = SavedMask(paint_runs(np.zeros_like(work.marks), accepted, legend.heirs))
        changed |= {"accepted": mask if mask.ids else None, "mask": None}
    if "declined" in edit:
        changed["declined"] = bool(edit["declined"])
    extras = replace(work.extras, **changed)
    extras.check_fit(work.marks.shape)
    return Work(paint_runs(work.marks, runs, legend.merged) if len(runs) else work.marks, extras)


def is_unchanged(old: Work, new: Work) -> bool:
    """As to its marks."""
    shapes = [(each.extras.boxes, each.extras.clicks) for each in (old, new)]
    return shapes[0] == shapes[1] and (old.marks is new.marks or np.array_equal(old.marks, new.marks))


def keeps_marks(old: Work, new: Work) -> bool:
    """Whether none was erased or painted over."""
    stroked, shapes = tuple(old.strokes.strokes.where), {*new.extras.boxes, *new.extras.clicks}
    kept = np.array_equal(old.marks[stroked], new.marks[stroked])
    return kept and shapes >= {*old.extras.boxes, *old.extras.clicks}


def _marks(given: Any, known: list[int]) -> Extras:
    if not isinstance(given, dict) or not all(isinstance(given.get(kind, []), list) for kind in KINDS):
        raise InputError("a box or click is malformed")
    marks = Extras.parse({kind: given.get(kind, []) for kind in KINDS})
    if set(marks.ids) - set(known):
        raise InputError("a box or click is of no class; reload the page")
    return marks


def _changed(old: tuple[Any, ...], added: tuple[Any, ...], removed: tuple[Any, ...]) -> tuple[Any, ...]:
    """One that is added again counts as the newest."""
    kept = (each for each in old if each not in added)
    return tuple(dict.fromkeys(each for each in (*kept, *added) if each not in removed))
