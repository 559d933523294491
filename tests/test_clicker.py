"""The simulated clicker."""

from itertools import islice

import numpy as np

from segprop.evaluation.clicks import BACKGROUND, OBJECT, UNKNOWN, clicking, next_click, object_iou, tight_box


def square():
    truth = np.full((30, 50), BACKGROUND)
    truth[5:16, 20:31] = OBJECT
    return truth


def test_it_clicks_the_middle_then_the_deepest_error_and_stops_when_all_is_right():
    truth, asked = square(), []
    wrong = truth == OBJECT
    wrong[0:7, 0:7] = True  # deep, though the picture's edge bounds it
    wrong[25:27] = True  # more pixels, but shallow

    def segment(clicks):
        asked.append(clicks)
        return wrong if len(clicks) == 1 else truth

    scores = [object_iou(found, truth) for found in islice(clicking(segment, truth), 4)]
    assert asked == [[(25, 10, OBJECT)], [(25, 10, OBJECT), (3, 3, BACKGROUND)]]
    assert scores == [121 / (121 + 49 + 100), 1, 1, 1]


def test_unknown_pixels_are_neither_clicked_nor_scored():
    truth = square()
    truth[:, :15] = UNKNOWN
    found = truth != BACKGROUND
    assert next_click(found, truth, []) is None
    assert object_iou(found, truth) == 1


def test_no_pixel_is_clicked_twice():
    truth, asked = square(), []
    list(islice(clicking(lambda clicks: asked.append(clicks) or np.zeros_like(truth), truth), 5))
    assert len(set(asked[-1])) == 5


def test_a_tight_box_has_exclusive_ends():
    assert tight_box(square() == OBJECT) == (20, 5, 31, 16)
