"""The learner: a perceptron on a bank of filters, whose scores are then tidied by the picture's edges."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain

import numpy as np

from segprop.core.arrays.banded import filtered, gaussian
from segprop.core.arrays.resample import interpolation
from segprop.core.arrays.tiles import Span, shape_of, tiles
from segprop.features.levels import Levels
from segprop.features.picture import Picture
from segprop.learning.description import Description, Levelling
from segprop.learning.foreign import check_alike
from segprop.learning.learner import Prediction, Predictor, Read
from segprop.learning.novelty import familiarity
from segprop.learning.outlines import place_outlines
from segprop.learning.overview import Overview
from segprop.learning.perceptron import Perceptron, softmax

REACH = 0.7  # pixels; more would lose thin things
GUIDE_BLUR, GUIDE_NOISE, GUIDE_GAIN = 4, 0.005, 2
GUIDE_TILE = 1_000_000  # pixels
SURE = 8  # a margin


@dataclass(frozen=True, eq=False)
class PixelLearner:
    classes: np.ndarray
    find: str
    usual: Levels
    """Of the examples."""
    perceptron: Perceptron
    projection: np.ndarray
    """From a network's features and a 1 to those that the perceptron takes. It is empty if it takes none."""
    colours: np.ndarray
    """A row for each of the levelled colours that the examples hold."""
    summaries: np.ndarray
    """A row for each example, with the figures by which a foreign picture is known."""
    ground: int
    """The column of the class that covers most of the examples."""
    placed: bool
    """Whether it goes by position."""
    skips_black: bool
    outline_gain: float
    """How far outlines move to where the scores are steepest. Only models from earlier releases have any."""
    blur: float
    smoothing: float
    pull: float | None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], classes: np.ndarray, find: str) -> "PixelLearner":
        usual = Levels(*(arrays[field.name] for field in fields(Levels)))
        perceptron = Perceptron(*(arrays[field.name] for field in fields(Perceptron)))
        if perceptron(perceptron.centres[None]).shape != (len(classes), 1) or arrays["ground"] >= len(
            classes
        ):
            raise ValueError("its parts do not fit together")
        return cls(
            classes,
            find,
            usual,
            perceptron,
            arrays["projection"],
            arrays["colours"],
            arrays["looks"],
            int(arrays["ground"]),
            bool(arrays["placed"]),
            bool(arrays["skips_black"]),
            float(arrays["outline_gain"]),
            float(arrays["blur"]),
            float(arrays["smoothing"]),
            float(arrays["pull"]) or None,
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        own = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)[4:]}
        own["looks"] = own.pop("summaries")  # as the file format names them
        return vars(self.usual) | vars(self.perceptron) | own | {"pull": np.array(self.pull or 0.0)}

    @property
    def least_contrast(self) -> np.ndarray:
        return self.usual.least_contrast

    def measure(
        self, overview: Overview, spacing: tuple[float, ...], read: Read, allow_foreign: bool
    ) -> tuple[Predictor, np.ndarray | None]:
        levelling, patches = Levelling.of(overview, self.usual, self.skips_black)
        if not allow_foreign:
            check_alike(patches, levelling.levels, self.usual, self.summaries)
        probe = None if overview.is_whole else levelling.levels.like(self.usual)(overview.even_sample)
        return partial(self._predict_picture, levelling), probe

    def _predict_picture(self, levelling: Levelling, picture: Picture) -> Prediction:
        description = Description(picture, levelling, self.usual, self.placed)
        return self.predict(description, picture.learnt if self.projection.size else None)

    def predict(self, description: Description, learnt: np.ndarray | None) -> Prediction:
        scores, spacing = self._classify(description, learnt), description.spacing
        tidied = _blurred(scores, self.blur, spacing)
        if self.outline_gain:
            place_outlines(tidied, spacing, self.outline_gain)
        if self.pull is None:
            halos = [math.ceil(6 * GUIDE_BLUR / step) for step in spacing]
            for tile in tiles(description.shape, GUIDE_TILE, halos):
                guide = description.levelled[:, *tile.window].mean(axis=0)
                shares = _guided(softmax(scores[:, *tile.window]), guide, spacing)
                tidied[:, *tile.core] += GUIDE_GAIN * self.smoothing * shares[:, *tile.inner]
        if (familiar := familiarity(description.levelled, self.colours, spacing)) is not None:
            tidied *= familiar
        if description.black is not None:
            tidied[:, description.black] = SURE * (np.arange(len(scores)) == self.ground)[:, None]
        return Prediction(tidied, description.levelled, REACH)

    def _classify(self, description: Description, learnt: np.ndarray | None) -> np.ndarray:
        scores = np.empty((len(self.classes), *description.shape), np.float32)
        projected = (
            None if learnt is None else learnt.astype(np.float32) @ self.projection[:-1] + self.projection[-1]
        )
        lows, highs = self.perceptron.bounds
        space = np.empty(
            (len(lows) + 1, max(math.prod(shape_of(each.core)) for each in description.tiles)), np.float32
        )
        space[-1] = 1
        for tile in description.tiles:
            shape = shape_of(tile.core)
            bounded = space[:, : math.prod(shape)]
            features: Iterator[np.ndarray] = (values for _, values in description.features(tile))
            if projected is not None:
                features = chain(features, _enlarged(projected, tile.core, description.shape))
            for values, row, low, high in zip(features, bounded[:-1], lows, highs, strict=True):
                values.clip(low, high, out=row.reshape(shape))
            scores[:, *tile.core] = self.perceptron.scores(bounded).reshape(-1, *shape)
        return scores


def _blurred(values: np.ndarray, sigma: float, spacing: tuple[float, ...]) -> np.ndarray:
    return filtered(values, [gaussian(sigma / step) for step in spacing])


def _guided(shares: np.ndarray, guide: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """Smoothed, but not across the guide's edges (He, Sun and Tang 2010). The first class takes the rest."""

    def mean(values: np.ndarray) -> np.ndarray:
        return _blurred(values, GUIDE_BLUR, spacing)

    middle = mean(guide)
    variance = np.maximum(mean(guide * guide) - middle * middle, 0) + np.float32(GUIDE_NOISE)
    for share in shares[1:]:
        level = mean(share)
        slope = (mean(share * guide) - level * middle) / variance
        share[:] = mean(slope) * guide + mean(level - slope * middle)
    shares[0] = 1 - shares[1:].sum(axis=0)
    return shares


def _enlarged(grid: np.ndarray, core: Span, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Each channel of a grid that covers the picture, at the pixels of one part of it."""
    matrices = [
        interpolation(side, cells)[span] for side, cells, span in zip(shape, grid.shape, core, strict=False)
    ]
    for values in np.moveaxis(grid, -1, 0):
        for matrix in matrices:  # each axis is enlarged, and then goes last
            values = (matrix @ values.reshape(len(values), -1)).T.reshape(*values.shape[1:], -1)
        yield values
