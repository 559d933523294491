import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scenes import dots, load, save, shapes
from slides import photographed

import segprop

BATCH = ("batch", "set/images", "--scribbles", "set/scribbles", "-o", "out")


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_masks_are_those_of_segment_whatever_the_jobs(run, dataset):
    assert run(*BATCH, "--jobs", 2).status == 0
    assert run(*BATCH, "--jobs", 1, "-o", "alone").status == 0
    run("segment", "set/images/b.png", "--scribbles", "set/scribbles/b.png")
    assert contents("out/masks") == contents("alone/masks")
    assert contents("out/masks")["b.png"] == Path("b_mask.png").read_bytes()


def test_a_name_of_255_bytes_is_done_or_fails_alone(run, dataset):
    long = "é" * 125 + "0.png"
    for folder in ("images", "scribbles"):
        shutil.copy(dataset / folder / "a.png", dataset / folder / long)
    flags = "--jobs", 1, "--objects", 2, "--coco-polygons"
    assert run(*BATCH, *flags).status == 0
    assert contents("out/masks")[long] == contents("out/masks")["a.png"]
    written = Path("out/masks", long).stat().st_mtime_ns
    assert run(*BATCH, *flags).status == 0 and Path("out/masks", long).stat().st_mtime_ns == written
    assert run(*BATCH, *flags, "--geojson").status != 0  # whose suffix leaves no room
    assert sorted(contents("out/geojson")) == ["a.geojson", "b.geojson", "c.geojson"]
    rows = csv.DictReader(Path("out/results.csv").read_text("utf-8-sig").splitlines())
    assert [row["id"] for row in rows if row["status"] == "failed"] == [long.removesuffix(".png")]


@pytest.mark.parametrize("graph", ["regions", "pixels"])
def test_every_command_builds_the_graph_that_was_asked_for(run, tmp_path, graph):
    photo, strokes, truth = shapes(48, 64, noise=70)
    for folder, array in (("images", photo), ("scribbles", strokes), ("truth", truth)):
        save(tmp_path / "set" / folder / "a.png", array)
    flags = ("--graph", graph, "--neighbours", 3, "--position", 0.1)
    run("segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png", *flags)
    run(*BATCH, "--jobs", 1, *flags)
    run("evaluate", "set", "-o", "scored", "--jobs", 1, *flags)

    def labels(**choices):
        return segprop.Segmenter(photo, graph=graph, **choices).segment(strokes).labels

    wanted = labels(neighbours=3, position=0.1)
    assert (wanted != labels(neighbours=3)).any() and (wanted != labels(position=0.1)).any()
    for path in ("a_mask.png", "out/masks/a.png", "scored/masks/eftp/a.png"):
        assert np.array_equal(load(path), wanted)
    assert run(*BATCH, "--neighbours", 0).refused("--neighbours")


def test_bad_and_unpaired_files_are_reported_and_the_rest_finish(run, dataset):
    images, scribbles = dataset / "images", dataset / "scribbles"
    (images / "Thumbs.db").write_text("stray")
    (images / "._c.png").write_text("stray")
    (images / "b.png").write_text("broken")
    for name in ("a.jpg", "=lonely().png"):
        shutil.copy(images / "a.png", images / name)
    shutil.copy(scribbles / "a.png", scribbles / "orphan.png")

    ran = run(*BATCH, "--jobs", 1)
    assert ran.status == 1 and list(contents("out/masks")) == ["c.png"]
    assert all(name in ran.err for name in ("a.jpg", "b.png", "=lonely().png", "orphan.png"))
    rows = {
        row["id"]: row["status"] for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())
    }
    assert rows == {"'=lonely()": "failed", "a": "failed", "b": "failed", "c": "done", "orphan": "failed"}


def test_only_what_changed_is_redone(run, dataset):
    def reused(*extra):
        return run(*BATCH, "--jobs", 1, *extra).err.split("(")[1][0]

    assert (reused(), reused()) == ("0", "3")
    save(dataset / "scribbles/a.png", shapes()[1] * 2)
    Path("out/masks/b.png").write_text("spoilt")
    assert reused() == "1" and load("out/masks/a.png").max() == 6 and load("out/masks/b.png").max() == 3
    assert reused("--alpha", 0.99) == "0" and reused("--alpha", 0.99, "--find", "all") == "0"


def start_long_batch(dataset):
    for number in range(21):
        for folder in ("images", "scribbles"):
            shutil.copy(dataset / folder / "a.png", dataset / folder / f"{number}.png")
    command = [sys.executable, "-m", "segprop", *BATCH, "--jobs", "2"]
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background shell job ignores it
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=hear
    )
    while len(list(Path("out/.receipts").glob("*.json"))) < 3 and process.poll() is None:
        time.sleep(0.005)
    return process


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_resumes(run, dataset, stop):
    process = start_long_batch(dataset)
    os.killpg(process.pid, getattr(signal, stop))
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode != 0
    assert all(load(path).shape == (120, 160) for path in Path("out/masks").glob("*.png"))

    ran = run(*BATCH, "--jobs", 1)
    assert ran.status == 0 and "(0 of" not in ran.err and len(contents("out/masks")) == 24


@pytest.mark.skipif(os.name != "posix", reason="kills a process")
@pytest.mark.parametrize("victim", ["parent", "worker"])
def test_no_process_outlives_a_kill(run, dataset, victim):
    psutil = pytest.importorskip("psutil")
    with start_long_batch(dataset) as process:
        children = psutil.Process(process.pid).children()
        workers = [child for child in children if "LokyProcess" in " ".join(child.cmdline())]
        assert len(workers) == 2
        (process if victim == "parent" else workers[0]).kill()
        process.wait(30)
        written = contents("out/masks")
        errors = process.communicate(timeout=30)[1]  # it ends when the last process lets go of the pipe
    assert contents("out/masks") == written and len(written) < 24 and "Traceback" not in errors
    assert victim == "parent" or (process.returncode == 1 and "a worker died" in errors)


def test_inputs_are_never_overwritten(run, dataset):
    (dataset / "scribbles").rename(dataset / "masks")
    assert run("batch", "set/images", "--scribbles", "set/masks", "-o", "set").refused("also an input")
    assert np.array_equal(load(dataset / "masks/a.png"), shapes()[1])


def test_the_table_has_each_pictures_doubt_and_the_least_sure_are_named(run, dataset):
    named = run(*BATCH, "--jobs", 1).err.split("least sure of ")[1].split(";")[0].split(", ")
    rows = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    doubts = {row["id"]: float(row["doubt"]) for row in rows}
    own = segprop.segment("set/images/c.png", "set/scribbles/c.png").doubt
    assert doubts["c"] == pytest.approx(own, rel=1e-4)
    assert named == sorted(filter(doubts.get, doubts), key=doubts.get)[::-1] and named[0] == "c"


def test_another_tools_masks_come_out_as_they_were_and_marks_correct_them(run, dataset):
    truth, fix = shapes()[2], np.zeros((120, 160), np.uint8)
    bitten = np.where((truth == 2) & (np.arange(160) < 45), 1, truth).astype(np.uint8)
    fix[truth != bitten] = 2 * (np.indices(fix.shape)[0] == 47)[truth != bitten]
    save(Path("theirs/a_mask.png"), truth), save(Path("theirs/b.tif"), bitten), save(Path("fixes/b.png"), fix)
    ran = run("batch", "set/images", "--masks", "theirs", "--scribbles", "fixes", "-o", "out", "--jobs", 1)
    assert ran.status == 1 and "c.png: no mask" in ran.err
    assert np.array_equal(load("out/masks/a.png"), truth) and (load("out/masks/b.png")[fix > 0] == 2).all()


def test_a_picture_that_the_model_refuses_fails_alone(run):
    strokes, truth = dots(60, (200, 200), seed=1)
    segprop.learn([field := photographed(truth)], [strokes], find="all").save("model")
    save(Path("mixed/b.png"), field), save(Path("mixed/holiday.png"), shapes()[0])
    ran = run("batch", "mixed", "--model", "model", "-o", "out", "--jobs", 1)
    assert ran.status == 1 and "holiday.png" in ran.err and list(contents("out/masks")) == ["b.png"]
