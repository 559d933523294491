"""Every parameter of the public API, given every kind of value that it cannot take."""

import inspect
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import save, shapes

import segprop
from segprop.propagation import methods

PHOTO, STROKES, TRUTH = shapes(30, 40)
NEVER = [
    object(),
    "what",
    b"what",
    1j,
    {"a": 1},
    {"a"},
    [[1], [2, 3]],
    ["a", "b"],
    ["1234"],
    np.array(["a", "b"]),
    "",
]
SOMETIMES = {
    None: {"scribbles", "boxes", "clicks", "background", "channel_axis", "spacing", "neighbours", "position",
           "progress", "class_id", "min_size", "ignore", "mu", "exact", "crop", "clamp", "channels",
           "series", "time", "masks", "model", "mask_holds", "palette", "allow_foreign", "plain"},
    False: {"exact", "crop", "clamp", "progress", "allow_foreign", "plain"},
    True: {"exact", "crop", "clamp", "allow_foreign", "plain"},
    2.5: {"position", "min_size", "mu"},
    len: {"progress"},
}  # fmt: skip
"""A value, and the parameters that may take it."""
SEGMENTING = ("segment", "Segmenter", "Model.segment,", "track")
CHOSEN_ELSEWHERE = ("method", "features", "find", "graph", "mask")
HAS_DASK = find_spec("dask") is not None
PICTURES = {"image": PHOTO, "scribbles": STROKES}
FILES = {"image": "a.png", "scribbles": "s.png"}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """By name: the function, and arguments that it accepts."""
    segmenter, model = segprop.Segmenter(PHOTO), segprop.learn([PHOTO], [STROKES])
    result, finder = segmenter.segment(STROKES), segprop.learn([PHOTO], [STROKES], find="all")
    return {
        "segment": (segprop.segment, PICTURES),
        "segment, from files": (segprop.segment, FILES),
        "segment, from Pillow": (
            segprop.segment,
            {key: Image.fromarray(each) for key, each in PICTURES.items()},
        ),
        "Segmenter": (segprop.Segmenter, {"image": PHOTO}),
        "Segmenter.segment": (segmenter.segment, {"scribbles": STROKES}),
        "Segmenter.preview": (segmenter.preview, {"scribbles": STROKES}),
        "learn": (segprop.learn, {"images": [PHOTO], "scribbles": [STROKES]}),
        "learn, from files": (segprop.learn, {"images": ["a.png"], "scribbles": ["s.png"]}),
        "load_model": (segprop.load_model, {}),
        "Model.segment": (model.segment, PICTURES),
        "Model.segment, from files": (model.segment, FILES),
        "Model.segment_lazily": (finder.segment_lazily, {"image": PHOTO}),
        "Model.save": (model.save, {}),
        "track": (segprop.track, {"frames": [PHOTO], "scribbles": {0: STROKES}}),
        "track, from files": (segprop.track, {"frames": ["a.png"], "scribbles": {0: "s.png"}}),
        "score": (segprop.score, {"mask": TRUTH, "truth": TRUTH}),
        **{f"Result.{name}": (getattr(result, name), {}) for name in ("cutout", "objects", "save")},
        **{name: (getattr(methods, name), {}) for name in methods.__all__},
    }


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("a.png"), PHOTO)
    save(Path("s.png"), STROKES)


def fault(function, arguments):
    """What is wrong with the way that this call is refused, if anything."""
    try:
        function(**arguments)
    except segprop.InputError as error:
        return "its message has several lines" if "\n" in str(error) else None
    except Exception as error:
        return repr(error)
    return "it is accepted"


def wrong_values(call, name):
    values = NEVER + [value for value, takers in SOMETIMES.items() if name not in takers]
    if name in ("path", "features"):  # any text may name a file, or a network
        values = [value for value in values if not (isinstance(value, str) and value)]
    is_optional = name in CHOSEN_ELSEWHERE and f"{call},".startswith(SEGMENTING)
    return [value for value in values if value is not None or not (is_optional or name == "eta")]


def test_a_parameter_of_the_wrong_type_is_refused_in_one_line(calls):
    faults = {
        f"{call}({name}={value!r})": found
        for call, (function, sound) in calls.items()
        if HAS_DASK or call != "Model.segment_lazily"
        for name in inspect.signature(function).parameters
        for value in wrong_values(call, name)
        if (found := fault(function, sound | {name: value}))
    }
    assert not faults, "\n".join(f"{call}: {found}" for call, found in faults.items())


def test_so_is_one_inside_a_list_or_a_dictionary():
    for value in [*NEVER, 2.5, len]:
        for sound in (STROKES, "s.png"):
            for function, arguments in (
                (segprop.learn, {"images": [value], "scribbles": [sound]}),
                (segprop.learn, {"images": [PHOTO] * 2, "scribbles": [sound, value]}),
                (segprop.track, {"frames": [value], "scribbles": {0: sound}}),
                (segprop.track, {"frames": [PHOTO] * 2, "scribbles": {0: sound, 1: value}}),
                (segprop.track, {"frames": [PHOTO], "scribbles": {0: sound}, "boxes": {0: value}}),
                (segprop.segment, {"image": PHOTO, "scribbles": sound, "clicks": [value]}),
            ):
                assert fault(function, arguments) is None, (function.__name__, value)


def test_the_sweep_covers_every_public_function(calls):
    owners = {
        "": segprop,
        **{f"{name}.": getattr(segprop, name) for name in ("Segmenter", "Model", "Result")},
    }
    public = {
        prefix + name
        for prefix, owner in owners.items()
        for name, function in inspect.getmembers(owner, inspect.isfunction)
        if name[0] != "_" and inspect.signature(function).parameters.keys() - {"self"}
    }
    assert len(public) > 10 and public <= calls.keys()


def test_numpys_scalars_are_numbers():
    method = methods.EFTP(alpha=np.float32(0.5), clamp=np.True_)
    numbers = {
        "channel_axis": np.int64(-1),
        "spacing": np.ones(2),
        "neighbours": np.uint8(5),
        "exact": np.False_,
    }
    result = segprop.segment(PHOTO, STROKES, method, **numbers)
    assert result.objects(result.classes[1], min_size=np.int32(3)).any()


def test_none_and_false_switch_things_off():
    plain = segprop.segment(PHOTO, STROKES, methods.EFTP(clamp=False))
    result = segprop.segment(PHOTO, STROKES, methods.EFTP(clamp=None), exact=None, progress=False)
    assert np.array_equal(result.probabilities, plain.probabilities)


def test_so_are_arrays_without_axes():
    method, one = methods.EFTP(alpha=np.array(0.5)), np.array(1)
    result = segprop.segment(PHOTO, STROKES, method, channel_axis=np.array(2))
    assert np.array_equal(result.objects(one), result.objects(1))
