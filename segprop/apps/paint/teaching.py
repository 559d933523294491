"""The folder's model: which photos teach it, and its file."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.status import Status
from segprop.apps.paint.store import DONE
from segprop.apps.paint.worker import in_worker
from segprop.core.errors import InputError, one_line
from segprop.io.classes import Legend
from segprop.segmentation.model import Model
from segprop.segmentation.models.examples import Examples
from segprop.segmentation.models.learn import learn_from
from segprop.segmentation.options import Options

MOST_EXAMPLES = 24  # the latest, so that a suggestion takes no longer as the work grows


@dataclass(frozen=True)
class TrainingPhotos:
    """All that a model is learnt from."""

    terms: tuple[Any, ...]
    """The choices and merges. With others it is wrong."""
    revisions: dict[Entry, str]
    """With others it is merely behind."""

    @classmethod
    def of(cls, found: dict[Entry, Status], legend: Legend) -> "TrainingPhotos":
        chosen, ids = dict[Entry, str](), set[int]()
        for entry in sorted(_examples(found), key=lambda each: found[each].changed, reverse=True):
            if len(chosen) < MOST_EXAMPLES or set(found[entry].ids) - ids:  # no class is forgotten
                chosen[entry] = found[entry].revision
                ids.update(found[entry].ids)
        choices = tuple(legend.choices.get(name) for name in ("method", "features", "find"))
        return cls((choices, legend.merged, legend.background), chosen)


class FolderModel:
    def __init__(self, photos: PhotoFolder) -> None:
        self._photos, self._learning = photos, Lock()
        self._latest: tuple[TrainingPhotos, Model | Exception] | None = None

    def is_up_to(self, wanted: TrainingPhotos) -> bool:
        return not wanted.revisions or bool(self._latest and self._latest[0] == wanted)

    def last(self, wanted: TrainingPhotos) -> Model | None:
        """It may be behind."""
        match self._latest:
            case learnt, Model() as model if learnt.terms == wanted.terms and wanted.revisions:
                return model
        return None

    def catch_up(self, wanted: TrainingPhotos) -> None:
        with self._learning:
            if self.is_up_to(wanted):
                return
            try:
                self._latest = wanted, self._learn(wanted)
            except Exception as error:  # the page says so
                self._latest = wanted, error

    def describe(self, wanted: TrainingPhotos) -> dict[str, Any]:
        fault = self._latest[1] if self._latest and self._latest[0] == wanted else None
        return {
            "taught": len(wanted.revisions),
            "learning": not self.is_up_to(wanted),
            "fault": one_line(fault) if isinstance(fault, Exception) else None,
        }

    def save(self, found: dict[Entry, Status], legend: Legend, path: Path) -> int:
        """The one that suggests, with the classes' present names. Returns how many photos taught it."""
        if not (wanted := TrainingPhotos.of(found, legend)).revisions:
            raise InputError("no photo teaches the model yet; paint one, or accept a mask")
        self._learn(wanted).save(path)
        return len(wanted.revisions)

    def _learn(self, wanted: TrainingPhotos) -> Model:
        listing, entries = self._photos.listing(), sorted(wanted.revisions, key=lambda each: each.image)
        pairs = {each.key: (each.image, self._photos.strokes(each, listing)) for each in entries}
        return in_worker(_learn, pairs, self._photos.class_list.read().choices)


def _examples(found: dict[Entry, Status]) -> list[Entry]:
    """Those of the commonest kind, so that a grey photo among colour ones stops nothing."""
    kinds = Counter(own.channels for own in found.values() if own.state in DONE)
    usual = max(kinds, key=lambda channels: (kinds[channels], channels), default=None)
    return [entry for entry, own in found.items() if own.ids and own.channels == usual]


def _learn(pairs: dict[str, tuple[Path, Path]], choices: dict[str, str]) -> Model:
    options = Options.of(choices)
    return learn_from(Examples(pairs, options), options)
