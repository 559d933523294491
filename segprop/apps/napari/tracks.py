"""Open what `segprop track` found as two layers: the objects' numbers, and their tracks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask.array as da
import napari
import numpy as np
import pandas as pd
from napari.layers import Image as ImageLayer

from segprop.apps.napari.layout import meanings
from segprop.apps.napari.placement import Placement
from segprop.core.errors import InputError
from segprop.io.folders import list_photos
from segprop.io.frames.folder import natural_key
from segprop.io.truth import read_labels

LayerData = tuple[Any, dict[str, Any], str]
NEEDED = "object", "frame", "parent", "x0", "x1", "y0", "y1"


def reader_for(path: str | list[str]) -> Callable[[str], list[LayerData]] | None:
    return read_tracks if isinstance(path, str) else None


def read_tracks(path: str) -> list[LayerData]:
    """From objects.csv, and the folder of objects beside it."""
    table = pd.read_csv(path, encoding_errors="replace")
    if missing := [name for name in NEEDED if name not in table]:
        raise InputError(f"{path}: it has no column {missing[0]}; open the table that segprop track wrote")
    numbers = _lazy_numbers(Path(path).with_name("objects"))
    axes, shape, placement = _like_the_clip(numbers.shape)
    spread = da.broadcast_to(numbers[tuple(None if each == "C" else slice(None) for each in axes)], shape)
    layers = [(spread, {"name": "objects", **placement}, "labels")]
    if table.empty:
        return layers
    middles = {
        each: (table[f"{each.lower()}0"] + table[f"{each.lower()}1"] - 1) / 2
        for each in axes
        if each in "ZYX"
    }
    columns = {"T": table["frame"], "C": np.zeros(len(table)), **middles}
    points = np.column_stack([table["object"], *(columns[each] for each in axes)])
    daughters = table[table["parent"].isin(table["object"])].drop_duplicates("object")
    graph = {int(own): [int(mother)] for own, mother in daughters[["object", "parent"]].to_numpy()}
    features = table.select_dtypes("number").dropna(axis="columns").reset_index(drop=True)
    return [
        *layers,
        (points, {"name": "tracks", "graph": graph, "features": features, **placement}, "tracks"),
    ]


def _lazy_numbers(folder: Path) -> Any:
    """A frame is read when it is shown."""
    files = sorted(list_photos(folder), key=lambda path: natural_key(path.stem))

    def read(block_id: tuple[int, ...]) -> np.ndarray:
        return read_labels(files[block_id[0]]).astype(np.uint32)[None]

    chunks = (1,) * len(files), *((side,) for side in read_labels(files[0]).shape)
    name = f"objects-{uuid4()}"  # napari caches by it, and the files may have been written again
    return da.map_blocks(read, name=name, chunks=chunks, meta=np.empty((0,) * len(chunks), np.uint32))


def _like_the_clip(shape: tuple[int, ...]) -> tuple[str, tuple[int, ...], dict[str, Any]]:
    """The axes, shape and placement of the top image that has such frames. Without one, plain pixels."""
    viewer, plain = napari.current_viewer(), "T" + "ZYX"[1 - len(shape) :]
    for layer in reversed(viewer.layers if viewer else []):
        if not isinstance(layer, ImageLayer):
            continue
        own = tuple(map(int, layer.level_shapes[0]))
        for axes in meanings(layer.ndim, layer.rgb):
            sides = tuple(side for each, side in zip(axes, own, strict=True) if each != "C")
            if axes.replace("C", "") == plain and sides == shape:
                return axes, own, vars(Placement.of(layer, own))
    return plain, shape, {}
