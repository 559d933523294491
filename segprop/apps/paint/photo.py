"""One open photo, and the masks that follow from its work. What it holds of the disk is only a cache.

The disk has the marks, and the mask before the last edit with its history. The page shows what `solve` makes
of those, which is also what every command gives.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np

from segprop.apps.live.cancel import CancelledError, Canceller
from segprop.apps.live.correction import as_saved
from segprop.apps.paint.class_list import ClassList
from segprop.apps.paint.edits import apply_edit, is_unchanged, keeps_marks
from segprop.apps.paint.history import UndoStore
from segprop.apps.paint.runs import encode_changes, encode_runs
from segprop.apps.paint.store import DONE, Work, read_work, revision_of, write_work
from segprop.core.annotations import Annotations
from segprop.core.cache import Cache
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.features.backbone import COLOUR_ONLY
from segprop.io.annotations import with_background, with_extras
from segprop.io.classes import Legend
from segprop.io.extras import Extras, SavedMask
from segprop.segmentation.options import SAVED, Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import needs_mask, solve
from segprop.workflows.measuring import Counting
from segprop.workflows.outputs import Outputs

DEFAULTS = {"method": "eftp", "features": "colour", "find": "auto", "suggest": "auto"}
SENT = 3  # masks that a page may still show, and so be sent only what has changed
EMBEDDING = Lock()
"""Networks look at one photo at a time, since each look takes every core and much memory."""


def annotations_of(work: Work, legend: Legend) -> Annotations:
    """Just as `segprop batch` reads them from the saved files."""
    if work.state not in DONE:
        raise InputError("a mask needs strokes of two classes, a box or a click")

    def with_markers(annotations: Annotations) -> Annotations:
        is_same = annotations.ids == work.strokes.ids
        return annotations.with_known_strokes(work.strokes.strokes) if is_same else annotations

    return with_markers(with_background(with_markers(with_extras(work.strokes, work.extras, legend))))


def counting_of(legend: Legend) -> Counting:
    """The one rule for the objects that the page counts, outlines, downloads and exports."""
    others = legend.classes.keys() - {*legend.objects, legend.background}
    return Counting(legend.objects, unparted=tuple(sorted(others)))


def _features_of(choices: dict[str, str]) -> str:
    return choices.get("features") or COLOUR_ONLY


def _terms_of(work: Work, legend: Legend) -> object:
    """All that a result follows from."""
    return work, *map(legend.choices.get, SAVED), repr(legend.classes), legend.background


class OpenPhoto:
    def __init__(self, image: Path, photo: Image, class_list: ClassList) -> None:
        self.image, self.photo, self._class_list = image, photo, class_list
        if len(self.photo.shape) != 2:
            raise InputError(f"{image}: painting on 3-D stacks is not here yet; use segprop segment")
        self._canceller, self._embedded, self.is_closed = Canceller(), {COLOUR_ONLY}, False
        # Apart, since a prepared image answers nothing while a network looks at it.
        self._by_colour, self._by_network = PreparedImage(self.photo), PreparedImage(self.photo)
        self.strokes: Path | None = None
        """Where they were last found, which spares a look through the whole folder."""
        self.suggested: SavedMask | None = None
        """The last suggestion that a page was sent."""
        self._latest: tuple[Work, str] | None = None
        self._solved: dict[object, Result] = {}
        self._shown: Cache[SavedMask] = Cache()
        self._sent: list[tuple[str, np.ndarray]] = []

    def read(self, strokes: Path) -> tuple[Work, str]:
        """What the disk holds now, and its revision."""
        with self._class_list.lock:
            legend = self._class_list.read()
            revision = revision_of(self.image, strokes, legend)
            if not self._latest or self._latest[1] != revision:
                self._latest = read_work(strokes, self.photo, legend), revision
            self.strokes, work = strokes, self._latest[0]
            self._canceller.want(work)  # the solve of any older work gives way
            self._class_list.include(work.ids, work.needs_background)
            return self._latest

    def edit(
        self, strokes: Path, edit: Any, history: UndoStore, objects: np.ndarray | None = None
    ) -> tuple[Work, str, str]:
        """The saved work, and the revisions before and after. `objects` go with a mask that it accepts."""
        with self._class_list.lock:
            old, before = self.read(strokes)
            work = apply_edit(old, edit, self._class_list.change())
            legend = self._class_list.include(work.ids, work.needs_background)
            if kept := history.recall(edit.get("undo"), legend):
                work = work.with_masks(kept.accepted, kept.mask)
            elif "accept" in edit:
                accepted = work.extras.accepted
                work = work.with_masks(accepted and replace(accepted, objects=objects), None)
            else:
                work = work.with_masks(work.extras.accepted, self._mask_to_correct(old, work, edit, legend))
            self._canceller.want(work)
            Thread(target=self._solve_ahead, args=[work]).start()
            history.keep(edit.get("step"), old.extras)
            saved = write_work(strokes, work, old, legend, self.image)
            self.strokes, self._latest = saved, (work, revision_of(self.image, saved, legend))
            return work, before, self._latest[1]

    def result(self, work: Work) -> Result:
        with self._canceller.take(work) as check_cancelled:
            legend = self._class_list.read()
            if (terms := _terms_of(work, legend)) not in self._solved:
                with self._prepared(legend.choices) as (prepared, options):
                    self._solved = {
                        terms: solve(prepared, annotations_of(work, legend), options, check_cancelled)
                    }
            return self._solved[terms]

    def prepare(self) -> None:
        with self._prepared(self._class_list.read().choices) as (prepared, options):
            prepared.prepare(options)

    def shown(self, work: Work) -> SavedMask:
        result = self.result(work)
        return self._shown.get(result, lambda: as_saved(result))

    def outputs(self, work: Work) -> Outputs:
        return Outputs(self.result(work), counting=counting_of(self._class_list.read()))

    def if_accepted(self, mask: SavedMask) -> Outputs:
        """It cancels no solve, since a stroke may have come meanwhile."""
        work, legend = Work(np.zeros_like(mask.labels), Extras(accepted=mask)), self._class_list.read()
        return Outputs(self.sketch(work, features=COLOUR_ONLY), counting=counting_of(legend))

    def preview(self, work: Work, rough: bool) -> Result:
        """What to show until there is a result. It waits for no network, and is never saved."""
        solved = self._solved.get(_terms_of(work, self._class_list.read()))
        return solved or self.sketch(work, rough, COLOUR_ONLY)

    def sketch(self, work: Work, rough: bool = False, features: str | None = None) -> Result:
        """A solve besides that of the result, with the folder's features unless others are named."""
        legend = self._class_list.read()
        with self._prepared(legend.choices | ({"features": features} if features else {})) as (
            prepared,
            options,
        ):
            return solve(prepared, annotations_of(work, legend), options, rough=rough)

    def changes(self, labels: np.ndarray, since: str) -> tuple[bytes, str]:
        """The runs that turn the mask of that tag into this one, or else all of its runs; and its own tag."""
        old, tag = dict(self._sent).get(since), secrets.token_hex(8)
        self._sent = [(tag, labels), *self._sent[: SENT - 1]]
        return encode_runs(labels) if old is None else encode_changes(old, labels), tag

    @contextmanager
    def _prepared(self, choices: dict[str, str]) -> Iterator[tuple[PreparedImage, Options]]:
        """The first use of a network waits its turn, and is dropped if the user has moved on by then."""
        features = _features_of(choices)
        with nullcontext() if features in self._embedded else EMBEDDING:
            if self.is_closed and features not in self._embedded:
                raise CancelledError("another photo has been opened meanwhile")
            yield self._by_colour if features == COLOUR_ONLY else self._by_network, Options.of(choices)
            self._embedded.add(features)

    def _mask_to_correct(self, old: Work, new: Work, edit: Any, legend: Legend) -> SavedMask | None:
        if edit.get("afresh") or old.state not in DONE:
            return None
        if new.with_masks(new.extras.accepted, None).state not in DONE:
            return None
        if edit.get("keep"):
            return self.shown(old)
        must_wait = _features_of(legend.choices) not in self._embedded
        if is_unchanged(old, new) or (edit.get("early") and (must_wait or keeps_marks(old, new))):
            return old.extras.mask  # a mark that is made before the last mask shows joins the last mark
        try:
            shown = self.shown(old)
            marked = annotations_of(new.with_masks(new.extras.accepted, shown), legend)
            with self._prepared(legend.choices) as (prepared, options):
                # Marks that are kept alone teach as strokes, and follow new choices.
                return shown if needs_mask(prepared, marked, options) else None
        except Exception:  # the stroke must be saved anyway, and the fault is said when its mask is asked for
            return old.extras.mask

    def _solve_ahead(self, work: Work) -> None:
        """While the work is being saved."""
        with suppress(Exception):  # it is said when the mask is asked for
            self.result(work)
