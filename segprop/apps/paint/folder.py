"""The chosen photos, and where their work lives. Both folders are looked at afresh, as people change them."""

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from segprop.apps.paint.class_list import ClassList
from segprop.apps.paint.frames import Reader
from segprop.apps.paint.migration import Migration
from segprop.apps.paint.photo import OpenPhoto
from segprop.apps.paint.review import Review
from segprop.apps.paint.store import stamp
from segprop.core.errors import InputError
from segprop.io.atomic import check_outputs, remove_drafts
from segprop.io.classes import FOLDER_LEGEND, OWN_LEGEND, Legend, legend_path
from segprop.io.folders import fold_name, list_photos, without_masks
from segprop.io.frames.folder import natural_key
from segprop.io.images.formats import RARE_SUFFIXES, SUFFIXES, stem_of, suffix_of

OPEN_PHOTOS = 2


@dataclass(frozen=True)
class Entry:
    image: Path
    namesake: Path | None
    """Another photo that would share its strokes."""

    @cached_property
    def key(self) -> str:
        """What the page calls it. Unlike its place in the list, it holds when photos come and go."""
        return hashlib.sha256(os.fsencode(self.image.name)).hexdigest()[:12]

    @cached_property
    def name(self) -> str:
        return os.fsencode(self.image.name).decode(errors="replace")

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def stem(self) -> str:
        return _folded_stem(self.image.name)


Listing = dict[str, list[str]]
"""The names of the stroke files, by their folded stem."""


class PhotoFolder:
    def __init__(
        self,
        source: Path,
        scribbles: Path | None,
        masks: Path | None = None,
        holds: str = "auto",
        palette: str | None = None,
        reader: Reader | None = None,
    ) -> None:
        """`source` is a photo or a folder. `scribbles` is a folder or, for one photo, a .png file."""
        self.source, self.reader = source, reader or Reader()
        self._holds_masks = bool(masks and masks.resolve() == source.resolve())
        self._list = lru_cache(1)(self._list_photos)
        self._opening = Lock()
        self._open: dict[object, OpenPhoto] = {}
        first = self.entries()[0]
        self.scribbles = scribbles or first.image.parent / "scribbles"
        self.one_file = self.scribbles.suffix.lower() == ".png"
        if self.scribbles.suffix.lower() in SUFFIXES and not self.one_file:
            raise InputError(f"{scribbles}: the page saves strokes as PNG; name a .png or a folder")
        if source.is_dir() and (self.one_file or self.scribbles.resolve() == source.resolve()):
            raise InputError(f"{scribbles}: the strokes of a folder need a folder of their own; name one")
        self.folder = self.scribbles.parent if self.one_file else self.scribbles
        self.class_list = ClassList(
            legend_path(self.scribbles) if self.one_file else self.folder / FOLDER_LEGEND
        )
        self.class_list.read()
        if palette and self.stroke_files():  # kept with the classes, where every reader of strokes finds it
            self.choose({"palette": palette})
        if not source.is_dir():
            self.open(first).read(self.strokes(first))
            check_outputs([self.strokes(first)], [source])
        check_outputs([self.class_list.path])
        self.review = self._start_review(masks, holds) if masks else None
        remove_drafts(self.folder)

    @property
    def exports(self) -> Path:
        folder = self.folder.resolve()
        return folder.with_name(f"{folder.name}-export")

    def entries(self) -> list[Entry]:
        return list(self._list(stamp(self.source)).values())

    def find(self, key: str) -> Entry:
        if entry := self._list(stamp(self.source)).get(key):
            return entry
        raise InputError(f"that photo is no longer in {self.source}; put it back")

    def open(self, entry: Entry, ahead: bool = False) -> OpenPhoto:
        """One that is opened `ahead` of the user may stay besides the last that were used."""
        with self._opening:
            known = self._open.pop(key := (entry.image, stamp(entry.image)), None)
            self._open[key] = known or self._read(entry.image)
            while not known and len(self._open) > OPEN_PHOTOS + ahead:
                self._open.pop(next(iter(self._open))).is_closed = True
            return self._open[key]

    def listing(self) -> Listing:
        names: Listing = defaultdict(list)
        for name in self._names(SUFFIXES):
            names[_folded_stem(name)].append(name)
        for name in self._names(RARE_SUFFIXES):  # as in `list_pictures`, an export goes before its source
            names.setdefault(_folded_stem(name), [name])
        return dict(names)

    def strokes(self, entry: Entry, listing: Listing | None = None) -> Path:
        """The file that holds them, or that will."""
        if self.one_file:
            return self.scribbles
        if entry.namesake:
            raise InputError(f"{entry.image} and {entry.namesake.name} would share their strokes; rename one")
        found = (self.listing() if listing is None else listing).get(entry.stem, [])
        if len(found) > 1:
            raise InputError(f"{self.folder / found[0]} and {found[1]} are for one photo; move one away")
        return self.folder / (found[0] if found else f"{stem_of(entry.image)}.png")

    def stroke_files(self) -> list[Path]:
        paths = [self.folder / name for names in self.listing().values() for name in names]
        return [path for path in ([self.scribbles] if self.one_file else paths) if path.is_file()]

    def migration(self) -> Migration:
        return Migration(self.class_list, [self.folder / name for name in sorted(self._names((OWN_LEGEND,)))])

    def questions(self) -> list[dict[str, object]]:
        """What must be answered before any work. Old class files that agree are taken in without one."""
        with self.class_list.lock:
            migration = self.migration()
            if not (questions := migration.questions()):
                migration.settle([])
            return questions

    def choose(self, choices: dict[str, str]) -> None:
        """While old class files disagree, the folder has no classes of its own."""
        if self.questions() and not self.class_list.path.exists():
            self.class_list.change(lambda _: Legend({}))
        self.class_list.change(lambda legend: replace(legend, choices=legend.choices | choices))

    def _start_review(self, masks: Path, holds: str) -> Review:
        if masks.resolve() == self.folder.resolve():
            raise InputError(f"{masks}: the strokes would replace these masks; name another --scribbles")
        review, legend = Review.of(masks, holds, {each.stem: each.image for each in self.entries()})
        if not (self.class_list.path.exists() or self.listing()):
            self.class_list.change(lambda _: legend)
        return review

    def _names(self, endings: tuple[str, ...]) -> list[str]:
        if self.one_file or not self.folder.is_dir():
            return []
        names = os.listdir(self.folder)  # noqa: PTH208 - thousands of Paths would delay each save
        return [name for name in names if name[0] != "." and name.lower().endswith(endings)]

    def _list_photos(self, _: object) -> dict[str, Entry]:
        photos = list_photos(self.source) if self.source.is_dir() else [self.source]
        photos = without_masks(photos) if self._holds_masks else photos
        namesakes = defaultdict(list)
        for photo in photos:
            namesakes[_folded_stem(photo.name)].append(photo)
        entries = (
            Entry(photo, next((each for each in namesakes[stem] if each is not photo), None))
            for stem in sorted(namesakes, key=natural_key)
            for photo in namesakes[stem]
        )
        return {each.key: each for each in entries}

    def _read(self, image: Path) -> OpenPhoto:
        return OpenPhoto(image, self.reader.picture(image), self.class_list)


@lru_cache(2**16)
def _folded_stem(name: str) -> str:
    return fold_name(name[: len(name) - len(suffix_of(Path(name)))])
