"""Photos and strokes, saved the ways people save them."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import tifffile
from scenes import load, save, shapes
from scipy import ndimage
from sklearn.metrics import rand_score

from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.images.pillow import with_picture
from segprop.io.images.read import read_image
from segprop.io.strokes.read import read_strokes

PHOTO, STROKES, TRUTH = shapes()
BRUSHES = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 200, 0]], np.uint8)


def paint(strokes, brushes, opacity, blur):
    """Straight colour and alpha, as a brush leaves them on a layer."""
    nearest = tuple(ndimage.distance_transform_edt(strokes == 0, return_indices=True)[1])
    return brushes[strokes[nearest]], opacity * ndimage.gaussian_filter((strokes > 0) * 1.0, blur)[..., None]


def layer(brushes=BRUSHES, opacity=1.0, blur=0.8):
    colour, alpha = paint(STROKES, brushes, opacity, blur)
    return np.dstack([colour * (alpha > 0), alpha * 255]).astype(np.uint8)


def over(under, brushes=BRUSHES, opacity=1.0, blur=0.8, strokes=STROKES):
    colour, alpha = paint(strokes, brushes, opacity, blur)
    return (colour * alpha + under * (1 - alpha)).round().astype(np.uint8)


GREYS = np.array([[0] * 3, [0] * 3, [255] * 3, [128] * 3], np.uint8)
PAINTED = {
    "layer.png": layer(),
    "black and white layer.png": layer(GREYS),
    "grey layer.png": layer(GREYS)[..., 2:],
    "half-opaque layer.png": layer(opacity=0.4),
    "airbrush layer.png": layer(blur=3),
    "layer.tif": layer(),
    "layer.webp": layer(),
    "on white.png": over(255),
    "on black.png": over(0),
    "hard on green.png": over(np.array([200, 255, 200]), blur=0),
    "airbrush on white.png": over(255, blur=3),
    "half-opaque on white.png": over(255, opacity=0.5),
    "shades of red on black.png": over(0, np.array([[0, 0, 0], [255, 0, 0], [170, 0, 0], [85, 0, 0]])),
    "soft grey.png": over(0, np.array([[0] * 3, [255] * 3, [170] * 3, [85] * 3]))[..., 0],
    "on white.jpg": over(255),
    "on black.jpg": over(0, blur=0),
    "on photo.png": over(PHOTO),
    "black and white on photo.png": over(PHOTO, np.array([[0] * 3, [0] * 3, [255] * 3, [255, 0, 0]])),
    "on photo.jpg": over(PHOTO),
    "half-opaque on photo.png": over(PHOTO, opacity=0.5),
}


@pytest.mark.parametrize("name", PAINTED)
def test_painted_strokes_give_three_classes_and_the_right_mask(run, tmp_path, name):
    ran = run("segment", save(tmp_path / "a.png", PHOTO), "--scribbles", save(tmp_path / name, PAINTED[name]))
    assert ran.status == 0 and ran.err.startswith("3 classes"), ran
    assert rand_score(TRUTH.ravel(), load("a_mask.png").ravel()) > 0.98


@pytest.mark.parametrize("opacity", [1, 0.5])
@pytest.mark.parametrize("name", ["s.png", "s.jpg"])
def test_strokes_on_a_busy_photo_are_found_where_they_were_painted(coffee, tmp_path, name, opacity):
    photo, strokes = coffee
    brushes = np.array([[0, 0, 0], [0, 255, 0], [0, 0, 255]])
    read = read_strokes(save(tmp_path / name, over(photo, brushes, opacity, strokes=strokes)), Image(photo))
    assert read.ids == [2, 3]
    found = np.array([0, 2, 1])[read.marks]
    assert np.mean((found == strokes)[strokes > 0]) > 0.85
    assert np.mean((found == ndimage.maximum_filter(strokes, 5))[found > 0]) > 0.995


def test_the_mask_keeps_the_users_colours(run, tmp_path):
    run("segment", save(tmp_path / "a.png", PHOTO), "--scribbles", save(tmp_path / "s.png", layer()))
    assert np.mean(np.asarray(PIL.Image.open("a_mask.png").convert("RGB")) == BRUSHES[TRUTH]) > 0.99


def test_a_single_painted_pixel_is_a_class(tmp_path):
    painted = PHOTO.copy()
    painted[:8], painted[48, 48] = (255, 0, 0), (0, 0, 255)
    assert read_strokes(save(tmp_path / "s.png", painted), Image(PHOTO)).counts == [8 * 160, 1]


@pytest.mark.parametrize(("name", "mask"), [("s.png", "m.png"), ("s.tif", "m.tif"), ("s.npy", "m.npy")])
@pytest.mark.parametrize("ids", [np.uint8([0, 3, 7, 255]), np.uint16([0, 1, 2, 300])])
def test_ids_are_kept(run, tmp_path, name, mask, ids):
    np.save(name, ids[STROKES]) if name == "s.npy" else save(tmp_path / name, ids[STROKES])
    assert run("segment", save(tmp_path / "a.png", PHOTO), "--scribbles", name, "-o", mask).status == 0
    assert np.mean((np.load(mask) if mask == "m.npy" else load(mask)) == ids[TRUTH]) > 0.99


def test_a_trimap_keeps_zero_as_a_class(run, tmp_path):
    trimap = save(tmp_path / "s.png", np.uint8([128, 0, 255, 255])[STROKES])
    assert "a trimap" in run("segment", save(tmp_path / "a.png", PHOTO), "--scribbles", trimap).err
    run("segment", "a.png", "--scribbles", trimap, "--unmarked", 128)
    assert np.mean(load("a_mask.png") == np.uint8([0, 0, 255, 255])[TRUTH]) > 0.99


def test_a_transparent_palette_entry_is_unmarked(tmp_path):
    picture = PIL.Image.fromarray(np.uint8([3, 0, 1, 2])[STROKES])
    picture.putpalette([255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9, 255, 255, 0])  # with a colour to spare
    picture.save(tmp_path / "s.png", transparency=3)
    read = read_strokes(tmp_path / "s.png", Image(PHOTO), palette="ids")
    assert (read.ids, read.colours[0]) == ([0, 1, 2], (255, 0, 0))
    assert (read.marks == STROKES).all()


def turned(path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    save(path, np.rot90(PHOTO), exif=exif)


SAVERS = {
    "turned.jpg": turned,
    "turned.tif": turned,
    "cmyk.jpg": lambda path: PIL.Image.fromarray(PHOTO).convert("CMYK").save(path),
    "cmyk.tif": lambda path: PIL.Image.fromarray(PHOTO).convert("CMYK").save(path),
    "palette.gif": lambda path: save(path, PHOTO),
    "alpha.png": lambda path: PIL.Image.fromarray(PHOTO).convert("RGBA").save(path),
    "grey16.png": lambda path: save(path, PHOTO[..., 1] * np.uint16(16)),
    "12 bits.TIF": lambda path: tifffile.imwrite(path, PHOTO * np.uint16(16), compression="lzw"),
    "float.tiff": lambda path: tifffile.imwrite(path, np.float32(PHOTO / 255), photometric="rgb"),
    "planar.tif": lambda path: tifffile.imwrite(path, PHOTO.transpose(2, 0, 1), photometric="rgb"),
    "array.npy": lambda path: np.save(path, PHOTO),
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_kind_of_photo_gives_the_same_mask(run, tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert run("segment", name, "--scribbles", save(tmp_path / "s.png", STROKES), "-o", "m.png").status == 0
    assert np.mean(load("m.png") == TRUTH) > 0.98


def test_what_hides_under_transparency_does_not_count(tmp_path):
    alpha = np.uint8(255 * (TRUTH > 1))[..., None]
    first = save(tmp_path / "a.png", np.dstack([PHOTO, alpha]))
    second = save(tmp_path / "b.png", np.dstack([PHOTO * (alpha > 0), alpha]))
    assert (read_image(first).pixels == read_image(second).pixels).all()


def test_importing_leaves_pillows_limit_alone():
    script = """import importlib, pkgutil, segprop
import PIL.Image
before = PIL.Image.MAX_IMAGE_PIXELS
for module in pkgutil.walk_packages(segprop.__path__, "segprop."):
    if module.name.split(".")[1] in ("files", "jobs", "commands", "evaluation", "pictures"):
        importlib.import_module(module.name)
segprop.Segmenter
assert PIL.Image.MAX_IMAGE_PIXELS == before < 250_000_000"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("name", ["photo.png", "photo.jpg", "photo.gif", "cmyk.tif"])
def test_threads_read_past_pillows_limit_and_leave_it_as_it_was(tmp_path, monkeypatch, name):
    PIL.Image.fromarray(PHOTO).convert("CMYK" if "cmyk" in name else "RGB").save(path := tmp_path / name)
    wanted = read_image(path).pixels
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 100)
    with ThreadPoolExecutor(8) as pool:
        assert all(np.array_equal(photo.pixels, wanted) for photo in pool.map(read_image, [path] * 64))
    assert PIL.Image.MAX_IMAGE_PIXELS == 100

    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError):
        read_image(path)
    assert PIL.Image.MAX_IMAGE_PIXELS == 100


def test_two_threads_refused_at_once_put_the_limit_back(tmp_path):
    path, usual = save(tmp_path / "a.png", PHOTO), PIL.Image.MAX_IMAGE_PIXELS
    together, refused = threading.Barrier(2, timeout=10), set()

    def read(picture):
        if threading.get_ident() not in refused:
            refused.add(threading.get_ident())
            together.wait()
            raise PIL.Image.DecompressionBombError
        time.sleep(0.05)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(with_picture, [path] * 2, [read] * 2))
    assert usual == PIL.Image.MAX_IMAGE_PIXELS


def test_the_shared_examples(run, data):
    inputs = data.parent / "inputs"
    if not inputs.is_dir():
        pytest.skip("no example inputs beside the data")

    def segment(case):
        return run("segment", *case.glob("photo.*"), "--scribbles", *case.glob("scribbles.*"), "-o", "m.npy")

    segment(inputs / "reference")
    reference = np.load("m.npy").ravel()
    for case in (inputs / "same").iterdir():
        assert segment(case).err.startswith("3 classes"), case
        assert rand_score(reference, np.load("m.npy").ravel()) >= 0.95, case
    for case in (inputs / "refuse").iterdir():
        assert segment(case).refused(case.name, ";")
