"""One open photo: its strokes, saved at every change, and the masks that follow from them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from segprop.api.segmenter import Segmenter
from segprop.errors import InputError
from segprop.files.atomic import check_outputs, write_files
from segprop.files.classes import MAX_ID, Legend, Style, legend_path, read_legend
from segprop.files.masks import encode_mask
from segprop.files.photos import read_photo
from segprop.files.scribbles import SAVED_AS_IDS, from_ids, read_strokes
from segprop.jobs.outputs import Outputs
from segprop.jobs.settings import Settings
from segprop.paint.runs import with_runs
from segprop.segmentation.result import Result


class OutdatedError(Exception):
    """The strokes changed while their mask was being worked out."""


@dataclass(frozen=True)
class Solved:
    marks: np.ndarray
    settings: Settings
    result: Result


class Sheet:
    """`marks` is replaced and never changed in place, so a solve needs no lock against painting."""

    def __init__(self, image: Path, strokes: Path, classes: Mapping[int, Style]) -> None:
        """`classes` are for a photo that has no strokes yet."""
        self.image, self.strokes, self.photo = image, strokes, read_photo(image)
        if len(self.photo.shape) != 2:
            raise InputError(f"{image}: painting on 3-D stacks is not here yet; use segprop segment")
        self.marks = np.zeros(self.photo.shape, np.uint8)
        legend = read_legend(strokes)
        self.classes = dict(legend.classes if legend else classes)
        self._original: bytes | None = None
        if strokes.exists():
            self._load(legend)
        self._saving, self._preparing, self._solving = Lock(), Lock(), Lock()
        self._segmenters: dict[str, Segmenter] = {}
        self._solved: Solved | None = None

    def edit(self, runs: Any, classes: Mapping[int, Style]) -> bool:
        """Paint and save, and say whether the photo is done. An edit can be repeated if its save fails."""
        with self._saving:
            classes = {**self.classes, **classes}
            if runs != []:
                self.marks = with_runs(self.marks, runs, classes)
            self.classes = classes
            marked = self.marks[self.marks > 0]
            legend = Legend(classes, done=bool((marked != marked[:1]).any()))
            files = self._backup() | {self.strokes: self.encode_strokes()}
            files[legend_path(self.strokes)] = legend.encode()
            check_outputs(files, [self.image])
            write_files(files)
            self._original = None
            return legend.done

    def encode_strokes(self) -> bytes:
        return encode_mask(self.marks, {key: each.colour for key, each in self.classes.items()}, ".png")

    def segmenter(self, settings: Settings) -> Segmenter:
        with self._preparing:
            if settings.features not in self._segmenters:
                self._segmenters[settings.features] = settings.segmenter(self.photo)
                self._segmenters[settings.features]._prepare()
            return self._segmenters[settings.features]

    def preview(self, settings: Settings) -> Result:
        return self.segmenter(settings).preview(self.marks, settings.method)

    def segment(self, settings: Settings) -> Result:
        marks = self.marks

        def give_way(*_: int) -> None:
            if self.marks is not marks:
                raise OutdatedError

        with self._solving:
            if not (self._solved and self._solved.marks is marks and self._solved.settings == settings):
                give_way()
                result = self.segmenter(settings).segment(marks, settings.method, progress=give_way)
                self._solved = Solved(marks, settings, result)
            return self._solved.result

    def outputs(self, settings: Settings, cutout_class: int | None) -> Outputs:
        """Just as `segprop segment` makes them from the saved file."""
        scribbles = from_ids(self.marks).styled(self.classes)
        if cutout_class is not None and cutout_class not in scribbles.ids:
            raise InputError("the chosen class has no stroke yet; choose the class to cut out")
        result = self.segmenter(settings).segment(scribbles.marks, settings.method)
        return Outputs(self.photo, scribbles, result, self.image.name, cutout_class)

    def _load(self, legend: Legend | None) -> None:
        found = read_strokes(self.strokes, self.photo)
        if not legend or found.kind != SAVED_AS_IDS:
            self._original = self.strokes.read_bytes()
        if 0 in found.ids:
            found = found.without_zero()
        if max(found.ids, default=0) > MAX_ID:
            raise InputError(f"{self.strokes}: the page takes ids up to {MAX_ID}; use segprop segment")
        self.marks = found.to_ids(found.marks) if found.ids else self.marks
        named = {key: Style(f"Class {key}", colour) for key, colour in found.palette.items()}
        self.classes = named | legend.classes if legend else self.classes | named

    def _backup(self) -> dict[Path, bytes]:
        """Strokes from another program are kept as they came, since a save rewrites them as plain ids."""
        if self._original is None:
            return {}
        digest = hashlib.sha256(self._original).hexdigest()[:8]
        return {self.strokes.parent / "originals" / f"{self.strokes.stem}-{digest}.png": self._original}
