"""The one way from an image and its annotations to a result: a plan, a first answer, and its corrections.

Boxes are laid over the first answer, and then every mark that it contradicts corrects it. Where that answer
is an earlier mask, the marks are added to its history, and whatever they withdraw is taken back first.
"""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import Progress
from segprop.core.arrays.blas import one_blas_thread
from segprop.core.history import History, Marks, Step
from segprop.core.objects import Objects
from segprop.segmentation.answer import first_answer
from segprop.segmentation.boxes.laying import boxed_objects, lay_boxes
from segprop.segmentation.boxes.outlines import lay_outlines
from segprop.segmentation.corrections.apply import apply_corrections
from segprop.segmentation.corrections.first_marks import alone, is_afresh, needs_solving, revise_marks
from segprop.segmentation.corrections.marks import last_clicks, marks_of, with_marks
from segprop.segmentation.corrections.objects import carry_objects
from segprop.segmentation.corrections.replay import changed_pixels, replay
from segprop.segmentation.corrections.withdrawal import Revision
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap
from segprop.segmentation.options import Options
from segprop.segmentation.plan import Plan, make_plan
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.scorers.mask import from_mask, weigh_mask


@one_blas_thread()
def solve(
    prepared: PreparedImage,
    annotations: Annotations,
    options: Options,
    progress: Progress | None = None,
    *,
    rough: bool = False,
) -> Result:
    """A `rough` answer skips the solve along the outlines, where there is nothing to lay or to correct."""
    if len(clicks := last_clicks(annotations)) < len(annotations.clicks):
        annotations = replace(annotations, clicks=clicks)
    image, boxes, rough = prepared.image, annotations.boxes, rough and not (annotations.boxes or clicks)
    plan = make_plan(prepared.picture(options), annotations, options, rough)
    has_history = 0 not in annotations.ids  # in a mask's file, 0 is no class
    if annotations.mask is not None and has_history:
        if not annotations.mask.min():
            annotations = replace(annotations, mask=from_mask(prepared, annotations, options).numbers())
        return _continue(prepared, annotations, options, plan, progress)
    solved = first_answer(prepared, annotations, options, plan, None if boxes else progress, rough)
    if isinstance(solved, EnlargedMap):
        return Result(image, annotations, solved, plan, options=options)

    marks = marks_of(annotations)
    of_model = solved.numbers() if options.model and marks else None
    is_outlined = annotations.outlines and annotations.mask is None
    if boxes or not is_outlined:
        solved = _correct(prepared, solved, annotations, options, progress)
    objects = _objects(prepared, solved, annotations, options)
    if is_outlined:
        solved, objects = lay_outlines(solved, objects, annotations)
    history: History | None = None
    if has_history and not is_outlined:
        history = History(
            marks, options.digest, plan.find, annotations.background, (), marks, prepared.digest
        )
    if history and of_model is not None:
        step = Step(marks, changed_pixels(of_model, solved.numbers(), annotations))
        history = replace(history, first=Marks(), steps=(step,))
    return Result(image, annotations, solved, plan, objects, options, history)


def needs_mask(prepared: PreparedImage, annotations: Annotations, options: Options) -> bool:
    """Whether their mask counts. If not, the marks alone give the same answer."""
    return not is_afresh(_revise(prepared, annotations, options), annotations, options)


def _revise(prepared: PreparedImage, annotations: Annotations, options: Options) -> Revision:
    def answer_to(marks: Marks) -> np.ndarray:
        return solve(prepared, alone(marks, annotations), options).numbers

    return revise_marks(prepared.picture(options), annotations, options, answer_to)


def _continue(
    prepared: PreparedImage, annotations: Annotations, options: Options, plan: Plan, progress: Progress | None
) -> Result:
    """From an earlier mask, which has no gaps."""
    history, converged, first = annotations.history or History(), True, None
    revision = _revise(prepared, annotations, options)
    if needs_solving(revision, annotations, options):
        first = solve(prepared, alone(revision.first, annotations), options, progress)
        annotations, converged = annotations.with_classes(first.annotations.ids), first.converged
        history = replace(history, find=first.find, background=first.annotations.background)
    marked = lru_cache(1)(partial(with_marks, annotations))

    def correct(numbers: np.ndarray, marks: Marks, new: Marks) -> np.ndarray:
        nonlocal converged
        added = new.ids - marks.without(new).ids - {history.background}
        if added and annotations.complete and history.first and not new.boxes:
            # The first mark of a class gets all that it would have got as one of the first marks.
            fresh = annotations.to_numbers(solve(prepared, alone(marks, annotations), options).labels)
            numbers = np.where(np.isin(fresh, [*map(annotations.number, added)]), fresh, numbers)
        solved, laid = (
            ProbabilityMap.certain(numbers, len(annotations.ids)),
            len(marks.boxes) - len(new.boxes),
        )
        solved = _correct(prepared, solved, marked(marks), options, progress, laid)
        converged &= solved.converged
        return solved.numbers()

    start = None if first is None else annotations.to_numbers(first.labels).clip(1)
    numbers, marks, steps = replay(history, revision, annotations, correct, start)
    history = replace(
        history, first=revision.first, steps=steps, given=revision.given, picture=prepared.digest
    )
    annotations = marked(marks)
    solved = replace(ProbabilityMap.certain(numbers, len(annotations.ids)), converged=converged)
    objects, plan = _objects(prepared, solved, annotations, options), replace(plan, find=history.find)
    weigh = partial(weigh_mask, prepared.image, solved, annotations.markers, options.method, options.channels)
    return Result(prepared.image, annotations, solved, plan, objects, options, history, weigh)


def _correct(
    prepared: PreparedImage,
    solved: ProbabilityMap,
    annotations: Annotations,
    options: Options,
    progress: Progress | None,
    laid: int = 0,
) -> ProbabilityMap:
    """`solved` is used up. It already has the objects of the first so many boxes."""
    if annotations.boxes[laid:]:
        cuts = prepared.boxes(options).cut(annotations.boxes, options, progress)
        solved = lay_boxes(solved, annotations, cuts, laid)
    return apply_corrections(solved, annotations, partial(prepared.mistakes, options), options.method)


def _objects(
    prepared: PreparedImage, solved: ProbabilityMap, annotations: Annotations, options: Options
) -> Objects:
    """Those that the user told apart, by boxes or by a mask."""
    objects = (
        Objects(prepared.image.shape)
        if annotations.mask_objects is None
        else carry_objects(annotations, solved)
    )
    if not annotations.boxes:
        return objects
    cuts = prepared.boxes(options).cut(annotations.boxes, options)
    return boxed_objects(solved, annotations, cuts).before(objects)
