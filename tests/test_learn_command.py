"""`segprop learn`, `--model` and `--find`, as a user runs them."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import load, save, volume

import segprop
from segprop.io.classes import Legend, Style

LEARN = ("learn", "images", "--scribbles", "strokes", "-o", "model")
BATCH = ("batch", "images", "--model", "model", "-o", "out", "--jobs", 1)
SEGMENT = ("segment", "images/c.png", "--model", "model")
DOT, GROUND = 3, 7  # not 1 and 2, so that an id cannot pass for a class's number
TEAL, SAND = (0, 160, 150), (200, 180, 120)


def dots(seed):
    """Bright dots on a dark ground: the picture, strokes on three dots and the ground, and the truth."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((120, 144))
    centres = np.mgrid[12:120:24, 12:144:24].reshape(2, -1).T + rng.integers(-3, 4, (30, 2))
    distances = np.hypot(y[..., None] - centres[:, 0], x[..., None] - centres[:, 1])
    truth = np.where(distances.min(axis=-1) < 6, DOT, GROUND).astype(np.uint8)
    strokes = np.where(distances[..., :3].min(axis=-1) < 3, DOT, 0).astype(np.uint8)
    strokes[[24, 48], 5:70] = GROUND
    return (np.where(truth == DOT, 170, 40) + rng.normal(0, 5, y.shape)).astype(np.uint8), strokes, truth


def name_classes(stem, dot="dot"):
    legend = Legend({DOT: Style(dot, TEAL), GROUND: Style("ground", SAND)})
    Path(f"strokes/{stem}.classes.json").write_bytes(legend.encode())


def agreement(path, seed):
    return np.mean(load(path) == dots(seed)[2])


def rows(path="out/results.csv"):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.fixture
def folder(run):
    """Three pictures, of which the first has strokes and a class file."""
    for seed, name in enumerate("abc"):
        save(Path(f"images/{name}.png"), dots(seed)[0])
    save(Path("strokes/a.png"), dots(0)[1])
    name_classes("a")


@pytest.fixture
def learnt(run, folder):
    ran = run(*LEARN)
    assert ran.status == 0, ran
    return ran


def test_learning_reports_each_class_and_keeps_its_style(learnt):
    model = segprop.load_model("model")
    assert (model.names, model.colours) == ({DOT: "dot", GROUND: "ground"}, {DOT: TEAL, GROUND: SAND})
    assert "1 of 3 pictures" in learnt.err and "--find all" in learnt.err
    assert learnt.out.splitlines()[1].split() == ["3", "dot", "unknown"] and "cannot tell" in learnt.out


def test_each_picture_may_mark_one_class_or_none(run, folder):
    for seed, (name, class_id) in enumerate(zip("abc", (DOT, GROUND, 0), strict=True)):
        save(Path(f"strokes/{name}.png"), np.where(dots(seed)[1] == class_id, np.uint8(class_id), 0))
    save(Path("strokes/stray.png"), dots(0)[1])
    ran = run(*LEARN, "--find", "all")
    assert "3 of 3 pictures" in ran.err and "stray.png was left out" in ran.err
    assert run(*BATCH).status == 0 and agreement("out/masks/c.png", 2) > 0.96


def test_learning_refuses_what_would_mislead(run, folder):
    assert run(*LEARN, "--unmarked", GROUND).refused("a.png", "id 0")
    save(Path("strokes/b.png"), dots(1)[1])
    name_classes("b", dot="speck")
    assert run(*LEARN).refused("a.classes.json", "'dot'", "b.classes.json", "'speck'")
    Path("none").mkdir()
    assert run("learn", "images", "--scribbles", "none", "-o", "model").refused("none", "stroke one")
    assert not Path("model").exists()


@pytest.mark.parametrize("target", ["images/c.png", "strokes/a.png", "strokes/a.classes.json", "notes.txt"])
def test_learning_writes_over_nothing_but_a_model(run, folder, target):
    Path("notes.txt").write_text("mine")
    before = Path(target).read_bytes()
    assert run(*LEARN[:-1], target).refused(Path(target).name)
    assert Path(target).read_bytes() == before


def test_a_batch_needs_no_strokes_and_takes_the_models_style(run, learnt):
    assert run(*BATCH, "--coco", "--overlays").status == 0
    assert all(agreement(f"out/masks/{name}.png", seed) > 0.96 for seed, name in enumerate("abc"))
    with Image.open("out/masks/b.png") as mask:
        assert tuple(mask.getpalette()[3 * DOT : 3 * DOT + 3]) == TEAL
    categories = json.loads(Path("out/coco.json").read_text())["categories"]
    assert {each["id"]: each["name"] for each in categories} == {DOT: "dot", GROUND: "ground"}
    assert [row["find"] for row in rows()] == ["all"] * 3


def test_strokes_correct_a_model_or_add_a_class(run, learnt):
    picture, strokes, truth = dots(2)
    save(Path("strokes/b.png"), np.zeros_like(strokes))
    save(Path("strokes/c.png"), np.where(strokes == DOT, np.uint8(GROUND), 0))
    assert run(*BATCH, "--scribbles", "strokes").status == 0
    assert agreement("out/masks/b.png", 1) > 0.96
    assert (load("out/masks/c.png")[strokes == DOT] == GROUND).all()

    picture[100:, 100:], strokes[:] = 255, 0
    strokes[110, 105:140] = 5
    save(Path("images/c.png"), picture), save(Path("more.png"), strokes)
    ran = run(*SEGMENT, "--scribbles", "more.png", "--json")
    assert json.loads(ran.out)["classes"] == [DOT, 5, GROUND] and "id 5 is new" in ran.err
    mask = load("c_mask.png")
    assert np.mean(mask[102:, 102:] == 5) > 0.8 and np.mean(mask[:90] == truth[:90]) > 0.9


def test_strokes_that_mean_other_classes_than_the_model_are_refused(run, learnt):
    name_classes("a", dot="speck")
    assert run(*SEGMENT, "--scribbles", "strokes/a.png").refused("model", "'dot'", "'speck'")
    canvas = np.full((120, 144, 3), 255, np.uint8)
    canvas[10:14, 10:60] = TEAL
    assert run(*SEGMENT, "--scribbles", save(Path("teal.png"), canvas)).refused("teal.png", "id 3")


def test_only_a_changed_model_redoes_a_batch(run, learnt):
    run(*BATCH)
    Path("model").rename("moved")
    assert "(3 of them earlier)" in run(*BATCH, "--model", "moved").err
    name_classes("a", dot="speck")
    assert run(*LEARN[:-1], "moved").status == 0
    assert "(0 of them earlier)" in run(*BATCH, "--model", "moved").err


@pytest.mark.parametrize(
    "flag",
    [
        ("--size", 64),
        ("--find", "marked"),
        ("--features", "dinov2"),
        ("--graph", "regions"),
        ("--position", 0),
    ],
)
def test_a_flag_that_contradicts_the_model_is_refused_once(run, learnt, flag):
    assert run(*BATCH, *flag).refused(flag[0], "leave")
    assert not Path("out").exists()


def test_bad_models_and_pictures_get_one_line(run, learnt):
    assert run("segment", "images/c.png").refused("--scribbles", "--model")
    assert run("batch", "images", "-o", "out").refused("--scribbles", "--model")
    Path("cut").write_bytes(Path("model").read_bytes()[:200])
    assert run(*BATCH, "--model", "cut").refused("cut")
    assert run(*BATCH, "--model", "gone").refused("gone")
    Path("model").rename("model.npy")
    assert run(*SEGMENT, "--model", "model.npy", "-o", "model.npy").refused("also an input")
    np.save("five.npy", np.random.default_rng(0).random((40, 40, 5)))
    assert run("segment", "five.npy", "--axes", "YXC", "--model", "model.npy").refused("five.npy", "channel")


def test_a_stack_is_learnt_and_segmented(run):
    stack, strokes, truth = volume((24, 48, 48), noise=0.1)
    for name, array in (("images", stack), ("strokes", strokes)):
        Path(name).mkdir()
        tifffile.imwrite(f"{name}/a.tif", array, imagej=True, metadata={"axes": "ZYX"})
    assert run(*LEARN).status == run(*BATCH).status == 0
    assert np.mean(tifffile.imread("out/masks/a.tif") == truth) > 0.9


def test_workers_give_the_same_masks(run, learnt):
    distributed = pytest.importorskip("distributed")
    run(*BATCH), run(*BATCH, "-o", "cores", "--jobs", 2)
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        assert run(*BATCH, "-o", "far", "--scheduler", cluster.scheduler_address).status == 0
    for name in ("results.csv", "masks/a.png", "masks/c.png"):
        assert len({Path(out, name).read_bytes() for out in ("out", "cores", "far")}) == 1


@pytest.mark.parametrize(("find", "used"), [("auto", "all"), ("all", "all"), ("marked", "marked")])
def test_each_command_says_what_it_looked_for(run, find, used):
    for name, array in zip(("images", "scribbles", "truth"), dots(0), strict=True):
        save(Path(f"set/{name}/a.png"), array)
    ran = run("segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png", "--json", "--find", find)
    assert json.loads(ran.out)["find"] == used and (f"--find {used}" in ran.err) == (find == "auto")
    assert used == "marked" or agreement("a_mask.png", 0) > 0.96
    run("batch", "set/images", "--scribbles", "set/scribbles", "-o", "out", "--find", find)
    run("evaluate", "set", "-o", "scored", "--find", find)
    assert rows()[0]["find"] == rows("scored/results.csv")[0]["find"] == used


def test_masks_teach_and_give_a_score(run, folder):
    for seed, name in enumerate("ab"):
        save(Path(f"masks/{name}.png"), np.uint8(255) * (dots(seed)[2] == DOT))
    ran = run("learn", "images", "--masks", "masks", "-o", "model")
    assert float(ran.out.splitlines()[1].split()[-1]) > 0.9 and "cannot tell" not in ran.out
    assert run(*SEGMENT).status == 0 and np.mean((load("c_mask.png") == 1) == (dots(2)[2] == DOT)) > 0.99
    assert run("learn", "images", "-o", "model").refused("--scribbles", "--masks")


def test_a_later_folder_of_strokes_adds_to_an_earlier_one_and_overrules_it(run, folder):
    strokes = dots(0)[1]
    save(Path("strokes/a.png"), np.where(strokes > 0, np.uint8(GROUND), 0))
    save(Path("later/a.png"), np.where(strokes == DOT, strokes, 0))
    assert run(*LEARN, "--scribbles", "later").status == run(*SEGMENT).status == 0
    assert agreement("c_mask.png", 2) > 0.96


def test_learning_names_the_channels_that_it_leans_on_and_may_be_kept_to_some(run):
    noise = np.random.default_rng(0).integers(0, 30, (2, 120, 144), np.uint8)
    save(Path("images/c.png"), np.dstack([noise[0], dots(2)[0], noise[1]]))
    save(Path("strokes/c.png"), dots(2)[1])
    assert "leans on channel 2:" in run(*LEARN).err
    assert run(*LEARN, "--channels", 4).refused("c.png", "3 channel")
    assert run(*LEARN, "--channels", 2).status == 0 and segprop.load_model("model").channels == (2,)
    save(Path("images/c.png"), np.dstack([dots(0)[0], dots(2)[0], dots(1)[0]]))
    tifffile.imwrite("c.tif", load("images/c.png"), photometric="rgb")
    assert (
        run(*SEGMENT).status
        == run("segment", "c.tif", "--model", "model", "--jobs", 1, "-o", "m.tif").status
        == 0
    )
    assert agreement("c_mask.png", 2) > 0.96 and np.mean(tifffile.imread("m.tif") == dots(2)[2]) > 0.96


def test_a_foreign_picture_fails_alone(run, learnt):
    save(Path("images/b.png"), 255 - dots(1)[0])
    ran = run(*BATCH)
    assert ran.status and "--allow-foreign" in ran.err
    assert sorted(path.name for path in Path("out/masks").iterdir()) == ["a.png", "c.png"]
    assert run(*BATCH, "--allow-foreign").status == 0


@pytest.fixture
def lapse(run):
    """Three frames, with strokes and a mask of the second alone."""
    frames = np.array([dots(seed)[0] for seed in range(3)])
    tifffile.imwrite("lapse.tif", frames, imagej=True, metadata={"axes": "TYX"})
    tifffile.imwrite("unnamed.tif", frames, photometric="minisblack")
    for folder, picture in zip(("marked", "whole"), dots(1)[1:], strict=True):
        Path(folder).mkdir()
        Image.fromarray(picture).save(f"{folder}/00001.png")
    return frames


@pytest.mark.parametrize(
    ("clip", "kind", "marks"),
    [
        ("lapse.tif", "scribbles", "marked"),
        ("lapse.tif", "scribbles", "marked/00001.png"),
        ("unnamed.tif", "masks", "whole"),
    ],
)
def test_a_clip_teaches_what_its_marked_frame_does(lapse, run, clip, kind, marks):
    picture, _, truth = dots(9)
    own = dots(1)[1 if kind == "scribbles" else 2]
    expected = segprop.learn([lapse[1]], **{kind: [own]}).segment(picture).labels
    assert np.mean(expected == truth) > 0.97
    assert run("learn", clip, f"--{kind}", marks, "-o", "model").status == 0
    for model in segprop.load_model("model"), segprop.learn(clip, **{kind: marks}):
        assert np.array_equal(model.segment(picture).labels, expected)


def test_a_video_teaches(lapse):
    av = pytest.importorskip("av")
    with av.open("lapse.mkv", "w") as video:
        stream = video.add_stream("ffv1", 5, width=144, height=120, pix_fmt="gray")
        for frame in (*(av.VideoFrame.from_ndarray(each, "gray") for each in lapse), None):
            video.mux(stream.encode(frame))
    last = list(segprop.track("lapse.mkv", model=segprop.learn("lapse.mkv", "marked")))[-1]
    assert np.mean(last.labels == dots(2)[2]) > 0.97


def test_a_clip_is_sent_only_to_commands_that_take_it(lapse, run):
    assert run("segment", "lapse.tif", "--scribbles", "marked/00001.png").refused("track or segprop learn")
    assert run("learn", "lapse.tif", *("--scribbles", "marked") * 2, "-o", "model").refused(
        "--scribbles once"
    )
