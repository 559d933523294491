"""GeoTIFFs are written and read back by GDAL, and measured against PROJ."""

import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import dots, save, shapes
from slides import load_table, model_for, photographed, use_small_tiles
from test_values import both_ways

import segprop
from segprop.io.images.formats import GDAL
from segprop.io.images.read import read_image

rasterio = pytest.importorskip("rasterio")
pytest.importorskip("rasterio.shutil")
pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # older Affines have no @

PHOTO, STROKES, TRUTH = shapes()
HOLE = np.indices(TRUTH.shape)[1] < 12
UTM = rasterio.Affine(0.5, 0, 4e5, 0, -0.5, 5e6)
DOTS = dots(25, TRUTH.shape)[1]
FULL = ~HOLE * np.uint8(255)


def scene(path, bands, crs="EPSG:32633", transform=UTM, mask=None, **options):
    bands = np.moveaxis(np.atleast_3d(bands), -1, 0)
    Path(path).parent.mkdir(exist_ok=True)
    with rasterio.open(
        path, "w", "GTiff", *bands.shape[::-1], crs, transform, bands.dtype, **options
    ) as file:
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
    return Path(path)


def place_of(path):
    with rasterio.open(path) as file:
        return file.crs, file.transform


@pytest.mark.parametrize("transform", [UTM, UTM * rasterio.Affine.rotation(20)])
@pytest.mark.parametrize("options", [{}, {"tiled": True, "blockxsize": 64, "blockysize": 64}])
def test_outputs_keep_projection_and_transform(run, tmp_path, transform, options):
    scene("a.tif", PHOTO, transform=transform, **options)
    strokes = save(tmp_path / "s.png", STROKES)
    assert (
        run("segment", "a.tif", "--scribbles", strokes, "--objects", 2, "--probabilities", "p.tif").status
        == 0
    )
    assert {place_of(name) for name in ("a_mask.tif", "a_objects.tif", "p.tif")} == {place_of("a.tif")}
    with rasterio.open("a_mask.tif") as file:
        assert np.mean(file.read(1) == TRUTH) > 0.98
    (row,) = load_table("a_objects.csv")
    assert (float(row["area"]), row["unit"]) == (pytest.approx(np.sum(TRUTH == 2) / 4, rel=0.03), "m")


def test_a_scaled_or_cropped_scene_stays_in_place(run, tmp_path):
    with rasterio.open(scene("a.tif", PHOTO), "r+") as file:
        file.update_tags(AREA_OR_POINT="Point")
    crs, transform = place_of("a.tif")
    assert run("segment", "a.tif", "--scribbles", save(tmp_path / "s.png", STROKES), "--size", 40).status == 0
    assert run("crop", "a.tif", "--crop", "10,20,90,70", "-o", "c.tif").status == 0
    assert place_of("a_mask.tif") == (crs, transform * rasterio.Affine.scale(4, 3))
    assert place_of("c.tif") == (crs, transform * rasterio.Affine.translation(10, 20))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize("flags", [(), ("--jobs", 1)])
def test_an_accent_in_the_projections_name(run, encoding, flags):
    own = rasterio.CRS.from_proj4("+proj=tmerc +lon_0=14.2 +ellps=GRS80").to_wkt()
    path = scene("a.tif", photographed(DOTS), own.replace("unknown", "Réseau", 1), tiled=True)
    path.write_bytes(path.read_bytes().replace("Réseau".encode(), "Réseau".encode(encoding).ljust(7)))
    model_for().save("model")
    assert (ran := run("segment", path, "--model", "model", *flags)).status == 0, ran.err
    with tifffile.TiffFile(path) as given, tifffile.TiffFile("a_mask.tif") as got:
        assert given.geotiff_metadata == got.geotiff_metadata


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (1e-5, 0, 10, 0, -1e-5, 60)),
        ("EPSG:4326", (0.1, 0, 172, 0, -0.1, -50)),
        ("EPSG:3857", (2, 0, 1e6, 0, -2, 8e6)),
        ("EPSG:3413", (30, 0, 1e5, 0, -30, -5e5)),
        ("+proj=merc +lat_ts=20 +ellps=GRS80", (2, 0, 1e6, 0, -2, 8e6)),
        ("EPSG:3979", (10, 0, -9e5, 0, -10, 1.6e6)),
        ("EPSG:3994", (10, 0, 6e6, 0, -10, -1.7e6)),
        ("EPSG:32633", (10, 0, 1.5e6, 0, -10, 5e6)),
        ("EPSG:3031", (2e4, 0, 1e5, 0, -2e4, 2e6)),
        ("EPSG:4326", (1e-3, 3e-3, 10, 3e-3, -1e-3, 60)),
        ("+proj=eqearth +lon_0=20 +datum=WGS84", (10, 0, 1e6, 0, -10, 5e6)),
        ("EPSG:27700", (2, 0, 5e5, 0, -2, 2e5)),
        ("EPSG:2263", (3, 0, 1e6, 0, -3, 2e5)),
    ],
)
def test_areas_are_in_metres_on_the_ground(tmp_path, crs, transform):
    pyproj, transform = pytest.importorskip("pyproj"), rasterio.Affine(*transform)
    calibration = read_image(scene(tmp_path / "a.tif", PHOTO, crs, transform)).calibration
    to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    for row, column in ((0, 0), (60, 80), (119, 150)):
        corners = transform * (column + np.array([0, 1, 1, 0]), row + np.array([0, 0, 1, 1]))
        area = abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*to_degrees.transform(*corners))[0])
        assert (calibration.steps_at(row, column).prod(), calibration.unit) == (
            pytest.approx(area, rel=1e-3),
            "m",
        )


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize(
    "options", [{}, {"photometric": "minisblack"}, {"photometric": "rgb", "alpha": "yes"}]
)
def test_a_fourth_band_is_data_unless_it_is_all_or_nothing(tmp_path, options, interleave):
    for band in (TRUTH * np.uint8(60), np.uint8([0, 255, 180, 0])[TRUTH]):
        bands = np.dstack([PHOTO, band])
        image = both_ways(scene(tmp_path / "a.tif", bands, interleave=interleave, **options))
        assert np.array_equal(image.pixels, bands) and image.missing is None
    image = both_ways(scene(tmp_path / "a.tif", np.dstack([PHOTO, FULL]), interleave=interleave, **options))
    assert image.pixels.shape[-1] == 3 and np.array_equal(image.missing, HOLE)


def holed(kind, fill):
    return np.where(HOLE[..., None], kind(fill), PHOTO.clip(1).astype(kind))


GAPS = {
    "mask": (PHOTO, {"mask": FULL}),
    "mask of a jpeg": (PHOTO, {"mask": FULL, "compress": "jpeg", "photometric": "ycbcr"}),
    "mask of floats": (np.float32(PHOTO[..., 0]), {"mask": FULL}),
    "mask without a map": (PHOTO, {"mask": FULL, "crs": None, "transform": None}),
    "tag": (holed(np.uint8, 0), {"nodata": 0}),
    "tag of integers": (holed(np.int16, -9999), {"nodata": -9999}),
    "lowest": (holed(np.float32, np.finfo("f4").min), {"nodata": -3.40282e38}),
    "lerc": (holed(np.float32, np.nan), {"compress": "lerc"}),
    "lerc of one band": (
        holed(np.float32, np.nan)[..., 0],
        {"compress": "lerc_zstd", "crs": None, "transform": None},
    ),
    "lerc with alpha": (np.dstack([PHOTO, FULL]), {"compress": "lerc"}),
    "deep alpha": (np.dstack([PHOTO, FULL]) * np.uint16(257), {"photometric": "rgb", "alpha": "yes"}),
}


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("kind", GAPS)
def test_every_kind_of_gap_is_of_no_class(tmp_path, kind):
    path = scene(tmp_path / "a.tif", GAPS[kind][0], tiled=True, blockxsize=32, blockysize=32, **GAPS[kind][1])
    assert np.array_equal(both_ways(path).missing, HOLE)
    assert np.array_equal(segprop.segment(path, STROKES).labels == 0, HOLE)


def test_a_mask_beside_the_scene_counts_in_tiles(run, monkeypatch):
    use_small_tiles(monkeypatch, 64)
    model_for().save("model")
    gap = np.indices(TRUTH.shape)[1] > 60
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        scene("a.tif", photographed(DOTS), mask=~gap * np.uint8(255))
    assert Path("a.tif.msk").exists() and run("segment", "a.tif", "--model", "model", "--jobs", 1).status == 0
    assert np.array_equal(tifffile.imread("a_mask.tif") == 0, gap) and place_of("a_mask.tif") == place_of(
        "a.tif"
    )


def test_strokes_meet_the_scene_by_their_place(tmp_path):
    from rasterio import warp

    photo = scene(tmp_path / "a.tif", PHOTO)
    wanted = segprop.segment(photo, STROKES).labels
    upside_down = UTM * rasterio.Affine(1, 0, 10, 0, -1, 115)
    strokes = scene(tmp_path / "s.tif", np.float32(STROKES[114:39:-1, 10:]), transform=upside_down)
    assert np.array_equal(segprop.segment(photo, strokes).labels, wanted)

    moved, transform = warp.reproject(STROKES, src_transform=UTM, src_crs="EPSG:32633", dst_crs="EPSG:4326")
    labels = segprop.segment(photo, scene(strokes, moved.squeeze(), "EPSG:4326", transform)).labels
    assert np.mean(labels == wanted) > 0.99
    with pytest.raises(segprop.InputError, match="does not overlap"):
        segprop.segment(photo, scene(strokes, STROKES, "EPSG:32634"))


def test_a_world_file_or_control_points_place_it_too(run, tmp_path):
    tifffile.imwrite("a.tif", PHOTO)
    Path("a.tfw").write_text("0.5\n0\n0\n-0.5\n400000.25\n4999999.75\n")
    corners = [rasterio.control.GroundControlPoint(y, x, *UTM * (x, y)) for x in (0, 160) for y in (0, 120)]
    assert read_image(scene("b.tif", PHOTO, transform=None, gcps=corners)).calibration.steps == pytest.approx(
        [0.5] * 2
    )
    for name in "ab":
        assert run("segment", f"{name}.tif", "--scribbles", save(tmp_path / "s.png", STROKES)).status == 0
    with rasterio.open("b_mask.tif") as file:
        assert place_of("a_mask.tif")[1] == UTM and len(file.gcps[0]) == 4


def test_an_object_at_the_side_of_a_wide_scene_has_the_scale_of_its_place(run):
    pyproj, transform = pytest.importorskip("pyproj"), rasterio.Affine(2e4, 0, 1e5, 0, -2e4, 1e6)
    picture = np.full((100, 160), 40, np.uint8)
    picture[45:55, 140:150] = 200
    scene("a.tif", picture, "EPSG:3031", transform)
    assert run("segment", "a.tif", "--click", "145,50,1", "--click", "5,5,2", "--objects", 1).status == 0
    corners = transform * (np.array([140, 150, 150, 140]), np.array([45, 45, 55, 55]))
    degrees = pyproj.Transformer.from_crs(3031, 4326, always_xy=True).transform(*corners)
    area = abs(pyproj.Geod(ellps="WGS84").polygon_area_perimeter(*degrees)[0])
    assert float(load_table("a_objects.csv")[0]["area"]) == pytest.approx(area, rel=1e-3)


def test_a_globe_is_measured_though_its_corners_are_in_space(tmp_path):
    transform = rasterio.Affine(2.3e5, 0, -1.84e7, 0, -1.6e5, 9.6e6)
    calibration = read_image(scene(tmp_path / "a.tif", PHOTO, "ESRI:54009", transform)).calibration
    assert calibration.steps_at([30, 60], [50, 140]).prod(1) == pytest.approx(2.3e5 * 1.6e5, rel=0.01)


@pytest.mark.parametrize("flags", [(), ("--jobs", 1)])
@pytest.mark.parametrize("crs", ["EPSG:32633", "+proj=eqearth +lon_0=20 +datum=WGS84"])
def test_files_beside_it_give_its_projection_and_gaps(run, crs, flags):
    bands = np.where(HOLE, np.uint8(0), photographed(DOTS).clip(1))
    scene("a.tif", bands, crs, nodata=0, PROFILE="BASELINE", TFW="YES", tiled=True)
    model_for().save("model")
    assert (ran := run("segment", "a.tif", "--model", "model", *flags)).status == 0, ran.err
    assert place_of("a_mask.tif") == (rasterio.CRS.from_user_input(crs), UTM)
    assert np.array_equal(tifffile.imread("a_mask.tif") == 0, HOLE)


def test_a_unit_overrules_that_of_the_code(run):
    from rasterio import warp

    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 26915, 3076, 0, 1, 9003)
    tags = [(34735, "H", 16, keys), (33550, "d", 3, (3, 3, 0)), (33922, "d", 6, (0, 0, 0, 164e4, 16e6, 0))]
    tifffile.imwrite("a.tif", PHOTO, extratags=tags)
    assert run("crop", "a.tif", "--crop", "10,0,90,70", "-o", "c.tif").status == 0
    wanted = warp.transform("EPSG:26915", "EPSG:4326", [1640030 * 1200 / 3937], [16e6 * 1200 / 3937])
    image = read_image(Path("c.tif"))
    assert GDAL.load().to_map(image.place, (0, 0)).ravel() == pytest.approx(np.ravel(wanted))
    assert image.calibration.steps == pytest.approx([3600 / 3937] * 2)


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_few_bits_keep_their_values(tmp_path, bits):
    values = PHOTO[..., :1] >> (8 - bits)
    assert np.array_equal(both_ways(scene(tmp_path / "a.tif", values, nbits=bits)).pixels, values)


@pytest.mark.parametrize(("name", "count"), [("a.jp2", 1), ("a.jp2", 4), ("a.jp2", 6), ("a.png", 3)])
def test_other_formats_keep_their_place(run, tmp_path, name, count):
    bands = np.dstack([PHOTO, PHOTO])[..., :count]
    rasterio.shutil.copy(scene("b.tif", bands), name, REVERSIBLE="YES", QUALITY=100)
    assert np.array_equal(read_image(Path(name)).pixels, bands)
    assert run("segment", name, "--scribbles", save(tmp_path / "s.png", STROKES)).status == 0
    assert place_of("a_mask.tif") == place_of("b.tif")


def test_what_cannot_be_placed_rightly_is_refused(run):
    grid = [(x, y) for x in (0, 80, 160) for y in (0, 60, 120)]
    bent = [rasterio.control.GroundControlPoint(y, x, *UTM * (x, y + x * x / 500)) for x, y in grid]
    scene("bent.tif", PHOTO, transform=None, gcps=bent), scene("lost.tif", PHOTO, "EPSG:4326")
    assert run("segment", "bent.tif", "--click", "48,48,1").refused("control points")
    assert run("segment", "lost.tif", "--click", "48,48,1").refused("outside its projection")
    tifffile.imwrite("cut.tif", PHOTO), Path("cut.tfw").write_text("0.5\n0\n")
    assert run("segment", "cut.tif", "--click", "48,48,1").refused("world file")


def test_only_a_map_needs_the_extra(run, monkeypatch):
    scene("utm.tif", PHOTO), tifffile.imwrite("plain.tif", PHOTO)
    rasterio.shutil.copy("utm.tif", "utm.jp2")
    Path("plain.tif.aux.xml").write_text('<PAMDataset><PAMRasterBand band="1"/></PAMDataset>')
    monkeypatch.delitem(sys.modules, "segprop.io.images.gdal", raising=False)
    monkeypatch.delattr("segprop.io.images.gdal", raising=False)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert run("segment", "plain.tif", "--click", "48,48,1").status == 0
    for name in ("utm.tif", "utm.jp2"):
        assert run("segment", name, "--click", "48,48,1").refused('pip install ".[maps]"')
