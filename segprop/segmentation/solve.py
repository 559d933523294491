"""The one way from an image and its annotations to a result: a plan, evidence, a solve.

First comes an answer: the earlier mask, or a solve from the first marks. Boxes are laid over it, and then
every mark that it contradicts corrects it.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.core.objects import Objects
from segprop.segmentation.boxes.laying import boxed_objects, lay_boxes, unboxed
from segprop.segmentation.boxes.outlines import lay_outlines
from segprop.segmentation.corrections.apply import apply_corrections
from segprop.segmentation.corrections.objects import carry_objects
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.plan import Plan, graph_scorer, make_plan
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.scorers.mask import from_mask


def solve(
    prepared: PreparedImage,
    annotations: Annotations,
    options: Options,
    progress: Progress | None = None,
    *,
    rough: bool = False,
) -> Result:
    """A `rough` answer skips the solve along the outlines, where there is nothing to lay or to correct."""
    image, boxes = prepared.image, annotations.boxes
    rough = rough and not (boxes or annotations.clicks)
    plan = make_plan(prepared.picture(options), annotations, options, rough)
    if plan.scorer == "mask":
        solved = from_mask(prepared, annotations, options)
    else:
        answer = _first_answer(prepared, annotations, options, plan, None if boxes else progress, rough)
        if isinstance(answer, EnlargedMap):
            return Result(image, annotations, answer, plan, options=options)
        solved = answer
    if cuts := prepared.boxes(options).cut(boxes, options, progress) if boxes else []:
        solved = lay_boxes(solved, annotations, cuts)
    objects, is_outlined = Objects(image.shape), annotations.outlines and annotations.mask is None
    if cuts or not is_outlined:
        solved = apply_corrections(solved, annotations, partial(prepared.mistakes, options), options.method)
    if annotations.mask_objects is not None:
        objects = carry_objects(annotations, solved)
    if cuts:
        objects = boxed_objects(solved, annotations, cuts).before(objects)
    if is_outlined:
        solved, objects = lay_outlines(solved, objects, annotations)
    return Result(image, annotations, solved, plan, objects, options)


def _first_answer(
    prepared: PreparedImage,
    annotations: Annotations,
    options: Options,
    plan: Plan,
    progress: Progress | None,
    rough: bool,
) -> ProbabilityMap | EnlargedMap:
    """Of the picture without its boxed objects."""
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
