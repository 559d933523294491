"""One input gives one mask, whichever way it comes in."""

import json
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import dots, glow, iou, load, save, shapes

import segprop
from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.runs import list_runs
from segprop.apps.paint.server import make_app
from segprop.apps.paint.state import ServerState
from segprop.core.cache import Cache
from segprop.io.classes import Legend, Style
from segprop.io.images.read import read_image
from segprop.segmentation.options import Options

PHOTO, STROKES, TRUTH = shapes(60, 80)
GROUND, DISC, BLOCK = 1, 2, 3
BOXES = {DISC: (8, 12, 40, 36), BLOCK: (49, 21, 71, 51)}
CLICKS = {GROUND: (5, 55), DISC: (24, 24), BLOCK: (60, 36)}
PAGE = f"/token/photos/{Entry(Path('a.png'), None).key}"


@st.composite
def cases(draw):
    """The ground is always stroked or left alone, and each thing is marked in some of the three ways."""
    ids = dict(zip((GROUND, DISC, BLOCK), draw(st.permutations([1, 2, 3, 7]))[:3], strict=True))
    ways = {
        thing: draw(st.sets(st.sampled_from(["stroke", "box", "click"]), min_size=thing == DISC))
        for thing in (DISC, BLOCK)
    }
    ways[GROUND] = draw(st.sets(st.sampled_from(["stroke", "click"]), min_size=ways[DISC] == {"stroke"}))
    return SimpleNamespace(
        ground=ids[GROUND],
        ids=sorted(ids.values()),
        strokes=np.array([0, *(ids[each] * ("stroke" in ways[each]) for each in ids)], np.uint8)[STROKES],
        boxes=[(*BOXES[each], ids[each]) for each in ids if "box" in ways[each]],
        clicks=[(*CLICKS[each], ids[each]) for each in ids if "click" in ways[each]],
        method=draw(st.sampled_from(["eftp", "spreading"])),
        find=draw(st.sampled_from(["auto", "marked", *["all"] * ("stroke" in ways[GROUND])])),
    )


def flags(case):
    shapes = [("--box", each) for each in case.boxes] + [("--click", each) for each in case.clicks]
    return [part for flag, numbers in shapes for part in (flag, ",".join(map(str, numbers)))]


def painted(folder, case):
    """The page's server, once it has been sent these marks and choices."""
    classes = {
        each: Style("Background" if each == case.ground else f"n{each}", (each, 0, 99)) for each in case.ids
    }
    (folder / "marks").mkdir()
    legend = Legend(classes, choices={"method": case.method, "find": case.find})
    (folder / "marks/segprop.json").write_bytes(legend.encode())
    places = folder / "images", folder / "marks"
    page = make_app(PhotoFolder(*places), "token", ServerState(*places)).test_client()
    edit = {
        "shape": case.strokes.shape,
        "runs": list_runs(case.strokes),
        "add": {"boxes": case.boxes, "clicks": case.clicks},
    }
    assert page.post(f"{PAGE}/work", json=edit).status_code == 200
    return page


def shown_by(page):
    answer = page.get(f"{PAGE}/mask")
    assert answer.status_code == 200, answer.text
    _, lengths, ids = np.frombuffer(answer.data, "<u4").reshape(-1, 3).T
    return np.repeat(ids, lengths).reshape(-1, PHOTO.shape[1])


def by_napari(case):
    from segprop.apps.napari.solver import LayerRequest, LayerSolver
    from segprop.apps.napari.source import Marks

    class Source:
        layout = SimpleNamespace(frames=1)

        def photo(self, frame):
            return read_image(PHOTO)

    request = LayerRequest(
        Source(), Options.of(method=case.method, find=case.find), (Marks(0, b"", case.strokes),)
    )
    *_, answer = LayerSolver(Cache()).answers(request, lambda *_: None)
    return answer.labels


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(cases())
def test_any_mix_of_marks_gives_one_mask(run, tmp_path_factory, case):
    folder = tmp_path_factory.mktemp("case")
    photo, strokes = save(folder / "images/a.png", PHOTO), save(folder / "s.png", case.strokes)
    prompts, choices = (
        {"boxes": case.boxes, "clicks": case.clicks},
        {"method": case.method, "find": case.find},
    )
    chosen = "--method", case.method, "--find", case.find

    plain = segprop.segment(PHOTO, case.strokes, **prompts, **choices)
    ran = run(
        "segment", photo, "--scribbles", strokes, *flags(case), *chosen, "-o", folder / "m.png", "--json"
    )
    assert json.loads(ran.out)["find"] == plain.find
    masks = [load(folder / "m.png"), segprop.segment(photo, strokes, **prompts, **choices).labels]
    if find_spec("napari") and not (case.boxes or case.clicks):
        masks.append(by_napari(case))
    assert all(np.array_equal(each, plain.labels) for each in masks)

    # A painted folder also names its background, and brings its own choices.
    shown, saved = shown_by(painted(folder, case)), folder / "marks/a.png"
    assert (
        run("batch", photo.parent, "--scribbles", saved.parent, "-o", folder / "out", "--jobs", 1).status == 0
    )
    assert run("segment", photo, "--scribbles", saved, "-o", folder / "n.png").status == 0
    masks = [load(folder / "out/masks/a.png"), load(folder / "n.png"), segprop.segment(photo, saved).labels]
    masks.append(segprop.Segmenter(PHOTO).segment(saved).labels)
    if case.boxes or case.ground in plain.classes:
        masks.append(
            segprop.segment(PHOTO, case.strokes, **prompts, **choices, background=case.ground).labels
        )
    assert all(np.array_equal(each, shown) for each in masks)


def test_the_page_solves_again_when_find_changes(tmp_path):
    strokes, truth = dots(30, (120, 80))
    save(tmp_path / "images/a.png", glow(truth).clip(0, 255).astype(np.uint8))
    case = SimpleNamespace(
        ground=2, ids=[1, 2], strokes=strokes, boxes=[], clicks=[], method="eftp", find="all"
    )
    page = painted(tmp_path, case)
    for find in ("all", "marked", "all"):
        assert page.post("/token/choices", json={"name": "find", "value": find}).status_code == 200
        wanted = segprop.segment(tmp_path / "images/a.png", strokes, find=find).labels
        assert np.array_equal(shown_by(page), wanted)
        assert (iou(wanted, truth) > 0.95) == (find == "all")


def test_a_trimap_is_one_with_or_without_a_cutout(run):
    trimap = np.select([STROKES == DISC, TRUTH == DISC], [255, 128]).astype(np.uint8)
    arguments = "segment", save(Path("a.png"), PHOTO), "--scribbles", save(Path("t.png"), trimap)
    run(*arguments, "-o", "m.png"), run(*arguments, "-o", "n.png", "--cutout", "c.png")
    assert set(np.unique(load("m.png"))) == {0, 255}
    assert np.array_equal(load("m.png"), load("n.png"))
    assert np.array_equal(load("m.png"), segprop.segment(PHOTO, trimap).labels)


def test_transparency_counts_the_same_in_a_file_and_an_array(tmp_path):
    clear = np.arange(80) > 72
    picture = np.dstack([PHOTO, np.broadcast_to(np.where(clear, 0, 255), TRUTH.shape)]).astype(np.uint8)
    labels = segprop.segment(picture, STROKES).labels
    assert np.array_equal(labels, segprop.segment(save(tmp_path / "a.png", picture), STROKES).labels)
    assert not labels[:, clear].any() and np.mean(labels[:, ~clear] == TRUTH[:, ~clear]) > 0.97


def test_a_fourth_channel_of_many_values_is_data():
    picture = np.dstack([np.full_like(PHOTO, 9), PHOTO[..., 0] * (TRUTH == DISC)])
    assert iou(segprop.segment(picture, STROKES).labels, TRUTH, DISC) > 0.95


def test_the_smaller_of_two_boxes_lies_in_front():
    y, x = np.indices((100, 100))
    rings = np.digitize(np.hypot(y - 50, x - 50), [14, 40])
    picture = np.array([[200, 40, 40], [220, 200, 60], [30, 60, 130]], np.uint8)[rings]
    boxes = [(10, 10, 90, 90, 1), (36, 36, 64, 64, 3)]
    for ordered in (boxes, boxes[::-1]):
        assert np.mean(segprop.segment(picture, boxes=ordered).labels == np.array([3, 1, 2])[rings]) > 0.97


def test_of_two_clicks_on_one_pixel_the_later_counts():
    for first, second in ((1, 2), (2, 1)):
        assert segprop.segment(PHOTO, clicks=[(24, 24, first), (24, 24, second)]).labels[24, 24] == second


def test_a_model_takes_boxes_and_clicks():
    model = segprop.learn([PHOTO], [np.array([0, 2, 1, 2])[STROKES]])
    boxed = model.segment(PHOTO, boxes=[(*BOXES[BLOCK], 5)])
    assert np.mean(boxed.labels == np.array([0, 2, 1, 5])[TRUTH]) > 0.97
    assert model.segment(PHOTO, clicks=[(*CLICKS[BLOCK], 1)]).labels[CLICKS[BLOCK][::-1]] == 1


def test_channels_choose_what_decides_the_mask():
    left, top = np.indices((60, 80))[::-1] < np.array([40, 30])[:, None, None]
    picture, strokes = 200.0 * np.dstack([left, top]), np.zeros((60, 80), int)
    strokes[5:9, 5:20], strokes[50:54, 60:75] = 1, 2
    for channel, wanted in ((1, left), (2, top)):
        assert np.mean((segprop.segment(picture, strokes, channels=[channel]).labels == 1) == wanted) > 0.99
    with pytest.raises(segprop.InputError, match="2 channel"):
        segprop.segment(picture, strokes, channels=[3])
