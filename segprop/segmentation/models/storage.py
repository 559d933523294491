"""What a model knows, and its file."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.arguments import files_of
from segprop.core.errors import InputError
from segprop.core.palette import Colour, default_colours
from segprop.features.backbone import COLOUR_ONLY
from segprop.io.archive import NOT_A_MODEL, encode_archive, read_archive
from segprop.io.classes import KnownClasses
from segprop.learning.learner import Learner
from segprop.learning.pixels import PixelLearner
from segprop.learning.version1 import learners as version1
from segprop.segmentation.models.kind import Kind

PERCEPTRON, LINEAR = "perceptron", "linear"

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, repr=False, eq=False)
class StoredModel:
    """All that a model knows. The public `Model` adds what it does."""

    kind: Kind
    learner: Learner
    features: str
    channels: tuple[int, ...] | None
    held_out: dict[int, float]
    iou: dict[int, float]
    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, Colour] = field(default_factory=dict)
    parting: dict[int, list[float]] = field(default_factory=dict)
    """By id, what numbered masks have taught about the borders between a class's objects."""
    path: Path | None = None
    """The file that it was loaded from."""
    inputs: tuple[Path, ...] = ()
    """The files that it was learnt from."""
    source: Path | str = ""
    """What stays the same when it is learnt again with more marks: its pictures' folder, or a digest."""

    @property
    def classes(self) -> np.ndarray:
        """The ids, ascending."""
        return self.learner.classes.astype(np.min_scalar_type(self.learner.classes.max()))

    @property
    def find(self) -> str:
        return self.learner.find

    @property
    def known(self) -> KnownClasses:
        ids = self.classes.tolist()
        colours = dict(zip(ids, default_colours(ids), strict=True)) | self.colours
        return KnownClasses(
            self.path or Path("the model"), self.names, colours, self.inputs + files_of(self.path)
        )

    @cached_property
    def digest(self) -> str:
        """It tells the contents, wherever the file is moved."""
        return hashlib.sha256(encode_model(self)).hexdigest()


def encode_model(model: StoredModel) -> bytes:
    header = vars(model.kind) | {"find": model.find, "features": model.features, "chosen": model.channels}
    header["learner"] = PERCEPTRON if isinstance(model.learner, PixelLearner) else LINEAR
    figures: dict[str, dict[int, Any]] = {
        "name": model.names,
        "colour": model.colours,
        "held_out": model.held_out,
        "iou": model.iou,
        "parting": model.parting,
    }
    header["classes"] = [
        {"id": key} | {name: by_id.get(key) for name, by_id in figures.items()}
        for key in model.classes.tolist()
    ]
    return encode_archive(header, model.learner.to_arrays())


def read_model(path: Path) -> dict[str, Any]:
    """The fields of a `Model`."""
    header, arrays = read_archive(path)
    try:
        return _assemble(*(_from_version_1(header, arrays) if header["version"] == 1 else (header, arrays)))
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(NOT_A_MODEL) from error


def _from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    classes = [each | {"iou": None, "parting": None} for each in header["classes"]]
    ids, has_learnt = [each["id"] for each in classes], header["features"] != COLOUR_ONLY
    arrays = version1.migrate(arrays, ids, float(header["errors"]), has_learnt)
    return header | {"learner": LINEAR, "chosen": None, "classes": classes}, arrays


def _assemble(header: Header, arrays: Arrays) -> dict[str, Any]:
    def by_id(key: str) -> dict[int, Any]:
        return {each["id"]: each[key] for each in header["classes"] if each[key] is not None}

    classes = np.array([each["id"] for each in header["classes"]])
    if header["find"] not in ("all", "marked") or not all(
        np.isfinite(each).all() for each in arrays.values()
    ):
        raise ValueError("its parts do not fit together")
    read = {PERCEPTRON: PixelLearner.from_arrays, LINEAR: version1.from_arrays}[header["learner"]]
    return {
        "kind": Kind(int(header["axes"]), int(header["channels"])),
        "learner": read(arrays, classes, header["find"]),
        "channels": header["chosen"] and tuple(map(int, header["chosen"])),
        "features": str(header["features"]),
        "held_out": by_id("held_out"),
        "iou": by_id("iou"),
        "parting": by_id("parting"),
        "names": by_id("name"),
        "colours": {key: (red, green, blue) for key, (red, green, blue) in by_id("colour").items()},
    }
