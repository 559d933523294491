"""A clip on the painting page: it shows and exports what `segprop track` makes of the saved marks."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import tifffile
from clips import moving_disc, save_video
from painter import drag, intercept, settle, shown
from scenes import load, save

from segprop.analysis.drawing.tracks import Trails, draw_numbered
from segprop.io.frames.marks import ClipMarks
from segprop.io.frames.opening import open_clip
from segprop.io.shapes.numbers import as_shapes
from segprop.segmentation.options import Options
from segprop.workflows.runner.run import Runner
from segprop.workflows.video.job import Track

av = pytest.importorskip("av")
video = pytest.importorskip("segprop.io.frames.video")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
FRAMES, STROKES, TRUTH = moving_disc(8)
OUT = Path("strokes-export")
RED = 0


@pytest.fixture
def open_page(page, serve, run):
    def open_page(name, *flags):
        page.goto(serve(name, "--scribbles", "strokes", *flags)[1])
        page.locator("#picture:visible").wait_for()

    return open_page


def disc(index):
    return (18 + 4 * index) / 64, 20 / 48


def go_to(page, index):
    with page.expect_response("**/picture?"):
        page.locator("#playhead").fill(str(index))
    expect(page.locator("#saved")).to_have_attribute("title", str(Path(f"strokes/{index:05}.png")))


def finish(page):
    settle(page)
    expect(page.locator("#tracking")).to_contain_text("frames are tracked")


def mark(page, index):
    go_to(page, index)
    drag(page, disc(index))
    page.keyboard.press("2")
    drag(page, (0.05, 0.85), (0.95, 0.85))
    finish(page)


def masks_in(out):
    return np.stack([load(path) for path in sorted(Path(out, "masks").iterdir())])


def export(page, name):
    page.select_option("#clip-format", name)
    with page.expect_response("**/clip/export"):
        page.click("#clip-export")
    expect(page.locator("#clip-exported")).to_contain_text("xported")
    return page.locator("#clip-exported").text_content()


def test_one_marked_frame_fills_the_clip_and_a_correction_gives_the_masks_of_track(page, open_page, run):
    frames = FRAMES.copy()
    frames[4:, 30:36, 4:14] = 220, 40, 200
    open_page(save_video(Path("a.mp4"), frames))
    expect(page.locator("#advice")).to_contain_text("On any frame")
    mark(page, 2)
    first = masks_in(OUT)
    assert np.mean(first == TRUTH) > 0.96
    page.keyboard.press("p")
    expect(page.locator("#name")).to_have_text("Frame 7")
    expect(page.locator("#play")).to_contain_text("Play")
    settle(page)
    assert [np.argmax(shown(page, each)[:3]) == RED for each in (disc(7), disc(2))] == [True, False]

    go_to(page, 5)
    page.keyboard.press("1")
    drag(page, (0.1, 0.69), (0.18, 0.69))
    page.keyboard.press("2")
    drag(page, (0.9, 0.1))
    drag(page, (0.5, 0.9))
    finish(page)
    assert [np.argmax(shown(page, each)[:3]) for each in (disc(5), (0.14, 0.69))] == [RED, RED]
    run("track", "a.mp4", "--scribbles", "strokes", "-o", "out", "--table", "--matte-video", "matte.mp4")
    np.testing.assert_equal(masks_in(OUT), masks_in("out"))
    assert masks_in(OUT)[6, 33, 9] == 1 != first[6, 33, 9]

    assert "Not exported: --mot writes objects" in export(page, "MOT")
    for name, own in (("Table", "out/track.csv"), ("Cutout matte, MP4", "matte.mp4")):
        assert str(OUT) in export(page, name)
        assert (OUT / Path(own).name).read_bytes() == Path(own).read_bytes()
    doubts = np.genfromtxt("out/track.csv", delimiter=",", names=True)["doubt"][::2]
    doubts[[2, 5]] = -1
    for _ in range(3):
        page.keyboard.press("z")
    finish(page)
    np.testing.assert_equal(masks_in(OUT), first)
    for _ in range(3):
        page.keyboard.press("y")
    finish(page)
    page.keyboard.press("l")
    expect(page.locator("#name")).to_have_text(f"Frame {doubts.argmax()}")


def test_objects_of_a_time_series_keep_the_colours_of_the_overlays(page, open_page):
    grey = np.concatenate([FRAMES, FRAMES[::-1]], axis=1)[..., 0].astype(np.uint16) * 20
    tifffile.imwrite("a.tif", grey, imagej=True, metadata={"axes": "TYX"})
    open_page("a.tif")
    page.keyboard.press("x")
    drag(page, (0.09, 0.08), (0.47, 0.34))
    drag(page, (0.53, 0.58), (0.91, 0.84))
    finish(page)
    page.locator("#opacity").fill("100")
    drawn = [draw_numbered(np.zeros((9, 9, 3), np.uint8), np.full((9, 9), each), Trails()) for each in (1, 2)]
    for index in (7, 0):
        go_to(page, index)
        expect(page.locator("#in-frame")).to_have_text("Objects in this frame: 2")
        places = (disc(index)[0], 20 / 96), (disc(7 - index)[0], 68 / 96)
        for place, overlay in zip(places, drawn, strict=True):
            colour, tint = np.array(shown(page, place, "objects")[:3]), overlay[4, 4]
            np.testing.assert_allclose(colour / colour.max(), tint / tint.max(), atol=0.03)
    assert tifffile.imread(OUT / "objects.tif").shape == grey.shape


def test_no_mask_outlives_the_marks_and_a_reload_goes_on(page, open_page):
    open_page(save_video(Path("a.mp4"), FRAMES))
    mark(page, 3)
    page.reload()
    finish(page)
    assert np.argmax(shown(page, disc(3))[:3]) == RED
    page.keyboard.press("e")
    page.locator("#size").fill("81")
    held = []
    intercept(page, "**/tracked?*", lambda route: held.append(route))
    drag(page, disc(3))
    expect(page.locator("#advice")).to_contain_text("On any frame")
    assert page.text_content("#status") == "Tracking…"  # for as long as the old mask shows
    page.route("**/tracked?*", lambda route: route.continue_())
    for route in held:
        route.continue_()
    expect(page.locator("#status")).to_have_text("")
    assert not shown(page, disc(3))[3]


def test_dabs_on_an_earlier_frame_only_correct_it(page, open_page, run):
    open_page(save_video(Path("a.mp4"), FRAMES))
    mark(page, 6)
    go_to(page, 1)
    page.locator("#size").fill("5")
    drag(page, (0.5, 0.9))
    page.keyboard.press("1")
    drag(page, (0.05, 0.95))
    finish(page)
    masks = masks_in(OUT)
    assert masks[1, 45, 3] == 1
    assert np.mean(masks[TRUTH == 1] == 1) > 0.9
    run("track", "a.mp4", "--scribbles", "strokes", "-o", "out")
    np.testing.assert_equal(masks_in("out"), masks)


@pytest.mark.parametrize(("name", "flags"), [("a.ome.tif", ("--series", 2)), ("b.tif", ("--axes", "TYX"))])
def test_one_stage_position_or_frames_saved_as_slices(page, open_page, run, name, flags):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for position in (FRAMES[:5, ::-1], FRAMES):
            file.write(position[..., 0], metadata={"axes": "TYX"})
    tifffile.imwrite("b.tif", FRAMES[..., 0], imagej=True, metadata={"axes": "ZYX"})
    open_page(name, *flags)
    mark(page, 6)
    assert np.mean(masks_in(OUT) == TRUTH) > 0.96
    assert "(8 of them earlier)" in run("track", name, *flags, "--scribbles", "strokes", "-o", OUT).err


def test_what_a_clip_cannot_take_is_refused(run):
    save_video(Path("a.mp4"), FRAMES)
    tifffile.imwrite("b.tif", np.zeros((5, 6, 20, 20), np.uint8), imagej=True, metadata={"axes": "TZYX"})
    Path("c.mp4").write_text("no video")
    assert run("paint", "a.mp4", "--scribbles", "a.png").refused("a folder of their own")
    assert run("paint", "a.mp4", "--masks", ".").refused("segprop track")
    assert run("paint", "b.tif", "--series", 1).refused("--series needs --scribbles")
    assert run("paint", ".", "--axes", "TYX").refused("for one file")
    assert run("paint", "b.tif").refused("3-D stacks")
    assert run("paint", "c.mp4").refused("cannot be read as video")


@pytest.mark.parametrize("boxed", [False, True])
def test_the_frame_that_a_run_begins_with_changes_no_file(tmp_path, boxed):
    frames, strokes = (np.concatenate([each, each[::-1], each]) for each in (FRAMES, STROKES))
    for index in (3, 20):
        save(tmp_path / f"strokes/{index}.png", strokes[index])
    path, files, order = save_video(tmp_path / "a.mp4", frames), [], []
    for first in (0, 20):
        out = tmp_path / f"from-{first}"
        with closing(open_clip(path)) as clip:
            marks = ClipMarks(
                clip, tmp_path / "strokes", {3: as_shapes([(18, 8, 42, 32)], [])} if boxed else {}
            )
            told = {"first": first, "on_frame": lambda index, _: order.append(index)}
            Track(clip, marks, out, Options(), exports=("track.csv",), **told).run(Runner())
        written = (each for each in out.rglob("*") if each.suffix in (".png", ".csv"))
        files.append({each.relative_to(out): each.read_bytes() for each in written})
    assert files[0] == files[1]
    assert (Path("objects.csv") in files[0], order[24], sorted(order[24:])) == (boxed, 20, order[:24])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"x264-params": "keyint=7:bframes=3:b-adapt=0"}),
        ("a.mkv", "libx264", {"x264-params": "keyint=7:bframes=3:b-adapt=0:open-gop=1"}),
        ("a.mov", "libx264", {"x264-params": "keyint=7:intra-refresh=1"}),
        ("a.mp4", "libx265", {"x265-params": "keyint=7:log-level=0"}),
        ("a.webm", "libvpx-vp9", {"g": "7"}),
    ],
)
@pytest.mark.parametrize("trimmed", [0, 3])
def test_frames_in_any_order_are_those_that_play(tmp_path, monkeypatch, name, codec, options, trimmed):
    """An editor that trims without coding again leaves frames before the start, which are not shown."""
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, 25, options, width=64, height=48)
        for index, pixels in enumerate(np.concatenate([FRAMES] * 5)):
            frame = av.VideoFrame.from_ndarray(np.roll(pixels, index, 0))
            frame.pts = index - trimmed
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    with av.open(tmp_path / name) as file:
        played = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    decoded, decode = [], video._decode
    monkeypatch.setattr(video, "_decode", lambda *own: (decoded.append(1) or each for each in decode(*own)))
    with closing(open_clip(tmp_path / name)) as clip:
        assert (len(clip), len(decoded) < 8) == (len(played), True)
        for index in [*np.random.default_rng(0).permutation(len(clip)), *range(len(clip))]:
            np.testing.assert_equal(clip[index], played[index])
