"""Every choice that changes a mask, with its default. It is also the key of every cache and receipt."""

import hashlib
import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from segprop.core.arguments import as_array
from segprop.core.errors import InputError, check_flag, check_type, wrong_type
from segprop.core.limits import MAX_NEIGHBOURS
from segprop.features.backbone import COLOUR_ONLY, SAM
from segprop.features.picture import FeatureChoice, load_networks
from segprop.io.classes import KnownClasses
from segprop.io.strokes.indexed import PALETTES
from segprop.io.whole_masks import HOLDS
from segprop.propagation.methods import EFTP, make_method
from segprop.propagation.methods.base import Method

if TYPE_CHECKING:  # the learner is slow to import
    from segprop.segmentation.models.storage import StoredModel

FINDS, GRAPHS = ("auto", "marked", "all"), ("regions", "pixels")
PARAMETERS = ("alpha", "mu", "eta", "clamp")
SAVED = ("method", "features", "find")  # by the painting page
MAX_POSITION = 1e6


@dataclass(frozen=True)
class Options:
    method: Method = field(default_factory=EFTP)
    features: FeatureChoice = COLOUR_ONLY
    find: str = "auto"
    graph: str = "regions"
    neighbours: int | None = None
    position: float | None = None
    """What the picture's side counts for, in units of lightness. None, as for k, is the graph's own."""
    exact: bool = False
    plain: bool = False
    """Whether the marks are propagated as the papers have it, with no network."""
    model: "StoredModel | None" = None
    allow_foreign: bool = False
    """Whether the model may take a picture that is plainly unlike its examples."""
    channels: tuple[int, ...] | None = None
    """Those that decide the mask, counted from 1."""
    saved: tuple[str, ...] = field(default=(), repr=False)
    """Those that come from the painting page. They are for a whole folder, so they hold where they apply."""

    # How files are read.
    size: int | None = None
    unmarked: int | None = None
    palette: str | None = None
    """Whether indexed strokes go by "ids" or "colours". None leaves it to the file."""
    mask_holds: str = "auto"
    series: int | None = None
    """Which of a file's several scenes or series, from 1."""
    time: int | None = None
    """Which of its time points, from 0."""
    axes: str | None = None
    spacing: tuple[float, ...] | None = None

    @classmethod
    def of(cls, saved: Mapping[str, Any] | None = None, **given: Any) -> "Options":
        """From what a user gave, where None is no choice. A model's choices come next, then `saved` ones."""
        given = {name: value for name, value in given.items() if value is not None}
        parameters = {name: given.pop(name) for name in PARAMETERS if name in given}
        kept = {name: saved[name] for name in SAVED if saved and saved.get(name) and name not in given}
        chosen: dict[str, Any] = kept | given | {"saved": tuple(kept)}
        if isinstance(chosen.get("features"), os.PathLike):
            chosen["features"] = os.fspath(chosen["features"])
        if "channels" in chosen:
            chosen["channels"] = _as_channels(chosen["channels"])
        if model := given.get("model"):
            chosen |= _fixed_by(model, {name: chosen[name] for name in given})
        method, options = chosen.pop("method", "eftp"), cls(**chosen)
        if options.allow_foreign and not options.model:
            raise InputError("--allow-foreign is for a model; give --model, or leave it out")
        method = make_method(method, options.graph, **parameters)
        if isinstance(options.features, str):  # so that a wrong name is said once, and not for every photo
            load_networks(options.features)
        return replace(options, method=method)

    def __post_init__(self) -> None:
        neighbours, position = self.neighbours, self.position
        for name, choices in (("find", FINDS), ("graph", GRAPHS), ("mask_holds", HOLDS)):
            if not isinstance(value := getattr(self, name), str) or value not in choices:
                raise wrong_type(name, value, f"one of {', '.join(choices)}")
        if self.palette is not None and not (isinstance(self.palette, str) and self.palette in PALETTES):
            raise wrong_type("palette", self.palette, f"one of {', '.join(PALETTES)}")
        check_flag("exact", self.exact)
        check_flag("plain", self.plain)
        check_flag("allow_foreign", self.allow_foreign)
        check_type("neighbours", neighbours, Integral | None, "a whole number")
        check_type("series", self.series, Integral | None, "a whole number")
        check_type("time", self.time, Integral | None, "a whole number")
        check_type("position", position, Real | None, "a number")
        if neighbours is not None and not 1 <= neighbours <= MAX_NEIGHBOURS:
            raise InputError(
                f"neighbours is {neighbours!r}; choose a whole number from 1 to {MAX_NEIGHBOURS}"
            )
        if position is not None and not 0 <= position <= MAX_POSITION:
            raise InputError(f"position is {position!r}; choose a number from 0 to {MAX_POSITION:,.0f}")

    @property
    def preparation(self) -> Hashable:
        """The part that decides the work which no mark changes."""
        features = self.features if isinstance(self.features, str) else id(self.features)
        return (
            features,
            self.graph,
            repr((self.neighbours, self.position)),
            self.model,
            self.channels,
            self.allow_foreign,
        )

    @property
    def digest(self) -> str:
        """Of those that a first answer depends on, but for the method, which may change along the way."""
        features, model = self.features if isinstance(self.features, str) else None, self.model
        graph = self.graph, self.neighbours, self.position, self.exact, self.plain, self.method.clamp
        described = features, self.find, graph, self.channels, model and model.digest
        return hashlib.sha256(ascii(described).encode()).hexdigest()[:16]

    def insists_on(self, name: str) -> bool:
        return name not in self.saved

    @property
    def wants_sam(self) -> bool:
        return isinstance(self.features, str) and self.features == SAM

    @property
    def asks_sam(self) -> bool:
        """A model that was learnt with it has only DINOv2's features."""
        return self.wants_sam and not self.model

    @property
    def as_published(self) -> str | None:
        """The flag, if any, that asks for the marks to be labels, with no network."""
        return "--graph pixels" if self.graph == "pixels" else "--plain" if self.plain else None

    @property
    def graph_flag(self) -> str | None:
        """The first flag, if any, that only a solve on a kNN graph can honour."""
        flags = {
            "--graph pixels": self.graph == "pixels",
            "--neighbours": self.neighbours is not None,
            "--position": self.position is not None,
            "--no-clamp": not self.method.clamp,
        }
        return next((flag for flag, is_given in flags.items() if is_given), None)

    @property
    def known(self) -> KnownClasses | None:
        return self.model.known if self.model else None


def _fixed_by(model: "StoredModel", given: Mapping[str, Any]) -> dict[str, Any]:
    fixed = {"features": model.features, "find": model.find, "channels": model.channels}
    for name, value in given.items():
        if name == "channels" and value != fixed[name]:
            cause = "a model goes by the channels that it was learnt from"
        elif name in fixed and value not in (fixed[name], "auto"):
            cause = f"it was learnt with --{name} {fixed[name]}"
        elif name in ("graph", "neighbours", "position"):
            cause = "a model chooses its own graph"
        elif name == "size":
            cause = "a model knows things only at the size it saw them"
        else:
            continue
        raise InputError(f"{model.known.source}: {cause}; leave --{name} out")
    return fixed


def _as_channels(given: Any) -> tuple[int, ...]:
    numbers = as_array("channels", given, wanted := "a list of channels, counted from 1")
    if numbers.ndim != 1 or numbers.dtype.kind not in "ui" or numbers.min() < 1:
        raise wrong_type("channels", given, wanted)
    return tuple(np.unique(numbers).tolist())
