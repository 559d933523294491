"""The choice of an image, its strokes and its axes. Each image remembers its own."""

from dataclasses import dataclass, field

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.utils.events import Event
from qtpy.QtCore import QObject, Signal
from qtpy.QtWidgets import QComboBox, QPushButton

from segprop.apps.napari.chooser import LayerChooser
from segprop.apps.napari.layout import guess_axes, meanings
from segprop.apps.napari.mask import MADE_HERE, Mask
from segprop.apps.napari.solver import Histories
from segprop.apps.napari.source import Source
from segprop.core.cache import Cache
from segprop.core.edits import ObjectEdit
from segprop.core.errors import InputError

BRUSH_SIZE = 4  # pixels


@dataclass
class Subject:
    """An image, and what goes with it."""

    image: Image
    mask: Mask
    objects: Mask
    strokes: Labels | None = None
    chosen_axes: str = ""
    edits: tuple[ObjectEdit, ...] = ()
    histories: Histories = field(default_factory=Cache)

    @classmethod
    def of(cls, viewer: ViewerModel, image: Image) -> "Subject":
        return cls(image, Mask(viewer, image), Mask(viewer, image, "objects"))

    @property
    def axes(self) -> str:
        image = self.image
        if self.chosen_axes in meanings(image.ndim, image.rgb):
            return self.chosen_axes
        return guess_axes(image.level_shapes[0], image.rgb, image.axis_labels)


class InputPanel(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, viewer: ViewerModel, parent: QObject) -> None:
        super().__init__(parent)
        self._viewer = viewer
        self._subjects: dict[Image, Subject] = {}
        self.image, self.strokes, self.axes = LayerChooser(), LayerChooser(), QComboBox()
        self.new = QPushButton("New")
        self.new.setToolTip("Add an empty Labels layer that fits the image")
        self.image.chosen.connect(self._update)
        self.strokes.chosen.connect(self._strokes_chosen)
        self.axes.currentIndexChanged.connect(self._axes_chosen)
        self.new.clicked.connect(self._add_strokes)

    @property
    def subject(self) -> Subject | None:
        return self._subjects.get(self.image.layer)

    def painted(self) -> list[Source]:
        subjects = (each for each in self._subjects.values() if each.strokes is not None)
        return [Source.of(each.image, each.strokes, each.axes) for each in subjects]

    def start(self) -> None:
        """With the selected layers, or else the topmost."""
        layers = self._viewer.layers
        layers.events.connect(self._layers_changed)
        topmost_first = list(reversed(layers))
        for kind in (Image, Labels):
            for layer in (*layers.selection, *topmost_first):
                if isinstance(layer, kind):
                    self._adopt(layer)
        self._update()

    def stop(self) -> None:
        self._viewer.layers.events.disconnect(self._layers_changed)

    def _layers_changed(self, event: Event) -> None:
        if event.type == "inserted":
            self._adopt(event.value)
        has_new_pixels = event.type == "data" and isinstance(self._viewer.layers[event.index], Image)
        if has_new_pixels and (subject := self._subjects.get(self._viewer.layers[event.index])):
            subject.histories = Cache()
        if has_new_pixels or event.type in ("inserted", "removed", "changed", "reordered", "name"):
            self._update()

    def _adopt(self, layer: Layer) -> None:
        """A layer fills a choice that is still empty."""
        if isinstance(layer, Image) and self.image.layer is None:
            self.image.layer = layer
            self._subjects.setdefault(layer, Subject.of(self._viewer, layer))
        elif isinstance(layer, Labels) and MADE_HERE not in layer.metadata:
            is_free = all(each.strokes is not layer for each in self._subjects.values())
            if self.subject and self.subject.strokes is None and is_free:
                self.subject.strokes = layer

    def _update(self) -> None:
        layers = list(self._viewer.layers)
        images = [layer for layer in layers if isinstance(layer, Image)]
        self._subjects = {each: self._subjects.get(each) or Subject.of(self._viewer, each) for each in images}
        masks = [own.layer for each in self._subjects.values() for own in (each.mask, each.objects)]
        labels = [layer for layer in layers if isinstance(layer, Labels) and layer not in masks]
        for each in self._subjects.values():
            if each.strokes is not None and each.strokes not in labels:
                each.strokes = None
                each.mask.hand_over()  # it could not be made again
                each.objects.hand_over()
        self.image.offer(images, self.image.layer)
        self.strokes.offer(labels, self.subject.strokes if self.subject else None)
        self._offer_axes(self.subject)
        for control in (self.strokes, self.new):
            control.setEnabled(self.subject is not None)
        self.changed.emit()

    def _offer_axes(self, subject: Subject | None) -> None:
        self.axes.blockSignals(True)
        self.axes.clear()
        if subject:
            for axes, words in meanings(subject.image.ndim, subject.image.rgb).items():
                self.axes.addItem(f"{words} ({axes})", axes)
            self.axes.setCurrentIndex(self.axes.findData(subject.axes))
        self.axes.setEnabled(self.axes.count() > 1)
        self.axes.blockSignals(False)

    def _axes_chosen(self) -> None:
        if self.subject:
            self.subject.chosen_axes = self.axes.currentData()
            self.changed.emit()

    def _strokes_chosen(self) -> None:
        self._pair(self.strokes.layer)

    def _pair(self, strokes: Labels | None) -> None:
        """Strokes belong to one image, so that a model does not learn them on another."""
        for each in self._subjects.values():
            if each is self.subject or each.strokes is strokes:
                each.strokes, each.histories = strokes if each is self.subject else None, Cache()
        self._update()

    def _add_strokes(self) -> None:
        if not (subject := self.subject):
            return
        try:
            source = Source.of(subject.image, None, subject.axes)
        except InputError as error:
            self.failed.emit(error)
            return
        blank = np.zeros(source.layout.shape, np.uint8)
        layer = self._viewer.add_labels(
            blank, name=f"{source.name} strokes", opacity=1, **vars(source.placement)
        )
        layer.mode, layer.brush_size = "paint", BRUSH_SIZE
        self._pair(layer)
