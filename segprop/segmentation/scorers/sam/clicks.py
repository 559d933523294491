"""SAM's outline of what was clicked or boxed, as log odds on SAM's grid."""

from collections.abc import Sequence

import numpy as np

from segprop.features.sam import INSIDE, OUTSIDE, Answer, Point, Question, Sam

MOST_IN_TURN = 24  # points in one question; SAM was trained on fewer still
MOST_ALONE = 64
# Where SAM is in doubt, the pixel more often belongs to the object. In log odds.
CLICK_LEAN, BOX_LEAN = 0.5, 0.75


def follow_clicks(sam: Sam, clicks: Sequence[Point]) -> np.ndarray:
    """Each click corrects the answer before it, as in SAM's training. At least one is inside."""
    first = next(click for click in clicks if click.role == INSIDE)
    question = Question((first,))
    chosen = _pick(sam.ask(question), question.points)
    for click in clicks:
        needless = click.role == OUTSIDE and _at(sam.ask(question).masks[chosen], [click]) < -CLICK_LEAN
        if click != first and not needless and len(question.points) < MOST_IN_TURN:
            question = Question((*question.points, click), (question, chosen))
            chosen = _pick(sam.ask(question), question.points)
    return _mended(sam, sam.ask(question).masks[chosen] + CLICK_LEAN, clicks)


def fill_box(sam: Sam, corners: Sequence[Point]) -> np.ndarray:
    return sam.ask(Question(tuple(corners))).masks[0] + BOX_LEAN


def _pick(answer: Answer, points: Sequence[Point]) -> int:
    """Of the masks that get most points right: SAM's best guess, or else the one that it trusts most.

    That guess was not trained for a lone click.
    """
    inside = np.array([point.role == INSIDE for point in points], bool)
    right = ((_at(answer.masks, points) > 0) == inside).sum(axis=1)
    return int(np.argmax(2 * right + np.r_[float(len(points) != 1), answer.qualities[1:]]))


def _mended(sam: Sam, odds: np.ndarray, clicks: Sequence[Point]) -> np.ndarray:
    """SAM outlines one thing, and may ignore a click. What lies under that click is then asked for alone."""
    for click in clicks[-MOST_ALONE:]:
        sign = 1 if click.role == INSIDE else -1
        if sign * _at(odds, [click]) > 0:
            continue
        answer = sam.ask(Question((click._replace(role=INSIDE),)))
        opposed = [other for other in clicks if other.role != click.role]
        fits = (_at(answer.masks, [click])[:, 0] > 0) & (_at(answer.masks, opposed) < 0).all(axis=1)
        if fits.any():
            part = answer.masks[np.argmax(fits * answer.qualities)]
            odds = sign * np.maximum(sign * odds, part)
    return odds


def _at(maps: np.ndarray, points: Sequence[Point]) -> np.ndarray:
    rows, columns = maps.shape[-2:]
    return maps[..., [int(each.y * rows) for each in points], [int(each.x * columns) for each in points]]
