"""The first answer: a scorer's evidence, solved on the plan's engine."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.segmentation.boxes.laying import unboxed
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.plan import Plan, graph_scorer
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.scorers.mask import from_mask


def first_answer(
    prepared: PreparedImage,
    annotations: Annotations,
    options: Options,
    plan: Plan,
    progress: Progress | None = None,
    rough: bool = False,
) -> ProbabilityMap | EnlargedMap:
    """Of the picture without its boxed objects."""
    if plan.scorer == "mask":
        return from_mask(prepared, annotations, options)
    markers, count = _first_markers(annotations, options, plan), len(annotations.ids)
    unmarked = [*(options.model.classes.tolist() if options.model else ()), annotations.background]
    columns = np.flatnonzero(
        np.bincount(markers.columns, minlength=count) + [each in unmarked for each in annotations.ids]
    )
    if len(columns) == 1:
        return ProbabilityMap.all_one(prepared.image.shape, columns[0], count)
    evidence = Evidence(annotations.classes, markers).among(annotations.classes[columns])
    # SAM's masks are weighed against what the graph would give without them.
    for name in [graph_scorer(annotations, options)] * (plan.scorer == "sam") + [plan.scorer]:
        evidence = prepared.scorer(name, options).score(evidence, annotations, options.method)
    engine = prepared.engine(plan.engine, options)
    if rough and len(markers.columns) == len(annotations.markers.columns):
        return engine.preview(evidence, options.method).among(columns, count)
    return engine.solve(evidence, options.method, options.exact, progress).among(columns, count)


def _first_markers(annotations: Annotations, options: Options, plan: Plan) -> Markers:
    """Those that the first answer is solved from. A model needs none. The network takes the strokes, and the
    first click of a class that has no other mark, and leaves the other clicks to correct its answer."""
    if options.model:
        return Markers.none(annotations.marks.ndim, len(annotations.ids))
    if plan.find == "all" or options.as_published:
        return annotations.markers
    if not annotations.clicks or (plan.scorer == "sam" and not annotations.stroked):
        return unboxed(annotations.markers, annotations)
    begun = {*annotations.stroked, *annotations.object_ids, annotations.background}
    firsts = {click.class_id: click for click in reversed(annotations.clicks) if click.class_id not in begun}
    return unboxed(replace(annotations, clicks=tuple(firsts.values())).markers, annotations)
