"""The masks of a review as they now stand, each under its name and coded as it came."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.review import Review
from segprop.apps.paint.sources import solve_work
from segprop.apps.paint.store import DONE, Work, read_work, write_work
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.atomic import write_files
from segprop.io.classes import Legend
from segprop.io.codings import VOC_COLOURS
from segprop.io.extras import SavedMask, extras_path
from segprop.io.images.align import align
from segprop.io.images.formats import read_raster, stem_of
from segprop.io.images.raster import Raster
from segprop.io.images.read import read_image
from segprop.io.masks import encode_like, format_suffix
from segprop.io.writer import Writer, save
from segprop.segmentation.objects import objects_of

SEEN = 1000  # pixels of a class, whose commonest value stands for it


@dataclass(frozen=True)
class GivenMask:
    path: Path
    raster: Raster
    labels: np.ndarray
    """The page's ids before any merge, or the objects' numbers."""

    @property
    def values(self) -> np.ndarray:
        """A row for each pixel, with any alpha last."""
        parts = (each for each in (self.raster.pixels, self.raster.alpha) if each is not None)
        return np.hstack([each.reshape(self.labels.size, -1) for each in parts])

    @property
    def coding(self) -> object:
        raster = self.raster
        return raster.pixels.dtype, raster.axes, raster.alpha is None, raster.palette is None

    def value_of(self, label: int) -> np.ndarray:
        own = self.values[self.labels.ravel() == label]
        rows, counts = np.unique(own[:: len(own) // SEEN + 1], axis=0, return_counts=True)
        return rows[counts.argmax()]


@dataclass(frozen=True)
class ReviewedMasks:
    photos: PhotoFolder
    review: Review
    legend: Legend
    out: Path

    def export(self, entry: Entry, is_painted: bool) -> bool:
        """Returns whether it has a mask. If it has none, an earlier export of it is set aside."""
        given, writer = self.review.files.get(entry.stem), Writer([self.out], lambda _: None)
        files = {}
        try:
            files = self._files(entry) if given or is_painted else {}
        finally:
            if given and not files and (self.out / given.name).exists():
                writer.set_aside(self.out / given.name, "is declined or damaged")
        save(files, entry.image, writer=writer)
        return bool(files)

    def stage(self, entry: Entry, is_painted: bool) -> bool:
        """Its marks for `batch`, with an unseen mask as if it were accepted. Returns whether it has any."""
        strokes = self.photos.strokes(entry)
        if is_painted:
            for path in filter(Path.exists, (strokes, extras_path(strokes))):
                write_files({self.out / path.relative_to(strokes.parent): path.read_bytes()})
            return True
        if entry.stem not in self.review.files:
            return False
        work = read_work(strokes, photo := read_image(entry.image), self.legend)
        if work.extras.declined:
            return False
        mask = self.review.mask(entry.stem, photo, self.legend)
        legend = self.photos.class_list.include(mask.ids)
        write_work(self.out / strokes.name, work.with_masks(mask, None), work, legend, entry.image)
        return True

    def _files(self, entry: Entry) -> dict[Path, bytes]:
        work = read_work(self.photos.strokes(entry), photo := read_image(entry.image), self.legend)
        if work.extras.declined and work.state not in DONE:
            return {}
        try:
            given, path = self._read(entry.stem, photo), self.review.files[entry.stem]
        except (InputError, OSError, KeyError):
            if work.state not in DONE:
                raise
            like, labels = next(self._others()), self._labels(entry, photo, work)  # painted from nothing
            raster = replace(like.raster, calibration=photo.calibration)
            values = np.zeros((labels.size, like.values.shape[1]), like.values.dtype)
            raster = self._recode(replace(like, raster=raster), values, labels, np.ones(labels.shape, bool))
            name = stem_of(self.review.files.get(entry.stem, entry.image)) + format_suffix(like.path)
            return {self.out / name: encode_like(raster, like.path)}
        labels = self._labels(entry, photo, work)
        changed = labels != given.labels
        if self.review.holds != "objects":  # what it left without a label stays so
            changed &= (given.labels > 0) | (work.marks > 0)
        if not changed.any():
            return {self.out / path.name: path.read_bytes()}
        return {self.out / path.name: encode_like(self._recode(given, given.values, labels, changed), path)}

    def _labels(self, entry: Entry, photo: Image, work: Work) -> np.ndarray:
        if work.state not in DONE:
            return _labels_of(self.review.mask(entry.stem, photo, self.legend))
        result = solve_work(photo, work, self.legend)
        if self.review.holds != "objects":
            return result.labels
        return objects_of(result, set(result.annotations.ids) - {self.legend.background}).numbers()

    def _recode(self, like: GivenMask, values: np.ndarray, labels: np.ndarray, where: np.ndarray) -> Raster:
        raster, pixels = like.raster, np.flatnonzero(where)
        found, places = np.unique(labels.take(pixels), return_inverse=True)
        rows = np.array([self._value(like, label) for label in found.tolist()])
        if not np.array_equal(rows.astype(values.dtype), rows):
            values, raster = values.astype(np.min_scalar_type(rows.max())), replace(raster, palette=None)
        values[pixels] = rows[places]
        bands = values.reshape(*labels.shape, -1)
        if raster.alpha is not None:
            bands, raster = bands[..., :-1], replace(raster, alpha=bands[..., -1].astype(np.uint8))
        return replace(raster, pixels=bands if raster.axes.endswith("C") else bands[..., 0])

    def _value(self, like: GivenMask, label: int) -> np.ndarray:
        """What this mask or another has for a class. A new class or object has its number, or its colour."""
        for each in chain([like], () if self.review.holds == "objects" else self._others()):
            if each.coding == like.coding and (each.labels == label).any():
                return each.value_of(label)
        number = 0 if label == self.legend.background and self.review.holds != "objects" else label
        colour = self.legend.colours.get(number, VOC_COLOURS[number and number % 254 + 1])
        alpha = [255] * (like.raster.alpha is not None)
        return np.array([*(colour if like.raster.axes.endswith("C") else [number]), *alpha])

    def _others(self) -> Iterator[GivenMask]:
        images = {each.stem: each.image for each in self.photos.entries()}
        for stem in self.review.sampled:
            with suppress(InputError, OSError, KeyError):
                yield self._read(stem, read_image(images[stem]))

    def _read(self, stem: str, photo: Image) -> GivenMask:
        mask, path = self.review.mask(stem, photo, replace(self.legend, merged={})), self.review.files[stem]
        return GivenMask(path, align(read_raster(path), photo.shape, photo.calibration), _labels_of(mask))


def _labels_of(mask: SavedMask) -> np.ndarray:
    return mask.labels if mask.objects is None else mask.objects
