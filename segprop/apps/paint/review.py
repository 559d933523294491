"""The masks of another tool or of a batch, to be corrected or accepted one by one. They are only read."""

import csv
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from segprop.apps.paint.class_list import BACKGROUND, FIRST, with_class
from segprop.core.annotations import OBJECT, Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.io.classes import MAX_ID, Legend
from segprop.io.codings import WHITE
from segprop.io.extras import SavedMask
from segprop.io.folders import fold_name, list_pictures
from segprop.io.images.formats import stem_of
from segprop.io.images.read import read_image
from segprop.io.whole_masks import add_mask
from segprop.workflows.exports import RESULTS

SAMPLE = 32  # masks, from which the kind of them all is told
FAR_ID = MAX_ID - 1  # for the background, where not every mask was seen; 255 may mean no answer
SIDE, LEVELS = 200, 12  # of the picture and of each channel, where a mask is held against its colours


@dataclass(frozen=True)
class Review:
    folder: Path
    files: dict[str, Path]
    """By their photo's folded stem."""
    holds: str
    white: tuple[int, ...] = ()
    """Its id, if it is one class among greys. A mask that lacks those would pass for black and white."""

    @classmethod
    def of(cls, folder: Path, holds: str, photos: dict[str, Path]) -> tuple["Review", Legend]:
        """With the classes for a folder that has none yet. A mask that shows its kind settles that of all."""
        own = {path.resolve() for path in photos.values()}
        found = {
            fold_name(stem_of(path)): path for path in list_pictures(folder) if path.resolve() not in own
        }
        found = {stem.removesuffix("_mask"): path for stem, path in found.items()} | found
        if not (files := {stem: found[stem] for stem in photos if stem in found}):
            raise InputError(f"{folder}: no mask here is named like a photo; name them NAME or NAME_mask")
        sample, faults = cls(folder, files, holds)._sample(photos)
        if any(each.mask_objects is not None for each in sample):
            return cls(folder, files, "objects"), FIRST
        review, is_settled = cls(folder, files, "ids"), bool(_ids_in(sample) - {OBJECT, FAR_ID})
        if faults:
            sample, damaged = review._sample(photos)
            if not sample or (not is_settled and faults.keys() - damaged):
                raise faults[min(faults.keys() - damaged or faults)]
        if WHITE in _ids_in(sample):
            sample, _ = (review := replace(review, white=(WHITE,)))._sample(photos)
        return review, _first_classes(_ids_in(sample), len(sample) == len(files))

    @property
    def sampled(self) -> list[str]:
        return list(self.files)[:: -(-len(self.files) // SAMPLE)]

    def read(self, stem: str, photo: Image) -> Annotations:
        marked = Annotations.blank(photo.shape).with_classes(self.white)
        return add_mask(marked, self.files[stem], photo, self.holds, FAR_ID)

    def mask(self, stem: str, photo: Image, legend: Legend) -> SavedMask:
        """Its 0 is the folder's background."""
        found = self.read(stem, photo)
        assert found.mask is not None
        ground = legend.background or FAR_ID
        with blaming(self.files[stem]):
            if max(found.ids) > MAX_ID:
                raise InputError(f"the page takes ids up to {MAX_ID}; pass --mask-holds objects if they are")
            if FAR_ID in found.ids and ground in set(found.ids) - {FAR_ID}:
                raise InputError(
                    f"it has both 0 and the background's id, {ground}; choose another background"
                )
        own = SavedMask(found.to_ids(found.mask).astype(np.uint8), found.mask_objects)
        return own.renumbered({FAR_ID: ground}).renumbered(legend.merged, legend.heirs)

    def recorded_doubts(self) -> dict[str, float]:
        """Those that `batch` wrote beside its masks, if it did for them all."""
        with suppress(OSError, ValueError, KeyError, csv.Error):
            with self.folder.resolve().with_name(RESULTS).open(encoding="utf-8-sig") as file:
                rows = {fold_name(stem_of(Path(row["mask"]))): row["doubt"] for row in csv.DictReader(file)}
            return {stem: float(rows[stem]) for stem in self.files}
        return {}

    def _sample(self, photos: dict[str, Path]) -> tuple[list[Annotations], dict[str, Exception]]:
        sample, faults = [], dict[str, Exception]()
        for stem in self.sampled:
            try:
                sample.append(self.read(stem, read_image(photos[stem])))
            except (InputError, OSError) as error:
                faults[stem] = error
        return sample, faults


def doubt_of(review: Review, stem: str, image: Path) -> float:
    """From 0 to 1: how far the picture's colours fail to bear out the mask."""
    numbers = review.read(stem, photo := read_image(image)).mask
    assert numbers is not None
    sample = (np.s_[:: max(1, max(photo.shape) // SIDE)],) * 2
    numbers, levels = numbers[sample].ravel(), photo.rgb[sample].reshape(-1, 3).astype(int) * LEVELS // 256
    counts = np.zeros((LEVELS, LEVELS, LEVELS, numbers.max() + 1))
    np.add.at(counts, (*levels.T, numbers), 1)
    likely = ndimage.gaussian_filter(counts, (0.5, 0.5, 0.5, 0))
    agreed = (counts * likely / likely.sum(axis=-1, keepdims=True).clip(1e-9)).sum(axis=(0, 1, 2))
    areas = counts.sum(axis=(0, 1, 2))
    things = np.arange(len(areas)) != areas.argmax()
    return 1 - float(agreed[things].sum() / max(areas[things].sum(), 1))


def _ids_in(masks: list[Annotations]) -> set[int]:
    return {class_id for each in masks for class_id in each.ids}


def _first_classes(ids: set[int], is_whole: bool) -> Legend:
    """The background must not take an id that some mask uses."""
    if ids <= {OBJECT, FAR_ID} or ids == FIRST.classes.keys():
        return FIRST
    legend, others = Legend({}), sorted(each for each in ids - {FAR_ID} if each <= MAX_ID)
    for class_id in others:
        legend = with_class(legend, class_id)
    if FAR_ID not in ids:
        return legend
    ground = min(max(others, default=0) + 1, FAR_ID) if is_whole else FAR_ID
    return replace(with_class(legend, ground, BACKGROUND), background=ground)
