"""The dock widget. It turns the user's choices into a follower, and gives that its turns."""

from functools import partial
from pathlib import Path
from typing import Any

from napari.components import ViewerModel
from qtpy.QtCore import QEvent, QTimer
from qtpy.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QHBoxLayout, QPushButton, QWidget

from segprop.apps.napari.follower import Follower
from segprop.apps.napari.inputs import InputPanel
from segprop.apps.napari.models import Job, ModelPanel
from segprop.apps.napari.objects import ObjectPanel
from segprop.apps.napari.solver import learn
from segprop.apps.napari.status import StatusLabel
from segprop.features.backbone import COLOUR_ONLY
from segprop.segmentation.options import SAVED, Options

TICK = 25  # milliseconds
FINDS = {"auto": "Automatic", "marked": "What is marked", "all": "Everything like it"}
FEATURES = {COLOUR_ONLY: "Colour and texture", "dinov2": "DINOv2"}


class SegpropWidget(QWidget):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__()
        # napari's proxy wraps a layer anew at each look, and layers are told apart here by identity.
        self._viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self._follower: Follower | None = None
        self.inputs, self.models, self.status = (
            InputPanel(self._viewer, self),
            ModelPanel(self._learning_job),
            StatusLabel(),
        )
        self.finds, self.features = _menu(FINDS), _menu(FEATURES)
        self.follow = QCheckBox("Follow the strokes")
        self.follow.setChecked(True)
        self.objects = ObjectPanel(self._viewer)
        self.afresh, self.save = QPushButton("Solve afresh"), QPushButton("Save marks…")
        self.afresh.setToolTip("From all the strokes at once, without the mask so far")
        self.save.setToolTip("Into a folder that segprop batch takes as --scribbles")
        self.afresh.clicked.connect(lambda: self._follower and self._follower.solve_afresh())
        self.save.clicked.connect(self._save)
        self._lay_out()

        for signal in (
            self.finds.currentIndexChanged,
            self.features.currentIndexChanged,
            self.follow.toggled,
            self.objects.changed,
        ):
            signal.connect(self._update)
        self.inputs.changed.connect(self._update)
        self.inputs.failed.connect(self.status.say)
        self.models.changed.connect(self._update)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self.destroyed.connect(lambda: self._let_go())  # a bound method would be disconnected by then
        self._start()

    @property
    def is_busy(self) -> bool:
        return self.models.is_busy or bool(self._follower and self._follower.is_busy)

    def event(self, event: Any) -> bool:
        """napari closes a dock by taking the widget out of it."""
        kind = event.type()
        if kind == QEvent.Type.Close or (kind == QEvent.Type.ParentChange and self.parent() is None):
            self._timer.stop()
            self._let_go()
        elif kind == QEvent.Type.Show and not self._timer.isActive():
            self._start()
        return super().event(event)

    def _lay_out(self) -> None:
        strokes, form = QHBoxLayout(), QFormLayout(self)
        strokes.addWidget(self.inputs.strokes, 1)
        strokes.addWidget(self.inputs.new)
        form.addRow("Image", self.inputs.image)
        form.addRow("Strokes", strokes)
        form.addRow("Axes", self.inputs.axes)
        form.addRow("Find", self.finds)
        form.addRow("Features", self.features)
        form.addRow(self.follow)
        form.addRow(buttons := QHBoxLayout())
        buttons.addWidget(self.afresh)
        buttons.addWidget(self.save)
        for whole_row in (self.objects, self.models, self.status):
            form.addRow(whole_row)

    def _start(self) -> None:
        self._timer.start(TICK)
        self.inputs.start()

    def _let_go(self) -> None:
        """It touches nothing of Qt's, which may be gone."""
        self.inputs.stop()
        self.models.stop()
        self.objects.stop()
        self._stop_following()

    def _stop_following(self) -> None:
        if self._follower:
            self._follower.stop()
        self._follower = None

    def _advance(self) -> None:
        self.models.advance()
        if self._follower:
            self._follower.advance()
        self.objects.show_for(self.inputs.subject)
        for button in (self.afresh, self.save):
            button.setEnabled(self._follower is not None)

    def _save(self) -> None:
        if (folder := QFileDialog.getExistingDirectory(self, "Save the marks into")) and self._follower:
            with self.status.telling_errors():
                self.status.say(f"Saved as {self._follower.save(Path(folder))}.")

    def _options(self) -> Options:
        axes = self.inputs.subject.axes if self.inputs.subject else ""
        if model := self.models.applied:
            return Options.of(model=model, axes=axes)
        return Options(
            features=self.features.currentData(), find=self.finds.currentData(), saved=SAVED, axes=axes
        )

    def _learning_job(self) -> Job:
        return partial(
            learn,
            self.inputs.painted(),
            Options(features=self.features.currentData(), find=self.finds.currentData()),
        )

    def _update(self) -> None:
        subject, follower = self.inputs.subject, self._follower
        if not subject or not self.follow.isChecked():
            self._stop_following()
            self.status.say("Paused." if subject else "Choose an image.")
        elif follower and follower.image is subject.image and follower.strokes is subject.strokes:
            follower.choose(self._options(), self.objects.label.value())
        else:
            self._stop_following()
            self._follower = Follower(
                self._viewer, subject, self._options(), self.objects.label.value(), self.status.say
            )


def _menu(words: dict[str, str]) -> QComboBox:
    menu = QComboBox()
    for value, text in words.items():
        menu.addItem(text, value)
    return menu
