"""The one decision of how a picture is segmented. An option that it would not honour is refused."""

from dataclasses import dataclass
from typing import Literal

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError
from segprop.core.limits import check_exact, check_pixel_graph
from segprop.features.picture import Picture
from segprop.segmentation.engines import EngineName
from segprop.segmentation.find import find_for, odds_of_all
from segprop.segmentation.options import Options

ScorerName = Literal["propagation", "network", "learner", "sam", "memory", "mask"]


@dataclass(frozen=True)
class Plan:
    find: str
    """Either the "marked" things, or "all" that look like them."""
    scorer: ScorerName
    """What gives the first answer."""
    engine: EngineName
    """The graph that its evidence is solved on."""
    odds: float | None = None
    """The log odds of "all", if the marks chose what to find."""


def make_plan(picture: Picture, annotations: Annotations, options: Options, rough: bool = False) -> Plan:
    """A `rough` plan leaves out whatever the marks can do without."""
    plan = _choose(picture, annotations, options, rough)
    if cause := _unhonoured(plan, annotations, options):
        raise InputError(cause)
    check_exact(picture.shape, options.exact)
    if plan.engine == "pixels":
        check_pixel_graph(picture.shape, len(annotations.ids))
    return plan


def _choose(picture: Picture, annotations: Annotations, options: Options, rough: bool) -> Plan:
    if annotations.mask is not None or annotations.outlines:
        return Plan("marked", "mask", "superpixels")
    if model := options.model:
        return Plan(model.find, "learner", "superpixels" if model.learner.pull else "band")
    find, odds = _find(picture, annotations, options)
    if find == "all":
        return Plan("all", "learner", "band", odds)
    if options.graph == "pixels":
        return Plan("marked", "propagation", "pixels")
    if options.wants_sam and not rough:
        return Plan("marked", "sam", "band", odds)
    return Plan("marked", graph_scorer(annotations, options, rough), "superpixels", odds)


def graph_scorer(annotations: Annotations, options: Options, rough: bool = False) -> ScorerName:
    """The network, unless the marks can do without it and should. It has seen no user's own features."""
    without = rough or options.plain or not isinstance(options.features, str)
    return "propagation" if without and _are_labels(annotations) else "network"


def _find(picture: Picture, annotations: Annotations, options: Options) -> tuple[str, float | None]:
    """A setting of the graph asks for the graph. Only marks of every class can be examples."""
    if options.find == "marked" or options.graph_flag or not _marks_every_class(annotations):
        return "marked", None
    if options.find == "all":
        return "all", None
    return find_for(odds := odds_of_all(picture, annotations)), odds


def _marks_every_class(annotations: Annotations) -> bool:
    clicked = set() if annotations.boxes else {click.class_id for click in annotations.clicks}
    return len(annotations.ids) > 1 and annotations.stroked | clicked == set(annotations.ids)


def _are_labels(annotations: Annotations) -> bool:
    """Whether the marks are labels in the papers' sense: pixels of each class, and nothing else."""
    return not annotations.boxes and (len(annotations.ids) < 2 or _marks_every_class(annotations))


def _unhonoured(plan: Plan, annotations: Annotations, options: Options) -> str | None:
    """The cause, and its remedy."""
    flag, finds_all = (
        options.graph_flag,
        options.find == "all" and options.insists_on("find") and not options.model,
    )
    as_published = options.as_published
    is_marked = bool(annotations.boxes or annotations.markers.columns.size)
    if annotations.outlines and annotations.mask is not None:
        return "outlines and a mask each describe the whole picture; give one of the two"
    if annotations.history and annotations.history.settings == options.digest:
        return None  # they made the mask's first answer, and would make it again
    if plan.scorer == "mask":
        unused = flag or ("--exact" if options.exact else "--find all" if finds_all else None)
        if unused := unused or (as_published if is_marked else None):
            return (
                f"a given mask or outline is kept, and only corrected where it is marked; leave {unused} out"
            )
    elif options.model:
        if flag and plan.engine == "band":
            return f"this model's scores are solved only along their outlines; leave {flag} out"
        if as_published and is_marked:
            return f"marks correct a model's mask by the network; leave {as_published} out"
    elif finds_all and flag:
        return f"--find all learns from the marks, and builds no such graph; leave it or {flag} out"
    elif finds_all and plan.find != "all":
        return "--find all needs examples of every class, the background too; mark some, or leave it out"
    elif options.wants_sam and options.insists_on("features") and (finds_all or plan.engine == "pixels"):
        return f"{'--find all' if finds_all else as_published} does not ask SAM; give --features dinov2"
    elif plan.scorer == "sam":
        if flag and not annotations.stroked:
            return f"SAM answers boxes and clicks without that graph; leave {flag} out"
    elif as_published and plan.find == "marked" and not _are_labels(annotations):
        return (
            f"{as_published} needs strokes or clicks of every class, and no box; mark each, or leave it out"
        )
    return None
