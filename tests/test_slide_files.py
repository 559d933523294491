"""Slides are read a box at a time as they are whole, and masks are written in their form."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import dots, load
from slides import load_zarr, model_for, photographed, save_ome_zarr, stained, use_small_tiles

from segprop.io.images.read import read_image
from segprop.io.resize import resize_labels
from segprop.io.slides import pyramid
from segprop.io.slides.opening import SlideFile

RNG = np.random.default_rng(0)
RGB, WIDE = RNG.integers(0, 256, (70, 90, 3), np.uint8), RNG.integers(0, 4096, (5, 4, 70, 90), np.uint16)
TILED = {"tile": (32, 16), "compression": "zlib"}
HOLED = np.where(np.arange(90) < 60, -9999, WIDE[0, 0]).astype(np.int16)
TIFFS = {
    "rgb": (RGB, TILED | {"bigtiff": True, "predictor": True}),
    "jpeg": (RGB, {"tile": (32, 32), "compression": "jpeg"}),
    "planar": (np.moveaxis(RGB, -1, 0), TILED | {"photometric": "rgb", "planarconfig": "separate"}),
    "alpha": (np.dstack([RGB, RGB[..., 0]]), TILED | {"metadata": None}),
    "four bands": (np.moveaxis(WIDE[0], 0, -1), TILED),
    "palette": (RGB[..., 0], TILED | {"colormap": RNG.integers(0, 65536, (3, 256), np.uint16)}),
    "strips": (WIDE[0, 0], {"rowsperstrip": 9, "compression": "lzw", "byteorder": ">"}),
    "one piece": (WIDE[:, 0], {"imagej": True, "metadata": {"axes": "ZYX", "spacing": 3}, "byteorder": ">"}),
    "ome": (WIDE, TILED | {"ome": True, "photometric": "minisblack", "metadata": {"axes": "ZCYX"}}),
    "deep tiles": (WIDE[:, 0], {"tile": (2, 32, 32), "volumetric": True, "metadata": {"axes": "ZYX"}}),
    "no data": (HOLED, TILED | {"extratags": [(42113, "s", 0, "-9999", True)]}),
}
TRUTH = dots(200, (300, 410), seed=1)[1]
GEO = {
    33550: (10.0, 10.0, 0.0),
    33922: (0.0, 0.0, 0.0, 5e5, 4e6, 0.0),
    34735: (1, 1, 0, 1, 3072, 0, 1, 32633),
}


@pytest.fixture(scope="module")
def model():
    return model_for()


@pytest.fixture
def segment(run, model, monkeypatch):
    use_small_tiles(monkeypatch)
    monkeypatch.setattr(pyramid, "SMALLEST", 110)
    model.save("model")
    return lambda *arguments: run("segment", *arguments, "--model", "model", "--jobs", 1)


@pytest.mark.parametrize("kind", TIFFS)
def test_a_box_of_a_tiff_is_that_of_the_whole(tmp_path, kind):
    tifffile.imwrite(path := tmp_path / "slide.tif", TIFFS[kind][0], **TIFFS[kind][1])
    photo = read_image(path)
    with SlideFile(path).open() as slide:
        assert (*slide.shape, slide.channels, slide.spacing) == (*photo.pixels.shape, photo.spacing)
        for box in (np.s_[1:4, 5:67, 13:90], np.s_[0:5, 0:33, 0:17]):
            box = box[-len(slide.shape) :]
            np.testing.assert_array_equal(slide.read(box), photo.values[box])


def test_a_geotiff_keeps_its_place_and_resolution(segment, model, caplog):
    pytest.importorskip("rasterio")
    tags = [(code, "H" if code == 34735 else "d", len(value), value, True) for code, value in GEO.items()]
    options = {"resolution": (40_000, 20_000), "resolutionunit": "centimeter", "extratags": tags}
    with tifffile.TiffWriter("scene.tif", bigtiff=True) as tiff:
        tiff.write(photographed(TRUTH), subifds=1, **TILED, **options)
        tiff.write(photographed(TRUTH)[::2, ::2], subfiletype=1, **TILED)
    assert segment("scene.tif").status == 0
    with tifffile.TiffFile("scene_mask.tif") as tiff:
        page, levels = tiff.pages.first, [each.asarray() for each in tiff.series[0].levels]
        assert tiff.is_bigtiff and page.is_tiled and {code: page.tags.valueof(code) for code in GEO} == GEO
        assert (page.resolution, page.resolutionunit) == ((40_000, 20_000), 3)
    assert np.mean(levels[0] == model.segment(photographed(TRUTH)).labels) > 0.999
    assert len(levels) == 3 and np.array_equal(levels[2], levels[0][::4, ::4])
    assert load("scene_overlay.png").shape == (*TRUTH.shape, 3) and not caplog.records


@pytest.mark.parametrize("mask", ["mask.ome.tif", "mask.tif", "mask.zarr"])
def test_a_stack_keeps_its_voxels(run, monkeypatch, mask):
    if mask.endswith("zarr"):
        pytest.importorskip("zarr")
    use_small_tiles(monkeypatch)
    monkeypatch.setattr(pyramid, "SMALLEST", 40)
    model, stack = model_for((30, 60, 60), count=20), photographed(dots(30, (30, 60, 75), seed=1)[1])
    model.save("model")
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 0.75}
    tifffile.imwrite("stack.ome.tif", stack, metadata={"axes": "ZYX"} | sizes, **TILED)
    assert run("segment", "stack.ome.tif", "--model", "model", "-o", mask, "--jobs", 1).status == 0
    with SlideFile(Path(mask)).open() as slide:
        written = slide.photo() if mask.endswith("zarr") else read_image(Path(mask))
    assert written.calibration.steps == (0.75, 0.5, 0.5) and written.calibration.unit in ("µm", "um")
    assert np.mean(written.pixels[..., 0] == model.segment(stack, spacing=(1.5, 1, 1)).labels) > 0.999


def test_a_small_tiled_tiff_gives_what_it_always_did(run, model):
    model.save("model")
    tifffile.imwrite("small.tif", photographed(TRUTH), **TILED)
    assert run("segment", "small.tif", "--model", "model", "--objects", 1).status == 0
    assert Path("small_objects.png").exists()
    assert (
        run("segment", "small.tif", "--model", "model", "-o", "m.tif", "--probabilities", "p.npy").status == 0
    )
    with tifffile.TiffFile("m.tif") as tiff:
        assert tiff.pages.first.is_tiled and np.array_equal(tiff.asarray(), load("small_mask.png"))


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr_keeps_its_axes_levels_and_place(run, monkeypatch, version):
    use_small_tiles(monkeypatch)
    model, pixels = model_for(shown=stained), stained(TRUTH[:299])
    model.save("model")
    stored = np.moveaxis(pixels, -1, 0)[None, :, None].astype(">u2" if version == 2 else "u2")
    save_ome_zarr("slide.ome.zarr", stored, "tczyx", [1, 1, 2, 0.5, 0.25], version, 3, [0, 0, 0, 10, 20])
    ran = run("segment", "slide.ome.zarr", "--model", "model", "--jobs", 1, "--json")
    mask = Path(json.loads(ran.out)["mask"])
    assert mask.name == "slide_mask.ome.zarr"
    assert np.mean(load_zarr(mask)[0, 0] == model.segment(pixels).labels) > 0.999
    assert np.array_equal(load_zarr(mask, "2"), load_zarr(mask)[..., :296:4, :408:4])

    facts = json.loads((mask / (".zattrs" if version == 2 else "zarr.json")).read_bytes())
    facts = facts if version == 2 else facts["attributes"]["ome"]
    (image,) = facts["multiscales"]
    assert (image if version == 2 else facts)["version"] == {2: "0.4", 3: "0.5"}[version]
    assert [(each["name"], each["unit"]) for each in image["axes"]][::3] == [
        ("t", "second"),
        ("x", "micrometer"),
    ]
    assert image["datasets"][2]["coordinateTransformations"] == [
        {"type": "scale", "scale": [1, 2, 2, 1]},
        {"type": "translation", "translation": [0, 0, 10, 20]},
    ]
    assert [each["label-value"] for each in facts["image-label"]["colors"]] == [1, 2]


@pytest.mark.parametrize(
    "sides", [[(300, 410)], [(300, 410), (37, 51)], [(300, 410), (200, 273), (133, 182)]]
)
@pytest.mark.parametrize("version", ["0.1", "0.2", "0.3", "0.4"])
def test_labels_have_the_version_and_levels_of_their_image(segment, version, sides):
    group, datasets = pytest.importorskip("zarr").open_group("a.zarr", mode="w", zarr_format=2), []
    for number, side in enumerate(sides):
        group[f"s{number}"] = resize_labels(photographed(TRUTH), side)[None, None, None]
        scale = np.divide(TRUTH.shape, side)
        moves = [
            {"type": "scale", "scale": [1, 1, 1, *scale]},
            {"type": "translation", "translation": [0, 0, 0, *scale / 2]},
        ]
        datasets.append(
            {"path": f"s{number}"} | ({"coordinateTransformations": moves} if version == "0.4" else {})
        )
    axes = {"0.3": {"axes": list("tczyx")}, "0.4": {"axes": [{"name": each} for each in "tczyx"]}}.get(
        version, {}
    )
    group.attrs["multiscales"] = [{"version": version, "datasets": datasets} | axes]
    assert segment("a.zarr").status == 0

    facts = json.loads(Path("a_mask.ome.zarr/.zattrs").read_bytes())
    (image,) = facts["multiscales"]
    assert image["version"] == facts["image-label"]["version"] == version
    for own, given, side in zip(image["datasets"], datasets, sides, strict=True):
        labels = load_zarr("a_mask.ome.zarr", own["path"])
        assert labels.shape[-2:] == side and labels.ndim == len(image.get("axes", "tczyx"))
        assert np.mean(labels == resize_labels(TRUTH, side)) > 0.9
        for move, wanted in zip(
            *(each.get("coordinateTransformations", []) for each in (own, given)), strict=True
        ):
            assert move[move["type"]][-2:] == wanted[move["type"]][-2:]


def test_each_frame_of_a_time_series_is_a_picture_of_its_own(segment, model):
    frames = np.stack([photographed(TRUTH), photographed(TRUTH[::-1]) // 2])
    save_ome_zarr("film.zarr", frames, "tyx")
    assert segment("film.zarr", "-o", "mask.tif").refused("time series", ".zarr")
    assert "count_1       400" in segment("film.zarr", "--objects", 1).out
    for mask, frame in zip(load_zarr("film_mask.ome.zarr"), frames, strict=True):
        assert np.mean(mask == model.segment(frame).labels) > 0.999


def test_other_layouts_of_zarr(segment, model):
    zarr, pixels = pytest.importorskip("zarr"), photographed(TRUTH)
    zarr.open_group("raw.zarr", mode="w", zarr_format=2).attrs["bioformats2raw.layout"] = 3
    save_ome_zarr("raw.zarr/0", pixels[None, None, None, ::4, ::4], "tczyx", version=2)  # its overview
    save_ome_zarr("raw.zarr/1", pixels[None, None, None], "tczyx", version=2)
    save_ome_zarr("turned.zarr", pixels.T, "xy")
    zarr.save_array("plain.zarr", pixels)
    assert [segment(name).status for name in ("raw.zarr", "turned.zarr", "plain.zarr")] == [0, 0, 0]
    mask = zarr.open_array("plain_mask.zarr", mode="r")[:]
    assert np.mean(mask == model.segment(pixels).labels) > 0.999
    assert np.array_equal(load_zarr("raw_mask.ome.zarr")[0, 0], mask)
    assert np.array_equal(load_zarr("turned_mask.ome.zarr").T, mask)
    assert segment("plain.zarr").status == 0  # over its own mask

    zarr.save_array("unclear.zarr", np.stack([pixels] * 5))
    zarr.open_group("plate.zarr", mode="w").create_group("A")
    assert segment("unclear.zarr").refused("unclear.zarr", "--axes")
    assert segment("plate.zarr").refused("plate.zarr", "name an image")


def test_a_damaged_slide_is_named(segment):
    tifffile.imwrite("cut.tif", photographed(TRUTH), **TILED)
    Path("cut.tif").write_bytes(Path("cut.tif").read_bytes()[:-5000])
    assert segment("cut.tif").refused("cut.tif", "cannot be read")
    (save_ome_zarr("bad.zarr", photographed(TRUTH), "yx") / "s0/c/2/3").write_bytes(b"junk")
    assert segment("bad.zarr").refused("bad.zarr", "cannot be read")
    assert not list(Path().glob("*mask*[fr]"))
