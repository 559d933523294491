"""The part of the widget that learns, saves and loads a model."""

from collections.abc import Callable, Iterable
from pathlib import Path

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QCheckBox, QFileDialog, QGroupBox, QHBoxLayout, QPushButton, QVBoxLayout

from segprop.apps.live.cancel import Canceller, CheckCancelled
from segprop.apps.live.task import Task
from segprop.apps.napari.status import StatusLabel
from segprop.segmentation.model import Model, load_model
from segprop.workflows.learn import check_model_target

SUFFIX = ".segprop"
FILES = f"segprop models (*{SUFFIX});;All files (*)"
MOST_LISTED = 8  # classes

Job = Callable[[CheckCancelled], Iterable[Model]]


class ModelPanel(QGroupBox):
    changed = Signal()

    def __init__(self, gather: Callable[[], Job]) -> None:
        """`gather` gathers what there is to learn from."""
        super().__init__("Model")
        self._gather, self._canceller = gather, Canceller()
        self._model: Model | None = None
        self._task: Task[Model] | None = None
        self.learn, self.save, self.load = QPushButton("Learn"), QPushButton("Save…"), QPushButton("Load…")
        self.apply, self.status = QCheckBox("Apply to the image"), StatusLabel()
        self.learn.setToolTip("From the strokes of every image that has some")
        self.learn.clicked.connect(self._learn)
        self.save.clicked.connect(self._save)
        self.load.clicked.connect(self._load)
        self.apply.toggled.connect(self.changed)
        self.save.setEnabled(False)
        self.apply.setEnabled(False)

        column, row = QVBoxLayout(self), QHBoxLayout()
        for button in (self.learn, self.save, self.load):
            row.addWidget(button)
        column.addLayout(row)
        column.addWidget(self.apply)
        column.addWidget(self.status, alignment=Qt.AlignmentFlag.AlignTop)

    @property
    def applied(self) -> Model | None:
        return self._model if self.apply.isChecked() else None

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def advance(self) -> None:
        if (task := self._task) and task.has_ended:
            self._task = None
            if task.error:
                self.status.say(task.error)
            else:
                self._take(task.answers[0])

    def stop(self) -> None:
        self._canceller.want(None)

    def _take(self, model: Model) -> None:
        self._model = model
        self.status.say(_describe(model))
        self.save.setEnabled(True)
        self.apply.setEnabled(True)
        self.apply.setChecked(True)
        self.changed.emit()

    def _learn(self) -> None:
        with self.status.telling_errors():
            self._task = Task(self._canceller, self._gather())
            self.status.say("Learning…")

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load a model", "", FILES)[0]:
            self._task = Task(self._canceller, lambda _: [load_model(name)])
            self.status.say("Loading…")

    def _save(self) -> None:
        if self._model and (
            name := QFileDialog.getSaveFileName(self, "Save the model", f"model{SUFFIX}", FILES)[0]
        ):
            with self.status.telling_errors():
                check_model_target(Path(name), [])
                self._model.save(name)
                self.status.say(f"Saved as {Path(name).name}.")


def _describe(model: Model) -> str:
    ids = model.classes.tolist()
    shares = [
        f"{model.names.get(each, f'label {each}')} {model.held_out[each]:.0%}"
        for each in ids
        if each in model.held_out
    ]
    tested = f" Unseen strokes predicted right: {', '.join(shares[:MOST_LISTED])}." if shares else ""
    return f"{len(ids)} classes.{tested}"
