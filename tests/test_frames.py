"""Reading clips: folders, videos and TIFF series."""

from contextlib import closing
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import tifffile
from clips import moving_disc, save_video
from scenes import save

from segprop.core.errors import InputError
from segprop.io.frames.clip import Timing
from segprop.io.frames.listed import ListedClip
from segprop.io.frames.opening import open_clip
from segprop.io.images.read import read_image
from segprop.workflows.doubt import least_sure


def read_all(path, axes=None):
    with closing(open_clip(path, axes)) as clip:
        return np.stack([clip[index] for index in range(len(clip))])


def test_a_folder_goes_in_natural_order(tmp_path):
    for name in ("f10", "F2", "f1", "f09"):
        save(tmp_path / f"{name}.png", np.zeros((4, 4), np.uint8))
    assert open_clip(tmp_path).ids == ["f1", "F2", "f09", "f10"]


@pytest.mark.parametrize(
    ("name", "codec"), [("12:30.mp4", "libx264"), ("a.avi", "mpeg4"), ("a.webm", "libvpx")]
)
def test_a_video_is_read_in_any_order(tmp_path, name, codec):
    frames, _, _ = moving_disc()
    with closing(open_clip(save_video(tmp_path / name, frames, codec))) as clip:
        assert len(clip) == len(frames)
        assert clip.timing.times == pytest.approx(np.arange(len(frames)) / 25)
        for index in (4, 5, 1, 1, 0, 3):
            assert np.abs(frames - clip[index].astype(int)).mean(axis=(1, 2, 3)).argmin() == index


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_video_is_turned_as_players_show_it(tmp_path, quarters, mirrored):
    frames, _, _ = moving_disc(2)
    path = save_video(tmp_path / "a.mp4", frames, turn=(90 * quarters, mirrored))
    shown = np.rot90(frames, quarters, (1, 2))[:, :, :: -1 if mirrored else 1]
    assert np.abs(read_all(path) - shown.astype(int)).mean() < 5


SERIES = {
    "imagej": ("TYX", {"imagej": True}, None),
    "channels": ("TCYX", {"imagej": True, "compression": "zlib"}, None),
    "stacks": ("TZYX", {"ome": True}, None),
    "both": ("TZCYX", {"imagej": True}, None),
    "time second": ("CTYX", {"ome": True}, None),
    "one listed page": ("TCYX", {"imagej": True, "truncate": True, "byteorder": ">"}, None),
    "shaped": ("TZYX", {}, None),
    "unnamed": ("TYX", {"metadata": None}, None),
    "told": ("ZTYX", {"metadata": {}}, "ztyx"),
    "as slices": ("TYX", {"imagej": True, "metadata": {"axes": "ZYX"}}, "TYX"),
    "as colours": ("TYX", {"metadata": {}, "photometric": "rgb", "planarconfig": "separate"}, "TYX"),
}


@pytest.mark.parametrize("kind", SERIES)
def test_a_series_is_read_by_its_axes(tmp_path, kind):
    axes, options, given = SERIES[kind]
    sides = {"T": 3, "Z": 5, "C": 2, "Y": 6, "X": 7}
    data = np.random.default_rng(0).integers(0, 4000, [sides[axis] for axis in axes], np.uint16)
    options = {"metadata": {"axes": axes}, "photometric": "minisblack"} | options
    tifffile.imwrite(tmp_path / "a.tif", data, **options)
    wanted = data.transpose([axes.index(axis) for axis in "TZYXC" if axis in axes])
    assert np.array_equal(read_all(tmp_path / "a.tif", given), wanted if "C" in axes else wanted[..., None])


def test_a_series_in_colour_written_frame_by_frame(tmp_path):
    frames, _, _ = moving_disc()
    for frame in frames:
        tifffile.imwrite(tmp_path / "a.tif", frame, append=True)
    assert np.array_equal(read_all(tmp_path / "a.tif"), frames)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}])
def test_a_series_that_is_cut_off_never_passes_for_a_shorter_one(tmp_path, options, compression):
    path, frames = tmp_path / "a.tif", moving_disc()[0][..., 0]
    tifffile.imwrite(path, frames, metadata={"axes": "TYX"}, compression=compression, **options)
    whole = path.read_bytes()
    for share in np.linspace(0.1, 0.9, 12):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=r"a\.tif.*again"):
            read_all(path)


def test_the_least_sure_frames_lie_apart():
    doubts = np.zeros(100)
    doubts[40:46], doubts[[7, 70, 90]] = [0.8, 0.8, 0.9, 0.8, 0.8, 0.8], [0.2, 0.3, 1]
    assert least_sure(doubts.tolist(), {90}) == [42, 70, 7]


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_times_run_forwards_with_b_frames(tmp_path, name):
    av = pytest.importorskip("av")
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream("libx264", 25, {"x264-params": "bframes=3:b-adapt=0"}, width=64, height=48)
        for frame in moving_disc(10)[0]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        file.mux(stream.encode())
    with closing(open_clip(tmp_path / name)) as clip:
        assert clip.timing.times == pytest.approx(np.arange(10) / 25)


def test_an_overlay_keeps_uneven_times_and_names_its_matrix(tmp_path):
    av = pytest.importorskip("av")
    from segprop.io.frames.video_writer import CODINGS, writing_video

    times, red = [0, 0.033, 0.05, 0.4, 0.433, 1.2], np.full((6, 48, 64, 3), (200, 30, 30), np.uint8)
    source = ListedClip(red, "auto", None)
    source.timing, source.rate, source.aspect = Timing(times), 5 / 1.2, Fraction(4, 3)
    with (
        (tmp_path / "a.mp4").open("wb") as file,
        writing_video(file, source, CODINGS["overlay"][".mp4"]) as write,
    ):
        for frame in red:
            write(frame)
    with closing(open_clip(tmp_path / "a.mp4")) as clip:
        assert clip.aspect == Fraction(4, 3)
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode(video=0))
    assert [each.time for each in frames] == pytest.approx(times, abs=1e-4) and frames[0].colorspace == 1
    luma = 16 + 219 / 255 * np.dot((0.2126, 0.7152, 0.0722), (200, 30, 30))  # by BT.709
    assert frames[0].to_ndarray()[:48].mean() == pytest.approx(luma, abs=1.5)
    assert np.allclose(read_all(tmp_path / "a.mp4"), red, atol=4)


def lossless(path, frames, layout, **settings):
    av = pytest.importorskip("av")
    with av.open(path, "w") as file:
        stored = {"rgba": "bgra", "rgb24": "yuv420p"}.get(layout, layout)
        stream = file.add_stream("ffv1", 25, width=64, height=48, pix_fmt=stored, **settings)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=layout)))
        file.mux(stream.encode())
    return path


def test_deep_grey_and_transparency_in_a_video(tmp_path):
    frames, _, truth = moving_disc(2)
    grey = frames[..., 0].astype(np.uint16)
    assert np.array_equal(read_all(lossless(tmp_path / "a.mkv", grey, "gray16le"))[..., 0], grey)
    clear = np.concatenate([frames, (truth[..., None] == 1) * np.uint8(255)], axis=-1)
    with closing(open_clip(lossless(tmp_path / "b.mkv", clear, "rgba"))) as clip:
        assert np.array_equal(clip.photo(1).missing, truth[1] != 1)


def test_a_video_that_cannot_be_converted_gets_one_line(run, tmp_path):
    frames, strokes, _ = moving_disc(2)
    path = lossless(tmp_path / "a.mkv", frames, "rgb24", colorspace=14)  # ICtCp
    ran = run("track", path, "--scribbles", save(tmp_path / "0.png", strokes[0]), "-o", "out")
    assert ran.refused("a.mkv", "cannot be converted", "H.264")


def test_a_folder_of_dicom_volumes_in_time_is_a_clip_of_stacks(run):
    pytest.importorskip("pydicom")
    from test_scans import MARKS, VOXELS, dicom

    for point in (1, 2):
        for path in dicom("one", voxels=VOXELS + point, TemporalPositionIdentifier=point).iterdir():
            (folder := Path("scan")).mkdir(exist_ok=True)
            path.rename(folder / f"{point}{path.name}.dcm")
    assert np.array_equal(np.array(list(open_clip(folder)))[..., 0], [VOXELS + 1, VOXELS + 2])
    Path("s").mkdir(), tifffile.imwrite("s/00000.tif", MARKS)
    assert run("track", "scan", "--scribbles", "s", "-o", "out").status == 0
    mask = read_image("out/masks/00001.nii.gz")
    assert mask.shape == VOXELS.shape and np.allclose(
        mask.place.affine, read_image(folder, time=1).place.affine
    )
