"""Where a suggested mask comes from: a model of the painted photos, the frame before, or a given mask."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segprop.apps.paint.photo import annotations_of
from segprop.apps.paint.runs import encode_runs
from segprop.apps.paint.store import Work
from segprop.core.image import Image
from segprop.io.annotations import read_annotations
from segprop.io.classes import Legend
from segprop.io.extras import SavedMask
from segprop.io.images.read import read_image
from segprop.segmentation.model import Model
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve
from segprop.segmentation.track import track


@dataclass(frozen=True)
class Suggestion:
    runs: bytes
    source: str
    doubt: float = 0

    @classmethod
    def of(cls, result: Result, source: str) -> "Suggestion":
        return cls(encode_runs(result.labels), source, result.doubt)

    @classmethod
    def of_mask(cls, mask: SavedMask) -> "Suggestion":
        return cls(encode_runs(mask.labels), "masks")


def predict(model: Model, photo: Image, choices: dict[str, str]) -> Result:
    """However unlike the examples the photo is, since the user is about to judge it."""
    options = Options.of(choices, model=model, allow_foreign=True)
    return solve(PreparedImage(photo), read_annotations(photo, known=model.known), options)


def suggest_by_model(model: Model, image: Path, choices: dict[str, str]) -> Suggestion:
    return Suggestion.of(predict(model, read_image(image), choices), "model")


def suggest_by_frame(
    before: Image, mask: np.ndarray, photo: Image, legend: Legend
) -> tuple[Suggestion, float]:
    """With how much of the finished `mask` is right once it has been carried there and back."""
    if mask.min() == mask.max():
        return Suggestion(encode_runs(mask), "frame", 1.0), 0.0
    there = _carry(before, mask, photo, legend)
    if there.labels.min() == there.labels.max():
        return Suggestion.of(there, "frame"), 0.0
    return Suggestion.of(there, "frame"), agreement(_carry(photo, there.labels, before, legend).labels, mask)


def agreement(suggested: np.ndarray, finished: np.ndarray) -> float:
    """IoU over all classes but the largest, which would flatter any mask of small things."""
    ground = np.bincount(finished.ravel()).argmax()
    things = (suggested != ground) | (finished != ground)
    return float((suggested == finished)[things].mean()) if things.any() else 1.0


def solve_work(photo: Image, work: Work, legend: Legend) -> Result:
    return solve(PreparedImage(photo), annotations_of(work, legend), Options.of(legend.choices))


def _carry(start: Image, mask: np.ndarray, end: Image, legend: Legend) -> Result:
    options, frames = Options.of(legend.choices), [start.values, end.values]
    *_, result = track(
        frames, {0: mask}, options.method, find="marked", features=str(options.features), channel_axis=-1
    )
    return result
