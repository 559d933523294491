"""A short run is mostly imports, so it loads only what its job needs."""

import subprocess
import sys
from threading import current_thread

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, special

from segprop.analysis.drawing.overlay import draw_layers
from segprop.core.arrays.blobs import number_blobs
from segprop.core.arrays.odds import expit, softmax
from segprop.core.errors import InputError
from segprop.io.images import pillow
from segprop.io.images.formats import prefetching, read_raster
from segprop.io.shapes.formats import FORMATS
from segprop.io.shapes.shapes import SUFFIXES

HEAVY = {
    *("scipy.ndimage", "scipy.spatial", "scipy.special", "skimage", "pyamg", "tifffile", "pillow_heif"),
    *("numpy.f2py.f2py2e", "numpy.testing._private"),
    *("segprop.learning", "segprop.io.shapes.areas", "segprop.analysis.objects", "segprop.analysis.scores"),
}
LIST_MODULES = """import atexit, sys
from segprop.apps.cli.main import main
atexit.register(lambda: print(*sys.modules))
main()"""


def modules_of(folder, *arguments):
    command = [sys.executable, "-c", LIST_MODULES, *arguments]
    return set(subprocess.check_output(command, cwd=folder, text=True).splitlines()[-1].split())


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (40, 50), (7, 8, 9)])
@pytest.mark.parametrize("share", [0, 0.3, 0.6, 1])
def test_blobs_are_numbered_as_scipy_does(shape, share):
    found = np.random.default_rng(0).random(shape) < share
    for each in (found, found.T):
        assert np.array_equal(number_blobs(each), ndimage.label(each)[0])
        assert np.array_equal(number_blobs(each, True), ndimage.label(each, np.ones([3] * len(shape)))[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_odds_become_the_probabilities_that_scipy_gives(dtype):
    odds = np.array([[0, 1, -2], [-np.inf, 3000, 2999], [-3000, -30, 30]], dtype)
    pairs = [(softmax(odds, axis), special.softmax(odds, axis)) for axis in (0, 1)]
    for ours, theirs in [*pairs, (expit(odds), special.expit(odds))]:
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, strict=True)


def test_a_prefetched_photo_is_handed_over_once_and_never_later(tmp_path, monkeypatch):
    path, reads, read = tmp_path / "photo.png", [], pillow.read
    monkeypatch.setattr(pillow, "read", lambda *given: reads.append(current_thread()) or read(*given))
    Image.new("L", (4, 3), 1).save(path)
    with prefetching([path, tmp_path / "missing.png", tmp_path]):
        assert read_raster(path).pixels.tolist() == [[1] * 4] * 3
        assert len(reads) == 1 and reads[0] is not current_thread()
        Image.new("L", (4, 3), 2).save(path)
        assert read_raster(path).pixels.min() == 2
    with prefetching([path]):
        pass
    Image.new("L", (4, 3), 3).save(path)
    assert read_raster(path).pixels.min() == 3


def test_a_prefetched_photo_that_is_damaged_is_refused_as_any_other(tmp_path, coffee):
    Image.fromarray(coffee[0]).save(path := tmp_path / "photo.jpg")
    path.write_bytes(path.read_bytes()[:2000])
    with prefetching([path]), pytest.raises(InputError, match=r"photo\.jpg: it cannot be read"):
        read_raster(path)


@pytest.mark.parametrize("mode", ["RGB", "L", "P", "I;16", "F"])
def test_a_picture_that_is_copied_in_strips_is_whole(mode):
    values = np.random.default_rng(0).integers(0, 256, (301, 257, 3), np.uint8)
    picture = Image.fromarray(values if mode == "RGB" else values[..., 0]).convert(mode)
    np.testing.assert_array_equal(pillow.decode(picture, None).pixels, np.asarray(picture), strict=True)


def test_an_overlay_has_no_seams_between_its_strips(monkeypatch):
    random, colours = np.random.default_rng(0), [(255, 0, 0), (0, 0, 255)]
    rgb = random.integers(0, 256, (40, 3200, 3), np.uint8)
    labels, objects = random.integers(1, 3, (2, 4, 320), np.uint8).repeat(10, 1).repeat(10, 2)
    layers = rgb, labels, labels * (rgb[..., 0] > 250), colours, np.roll(objects, 5, (0, 1))
    whole = draw_layers(*layers)
    monkeypatch.setattr("segprop.core.arrays.threads.STRIP", 3 * rgb[0].size)
    assert np.array_equal(draw_layers(*layers), whole)


def test_each_suffix_of_shapes_has_a_reader():
    assert set(SUFFIXES) == set(FORMATS)


@pytest.mark.parametrize("kind", ["ids", "many ids", "painted", "layer"])
def test_strokes_on_a_photo_load_nothing_heavy(kind, tmp_path, coffee):
    photo, marks = coffee
    colours = np.array([(0, 0, 0, 0), (255, 0, 0, 255), (0, 0, 255, 255)], np.uint8)[marks.clip(0, 2)]
    strokes = {
        "ids": marks.clip(0, 2),
        "many ids": (marks > 0) * (1 + np.arange(marks.shape[1]) // 60).astype(np.uint8) * 9,
        "painted": np.where(marks[..., None], colours[..., :3], photo),
        "layer": colours,
    }
    Image.fromarray(photo).save(tmp_path / "photo.png")
    Image.fromarray(strokes[kind]).save(tmp_path / "strokes.png")
    loaded = modules_of(tmp_path, "segment", "photo.png", "--scribbles", "strokes.png")
    assert (tmp_path / "photo_overlay.png").is_file()
    assert not loaded & HEAVY


def test_help_loads_no_numerical_library(tmp_path):
    assert not modules_of(tmp_path, "segment", "--help") & {"numpy", "PIL", "scipy"}
