"""Any tool's mask as the answer so far."""

import csv
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import dots, glow, load, save, shapes, volume
from scipy import ndimage

import segprop

PHOTO, STROKES, TRUTH = shapes()
DISC = TRUTH == 2
DOTS = dots(12)[1]
NUMBERS = ndimage.label(DOTS == 1)[0].astype(np.uint16)


def test_ids_come_out_unchanged():
    rough = np.roll(TRUTH * 3, 7, axis=1)
    result = segprop.segment(PHOTO, mask=rough)
    assert np.array_equal(result.labels, rough) and result.classes.tolist() == [3, 6, 9]
    assert np.array_equal(segprop.segment(PHOTO, 3 * STROKES, mask=result).labels, rough)


@pytest.mark.parametrize("white", [True, np.uint8(1), np.uint8(255), np.uint16(65535), 0.97])
def test_white_is_class_1_and_black_the_background(white):
    assert np.array_equal(segprop.segment(PHOTO, mask=DISC * white).labels, 2 - DISC)


@pytest.mark.parametrize("name", ["m.png", "m.jpg"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_soft_or_compressed_edge_is_cut_at_half(tmp_path, name, mode):
    Image.fromarray(ndimage.gaussian_filter(255.0 * DISC, 1).round().astype(np.uint8)).convert(mode).save(
        tmp_path / name
    )
    assert np.mean(segprop.segment(PHOTO, mask=tmp_path / name).labels == 2 - DISC) > 0.999


def test_zero_among_ids_takes_the_backgrounds_id():
    assert np.array_equal(
        segprop.segment(PHOTO, mask=np.array([0, 0, 4, 9])[TRUTH]).labels, np.array([0, 2, 4, 9])[TRUTH]
    )
    labels = segprop.segment(PHOTO, mask=TRUTH - 1, mask_holds="ids").labels
    assert np.array_equal(labels, np.array([0, 3, 1, 2])[TRUTH])


def test_a_few_numbers_may_be_ids_or_objects():
    with pytest.raises(segprop.InputError, match="--mask-holds"):
        segprop.segment(PHOTO, mask=TRUTH - 1)
    assert np.array_equal(segprop.segment(PHOTO, mask=TRUTH - 1, mask_holds="objects").objects(1), TRUTH - 1)


def test_numbered_objects_stay_apart_though_they_touch():
    numbers = NUMBERS.copy()
    rows, columns = ndimage.find_objects(NUMBERS)[0]
    numbers[rows, columns.start + 4 : columns.stop] *= 13
    result = segprop.segment(glow(DOTS), mask=numbers)
    assert np.array_equal(result.labels, DOTS) and np.array_equal(result.objects(1), numbers)
    assert np.array_equal(segprop.segment(glow(DOTS), mask=result).objects(1), numbers)


def test_a_line_across_a_numbered_object_makes_two():
    numbers = np.where(DISC, 1, 0) + np.where(TRUTH == 3, 2, 0)
    line = np.zeros_like(STROKES)
    line[:, 47:50] = 2 * DISC[:, 47:50]
    objects = segprop.segment(PHOTO, line, mask=numbers, mask_holds="objects").objects(1)
    assert np.array_equal(objects == 2, TRUTH == 3) and not objects[line > 0].any()
    assert np.unique(objects[DISC & (line == 0)]).tolist() == [1, 3]


def test_a_stack(run):
    stack, _, truth = volume((12, 24, 24))
    for name, array in (("a.tif", stack), ("m.tif", truth)):
        tifffile.imwrite(name, array, imagej=True, metadata={"axes": "ZYX"})
    assert run("segment", "a.tif", "--mask", "m.tif").status == 0
    assert np.array_equal(tifffile.imread("a_mask.tif"), truth)


def test_a_folder_of_masks_is_measured(run):
    for name, mask in (("a", NUMBERS), ("b_mask", 255 * (NUMBERS > 4).astype(np.uint8))):
        (
            save(Path(f"images/{name[0]}.png"), glow(DOTS).astype(np.uint8)),
            save(Path(f"masks/{name}.png"), mask),
        )
    assert run("batch", "images", "--masks", "masks", "--objects", 1, "-o", "out", "--jobs", 1).status == 0
    rows = csv.DictReader(Path("out/results.csv").read_text("utf-8-sig").splitlines())
    assert [row["count_1"] for row in rows] == ["12", "8"]
    assert np.array_equal(load("out/objects/a.png"), NUMBERS)


def test_a_mask_that_does_not_fit_is_refused(run):
    given = "segment", save(Path("a.png"), PHOTO), "--scribbles", save(Path("s.png"), STROKES), "--mask"
    assert run(*given, save(Path("small.png"), TRUTH[1:])).refused("small.png", "160×119")
    assert run(*given, save(Path("other.png"), TRUTH + 10)).refused("other.png", "[11, 12, 13]")
    swapped = Image.fromarray(TRUTH)
    swapped.putpalette([0, 0, 0, 30, 90, 245, 235, 40, 40, 30, 190, 60])
    swapped.save("swapped.png")
    assert run(*given, "swapped.png").refused("swapped.png", "blue")


@pytest.mark.parametrize(
    "mask",
    [
        DISC[None],
        np.where(DISC, 7.5, -11.25).astype(np.float32)[None],
        np.where(DISC, 0.8, 0.1),
        Image.fromarray(np.dstack([PHOTO, 255 * DISC.astype(np.uint8)])),
        Image.fromarray(255 * DISC.astype(np.uint8)).quantize(2),
        Image.fromarray(np.uint8([[0, 0, 0], [128, 0, 0]])[DISC * 1]),
    ],
    ids=["batch of one", "logits", "probabilities", "cutout", "indexed", "VOC's colours"],
)
def test_masks_as_other_tools_save_them(mask):
    assert np.array_equal(segprop.segment(PHOTO, mask=mask).labels, 2 - DISC)


@pytest.mark.parametrize(("inside", "void"), [(15, 255), (255, 128)])
def test_a_void_band_is_no_class(inside, void):
    band = ndimage.binary_dilation(DISC, iterations=2) & ~ndimage.binary_erosion(DISC)
    labels = segprop.segment(PHOTO, mask=np.where(band, void, inside * DISC).astype(np.uint8)).labels
    assert np.unique(labels).tolist() == sorted([2, 15 if inside == 15 else 1])


def test_255_numbered_objects_are_not_black_and_white():
    numbers = np.zeros((120, 160), np.uint16)
    numbers[2:92, 2:104] = np.kron(np.arange(1, 256).reshape(15, 17), np.pad(np.ones((4, 4), int), 1))
    assert np.array_equal(segprop.segment(PHOTO, mask=numbers).objects(1), numbers)


def test_whole_pieces_of_unlike_sizes_may_be_organs():
    organs = np.zeros((120, 160), np.uint8)
    for number, side in enumerate((2, 3, 6, 10, 18, 24), 1):
        organs[:side, 25 * number - 20 : 25 * number - 20 + side] = number
    with pytest.raises(segprop.InputError, match="--mask-holds"):
        segprop.segment(PHOTO, mask=organs)
