"""What a scribble file means: which pixels are marked, and as which class."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from segprop.arrays.ids import as_ids, check_class_count
from segprop.errors import InputError, blaming
from segprop.files.classes import Style, read_legend
from segprop.files.levels import are_shades, recover_levels
from segprop.files.painting import Painting
from segprop.files.photos import Photo
from segprop.files.raster import Raster, read_raster
from segprop.limits import describe_shape
from segprop.palette import Colour, colour_name, default_colours, ids_of_brushes

SAVED_AS_IDS = "saved as ids"


@dataclass(frozen=True)
class Scribbles:
    marks: np.ndarray
    """0 where unmarked, else the class's number: 1 for the first of `ids`. A user's id may itself be 0."""
    ids: list[int]
    colours: list[Colour]
    kind: str = SAVED_AS_IDS
    names: dict[int, str] = field(default_factory=dict)

    @property
    def counts(self) -> list[int]:
        return np.bincount(self.marks[self.marks > 0], minlength=len(self.ids) + 1)[1:].tolist()

    @property
    def palette(self) -> dict[int, Colour]:
        return dict(zip(self.ids, self.colours, strict=True))

    def without_zero(self) -> "Scribbles":
        """Fit to be saved with 0 for unmarked: a class with the id 0 takes the lowest free id."""
        free = min(set(range(1, len(self.ids) + 2)) - set(self.ids))
        return from_ids(np.array([0, *(class_id or free for class_id in self.ids)])[self.marks])

    def styled(self, classes: Mapping[int, Style]) -> "Scribbles":
        colours = [classes[key].colour if key in classes else own for key, own in self.palette.items()]
        return replace(self, colours=colours, names={key: each.name for key, each in classes.items()})

    def to_ids(self, numbers: np.ndarray) -> np.ndarray:
        return np.array([0, *self.ids], np.min_scalar_type(max(self.ids)))[numbers]

    def describe(self) -> str:
        classes = [
            f"{colour_name(colour)} {count:,} px (id {class_id})"
            for class_id, colour, count in zip(self.ids, self.colours, self.counts, strict=True)
        ]
        listed = ", ".join(classes[:12]) + (", ..." if len(classes) > 12 else "")
        mostly = self.ids[np.argmax(self.counts)] if max(self.counts) > self.marks.size / 2 else None
        hint = "" if mostly is None else f"; if id {mostly} is the canvas, pass --unmarked {mostly}"
        return f"{len(classes)} classes, {self.kind}: {listed}{hint}"


def read_scribbles(path: Path, photo: Photo, unmarked: int | None = None) -> Scribbles:
    """Strokes that are ready to segment `photo` with."""
    scribbles = read_strokes(path, photo, unmarked)
    with blaming(path):
        check_class_count(len(scribbles.ids))
    return scribbles


def read_strokes(path: Path, photo: Photo, unmarked: int | None = None) -> Scribbles:
    """Whatever strokes the file holds, even none."""
    raster, legend = read_raster(path, "ZYX" if len(photo.shape) == 3 else None), read_legend(path)
    with blaming(path):
        raster = _without_missing(raster, unmarked or 0)
        shape = raster.pixels.shape
        if shape == photo.shape and len(shape) == 3:
            return from_ids(raster.pixels, unmarked or 0)
        _check_shape(shape[:-1] if raster.axes.endswith("C") else shape, photo.shape)
        if len(photo.shape) == 3:
            raise InputError("strokes for a stack must be class ids; save them as an integer TIFF")
        if raster.pixels.ndim == 2 and raster.pixels.dtype != np.uint8 and not are_shades(raster.pixels):
            return from_ids(raster.pixels, unmarked or 0)
        if legend and raster.palette is not None and raster.alpha is None:  # as the painting page saves it
            return from_ids(raster.pixels, unmarked or 0, raster.palette).styled(legend.classes)
        return _from_picture(raster, photo, unmarked).styled(legend.classes if legend else {})


def from_ids(values: np.ndarray, unmarked: int | None = 0, palette: np.ndarray | None = None) -> Scribbles:
    marked = values != unmarked
    found, indices = np.unique(as_ids(values[marked]), return_inverse=True)
    marks = np.zeros(values.shape, np.min_scalar_type(len(found)))
    marks[marked] = indices + 1
    ids = found.tolist()
    colours = [] if palette is None else [tuple(colour) for colour in palette[found].tolist()]
    # A palette of greys or repeats was not chosen to be looked at.
    chosen = len(set(colours)) == len(ids) and any(len(set(colour)) > 1 for colour in colours)
    return Scribbles(marks, ids, colours if chosen else default_colours(ids))


def _without_missing(raster: Raster, unmarked: int) -> Raster:
    """Where a map's file says that it has no data, there is no stroke."""
    if not raster.no_data or raster.axes.endswith("C"):
        return raster
    missing = (raster.pixels == raster.no_data) | np.isnan(raster.pixels)
    return replace(raster, pixels=np.where(missing, unmarked, raster.pixels))


def _check_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        turn = ", and turned as viewers show it" if shape == wanted[::-1] else ""
        raise InputError(
            f"it is {describe_shape(shape)} but the photo is {describe_shape(wanted)}; "
            f"save the strokes at the photo's size{turn}"
        )


def _from_picture(raster: Raster, photo: Photo, unmarked: int | None) -> Scribbles:
    picture = Painting.of(raster, photo, unmarked)
    if (values := picture.plain_ids()) is not None:
        if unmarked is None and picture.raster.alpha is not None:
            unmarked = int(values[picture.raster.alpha == 0][0])
        return from_ids(values, unmarked or 0, raster.palette)

    marks, colours = picture.strokes()
    if picture.holds_lossy_ids(colours):
        levels = recover_levels(colours)
        return from_ids(np.array([-1, *levels], np.int16)[marks], -1)
    brush_ids = ids_of_brushes(colours)
    found = from_ids(np.array([0, *brush_ids], np.uint8)[marks])
    return replace(found, colours=[colours[brush_ids.index(each)] for each in found.ids], kind=picture.kind)
