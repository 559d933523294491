"""The two kinds of model: of pixels, which finds all, and of superpixels, which finds the marked things."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from segprop.core.arrays.resample import resample
from segprop.core.arrays.tiles import tiles, whole
from segprop.features.picture import Picture
from segprop.features.superpixel_features import measure_superpixels
from segprop.features.transform import FeatureTransform
from segprop.learning.learner import Learner, Prediction, Predictor, Read
from segprop.learning.overview import Overview
from segprop.learning.version1.classifier import Classifier
from segprop.learning.version1.filters import REACH, responses
from segprop.learning.version1.levels import Percentiles
from segprop.learning.version1.outlines import Overall, place_outlines
from segprop.learning.version1.statistics import Statistics

TILE_PIXELS = {2: 250_000, 3: 1_500_000}
LEARNT_LENGTH, LEARNT_GAIN = 0.3, 33  # of a vector of learnt features, for pixels and for superpixels
APPEARANCE = {"lightness": 0.08, "chroma": 0.2, "hue": 10, "texture": 0.5, "near_texture": 1}
ACROSS, DOWN = 3, 14
SHARPNESS = 2
SOLVE_REACH = 2  # pixels
PULL, LEARNT_PULL = 0.03, 0.4


def migrate(
    arrays: Mapping[str, np.ndarray], ids: list[int], errors: float, has_learnt: bool
) -> dict[str, np.ndarray]:
    """The arrays of a file of version 1, without the samples that it was learnt from."""
    classifier = Classifier(arrays["weights"], arrays["biases"], arrays["centres"])
    scores = np.sort(classifier(arrays["rows"]), axis=1)
    leads = scores[:, -1] - scores[:, -2]
    added = {
        "margin": np.min([np.median(leads[arrays["ids"] == each]) for each in ids]),
        "errors": np.array(errors),
        "pull": np.array(LEARNT_PULL if has_learnt else PULL),
    }
    return {name: each for name, each in arrays.items() if name not in ("rows", "ids", "strokes")} | added


def from_arrays(arrays: Mapping[str, np.ndarray], classes: np.ndarray, find: str) -> Learner:
    classifier = Classifier(arrays["weights"], arrays["biases"], arrays["centres"])
    if not classifier.weights.shape[1:] == classifier.biases.shape == classes.shape:
        raise ValueError("its parts do not fit together")
    if find == "marked":
        return OfSuperpixels(classes, classifier, FeatureTransform.from_arrays(arrays), float(arrays["pull"]))
    return OfPixels(
        classes, classifier, Percentiles.from_arrays(arrays), float(arrays["errors"]), float(arrays["margin"])
    )


@dataclass(frozen=True, eq=False)
class OfPixels:
    classes: np.ndarray
    classifier: Classifier
    levels: Percentiles
    """Those of the examples or, once it has measured one, of a picture."""
    errors: float
    """The share of its samples that it got wrong."""
    margin: float
    """By how much a class usually led under its own strokes."""
    overall: Overall | None = None
    find, pull = "all", None

    @property
    def least_contrast(self) -> np.ndarray:
        return self.levels.least_contrast

    def measure(
        self, overview: Overview, spacing: tuple[float, ...], read: Read, allow_foreign: bool
    ) -> tuple[Predictor, np.ndarray | None]:
        levels, boxes = Statistics.after(overview, spacing, self.levels)
        if overview.is_whole:
            return replace(self, levels=levels), None
        probes = [levels(pixels) for pixels in read(boxes or [whole(overview.shape)])]
        scores = [self._scores(each, spacing) for each in probes]
        overall = place_outlines(scores, self.errors, self.margin, spacing)
        return replace(self, levels=levels, overall=overall), np.concatenate(probes, axis=1)

    def __call__(self, picture: Picture) -> Prediction:
        levelled, learnt = self.levels(picture.pixels), picture.learnt
        scores = self._scores(levelled, picture.spacing)
        if learnt is not None:
            learnt = learnt * (LEARNT_LENGTH / (np.linalg.norm(learnt, axis=-1).mean() or 1))
            scores += np.moveaxis(resample(self.classifier.leads_of_last(learnt), picture.shape), -1, 0)
        overall = self.overall if learnt is None else None
        place_outlines([scores], self.errors, self.margin, picture.spacing, overall)
        return Prediction(scores, levelled, SOLVE_REACH)

    def to_arrays(self) -> dict[str, np.ndarray]:
        figures = {"errors": np.array(self.errors), "margin": np.array(self.margin)}
        return self.levels.to_arrays() | vars(self.classifier) | figures

    def _scores(self, levelled: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
        scores = np.empty((len(self.classes), *levelled.shape[1:]), np.float32)
        halos = [math.ceil(REACH / step) for step in spacing]
        for tile in tiles(levelled.shape[1:], TILE_PIXELS[len(spacing)], halos):
            pictures = [each[tile.inner] for each in responses(levelled[:, *tile.window], spacing)]
            scores[:, *tile.core] = self.classifier.leads(np.array(pictures))
        return scores


@dataclass(frozen=True, eq=False)
class OfSuperpixels:
    classes: np.ndarray
    classifier: Classifier
    transform: FeatureTransform
    pull: float
    find, least_contrast = "marked", np.array(np.inf)

    def measure(
        self, overview: Overview, spacing: tuple[float, ...], read: Read, allow_foreign: bool
    ) -> tuple[Predictor, np.ndarray | None]:
        return self, None

    def __call__(self, picture: Picture) -> Prediction:
        colours = picture.features_on(picture.grid, self.transform).colours
        measures = measure_superpixels(colours, picture.grid.scale)
        rows = [gain * measures.appearance[name] for name, gain in APPEARANCE.items()]
        rows.append(measures.positions * ((DOWN, ACROSS) if len(picture.shape) == 2 else ACROSS))
        if picture.learnt is not None:
            rows.append(LEARNT_GAIN * measures.superpixels.pool(picture.learnt))
        scores = SHARPNESS * self.classifier(np.hstack(rows, dtype=np.float32))
        return Prediction(scores.T[:, measures.superpixels.index], colours / 100, SOLVE_REACH)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.transform.to_arrays() | vars(self.classifier) | {"pull": np.array(self.pull)}
