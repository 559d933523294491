"""One open photo, and the masks that follow from its work. What it holds of the disk is only a cache."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

from segprop.api.segmenter import Segmenter
from segprop.errors import InputError
from segprop.files.classes import Legend
from segprop.files.photos import read_photo
from segprop.files.scribbles import Scribbles, from_ids
from segprop.jobs.marking import with_background, with_extras
from segprop.jobs.measuring import Counting
from segprop.jobs.outputs import Outputs
from segprop.jobs.settings import Settings
from segprop.jobs.solving import solve
from segprop.methods import make_method
from segprop.paint.book import Book
from segprop.paint.edits import apply_edit
from segprop.paint.store import Work, read_work, revision_of, write_work
from segprop.segmentation.result import Result

DEFAULTS = {"method": "eftp", "features": "colour", "find": "auto", "suggest": "auto"}


class OutdatedError(Exception):
    """The work changed while its mask was being worked out."""


def settings_of(choices: dict[str, str]) -> Settings:
    chosen = DEFAULTS | choices
    return _settings(chosen["method"], chosen["features"], chosen["find"])


@lru_cache(8)
def _settings(method: str, features: str, find: str) -> Settings:
    return Settings(make_method(method), features, find=find)


def scribbles_of(work: Work, legend: Legend) -> Scribbles:
    """Just as `segprop batch` reads them from the saved files."""
    if work.state not in ("painted", "accepted"):
        raise InputError("a mask needs strokes of two classes, a box or a click")
    strokes = from_ids(work.marks).styled(legend.classes)
    return with_background(with_extras(strokes, work.extras, legend) if work.extras else strokes)


class Sheet:
    def __init__(self, image: Path, book: Book) -> None:
        self.image, self.photo, self._book = image, read_photo(image), book
        if len(self.photo.shape) != 2:
            raise InputError(f"{image}: painting on 3-D stacks is not here yet; use segprop segment")
        self._preparing, self._solving = Lock(), Lock()
        self._segmenters: dict[tuple[str, str], Segmenter] = {}
        self.strokes: Path | None = None
        """Where they were last found, which spares a look through the whole folder."""
        self._latest: tuple[Work, str] | None = None
        self._solved: tuple[object, Outputs] | None = None

    def read(self, strokes: Path) -> tuple[Work, str]:
        """What the disk holds now, and its revision."""
        with self._book.lock:
            legend = self._book.read()
            revision = revision_of(strokes, legend)
            if not self._latest or self._latest[1] != revision:
                self._latest = read_work(strokes, self.photo, legend), revision
            self.strokes = strokes
            return self._latest

    def edit(self, strokes: Path, edit: Any) -> tuple[Work, str, str]:
        """The saved work, and the revisions before and after."""
        with self._book.lock:
            old, before = self.read(strokes)
            self._book.include(old.ids)
            legend = self._book.read()
            work = apply_edit(old, edit, legend)
            self._book.write(legend)  # the first classes are in no file until now
            saved = write_work(strokes, work, old, legend.classes, self.image)
            self.strokes, self._latest = saved, (work, revision_of(saved, legend))
            return work, before, self._latest[1]

    def segmenter(self, settings: Settings) -> Segmenter:
        key = settings.features, settings.find
        with self._preparing:
            if key not in self._segmenters:
                self._segmenters[key] = settings.segmenter(self.photo)
                self._segmenters[key]._prepare()
            return self._segmenters[key]

    def preview(self, work: Work) -> Result:
        """Of the strokes alone, by id."""
        settings = settings_of(self._book.read().choices)
        return self.segmenter(settings).preview(work.marks, settings.method)

    def outputs(self, work: Work) -> Outputs:
        def give_way(*_: int) -> None:
            if self._latest and self._latest[0] is not work:
                raise OutdatedError("the strokes have changed meanwhile; try again")

        with self._solving:
            give_way()
            legend = self._book.read()
            scribbles, settings = scribbles_of(work, legend), settings_of(legend.choices)
            counting, key = Counting(legend.objects), (work, settings, scribbles.background)
            if self._solved and self._solved[0] == key:
                return replace(self._solved[1], scribbles=scribbles, counting=counting)
            result = solve(self.photo, scribbles, settings, give_way, self.segmenter(settings))
            self._solved = key, Outputs(self.photo, scribbles, result, self.image.name, None, counting)
            return self._solved[1]
