"""Every option changes the probabilities, or is refused in one line. The result says which scorer ran."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import dots, glow, save, shapes

import segprop
from segprop import InputError
from segprop.propagation.methods import make_method
from segprop.segmentation.engines.levels import PixelLevels

PHOTO, STROKES, TRUTH = shapes(60, 80, noise=25)
DOT_STROKES, DOT_TRUTH = dots(30, (90, 120))
FIELD = np.dstack([glow(DOT_TRUTH, noise=15, seed=seed) for seed in range(3)]).clip(0, 255).astype(np.uint8)
CLICKS = [(40, 55, 1), (24, 24, 2), (60, 36, 3), (5, 5, 1)]
MARKS = {
    "strokes": (PHOTO, {"scribbles": STROKES}),
    "one click": (PHOTO, {"clicks": [(24, 24, 1)]}),
    "clicks": (PHOTO, {"clicks": CLICKS}),
    "box": (PHOTO, {"boxes": [(7, 11, 41, 37)]}),
    "box and strokes": (PHOTO, {"boxes": [(7, 11, 41, 37, 2)], "scribbles": STROKES * (STROKES != 2)}),
    "examples": (FIELD, {"scribbles": DOT_STROKES}),
}
OPTIONS = {
    "method": ("lnp", "spreading"),
    "clamp": (True, False),
    "graph": ("regions", "pixels"),
    "neighbours": (2, 20),
    "position": (0, 2000),
    "exact": (False, True),
    "plain": (False, True),
    "find": ("marked", "all"),
    "channels": ((1,), (2, 3)),
}


@cache
def outcome(kind, *options):
    """The result, or None if it was refused."""
    (image, marks), chosen = MARKS[kind], dict(options)
    if not chosen.pop("clamp", True):
        chosen["method"] = make_method(chosen.get("method", "eftp"), clamp=False)
    try:
        return segprop.segment(image, **marks, **chosen)
    except InputError as error:
        refusal = str(error)
    assert "\n" not in refusal and "--" in refusal and "; " in refusal
    return None


def check_honoured(kind, name, others):
    first, second = (outcome(kind, *sorted((others | {name: value}).items())) for value in OPTIONS[name])
    if first is None or second is None:
        return
    if name == "plain" and first.scorer in ("propagation", "learner"):  # no network was there to leave out
        assert second.scorer == first.scorer
    else:
        assert not np.array_equal(first.probabilities, second.probabilities)


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize("kind", MARKS)
def test_each_option_alone_is_honoured_or_refused(kind, name):
    check_honoured(kind, name, {})


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(MARKS)),
    st.lists(st.sampled_from(list(OPTIONS)), min_size=2, max_size=3, unique=True),
)
def test_each_option_is_honoured_or_refused_beside_others(kind, names):
    check_honoured(kind, names[0], {name: OPTIONS[name][1] for name in names[1:]})


@pytest.mark.parametrize(
    ("kind", "options", "scorer"),
    [
        ("strokes", {}, "network"),
        ("strokes", {"plain": True}, "propagation"),
        ("strokes", {"graph": "pixels"}, "propagation"),
        ("strokes", {"graph": "pixels", "plain": True}, "propagation"),
        ("clicks", {"graph": "pixels"}, "propagation"),
        ("one click", {}, "network"),
        ("box", {"neighbours": 20}, "network"),
        ("examples", {}, "learner"),
        ("examples", {"plain": True}, "learner"),
        ("examples", {"graph": "pixels"}, "propagation"),
    ],
)
def test_the_result_names_its_scorer(kind, options, scorer):
    assert outcome(kind, *options.items()).scorer == scorer


@pytest.mark.parametrize("graph", ["regions", "pixels"])
def test_the_command_names_its_scorer(run, tmp_path, graph):
    save(tmp_path / "images/a.png", PHOTO), save(tmp_path / "strokes/a.png", STROKES)
    scorer = "network" if graph == "regions" else "propagation"
    ran = run("segment", "images/a.png", "--scribbles", "strokes/a.png", "--graph", graph, "--json")
    assert json.loads(ran.out)["scorer"] == scorer and f"scorer {scorer}" in ran.err
    run("batch", "images", "--scribbles", "strokes", "--graph", graph, "--jobs", 1, "-o", "out")
    assert f",{scorer}," in (tmp_path / "out/results.csv").read_text()


@pytest.mark.parametrize(
    "flags",
    [("--series", 5), ("--allow-foreign",), ("--mask-holds", "ids"), ("--unmarked", 0), ("--ignore", 0)],
    ids=lambda flags: flags[0],
)
def test_a_flag_for_an_input_that_is_not_there_is_refused(run, tmp_path, flags):
    save(tmp_path / "a.jpg", PHOTO)
    run("segment", "a.jpg", "--click", "24,24,1", *flags).refused(flags[0])


def test_an_array_has_one_series():
    assert segprop.segment(PHOTO, STROKES, series=1).converged
    with pytest.raises(InputError, match="series 5"):
        segprop.segment(PHOTO, STROKES, series=5)


def test_a_frame_whose_solve_stops_short_says_so(monkeypatch):
    refine = PixelLevels.refine  # the one solve of a tracked frame that is not direct
    monkeypatch.setattr(PixelLevels, "refine", lambda *given: replace(refine(*given), converged=False))
    with pytest.warns(segprop.ConvergenceWarning):
        results = list(segprop.track([PHOTO] * 3, {1: STROKES}))
    assert [each.converged for each in results] == [False] * 3
    assert [each.scorer for each in results] == ["memory", "network", "memory"]
