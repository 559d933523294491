"""Objects as COCO, YOLO and LabelMe. scripts/check_exports.py asks the heavier readers themselves."""

import base64
import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from scenes import save
from scipy import ndimage

from segprop.io.exports import yolo
from segprop.io.exports.coco import Annotated, encode_instances
from segprop.io.exports.labelme import encode_labelme
from segprop.io.exports.shapes import Instance

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
SIZE = 48, 72
BOXES = [(8, 10, 28, 30), (40, 18, 64, 42)]


def awkward_masks():
    """Dots, threads, rings within rings, and ragged blobs, some on the picture's edge."""
    rng, (rows, columns) = np.random.default_rng(0), np.indices(SIZE)
    radius = np.hypot(rows - 24, columns - 30)
    yield from (radius < 0.5, radius < 2, rows == columns, rows + columns == 40, columns == 71, rows >= 0)
    yield from (abs(radius - 15) < 0.7, (radius < 22) & (radius > 0), (radius < 22) & (radius // 3 != 4))
    for blur in (0.5, 1, 1, 2, 4):
        parts, _ = ndimage.label(ndimage.gaussian_filter(rng.normal(size=SIZE), blur) > 0, np.ones((3, 3)))
        yield parts == 1 + np.bincount(parts.ravel())[1:].argmax()


def shape_of(mask, number=1):
    (box,) = ndimage.find_objects(mask.astype(int))
    return Instance(1, box[1].start, box[0].start, mask[box], number=number)


def iou(one, other):
    return (one & other).sum() / (one | other).sum()


def coco_masks(path):
    with redirect_stdout(None):
        coco = COCO(path)
    return [coco.annToMask(each) > 0 for each in coco.dataset["annotations"]]


def painted(polygons, size=SIZE):
    """As LabelMe draws them."""
    canvas = Image.new("L", size[::-1])
    for points in polygons:
        assert len(points) > 2
        ImageDraw.Draw(canvas).polygon([tuple(point) for point in points], fill=1, outline=1)
    return np.asarray(canvas) > 0


def yolo_masks(text, size=SIZE, to_pixel=np.trunc):
    lines = (np.array(line.split()[1:], np.float32).reshape(-1, 2) for line in text.splitlines())
    return [painted([to_pixel(points * size[::-1]).tolist()], size) for points in lines]


def labelme_masks(document):
    shapes, size = document["shapes"], (document["imageHeight"], document["imageWidth"])
    groups = sorted({each["group_id"] for each in shapes})
    return [painted([each["points"] for each in shapes if each["group_id"] == n], size) for n in groups]


@pytest.mark.parametrize("polygons", [False, True])
def test_coco_gives_back_every_pixel(tmp_path, polygons):
    masks, path = [*awkward_masks(), np.random.default_rng(0).random(SIZE) > 0.6], tmp_path / "coco.json"
    photo = Annotated("a.png", SIZE, map(shape_of, masks))
    path.write_bytes(b"".join(encode_instances([photo], [1], {}, polygons)))
    assert np.array_equal(coco_masks(path), masks)
    for each, mask in zip(json.loads(path.read_bytes())["annotations"], masks, strict=True):
        own = shape_of(mask)
        assert (each["area"], each["bbox"]) == (mask.sum(), [own.left, own.top, *own.mask.shape[::-1]])
        assert isinstance(each["segmentation"], list) == polygons


@pytest.mark.parametrize("to_pixel", [np.trunc, np.round])
def test_yolo_gives_back_every_pixel_and_the_shortest_bridges(to_pixel):
    masks = list(awkward_masks())
    drawn = yolo_masks(yolo.encode_labels(map(shape_of, masks), SIZE).decode(), to_pixel=to_pixel)
    extra = [int((own ^ mask).sum()) for own, mask in zip(drawn, masks, strict=True)]
    assert extra.pop(8) in (2, 3)  # between a ring and the disc within it
    assert not any(extra)


def test_labelme_has_few_points_and_keeps_holes():
    masks = list(awkward_masks())
    document = json.loads(
        encode_labelme(map(shape_of, masks, range(1, len(masks) + 1)), {}, SIZE, "a.png", b"")
    )
    for own, mask in zip(labelme_masks(document), masks, strict=True):
        assert iou(own, mask) >= 0.99
        assert ndimage.label(np.pad(~own, 1))[1] == ndimage.label(np.pad(~mask, 1))[1]
    assert all(each["points"][0] not in each["points"][1:] for each in document["shapes"])
    disc = np.hypot(*np.indices((300, 300)) - 150) < 140
    (polygon,) = json.loads(encode_labelme([shape_of(disc)], {}, disc.shape, "a.png", b""))["shapes"]
    assert len(polygon["points"]) < 100


def test_any_name_survives_yaml():
    names = {1: "no", 2: 'a: "b" #c\\\n', 4: "猫🐈"}
    data = pytest.importorskip("yaml").safe_load(yolo.encode_data([1, 2, 4], names))
    assert data["names"] == {0: "no", 1: names[2], 2: "class 3", 3: names[4]}


def discs():
    rows, columns = np.indices(SIZE) + 0.5
    return [
        np.hypot(columns - (x0 + x1) / 2, rows - (y0 + y1) / 2) < (x1 - x0) / 2 for x0, y0, x1, y1 in BOXES
    ]


def photo(masks):
    colours = np.where(np.any(masks, axis=0)[..., None], (220, 160, 40), (30, 50, 90))
    return (colours + np.random.default_rng(0).integers(0, 9, colours.shape)).astype(np.uint8)


@pytest.fixture
def detections(tmp_path):
    """YOLO boxes: two objects in a, and none in b."""
    save(tmp_path / "images/a.png", photo(discs()))
    save(tmp_path / "images/b.png", photo([np.zeros(SIZE, bool)]))
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/classes.txt").write_text("coin\nnut\nbolt\n")
    (tmp_path / "labels/b.txt").write_text("")
    lines = [
        f"{index} {(x0 + x1) / 144} {(y0 + y1) / 96} {(x1 - x0) / 72} {(y1 - y0) / 48}\n"
        for index, (x0, y0, x1, y1) in enumerate(BOXES)
    ]
    (tmp_path / "labels/a.txt").write_text("".join(lines))
    return "batch", "images", "--scribbles", "labels", "-o", "out", "--jobs", 1


def test_one_batch_turns_a_detection_set_into_a_segmentation_set(run, detections):
    assert run(*detections, "--coco", "--coco-polygons", "--yolo", "--labelme").status == 0
    out = Path("out")
    masks, text = coco_masks(out / "coco.json"), (out / "yolo/labels/a.txt").read_text()
    assert all(iou(own, true) > 0.9 for own, true in zip(masks, discs(), strict=True))
    assert np.array_equal(coco_masks(out / "coco-polygons.json"), masks)
    assert np.array_equal(yolo_masks(text), masks)
    assert np.array_equal(Image.open(out / "objects/a.png"), masks[0] + 2 * masks[1])
    assert len((out / "objects.csv").read_text().splitlines()) == 3

    coco = json.loads((out / "coco.json").read_bytes())
    assert [each["file_name"] for each in coco["images"]] == ["a.png", "b.png"]
    assert [each["name"] for each in coco["categories"]] == ["coin", "nut", "bolt"]
    assert [line[0] for line in text.splitlines()] == ["0", "1"]
    assert (out / "yolo/labels/b.txt").read_text() == ""
    assert (out / "yolo/data.yaml").read_text().endswith('names:\n  0: "coin"\n  1: "nut"\n  2: "bolt"\n')
    assert (out / "yolo/images/a.png").read_bytes() == Path("images/a.png").read_bytes()
    assert [each["label"] for each in json.loads((out / "labelme/a.json").read_bytes())["shapes"]] == [
        "coin",
        "nut",
    ]

    for own in ("out/labelme", "out/coco-polygons.json"):  # each is read back
        assert run("batch", "images", "--scribbles", own, "-o", "back", "--coco", "--jobs", 1).status == 0
        assert all(iou(a, b) >= 0.98 for a, b in zip(coco_masks("back/coco.json"), masks, strict=True)), own


def test_a_set_is_kept_as_other_tables_are(run, detections):
    run(*detections, "--yolo", "--coco-polygons")
    data = Path("out/yolo/data.yaml")
    written = data.read_text()
    assert "2 of them earlier" in run(*detections).err
    assert data.read_text() == written and not Path("out/set-aside").exists()

    data.write_text("mine")
    Path("labels/a.txt").write_text("0 broken")
    assert run(*detections, "--yolo").status == 1
    assert Path("out/set-aside/1/yolo/data.yaml").read_text() == "mine"
    assert data.read_text() == written
    assert sorted(path.name for path in Path("out/yolo").glob("*/*")) == ["b.png", "b.txt"]
    assert coco_masks("out/coco-polygons.json") == []


def test_objects_fit_the_photo_as_it_is_shown_whatever_the_size_solved(run):
    sideways, exif = Image.fromarray(photo(discs())).transpose(Image.Transpose.ROTATE_90), Image.Exif()
    exif[274] = 6
    sideways.save("a.jpg", exif=exif, quality=95)
    boxes = [part for box in BOXES for part in ("--box", ",".join(map(str, box)))]
    ran = run(
        "segment", "a.jpg", *boxes, "--size", 96, "--yolo", "set", "--labelme", "a.json", "--coco", "c.json"
    )
    assert ran.status == 0 and "count_1       2" in ran.out
    document = json.loads(Path("a.json").read_bytes())
    for masks in (
        coco_masks("c.json"),
        labelme_masks(document),
        yolo_masks(Path("set/labels/a.txt").read_text()),
    ):
        assert all(iou(own, true) > 0.85 for own, true in zip(masks, discs(), strict=True))
    for file in ("set/images/a.jpg", io.BytesIO(base64.b64decode(document["imageData"]))):
        assert np.abs(np.asarray(Image.open(file), int) - photo(discs())).mean() < 8
    run("segment", "a.jpg", *boxes, "--name", "1=other", "--yolo", "set").refused("data.yaml", "another")


def test_strokes_have_objects_only_when_asked(run):
    marks = np.zeros(SIZE, np.uint8)
    marks[20, 15:22] = marks[30, 48:56] = 1
    marks[3, 3:70] = marks[45, 3:30] = 2
    save(Path("images/a.png"), photo(discs()))
    save(Path("strokes/a.png"), marks)
    command = "segment", "images/a.png", "--scribbles", "strokes/a.png"
    run(*command, "--labelme", "a.json").refused("--labelme", "--objects")
    run("batch", "images", "--scribbles", "strokes", "-o", "out", "--yolo").refused("--yolo", "--objects")
    for more, classes in (((), [1, 2]), (("--objects", 1), [1, 1])):
        assert run(*command, *more, "--coco", "a.json").status == 0
        assert [
            each["category_id"] for each in json.loads(Path("a.json").read_bytes())["annotations"]
        ] == classes


def test_a_crowd_stays_a_crowd_and_slanted_rods_stay_apart(run):
    rows, columns = np.indices((120, 200)) + 0.5
    turned = [(columns - x + 1j * (rows - 50)) * np.exp(-1j * np.radians(35)) for x in (70, 120)]
    rods, crowd = [(each.real / 55) ** 2 + (each.imag / 9) ** 2 < 1 for each in turned], rows > 110
    save(Path("in/a.png"), np.where((rods[0] | rods[1])[..., None], np.uint8([200, 60, 40]), np.uint8(90)))
    records = [{"bbox": [x - 55, 41, 110, 18], "attributes": {"rotation": 35}} for x in (70, 120)]
    records.append({"segmentation": {"size": [120, 200], "counts": [110, 10] * 200}, "iscrowd": 1})
    document = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "rod"}],
        "annotations": [{"image_id": 1, "category_id": 1} | each for each in records],
    }
    Path("c.json").write_text(json.dumps(document))
    flags = "--coco", "--coco-polygons", "--yolo", "--geojson", "--rois", "--jobs", 1
    assert run("batch", "in", "--scribbles", "c.json", "-o", "out", *flags).status == 0
    for name in ("out/coco.json", "out/coco-polygons.json"):
        assert [each["iscrowd"] for each in json.loads(Path(name).read_text())["annotations"]] == [0, 0, 1]
        assert min(map(iou, coco_masks(name), [*rods, crowd])) > 0.9
    assert len(Path("out/yolo/labels/a.txt").read_text().splitlines()) == 2
    assert len(json.loads(Path("out/geojson/a.geojson").read_text())["features"]) == 2
    assert run("batch", "in", "--scribbles", "out/rois", "-o", "back", "--coco", "--jobs", 1).status == 0
    assert np.array_equal(coco_masks("back/coco.json"), coco_masks("out/coco.json")[:2])
