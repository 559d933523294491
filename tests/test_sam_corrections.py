"""Corrections with `features="sam"`, on a flat picture where only a stand-in for SAM knows the things."""

import numpy as np
import pytest

import segprop
from segprop.core.arrays.resample import resample_nearest
from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Answer

SHAPE = 224, 448
BODY, ARM, OTHER_ARM, STRANGER = parts = np.zeros((4, *SHAPE), bool)
BODY[40:180, 150:250] = ARM[60:90, 40:150] = OTHER_ARM[60:90, 250:340] = STRANGER[150:200, 370:430] = True
FLAT = np.full(SHAPE, 128, np.uint8)
ON_BODY, ON_ARM, OFF_ARM = (200, 120, 1), (130, 75, 1), (130, 75, 2)


@pytest.fixture
def segmenter_with(monkeypatch):
    def make(mask_for, picture=FLAT):
        class StandIn:
            def __init__(self, _image):
                pass

            def ask(self, question):
                mask = resample_nearest(mask_for([each.role for each in question.points]), CELLS)
                return Answer(np.where([mask] * 4, 9, -9).astype(np.float32), np.full(4, 0.9))

        monkeypatch.setattr("segprop.segmentation.options.load_networks", lambda _: None)
        monkeypatch.setattr("segprop.features.picture.describe", lambda *_: None)
        monkeypatch.setattr("segprop.segmentation.scorers.sam.solve.Sam", StandIn)
        return segprop.Segmenter(picture, features="sam")

    return make


def differs(result, expected):
    return np.sum((result.labels == 1) != expected) / expected.sum()


def by_network(mask, clicks):
    return segprop.segment(FLAT, clicks=clicks, mask=mask, background=2).labels == 1


def arms_at_second_click(roles):
    return BODY | (ARM | OTHER_ARM) & (roles.count(INSIDE) > 1)


def test_a_click_brings_all_that_sam_changes_its_mind_about_and_can_be_taken_back(segmenter_with):
    segmenter = segmenter_with(arms_at_second_click)
    first = segmenter.segment(clicks=[ON_BODY], background=2)
    second = segmenter.segment(clicks=[ON_ARM], mask=first)
    assert differs(first, BODY) < 0.03 and differs(second, BODY | ARM | OTHER_ARM) < 0.03
    assert differs(segmenter.segment(clicks=[OFF_ARM], mask=second), first.labels == 1) == 0


def test_a_click_takes_away_a_part_and_no_other_thing_of_its_class(segmenter_with):
    segmenter = segmenter_with(lambda roles: BODY | ARM & (OUTSIDE not in roles))
    mask = np.where(BODY | ARM | STRANGER, 1, 2)
    assert (
        differs(segmenter.segment(clicks=[ON_BODY, OFF_ARM], mask=mask, background=2), BODY | STRANGER) < 0.02
    )


def test_a_third_class_is_not_what_sam_means_by_the_rest(segmenter_with):
    mask = np.where(BODY | ARM, 1, 2)
    mask[10:40, 100:300] = mask[40:60, 100:150] = 3
    segmenter = segmenter_with(lambda roles: BODY | ARM & (OUTSIDE not in roles), FLAT * (mask != 3))
    result = segmenter.segment(clicks=[ON_BODY, OFF_ARM], mask=mask, background=2)
    assert differs(result, BODY) < 0.02 and np.mean(result.labels[mask == 3] == 3) > 0.99


def test_what_the_mask_had_already_left_out_against_sam_stays_out(segmenter_with):
    segmenter = segmenter_with(lambda roles: BODY | STRANGER | ARM & (roles.count(INSIDE) > 1))
    result = segmenter.segment(clicks=[ON_BODY, ON_ARM], mask=np.where(BODY, 1, 2), background=2)
    assert differs(result, BODY | ARM) < 0.02


def test_a_click_just_outside_the_mask_brings_no_flood(segmenter_with):
    segmenter = segmenter_with(lambda roles: BODY | (np.arange(SHAPE[1]) < 150) & (roles.count(INSIDE) > 1))
    mask, clicks = np.where(BODY, 1, 2), [ON_BODY, (146, 120, 1)]
    assert differs(segmenter.segment(clicks=clicks, mask=mask, background=2), by_network(mask, clicks)) == 0


def test_the_class_does_not_spread_beyond_its_box(segmenter_with):
    segmenter = segmenter_with(lambda roles: BODY | (ARM | OTHER_ARM) & (INSIDE in roles))
    found = segmenter.segment(boxes=[(40, 40, 260, 180)], clicks=[ON_ARM], background=2).labels == 1
    assert found[ARM].mean() > 0.9 and not found[:, 260:].any()


@pytest.mark.parametrize(
    "mask_for",
    [lambda roles: STRANGER | (ARM | OTHER_ARM) & (len(roles) > 1), lambda _: BODY],
    ids=["unlike", "deaf"],
)
def test_the_network_is_alone_where_sam_sees_another_thing_or_ignores_the_mark(segmenter_with, mask_for):
    mask, clicks = np.where(BODY, 1, 2), [ON_BODY, ON_ARM]
    result = segmenter_with(mask_for).segment(clicks=clicks, mask=mask, background=2)
    assert differs(result, by_network(mask, clicks)) == 0
