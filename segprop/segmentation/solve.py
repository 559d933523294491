"""The one way from an image and its annotations to a result: evidence, a graph, a solve.

First comes an answer: the earlier mask, or a solve from the first marks. Boxes are laid over it, and then
every mark that it contradicts corrects it.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.core.limits import check_exact
from segprop.core.markers import Markers
from segprop.core.objects import Objects
from segprop.segmentation.boxes.laying import boxed_objects, lay_boxes, unboxed
from segprop.segmentation.boxes.outlines import lay_outlines
from segprop.segmentation.clicks import are_examples
from segprop.segmentation.corrections.apply import apply_corrections
from segprop.segmentation.corrections.objects import carry_objects
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.find import choose_find
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.scorers.learner import from_examples, from_model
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
    check_exact(image.shape, options.exact)
    objects, find = Objects(image.shape), "marked"
    if annotations.mask is not None:
        solved = from_mask(prepared, annotations, options)
    elif annotations.outlines:
        assert annotations.background is not None
        solved = ProbabilityMap.all_one(
            image.shape, annotations.column(annotations.background), len(annotations.ids)
        )
    else:
        answer, find = _propagate(prepared, annotations, options, None if boxes else progress, rough)
        if isinstance(answer, EnlargedMap):
            return Result(image, annotations, answer, find, options=options)
        solved = answer
    if cuts := prepared.boxes(options).cut(boxes, options.method, progress) if boxes else []:
        solved = lay_boxes(solved, annotations, cuts)
    is_outlined = annotations.outlines and annotations.mask is None
    if cuts or not is_outlined:
        apply_corrections(solved, annotations, partial(prepared.mistakes, options), options.method)
    if annotations.mask_objects is not None:
        objects = carry_objects(annotations, solved)
    if cuts:
        objects = boxed_objects(solved, annotations, cuts).before(objects)
    if is_outlined:
        solved, objects = lay_outlines(solved, objects, annotations)
    return Result(image, annotations, solved, find, objects, options)


def _propagate(
    prepared: PreparedImage,
    annotations: Annotations,
    options: Options,
    progress: Progress | None,
    rough: bool,
) -> tuple[ProbabilityMap | EnlargedMap, str]:
    """The picture without its boxed objects, and what was looked for in it."""
    find, count = _choose_find(prepared, annotations, options), len(annotations.ids)
    markers = _first_markers(prepared, annotations, options, find)
    unmarked = [*(options.model.classes.tolist() if options.model else ()), annotations.background]
    columns = np.flatnonzero(
        np.bincount(markers.columns, minlength=count) + [each in unmarked for each in annotations.ids]
    )
    if len(columns) == 1:
        return ProbabilityMap.all_one(prepared.image.shape, columns[0], count), "marked"
    rough = rough and not annotations.boxes and len(markers.columns) == len(annotations.markers.columns)
    marked = Evidence(annotations.classes, markers).among(annotations.classes[columns])
    evidence = _gather(prepared, annotations, marked, options, find)
    if evidence.scores is None and options.looks_twice and not rough:
        evidence = prepared.second_look(options)(evidence, options.method)
    if find == "marked" and not (rough or options.model) and (sam := prepared.sam(options)):
        evidence = sam.evidence(annotations, evidence, prepared.graph(options), options.method)
    engine = prepared.engine(options, find, rough)
    if rough:
        return engine.preview(evidence, options.method).among(columns, count), find
    return engine.solve(evidence, options.method, options.exact, progress).among(columns, count), find


def _choose_find(prepared: PreparedImage, annotations: Annotations, options: Options) -> str:
    """Only marks of every class are examples. Beside strokes or boxes, clicks correct what those ask for."""
    if options.model or (options.find == "all" and not annotations.boxes):
        return options.find
    only_clicks = not (annotations.stroked or annotations.boxes)
    examples = annotations.markers if only_clicks else annotations.strokes
    if len(np.unique(examples.columns)) < len(annotations.ids):
        return "marked"
    if options.find != "auto":
        return options.find
    picture = prepared.picture(options)
    if only_clicks and not are_examples(picture, annotations):
        return "marked"
    return choose_find(picture, examples)


def _first_markers(prepared: PreparedImage, annotations: Annotations, options: Options, find: str) -> Markers:
    """Those that the first answer is solved from: the strokes, and the first click of a class that has no
    other mark. A model needs none, and SAM follows clicks by itself."""
    if options.model:
        return Markers.none(len(prepared.image.shape), len(annotations.ids))
    if find == "all":
        return annotations.markers
    if not annotations.clicks or (prepared.picture(options).wants_sam and not annotations.stroked):
        return unboxed(annotations.markers, annotations)
    begun = {*annotations.stroked, *annotations.object_ids, annotations.background}
    firsts = {click.class_id: click for click in reversed(annotations.clicks) if click.class_id not in begun}
    return unboxed(replace(annotations, clicks=tuple(firsts.values())).markers, annotations)


def _gather(
    prepared: PreparedImage, annotations: Annotations, marked: Evidence, options: Options, find: str
) -> Evidence:
    """The markers with the scores of whichever source suits them."""
    if options.model:
        return from_model(prepared.view(options), marked)
    if find == "all":
        return from_examples(prepared.view(options), marked)
    if (background := annotations.background) is not None and background not in annotations.stroked:
        column = int(np.searchsorted(marked.classes, background))
        return prepared.foreground(options).without_background(marked, column)
    return marked
