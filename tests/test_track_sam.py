"""SAM's tracker: who is who after a cut, slips of the brush, and the work that is shared."""

import numpy as np
import pytest
from scenes import iou, load
from scipy import ndimage

import segprop
from segprop.features.hub import _attend
from segprop.features.sam import to_square
from segprop.features.sam_video import SIDE, View, encode_masks, follow, load_tracker

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

Y, X = np.indices((90, 160))


def read(data, clip, kind, *indices):
    paths = sorted((data / "series/clips" / clip / kind).iterdir())
    return [load(paths[index]) for index in indices]


def masks(frames, first, marks):
    results = segprop.track(frames, marks, masks={0: first}, mask_holds="ids", features="sam")
    return [result.labels for result in results]


def test_a_thing_is_known_again_from_far_off_and_another_is_not_taken_for_it(data):
    """SAM alone is surer of the glider than of the swan."""
    (first, last), (mask, truth) = (read(data, "blackswan", kind, 0, 19) for kind in ("images", "truth"))
    far, truth = (
        np.pad(each[::4, ::4][:120, :213], [(180, 180), (560, 81), (0, 0)][: each.ndim], "edge")
        for each in (last, truth)
    )
    found = masks([first, *read(data, "paragliding-launch", "images", 1), far], mask, {})
    assert (found[1] == 2).all() and iou(found[2], truth) > 0.5


def test_after_a_cut_a_thing_that_sam_doubts_is_known_by_its_look(data):
    """The car has come much closer."""
    frames, truths = (read(data, "drift-straight", kind, 0, 7, 12) for kind in ("images", "truth"))
    frames.insert(2, *read(data, "dog", "images", 1))
    found = masks(frames, truths[0], {})
    assert (found[2] == 2).all() and iou(found[3], truths[2]) > 0.8


def test_a_slip_is_not_carried_to_the_next_frame(data):
    frames, truths = (read(data, "horsejump-high", kind, 0, 6, 8) for kind in ("images", "truth"))
    y, x = np.unravel_index(ndimage.distance_transform_edt(truths[1] == 1).argmax(), truths[1].shape)
    slip = np.zeros_like(truths[1])
    slip[y - 1 : y + 2, x - 15 : x + 15] = 2
    found = masks(frames, truths[0], {0: read(data, "horsejump-high", "scribbles", 0)[0], 1: slip})
    assert (found[1][slip > 0] == 2).all() and iou(found[2], truths[2]) > 0.8


def balls(*columns):
    """A red one and a blue one."""
    shapes = [np.hypot(Y - row, X - column) < 13 for row, column in zip((25, 65), columns, strict=True)]
    picture = np.select([each[..., None] for each in shapes], [(210, 60, 50), (50, 70, 200)], (120,) * 3)
    return View(to_square(picture.astype(np.uint8), SIDE)), shapes


def test_a_hidden_thing_is_remembered_as_last_seen_and_a_frame_is_encoded_once():
    key, (view, _), passes = encode_masks(*balls(30, 120)), balls(40, 999), []
    with load_tracker().vision_encoder.register_forward_hook(lambda *_: passes.append(1)):
        odds, found, _ = follow(view, [key], [])
        follow(view, [key], [found])
        again, *_ = follow(view, [key], [])
    assert len(passes) == 1 and np.array_equal(odds, again)
    assert (odds.max(axis=(0, 1)) > 0).tolist() == [True, False]
    assert list(map(np.array_equal, found.features, key.features)) == [False, True]


def test_attention_is_that_of_pytorch():
    query, key, value = torch.randn(3, 2, 3, 300, 8, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.scaled_dot_product_attention(query, key, value, scale=0.3)
    assert torch.allclose(
        _attend(None, query, key, value, scaling=0.3)[0], expected.transpose(1, 2), atol=1e-5
    )
