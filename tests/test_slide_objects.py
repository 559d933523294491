"""Objects that cross tiles are those of the whole mask."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from slides import load_table, use_small_tiles

from segprop.analysis.objects import shards, wide
from segprop.analysis.objects.find import Parting, find_objects
from segprop.core.arrays.tiles import whole
from segprop.core.objects import Objects
from segprop.io.images.read import read_image
from segprop.io.slides.mosaic import Mosaic
from segprop.io.slides.opening import SlideFile
from segprop.workflows.measuring import Counting, encode_measurements
from segprop.workflows.runner.run import Runner
from segprop.workflows.slides.counting import count_frames
from segprop.workflows.slides.masking import TimePoint

Y, X = np.indices((300, 390))
HUGE = {
    "disc": np.hypot(Y - 150, X - 190) < 140,
    "all": Y >= 0,
    "disc with holes": (np.hypot(Y - 150, X - 190) < 140) & (np.hypot(Y % 90 - 30, X % 110 - 30) > 2),
    "thin diagonal": Y == X,
    "ring": abs(np.hypot(Y - 150, X - 190) - 110) < 12,
    "nothing": Y < 0,
}


def both_ways(folder, labels, counting, spacing=None):
    """The numbers and the table from tiles, and then from the whole."""
    pixels = np.random.default_rng(0).integers(0, 99, labels.shape, np.uint16) + 400 * labels.astype(
        np.uint16
    )
    parting = Parting(spacing, class_count=3)
    tifffile.imwrite(
        path := folder / "slide.tif", pixels, tile=(32, 32), metadata={"axes": "ZYX"[-labels.ndim :]}
    )
    mask = Mosaic(folder / "mask", labels.shape, labels.shape, labels.dtype)
    mask.write(whole(labels.shape), labels)
    frame = TimePoint(SlideFile(path, None, spacing), 0, folder)
    (numbers,), _ = count_frames(
        [frame], [mask], counting, parting, {1: "=cell"}, folder / "tiled.csv", Runner()
    )

    found = Objects(
        labels.shape,
        tuple(
            one
            for each in counting.class_ids
            for one in find_objects(
                labels == each, each, parting, counting.min_size, (), pixels[..., None], labels
            )
        ),
    )
    Path(folder, "whole.csv").write_bytes(
        encode_measurements(found, read_image(path, None, spacing), "slide", {1: "=cell"}, counting)
    )
    tables = (load_table(folder / name) for name in ("tiled.csv", "whole.csv"))
    return numbers[whole(labels.shape)], next(tables), found.numbers(), next(tables)


def assert_same(numbers, table, true_numbers, true_table):
    assert np.array_equal(numbers, true_numbers) and len(table) == len(true_table)
    for row, true_row in zip(table, true_table, strict=True):
        assert list(row.items())[:5] == list(true_row.items())[:5] and list(row) == list(true_row)
        cells = (np.array([cell or "nan" for cell in each.values()][5:], float) for each in (row, true_row))
        assert np.allclose(*cells, atol=1e-4, equal_nan=True)


@pytest.mark.parametrize(
    ("shape", "spacing", "min_size"),
    [((300, 385), None, None), ((300, 385), None, 100), ((40, 70, 65), (2, 1, 1), None)],
)
def test_clumps_are_parted_numbered_and_measured_alike(tmp_path, monkeypatch, shape, spacing, min_size):
    use_small_tiles(monkeypatch, 64)
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), 4 if len(shape) == 2 else 2)
    labels = (
        np.digitize(field / field.std(), [-0.8, 0.8] if len(shape) == 2 else [-1.6, 1.6]).astype(np.uint8) + 1
    )
    found = both_ways(tmp_path, labels, Counting((1, 3), min_size, (3,)), spacing)
    assert_same(*found)
    assert len(found[1]) > 50


@pytest.mark.parametrize("kind", HUGE)
def test_an_object_far_larger_than_a_tile_can_see(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(wide, "WINDOW_PIXELS", 10_000)
    use_small_tiles(monkeypatch, 64)
    monkeypatch.setitem(shards.SIGHTS, 2, (8, 64))
    assert_same(*both_ways(tmp_path, HUGE[kind].astype(np.uint8), Counting((1,))))


def test_a_clump_that_no_tile_sees_whole_differs_only_along_its_borders(tmp_path, monkeypatch):
    use_small_tiles(monkeypatch, 64)
    monkeypatch.setitem(shards.SIGHTS, 2, (8, 64))
    confluent = np.hypot(Y % 22 - 11, X % 22 - 11) < 11.8
    numbers, _, true_numbers, _ = both_ways(tmp_path, confluent.astype(np.uint8), Counting((1,)))
    assert numbers.max() == true_numbers.max() == 14 * 18 and (numbers != true_numbers).mean() < 0.005


def touching_discs(shape, radius):
    """Three in a row, and specks beside them."""
    places = np.moveaxis(np.indices(shape), 0, -1) - [*np.divide(shape[:-1], 2), radius + 12]
    along = np.eye(len(shape))[-1]
    mask = np.any(
        [np.linalg.norm(places - 1.8 * radius * at * along, axis=-1) < radius for at in range(3)], axis=0
    )
    mask[..., 2:6, 4::16] = True
    return mask.astype(np.uint8)


@pytest.mark.parametrize(("shape", "radius"), [((300, 720), 120), ((32, 32, 96), 12)])
def test_touching_objects_wider_than_a_tile_can_see_are_parted_as_in_the_whole(
    tmp_path, monkeypatch, shape, radius
):
    use_small_tiles(monkeypatch, 64)
    monkeypatch.setitem(shards.SIGHTS, len(shape), (2, 4))
    found = both_ways(tmp_path, touching_discs(shape, radius), Counting((1,), 1500))
    assert_same(*found)
    assert len(found[1]) == 3


def test_a_clump_too_large_to_hold_is_parted_in_blocks(tmp_path, monkeypatch):
    use_small_tiles(monkeypatch, 128)
    monkeypatch.setitem(shards.SIGHTS, 2, (8, 64))
    monkeypatch.setattr(wide, "WINDOW_PIXELS", 8_000)
    labels, (y, x) = touching_discs((250, 760), 105), np.indices((250, 760))
    for at in range(4):  # a string of cells, too small for the blocks
        labels[np.hypot(y - 125, x - 618 - 37 * at) < 20] = 1
    numbers, table, true_numbers, _ = both_ways(tmp_path, labels, Counting((1,), 1000))
    sizes, true_sizes = (np.sort(np.bincount(each.ravel())[1:]) for each in (numbers, true_numbers))
    assert np.array_equal(numbers > 0, true_numbers > 0) and len(table) == 7
    assert sizes == pytest.approx(true_sizes, rel=0.01, abs=10)
    assert sorted(float(row["area"]) for row in table) == sizes.tolist()


def test_an_object_too_large_to_hold_has_only_its_sums(tmp_path, monkeypatch):
    use_small_tiles(monkeypatch, 64)
    monkeypatch.setattr("segprop.workflows.slides.counting.LARGEST_BOX", 10_000)
    _, (row,), _, (true_row,) = both_ways(tmp_path, HUGE["ring"].astype(np.uint8), Counting((1,)))
    assert row["std_1"] == true_row["std_1"] and true_row["solidity"] and not row["solidity"]
