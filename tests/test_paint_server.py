import json
import socket
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scenes import load, save, shapes

from segprop.paint.album import Album
from segprop.paint.guard import MAX_REQUEST_BYTES
from segprop.paint.server import listen, make_app

STROKES = "/token/photos/0/strokes"
EDIT = {"runs": [0, 5, 1], "classes": []}
# Version 1 of the format, as users have it on disk.
LEGEND = '{"version": 1, "done": true, "classes": [{"id": 2, "name": "Disc ☉", "colour": "#102030"}]}'


@pytest.fixture
def client(dataset):
    return make_app(Album(dataset / "images", dataset / "scribbles"), "eftp", "colour", "token").test_client()


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/", {}),
        ("/static/main.js", {}),
        ("/wrong/photos/0/strokes", {}),
        ("/é/album", {}),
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


@pytest.mark.parametrize("path", ["photos/3/picture", "photos/-1/picture", "static/../server.py"])
def test_nothing_else_is_served(client, path):
    assert client.get(f"/token/{path}").status_code == 404


@pytest.mark.parametrize(
    "edit",
    [
        [],
        EDIT | {"runs": [0, 5]},
        EDIT | {"runs": [-1, 5, 1]},
        EDIT | {"runs": [19_199, 2, 1]},
        EDIT | {"runs": [0, 5, 99]},
        EDIT | {"classes": [{"id": 256, "name": "", "colour": "#000000"}]},
        EDIT | {"classes": [{"id": 1, "name": "", "colour": "red"}]},
    ],
)
def test_a_malformed_edit_changes_nothing(client, dataset, edit):
    assert client.post(STROKES, json=edit).status_code == 400
    assert np.array_equal(load(dataset / "scribbles/a.png"), shapes()[1])


def test_requests_are_limited_in_size_and_cannot_name_a_model(client):
    assert client.post(STROKES, json=" " * MAX_REQUEST_BYTES).status_code == 413
    assert "not offered" in client.get("/token/photos/0/mask?features=some/model").text


def test_strokes_from_another_program_are_kept_as_they_came(client, dataset):
    inks = np.uint8([[0, 0, 0, 0], [255, 0, 0, 255], [0, 0, 255, 255], [0, 255, 0, 255]])
    original = save(dataset / "scribbles/a.png", inks[shapes()[1]]).read_bytes()
    for _ in range(2):
        assert client.post(STROKES, json=EDIT).json == {"done": True}
    assert [path.read_bytes() for path in (dataset / "scribbles/originals").iterdir()] == [original]
    assert np.array_equal(load(dataset / "scribbles/a.png")[1:], shapes()[1][1:])


def test_a_version_1_class_file_opens_and_others_are_refused(client, dataset, run):
    legend = dataset / "scribbles/a.classes.json"
    legend.write_text(LEGEND, encoding="utf-8-sig")
    assert {"id": 2, "name": "Disc ☉", "colour": "#102030"} in client.get("/token/photos/0").json["classes"]
    command = "segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png", "--coco", "a.json"
    assert run(*command).status == 0
    assert {"id": 2, "name": "Disc ☉"} in json.loads(Path("a.json").read_text())["categories"]
    for text, cause in (('{"version": 2}', "upgrade"), (LEGEND[:30], "mend"), ("[]", "mend")):
        legend.write_text(text)
        assert run(*command).refused("a.classes.json", cause)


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
