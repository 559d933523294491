"""SAM's outline of what was clicked or boxed, as log odds on SAM's grid."""

from collections.abc import Sequence

import numpy as np

from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Answer, Point, Question, Sam

MOST_IN_TURN = 24  # points in one question; SAM was trained on fewer still
MOST_ALONE = 64
TIP, CERTAIN = 1, 20  # log odds
# Where SAM is in doubt, the pixel more often belongs to the object. In log odds.
CLICK_LEAN, BOX_LEAN = 0.5, 0.75

Turn = tuple[Point, ...]
"""The points of one mark, or of those that are made at once."""


def follow_clicks(sam: Sam, clicks: Sequence[Point]) -> np.ndarray:
    return _mended(sam, follow_turns(sam, [(click,) for click in clicks]), clicks)


def follow_turns(sam: Sam, turns: Sequence[Turn]) -> np.ndarray:
    """Each corrects the answer before it, as in SAM's training. With no point inside there is no thing."""
    if not (first := next((turn for turn in turns if not _is_outside(turn)), None)):
        return np.full(CELLS, -CERTAIN, np.float32)
    question = Question(first)
    chosen = _pick(sam.ask(question), question.points)
    for turn in turns:
        needless = _is_outside(turn) and (_at(sam.ask(question).masks[chosen], turn) < -CLICK_LEAN).all()
        if turn != first and not needless and len(question.points) < MOST_IN_TURN:
            question = Question(question.points + turn, (question, chosen))
            chosen = _pick(sam.ask(question), question.points)
    return sam.ask(question).masks[chosen] + CLICK_LEAN


def fill_box(sam: Sam, corners: Sequence[Point]) -> np.ndarray:
    """Where SAM's one best guess wavers, the mask that it trusts most of the others tips it."""
    masks, qualities = sam.ask(Question(tuple(corners)))
    return masks[0] + masks[1 + qualities[1:].argmax()].clip(-TIP, TIP) + BOX_LEAN


def _is_outside(turn: Turn) -> bool:
    return all(point.role == OUTSIDE for point in turn)


def _pick(answer: Answer, points: Sequence[Point]) -> int:
    """Of the masks that get most points right: SAM's best guess, or else the one that it trusts most.

    That guess was not trained for a lone click.
    """
    clicks = [point for point in points if point.role in (INSIDE, OUTSIDE)]
    right = ((_at(answer.masks, clicks) > 0) == [click.role == INSIDE for click in clicks]).sum(axis=1)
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
