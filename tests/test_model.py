"""Learning from some pictures, and applying that to others."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenes import dots, glow, iou, load, shapes
from scipy import ndimage

import segprop
from segprop import InputError
from segprop.segmentation.models.storage import encode_model

SAMPLES = Path(__file__).parent / "samples"
STROKES, TRUTH = dots(60)
OTHER = dots(90, seed=1)[1]


@pytest.fixture(scope="module")
def model():
    return segprop.learn([glow(OTHER), glow(TRUTH)], [None, STROKES])


@pytest.mark.parametrize(
    "drift",
    [
        lambda p: p,
        lambda p: 0.3 * p,
        lambda p: 0.6 * p + 90,
        lambda p: (200 * p.clip(0)).astype(np.uint16),
        lambda p: p * np.linspace(0.55, 1, p.shape[1]),
    ],
)
def test_a_model_holds_up_as_brightness_drifts(model, drift):
    assert model.find == "all" and iou(model.segment(drift(glow(OTHER))).labels, OTHER) > 0.95


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("noise", [0, 4])
def test_an_empty_field_stays_empty(model, count, noise):
    picture = glow(dots(count)[1], noise=noise) + np.linspace(0, 2, 260)
    assert ndimage.label(model.segment(picture).labels == 1)[1] == count


def test_one_stroke_removes_a_false_object_and_another_adds_a_class(model):
    picture, strokes = glow(np.where(np.arange(260) < 130, OTHER, 2)), np.zeros_like(OTHER)
    picture[40:60, 180:200] = picture[140:160, 180:200] = 180
    assert (model.segment(picture).labels[42:58, 182:198] == 1).all()
    strokes[50, 187:193], strokes[150, 187:193] = 2, 7
    labels = model.segment(picture, strokes).labels
    assert (labels[42:58, 182:198] == 2).all() and (labels[142:158, 182:198] == 7).mean() > 0.7
    assert iou(labels[:, :120], OTHER[:, :120]) > 0.85


@pytest.mark.parametrize(("shape", "channels"), [((120, 150), 2), ((120, 150), 9), ((30, 60, 60), 2)])
def test_any_channels_and_stacks(shape, channels):
    def stained(truth):
        return np.stack([glow(truth, 50, 50 + 90 * (each == 1), seed=each) for each in range(channels)], -1)

    (strokes, truth), other = dots(25, shape), dots(20, shape, seed=1)[1]
    assert iou(segprop.learn([stained(truth)], [strokes]).segment(stained(other)).labels, other) > 0.9


def test_a_model_of_large_things_and_classes_from_different_pictures():
    photo, strokes, truth = shapes()
    model = segprop.learn([photo, photo], [strokes * (strokes < 3), strokes * (strokes == 3)])
    assert model.classes.tolist() == [1, 2, 3]
    assert np.mean(model.segment(0.7 * shapes(seed=1)[0][:, ::-1]).labels == truth[:, ::-1]) > 0.98


def test_the_report_tells_real_classes_from_random_ones(model):
    assert min(model.held_out.values()) > 0.95
    strokes = np.zeros((200, 260), np.uint8)
    strokes[10::20, 10::20] = np.random.default_rng(0).integers(1, 3, (10, 13))
    noise = np.random.default_rng(0).normal(size=strokes.shape)
    assert np.mean(list(segprop.learn([noise], [strokes], find="all").held_out.values())) < 0.7


@pytest.mark.parametrize("find", ["all", "marked"])
def test_a_saved_model_is_the_same_model(find, tmp_path):
    photo, strokes, _ = shapes()
    model = replace(segprop.learn([photo], [strokes], find=find), names={2: "dïsc"}, colours={2: (1, 2, 3)})
    model.save(tmp_path / "model")
    loaded = segprop.load_model(tmp_path / "model")
    assert (loaded.names, loaded.colours, loaded.find) == (model.names, model.colours, find)
    assert encode_model(loaded) == encode_model(model)
    assert np.array_equal(loaded.segment(photo).probabilities, model.segment(photo).probabilities)


@pytest.mark.parametrize("version", [1, 2])
def test_stored_models_give_the_masks_that_they_gave(version, tmp_path):
    """Those of version 1 are as the release that wrote them had them."""
    pictures = {"all": glow(OTHER, noise=25), "marked": shapes(noise=25, seed=1)[0]}
    for find, picture in pictures.items():
        model = segprop.load_model(SAMPLES / f"{find}-{version}.segprop")
        labels = model.segment(picture).labels
        assert model.find == find and np.mean(labels == load(SAMPLES / f"{find}-{version}.png")) > 0.998
        model.save(tmp_path / find)
        assert np.array_equal(segprop.load_model(tmp_path / find).segment(picture).labels, labels)
    assert segprop.load_model(SAMPLES / f"all-{version}.segprop").names == {1: "dot", 2: "ground"}


def test_what_does_not_fit_is_refused(model, tmp_path):
    with pytest.raises(InputError, match=r"3 channel.*1 channel"):
        model.segment(shapes()[0])
    with pytest.raises(InputError, match=r"image 1.*image 0"):
        segprop.learn([glow(TRUTH), shapes()[0]], [STROKES, shapes()[1]])
    with pytest.raises(InputError, match="no strokes"):
        segprop.learn([glow(TRUTH)], [None])
    whole, path = encode_model(model), tmp_path / "model.npz"
    for contents in (b"", whole[:-100], whole[:5000] + b"spoilt" + whole[5006:], pickle.dumps(model)):
        path.write_bytes(contents)
        with pytest.raises(InputError, match=r"model\.npz.*damaged"):
            segprop.load_model(path)
    np.savez(path, header=np.frombuffer(json.dumps({"format": "segprop model", "version": 3}).encode(), "B"))
    with pytest.raises(InputError, match="upgrade"):
        segprop.load_model(path)


@pytest.mark.parametrize("find", ["all", "marked"])
def test_with_dinov2(find):
    pytest.importorskip("transformers")
    photo, strokes, truth = shapes()
    model = segprop.learn([photo], [strokes], features="dinov2", find=find)
    assert np.mean(model.segment(photo[:, ::-1]).labels == truth[:, ::-1]) > 0.97


def test_stained_nuclei_in_pictures_without_strokes(data):
    images, strokes, truths = (
        [load(path) for path in sorted((data / "series/nuclei/stained" / kind).iterdir())]
        for kind in ("images", "scribbles", "truth")
    )
    model = segprop.learn(images[:2], strokes)
    assert iou(np.array([model.segment(image).labels for image in images[2:]]), np.array(truths[2:])) > 0.76


def test_one_stroke_corrects_one_large_thing():
    photo, strokes, truth = shapes()
    model, dab = segprop.learn([photo], [strokes]), strokes * (strokes == 2) // 2
    assert np.mean(model.segment(photo, dab).labels == np.where(truth == 2, 1, truth)) > 0.98


def test_usual_things_in_noise_are_found_from_strokes_on_the_brightest():
    rng, (y, x) = np.random.default_rng(0), np.indices((192, 192))
    heights = rng.permutation(np.linspace(0.45, 1, 64) ** 1.5).reshape(8, 8)[y // 24, x // 24]
    reach = np.hypot(y % 24 - 12, x % 24 - 12)
    picture = heights * np.exp(-((reach / 9) ** 3)) + rng.normal(0, 0.13, y.shape)
    strokes = np.where((reach < 3) & (heights > 0.93), 1, 2 * ((y == 48) & (abs(x - 96) < 50)))
    labels = segprop.segment(picture, strokes, find="all").labels
    assert np.mean(labels[(reach < 5) & (heights > np.median(heights))] == 1) > 0.9
    assert not (labels[reach > 12] == 1).any()
