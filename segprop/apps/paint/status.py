"""How far each photo has come. Files are read in the background, and only when they have changed."""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock, Thread

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.frames import Reader
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.store import Work, read_work, revision_of, stamp
from segprop.apps.paint.worker import in_worker
from segprop.core.errors import InputError, MissingExtraError
from segprop.core.image import Image
from segprop.io.classes import Legend

RECHECKED = 200  # files at each look, in turn, so that a large folder does not slow the brush
FEW = 20  # files, which are read sooner here than a worker would start


@dataclass(frozen=True)
class Status:
    revision: str
    state: str
    ids: list[int]
    channels: int = 0
    changed: int = 0
    by_colour: bool = False
    needs_background: bool = False

    @classmethod
    def of(cls, work: Work, photo: Image, strokes: Path, revision: str) -> "Status":
        changed = (*stamp(strokes), 0)[0]
        return cls(
            revision,
            work.state,
            work.ids,
            photo.pixels.shape[-1],
            changed,
            work.by_colour,
            work.needs_background,
        )


class StatusIndex:
    def __init__(self, photos: PhotoFolder, state: ServerState) -> None:
        self._photos, self._state, self._reading = photos, state, Lock()
        self._found = {key: Status(*row) for key, row in state.recall("statuses", {}).items()}
        self._is_kept = True
        self._checked: dict[str, object] = {}
        """The photos whose finding holds, oldest first, with their files' names and the merges then."""

    @property
    def ids(self) -> set[int]:
        return {class_id for each in list(self._found.values()) for class_id in each.ids}

    def note(self, entry: Entry, status: Status) -> None:
        self._found[entry.key], self._is_kept = status, False

    def look(self, wait: bool = False, current: str = "", thorough: bool = False) -> dict[Entry, Status]:
        """For the photos that have a file, or a fault. Unless told to wait, some may be "unread"."""
        photos, found, unread = self._photos, {}, []
        listing, legend = photos.listing(), photos.class_list.read()
        for key in list(self._checked)[: None if thorough else RECHECKED]:
            self._checked.pop(key, None)
        for entry in photos.entries():
            if not (photos.one_file or entry.namesake or entry.stem in listing):
                continue
            terms = listing.get(entry.stem), entry.namesake, legend.merged
            if self._checked.get(entry.key) == terms and entry.key != current:
                found[entry] = self._found[entry.key]
                continue
            try:
                strokes = photos.strokes(entry, listing)
            except InputError:
                found[entry] = Status("", "faulty", [])
                continue
            known, revision = self._found.get(entry.key), revision_of(entry.image, strokes, legend)
            if not known or known.revision != revision:
                known = Status(revision, "unread", [])
                unread.append((entry, strokes))
                self._checked.pop(entry.key, None)
            else:
                self._checked[entry.key] = terms
            found[entry] = known
        if wait:
            self._read(unread, legend)
            found |= {entry: self._found[entry.key] for entry, _ in unread}
        elif (unread or not self._is_kept) and not self._reading.locked():
            Thread(target=self._read, args=[unread, legend], daemon=True).start()
        photos.class_list.include({class_id for each in found.values() for class_id in each.ids})
        return found

    def _read(self, unread: list[tuple[Entry, Path]], legend: Legend) -> None:
        with self._reading:
            for entry, strokes in unread:
                known = self._found.get(entry.key)
                if not known or known.revision != revision_of(entry.image, strokes, legend):
                    own = self._photos.reader, entry.image, strokes, legend
                    self.note(entry, _status(*own) if len(unread) <= FEW else in_worker(_status, *own))
            if not self._is_kept:
                self._is_kept = True
                self._state.keep(
                    "statuses", {key: [*vars(own).values()] for key, own in self._found.copy().items()}
                )


def _status(reader: Reader, image: Path, strokes: Path, legend: Legend) -> Status:
    revision = revision_of(image, strokes, legend)
    try:
        photo = reader.picture(image)
        return Status.of(read_work(strokes, photo, legend), photo, strokes, revision)
    except (InputError, MissingExtraError, OSError):  # it is reported when the photo is opened
        return Status(revision, "faulty" if stamp(strokes) else "empty", [])
