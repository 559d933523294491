import sys

import numpy as np
import pytest
from scenes import load, save, shapes

import segprop
from segprop.features.backbone import load_model


@pytest.fixture(scope="module")
def model():
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    return load_model("dinov2")


def hidden_disc():
    """Colour cannot tell the disc from its surroundings; features at a quarter of the size can."""
    _, strokes, truth = shapes()
    rng = np.random.default_rng(0)
    features = np.eye(4)[truth[2::4, 2::4]] + rng.normal(0, 0.1, (30, 40, 4))
    return rng.normal(128, 2, (*truth.shape, 3)), strokes, truth, features


def test_own_features_find_what_colour_cannot():
    photo, strokes, truth, features = hidden_disc()
    assert np.mean(segprop.segment(photo, strokes).labels == truth) < 0.9
    labels = segprop.segment(photo, strokes, features=features).labels
    assert np.mean(labels == truth) > 0.96
    assert np.mean(segprop.segment(photo, strokes, features=1000 * features + 5).labels == labels) > 0.999


@pytest.mark.parametrize("features", [np.zeros((3, 4, 2)), np.ones((1, 1, 5)), np.ones((120, 160), int)])
def test_features_that_say_nothing_do_no_harm(features):
    photo, strokes, truth = shapes()
    assert np.mean(segprop.segment(photo, strokes, features=features).labels == truth) > 0.99


@pytest.mark.parametrize("features", [np.zeros(5), np.full((3, 4, 2), np.nan), np.zeros((3, 4, 0)), "sift"])
def test_bad_features_are_refused(features):
    with pytest.raises(segprop.InputError, match="features"):
        segprop.segment(*shapes()[:2], features=features)


def test_a_missing_extra_is_named(run, dataset, monkeypatch):
    load_model.cache_clear()
    monkeypatch.setitem(sys.modules, "torch", None)
    ran = run("batch", "set/images", "--scribbles", "set/scribbles", "-o", "out", "--features", "dinov2")
    assert ran.refused("pip install", "[dinov2]")


def test_dinov2_runs_once_and_keeps_edges_sharp(model):
    photo, strokes, truth = shapes()
    calls = []
    with model.register_forward_hook(lambda *_: calls.append(1)):
        segmenter = segprop.Segmenter(photo, features="dinov2")
        segmenter.preview(strokes)
        assert np.mean(segmenter.segment(strokes).labels == truth) > 0.999
    assert len(calls) == 1


def test_a_model_loads_from_a_folder(model, run, dataset, tmp_path):
    model.save_pretrained("weights")
    command = "segment", "set/images/b.png", "--scribbles", "set/scribbles/b.png", "--features"
    for features, mask in (("dinov2", "hub.png"), ("weights", "folder.png")):
        assert run(*command, features, "-o", mask).status == 0
    assert np.array_equal(load("hub.png"), load("folder.png"))
    assert run(*command, save(tmp_path / "empty/x.png", load("hub.png")).parent).refused("empty", "DINOv2")


def test_dinov2_beats_colour_on_hard_photos(model, data):
    from common import headline, load_case, photos_of

    gains = []
    for photo in [each for each in photos_of("objects")[1::2] if "_200" in each.name][:8]:
        image, marks, truth = load_case(photo)
        masks = (segprop.segment(image, marks, features=each).labels for each in ("colour", "dinov2"))
        gains.append(np.diff([headline(photo, mask, marks, truth) for mask in masks]))
    assert np.mean(gains) > 0.03


@pytest.mark.parametrize("learnt", [False, True])
def test_the_model_that_is_fitted_is_the_model_that_runs(coffee, learnt):
    torch = pytest.importorskip("torch")
    import fit_weights

    photo, strokes = coffee
    features = np.sin(photo[::8, ::8] / 30) if learnt else None
    example = fit_weights.Example(photo, strokes, strokes, features)
    with torch.no_grad():
        twin = fit_weights.twin(example, fit_weights.LEARNT if learnt else fit_weights.COLOUR).numpy()
    real = segprop.Segmenter(photo, features=features if learnt else "colour").preview(strokes).probabilities
    assert abs(twin[example.cues.regions.index] - real)[strokes == 0].max() < 0.01
