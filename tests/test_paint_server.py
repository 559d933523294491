import io
import json
import shutil
import socket
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import load, save, shapes

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.guard import MAX_REQUEST_BYTES
from segprop.apps.paint.runs import list_runs
from segprop.apps.paint.server import listen, make_app
from segprop.apps.paint.state import ServerState
from segprop.io.classes import read_legend

SAMPLES = Path(__file__).parent / "samples"
PHOTO = f"/token/photos/{Entry(Path('a.png'), None).key}"
STROKES = f"{PHOTO}/work"
EDIT = {"runs": [0, 5, 1], "shape": [120, 160]}
# Version 1 of the format, as users have it on disk.
LEGEND = '{"version": 1, "done": true, "classes": [{"id": 2, "name": "Disc ☉", "colour": "#102030"}]}'


@pytest.fixture
def client(dataset, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(dataset / ".state"))
    folders = dataset / "images", dataset / "scribbles"
    return make_app(PhotoFolder(*folders), "token", ServerState(*folders)).test_client()


def states(client):
    """By name, in the page's order."""
    while "unread" in (folder := client.get("/token/folder").json)["states"].values():
        time.sleep(0.02)
    return {name: folder["states"].get(key, "empty") for key, name in folder["photos"]}


def work_of(client, name):
    return client.get(f"/token/photos/{Entry(Path(name), None).key}/work")


def write_version_1(folder, stem, *names):
    classes = [
        {"id": key, "name": name, "colour": f"#{key}0{key}0{key}0"} for key, name in enumerate(names, 1)
    ]
    (folder / f"{stem}.classes.json").write_text(json.dumps({"version": 1, "done": True, "classes": classes}))


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/", {}),
        ("/static/main.js", {}),
        ("/wrong/photos/0/strokes", {}),
        ("/é/folder", {}),
        (STROKES, {"Host": "example.com"}),
        (STROKES, {"Host": "localhost.example.com:80"}),
        (STROKES, {"Origin": "http://example.com"}),
        (STROKES, {"Origin": "http://localhost:1"}),
        (STROKES, {"Origin": "null"}),
    ],
)
def test_strangers_can_neither_read_nor_change(client, dataset, path, headers):
    assert client.get(path, headers=headers).status_code == 403
    assert client.post(path, headers=headers, json=EDIT).status_code == 403
    assert np.array_equal(load(dataset / "scribbles/a.png"), shapes()[1])


@pytest.mark.parametrize("path", ["photos/3/picture", "photos/a.png/picture", "static/../server.py"])
def test_nothing_else_is_served(client, path):
    assert client.get(f"/token/{path}").status_code in (400, 404)


@pytest.mark.parametrize(
    "edit",
    [
        [],
        EDIT | {"runs": [0, 5]},
        EDIT | {"runs": [-1, 5, 1]},
        EDIT | {"runs": [19_199, 2, 1]},
        EDIT | {"runs": [0, 5, 99]},
        EDIT | {"shape": [160, 120]},
        EDIT | {"add": {"boxes": [[0, 0, 161, 5, 1]]}},
        EDIT | {"add": {"clicks": [[1, 1, 99]]}},
        EDIT | {"add": []},
        EDIT | {"accept": [0, 19_201, 1]},
    ],
)
def test_a_malformed_edit_changes_nothing(client, dataset, edit):
    assert client.post(STROKES, json=edit).status_code == 400
    assert np.array_equal(load(dataset / "scribbles/a.png"), shapes()[1])


def test_requests_are_limited_in_size_and_cannot_name_a_model(client):
    assert client.post(STROKES, json=" " * MAX_REQUEST_BYTES).status_code == 413
    assert (
        "not offered" in client.post("/token/choices", json={"name": "features", "value": "some/model"}).text
    )


def test_strokes_from_another_program_are_kept_as_they_came(client, dataset):
    inks = np.uint8([[0, 0, 0, 0], [255, 0, 0, 255], [0, 0, 255, 255], [0, 255, 0, 255]])
    original = save(dataset / "scribbles/a.png", inks[shapes()[1]]).read_bytes()
    for _ in range(2):
        assert client.post(STROKES, json=EDIT).json["state"] == "painted"
    assert [path.read_bytes() for path in (dataset / "scribbles/originals").iterdir()] == [original]
    assert np.array_equal(load(dataset / "scribbles/a.png")[1:], shapes()[1][1:])


def test_an_editors_strokes_keep_their_meaning_while_their_photo_is_away(client, dataset):
    inks = np.uint8([[255, 255, 255], [255, 0, 0], [0, 0, 255], [0, 255, 0]])
    save(dataset / "scribbles/a.png", inks[shapes()[1]])
    (dataset / "images/a.png").rename(dataset / "a.png")
    for class_id, colour in ((1, "#0000ff"), (2, "#ff0000")):
        assert client.post("/token/classes", json={"id": class_id, "colour": colour}).status_code == 200
    (dataset / "a.png").rename(dataset / "images/a.png")
    assert client.get(STROKES).json["runs"] == list_runs(shapes()[1])


def test_a_version_1_class_file_opens_and_others_are_refused(client, dataset, run):
    legend = dataset / "scribbles/a.classes.json"
    legend.write_text(LEGEND, encoding="utf-8-sig")
    command = "segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png", "--coco", "a.json"
    assert run(*command).status == 0
    assert {"id": 2, "name": "Disc ☉"} in json.loads(Path("a.json").read_text())["categories"]
    for text, cause in (('{"version": 5}', "upgrade"), (LEGEND[:30], "mend"), ("[]", "mend")):
        legend.write_text(text)
        assert run(*command).refused("a.classes.json", cause)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_each_stored_version_opens_whole(client, dataset, run, version):
    strokes = dataset / "scribbles"
    shutil.rmtree(strokes)
    shutil.copytree(sample := SAMPLES / f"paint-{version}", strokes)
    classes = client.get("/token/folder").json["classes"]
    assert [each["name"] for each in classes] == ["Ground", "Disc ☉", "Box"]
    assert classes[1]["colour"] == "#102030"
    assert list(states(client).values()) == ["painted", "painted", "accepted" if version > 1 else "empty"]
    assert (strokes / "a.png").read_bytes() == (sample / "a.png").read_bytes()
    assert [path.name for path in strokes.glob("*.json")] == ["segprop.json"]
    for old in sample.glob("*.classes.json"):
        assert (strokes / "originals" / old.name).read_bytes() == old.read_bytes()
    run("batch", "set/images", "--scribbles", strokes, "-o", "out", "--jobs", 1)
    for name in "abc"[: version + 1]:
        assert np.mean(load(f"out/masks/{name}.png") == shapes()[2]) > 0.98
    if version >= 3:  # the disc was split
        assert load("out/objects/a.png").max() == 2 and read_legend(strokes / "a.png").background == 1


@pytest.mark.parametrize(
    ("names", "answers", "classes", "b_ids"),
    [
        (("ground", "Disc", "Water"), ["Sky", "Water"], ["Ground", "Disc", "Sky", "Water"], [1, 2, 4]),
        (("ground", "Disc", "Water"), ["Air", "air"], ["Ground", "Disc", "Air"], [1, 2, 3, 4]),
        (
            ("Ground", "Sky", "Disc"),
            ["Disc", "Disc", "Sky", "Disc", "Sky"],
            ["Ground", "Disc", "Sky"],
            [1, 3, 2],
        ),
    ],
)
def test_old_files_that_disagree_wait_for_an_answer(client, dataset, names, answers, classes, b_ids):
    strokes = dataset / "scribbles"
    write_version_1(strokes, "a", "Ground", "Disc", "Sky")
    write_version_1(strokes, "b", *names)
    write_version_1(strokes, "c", "Ground", "Class 2")
    questions = client.get("/token/folder").json["questions"]
    assert "disagree" in client.post(STROKES, json=EDIT).text
    assert not (strokes / "segprop.json").exists()
    assert client.post("/token/answers", json={"questions": questions, "answers": answers}).status_code == 200
    assert [each.name for each in read_legend(strokes / "b.png").classes.values()] == classes
    assert np.array_equal(load(strokes / "a.png"), shapes()[1])
    assert np.array_equal(load(strokes / "b.png"), np.array([0, *b_ids])[shapes()[1]])


def test_only_usable_strokes_count_as_done_and_odd_names_stop_no_other(client, dataset):
    (photo, marks, _), long = shapes(), "x" * 251 + ".png"
    for name in ("img10.png", "img2.png", "img2.jpg", long):
        save(dataset / "images" / name, photo)
    for name, own in {"a": marks * 0, "b": marks * (marks == 1), "c": marks[1:], "img10": marks}.items():
        save(dataset / f"scribbles/{name}.png", own)
    assert list(states(client).values())[:3] == ["empty", "started", "faulty"]
    assert "rename one" in work_of(client, "img2.png").text
    (dataset / "images/img2.jpg").rename(dataset / "images/img3.jpg")
    assert list(states(client))[3:] == ["img2.png", "img3.jpg", "img10.png", long]
    assert work_of(client, "img2.png").status_code == work_of(client, long).status_code == 200
    assert client.post(work_of(client, long).request.path, json=EDIT).json["state"] == "started"


def test_a_model_and_a_size_leave_an_accepted_mask_as_it_is(dataset, run):
    shutil.copytree(SAMPLES / "paint-2", "strokes")
    command = "segment", "set/images/c.png", "--scribbles", "strokes/c.png"
    assert run("learn", "set/images", "--scribbles", "strokes", "-o", "m.segprop").status == 0
    assert run(*command, "--model", "m.segprop").status == 0
    assert np.array_equal(load("c_mask.png"), shapes()[2])
    assert run(*command, "--size", 40, "-o", "small.png").status == 0
    assert np.array_equal(load("small.png"), shapes()[2][1::3, 2::4])
    Path("strokes/marks/c.json").write_text("{")
    assert run(*command).refused("c.json", "mend")


def test_a_box_and_a_click_correct_an_accepted_mask_as_batch_does(client, dataset, run):
    (dataset / "scribbles/a.png").unlink()
    truth = shapes()[2]
    assert states(client)["a.png"] == "empty"
    edits = (
        {
            "accept": list_runs(np.where(truth == 2, 3, 1))
        },  # the disc is taken for a box, and the box is missed
        {"add": {"boxes": [[99, 42, 141, 102, 3]], "clicks": [[48, 48, 2]]}},
    )
    for edit in edits:
        assert client.post(STROKES, json=edit | {"shape": truth.shape}).json["state"] == "accepted"
    mask = load(io.BytesIO(client.get(f"{PHOTO}/download/mask").data))
    assert np.mean(mask == truth) > 0.99
    run("batch", "set/images", "--scribbles", "set/scribbles", "-o", "out", "--jobs", 1)
    assert np.array_equal(load("out/masks/a.png"), mask)


def test_a_box_whose_class_joins_the_background_leaves_only_that(client, dataset, run):
    (dataset / "scribbles/a.png").unlink()
    client.post(STROKES, json={"shape": EDIT["shape"], "add": {"boxes": [[20, 20, 80, 80, 1]]}})
    assert client.post("/token/classes", json={"id": 1, "into": 2}).status_code == 200
    assert run("segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png").status == 0
    assert (load("a_mask.png") == 2).all()


def test_it_listens_on_loopback(client):
    server = listen(client.application, 0)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    server.server_close()


def test_wrong_calls_are_refused_before_serving(run, dataset):
    tifffile.imwrite("stack.tif", np.zeros((5, 8, 8), np.uint8), imagej=True, metadata={"axes": "ZYX"})
    assert run("paint", "stack.tif").refused("not here yet")
    assert run("paint", "missing.jpg").refused("missing.jpg")
    assert run("paint", "set").refused("no pictures")
    assert run("paint", "set/images", "--scribbles", "set/images").refused("folder of their own")
    assert run("paint", "set/images/a.png", "--scribbles", "set/images/a.png").refused("a.png")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run("paint", "set/images", "--port", taken.getsockname()[1]).refused("taken")
