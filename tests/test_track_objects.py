import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import load, save

from segprop.core.objects import Object, Objects, Track
from segprop.io.exports.ctc import encode_ctc
from segprop.segmentation.linking.found import Found
from segprop.segmentation.tracking.learnt import LearntTracker
from segprop.workflows.runner import folder as folders
from segprop.workflows.video.linked import LinkedSummaries

FRAMES, GAP, BIRTH, RADIUS = 11, 4, 5, 7
MARKS = "--scribbles", "strokes", "-o", "out"
TRACK = "track", "frames", *MARKS, "--objects", 1


def centres(frame):
    """By true number. The second is missing from one frame, and the third divides into the last two."""
    places = {1: (14 + frame, 14), 2: (80 - frame, 14), 3: (48, 46)}
    if frame == GAP:
        del places[2]
    if frame >= BIRTH:
        apart = 9 + frame - BIRTH
        del places[3]
        places |= {4: (48 - apart, 46), 5: (48 + apart, 46)}
    return places


def lapse():
    y, x = np.mgrid[:64, :96]
    truth = np.zeros((FRAMES, 64, 96), np.uint16)
    for frame, numbers in enumerate(truth):
        for number, (own_x, own_y) in centres(frame).items():
            numbers[np.hypot(x - own_x, y - own_y) < RADIUS + 2 * (number == 3)] = number
    noise = np.random.default_rng(0).normal(0, 2, truth.shape)
    strokes = np.zeros(truth.shape[1:], np.uint8)
    strokes[12:17, 11:18], strokes[29:32, 4:92], strokes[59:61, 4:92] = 1, 2, 2
    return (np.where(truth, 170 + 5 * truth, 30) + noise).astype(np.uint8), strokes, truth


PIXELS, STROKES, TRUTH = lapse()


@pytest.fixture(autouse=True)
def folder(tmp_path):
    for index, frame in enumerate(PIXELS):
        save(tmp_path / f"frames/{index}.png", frame)
    save(tmp_path / "strokes/0.png", STROKES)


def rows(path="out/objects.csv"):
    with Path(path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def numbers():
    return np.stack([load(f"out/objects/{index}.png") for index in range(FRAMES)])


def files():
    shown = (path for path in Path("out").rglob("*") if path.is_file() and ".receipts" not in path.parts)
    return {path.as_posix(): path.read_bytes() for path in shown}


def test_the_pictures_and_the_tables_tell_the_true_tracks(run):
    assert run(*TRACK, "--table", "--overlays").status == 0
    found, table = numbers(), rows()
    ours = {number: np.bincount(found[number == TRUTH]).argmax() for number in range(6)}
    assert len(set(ours.values())) == 6
    assert np.mean(np.array(list(ours.values()))[TRUTH] == found) > 0.99
    assert [(int(row["frame"]), int(row["object"])) for row in table] == [
        (frame, number) for frame in range(FRAMES) for number in sorted(map(ours.get, centres(frame)))
    ]
    for row in table:
        inside = found[frame := int(row["frame"])] == int(row["object"])
        assert float(row["mean_1"]) == pytest.approx(PIXELS[frame][inside].mean())
        assert row["parent"] == (str(ours[3]) if int(row["object"]) in (ours[4], ours[5]) else "")
    for row in rows("out/track.csv"):
        inside = load(f"out/masks/{row['id']}.png") == int(row["class"])
        assert float(row["mean_1"]) == pytest.approx(PIXELS[int(row["frame"])][inside].mean())
    first, last = (load(f"out/overlays/{frame}.png").astype(int) for frame in (0, 10))
    assert np.abs(first[17, 14] - last[17, 24]).max() < 10 < np.abs(first[17, 14] - first[17, 80]).max()
    assert Path("out/check.html").is_file()


def test_coco_has_each_object_under_its_track(run):
    from pycocotools.coco import COCO

    assert run(*TRACK, "--coco").status == 0
    coco, found = COCO("out/coco.json"), numbers()
    assert list(coco.cats) == [1] and len(coco.anns) == len(rows())
    for each in coco.anns.values():
        own = found[each["image_id"] - 1] == each["attributes"]["track_id"]
        assert np.array_equal(coco.annToMask(each), own)


def test_motmetrics_finds_no_fault(run):
    mm = pytest.importorskip("motmetrics")
    assert run(*TRACK, "--mot").status == 0
    boxes, tally = mm.io.loadtxt("out/mot.txt", min_confidence=1), mm.MOTAccumulator(auto_id=True)
    for frame in range(FRAMES):
        own, true = boxes.loc[frame + 1], centres(frame)
        middles = np.c_[own.X + (own.Width - 1) / 2, own.Y + (own.Height - 1) / 2]
        apart = np.linalg.norm(np.array(list(true.values()))[:, None] - middles, axis=-1)
        tally.update(list(true), own.index, np.where(apart < 0.6, apart, np.nan))
    assert mm.metrics.create().compute(tally, ["mota"]).mota[0] == 1


def test_traccuracy_finds_no_fault(run):
    pytest.importorskip("traccuracy")
    from traccuracy import loaders, matchers, metrics

    assert run(*TRACK, "--ctc").status == 0
    Path("true").mkdir()
    for frame, own in enumerate(TRUTH):
        tifffile.imwrite(f"true/man_track{frame:03}.tif", np.where((own == 2) & (frame > GAP), 6, own))
    Path("true/man_track.txt").write_text("1 0 10 0\n2 0 3 0\n3 0 4 0\n4 5 10 3\n5 5 10 3\n6 5 10 2\n")
    true, ours = (loaders.load_ctc_data(each, run_checks=True) for each in ("true", "out/ctc"))
    scores = metrics.CTCMetrics().compute(matchers.CTCMatcher().compute_mapping(true, ours)).results
    assert scores["TRA"] == scores["DET"] == 1


def test_the_challenges_tracks_have_no_gaps():
    def frame(*places):
        spots = (Object(1, np.s_[:1, x : x + 1], np.ones((1, 1), bool), number=own) for own, x in places)
        return Objects((2, 4), tuple(spots))

    # The mother is away for a frame, and later one daughter hides the other.
    frames = [frame((1, 0)), frame(), frame((1, 0)), frame((2, 0), (3, 1)), frame((2, 1), (3, 1))]
    tracks = {1: Track(1, 0, 2), 2: Track(1, 3, 4, 1), 3: Track(1, 3, 4, 1)}
    assert dict(encode_ctc(frames, 5, tracks))["res_track.txt"] == b"1 0 0 0\n2 3 3 4\n3 3 4 4\n4 2 2 1\n"


def test_a_series_of_stacks_with_two_channels(run):
    slices = np.stack([PIXELS[:3]] * 4, axis=1)
    facts = {"axes": "TZCYX", "finterval": 30}
    tifffile.imwrite("a.tif", np.stack([slices, slices // 2], axis=2), imagej=True, metadata=facts)
    Path("strokes/0.png").unlink()
    tifffile.imwrite("strokes/0.tif", np.stack([STROKES] * 4), imagej=True, metadata={"axes": "ZYX"})
    words = "track", "a.tif", *MARKS, "--objects", 1
    assert run(*words, "--mot").refused("--mot", "stacks")
    assert run(*words, "--ctc", "--overlays").status == 0
    found, table = tifffile.imread("out/objects.tif"), rows()
    assert np.mean((found > 0) == (TRUTH[:3, None] > 0)) > 0.99
    for path in ("objects/00002.tif", "ctc/mask002.tif"):
        assert np.array_equal(tifffile.imread(f"out/{path}"), found[2])
    assert [float(row["time"]) for row in table] == [0] * 3 + [30] * 3 + [60] * 3
    assert all(float(row["mean_2"]) == pytest.approx(float(row["mean_1"]) / 2, abs=1) for row in table)


def test_the_marked_things_are_followed_if_that_is_asked(run, monkeypatch):
    monkeypatch.setattr(LearntTracker, "follow", None)
    assert run(*TRACK, "--find", "marked").status == 0
    assert len({own[14, 14 + frame] for frame, own in enumerate(numbers())} - {0}) == 1


def test_boxes_are_objects_with_no_flag(run):
    assert run("track", "frames", "--box", "0:7,7,22,22", "--box", "0:41,39,57,55", "-o", "out").status == 0
    assert [own[14, 14 + frame] for frame, own in enumerate(numbers())] == [1] * FRAMES
    assert [own[46, 48] for own in numbers()[:BIRTH]] == [2] * BIRTH


def test_a_numbered_mask_keeps_its_numbers(run):
    save(Path("numbered/0.png"), TRUTH[0].astype(np.uint8) * 10)
    assert run("track", "frames", "--masks", "numbered", "--mask-holds", "objects", "-o", "out").status == 0
    assert np.mean(numbers()[:GAP] == TRUTH[:GAP] * 10) > 0.99


def test_a_box_teaches_what_all_objects_are_like(run):
    assert run("track", "frames", "--box", "0:7,7,22,22", "--find", "all", "-o", "out").status == 0
    found = numbers()[-1]
    assert len({found[y, x] for x, y in centres(FRAMES - 1).values()} - {0}) == 4


def test_a_second_run_parts_nothing_and_keeps_the_exports(run, monkeypatch):
    assert run(*TRACK, "--mot", "--ctc", "--overlays").status == 0
    before = files()
    monkeypatch.setattr(Found, "of", None)
    assert run(*TRACK).status == 0 and files() == before


def test_a_changed_picture_is_set_aside_and_nothing_is_stale(run):
    assert run(*TRACK, "--mot", "--ctc").status == 0
    save(Path("out/objects/3.png"), STROKES)
    Path("frames/10.png").unlink()
    assert run(*TRACK, "--min-size", 200).status == 0
    assert np.array_equal(load(next(Path("out/set-aside").glob("*/objects/3.png"))), STROKES)
    shutil.rmtree("out/set-aside")
    again = files()
    shutil.rmtree("out")
    assert run(*TRACK, "--min-size", 200, "--mot", "--ctc").status == 0
    assert files() == again and len({row["object"] for row in rows()}) == 1

    assert run("track", "frames", *MARKS, "--find", "all").status == 0
    assert {name.split("/")[1] for name in files()} == {"masks", "set-aside"}


def test_a_stopped_run_leaves_no_earlier_numbers(run, monkeypatch):
    def stop(_):
        yield TRUTH[0]
        raise KeyboardInterrupt

    assert run(*TRACK, "--mot").status == 0
    with monkeypatch.context() as patch:
        patch.setattr(LinkedSummaries, "_numbers", stop)
        assert run(*TRACK, "--min-size", 200).status != 0
    assert [name for name in files() if "masks" not in name] == ["out/objects/0.png"]
    assert run(*TRACK, "--min-size", 200).status == 0
    assert len(Path("out/mot.txt").read_text().splitlines()) == len(rows()) == BIRTH
    assert not Path("out/set-aside").exists()


def test_the_record_is_not_written_for_each_frame(run, monkeypatch):
    assert run(*TRACK, "--ctc").status == 0
    records, write = [], folders.write_files
    monkeypatch.setattr(folders, "write_files", lambda own: records.append(write(own)))
    assert run(*TRACK, "--min-size", 200).status == 0
    assert 0 < len(records) < FRAMES


def test_no_object_in_any_frame(run):
    assert run(*TRACK, "--min-size", 9999, "--mot", "--ctc", "--coco", "--overlays").status == 0
    assert not (rows() or numbers().any() or json.loads(Path("out/coco.json").read_text())["annotations"])


def test_refusals(run):
    assert run("track", "frames", *MARKS, "--ctc").refused("--ctc", "--objects ID")
    assert run("track", "frames", *MARKS, "--objects", 7).refused("id 7")
    assert run("track", "frames", *MARKS, "--min-size", 7).refused("--objects")
    save(Path("strokes/0.png"), np.array([128, 1, 0], np.uint8)[STROKES])
    assert run(*TRACK, "--unmarked", 128).refused("id 0", "--find marked")
    assert not Path("out").exists()


def test_a_batch_lists_its_pictures_in_natural_order(run):
    for name in set(range(FRAMES)) - {0, 2, 10}:
        Path(f"frames/{name}.png").unlink()
    for name in (2, 10):
        save(Path(f"strokes/{name}.png"), (TRUTH[name] == 1).astype(np.uint8) + STROKES // 2 * 2)
    assert run("batch", "frames", *MARKS, "--objects", 1, "--jobs", 1).status == 0
    assert [row["id"] for row in rows("out/results.csv")] == ["0", "2", "10"]
    assert list(dict.fromkeys(row["picture"] for row in rows())) == ["0", "2", "10"]
