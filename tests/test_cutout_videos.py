"""Videos for an editor, and their steady edge."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from clips import moving_disc, save_video
from scenes import load, save
from scipy import ndimage

from segprop.analysis.drawing.cutout import draw_cutout
from segprop.analysis.matting.steady import Cut, steady

av = pytest.importorskip("av")

FRAMES, STROKES, TRUTH = moving_disc(5, (47, 63))
TIMES = [0, 33, 50, 400, 433]  # milliseconds
TRACK = "track", "a.mkv", "--box", "0:8,10,29,31", "-o", "out"
Y, X = np.indices((60, 110))


def film(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 1000)
        stream.height, stream.width, stream.pix_fmt = *frames.shape[1:3], "bgr0"
        for time, pixels in zip(TIMES, frames, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def watch(path):
    """Its codec, times and RGBA. Only libvpx decodes the alpha of VP9."""
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        decoder = av.CodecContext.create("libvpx-vp9", "r") if codec.name == "vp9" else codec
        times, frames = [], []
        for packet in container.demux(video=0):
            times += [] if packet.pts is None else [round(1000 * packet.pts * packet.time_base)]
            frames += [each.to_ndarray(format="rgba") for each in decoder.decode(packet)]
        return codec.name, sorted(times), np.array(frames, int)


@pytest.mark.parametrize(
    ("alpha", "matte", "codecs"),
    [
        ("cut.mov", "matte.mp4", ("prores", "h264")),
        ("new/cut.WEBM", "matte.mov", ("vp9", "prores")),
        ("cut.mov", "matte.webm", ("prores", "vp9")),
    ],
)
def test_they_have_the_sources_odd_size_and_uneven_times(run, alpha, matte, codecs):
    film("a.mkv", FRAMES)
    ran = run(*TRACK, "--alpha-video", alpha, "--matte-video", matte, "--cutouts")
    assert ran.status == 0 and ran.out.split()[1:] == [
        "out/objects",
        "out/objects.csv",
        "out/check.html",
        alpha,
        matte,
    ], ran
    names, times, (cut, grey) = zip(watch(alpha), watch(matte), strict=True)
    assert names == codecs and times == (TIMES, TIMES) and cut.shape == grey.shape == (*TRUTH.shape, 4)
    assert np.mean((cut[..., 3] > 127) == (TRUTH == 1)) > 0.998
    assert np.abs(grey[..., :3] - cut[..., 3:]).mean() < 1
    assert np.abs(cut[0, ..., 3] - load("out/cutouts/00000.png")[..., 3]).mean() < 0.3
    assert (cut[:, 40:, :, 3] == 0).all() and cut[0, 20, 18, 3] >= 254 and cut[:, 40:, :, :3].max() < 4
    assert np.abs(cut[..., :3] - (200, 160, 70))[cut[..., 3] > 127].max() < 16  # even at the edge


def test_it_replaces_only_its_own_video(run):
    film("a.mkv", FRAMES)
    Path("matte.mp4").write_bytes(b"an edit")
    assert "moved it" in run(*TRACK, "--matte-video", "matte.mp4").err
    assert "moved it" not in run(*TRACK, "--matte-video", "matte.mp4", "--cutout-class", 2).err
    assert np.mean((watch("matte.mp4")[2][..., 0] > 127) == (TRUTH == 2)) > 0.99
    assert Path("set-aside/1/matte.mp4").read_bytes() == b"an edit" and not Path("out/cutouts").exists()


def test_a_run_that_is_stopped_leaves_no_video(run, monkeypatch):
    def stop(cuts):
        yield next(cuts).cutout
        raise KeyboardInterrupt

    film("a.mkv", FRAMES)
    monkeypatch.setattr("segprop.workflows.video.cutouts.steady", stop)
    assert run(*TRACK, "--alpha-video", "cut.mov").status == 130
    assert sorted(path.name for path in Path().iterdir()) == ["a.mkv", "out"]


def test_what_cannot_be_written_is_refused_before_any_work(run):
    save_video("a.mov", FRAMES[:, :46, :62])
    track = "track", "a.mov", *TRACK[2:]
    assert run(*track, "--alpha-video", "a.mov").refused("also an input")
    assert run(*track, "--alpha-video", "cut.mp4").refused(".mov or .webm")
    assert run(*track, "--alpha-video", "b.mov", "--matte-video", "b.mov").refused("two outputs")
    assert not Path("out").exists()


def test_a_clip_of_one_tiny_frame(run):
    save(Path("frames/0.png"), FRAMES[0, 20:21, :15])
    save(Path("marks/0.png"), TRUTH[0, 20:21, :15])
    videos = "--alpha-video", "cut.mov", "--matte-video", "matte.mp4"
    assert run("track", "frames", "--masks", "marks", "-o", "out", *videos).status == 0
    assert watch("cut.mov")[2].shape == watch("matte.mp4")[2].shape == (1, 1, 15, 4)


def cuts(speed, radius=16, count=8):
    """A noisy disc crosses a mottled ground. Returns each frame's own cutout, and the true alpha."""
    rng = np.random.default_rng(0)
    ground = (90, 120, 80) + 70 * ndimage.gaussian_filter(rng.normal(size=(*X.shape, 3)), (1.5, 1.5, 0))
    truths = [((radius - np.hypot(Y - 30, X - 22 - speed * t)) / 1.5 + 0.5).clip(0, 1) for t in range(count)]
    mixes = (ground + each[..., None] * ((170, 100, 70) - ground) for each in truths)
    frames = [rng.normal(each, 5).clip(0, 255).astype(np.uint8) for each in mixes]
    made = [Cut(rgb, draw_cutout(rgb, each > 0.5)) for rgb, each in zip(frames, truths, strict=True)]
    return made, 255 * np.array(truths)


def alphas(cutouts):
    return np.array([each[..., 3] for each in cutouts], float)


@pytest.mark.parametrize("speed", [0, 3, 9])
def test_the_edge_flickers_less_and_leaves_no_trail(speed):
    made, truth = cuts(speed)
    before, after = alphas(each.cutout for each in made), alphas(steady(made))

    def flicker(errors):
        return abs(errors[1:] - np.roll(errors[:-1], speed, axis=2)).sum()

    assert flicker(after - truth) < 0.45 * flicker(before - truth)
    assert abs(after - truth).sum() < abs(before - truth).sum()
    assert not after[ndimage.maximum_filter(truth, (1, 7, 7)) == 0].any()


def test_a_small_fast_thing_stays():
    made, truth = cuts(11, radius=3)
    assert np.array_equal(alphas(steady(made))[truth == 255] > 127, truth[truth == 255] > 0)


def test_a_hole_in_one_frame_is_closed_unless_the_user_marked_that_frame():
    made, _ = cuts(0, count=3)
    made[1].cutout[27:33, 19:25] = 0
    assert np.array_equal(list(steady(made))[1][30, 22], [*made[1].rgb[30, 22], 255])
    made[1] = Cut(made[1].rgb, made[1].cutout, is_marked=True)
    assert list(steady(made))[1][30, 22, 3] == 0
