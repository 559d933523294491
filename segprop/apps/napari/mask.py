"""The Labels layer that shows one image's mask. Once the user edits it, it is theirs and is left alone."""

import zlib
from copy import deepcopy
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels

from segprop.apps.napari.solver import SolvedFrame
from segprop.apps.napari.source import Source

OPACITY = 0.35
MADE_HERE = "segprop mask"  # a key of the layer's metadata
EDITS = ("labels_update", "paint", "data")  # the first comes while the brush is still down


class Mask:
    def __init__(self, viewer: ViewerModel, image: Image, kind: str = "mask") -> None:
        """Of the kind "objects", it shows their outlines."""
        self._viewer, self._image, self._kind = viewer, image, kind
        self._layer: Any = None
        self._colours: object = None
        self._is_writing = False
        self._checksum: int | None = None
        """Of a finished mask. It shows a script's edits, of which napari tells nobody."""

    @property
    def layer(self) -> Labels | None:
        """None if it has been removed or edited."""
        return next((layer for layer in self._viewer.layers if layer is self._layer), None)

    def begin(self, source: Source, strokes: Labels | None, answer: SolvedFrame) -> None:
        """A new mask from its first frame. The others are blank, so that no older solve shows."""
        data = np.zeros(source.layout.shape, answer.labels.dtype)
        source.layout.put(data, answer.frame, answer.labels)
        if self._is_ours() and self._layer.ndim != data.ndim:
            self._viewer.layers.remove(self._layer)
        if self.layer is None:
            layer = Labels(data, name=f"{source.name} {self._kind}", **vars(source.placement))
            layer.opacity, layer.contour = (OPACITY, 0) if self._kind == "mask" else (1, 1)
            self._add(layer, strokes)
        else:
            self._replace(data)
            self.place(source)
        if strokes is None or self._kind != "mask":
            return
        if strokes.colormap is not self._colours and not strokes.show_selected_label:
            self._colours, self._layer.colormap = strokes.colormap, deepcopy(strokes.colormap)

    def extend(self, source: Source, answer: SolvedFrame) -> None:
        if not np.can_cast(answer.labels.dtype, self._layer.data.dtype):
            self._replace(self._layer.data.astype(answer.labels.dtype))
        source.layout.put(self._layer.data, answer.frame, answer.labels)

    def refresh(self) -> None:
        if self.layer is not None:
            self._layer.refresh()

    def finish(self) -> None:
        self._checksum = None if self.layer is None else zlib.crc32(self._layer.data)

    def clear(self) -> None:
        if self._is_ours() and self._layer.data.any():
            self._replace(np.zeros(self._layer.data.shape, self._layer.data.dtype))
        self.finish()

    def place(self, source: Source) -> None:
        if self.layer is not None and self._layer.data.shape == source.layout.shape:
            for name, value in vars(source.placement).items():
                own = self._layer.affine.affine_matrix if name == "affine" else getattr(self._layer, name)
                if not np.array_equal(own, value):
                    setattr(self._layer, name, value)

    def _is_ours(self) -> bool:
        if self.layer is not None and self._checksum not in (None, zlib.crc32(self._layer.data)):
            self.hand_over()
        self._checksum = None
        return self.layer is not None

    def _add(self, layer: Labels, strokes: Labels | None) -> None:
        """Above the image and below the strokes, and without taking the brush away from them."""
        layers, selected = self._viewer.layers, list(self._viewer.layers.selection)
        place = max(layers.index(self._image) + 1, 0 if strokes is None else layers.index(strokes))
        self.hand_over()  # any that was removed may come back
        self._layer, layer.metadata = layer, {MADE_HERE: True}
        layers.insert(place, layer)
        layers.selection = selected
        for name in EDITS:
            layer.events[name].connect(self.hand_over)

    def _replace(self, data: np.ndarray) -> None:
        self._is_writing = True
        try:
            self._layer.data = data
        finally:
            self._is_writing = False

    def hand_over(self) -> None:
        """From now on the layer is the user's, and the next mask gets a new one."""
        if self._layer is not None and not self._is_writing:
            for name in EDITS:
                self._layer.events[name].disconnect(self.hand_over)
            self._layer = self._colours = None
