"""In a batch, `auto` finds the same in like pictures."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scenes import load, save, shapes

import segprop
from segprop.workflows.runner.folder import OutputFolder

BATCH = ("batch", "images", "--scribbles", "strokes", "-o", "out", "--jobs", 1, "--objects", 1)
Y, X = np.indices((200, 240))
DENSE, SPARSE = 30, 6


def add_field(name, count, exposure=1.0):
    """Bright discs, of which three are stroked."""
    rng = np.random.default_rng(list(name.encode()))
    places = [(30 + 35 * (each // 6), 25 + 38 * (each % 6)) for each in rng.permutation(DENSE)[:count]]
    discs = np.any([np.hypot(Y - y, X - x) < 8 for y, x in places], axis=0)
    strokes = np.zeros(Y.shape, np.uint8)
    strokes[4:7, 20:200] = strokes[46:49, 30:150] = 2
    for y, x in places[:3]:
        strokes[y - 1 : y + 2, x - 3 : x + 4] = 1
    photo = (exposure * (25 + 170 * discs + rng.normal(0, 5, Y.shape))).clip(0, 255).astype(np.uint8)
    return save(Path(f"images/{name}.png"), photo), save(Path(f"strokes/{name}.png"), strokes)


def column(name):
    return {row["id"]: row[name] for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())}


def test_a_sparse_field_is_counted_like_the_others_and_a_photo_is_not(run, coffee):
    add_field("a", DENSE)
    sparse = add_field("b", SPARSE, exposure=0.5)
    assert segprop.segment(*sparse).find == "marked"
    for name, (photo, strokes) in {"coffee": coffee, "shapes": shapes()[:2]}.items():
        save(Path(f"images/{name}.png"), photo), save(Path(f"strokes/{name}.png"), strokes)
    assert run(*BATCH).status == 0 and not Path("out/set-aside").exists()
    assert column("find") == {"a": "all", "b": "all", "coffee": "marked", "shapes": "marked"}
    assert np.array_equal(load("out/masks/b.png"), segprop.segment(*sparse, find="all").labels)
    assert column("count_1")["b"] == str(SPARSE) and "(4 of them earlier)" in run(*BATCH).err
    Path("out/masks/b.png").unlink()
    assert run(*BATCH).status == 0 and column("find")["b"] == "all"


@pytest.mark.parametrize("counts", [(DENSE, SPARSE, SPARSE, SPARSE), (SPARSE, SPARSE, SPARSE, DENSE)])
def test_the_order_in_which_pictures_come_does_not_matter(run, counts):
    for number, count in enumerate(counts, 1):
        add_field("abcd"[number - 1], count)
        run(*BATCH)
        assert set(column("find").values()) == {"all" if DENSE in counts[:number] else "marked"}
    assert list(column("count_1").values()) == list(map(str, counts))


def test_a_run_that_is_stopped_among_the_outvoted_ends_the_same(run, monkeypatch):
    expire = OutputFolder.expire

    def interrupt(folder, ids):
        expire(folder, ids)
        raise KeyboardInterrupt

    add_field("a", DENSE), add_field("b", SPARSE)
    with monkeypatch.context() as patch:
        patch.setattr(OutputFolder, "expire", interrupt)
        assert run(*BATCH).status == 130
    assert run(*BATCH).status == 0 and column("find") == {"a": "all", "b": "all"}
