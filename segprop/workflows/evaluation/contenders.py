"""What is compared: each method on each graph, segprop's default, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from segprop.core.errors import InputError
from segprop.propagation.methods import METHODS, make_method, parameters_of
from segprop.propagation.methods.base import Method
from segprop.segmentation.options import Options
from segprop.workflows.evaluation.baselines import BASELINES

DEFAULT = "segprop"
SCORERS = {
    "propagation": "{method} carries the labels over {graph}, with no network",
    "network": "segprop's network scores the picture from the marks, and {method} only settles its scores",
    "learner": "segprop's learner scores each pixel, and {method} only settles the outlines",
    "sam": "SAM scores the picture from the marks, and {method} only settles its scores",
}
GRAPHS = {"regions": "superpixels", "pixels": "the graph of all pixels"}


@dataclass(frozen=True)
class Contender:
    name: str
    """Of the method or the baseline."""
    method: Method | None = None
    graph: str = ""
    """A baseline has neither a method nor a graph."""
    plain: bool = False
    """Whether it runs with no network. Like a baseline, it then needs labels, and cannot correct a mask."""
    find: str = "auto"

    @property
    def has_network(self) -> bool:
        return bool(self.method) and not self.plain

    def options(self, common: Options) -> Options:
        assert self.method
        if self.name == DEFAULT:
            common = replace(common, neighbours=None, position=None)
        return replace(common, method=self.method, graph=self.graph, plain=self.plain, find=self.find)

    def describe(self) -> str:
        return repr(self.method) if self.method else "scikit-image baseline"

    def describe_run(self, scorers: Mapping[str, int]) -> str:
        """In words, from the number of pictures that each scorer took."""
        if not self.method:
            return f"scikit-image's {self.name.replace('-', ' ')}, a baseline."
        parts = (
            f"On {count} of the pictures, " * (len(scorers) > 1)
            + SCORERS[scorer].format(method=type(self.method).__name__, graph=GRAPHS[self.graph])
            for scorer, count in scorers.items()
        )
        return "The default: " * (self.name == DEFAULT) + "".join(f"{part}. " for part in parts).rstrip()


def choose_contenders(
    names: Sequence[str], graphs: Sequence[str], parameters: Mapping[str, Any], options: Options
) -> dict[str, Contender]:
    """By title: the method's name, and the graph's too if there are several.

    Each method takes the parameters that it has. Behind the network, methods hardly differ, so several
    of them run without it, and the default joins them.
    """
    compares = len(METHODS.keys() & names) > 1 and not options.model
    if compares and options.wants_sam:
        raise InputError("SAM would hide how the methods differ; give one --method, or --features dinov2")
    find = "marked" if compares and options.find == "auto" else options.find
    contenders, unused = {}, set(parameters)
    for name in (name.replace("_", "-") for name in names):
        if name in BASELINES:
            contenders[name] = Contender(name)
            continue
        if name not in METHODS:
            raise InputError(f"there is no method {name!r}; choose from {', '.join(METHODS | BASELINES)}")
        own = {key: value for key, value in parameters.items() if key in parameters_of(name)}
        unused -= own.keys()
        for graph in graphs:
            title = f"{name}-{graph}" if len(set(graphs)) > 1 else name
            plain = compares or options.plain or graph == "pixels"
            contenders[title] = Contender(name, make_method(name, graph, **own), graph, plain, find)
    if unused:
        raise InputError(f"none of these methods has the parameter {min(unused)}; leave it out")
    if compares and not options.plain:
        usual = Options()
        contenders[DEFAULT] = Contender(DEFAULT, usual.method, usual.graph, find=options.find)
    return contenders
