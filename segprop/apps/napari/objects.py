"""The part of the widget that counts one label's objects, and splits, joins and removes them."""

from collections.abc import Iterator
from typing import Any

from napari.components import ViewerModel
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QGridLayout, QGroupBox, QPushButton, QSpinBox

from segprop.apps.napari.inputs import Subject
from segprop.apps.napari.layout import LayerAxes
from segprop.core.edits import JOIN, REMOVE, SPLIT, ObjectEdit

TIPS = {
    SPLIT: "Draw a line across an object",
    JOIN: "Draw a stroke over the objects that are one",
    REMOVE: "Click an object to leave it out",
}


class ObjectPanel(QGroupBox):
    changed = Signal()

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__("Objects")
        self._viewer = viewer
        self._subject: Subject | None = None
        self._layer: Any = None
        self.label, self.undo = QSpinBox(), QPushButton("Undo edit")
        self.tools = {kind: QPushButton(kind.title()) for kind in TIPS}
        self.label.setRange(0, 2**31 - 1)
        self.label.setPrefix("Count label ")
        self.label.setSpecialValueText("Count nothing")
        self.label.valueChanged.connect(self.changed)
        self.undo.clicked.connect(self._undo)
        grid = QGridLayout(self)
        grid.addWidget(self.label, 0, 0, 1, 2)
        grid.addWidget(self.undo, 0, 2)
        for column, (kind, button) in enumerate(self.tools.items()):
            button.setCheckable(True)
            button.setToolTip(TIPS[kind])
            button.clicked.connect(lambda _=False, kind=kind: self._pick(kind))
            grid.addWidget(button, 1, column)

    def show_for(self, subject: Subject | None) -> None:
        """At each tick, as the layer of objects comes and goes."""
        self._subject, layer = subject, subject and subject.objects.layer
        self.undo.setEnabled(bool(subject and subject.edits))
        for button in self.tools.values():
            button.setEnabled(bool(layer is not None and self.label.value()))
        if self._layer is not None and (
            layer is not self._layer or self._viewer.layers.selection.active is not layer
        ):
            self._pick(None)

    def stop(self) -> None:
        if self._layer is not None:
            self._layer.mouse_drag_callbacks.remove(self._drag)
            self._layer.mouse_pan, self._layer = True, None

    def _pick(self, kind: str | None) -> None:
        """A tool takes the mouse by choosing the layer of objects. Putting it down gives the brush back."""
        self.stop()
        for other, button in self.tools.items():
            button.setChecked(other == kind and button.isChecked())
        if not (kind and self._subject):
            return
        if self.tools[kind].isChecked() and (layer := self._subject.objects.layer) is not None:
            self._viewer.layers.selection.active = self._layer = layer
            layer.mode, layer.mouse_pan = "pan_zoom", False
            layer.mouse_drag_callbacks.append(self._drag)
        elif self._subject.strokes is not None:
            self._viewer.layers.selection.active = self._subject.strokes

    def _drag(self, layer: Any, event: Any) -> Iterator[None]:
        kind, subject = next(kind for kind, button in self.tools.items() if button.isChecked()), self._subject
        if not subject or self._viewer.dims.ndisplay != 2:
            return
        space, points = LayerAxes(subject.axes, layer.data.shape).space, []
        while event.type != "mouse_release":
            place = layer.world_to_data(event.position)
            points.append(tuple(round(float(place[axis]), 1) for axis in reversed(space)))
            yield
        if (edit := ObjectEdit(kind, tuple(dict.fromkeys(points)))).fits(
            [layer.data.shape[axis] for axis in space]
        ):
            subject.edits += (edit,)
            self.changed.emit()

    def _undo(self) -> None:
        if self._subject:
            self._subject.edits = self._subject.edits[:-1]
            self.changed.emit()
