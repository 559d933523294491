import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from clips import moving_disc, save_video
from scenes import load, save
from test_track_again import watch_scoring

from segprop.io.classes import FOLDER_LEGEND, Legend, Style
from segprop.io.frames.opening import open_clip
from segprop.segmentation.tracking import trails
from segprop.workflows.video.job import Track

FRAMES, STROKES, TRUTH = moving_disc()
NAMES = [f"f{number}" for number in range(7, 13)]
REST = "--scribbles", "strokes", "-o", "out"


@pytest.fixture
def folder(tmp_path):
    for name, frame in zip(NAMES, FRAMES, strict=True):
        save(tmp_path / "frames" / f"{name}.png", frame)
    save(tmp_path / "strokes/f7.png", STROKES[0])


@pytest.fixture
def scored(monkeypatch):
    return watch_scoring(monkeypatch)


def masks(out="out"):
    return np.stack(
        [load(path) for path in sorted(Path(out, "masks").iterdir(), key=lambda p: (len(p.name), p))]
    )


def rows():
    with Path("out/track.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labelme(name, *shapes):
    listed = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    Path("strokes").mkdir(exist_ok=True)
    Path(f"strokes/{name}.json").write_text(json.dumps({"imagePath": f"{name}.png", "shapes": listed}))


def test_a_folder_with_every_output(run, folder):
    from pycocotools.coco import COCO

    pytest.importorskip("av")
    ran = run("track", "frames", *REST, "--video", "--overlays", "--cutouts", "--coco", "--table")
    assert ran.status == 0 and "cut out id 1" in ran.err, ran
    assert np.mean(masks() == TRUTH) > 0.99
    assert np.mean((load("out/cutouts/f12.png")[..., 3] > 127) == (TRUTH[-1] == 1)) > 0.99
    assert np.abs(open_clip(Path("out/overlay.mp4"))[5] - load("out/overlays/f12.png").astype(int)).mean() < 8
    coco = COCO("out/coco.json")
    assert coco.imgs[6]["file_name"] == "f12.png"
    assert np.array_equal(coco.annToMask(coco.imgToAnns[6][0]), masks()[-1] == 1)
    last = rows()[-2]
    assert (last["id"], last["time"], float(last["area"])) == ("f12", "", np.sum(masks()[-1] == 1))
    assert (float(last["centre_x"]), float(last["centre_y"])) == pytest.approx((38, 20), abs=1)


def test_a_video_from_a_frame_that_was_saved_and_painted_on(run):
    save_video(Path("a.mp4"), FRAMES)
    assert run("track", "a.mp4", "--save-frame", 6, "-o", "out").refused("0 to 5")
    assert run("track", "a.mp4", "--save-frame", 3, "-o", "out").status == 0
    brushes = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8)
    painted = np.where(STROKES[3, ..., None] > 0, brushes[STROKES[3]], load("out/frames/00003.png"))
    save(Path("strokes/frame_3.png"), painted)
    assert run("track", "a.mp4", *REST, "--table").status == 0
    assert np.mean(masks() == TRUTH) > 0.98
    assert [rows()[-1][key] for key in ("id", "time", "time_unit")] == ["00005", "0.2", "s"]


def test_the_masks_of_another_video_are_set_aside(run):
    save(Path("strokes/0.png"), STROKES[0])
    run("track", save_video(Path("a.mp4"), FRAMES), *REST)
    run("track", save_video(Path("b.mp4"), FRAMES[:3]), *REST)
    assert (len(masks()), len(masks("out/set-aside/1"))) == (3, 6)


@pytest.mark.parametrize("ome", [False, True])
@pytest.mark.parametrize("axes", ["TYX", "TCYX", "TZYX"])
def test_a_series_comes_back_with_its_axes_interval_and_pixel_size(run, axes, ome):
    grey, deep = FRAMES[..., 0].astype(np.uint16) * 16, axes == "TZYX"
    data = grey if axes == "TYX" else np.stack([grey] * 5, axis=1)
    if ome:
        facts = {f"PhysicalSize{axis}": 0.5 for axis in "XYZ"} | {
            "TimeIncrement": 3,
            "TimeIncrementUnit": "min",
        }
        tifffile.imwrite("a.tif", data, ome=True, metadata={"axes": axes} | facts)
    else:
        facts = {"axes": axes, "unit": "um", "spacing": 0.5, "finterval": 3, "tunit": "min"}
        tifffile.imwrite("a.tif", data, imagej=True, resolution=(2, 2), metadata=facts)
    Path("strokes").mkdir()
    tifffile.imwrite("strokes/00000.tif", np.stack([STROKES[0]] * 5) if deep else STROKES[0])
    assert run("segment", "a.tif", "--scribbles", "strokes/00000.tif").refused("a.tif", "segprop track")
    assert (ran := run("track", "a.tif", *REST, "--table")).status == 0, ran

    with tifffile.TiffFile("out/masks.ome.tif" if ome else "out/masks.tif") as tiff:
        assert tiff.series[0].axes == axes.replace("C", "")
        assert np.mean(tiff.asarray() == (TRUTH[:, None] if deep else TRUTH)) > 0.98
        if ome:
            kept = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            assert (kept["TimeIncrement"], kept["TimeIncrementUnit"], kept["PhysicalSizeX"]) == (
                3,
                "min",
                0.5,
            )
        else:
            assert [tiff.imagej_metadata[key] for key in ("finterval", "tunit", "unit")] == [3, "min", "um"]
            assert tiff.pages.first.resolution == (2, 2)
    last = rows()[-2]
    assert (float(last["time"]), last["time_unit"], last["unit"]) == (15, "min", "µm")
    assert float(last["volume" if deep else "area"]) == pytest.approx(
        305 / 4 * (2.5 if deep else 1), rel=0.15
    )
    if deep:
        assert run("track", "a.tif", *REST, "--coco").refused("--coco", "flat")


def test_unclear_axes_are_asked_for(run):
    tifffile.imwrite("a.tif", np.zeros((5, 6, 8, 8), np.uint8))
    assert run("track", "a.tif", *REST).refused("a.tif", "--axes", "TZYX")


def test_a_box_names_the_class_that_a_click_corrects(run, folder):
    shutil.rmtree("strokes")
    labelme("f8", ("ball", "rectangle", [[12, 10], [32, 30]]))
    labelme("f11", ("ball", "point", [[34, 20]]))
    assert run("track", "frames", *REST, "--table").status == 0
    assert np.mean(masks() == TRUTH) > 0.98
    assert [row["name"] for row in rows()[:2]] == ["ball", "background"]


def test_an_outline_beside_painted_strokes_adds_no_class(run, folder):
    labelme("f10", ("1", "circle", [[30, 20], [40, 20]]))
    assert run("track", "frames", *REST).status == 0
    assert np.mean(masks() == TRUTH) > 0.98


def test_a_correction_of_one_class_redoes_the_masks_and_keeps_its_id(run, folder):
    save(Path("strokes/f7.png"), np.array([0, 9, 4], np.uint8)[STROKES[0]])
    run("track", "frames", *REST)
    assert "(6 of them earlier)" in run("track", "frames", *REST).err
    save(Path("strokes/11.png"), np.pad(np.full((3, 3), 9, np.uint8), ((40, 5), (2, 59))))
    assert "(1 of them earlier)" in run("track", "frames", *REST).err
    assert masks()[4, 41, 3] == 9 and set(np.unique(masks())) == {4, 9}
    assert not Path("out/set-aside").exists()


def test_a_later_correction_goes_on_from_the_marked_frame_before_it(run, folder, scored):
    save(Path("strokes/f9.png"), STROKES[2])
    run("track", "frames", *REST)
    save(Path("strokes/f11.png"), np.pad(np.ones((3, 3), np.uint8), ((40, 5), (2, 59))))
    scored.clear()
    assert "(3 of them earlier)" in run("track", "frames", *REST).err and set(scored) == {3, 4, 5}
    run("track", "frames", *REST[:-1], "afresh")
    assert np.array_equal(masks(), masks("afresh")) and masks()[4, 41, 3] == 1

    Path("strokes/f11.png").unlink()
    for path in Path("out/.receipts/checkpoints").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    run("track", "frames", *REST)
    assert masks()[4, 41, 3] == 2 and np.mean(masks() == TRUTH) > 0.99


def test_cutouts_follow_their_flags_and_the_masks_stay(run, folder):
    run("track", "frames", *REST, "--cutouts")
    run("track", "frames", *REST, "--cutout-class", 2)
    assert load("out/cutouts/f7.png")[0, 0, 3] == 255
    assert "(6 of them earlier)" in run("track", "frames", *REST).err


def test_it_says_where_a_class_was_lost_and_came_back(run, folder):
    for name, truth, is_shown in zip(NAMES, TRUTH, (0, 1, 0, 0, 1, 0), strict=True):
        save(Path(f"given/{name}.png"), np.uint8(is_shown) * (truth == 1))
    for _ in range(2):
        ran = run("track", "frames", "--masks", "given", "--name", "1=disc", "-o", "out")
        assert [line for line in ran.err.splitlines() if "lost" in line] == [
            "id 1 (disc) is lost in frame f9, back in frame f11, lost in frame f12"
        ]


def test_it_resumes_from_where_it_was_stopped(run, folder, scored, monkeypatch):
    run("track", "frames", *REST[:-1], "whole")
    keep = Track._keep

    def stop(work, out, case, frame, key):
        if frame.index == 4:
            raise KeyboardInterrupt
        return keep(work, out, case, frame, key)

    monkeypatch.setattr(trails, "INTERVAL", 3)
    monkeypatch.setattr(Track, "_keep", stop)
    assert run("track", "frames", *REST).status == 130
    monkeypatch.setattr(Track, "_keep", keep)
    scored.clear()
    assert "(4 of them earlier)" in run("track", "frames", *REST).err
    assert scored == [4, 5] and np.array_equal(masks(), masks("whole"))


def test_only_masks_that_change_are_written_and_unused_checkpoints_go(run, folder):
    def files(name):
        return {path.name: (path.stat().st_ino, path.read_bytes()) for path in Path("out", name).iterdir()}

    run("track", "frames", *REST)
    before, checkpoints = files("masks"), files(".receipts/checkpoints")
    save(Path("strokes/f11.png"), STROKES[4])
    run("track", "frames", *REST)
    alike = [name for name, (_, contents) in files("masks").items() if contents == before[name][1]]
    assert len(alike) > 2 and all(files("masks")[name] == before[name] for name in alike)
    assert "(6 of them earlier)" in run("track", "frames", *REST).err
    Path("strokes/f11.png").unlink()
    run("track", "frames", *REST)
    assert files(".receipts/checkpoints").keys() == checkpoints.keys()


def test_an_edited_mask_is_set_aside_and_made_afresh(run, folder):
    run("track", "frames", *REST, "--table")
    before, table = masks(), rows()
    save(Path("out/masks/f9.png"), STROKES[0])
    assert "(5 of them earlier)" in run("track", "frames", *REST).err
    assert np.array_equal(masks(), before) and rows() == table
    assert np.array_equal(load("out/set-aside/1/masks/f9.png"), STROKES[0])


@pytest.mark.parametrize("fault", ["damaged", "smaller"])
def test_a_bad_frame_is_named_and_the_masks_before_it_stay(run, folder, fault):
    path = Path("frames/f11.png")
    path.write_bytes(path.read_bytes()[:200]) if fault == "damaged" else save(path, FRAMES[4, :40])
    assert run("track", "frames", *REST).refused("f11.png", "again" if fault == "damaged" else "64×40")
    assert np.mean(masks() == TRUTH[:4]) > 0.99


def test_a_video_that_is_cut_off(run):
    path = save_video(Path("a.mov"), FRAMES, "mpeg4", movflags="faststart")
    path.write_bytes(path.read_bytes()[:-10])
    save(Path("strokes/0.png"), STROKES[0])
    assert run("track", path, *REST).refused("a.mov", "frame 00005", "damaged")
    assert len(masks()) == 5
    path.write_bytes(b"not a video" * 20)
    assert run("track", path, *REST).refused("a.mov", "cannot be read")


@pytest.mark.parametrize(
    ("name", "words"), [("f13", "matches no frame"), ("frames9", "matches no frame"), ("007", "both mark")]
)
def test_strokes_that_fit_no_frame_leave_the_results_alone(run, folder, name, words):
    run("track", "frames", *REST)
    save(Path(f"strokes/{name}.png"), STROKES[0])
    assert run("track", "frames", *REST).refused(f"{name}.png", words)
    assert len(masks()) == 6


def test_a_missing_extra_is_named_before_any_work(run, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.delitem(sys.modules, "segprop.io.frames.video_writer", raising=False)
    assert run("track", "frames", *REST, "--video").refused(".[video]")
    assert not Path("out").exists()


def test_a_painted_folders_method_is_used_unless_a_flag_overrules_it(run, folder):
    classes = {1: Style("disc", (255, 0, 0)), 2: Style("ground", (0, 0, 255))}
    Path("strokes", FOLDER_LEGEND).write_bytes(Legend(classes, choices={"method": "spreading"}).encode())
    run("track", "frames", *REST)
    assert "(6 of them earlier)" in run("track", "frames", *REST, "--method", "spreading").err
    assert "(0 of them earlier)" in run("track", "frames", *REST, "--method", "eftp").err
