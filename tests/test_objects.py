"""Objects are split at necks, counted and measured."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import save
from scipy import ndimage
from skimage import data as samples

import segprop
from segprop.analysis.objects.find import Parting, find_objects
from segprop.core.annotations import Annotations
from segprop.core.objects import Object, Objects
from segprop.io.images.read import read_image
from segprop.io.tables import encode_csv, join_csv
from segprop.workflows.request import Request


def balls(shape, centres, radius, steps=None):
    places = np.moveaxis(np.indices(shape), 0, -1) * (steps or 1)
    return np.any([(((places - centre) / radius) ** 2).sum(-1) <= 1 for centre in centres], axis=0)


def count(mask, **options):
    return len(find_objects(mask == 1, **options))


def noisy(values):
    return (values + np.random.default_rng(0).uniform(0, 9, values.shape))[..., None]


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


def cells():
    """Two discs that touch and one apart, with strokes on all three."""
    centres = [(20, 20), (20, 38), (48, 60)]
    mask = balls((64, 80), centres, 10)
    strokes = balls(mask.shape, centres, 3).astype(np.uint8)
    strokes[[2, 34, 61], 2:-2] = 2
    return np.where(mask, 200, 20).astype(np.uint8), strokes, mask


@pytest.mark.parametrize("radius", [5, 10, 60])
def test_touching_discs_part_midway_at_any_size(radius):
    centres = [(2 * radius, 2 * radius), (2 * radius, 3.7 * radius)]
    mask = balls((4 * radius, 6 * radius), centres, radius)
    numbers = find_objects(mask == 1).numbers()
    assert np.array_equal(numbers > 0, mask) and numbers.max() == 2
    assert (numbers == 1).sum() == pytest.approx(mask.sum() / 2, rel=0.1)


@pytest.mark.parametrize("angle", [0, 0.1, 0.4, np.pi / 4])
@pytest.mark.parametrize("half_width", [1, 2, 4, 15])
def test_long_shapes_stay_whole(angle, half_width):
    y, x = np.indices((200, 200)) - 100.3
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    rod = (abs(along) < 80) & (abs(across) < half_width)
    ellipse = (along / 80) ** 2 + (across / (half_width + 1)) ** 2 < 1
    ring = abs(np.hypot(y, x) - 70) < half_width
    assert [count(rod), count(ellipse), count(ring)] == [1, 1, 1]


@pytest.mark.parametrize("radius", [6, 8, 20])
def test_rods_end_to_end_part_at_their_necks(radius):
    y, x = np.indices((4 * radius, 22 * radius)) / radius
    along = np.min([abs(x - centre) for centre in (5, 10.7, 16.4)], axis=0)
    chain = np.hypot(y - 2, (along - 2).clip(0)) < 1
    assert count(chain, pixels=noisy(150 * chain)) == 3


def test_cells_stay_apart_from_a_blot_that_they_touch():
    string = balls((200, 320), [(100, 202 + 27 * at) for at in range(4)], 15)
    mask = string | balls(string.shape, [(100, 100)], 90)
    assert count(mask, pixels=noisy(150 * mask)) == 5


def test_grain_does_not_hide_the_neck_between_large_discs():
    y, x = np.ogrid[:2460:2, :4680]
    mask = (np.hypot(y - 1224, x - 1224) < 1200) | (np.hypot(y - 1224, x - 3423.6) < 1200)
    grain = np.random.default_rng(0).integers(20, 30, mask.shape)
    assert count(mask, parting=Parting((2, 1)), pixels=(150 * mask + grain)[..., None]) == 2


def test_two_coins_that_touch_are_two_whatever_is_stamped_on_them():
    photo = np.hstack([samples.coins()[20:90, 128:177], samples.coins()[16:86, 194:245]])
    mask = balls(photo.shape, [(31, 27), (35, 70)], 22.5)
    assert count(mask, pixels=photo[..., None]) == 2


@pytest.mark.parametrize("step", [1, 3])
def test_a_horse_is_one_object_and_so_is_each_of_a_herd(step):
    horse = np.pad(~samples.horse()[::step, ::step], 4)
    piebald = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=horse.shape), 15 / step) > 0
    pixels = noisy(horse * np.where(piebald, 220, 90))
    assert count(horse) == count(horse, pixels=pixels) == 1
    assert count(np.tile(horse, (2, 3)), pixels=np.tile(pixels, (2, 3, 1))) == 6


def test_a_cup_with_its_saucer_is_one_object(coffee):
    result = segprop.segment(*coffee)
    for mask in (result.labels == each for each in result.classes):
        pieces = ndimage.label(mask, np.ones((3, 3)))[1]
        assert count(mask, pixels=coffee[0], min_size=0) == pieces


def test_held_out_things_stay_whole(data):
    cut = []
    for path in sorted((data / "objects/images").iterdir())[1::4]:
        result = segprop.segment(path, data / "objects/scribbles" / f"{path.stem}.png")
        cut.append(result.objects(1).max() > ndimage.label(result.labels == 1, np.ones((3, 3)))[1])
    assert sum(cut) <= 1


def test_a_crowded_series_keeps_its_count(data):
    folder = data / "series/nuclei/crowded"
    strokes = sorted((folder / "scribbles").iterdir())
    model = segprop.learn([folder / "images" / each.name for each in strokes], strokes)
    names = [f"{each:02d}.png" for each in range(2, 12, 2)]
    true = np.array([len(np.unique(Image.open(folder / "objects" / name))) - 1 for name in names])
    found = [int(model.segment(folder / "images" / name).objects(1).max()) for name in names]
    assert abs(found - true).sum() <= 0.04 * true.sum()


def test_packed_discs_are_not_one_object_with_holes():
    centres = [
        (15 + 16.5 * row, 15 + 19 * column + 9.5 * (row % 2)) for row in range(4) for column in range(4)
    ]
    assert count(balls((80, 100), centres, 10)) == 16


def test_holes_do_not_cut_an_object():
    holed = balls((60, 90), [(30, 45)], (20, 35)) & ~balls((60, 90), [(30, 45), (25, 28), (34, 60)], 2)
    assert np.array_equal(find_objects(holed == 1).numbers(), holed)


def test_rods_and_tubes_are_never_cut_at_their_steps():
    rng = np.random.default_rng(0)
    for steps in [(1, 1)] * 40 + [(1, 1, 1), (2, 1, 1), (3, 1, 1), (4, 1, 1)]:
        side, heading = 140 if len(steps) == 2 else 60, rng.normal(size=len(steps))
        places = np.moveaxis(np.indices(side // np.array(steps)), 0, -1) * steps - side / 2 - rng.random()
        heading /= np.linalg.norm(heading)
        axis = (places @ heading).clip(-side / 3, side / 3)[..., None] * heading
        rod = np.linalg.norm(places - axis, axis=-1) <= rng.uniform(max(steps), 8)
        assert count(rod, parting=Parting(steps), pixels=noisy(100 * rod), min_size=0) == 1


@pytest.mark.parametrize("shape", [(80, 160), (44, 50, 160)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_seam_parts_cells_that_have_no_neck(shape, sign):
    slab, x = (
        np.pad(
            np.ones(np.subtract(shape, [20] * (len(shape) - 1) + [40]), bool),
            [(10, 10)] * (len(shape) - 1) + [(20, 20)],
        ),
        np.arange(160),
    )
    assert count(slab, pixels=noisy(sign * 170 * slab)) == 1
    numbers = find_objects(slab, pixels=noisy(sign * np.where((x - 19) % 40 < 2, 90, 170) * slab)).numbers()
    assert [(numbers == each).sum() for each in (1, 2, 3)] == pytest.approx([slab.sum() / 3] * 3, rel=0.05)


def test_only_the_chosen_channels_and_values_with_data_part():
    slab = np.pad(np.ones((40, 120), bool), 20)
    pixels = np.concatenate(
        [noisy(170 * slab), noisy(np.where(np.arange(160) % 40 == 20, 20, 170) * slab)], -1
    )
    assert [count(slab, pixels=pixels, parting=Parting(channels=[each])) for each in (1, 2)] == [1, 3]
    pixels[:, 60, 1] = pixels[:, 100, 1] = np.nan
    assert count(slab, pixels=pixels) == 1


def test_a_large_nucleus_makes_no_neck_in_its_cell():
    centres = [(40, 40), (40, 96)]
    classes = np.where(balls((80, 140), centres, (26, 16)), 3, 2 - balls((80, 140), centres, 30))
    assert count(classes, parting=Parting(class_count=3), classes=classes) == 2


def test_numbered_masks_teach_where_objects_part():
    def field(seed):
        """Each object has a waist."""
        shifts = (
            np.random.default_rng(seed).uniform(-2, 2, (36, 2)) + np.argwhere(np.ones((6, 6))) * (30, 50) + 18
        )
        numbers = sum(n * balls((190, 310), [at, at + (0, 15)], 9) for n, at in enumerate(shifts, 1))  # noqa: RUF005
        return noisy(150 * (numbers > 0))[..., 0].astype(np.uint8), numbers

    images, masks = zip(*map(field, range(4)), strict=True)
    plain = segprop.learn(images[:3], [2 - (each > 0) for each in masks[:3]])
    taught = segprop.learn(images[:3], masks=masks[:3], mask_holds="objects")
    counts = [int(model.segment(images[3]).objects(1).max()) for model in (plain, taught)]
    assert counts == pytest.approx([72, 36], abs=2)


def test_balls_part_across_thick_slices():
    steps = (4, 1, 1)
    assert count(balls((18, 40, 40), [(20, 20, 20), (44, 20, 20)], 14, steps), parting=Parting(steps)) == 2


def test_specks_go_but_dots_stay():
    dots = np.zeros((100, 100), bool)
    dots[60::5, 1::5] = dots[61::5, 1::5] = dots[60::5, 2::5] = True
    assert count(dots) == 160 and count(dots | balls(dots.shape, [(25, 25)], 20)) == 161
    specked = balls(dots.shape, [(20, 20), (20, 60), (70, 70)], 12)
    specked[50, 5] = specked[90, 5:8] = True
    assert [count(specked, min_size=size) for size in (None, 0, 3, 4, 999)] == [3, 5, 4, 3, 0]


def test_empty_full_and_thin_masks():
    masks = np.zeros((5, 5)), np.ones((5, 5)), np.array([[1, 1, 0, 1, 1]]), np.eye(9), np.eye(4)[None]
    assert [count(mask) for mask in masks] == [0, 1, 2, 1, 1]


def test_more_objects_than_a_png_holds_go_to_a_tiff():
    dot = np.ones((1, 1), bool)
    many = Objects((1, 65536), tuple(Object(1, np.s_[0:1, x : x + 1], dot) for x in range(65536)))
    assert many.numbers()[0, -1] == 65536
    request, strokes = Request({"objects": Path("a.*")}), Annotations.from_ids(np.array([[1, 2]]))
    image = read_image(np.zeros((2, 2)))
    assert [request.paths(image, strokes, total)["objects"].suffix for total in (65535, 65536)] == [
        ".png",
        ".tif",
    ]


def test_segment_and_python_agree(run):
    image, strokes, mask = cells()
    save(Path("a.png"), image), save(Path("s.png"), strokes)
    assert (
        json.loads(run("segment", "a.png", "--scribbles", "s.png", "--objects", 1, "--json").out)["count_1"]
        == 3
    )
    numbers, result = np.asarray(Image.open("a_objects.png")), segprop.segment(image, strokes)
    assert numbers.dtype == np.uint16 and np.array_equal(numbers, result.objects(1))
    assert sum(float(row["area"]) for row in rows("a_objects.csv")) == mask.sum()
    assert (np.asarray(Image.open("a_overlay.png"))[20, 27:31] == (255, 255, 0)).all(-1).any()
    assert not result.objects(1, min_size=400).any()
    with pytest.raises(segprop.InputError, match="no class"):
        result.objects(3)
    assert run("segment", "a.png", "--scribbles", "s.png", "--objects", 7).refused("7", "[1, 2]")
    assert run("segment", "a.png", "--scribbles", "s.png", "--min-size", 7).status == 2


@pytest.mark.parametrize(
    ("saved", "unit", "step"),
    [
        ({"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}, "µm", 0.5),
        ({"resolution": (1e5, 1e5), "resolutionunit": "CENTIMETER"}, "cm", 1e-5),
        ({"resolution": (300, 300), "resolutionunit": "INCH"}, "px", 1),
    ],
)
def test_sizes_are_in_the_unit_of_the_file(run, saved, unit, step):
    image, strokes, mask = cells()
    tifffile.imwrite("a.tif", image, **saved)
    save(Path("s.png"), strokes)
    assert run("segment", "a.tif", "--scribbles", "s.png", "--objects", 1).status == 0
    table = rows("a_objects.csv")
    assert {row["unit"] for row in table} == {unit} and float(table[2]["centre_x"]) == pytest.approx(
        60 * step
    )
    assert sum(float(row["area"]) for row in table) == pytest.approx(mask.sum() * step**2, rel=1e-5)


def test_a_batch_lists_every_object_and_resumes(run):
    image, strokes, mask = cells()
    for name in ("a", "=b"):
        save(Path(f"in/{name}.png"), image), save(Path(f"s/{name}.png"), strokes)
    metadata = {"axes": "ZYX", "spacing": 2, "unit": "um"}
    tifffile.imwrite("in/c.tif", np.stack([image] * 5), imagej=True, resolution=(1, 1), metadata=metadata)
    tifffile.imwrite("s/c.tif", np.stack([strokes] * 5), imagej=True, metadata={"axes": "ZYX"})
    command = ("batch", "in", "--scribbles", "s", "-o", "out", "--jobs", 1, "--objects", 1, "--overlays")
    assert run(*command).status == 0
    table, results = rows("out/objects.csv"), rows("out/results.csv")
    assert [row["picture"] for row in table] == ["'=b"] * 3 + ["a"] * 3 + ["c"] * 3
    assert [row["count_1"] for row in results] == ["3"] * 3
    assert float(results[0]["area_1"]) == mask.sum() and float(results[2]["volume_1"]) == 10 * mask.sum()
    assert (
        tifffile.imread("out/objects/c.tif").max() == np.asarray(Image.open("out/objects/a.png")).max() == 3
    )

    assert "(3 of them earlier)" in run(*command).err and rows("out/objects.csv") == table
    assert "(0 of them earlier)" in run(*command, "--min-size", 400).err
    assert {row["picture"] for row in rows("out/objects.csv")} == {"c"}
    assert not Path("out/set-aside").exists()


def test_joined_tables_keep_their_cells(tmp_path):
    (tmp_path / "a").write_bytes(encode_csv(["id", "x"], [{"id": "é,\n", "x": -1.5}]))
    (tmp_path / "b").write_bytes(encode_csv(["id", "y"], [{"id": "b", "y": 2}]))
    joined = b"".join(join_csv(["id"], [tmp_path / "a", tmp_path / "b"]))
    assert joined.decode() == 'id,x,y\r\n"é,\n",-1.5,\r\nb,,2\r\n'
