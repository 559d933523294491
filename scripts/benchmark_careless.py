"""Six corrections of a box's mask by users who hurry or overshoot, in photos, scans and drawn stacks.

Only the first user passes the box and the earlier marks. The others pass bare ids, as from another tool.
"""

import argparse

import numpy as np
from common import load_case, markdown, photos_of
from network.chance import box_of, depth_in, rng
from network.stacks import drawn_stack, load_scan
from network.starts import corners
from network.user import careful, deep_piece, hurried, overshot

from segprop import Segmenter
from segprop.core.annotations import OBJECT, REST
from segprop.workflows.evaluation.clicks import object_iou

ROUNDS, HARM, DRAWN = 6, 0.02, 6
USERS = {"All marks": careful, "Newest click": careful, "Hurried": hurried, "Overshot": overshot}


def photos():
    for path in photos_of("objects")[1::2]:
        image, _, truth = load_case(path)
        yield Segmenter(image), truth


def stacks(chosen):
    for stack in list(chosen):  # all are drawn before any user draws on chance
        segmenter = Segmenter(stack.image, channel_axis=None, spacing=stack.spacing)
        yield segmenter, np.where(stack.objects == 1, OBJECT, REST)


SETS = {
    "photos": photos(),
    "held-out scans": stacks(map(load_scan, photos_of("volumes")[1::2])),
    "tuning scans": stacks(map(load_scan, photos_of("volumes")[::2])),
    **{kind: stacks(map(drawn_stack, [kind] * DRAWN)) for kind in ("tubes", "sheets", "nuclei")},
}


def sitting(segmenter, truth, user):
    """The IoU at the start, and after each mark in the largest mistake."""
    boxes, marks = [corners(box_of(truth == OBJECT))], np.zeros(truth.shape, np.uint8)
    masks, remembers = [segmenter.segment(boxes=boxes, background=REST).labels], user == "All marks"
    for _ in range(ROUNDS):
        depths = {each: depth_in((truth == each) & (masks[-1] != each)) for each in (OBJECT, REST)}
        class_id = max(depths, key=lambda each: depths[each].max())
        if not depths[class_id].any():
            masks.append(masks[-1])
            continue
        marks *= remembers
        marks[USERS[user](deep_piece(depths[class_id]), truth, class_id)] = class_id
        given = {"boxes": boxes if remembers else None, "mask": masks[-1], "background": REST}
        masks.append(segmenter.segment(marks, **given).labels)
    return [object_iou(mask == OBJECT, truth) for mask in masks]


def row(name):
    rng.bit_generator.state = np.random.default_rng(1).bit_generator.state  # not the seed of the fit
    curves = np.array([[sitting(*case, user) for user in USERS] for case in SETS[name]])
    falls = -np.diff(curves)
    lasts, harms = curves[..., -1].mean(axis=0), (falls > HARM).mean(axis=(0, 2))
    cells = (f"{last:.3f}, {harm:.1%}" for last, harm in zip(lasts, harms, strict=True))
    return [name.capitalize(), curves[..., 0].mean(), *cells, falls.max()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SETS, default=list(SETS))
    print(markdown(["", "The box", *USERS, "Worst fall"], map(row, parser.parse_args().only)))
