"""`features="sam"`. The network looks at one picture; the rules for its answers are tried on a stand-in."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scenes import shapes

import segprop
from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.features import hub
from segprop.features.sam import CELLS, INSIDE, OUTSIDE, Answer, Point, Question, Sam, to_square
from segprop.features.sam_network import SIDE, SOURCE, load_sam, shrink
from segprop.segmentation.scorers.sam.clicks import follow_clicks
from segprop.segmentation.scorers.sam.votes import votes_on_strokes

PHOTO, STROKES, TRUTH = shapes()
LEFT, RIGHT, NOTHING = np.zeros((3, *CELLS), bool)
LEFT[50:150, 20:100] = RIGHT[50:150, 150:230] = True


@pytest.fixture(scope="module")
def segmenter():
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    return segprop.Segmenter(PHOTO, features="sam")


def iou(found, true):
    return (found & true).sum() / (found | true).sum()


def test_strokes_are_kept_even_against_the_network(segmenter):
    assert np.mean(segmenter.segment(STROKES).labels == TRUTH) > 0.99
    strokes = STROKES.copy()
    strokes[90:92, 110:130] = 2
    result = segmenter.segment(strokes)
    assert np.array_equal(result.labels[strokes > 0], strokes[strokes > 0])
    assert np.allclose(result.probabilities.sum(axis=-1), 1, atol=1e-4)


def test_a_box_and_a_click_beside_it(segmenter):
    labels = segmenter.segment(boxes=[(96, 39, 144, 105, 3)], clicks=[(48, 48, 2)], background=1).labels
    assert min(iou(labels == each, each == TRUTH) for each in (1, 2, 3)) > 0.95


def test_an_object_is_cut_off_at_its_box(segmenter):
    found = segmenter.segment(boxes=[(99, 42, 141, 70)]).labels == 1
    assert found[42:70, 99:141].sum() == found.sum() > 1000


def test_a_box_too_small_for_sam_is_cut_without_it(segmenter, monkeypatch):
    monkeypatch.setattr("segprop.segmentation.scorers.sam.solve.fill_box", None)
    assert (segmenter.segment(boxes=[(120, 60, 122, 61)]).labels == 1).sum() <= 2


@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_answers_are_those_of_transformers_own_model(segmenter, bfloat16, monkeypatch):
    from transformers import Sam2Config, Sam2Model

    if bfloat16 and not hub.has_bfloat16():
        pytest.skip("this processor has no bfloat16")
    monkeypatch.setattr(hub, "has_bfloat16", lambda: bfloat16)
    sam, where = (
        Sam(PHOTO, load_sam.__wrapped__()),
        {"revision": hub.REVISIONS[SOURCE], "local_files_only": True},
    )
    ours = sam.ask(Question((Point(0.3, 0.4, INSIDE),)))
    shrink(SIDE, config := Sam2Config.from_pretrained(SOURCE, **where))
    model = Sam2Model.from_pretrained(SOURCE, config=config, **where).requires_grad_(False)
    points = model.no_memory_embedding.new_tensor([[[[0.3, 0.4]]]]) * SIDE - 0.5
    theirs = model(image_embeddings=[each.cpu() for each in sam._embedding], input_points=points)
    assert np.allclose(ours.masks[1:], theirs.pred_masks[0, 0].numpy(), atol=0.05)
    assert np.allclose(ours.qualities[1:], theirs.iou_scores[0, 0].numpy(), atol=0.01)
    whole = model(hub.as_input(Image.fromarray(to_square(PHOTO, SIDE)), model), input_points=points)
    assert abs(ours.masks[1:] - whole.pred_masks[0, 0].numpy()).mean() < (0.3 if bfloat16 else 0.001)


def test_the_command_says_what_it_loads_before_it_imports_it(segmenter, tmp_path):
    Image.fromarray(PHOTO).save(tmp_path / "a.png")
    command = "-X importtime -m segprop segment a.png --click 48,48,1 --features sam"
    with subprocess.Popen(
        [sys.executable, *command.split()], cwd=tmp_path, stderr=subprocess.PIPE
    ) as process:
        first = next(line for line in process.stderr if b"torch" in line.lower())
        process.kill()
    assert first.startswith(b"loading PyTorch and facebook/sam2.1-hiera-tiny")


def test_a_stack_is_refused(segmenter):
    with pytest.raises(segprop.InputError, match="SAM sees flat pictures"):
        segprop.Segmenter(np.zeros((8, 9, 10)), features="sam")


@pytest.mark.parametrize("cached", [True, False])
def test_only_a_first_run_goes_online_and_it_says_so(cached, monkeypatch, capsys):
    transformers, offline = pytest.importorskip("transformers"), []

    def fail(source, local_files_only, **_):
        offline.append(local_files_only)
        raise OSError("no way")

    monkeypatch.setattr(hub, "_is_cached", lambda source: cached)
    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", fail)
    with pytest.raises(segprop.InputError, match="no way"):
        load_sam.__wrapped__()
    assert offline == [cached]
    assert ("Downloading" in capsys.readouterr().err) != cached


def test_a_missing_extra_is_named(run, dataset, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr("segprop.features.picture.load_sam", load_sam.__wrapped__)
    assert run("segment", "set/images/a.png", "--click", "48,48,1", "--features", "sam").refused("[sam]")


class StandIn:
    """It answers with the masks that a function makes of the first point."""

    def __init__(self, masks_for):
        self.masks_for = masks_for

    def ask(self, question):
        masks = np.array(self.masks_for(question.points[0]))
        return Answer(np.where(masks, 9, -9).astype(np.float32), np.full(4, 0.9))


def test_a_click_that_sam_ignores_is_asked_for_alone():
    left, right = Point(0.2, 0.4, INSIDE), Point(0.7, 0.4, INSIDE)
    one_thing = StandIn(lambda point: [LEFT if point.x < 0.5 else RIGHT] * 4)
    assert np.array_equal(follow_clicks(one_thing, [left, right]) > 0, LEFT | RIGHT)
    too_much = StandIn(lambda point: [LEFT | RIGHT if point.x < 0.5 else RIGHT] * 4)
    assert np.array_equal(follow_clicks(too_much, [left, right._replace(role=OUTSIDE)]) > 0, LEFT)


def test_a_mask_that_covers_another_class_s_stroke_is_outvoted():
    strokes = np.zeros(CELLS, np.uint8)
    strokes[100, 40:80], strokes[100, 170:210] = 1, 2
    sam = StandIn(lambda point: [LEFT | RIGHT] * 3 + [LEFT] if point.x < 0.5 else [NOTHING] * 4)
    votes = votes_on_strokes(
        sam, Evidence.of(Annotations.from_ids(strokes)).markers, CELLS, np.full((*CELLS, 2), 0.5)
    )[..., 0]
    assert votes[LEFT].min() > 0 > votes[RIGHT].max()
