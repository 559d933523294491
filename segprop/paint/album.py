"""The chosen photos, and where their strokes live."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

from segprop.errors import InputError
from segprop.files.atomic import check_outputs, remove_drafts
from segprop.files.classes import Legend, Style, legend_path, read_legend
from segprop.files.folders import Case, list_photos, pair_by_name
from segprop.files.raster import SUFFIXES
from segprop.paint.sheet import Sheet
from segprop.palette import NAMED

FIRST_CLASSES = {1: Style("Object", NAMED["red"]), 2: Style("Background", NAMED["blue"])}
OPEN_PHOTOS = 2


class Album:
    def __init__(self, source: Path, scribbles: Path | None) -> None:
        """`source` is a photo or a folder. `scribbles` is a folder or, for one photo, a .png file."""
        photos = list_photos(source) if source.is_dir() else [source]
        self.scribbles = scribbles or photos[0].parent / "scribbles"
        self._one_file = self.scribbles.suffix.lower() == ".png"
        if self.scribbles.suffix.lower() in SUFFIXES and not self._one_file:
            raise InputError(f"{scribbles}: the page saves strokes as PNG; name a .png or a folder")
        if source.is_dir() and (self._one_file or self.scribbles.resolve() == source.resolve()):
            raise InputError(f"{scribbles}: the strokes of a folder need a folder of their own; name one")
        self._cases = pair_by_name({"photo": photos})
        self._opening, self._open = Lock(), lru_cache(OPEN_PHOTOS)(self._read)
        if not source.is_dir():
            self.open(0)
        first = self._strokes(self._cases[0])
        check_outputs([first], photos)
        remove_drafts(first.parent)

    def __len__(self) -> int:
        return len(self._cases)

    def open(self, number: int) -> Sheet:
        with self._opening:
            return self._open(number)

    def listing(self) -> list[dict[str, object]]:
        return [{"name": case.files["photo"][0].name, "done": self._is_done(case)} for case in self._cases]

    def _read(self, number: int) -> Sheet:
        case = self._cases[number]
        return Sheet(case["photo"], self._strokes(case), self._latest_classes())

    def _strokes(self, case: Case) -> Path:
        return self.scribbles if self._one_file else self.scribbles / f"{case.id}.png"

    def _legend(self, case: Case) -> Legend | None:
        with suppress(InputError):  # it is reported when its own photo is opened
            return read_legend(self._strokes(case))
        return None

    def _is_done(self, case: Case) -> bool:
        return self._strokes(case).exists() and (not (legend := self._legend(case)) or legend.done)

    def _latest_classes(self) -> dict[int, Style]:
        """A new photo starts with the classes last painted with, so that ids agree across a folder."""
        paths = ((legend_path(self._strokes(case)), case) for case in self._cases)
        saved = {path.stat().st_mtime_ns: case for path, case in paths if path.exists()}
        legend = self._legend(saved[max(saved)]) if saved else None
        return legend.classes if legend else FIRST_CLASSES
