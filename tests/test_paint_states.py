"""Any order of painting, class changes, outside edits, restarts and exports, against a plain model of it."""

import io
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from page_client import Tab
from PIL import Image
from scenes import load, save, shapes

from segprop.apps.paint.runs import list_runs
from segprop.core.palette import NAMED, parse_colour, to_hex

IMAGES = Path(__file__).parents[1] / "images"
PHOTOS, PICKS = st.sampled_from(["a.png", "b.png"]), st.integers(0, 5)
NAMES = st.sampled_from(["Sky", "sky ", "Background", "Object", "Class 4"])
COLOURS = [to_hex(colour) for colour in list(NAMED.values())[:8]]


class Folder(RuleBasedStateMachine):
    scale = 1

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.patches = [
            mock.patch.dict(os.environ, XDG_STATE_HOME=str(self.root / "state")),
            mock.patch("segprop.apps.paint.suggester.Suggester._keep_looking"),
        ]
        for each in self.patches:
            each.start()
        self.marks = {}
        """What each pixel was painted as, in today's ids."""
        self.gone = {}
        for name in ("a.png", "b.png"):
            self.put_photo(name)
        self.restart()

    def teardown(self):
        for each in self.patches:
            each.stop()
        shutil.rmtree(self.root, ignore_errors=True)

    def put_photo(self, name):
        save(self.root / "images" / name, self.picture(name))
        self.marks.setdefault(name, np.zeros(self.shape, np.uint8))

    def picture(self, name):
        return shapes(*self.shape)[0]

    @property
    def shape(self):
        return 30 * self.scale, 40 * self.scale

    def band(self, row):
        return np.s_[5 * row * self.scale : 5 * row * self.scale + 3, 4 * self.scale : 36 * self.scale]

    @property
    def classes(self):
        return {each["id"]: each for each in self.tab.sure("folder").json["classes"]}

    @property
    def photos(self):
        return sorted(path.name for path in (self.root / "images").iterdir())

    def is_done(self, name):
        return self.tab.sure("work", name).json["state"] in ("painted", "accepted")

    def pick(self, pick):
        return (ids := list(self.classes))[pick % len(ids)]

    @initialize()
    def start(self):
        self.tab.sure("classes", add=True)
        self.recolour(0, 3)  # so that no colour has its brush's usual id by chance
        self.recolour(2, 0)
        for row in range(3):
            self.paint("a.png", row, row)
        self.edit_outside("b.png", 0, 2, "RGB")
        self.edit_outside("b.png", 4, 0, "RGB")

    @rule()
    def restart(self):
        self.tab = Tab(self.root / "images", self.root / "strokes")

    @rule(name=PHOTOS, row=PICKS, pick=st.none() | PICKS)
    def paint(self, name, row, pick):
        if name not in self.photos:
            self.put_photo(name)
        self.marks[name][self.band(row)] = class_id = 0 if pick is None else self.pick(pick)
        self.tab.paint(name, self.band(row), class_id)

    @rule(pick=PICKS)
    def box(self, pick):
        self.tab.edit(
            "a.png", add={"boxes": [[*(self.scale * at for at in (4, 4, 22, 20)), self.pick(pick)]]}
        )

    @rule(pick=PICKS, counted=st.booleans())
    def count(self, pick, counted):
        self.tab.sure("classes", id=self.pick(pick), counted=counted)

    @rule(kind=st.sampled_from(["split", "join", "remove"]), column=PICKS)
    def edit_objects(self, kind, column):
        x = (5 + 6 * column) * self.scale
        self.tab.edit("a.png", add={"edits": [[kind, [[x, 0], [x, 20 * self.scale]]]]})

    @precondition(lambda self: "b.png" in self.photos and self.is_done("a.png"))
    @rule()
    def accept(self):
        self.tab.edit("b.png", accept=list_runs(self.tab.mask("a.png")))

    @precondition(lambda self: self.gone)
    @rule(row=PICKS, pick=PICKS)
    def paint_in_a_tab_that_is_behind(self, row, pick):
        old = list(self.gone)[pick % len(self.gone)]
        if self.gone[old]:
            self.tab.paint("a.png", self.band(row), old)
            self.marks["a.png"][self.band(row)] = self.gone[old]
        else:
            assert self.tab.ask("work", "a.png", shape=self.shape, runs=[0, 9, old]).status_code == 410

    @rule(name=PHOTOS, row=PICKS, pick=PICKS, mode=st.sampled_from(["RGB", "P", "L"]))
    def edit_outside(self, name, row, pick, mode):
        self.marks[name][self.band(row)] = self.pick(pick)
        inks = np.full((256, 3), 255, np.uint8)
        for class_id, each in self.classes.items():
            inks[class_id] = parse_colour(each["colour"])
        picture = Image.fromarray(self.marks[name] if mode == "L" else inks[self.marks[name]])
        (picture.quantize() if mode == "P" else picture).save(self.root / "strokes" / name)

    @rule(pick=PICKS, name=NAMES)
    def rename(self, pick, name):
        class_id, classes = self.pick(pick), self.classes
        others = [each["name"].lower() for key, each in classes.items() if key != class_id]
        status = self.tab.ask("classes", id=class_id, name=name).status_code
        assert status == (400 if name.strip().lower() in others else 200)

    @rule(pick=PICKS, other=PICKS)
    def recolour(self, pick, other):
        free = [each for each in COLOURS if each not in {own["colour"] for own in self.classes.values()}]
        self.tab.sure("classes", id=self.pick(pick), colour=free[other % len(free)])

    @precondition(lambda self: len(self.classes) < 4)
    @rule()
    def add(self):
        self.tab.sure("classes", add=True)

    @precondition(lambda self: len(self.classes) > 1)
    @rule(pick=PICKS, other=PICKS)
    def merge_or_delete(self, pick, other):
        old, new = self.pick(pick), self.pick(other)
        new *= new != old
        self.tab.sure("classes", id=old, into=new)
        self.gone = {key: new if own == old else own for key, own in self.gone.items()} | {old: new}
        for marks in self.marks.values():
            marks[marks == old] = new

    @rule()
    def remove_a_photo(self):
        (self.root / "images/b.png").unlink(missing_ok=True)

    @invariant()
    def it_exports_the_masks_and_objects_that_it_shows(self):
        progress, done = self.tab.export("coco"), list(filter(self.is_done, self.photos))
        assert progress["problems"] == []
        out, background = Path(progress["out"]), self.tab.sure("folder").json["background"]
        masks = {path.name: load(path) for path in out.glob("masks/*.png")}
        np.testing.assert_equal(masks, {name: self.tab.mask(name) for name in done})
        coco = json.loads((out / "coco.json").read_text())
        for name in done if set(self.classes) - {background} else ():
            (image,) = (each["id"] for each in coco["images"] if each["file_name"] == name)
            exported = Counter(
                each["category_id"] for each in coco["annotations"] if each["image_id"] == image
            )
            counts = json.loads(self.tab.sure("objects", name).headers["X-Facts"])["counts"]
            assert exported == Counter({int(key): own for key, own in counts.items()})
            numbers = Image.open(io.BytesIO(self.tab.sure("download/objects", name).data))
            assert np.array_equal(numbers, load(out / "objects" / name))
            if not any(self.tab.sure("work", name).json["add"].values()):
                assert exported.keys() >= set(np.unique(masks[name])) - {background}

    @invariant()
    def it_opens_and_every_stroke_has_its_meaning(self):
        assert not self.tab.sure("folder").json["questions"]
        for name in self.photos:
            assert np.array_equal(self.tab.marks(name), self.marks[name]), name


class FolderOfRealPhotos(Folder):
    scale = 4

    def picture(self, name):
        photo = Image.open(IMAGES / {"a.png": "coffee.jpg", "b.png": "nuclei/a.png"}[name])
        return np.asarray(photo.convert("RGB").resize(self.shape[::-1]))


TestFolder, TestRealPhotos = Folder.TestCase, FolderOfRealPhotos.TestCase
TestFolder.settings = settings(
    max_examples=12,
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
TestRealPhotos.settings = settings(TestFolder.settings, max_examples=3)
