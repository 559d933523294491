"""The objects of another tool's mask keep its numbers, and a mask that has none is no fault."""

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import load, save

import segprop
from segprop.analysis.objects.editing import apply_edits
from segprop.core.edits import JOIN, REMOVE, SPLIT, ObjectEdit
from segprop.io.exports.shapes import read_shapes

Y, X = np.indices((60, 400))
PLACES = np.where(np.hypot(Y - 30, X % 40 - 20) < 12, X // 40 + 1, 0)
LABELS = [2, 3, 5, 8, 13, 21, 34, 55, 89, 300]
NUMBERS = np.array([0, *LABELS], np.uint16)[PLACES]
PHOTO = (np.where(PLACES, 200, 20) + np.random.default_rng(0).integers(0, 9, PLACES.shape)).astype(np.uint8)


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def document(path):
    return json.loads(Path(path).read_text("utf-8"))


def batch(run, masks, *flags):
    for name, mask in masks.items():
        save(Path(f"in/{name}.png"), PHOTO), save(Path(f"masks/{name}.png"), mask)
    return run("batch", "in", "--masks", "masks", "-o", "out", "--jobs", 1, *flags)


def test_every_output_has_the_masks_numbers(run):
    assert (
        batch(run, {"a": NUMBERS}, "--objects", 1, "--coco", "--labelme", "--geojson", "--rois").status == 0
    )
    assert np.array_equal(load("out/objects/a.png"), NUMBERS)
    table = [(int(row["object"]), round(float(row["centre_x"]))) for row in rows("out/objects.csv")]
    assert table == list(zip(LABELS, range(20, 400, 40), strict=True))
    assert [each["object"] for each in document("out/coco.json")["annotations"]] == LABELS
    assert [each["group_id"] for each in document("out/labelme/a.json")["shapes"]] == LABELS
    assert [each["properties"]["object"] for each in document("out/geojson/a.geojson")["features"]] == LABELS
    with zipfile.ZipFile("out/rois/a.zip") as rois:
        assert rois.namelist() == [f"1-{each}.roi" for each in LABELS]


@pytest.mark.parametrize("offset", [np.uint32(70_000), np.uint64(2**60)])
def test_numbers_that_no_png_holds_go_to_a_tiff(run, offset):
    tifffile.imwrite("m.tif", numbers := (NUMBERS + offset) * (NUMBERS > 0))
    assert (
        run("segment", save(Path("a.png"), PHOTO), "--mask", "m.tif", "--mask-holds", "objects").status == 0
    )
    assert np.array_equal(tifffile.imread("a_objects.tif"), numbers)
    assert [int(row["object"]) for row in rows("a_objects.csv")] == [int(offset) + each for each in LABELS]


def test_no_number_passes_to_another_object():
    strokes = (2 * ((X >= 360) & (Y > 10) & (Y < 50) | (X == 59))).astype(np.uint8)
    strokes[30, 52:54] = strokes[30, 66:68] = 1
    result = segprop.segment(PHOTO, strokes, mask=NUMBERS, mask_holds="objects")
    assert result.objects(1)[30, [20, 50, 65, 100, 340, 380]].tolist() == [2, 301, 3, 5, 89, 0]


def test_edits_leave_the_other_numbers_alone():
    edits = (
        ObjectEdit(REMOVE, ((380, 30),)),
        ObjectEdit(JOIN, ((60, 30), (100, 30))),
        ObjectEdit(SPLIT, ((180, 10), (180, 50))),
    )
    numbers = apply_edits(segprop.segment(PHOTO, mask=NUMBERS, mask_holds="objects").given, edits).numbers()
    assert numbers[30, [20, 60, 100, 140, 175, 185, 340, 380]].tolist() == [2, 3, 3, 8, 13, 301, 89, 0]


def test_shapes_that_were_stored_without_numbers_are_read(tmp_path):
    (path := tmp_path / "a.jsonl").write_text("[1, 4, 5, 2, [0, 4]]\n[1, 0, 0, 2, [1, 3], true]\n")
    found = [(each.is_crowd, each.number, each.mask.sum()) for each in read_shapes(path)]
    assert found == [(False, 0, 4), (True, 0, 3)]


def test_an_empty_mask_has_no_objects(run):
    full = 255 * (PLACES > 0).astype(np.uint8)
    assert batch(run, {"a": full, "b": 0 * full}, "--objects", 1, "--yolo", "--coco").status == 0
    assert [row["count_1"] for row in rows("out/results.csv")] == ["10", "0"]
    assert Path("out/yolo/labels/b.txt").read_bytes() == b"" and len(document("out/coco.json")["images"]) == 2
    assert not segprop.segment(PHOTO, mask=0 * full).objects(1).any()


def test_the_ground_is_not_counted_for_a_class_that_a_mask_lacks(run):
    both = np.array([0, *[1, 2] * 5], np.uint8)[PLACES]
    masks = {"a": both, "b": both % 2, "c": 0 * both}
    assert batch(run, masks, "--objects", 2).status == 0
    assert [row["count_2"] for row in rows("out/results.csv")] == ["5", "0", "0"]
    mistyped = batch(run, masks, "--objects", 7)
    assert mistyped.status == 2 and "no mask has the id 7" in mistyped.err


def test_a_lone_number_is_not_taken_for_no_objects(run):
    done = batch(run, {"a": NUMBERS * (NUMBERS == 5)}, "--objects", 1)
    assert done.status and "--mask-holds" in done.err
