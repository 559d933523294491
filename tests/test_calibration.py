"""What comes in goes out: pixel size, unit, axes, colour profile and DPI."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from scenes import save, shapes

from segprop.io.images.read import read_image

PHOTO, STROKES, TRUTH = shapes()
HEIGHT, WIDTH = TRUTH.shape
STACK = np.stack([PHOTO[..., 1]] * 5)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
TIFFS = {"-o": "m", "--overlay": "o", "--probabilities": "p", "--uncertainty": "u"}


def imagej(**facts):
    return {"imagej": True, "resolution": (4, 2), "metadata": {"axes": "ZYX", "unit": "um", **facts}}


def ome(**facts):
    return {"ome": True, "metadata": {"axes": "ZYX"} | {f"PhysicalSize{k}": v for k, v in facts.items()}}


def segment_to_tiffs(run, suffix, *flags):
    outputs = [word for flag, stem in TIFFS.items() for word in (flag, stem + suffix)]
    assert run("segment", "a.tif", "--scribbles", "s.tif", *outputs, *flags).status == 0
    return [Path(stem + suffix) for stem in TIFFS.values()]


@pytest.mark.parametrize(
    "options",
    [
        imagej(),
        imagej(spacing=-1),
        imagej(spacing=1000, zunit="nm"),
        imagej(spacing=0.001, zunit="mm", unit="\\u00B5m"),
        imagej(unit="micron", yunit="nm") | {"resolution": (4, 0.002)},
        ome(Z=1, Y=0.5, X=0.25),
        ome(Z=1000, ZUnit="nm", Y=0.0005, YUnit="mm", X=0.25),
    ],
)
def test_voxel_size(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **options)
    photo = read_image(tmp_path / "a.tif")
    assert photo.spacing == photo.calibration.steps == pytest.approx((1, 0.5, 0.25))


@pytest.mark.parametrize("options", [imagej(spacing=3), ome(Z=3, Y=0.5, X=0.25)])
def test_every_tiff_of_a_stack_is_calibrated(run, options):
    tifffile.imwrite("a.tif", STACK, **options)
    tifffile.imwrite("s.tif", np.stack([STROKES * np.uint32(70_000)] * 5))
    for path in segment_to_tiffs(run, ".tif"):
        with tifffile.TiffFile(path) as tiff:
            assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["spacing"]) == ("um", 3)
            assert tiff.pages.first.resolution == (4, 2)
            series = tiff.series[0]
            assert series.axes.rstrip("S") == ("ZCYX" if path.stem == "p" else "ZYX")
            assert tuple(map(series.sizes.get, ("depth", "height", "width"))) == STACK.shape
    first = {path: path.read_bytes() for path in segment_to_tiffs(run, ".ome.tif")}
    for path in segment_to_tiffs(run, ".ome.tif"):
        assert path.read_bytes() == first[path]
        facts = tifffile.xml2dict(tifffile.tiffcomment(path))["OME"]["Image"]["Pixels"]
        assert [facts[f"PhysicalSize{key}"] for key in ("Z", "Y", "X", "XUnit")] == [3, 0.5, 0.25, "µm"]
        assert (facts["SizeZ"], tifffile.imread(path).shape[:3]) == (5, STACK.shape)


def test_probabilities_have_a_page_for_each_class_as_imagej_needs(run):
    tifffile.imwrite("a.tif", PHOTO)
    tifffile.imwrite("s.tif", STROKES)
    for name in ("p.tif", "p.npy"):
        assert run("segment", "a.tif", "--scribbles", "s.tif", "--probabilities", name).status == 0
    with tifffile.TiffFile("p.tif") as tiff:
        assert np.array_equal(np.dstack([page.asarray() for page in tiff.pages]), np.load("p.npy"))
        assert tiff.imagej_metadata["channels"] == len(tiff.pages) > 1


def test_a_flat_picture_keeps_its_extent_when_turned_and_scaled(run):
    options = imagej(axes="YX", unit="nm") | {"extratags": [(274, "H", 1, 5, True)]}
    tifffile.imwrite("a.tif", STACK[0].T, **options)
    tifffile.imwrite("s.tif", STROKES)
    for path in segment_to_tiffs(run, ".tif", "--size", 64):
        with tifffile.TiffFile(path) as tiff:
            assert tiff.imagej_metadata["unit"] == "nm"
            assert 64 / np.array(tiff.pages.first.resolution) == pytest.approx([WIDTH / 2, HEIGHT / 4])


@pytest.mark.parametrize(
    ("name", "overlay"), [("a.jpg", "o.tif"), ("a.png", "o.jpg"), ("a.tif", "o.png")], ids=str
)
def test_profile_and_dpi_are_kept(run, tmp_path, name, overlay):
    save(tmp_path / name, PHOTO, icc_profile=PROFILE, dpi=(300, 150))
    strokes = save(tmp_path / "s.png", STROKES)
    assert run("segment", name, "--scribbles", strokes, "--overlay", overlay, "--cutout", "c.png").status == 0
    for output in (overlay, "c.png"):
        with Image.open(output) as picture:
            assert picture.info["icc_profile"] == PROFILE
            assert np.float32(picture.info["dpi"]) == pytest.approx((300, 150), abs=0.1)


def test_coco_describes_the_photo_whatever_the_size(run, tmp_path):
    inputs = save(tmp_path / "a.png", PHOTO), "--scribbles", save(tmp_path / "s.png", STROKES)
    assert run("segment", *inputs, "--size", 64, "--coco", "c.json").status == 0
    coco = json.loads(Path("c.json").read_text())
    assert (coco["images"][0]["height"], coco["images"][0]["width"]) == TRUTH.shape
    areas = [each["area"] for each in coco["annotations"]]
    assert areas == pytest.approx(np.bincount(TRUTH.ravel())[1:], rel=0.1)
