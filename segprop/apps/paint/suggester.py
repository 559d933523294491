"""Suggests masks for unpainted photos. It learns, ranks and looks ahead in the background."""

import time
from contextlib import suppress
from dataclasses import replace
from threading import Event, Lock, Thread, get_ident

import numpy as np

from segprop.apps.live.cancel import CancelledError
from segprop.apps.paint.effort import Effort
from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.review import doubt_of
from segprop.apps.paint.sources import (
    Suggestion,
    agreement,
    predict,
    solve_work,
    suggest_by_frame,
    suggest_by_model,
)
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import Status, StatusIndex
from segprop.apps.paint.store import DONE, read_work, stamp
from segprop.apps.paint.teaching import FolderModel, TrainingPhotos
from segprop.apps.paint.worker import in_worker
from segprop.core.cache import Cache
from segprop.core.errors import InputError, MissingExtraError, one_line
from segprop.io.classes import Legend
from segprop.io.images.read import read_image
from segprop.segmentation.model import Model

LOOK_AHEAD = 200
IDLE = 1.0  # seconds without a request from the user, before any work in the background


class Suggester:
    def __init__(self, photos: PhotoFolder, statuses: StatusIndex, state: ServerState) -> None:
        self._photos, self._statuses, self.model = photos, statuses, FolderModel(photos)
        self._effort = Effort(photos, state)
        self.doubts: dict[str, float] = {}
        self._unlike: dict[str, str] = {}
        self.damaged: dict[str, str] = {}
        """Why a mask under review cannot be read."""
        self.mask_doubts: dict[str, float] = {}
        """Of the masks under review, by their photo's stem."""
        self._asked_for: Entry | None = None
        self._suggesting, self._wanted = Lock(), Event()
        self._made: dict[Entry, tuple[Model, object, Suggestion]] = {}
        self._carried: Cache[tuple[np.ndarray, Suggestion, float]] = Cache()
        self._requests: set[int] = set()
        self._last_request, self._place = 0.0, 0
        Thread(target=self._keep_looking, daemon=True).start()

    @property
    def faults(self) -> dict[str, str]:
        """Why a photo gets no suggestion."""
        return self._unlike | self.damaged

    def request_begins(self) -> None:
        self._requests.add(get_ident())

    def request_ends(self, _: object) -> None:
        self._last_request = time.monotonic()
        self._requests.discard(get_ident())

    def notice(self, found: dict[Entry, Status], legend: Legend) -> dict[str, object]:
        """Learn if the work has changed. Returns how the model stands."""
        wanted = TrainingPhotos.of(found, legend)
        if not wanted.revisions:  # nothing is left to suggest from
            self.doubts, self._unlike = {}, {}
        if self._photos.source.is_dir() and not (
            self.model.is_up_to(wanted) and self._effort.is_up_to(found)
        ):
            self._wanted.set()
        return self.model.describe(wanted) | self._effort.describe(found)

    def suggest(self, entry: Entry, patient: bool) -> tuple[Suggestion | None, bool]:
        """With whether it is up to date. Unless `patient`, a model that is behind will do."""
        self._asked_for, review, legend = entry, self._photos.review, self._photos.class_list.read()
        if review and entry.stem in review.files:
            try:
                mask = review.mask(entry.stem, self._photos.open(entry).photo, legend)
            except (InputError, OSError) as error:
                self.damaged[entry.key] = one_line(error)
                return None, True
            self.damaged.pop(entry.key, None)
            self._photos.class_list.include(mask.ids)
            return Suggestion.of_mask(mask), True
        found, mode = self._statuses.look(wait=True), legend.choices.get("suggest", "auto")
        if patient:
            self.model.catch_up(TrainingPhotos.of(found, legend))
        with self._suggesting:
            if self._asked_for != entry:
                raise CancelledError("another photo has been opened meanwhile")
            self._place = self._photos.entries().index(entry)
            wanted = TrainingPhotos.of(found, legend)
            model, is_fresh = self.model.last(wanted), self.model.is_up_to(wanted)
            if mode == "frame":
                return self._follow(entry, found, legend, None), True
            if mode not in ("auto", "model"):
                return None, True
            self._wanted.set()
            if mode == "auto" and (model or is_fresh) and (own := self._follow(entry, found, legend, model)):
                return own, is_fresh
            return self._by_model(model, entry, legend, in_background=False) if model else None, is_fresh

    def _follow(
        self, entry: Entry, found: dict[Entry, Status], legend: Legend, rival: Model | None
    ) -> Suggestion | None:
        """The mask of the photo before, unless the `rival` predicts that photo better than motion does."""
        before = self._photos.entries()[self._place - 1]
        if not self._place or before not in found or found[before].state not in DONE:
            return None
        with suppress(InputError):  # a fault of the frame before is none of this one's
            old, new = read_image(before.image), self._photos.open(entry).photo
            if old.pixels.shape != new.pixels.shape:
                return None

            def carry() -> tuple[np.ndarray, Suggestion, float]:
                mask = solve_work(old, read_work(self._photos.strokes(before), old, legend), legend).labels
                return mask, *suggest_by_frame(old, mask, new, legend)

            terms = found[before].revision, entry.key, stamp(entry.image), repr(legend)
            mask, own, kept = self._carried.get(terms, carry)
            with suppress(InputError, MissingExtraError):  # a model that refuses these photos is no rival
                # A trip there and back errs twice.
                if rival and kept <= agreement(predict(rival, old, legend.choices).labels, mask) ** 2:
                    return None
            self.doubts[entry.key] = own.doubt
            return own
        return None

    def _by_model(self, model: Model, entry: Entry, legend: Legend, in_background: bool) -> Suggestion | None:
        if (made := self._made.get(entry)) and made[:2] == (model, stamp(entry.image)):
            return made[2]
        arguments = model, entry.image, legend.choices
        try:
            own = in_worker(suggest_by_model, *arguments) if in_background else suggest_by_model(*arguments)
        except (InputError, MissingExtraError) as error:
            self._unlike[entry.key] = one_line(error).removeprefix(f"{entry.image}: ")
            self.doubts.pop(entry.key, None)
            return None
        self._unlike.pop(entry.key, None)
        self.doubts[entry.key] = own.doubt
        self._made = dict(list(self._made.items())[-LOOK_AHEAD:]) | {entry: (model, stamp(entry.image), own)}
        return own

    def _keep_looking(self) -> None:
        self._rank_masks()
        while self._wanted.wait():
            time.sleep(IDLE / 4)  # a page that has just opened is about to ask for its photo
            self._rest()
            self._wanted.clear()
            with suppress(Exception):  # whatever is wrong is said when a photo asks for its suggestion
                self._look_ahead()

    def _rank_masks(self) -> None:
        if not (review := self._photos.review):
            return
        self.mask_doubts |= review.recorded_doubts()
        for entry in [each for each in self._photos.entries() if each.stem in review.files]:
            alone = replace(review, files={entry.stem: review.files[entry.stem]})  # less to send
            try:
                self.mask_doubts.setdefault(entry.stem, in_worker(doubt_of, alone, entry.stem, entry.image))
            except Exception as error:
                self.damaged[entry.key], self.mask_doubts[entry.stem] = one_line(error), 1.0

    def _look_ahead(self) -> None:
        found, legend = self._statuses.look(wait=True), self._photos.class_list.read()
        self.model.catch_up(wanted := TrainingPhotos.of(found, legend))
        self._effort.catch_up(found, legend)
        if not (model := self.model.last(wanted)) or legend.choices.get("suggest") in ("frame", "off"):
            return
        entries, masks = self._photos.entries(), self._photos.review.files if self._photos.review else {}
        ahead = [*entries[self._place + 1 :], *entries[: self._place + 1]]
        bare = [each for each in ahead if each not in found or found[each].state == "empty"]
        bare = [each for each in bare if each.stem not in masks]
        # The next photo first, and then those that have no suggestion at all.
        for entry in bare[:1] + sorted(bare[1:LOOK_AHEAD], key=lambda each: each.key in self.doubts):
            self._rest()
            if self._wanted.is_set():
                return
            self._by_model(model, entry, legend, in_background=True)

    def _rest(self) -> None:
        while self._requests or time.monotonic() < self._last_request + IDLE:
            time.sleep(IDLE / 4)
