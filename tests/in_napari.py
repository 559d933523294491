"""The plugin in a real viewer, against the library's own answers. test_napari.py runs this under Xvfb."""

import gc
import sys
import threading
import time
from pathlib import Path

import dask.array as da
import napari
import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QEvent, QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication, QFileDialog

import segprop
from segprop.apps.napari.solver import LayerSolver
from segprop.segmentation.engines.superpixels import SuperpixelEngine

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def disc(shape=(64, 80), shift=0):
    """A noisy ball, its true mask, and a dab on it and off it."""
    centre = np.array(shape) // 2
    centre[-1] += shift
    inside = sum((axis - at) ** 2 for axis, at in zip(np.indices(shape), centre, strict=True)) < 15**2
    image = 60 + 120 * inside + np.random.default_rng(shift).normal(0, 8, shape)
    strokes = np.zeros(shape, np.uint8)
    strokes[tuple(slice(at - 2, at + 3) for at in centre)] = 1
    strokes[..., 2:5, 2:30] = 2
    return image.astype(np.uint8), 2 - inside, strokes


def series(count=5):
    images, truths, strokes = map(
        np.array, zip(*(disc(shift=2 * each) for each in range(count)), strict=True)
    )
    strokes[np.arange(count) != 1] = 0
    return images, truths, strokes


def spin(until, seconds=60):
    deadline = time.monotonic() + seconds
    while not until():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        time.sleep(0.005)


def idle(seconds=0.2):
    end = time.monotonic() + seconds
    spin(lambda: time.monotonic() > end)


def no_threads():
    return all(thread.name != "segprop" for thread in threading.enumerate())


def mask(widget):
    spin(lambda: not widget.is_busy)
    return widget.inputs.subject.mask.layer


def said(widget):
    spin(lambda: not widget.is_busy)
    return widget.status.text()


def pick(menu, text):
    menu.setCurrentIndex(index := menu.findText(text, Qt.MatchFlag.MatchStartsWith))
    assert index >= 0


@pytest.fixture(scope="module")
def window():
    viewer = napari.Viewer()
    viewer.window.resize(900, 500)
    gc.freeze()  # napari collects garbage at each removal of a layer
    return viewer


@pytest.fixture
def viewer(window, monkeypatch):
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda *error: raised.append(error))
    yield window
    if napari.current_viewer():
        window.window.remove_dock_widget("all")
        window.layers.clear()
    spin(no_threads)
    assert raised == []


@pytest.fixture
def widget(viewer):
    return viewer.window.add_plugin_dock_widget("segprop")[1]


@pytest.fixture
def painted(viewer, widget):
    image, _, strokes = disc()
    layers = viewer.add_image(image, name="ball"), viewer.add_labels(strokes, name="strokes")
    assert mask(widget)
    return layers


@pytest.fixture
def horse(viewer, widget):
    root = Path(__file__).parent.parent
    image = np.asarray(Image.open(root / "images/horse.jpg").resize((180, 120)))
    marks = np.asarray(Image.open(root / "scribbles/horse.png").resize(image.shape[1::-1], 0)).clip(0, 2)
    return viewer.add_image(image), viewer.add_labels(marks)


@pytest.fixture
def gate(monkeypatch):
    """Solves stop before each answer until it is set."""
    gate, answers = threading.Event(), LayerSolver.answers
    gate.reached = threading.Event()

    def held(self, request, check_cancelled):
        for answer in answers(self, request, check_cancelled):
            gate.reached.set()
            gate.wait(60)
            yield answer

    gate.install = lambda: monkeypatch.setattr(LayerSolver, "answers", held)
    yield gate
    gate.set()


def test_the_mask_follows_every_kind_of_edit(viewer, widget, painted, monkeypatch):
    image, strokes = painted
    layer, seen = mask(widget), [mask(widget).data]
    monkeypatch.setattr(SuperpixelEngine, "__init__", None)  # the graph is not built again
    assert np.mean(layer.data == disc()[1]) > 0.98

    def in_place():
        strokes.data[50:53, 5:9] = 9
        strokes.refresh()

    edits = [
        lambda: strokes.paint((55, 70), 3),
        strokes.undo,
        strokes.redo,
        lambda: strokes.fill((55, 70), 4),
        lambda: strokes.paint((55, 70), 0),
        lambda: setattr(strokes, "data", strokes.data.astype(np.int32) * 300),
        in_place,
    ]
    for edit in edits:
        edit()
        assert mask(widget) is layer
        seen.append(layer.data)
    monkeypatch.undo()
    assert np.array_equal(layer.data, segprop.segment(image.data, strokes.data).labels)
    assert not any(map(np.array_equal, seen, seen[1:]))
    assert list(viewer.layers) == [image, layer, strokes]
    assert np.array_equal(layer.get_color(9), strokes.get_color(9))


def test_strokes_correct_the_mask_and_undo_gives_it_back(viewer, widget, horse):
    image, strokes = horse
    seen, result = [mask(widget).data], segprop.segment(image.data, strokes.data)
    for place in ((30, 20), (100, 75), (60, 140)):
        strokes.paint(place, 3 - seen[-1][place])
        seen.append(mask(widget).data)
        result = segprop.segment(image.data, strokes.data, mask=result)
        assert np.array_equal(seen[-1], result.labels)
    afresh = segprop.segment(image.data, strokes.data).labels
    assert not np.array_equal(seen[-1], afresh)
    for paused in (False, True):
        widget.follow.setChecked(paused)
    assert np.array_equal(mask(widget).data, seen[-1])
    for step, wanted in ((strokes.undo, 2), (strokes.undo, 1), (strokes.redo, 2), (strokes.redo, 3)):
        step()
        assert np.array_equal(mask(widget).data, seen[wanted])
    widget.afresh.click()
    assert np.array_equal(mask(widget).data, afresh)


def test_objects_are_edited_with_the_mouse_and_batch_repeats_them(viewer, widget, tmp_path, monkeypatch):
    image, truth, marks = disc()
    Image.fromarray(np.hstack([image, image])).save(photo := tmp_path / "two.png")
    viewer.open(photo, plugin="napari")
    strokes = viewer.add_labels(np.hstack([marks, marks]))
    mask(widget)
    strokes.paint((58, 150), 1)
    widget.objects.label.setValue(1)
    assert "label 1: " in said(widget)
    canvas, layer = viewer.window._qt_viewer.canvas, widget.inputs.subject.objects.layer

    def draw(tool, *places):
        spin(widget.objects.tools[tool].isEnabled)
        widget.objects.tools[tool].click()
        viewer.reset_view()
        idle()
        scene = canvas.view.transform * canvas.view.scene.transform
        points = [QPoint(*map(round, scene.map(place)[:2])) for place in places]
        QTest.mousePress(canvas.native, Qt.MouseButton.LeftButton, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(canvas.native, point)
            idle()
        QTest.mouseRelease(canvas.native, Qt.MouseButton.LeftButton, pos=points[-1])
        said(widget)
        return layer.data[32, [32, 48, 120]].tolist()

    left, right, other = draw("split", (40, 10), (40, 54))
    assert len({0, left, right, other}) == 4
    left, right, other = draw("join", (48, 32), (120, 32))
    assert left != right == other
    assert draw("remove", (32, 32))[0] == 0
    assert np.mean(mask(widget).data[:, :80] == truth) > 0.98

    (folder := tmp_path / "marks").mkdir()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    widget.save.click()
    assert "Saved" in widget.status.text()
    result = segprop.segment(photo, folder / "two.png")
    assert np.array_equal(result.labels, mask(widget).data)
    assert np.array_equal(result.objects(1), layer.data)
    spin(widget.objects.undo.isEnabled)
    widget.objects.undo.click()
    assert said(widget) and layer.data[32, 32]


def test_painting_with_the_mouse(viewer, widget):
    image, truth, _ = disc()
    viewer.add_image(np.dstack([image, image // 2, 255 - image]), rgb=True)
    widget.inputs.new.click()
    strokes, canvas = widget.inputs.strokes.layer, viewer.window._qt_viewer.canvas.native
    assert "no strokes" in said(widget)
    viewer.reset_view()
    for label, offset in ((1, 0), (2, canvas.width() // 3)):
        strokes.selected_label = label
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=canvas.rect().center() + QPoint(offset, 0))
        assert ("only one class" in said(widget)) == (label == 1)
    assert np.mean(mask(widget).data == truth) > 0.98
    assert viewer.layers.selection.active is strokes and strokes.mode == "paint"


def test_undo_on_hidden_strokes_and_new_pixels(widget, painted):
    image, strokes = painted
    strokes.paint((55, 70), 3)
    strokes.visible = False
    assert 3 in mask(widget).data
    strokes.undo()
    spin(lambda: 3 not in mask(widget).data, 20)
    image.data, truth, _ = disc(shift=8)
    assert np.mean(mask(widget).data == truth) > 0.98


def test_a_stale_solve_is_never_shown(widget, painted, gate):
    strokes, layer, shown = painted[1], mask(widget), []
    layer.events.set_data.connect(lambda: shown.extend(np.unique(layer.data)))
    gate.install()
    strokes.paint((55, 70), 3)
    spin(gate.reached.is_set)  # so the viewer is alive while it is solving
    strokes.fill((55, 70), 4)
    gate.set()
    time.sleep(0.2)  # its answer is ready before the viewer looks
    assert mask(widget) is layer and set(shown) == {1, 2, 4}


def test_a_stack_with_a_scale(viewer, widget):
    image, _, strokes = disc((12, 40, 48))
    place = {"scale": (3, 0.5, 0.5), "translate": (1, 20, -7), "rotate": 30}
    layer = viewer.add_image(image, **place)
    viewer.add_labels(strokes, **place)
    assert np.array_equal(mask(widget).data, segprop.segment(image, strokes, spacing=(6, 1, 1)).labels)
    assert widget._follower._source.spacing == pytest.approx((3, 0.5, 0.5))
    assert "scale" not in said(widget)
    layer.scale, layer.units = (2, 500, 500), ("um", "nm", "nm")
    assert "one scale" in said(widget)
    assert widget._follower._source.spacing == pytest.approx((2000, 500, 500))
    assert np.allclose(mask(widget).data_to_world((3, 4, 5)), layer.data_to_world((3, 4, 5)))


def test_a_lazy_time_series_is_tracked(viewer, widget):
    images, truths, strokes = series()
    widget.follow.setChecked(False)
    viewer.add_image(da.from_array(images, chunks=(1, -1, -1)), contrast_limits=(0, 255))
    viewer.add_labels(strokes)
    pick(widget.inputs.axes, "Time series")
    assert said(widget) == "Paused." and len(viewer.layers) == 2
    widget.follow.setChecked(True)
    assert np.array_equal(mask(widget).data, [each.labels for each in segprop.track(images, {1: strokes[1]})])
    assert np.mean(mask(widget).data == truths) > 0.97
    viewer.dims.set_current_step(0, 4)
    assert not widget.is_busy


def test_channels_with_strokes_on_each_or_on_all(viewer, widget):
    image, truth, marks = disc()
    viewer.add_image(np.array([np.zeros_like(image), image]))
    for painted in (np.array([marks * (marks == 1), marks * (marks == 2)]), marks):
        pick(widget.inputs.strokes, viewer.add_labels(painted, name=f"{painted.ndim} axes").name)
        assert mask(widget).data.shape == (2, 64, 80) and np.mean(mask(widget).data == truth) > 0.98
        assert "scale" not in said(widget)


def test_a_pyramid_is_solved_at_the_level_that_fits(viewer, widget, monkeypatch):
    image, truth, marks = disc()
    monkeypatch.setattr("segprop.apps.napari.source.COMFORTABLE", image.size)
    levels = [da.from_array(image.repeat(factor, 0).repeat(factor, 1)) for factor in (4, 1)]
    viewer.add_image(levels, multiscale=True, scale=(2, 2), contrast_limits=(0, 255))
    widget.inputs.new.click()
    widget.inputs.strokes.layer.data = marks
    assert np.mean(mask(widget).data == truth) > 0.98 and said(widget).endswith("level 1 of the pyramid.")
    assert mask(widget).scale.tolist() == [8, 8] and mask(widget).translate.tolist() == [3, 3]


def test_a_model_is_learnt_saved_loaded_and_applied(viewer, widget, painted, tmp_path, monkeypatch):
    def through_dialog(button, path):
        for dialog in ("getSaveFileName", "getOpenFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))
        button.click()
        spin(lambda: not widget.is_busy)
        return widget.models.status.text()

    path, notes, models = tmp_path / "ball.segprop", tmp_path / "notes.txt", widget.models
    notes.write_text("mine")
    pick(widget.finds, "Everything")
    models.learn.click()
    first = mask(widget)
    assert "not a model" in through_dialog(models.save, notes) and notes.read_text() == "mine"
    assert "not a segprop model" in through_dialog(models.load, notes)
    assert "Saved" in through_dialog(models.save, path)
    model, kept = segprop.load_model(path), first.data.copy()

    viewer.window.remove_dock_widget("all")
    images, truths, _ = series()
    viewer.add_image(images, name="series", axis_labels=tuple("tyx"))
    viewer.layers.remove("strokes")
    widget = viewer.window.add_plugin_dock_widget("segprop")[1]
    pick(widget.inputs.image, "series")
    assert "2 classes" in through_dialog(widget.models.load, path)
    assert np.array_equal(mask(widget).data, [model.segment(each).labels for each in images])
    assert np.mean(mask(widget).data == truths) > 0.97 and np.array_equal(first.data, kept)

    widget.inputs.new.click()
    mask(widget)
    solved, segment = [], LayerSolver._segment
    monkeypatch.setattr(LayerSolver, "_segment", lambda *a: solved.append(1) or segment(*a))
    widget.inputs.strokes.layer.paint((3, 55, 10), 1)
    assert mask(widget).data[:, 55, 10].tolist() == [2, 2, 2, 1, 2] and len(solved) == 1


def test_errors_are_one_line_and_leave_no_mask(viewer, widget, painted, monkeypatch):
    strokes = painted[1]
    strokes.fill((3, 3), 0)
    assert said(widget).startswith("only one class") and not mask(widget).data.any()
    strokes.undo()
    assert mask(widget).data.all()

    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "transformers", None)
    pick(widget.features, "DINOv2")
    assert 'pip install ".[dinov2]"' in said(widget)
    pick(widget.features, "Colour")

    viewer.add_labels(np.ones((5, 6), int), name="<b>small\n")
    assert widget.inputs.strokes.layer is strokes
    pick(widget.inputs.strokes, "<b>")
    assert "(64, 80), but <b>small\\n has (5, 6)" in said(widget)

    viewer.add_image(
        da.zeros((2000, 1000, 1000), dtype="u1", chunks=(1, -1, -1)), name="huge", contrast_limits=(0, 1)
    )
    pick(widget.inputs.image, "huge")
    widget.inputs.new.click()
    assert widget.status.text().startswith("huge: 2,000,000,000 pixels")


def test_the_users_layers_and_edits_are_left_alone(viewer, widget, painted):
    edits = [
        lambda layer: layer.paint((10, 10), 7),
        lambda layer: setattr(layer, "data", layer.data + 1),
        lambda layer: layer.data[0].fill(7),
    ]
    for label, edit in enumerate(edits, 3):
        edit(layer := mask(widget))
        layer.name, kept = "ball mask", layer.data.copy()
        painted[1].paint((55, 70), label)
        assert label in mask(widget).data and mask(widget) is not layer
        assert np.array_equal(layer.data, kept) and layer in viewer.layers


@pytest.mark.parametrize("removed", [None, "ball", "ball mask", "strokes"])
def test_layers_are_renamed_or_removed_mid_solve(viewer, widget, painted, gate, removed):
    old = mask(widget)
    gate.install()
    painted[1].paint((55, 70), 3)
    spin(gate.reached.is_set)
    if removed:
        viewer.layers.remove(removed)
    for layer in viewer.layers:
        layer.name += "!"
    gate.set()
    spin(lambda: no_threads() and not widget.is_busy)
    assert (3 in old.data) == (removed is None)
    if removed in (None, "ball mask"):
        assert 3 in mask(widget).data and widget.inputs.image.currentText() == "ball!"
    else:
        assert said(widget).startswith("Choose") and old in viewer.layers


@pytest.fixture
def tracked(tmp_path):
    """A mother in frames 0 to 8 and her daughters in 9 and 10, as `track` writes them, and their numbers."""
    numbers, rows = np.zeros((12, 30, 40), np.uint16), ["object,frame,parent,x0,x1,y0,y1,area"]
    (tmp_path / "objects").mkdir()
    for index, own in enumerate(numbers):
        for number in [1] if index < 9 else [2, 300] * (index < 11):
            x, y = index + 2, 20 if number == 300 else 5
            own[y : y + 5, x : x + 5] = number
            rows.append(
                f"{number},{index},{'' if number == 1 else 1},{x},{x + 5},{y},{y + 5},{number + index}"
            )
        Image.fromarray(own).save(tmp_path / f"objects/t{index}.png")
    (table := tmp_path / "objects.csv").write_text("\n".join(rows), "utf-8-sig")
    return table, numbers


def test_tracked_objects_open_as_labels_and_tracks(viewer, tracked):
    table, numbers = tracked
    labels, tracks = viewer.open(table, plugin="segprop")
    assert isinstance(labels.data, da.Array) and np.array_equal(labels.data.compute(), numbers)
    assert tracks.graph == {2: [1], 300: [1]} and len(tracks.data) == 13
    assert np.array_equal(numbers[tuple(tracks.data[:, 1:].astype(int).T)], tracks.data[:, 0])
    assert np.array_equal(tracks.features["area"], tracks.data[:, :2].sum(axis=1))


def test_tracks_lie_on_the_clips_own_layer(viewer, tracked):
    clip = viewer.add_image(np.zeros((12, 2, 30, 40)), scale=(60, 1, 0.5, 0.5), translate=(0, 0, 7, 9))
    labels, tracks = viewer.open(tracked[0], plugin="segprop")
    viewer.dims.set_point((0, 1), (600, 1))
    assert labels.get_value(clip.data_to_world((10, 1, 22, 14)), world=True) == 300
    assert np.allclose(tracks.data_to_world(tracks.data[-1, 1:]), clip.data_to_world((10, 0, 22, 14)))


def test_a_table_without_tracks_is_refused(viewer, tracked):
    tracked[0].write_text("picture,object,area\na,1,2")
    with pytest.raises(segprop.InputError, match="no column frame"):
        viewer.open(tracked[0], plugin="segprop")


@pytest.mark.parametrize("closed", ["dock", "window"])
def test_closing_mid_solve(viewer, gate, closed):
    """It stays last, as it closes the one window."""
    image, _, marks = disc()
    viewer.add_image(image)
    strokes = viewer.add_labels(marks)
    gate.install()
    widget = viewer.window.add_plugin_dock_widget("segprop")[1]
    spin(gate.reached.is_set)
    solving = widget._follower._solving
    if closed == "window":
        viewer.window._qt_window.close()  # as its button does: the layers stay
    else:
        viewer.window.remove_dock_widget(widget)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gate.set()
    spin(no_threads)
    if closed == "dock":
        strokes.paint((55, 70), 3)
        strokes.name = "renamed"
    idle()
    assert not solving.answers and len(viewer.layers) == 2 and no_threads()
