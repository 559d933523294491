"""The tools that segprop is measured against.

Each takes a photo and returns a function from strokes, and one of its `SETTINGS`, to a mask. Those that are
"prompted" take a box or clicks instead.
"""

from functools import cache, partial

import numpy as np
from scipy import ndimage

from segprop.core.arrays.resample import resample
from segprop.features.hub import load_network
from segprop.features.sam import BOTTOM_RIGHT, TOP_LEFT, Point, Question, Sam
from segprop.features.sam_network import REMEDY, SOURCE, with_all_masks
from segprop.workflows.evaluation import baselines

FRAME, CLICK_RADIUS = 10, 5  # pixels
SETTINGS = {
    "watershed": [{"sigma": sigma} for sigma in (0.5, 1, 2, 3, 4)],
    "random_walker": [{"beta": beta} for beta in (25, 50, 130, 400, 1000)],
    "grabcut": [{"rounds": rounds} for rounds in (1, 2, 5)],
    "sam": [
        {"points": points, "negatives": negatives, "against": against, "pick": pick}
        for points, negatives in ((2, False), (4, False), (8, False), (3, True))
        for against in ("classes", "zero")
        for pick in ("first", "single", "best")
    ],
}


def watershed(photo):
    return partial(baselines.watershed, photo)


def random_walker(photo):
    return partial(baselines.random_walker, photo)


def grabcut(photo):
    """For two classes, of which 1 is the object. It starts from the nearest stroke."""
    import cv2

    def segment(marks, rounds):
        nearest = marks[tuple(ndimage.distance_transform_edt(marks == 0, return_indices=True)[1])]
        states = [cv2.GC_FGD, cv2.GC_BGD, cv2.GC_PR_FGD]
        state = np.select([marks == 1, marks == 2, nearest == 1], states, cv2.GC_PR_BGD).astype(np.uint8)
        cv2.setRNGSeed(0)
        cv2.grabCut(photo, state, None, None, None, rounds, cv2.GC_INIT_WITH_MASK)
        return np.where(np.isin(state, (cv2.GC_FGD, cv2.GC_PR_FGD)), 1, 2)

    return segment


def grabcut_prompted(photo):
    """From a box, or from clicks as discs. With clicks alone, all but a frame starts as the object."""
    import cv2

    def segment(box=None, clicks=(), rounds=5):
        state = np.full(photo.shape[:2], cv2.GC_BGD if box else cv2.GC_PR_BGD, np.uint8)
        x0, y0, x1, y1 = box or (FRAME, FRAME, -FRAME, -FRAME)
        state[y0:y1, x0:x1] = cv2.GC_PR_FGD
        if (state == cv2.GC_PR_FGD).all():  # it needs some background to learn from
            state[[0, -1]] = state[:, [0, -1]] = cv2.GC_PR_BGD
        for x, y, label in clicks:
            cv2.circle(state, (x, y), CLICK_RADIUS, cv2.GC_FGD if label == 1 else cv2.GC_BGD, -1)
        cv2.setRNGSeed(0)
        cv2.grabCut(photo, state, None, None, None, rounds, cv2.GC_INIT_WITH_MASK)
        return np.where(np.isin(state, (cv2.GC_FGD, cv2.GC_PR_FGD)), 1, 2)

    return segment


@cache
def sam_as_it_comes():
    """At 1,024 pixels, in float32."""
    return with_all_masks(load_network(SOURCE, "sam", "Sam2Model", "sam", REMEDY))


def sam(photo):
    """SAM 2.1 tiny, asked for each class in turn with points on its strokes. The highest logit wins.

    With `negatives` the other classes' points are given too. With `against="zero"` the last class, the
    background where there is one, is not asked for, and takes whatever no other claims. `pick` is "first"
    for SAM's one mask, "best" for the one of three that it trusts most, or "single" for its own rule.
    """
    network = Sam(photo, sam_as_it_comes())

    def segment(marks, points, negatives, against, pick):
        classes = np.unique(marks[marks > 0])
        places = [(spread_out(np.argwhere(marks == each), points) + 0.5) / marks.shape for each in classes]
        logits = np.zeros((*marks.shape, len(classes)), np.float32)
        for own in range(len(classes) - (against == "zero")):
            asked = range(len(classes)) if negatives else [own]
            prompt = tuple(Point(x, y, int(each == own)) for each in asked for y, x in places[each].tolist())
            answer = network.ask(Question(prompt))
            logits[..., own] = resample(answer.masks[_sam_choice(answer, pick)], marks.shape)
        return np.where(marks > 0, marks, classes[logits.argmax(axis=-1)])

    return segment


def sam_prompted(photo):
    """As SAM's authors advise: the best of three masks for a lone click, and the single mask otherwise. Each
    further click comes with the mask before it. A box's mask is cut off at the box, which only helps."""
    network, (height, width) = Sam(photo, sam_as_it_comes()), photo.shape[:2]

    def segment(box=None, clicks=(), pick="first"):
        points, steps, inside = (), [], np.full((height, width), box is None)
        if box:
            x0, y0, x1, y1 = box
            inside[y0:y1, x0:x1] = True
            points = Point(x0 / width, y0 / height, TOP_LEFT), Point(x1 / width, y1 / height, BOTTOM_RIGHT)
            steps.append(points)
        for x, y, label in clicks:
            points = (*points, Point((x + 0.5) / width, (y + 0.5) / height, int(label == 1)))
            steps.append(points)
        before = None
        for points in steps:
            answer = network.ask(question := Question(points, before))
            before = question, _sam_choice(answer, "best" if len(points) == 1 else pick)
        return np.where(inside & (resample(answer.masks[before[1]], (height, width)) > 0), 1, 2)

    return segment


def _sam_choice(answer, pick):
    """The rule of SAM 2's decoder: its single mask gives way to the best of three if it is unstable."""
    single = answer.masks[0]
    stable = np.sum(single > 0.05) >= 0.98 * np.sum(single > -0.05)
    return 0 if pick == "first" or (pick == "single" and stable) else 1 + int(answer.qualities[1:].argmax())


def spread_out(pixels, count):
    """The pixel nearest the middle, then again and again the one farthest from those chosen."""
    chosen = [pixels[np.linalg.norm(pixels - pixels.mean(axis=0), axis=1).argmin()]]
    while len(chosen) < count:
        chosen.append(pixels[np.linalg.norm(pixels[:, None] - chosen, axis=2).min(axis=1).argmax()])
    return np.array(chosen)
