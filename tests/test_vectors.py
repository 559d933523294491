"""GeoJSON and ImageJ's ROIs, in and out."""

import json
import zipfile

import numpy as np
import pytest
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiread
from skimage.measure import points_in_poly
from test_training_sets import SIZE, awkward_masks, shape_of

from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.annotations import read_annotations
from segprop.io.exports.geojson import encode_geojson
from segprop.io.exports.imagej import encode_rois
from segprop.io.images.read import read_image

MASKS = [*awkward_masks(), np.random.default_rng(0).random(SIZE) > 0.5]
CENTRES = np.argwhere(np.ones(SIZE))[:, ::-1] + 0.5
BLANK, RED = Image(np.zeros((*SIZE, 3), np.uint8)), {1: (255, 0, 0)}
RING = [
    [[10, 10], [30, 10], [30, 30], [10, 30], [10, 10]],
    [[15, 15], [20, 15], [20, 20], [15, 20], [15, 15]],
]


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }


def read(path, contents, image=BLANK):
    path.write_bytes(contents if isinstance(contents, bytes) else json.dumps(contents).encode())
    return read_annotations(image, path)


def masks_of(found):
    masks = np.zeros((len(found.outlines), *SIZE), bool)
    for mask, each in zip(masks, found.outlines, strict=True):
        mask[each.box] = each.mask
    return masks


@pytest.fixture
def scene(tmp_path):
    """A picture on a map, and the way from its pixels to another projection."""
    rasterio, warp = pytest.importorskip("rasterio"), pytest.importorskip("rasterio.warp")
    affine = rasterio.Affine(0.5, 0, 4e5, 0, -0.5, 5e6)
    with rasterio.open(
        tmp_path / "p.tif", "w", "GTiff", *SIZE[::-1], 1, "EPSG:32633", affine, "uint8"
    ) as file:
        file.write(np.zeros((1, *SIZE), np.uint8))

    def project(points, crs="EPSG:4326"):
        x, y = np.transpose(points)
        return np.transpose(warp.transform("EPSG:32633", crs, 4e5 + x / 2, 5e6 - y / 2)).tolist()

    return read_image(tmp_path / "p.tif"), project


@pytest.mark.parametrize("on_map", [False, True])
def test_geojson_is_valid_and_holds_every_pixel(tmp_path, scene, on_map):
    shapely = pytest.importorskip("shapely")
    image, project = scene if on_map else (BLANK, lambda points: points)
    contents = encode_geojson(map(shape_of, MASKS), {1: "cell"}, RED, image.place)
    for each, mask in zip(json.loads(contents)["features"], MASKS, strict=True):
        geometry = shapely.from_geojson(json.dumps(each))
        assert geometry.is_valid and (on_map or geometry.area == mask.sum())
        assert np.array_equal(shapely.contains_xy(geometry, project(CENTRES)), mask.ravel())
        for part in shapely.get_parts(geometry):
            assert part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors)
        assert on_map or each["properties"]["classification"] == {"name": "cell", "color": [255, 0, 0]}
    back = read(tmp_path / "a.geojson", contents, image)
    assert np.array_equal(masks_of(back), MASKS) and back.names[1] == "cell"


@pytest.mark.parametrize("crs", ["EPSG:4326", "urn:ogc:def:crs:OGC:1.3:CRS84", "urn:ogc:def:crs:EPSG::3857"])
def test_strokes_on_a_map_land_on_their_pixels(tmp_path, scene, crs):
    image, project = scene
    features = [
        feature("Polygon", [project(ring, crs) for ring in RING], CLASS="roof"),
        feature("MultiLineString", [project([(40.5, 5.5), (60.5, 5.5)], crs)], **{"class": "road"}),
        feature("Point", [*project([(50.5, 40.5)], crs)[0], 312.0], **{"class": "road"}),
        feature("Point", project([(900, 40)], crs)[0], **{"class": "roof"}),  # on the next tile
    ]
    named = {} if crs == "EPSG:4326" else {"crs": {"type": "name", "properties": {"name": crs}}}
    found = read(tmp_path / "a.json", {"type": "FeatureCollection", "features": features} | named, image)
    assert (found.names[1], found.names[2], found.clicks) == ("road", "roof", ((50, 40, 1),))
    assert found.counts == [3 * 21, 400 - 25] and found.marks[5, 40:61].all() and not found.marks[17, 17]


def test_qupaths_cells_are_objects_and_its_pixels_stay_pixels(tmp_path, scene):
    region = feature("Polygon", [[[0, 0], [70, 0], [70, 45], [0, 45], [0, 0]]], objectType="annotation")
    cell = feature("Polygon", RING, objectType="detection", classification={"names": ["Tumor", "Positive"]})
    found = read(tmp_path / "a.geojson", [region, cell], scene[0])
    assert (masks_of(found).sum(axis=(1, 2)).tolist(), found.names[1]) == ([375], "Tumor: Positive")


@pytest.mark.parametrize(
    ("on_map", "document", "cause"),
    [
        (True, feature("LineString", [[14, 45], [14.001, 45]]), "do not overlap"),
        (True, feature("LineString", [[10, 500], [40, 900]]), "do not overlap"),
        (False, feature("LineString", [[14, 45], [14.001, 45]]), "no place on a map"),
        (False, feature("LineString", [[400, 450], [500, 450]]), "do not overlap"),
        (False, feature("Point", [4, 4], label="roof"), "feature 1 has no 'class'"),
        (False, feature("Polygon", [[1, 2]]), "feature 1 is malformed"),
        (False, 7, "malformed"),
    ],
)
def test_a_bad_geojson_is_named_with_its_cause(tmp_path, scene, on_map, document, cause):
    with pytest.raises(InputError, match=f"a.geojson.*{cause}"):
        read(tmp_path / "a.geojson", document, scene[0] if on_map else BLANK)


def test_rois_hold_every_pixel(tmp_path):
    masks = [mask for mask in MASKS if not shape_of(mask).mask.all()]
    back = read(
        tmp_path / "r.zip", encode_rois(map(shape_of, masks, range(1, len(masks) + 1)), {1: "../céll"}, RED)
    )
    assert np.array_equal(masks_of(back), masks) and back.names[1] == "../céll"
    assert zipfile.ZipFile(tmp_path / "r.zip").namelist()[1] == "___céll-2.roi"
    for roi, mask in zip(roiread(tmp_path / "r.zip"), masks, strict=True):
        inside = [points_in_poly(CENTRES, ring) for ring in roi.coordinates(multi=True)]
        assert np.array_equal(np.logical_xor.reduce(inside), mask.ravel())


def roi(kind, name, points=None, **more):
    if points is None:
        return ImagejRoi(roitype=kind, name=name, **more)
    made = ImagejRoi.frompoints(points, name=name)
    made.roitype, made.subtype = kind, more.get("subtype", ROI_SUBTYPE.UNDEFINED)
    return made


def read_rois(tmp_path, *rois):
    with zipfile.ZipFile(tmp_path / "RoiSet.zip", "w") as archive:
        archive.writestr("__MACOSX/._0.roi", b"junk")
        for number, each in enumerate(rois):
            archive.writestr(f"{number}.roi", each.tobytes())
    return read_annotations(BLANK, tmp_path / "RoiSet.zip")


BOUNDS = {"left": 10, "top": 5, "right": 30, "bottom": 25}


def test_among_lines_a_roi_is_a_stroke_of_its_name(tmp_path):
    found = read_rois(
        tmp_path,
        roi(ROI_TYPE.RECT, "cell", **BOUNDS),
        roi(ROI_TYPE.POINT, "cell-1", [[50, 8], [60, 9]]),
        roi(ROI_TYPE.LINE, "Background", x1=5, y1=40, x2=24, y2=40),
        roi(ROI_TYPE.FREELINE, "Background-1", [[40, 40], [45, 40], [49, 40]]),
    )
    assert (found.counts, found.background, found.clicks) == ([400, 90], 2, ((50, 8, 1), (60, 9, 1)))


def test_a_fitted_spline_is_the_curve_that_imagej_draws(tmp_path):
    """The area and the points are those of ImageJ 1.53t."""
    knots = np.float32([[8, 10], [14, 6], [40, 9], [36, 30], [12, 26]])
    area, line = (roi(kind, "cell", knots) for kind in (ROI_TYPE.POLYGON, ROI_TYPE.POLYLINE))
    area.options |= ROI_OPTIONS.SPLINE_FIT
    line.options |= ROI_OPTIONS.SPLINE_FIT
    assert masks_of(read_rois(tmp_path, area)).sum() == 783
    assert read_rois(tmp_path, line).marks[[4, 26, 31], [22, 39, 25]].all()


@pytest.mark.parametrize("field", [{"object_type": "survey"}, {"classification": 3}, {"objectType": "tile"}])
def test_a_layer_may_have_fields_named_as_qupaths(tmp_path, scene, field):
    image, project = scene
    line = feature("LineString", project([[5.5, 20.5], [40.5, 20.5]]), **{"class": "roof"}, **field)
    assert read(tmp_path / "s.geojson", {"features": [line]}, image).marks[20, 5:41].all()


def test_rois_that_nobody_named_are_objects_of_one_class(tmp_path):
    corners = [[46.0, 2], [70, 20], [64, 28], [40, 10]]
    found = read_rois(
        tmp_path,
        roi(ROI_TYPE.OVAL, "0015-0020", **BOUNDS),
        roi(ROI_TYPE.RECT, "0001-0015-0020", **BOUNDS),
        roi(ROI_TYPE.FREEHAND, "0015-0055", corners, subtype=ROI_SUBTYPE.ROTATED_RECT),
    )
    assert found.ids == [1, 2] and masks_of(found).sum() == 316  # the centres within a circle of radius 10
    assert found.boxes[0] == (10, 5, 30, 25, 1) and np.allclose(found.boxes[1].corners, corners)


@pytest.mark.parametrize("name", ["a.roi", "a.zip"])
@pytest.mark.parametrize("length", [0, 3, 70])
def test_a_damaged_roi_gets_one_line(tmp_path, name, length):
    whole = (
        encode_rois([shape_of(MASKS[1])], {}, RED)
        if name == "a.zip"
        else roi(ROI_TYPE.POLYGON, "a", RING[0]).tobytes()
    )
    with pytest.raises(InputError, match=f"{name}: it is malformed"):
        read(tmp_path / name, whole[:length])
