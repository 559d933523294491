"""Go back to the mask before the first mark that was withdrawn, and apply the later marks again."""

from collections.abc import Callable

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arrays.lattice import unravel
from segprop.core.arrays.tiles import widened
from segprop.core.history import History, Marks, Pixels, Step
from segprop.segmentation.corrections.marks import dabs, followed_by
from segprop.segmentation.corrections.withdrawal import Revision

MOST_REDONE = 12  # corrections. With more, those whose mistake is much as it was keep what they changed
MUCH_AS_IT_WAS, MARGIN = 0.1, 3  # of the mistake's area, and pixels around it

Correct = Callable[[np.ndarray, Marks, Marks], np.ndarray]
"""From a mask, all marks so far, and the new ones among them, to a new mask. Masks hold numbers."""


def replay(
    history: History,
    revision: Revision,
    annotations: Annotations,
    correct: Correct,
    first_answer: np.ndarray | None = None,
) -> tuple[np.ndarray, Marks, tuple[Step, ...]]:
    """The new mask, its marks and its steps. `first_answer` replaces the mask that the steps began from."""
    numbers = annotations.mask
    assert numbers is not None
    pairs = list(zip(history.steps, revision.steps, strict=True))
    touched = (at for at, (step, marks) in enumerate(pairs) if marks is not step.marks)
    start = 0 if first_answer is not None else next(touched, len(pairs))
    old, afters = numbers.copy() if start < len(pairs) else numbers, []
    for step in reversed(history.steps[start:]):
        afters.append(old.take(step.before.flat))
        old.put(step.before.flat, annotations.to_numbers(step.before.ids))
    numbers = first_answer if first_answer is not None else old.copy() if afters else old

    steps, so_far = list(history.steps[:start]), revision.first
    for step in steps:
        so_far = followed_by(so_far, step.marks, old.shape)
    is_long = sum(bool(step.before) for step in history.steps[start:]) > MOST_REDONE
    for step, marks in [*pairs[start:], (Step(Marks()), revision.new)]:
        so_far, after = followed_by(so_far, marks, old.shape), afters.pop() if afters else np.empty(0, int)
        if marks is step.marks and (is_long or not step.before) and _is_as_it_was(step, old, numbers):
            mended = numbers.copy()
            mended.put(step.before.flat, after)
        else:
            mended = correct(numbers, so_far, marks) if marks else numbers
        if marks:
            steps.append(Step(marks, changed_pixels(numbers, mended, annotations)))
        if step.before:
            old.put(step.before.flat, after)
        numbers = mended
    return numbers, so_far, tuple(steps)


def changed_pixels(old: np.ndarray, new: np.ndarray, classes: Annotations) -> Pixels:
    """With their old ids."""
    changed = np.flatnonzero(old != new)
    return Pixels.of(changed, classes.classes[old.take(changed) - 1])


def _is_as_it_was(step: Step, old: np.ndarray, new: np.ndarray) -> bool:
    """Whether the mask under the step's marks is the same, and nearly so around what it changed."""
    marked = np.r_[step.marks.strokes.flat, dabs(step.marks.clicks, old.shape).flat]
    if step.marks.boxes or (old.take(marked) != new.take(marked)).any():
        return False
    if not step.before:
        return True
    where = unravel(step.before.flat, old.shape)
    box = widened(tuple(map(slice, where.min(axis=1), where.max(axis=1) + 1)), [MARGIN] * old.ndim, old.shape)
    return bool(np.count_nonzero(old[box] != new[box]) <= MUCH_AS_IT_WAS * len(step.before))
