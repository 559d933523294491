"""CZI, ND2 and LIF come with their channels and pixel size."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from microscopes import save_lif, save_nd2
from scenes import save, shapes
from slides import load_table

import segprop
from segprop.apps.paint.frames import Reader
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.io.frames.opening import open_clip
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels

PHOTO, STROKES, TRUTH = shapes()
STACKS = np.random.default_rng(0).integers(0, 4096, (2, 5, 20, 24, 2), np.uint16)
LAPSE = np.random.default_rng(1).integers(0, 4096, (3, *STACKS.shape), np.uint16)  # time comes first
MOVING = np.stack([np.roll(PHOTO, 3 * step, axis=1) for step in range(3)])[:, None, None] * np.uint16(9)
LIBRARIES = {"czi": "pylibCZIrw", "nd2": "nd2", "lif": "liffile"}


def save_czi(path, scenes, axis="Z"):
    from pylibCZIrw.czi import create_czi

    with create_czi(str(path)) as file:
        for scene, index, channel in np.ndindex(*scenes.shape[:2], scenes.shape[-1]):
            layer = scenes[scene, index, ..., channel, None]
            file.write(layer, (1000 * scene, -7), {axis: index, "C": channel}, scene=scene)
        file.write_metadata(scale_x=0.5e-6, scale_y=0.5e-6, scale_z=2e-6)
    return Path(path)


@pytest.fixture(params=LIBRARIES)
def write(request, tmp_path):
    pytest.importorskip(LIBRARIES[request.param])
    path = tmp_path / f"a.{request.param}"
    if request.param == "lif":
        return lambda scenes: save_lif(path, {f"Series{number}": each for number, each in enumerate(scenes)})
    return lambda scenes: {"czi": save_czi, "nd2": save_nd2}[request.param](path, scenes)


def test_a_stack_has_its_channels_and_voxels(write):
    image = read_image(write(STACKS[:1]))
    assert np.array_equal(image.pixels, STACKS[0]) and image.calibration == Calibration((2, 0.5, 0.5), "µm")


def test_a_picture_is_measured_in_micrometres(run, tmp_path, write):
    path = write(PHOTO[None, None, ..., :2] * np.uint16(9))
    assert run("segment", path, "--scribbles", save(tmp_path / "s.png", STROKES), "--objects", 2).status == 0
    (row,) = load_table("a_objects.csv")
    assert (float(row["area"]), row["unit"]) == (pytest.approx(np.sum(TRUTH == 2) / 4, rel=0.03), "µm")
    assert float(row["mean_2"]) == pytest.approx(9 * PHOTO[TRUTH == 2, 1].mean(), rel=0.01)


def test_several_scenes_are_never_guessed_at(write):
    with pytest.raises(InputError, match=r"2 series \(1: .*24×20×5, 2: .*--series"):
        read_image(path := write(STACKS))
    assert np.array_equal(read_image(path, series=2).pixels, STACKS[1])


@pytest.mark.parametrize("kept", [0, 0.05, 0.7])
def test_a_damaged_file_gets_one_line(run, write, kept):
    contents = (path := write(STACKS[:1])).read_bytes()
    path.write_bytes(contents[: int(kept * len(contents))])
    assert run("segment", path, "--click", "1,1,1").refused(path.name, "again")


def test_a_colour_mosaic_has_no_data_between_its_tiles(tmp_path):
    with pytest.importorskip("pylibCZIrw.czi").create_czi(str(tmp_path / "a.czi")) as file:
        for corner in ((-5, 3), (155, 123)):
            file.write(np.ascontiguousarray(PHOTO[..., ::-1]), corner)
    image = read_image(tmp_path / "a.czi")
    assert np.array_equal(image.pixels[120:, 160:], PHOTO) and image.calibration is None
    assert np.array_equal(image.missing, np.kron([[0, 1], [1, 0]], np.ones(TRUTH.shape)))


def test_nikons_colours_missing_calibration_and_missing_frames(tmp_path):
    pytest.importorskip("nd2")
    image = read_image(save_nd2(tmp_path / "a.nd2", np.uint16(PHOTO[None, None, ..., ::-1]), 0, colour=True))
    assert np.array_equal(image.pixels, PHOTO) and image.calibration is None
    with pytest.raises(InputError, match="stopped after 3 of 5"):
        read_image(save_nd2(tmp_path / "b.nd2", STACKS[:1], frames=3))


def test_tiles_are_not_taken_for_slices(tmp_path):
    pytest.importorskip("liffile")
    with pytest.raises(InputError, match="not merged"):
        read_image(save_lif(tmp_path / "a.lif", {"a": STACKS[0]}, codes=(1, 2, 10)))


@pytest.mark.parametrize("codes", [(1, 3, 2), (2, 3, 1)])
def test_a_section_down_through_the_sample_is_a_flat_picture(tmp_path, codes):
    pytest.importorskip("liffile")
    image = read_image(save_lif(tmp_path / "a.lif", {"a": STACKS[0, :1]}, codes=codes))
    assert np.array_equal(image.pixels, STACKS[0, 0]) and image.calibration == Calibration((2, 0.5), "µm")


def test_a_mosaic_past_the_limit_is_refused_unread(tmp_path):
    with pytest.importorskip("pylibCZIrw.czi").create_czi(str(tmp_path / "a.czi")) as file:
        for corner in (0, 900_000):
            file.write(PHOTO, (corner, corner))
    with pytest.raises(InputError, match="past the limit"):
        read_image(tmp_path / "a.czi")


def save_planes(path, planes, positions=""):
    """`planes` has pictures by scene, time point, slice and channel. `positions` is XML about time."""
    czi = pytest.importorskip("pylibCZIrw.czi")
    with czi.create_czi(str(path)) as file:
        for (scene, *plane), layer in planes.items():
            file.write(layer[..., None], (10 * scene, 0), dict(zip("TZC", plane, strict=True)), scene=scene)
        file.write_metadata(scale_x=0.5e-6, scale_y=0.5e-6, scale_z=2e-6)
    if positions:
        with czi.edit_czi(str(path)) as editor:
            edit, added = editor.begin_edit(), f"<T><Positions>{positions}</Positions></T></Dimensions>"
            edit.set_xml(edit.get_xml().replace("</Dimensions>", added, 1))
            edit.commit()
    return path


def planes_of(lapse, start=0):
    return {
        (scene, time + start, z + start, channel + start): lapse[time, scene, z, ..., channel]
        for time, scene, z, channel in np.ndindex(*lapse.shape[:3], lapse.shape[-1])
    }


def save_lapse(path, lapse):
    """Its points are 3 s apart."""
    if path.suffix == ".tif":
        facts = {"axes": "TZCYX", "TimeIncrement": 3, "PhysicalSizeZ": 2}
        facts |= {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
        with tifffile.TiffWriter(path, ome=True) as file:
            for scene in lapse.swapaxes(0, 1):
                file.write(np.moveaxis(scene, -1, 2), photometric="minisblack", metadata=facts)
        return path
    pytest.importorskip(LIBRARIES[path.suffix[1:]])
    if path.suffix == ".czi":
        return save_planes(path, planes_of(lapse), "<Interval><Increment>3</Increment></Interval>")
    if path.suffix == ".nd2":
        return save_nd2(path, lapse)
    return save_lif(path, {f"Series{number}": each for number, each in enumerate(lapse.swapaxes(0, 1))})


@pytest.fixture(params=[*LIBRARIES, "tif"])
def path(request, tmp_path):
    return tmp_path / f"a.{request.param}"


def test_a_time_point_is_chosen_and_never_guessed_at(path):
    save_lapse(path, LAPSE)
    for time, series in np.ndindex(3, 2):
        image = read_image(path, series=series + 1, time=time)
        assert np.array_equal(image.pixels, LAPSE[time, series])
        assert image.calibration == Calibration((2, 0.5, 0.5), "µm")
    for time in (None, -1, 3):
        with pytest.raises(InputError, match=r"time series.*--time.*track"):
            read_image(path, series=1, time=time)


def test_a_time_series_is_a_clip_with_its_times_and_voxels(path):
    clip = open_clip(save_lapse(path, LAPSE), series=2)
    assert np.array_equal(list(clip), LAPSE[:, 1]) and list(clip.timing.times) == [0, 3, 6]
    assert clip.sample.calibration == Calibration((2, 0.5, 0.5), "µm")
    clip.close()


def test_what_has_one_time_point_takes_no_time_and_is_no_clip(run, path):
    save_lapse(path, MOVING[:1, ..., :1])
    assert run("segment", path, "--click", "1,1,1", "--time", 0).refused(path.name, "leave --time out")
    assert run("track", path, "--save-frame", 0, "-o", "out").refused(path.name, "segprop segment")
    assert not Reader().is_clip(path)


def test_a_photo_or_an_array_takes_no_time(tmp_path):
    for source in (PHOTO, save(tmp_path / "a.png", PHOTO)):
        with pytest.raises(InputError, match="leave --time out"):
            segprop.segment(source, STROKES, time=0)


def test_track_learn_and_paint_take_a_time_series(run, tmp_path, path):
    save_lapse(path, MOVING), save(tmp_path / "s" / "00000.png", STROKES)
    assert run("track", path, "--scribbles", "s", "--objects", 2, "-o", "out").status == 0
    rows = load_table("out/objects.csv")
    assert [float(row["time"]) for row in rows] == [0, 3, 6] and rows[0]["unit"] == "µm"
    assert np.allclose(np.diff([float(row["centre_x"]) for row in rows]), 1.5, atol=0.2)
    assert run("learn", path, "--scribbles", "s", "-o", "a.model").status == 0
    assert Reader().is_clip(path)
    assert np.array_equal(Reader().picture(path / "00002.png").pixels, MOVING[2, 0, 0])


def test_each_command_reads_the_point_that_it_is_given(run, tmp_path, path):
    (tmp_path / "in").mkdir()
    path, strokes = save_lapse(tmp_path / "in" / path.name, MOVING), save(tmp_path / "s" / "a.png", STROKES)
    assert run("crop", path, "--time", 2, "-o", "c.tif").status == 0
    assert np.array_equal(read_image("c.tif").pixels, MOVING[2, 0, 0])
    assert run("learn", path, "--time", 0, "--scribbles", strokes, "-o", "a.model").status == 0
    for time in (0, 2):  # the second run must not reuse the first one's result
        assert run("segment", path, "--time", time, "--model", "a.model", "-o", "m.tif").status == 0
        assert run("batch", "in", "--time", time, "--model", "a.model", "-o", "out").status == 0
        for mask in ("m.tif", *Path("out/masks").glob("a.[pt]*"))[:2]:
            assert np.mean(read_labels(Path(mask)) == np.roll(TRUTH, 3 * time, axis=1)) > 0.99


def test_axes_say_which_is_time_in_a_tiff(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", STACKS[0, ..., 0], imagej=True, metadata={"axes": "ZYX"})
    assert np.array_equal(read_image(path, "TYX", time=4).pixels, STACKS[0, 4, ..., :1])
    with pytest.raises(InputError, match="leave --time out"):
        read_image(path, time=4)
    tifffile.imwrite(path, STACKS[..., 0], imagej=True, metadata={"axes": "TCYX"})
    assert np.array_equal(read_image(path, channel_axis=None, time=1).pixels, STACKS[1, ..., :1])


@pytest.mark.parametrize("kind", LIBRARIES)
def test_uneven_times_are_kept(tmp_path, kind):
    pytest.importorskip(LIBRARIES[kind])
    path, seconds = tmp_path / f"a.{kind}", [5, 6, 10.5]
    if kind == "czi":
        save_planes(path, planes_of(LAPSE[:, :1]), "<List><Offsets>5 6 10.5</Offsets></List>")
    elif kind == "nd2":
        save_nd2(path, LAPSE[:, :1], seconds=seconds)
    else:
        save_lif(path, {"a": LAPSE[:, 0]}, seconds=np.add.outer(seconds, np.arange(10) / 100).flat)
    assert open_clip(path).timing.times == [0, 1, 5.5]


def test_a_recording_that_was_stopped_has_its_whole_time_points(tmp_path):
    pytest.importorskip("nd2")
    planes = dict(list(planes_of(LAPSE[:, :1]).items())[:-3])
    for path in (
        save_planes(tmp_path / "a.czi", planes),
        save_nd2(tmp_path / "a.nd2", LAPSE[:, :1], frames=13),
    ):
        assert np.array_equal(list(open_clip(path)), LAPSE[:2, 0])


def test_a_scene_has_only_its_own_planes_wherever_they_start(tmp_path):
    planes = planes_of(LAPSE, 3)
    kept = {key: each for key, each in planes.items() if key[0] or (key[1] == 4 and key[2] in (5, 6))}
    path = save_planes(tmp_path / "a.czi", kept)
    assert np.array_equal(read_image(path, series=1).pixels, LAPSE[1, 0, 2:4])
    assert np.array_equal(read_image(path, series=2, time=0).pixels, LAPSE[0, 1])
    single = save_planes(tmp_path / "b.czi", planes_of(LAPSE[:1, :1, :1, ..., :1], 3))
    assert np.array_equal(read_image(single).pixels, LAPSE[0, 0, 0, ..., :1])


@pytest.mark.parametrize("lacking", [[(2, 1)], [(2, 0), (2, 1)]])
def test_a_plane_that_is_missing_is_not_made_up(tmp_path, lacking):
    planes = {key: each for key, each in planes_of(LAPSE[:1, :1]).items() if key[2:] not in lacking}
    with pytest.raises(InputError, match=f"only {10 - len(lacking)} of the 10 planes"):
        read_image(save_planes(tmp_path / "a.czi", planes))


def test_a_time_point_of_zarr_is_cropped(run):
    zarr = pytest.importorskip("zarr")
    zarr.save_array("a.zarr", pixels := STACKS[0, ..., 0])
    assert run("crop", "a.zarr", "--axes", "TYX", "--time", 3, "-o", "c.tif").status == 0
    assert np.array_equal(tifffile.imread("c.tif"), pixels[3])
    assert run("crop", "a.zarr", "--axes", "ZYX", "--time", 3, "-o", "d.tif").refused("leave --time out")
