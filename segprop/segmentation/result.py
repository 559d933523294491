"""A mask together with its picture, so that it can be shown, measured, cut out and saved."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from segprop.analysis.drawing.cutout import draw_cutout, likely_object
from segprop.analysis.drawing.overlay import draw_overlay
from segprop.core.annotations import Annotations
from segprop.core.arguments import FilePath, as_path
from segprop.core.errors import ConvergenceWarning, InputError, check_flag, check_type, wrong_type
from segprop.core.history import History
from segprop.core.image import Image
from segprop.core.objects import Objects
from segprop.core.palette import Colour, parse_colour
from segprop.io.atomic import check_outputs
from segprop.io.history import encode_notes
from segprop.io.masks import check_mask_path, encode_mask, format_suffix
from segprop.io.writer import Corrected, save
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.plan import Plan

DOUBT_SAMPLE = 1_000_000  # pixels
TRIMAP_IDS = [0, 255]  # white is the object, wherever it lies


class Result:
    """A mask and the probabilities behind it. In a notebook it shows as its overlay.

    Attributes:
        labels: The image's height and width (and depth), holding your ids, and 0 where it has no data.
        classes: Those ids, ascending.
        find: "marked" or "all": whether it shows the things stroked, or everything like them.
        odds: The log odds of "all", where `find="auto"` weighed the marks, and otherwise None.
        scorer: What gave the first answer, before any correction: "propagation", "network", "learner",
            "sam", a clip's "memory", or a given "mask".
        converged: False if a solve stopped before the labels were settled.
    """

    def __init__(
        self,
        image: Image,
        annotations: Annotations,
        solved: ProbabilityMap | EnlargedMap,
        plan: Plan,
        given: Objects | None = None,
        options: Options | None = None,
        history: History | None = None,
        weigh: Callable[[], ProbabilityMap] | None = None,
    ) -> None:
        """`given` are the objects that the user told apart: by boxes, outlines or a mask.

        `weigh` gives the probabilities, where `solved` has only the labels.
        """
        if not solved.converged:
            message = "the solve did not converge, so some labels may be wrong; try a smaller alpha"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.image, self.annotations, self._solved = image, annotations, solved
        self.options, self.history, self._weigh = options or Options(), history, weigh
        self.find, self.scorer, self.odds = plan.find, plan.scorer, plan.odds
        self.classes, self.converged = annotations.classes, solved.converged
        self.given = (given or Objects(image.shape)).without(image.missing)
        self.labels = self._spread(self.classes[solved.table.winners])

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each pixel's place in `classes`, from 1, which is what pictures go by."""
        count = len(self.classes)
        if np.array_equal(self.classes, np.arange(1, count + 1)) and self.labels.dtype == np.min_scalar_type(
            count
        ):
            return self.labels
        return self._spread((self._solved.table.winners + 1).astype(np.min_scalar_type(count)))

    @cached_property
    def probabilities(self) -> np.ndarray:
        """One channel per class, last, summing to 1. Built on first use, because it is large."""
        return self._spread(self._weighed.table.shares.toarray(), self._weighed)

    @cached_property
    def uncertainty(self) -> np.ndarray:
        """From 0 where one class has all the probability to 1 where the best has half or less."""
        return self._spread(self._row_uncertainty, self._weighed)

    @property
    def doubt(self) -> float:
        """From 0 to 1: the area of close calls, beside that of all but the largest class."""
        step = max(1, round((self.labels.size / DOUBT_SAMPLE) ** (1 / self.labels.ndim)))
        sample = (np.s_[::step],) * self.labels.ndim
        # Only close calls count, or a faint uncertainty over a wide ground would outweigh a few sure things.
        close = (2 * self._row_uncertainty - 1).clip(0)
        levels = self._spread((255 * close).round().astype(np.uint8), self._weighed)  # a byte a pixel
        doubtful, areas = 2 * levels[sample].sum() / 255, np.bincount(self.numbers[sample].ravel())[1:]
        return float(doubtful / (doubtful + areas.sum() - areas.max(initial=0) + 1))

    @property
    def subject(self) -> int:
        """The class that is meant where none is named."""
        marked, ids = self.annotations, self.annotations.ids
        if marked.object_ids:
            return marked.object_ids[0]
        if ids == TRIMAP_IDS:
            return TRIMAP_IDS[-1]
        if len(ids) == 2 and marked.background is not None:
            return ids[1 - marked.column(marked.background)]
        return ids[likely_object(self.numbers.reshape(-1, self.labels.shape[-1]), len(ids)) - 1]

    @property
    def as_mask(self) -> Annotations:
        """As the answer so far, for a later call to correct. Numbered objects stay as they first came."""
        marked, shape = self.annotations, self.labels.shape
        return replace(
            Annotations.blank(shape),
            ids=marked.ids,
            colours=marked.colours,
            kind=marked.kind,
            names=marked.names,
            background=marked.background,
            mask=self.numbers,
            edits=marked.edits,
            mask_objects=marked.mask_objects,
            history=self._history_if_unedited(),
        )

    def overlay(self) -> np.ndarray:
        """8-bit RGB: the picture with its classes tinted and outlined, and with the strokes."""
        return draw_overlay(self.image.rgb, self.numbers, self.annotations, self.given)

    def cutout(
        self,
        class_id: int | Iterable[int] | None = None,
        *,
        crop: bool = False,
        background: str | Sequence[int] | None = None,
    ) -> np.ndarray:
        """8-bit RGBA: part of the picture, with a soft edge.

        Args:
            class_id: One of `classes`, or several. By default, the boxed one or the least on the edge.
            crop: Leave out the empty margins.
            background: A colour to lay it on: a name, hex such as "#00b140", or RGB from 0 to 255.
        """
        check_flag("crop", crop)
        colour = None if background is None else _as_colour(background)
        if self.labels.ndim != 2:
            raise InputError("a cutout is for a flat picture, not a stack; use labels to mask its voxels")
        chosen = np.isin([-1, *self.annotations.ids], self._chosen_classes(class_id))[self.numbers]
        marked = self.annotations.marks > 0
        return draw_cutout(
            self.image.true_rgb, chosen, self.image.alpha, marked=marked, crop=crop, background=colour
        )

    def objects(self, class_id: int | None = None, *, min_size: int | None = None) -> np.ndarray:
        """A number from 1 for each object of one class, touching ones too, and 0 elsewhere.

        Those of a numbered mask keep their numbers. Those of boxes come next, in order.

        Args:
            class_id: One of `classes`. By default, the boxed one or the least on the edge.
            min_size: Objects of fewer pixels are dropped. By default only specks are.
        """
        from segprop.segmentation.objects import objects_of  # slow to import

        class_id = self.subject if class_id is None else self._check_class(class_id)
        if min_size is not None:
            check_type("min_size", min_size, Real, "a number of pixels")
        found = objects_of(self, [class_id], min_size)
        return replace(found, members=tuple(each for each in found if each.class_id == class_id)).numbers()

    def save(self, path: FilePath) -> None:
        """Write the mask as the command does, in the format that the name ends in."""
        check_mask_path(path := as_path(path), max(self.annotations.ids), self.labels.ndim)
        check_outputs([path], [*self.image.files, *self.annotations.files])
        source = self.image.files[0] if self.image.files else self.image.pixels
        save({path: encode_result(self, format_suffix(path))}, source, corrected=as_corrected(self, path))

    def __repr__(self) -> str:
        return (
            f"Result(shape={self.labels.shape}, classes={self.classes.tolist()}, converged={self.converged})"
        )

    def _repr_png_(self) -> bytes:
        from segprop.analysis.drawing.thumbnail import encode_thumbnail  # slow to import

        return encode_thumbnail(self.image, self.numbers, self.annotations, self.given)

    @property
    def _row_uncertainty(self) -> np.ndarray:
        return (2 - 2 * self._weighed.table.best_shares()).clip(0, 1)

    @cached_property
    def _weighed(self) -> ProbabilityMap | EnlargedMap:
        return self._weigh() if self._weigh else self._solved

    def _spread(self, values: np.ndarray, solved: ProbabilityMap | EnlargedMap | None = None) -> np.ndarray:
        solved = solved or self._solved
        if isinstance(solved, ProbabilityMap) and np.array_equal(values, np.arange(len(values)) + 1):
            pixels = solved.rows.astype(values.dtype, copy=False) + 1  # far faster than a look-up
        else:
            pixels = solved.spread(values)
        if self.image.missing is not None:
            pixels[self.image.missing] = 0
        return pixels

    def _history_if_unedited(self) -> History | None:
        """Replaying it would undo whatever the caller has since written into `labels`."""
        solved = self._spread(self.classes[self._solved.table.winners])
        return self.history if np.array_equal(solved, self.labels) else None

    def _check_class(self, class_id: Any) -> int:
        check_type("class_id", class_id, Real, f"one of {self.classes.tolist()}")
        if class_id not in self.classes:
            raise InputError(f"no class has the id {class_id}; choose one of {self.classes.tolist()}")
        return int(class_id)

    def _chosen_classes(self, given: int | Iterable[int] | None) -> list[int]:
        if given is None:
            return [self.subject]
        is_several = np.iterable(given) and not isinstance(given, str | bytes | Mapping)
        ids = list(given) if is_several and isinstance(given, Iterable) else [given]
        if not ids:
            raise wrong_type("class_id", given, f"one or more of {self.classes.tolist()}")
        return [self._check_class(each) for each in ids]


def encode_result(result: Result, suffix: str) -> bytes:
    """The mask's file, which remembers the marks."""
    marked = result.annotations
    labels = result.labels.astype(np.min_scalar_type(max(marked.ids)), copy=False)
    notes = encode_notes(result._history_if_unedited(), labels)
    sources = *marked.files, *marked.mask_files
    return encode_mask(labels, marked.palette, suffix, result.image.calibration, marked.names, notes, sources)


def as_corrected(result: Result, path: Path) -> Corrected | None:
    """For saving it there. A painted folder keeps its own corrections, so they can be written again."""
    marked = result.annotations
    return None if marked.mask is None or marked.complete else Corrected(path, marked.mask_files)


def _as_colour(given: str | Sequence[int]) -> Colour:
    with suppress(TypeError, ValueError):
        red, green, blue = levels = parse_colour(given) if isinstance(given, str) else given
        # Whole numbers only: (0, 0.5, 1) is a colour on another scale.
        if all(isinstance(level, Integral) and 0 <= int(level) <= 255 for level in levels):
            return int(red), int(green), int(blue)
    raise wrong_type("background", given, "a colour's name, hex such as '#00b140', or RGB from 0 to 255")
