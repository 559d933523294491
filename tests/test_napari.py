"""The napari plugin. Viewers run in a process of their own, so that Qt never meets the rest of the suite."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import segprop
from segprop.apps.napari.layout import LayerAxes, guess_axes

needs_napari = pytest.mark.skipif(not find_spec("napari"), reason="needs the napari extra")


@pytest.fixture
def environment(tmp_path):
    """With a screen of its own, and none of the user's settings."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        try:
            yield os.environ | {
                "DISPLAY": f":{int(screen.stdout.readline())}",
                "QT_QPA_PLATFORM": "xcb",
                "XDG_CONFIG_HOME": str(tmp_path),
                "XDG_CACHE_HOME": str(tmp_path),
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            }
        finally:
            screen.terminate()


def python(*arguments, env=None):
    ran = subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, timeout=600)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


@needs_napari
@pytest.mark.parametrize("which", ["not tracks", "tracks"])
def test_in_a_real_viewer(environment, which):
    """Tracks get a window of their own: after the others, Mesa crashes before the reader is called."""
    checks = Path(__file__).with_name("in_napari.py")
    assert "passed" in python("-m", "pytest", "-q", "--noconftest", checks, "-k", which, env=environment)


@needs_napari
def test_the_manifest_is_valid():
    manifest = Path(segprop.__file__).parent / "apps/napari/napari.yaml"
    assert "valid!" in python("-m", "npe2", "validate", manifest)


def test_a_solve_does_not_hold_up_the_end_of_the_program():
    script = """
from segprop.apps.live.cancel import Canceller
from segprop.apps.live.task import Task
def endless(check_cancelled):
    while True:
        check_cancelled()
Task(Canceller(), endless)
"""
    assert python("-c", script) == ""


@pytest.mark.parametrize(
    ("shape", "rgb", "names", "axes"),
    [
        ((50, 60), True, "", "YX"),
        ((30, 50, 60), False, "", "ZYX"),
        ((2, 50, 60), False, "", "CYX"),
        ((30, 50, 60), True, "", "TYX"),
        ((30, 50, 60), False, "Time y x", "TYX"),
        ((3, 50, 60), False, "z y x", "ZYX"),
        ((9, 30, 50, 60), False, "", "TZYX"),
        ((2, 30, 50, 60), False, "", "CZYX"),
        ((9, 2, 50, 60), False, "t c y x", "TCYX"),
        ((9, 30, 2, 50, 60), False, "", "TZCYX"),
        ((2, 2, 2, 2, 50, 60), False, "", ""),
    ],
)
def test_the_guess_of_the_axes(shape, rgb, names, axes):
    assert guess_axes(shape, rgb, names.split() or ["-1"] * len(shape)) == axes


@pytest.mark.parametrize("depth", [1, 4])
def test_a_frame_is_cut_out_and_put_back(depth):
    data = np.random.default_rng(0).integers(1, 99, (3, depth, 2, 5, 6))
    layout, mask = LayerAxes("TZCYX", data.shape), np.zeros_like(data)
    frame = layout.cut(data, 1)
    assert np.array_equal(frame, data[1].transpose(0, 2, 3, 1).squeeze())
    layout.put(mask, 1, frame[..., 1])
    assert (mask[1] == data[1, :, 1:]).all() and not mask[::2].any()
