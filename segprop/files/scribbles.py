"""What a scribble file means: which pixels are marked, and as which class."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from segprop.arrays.ids import as_ids, check_class_count
from segprop.arrays.values import to_screen
from segprop.errors import InputError, blaming
from segprop.files.brushes import find_brushes
from segprop.files.classes import Style, read_legend
from segprop.files.photos import Photo, flatten
from segprop.files.raster import Raster, read_raster
from segprop.limits import describe_shape
from segprop.palette import Colour, colour_name, default_colours, ids_of_brushes

SAVED_AS_IDS = "saved as ids"
SAME = 24  # colours this close count as equal when deciding what the strokes were painted on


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
    raster, legend = read_raster(path), read_legend(path)
    with blaming(path):
        shape = raster.pixels.shape
        if shape == photo.shape and len(shape) == 3:
            return from_ids(raster.pixels, unmarked or 0)
        _check_shape(shape[:-1] if raster.axes.endswith("C") else shape, photo.shape)
        if len(photo.shape) == 3:
            raise InputError("strokes for a stack must be class ids; save them as an integer TIFF")
        if raster.pixels.ndim == 2 and raster.pixels.dtype != np.uint8:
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


def _check_shape(shape: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if shape != wanted:
        turn = ", and turned as viewers show it" if shape == wanted[::-1] else ""
        raise InputError(
            f"it is {describe_shape(shape)} but the photo is {describe_shape(wanted)}; "
            f"save the strokes at the photo's size{turn}"
        )


def _from_picture(raster: Raster, photo: Photo, unmarked: int | None) -> Scribbles:
    if raster.pixels.ndim == 3 and raster.pixels.shape[-1] == 4:  # RGBA, from an array or a deep TIFF
        alpha = np.rint(raster.pixels[..., 3] * (255 / (raster.pixels[..., 3].max() or 1))).astype(np.uint8)
        raster = Raster(to_screen(raster.pixels[..., :3]), "YXC", alpha if alpha.min() < 255 else None)
    paint, seen = (to_screen(np.atleast_3d(colours)) for colours in (raster.colours, flatten(raster)))

    step = max(1, round((raster.pixels.size / 200_000) ** 0.5))
    sample = seen[::step, ::step]
    shown = np.s_[:] if raster.alpha is None else raster.alpha[::step, ::step] > 0
    canvas = np.broadcast_to(_commonest(sample), seen.shape)
    off_photo, off_canvas = (_difference(sample, under[::step, ::step]) for under in (photo.rgb, canvas))
    on_photo = off_photo.mean() < off_canvas.mean() and _mostly(off_photo[shown] <= SAME)

    if not on_photo and (values := _plain_ids(raster)) is not None:
        if unmarked is None and raster.alpha is not None:
            unmarked = int(values[raster.alpha == 0][0])
        return from_ids(values, unmarked or 0, raster.palette)

    if raster.alpha is not None and not on_photo:
        kind, (marks, colours) = "on a transparent layer", find_brushes(paint, raster.alpha, None, 0)
    else:
        kind, under, off = (
            ("painted on the photo", photo.rgb, off_photo)
            if on_photo
            else ("on a plain canvas", canvas, off_canvas)
        )
        if not on_photo and np.mean(off <= 3) < 0.3:
            raise InputError(
                "it is neither a plain canvas nor a copy of this photo; "
                "check that it is the right file, or paint on a transparent layer"
            )
        noise = max(6 * float(np.median(off)), 32) if raster.lossy or np.median(off) > 0 else 0
        marks, colours = find_brushes(seen, _difference(seen, under), under, noise)
    brush_ids = ids_of_brushes(colours)
    found = from_ids(np.array([0, *brush_ids], np.uint8)[marks])
    return Scribbles(found.marks, found.ids, [colours[brush_ids.index(each)] for each in found.ids], kind)


def _plain_ids(raster: Raster) -> np.ndarray | None:
    """The file's values, if they are ids and not shades of paint."""
    values = raster.pixels
    if values.ndim == 3:
        if raster.alpha is not None or values.dtype != np.uint8 or (values[..., 1:] != values[..., :1]).any():
            return None
        values = values[..., 0]
    if raster.alpha is not None:
        keyed = np.isin(raster.alpha, (0, 255)).all() and np.ptp(values[raster.alpha == 0]) == 0
        if not keyed or (values[raster.alpha > 0] == values[raster.alpha == 0][0]).any():
            return None
    shades = values if raster.palette is None else raster.palette.sum(axis=1, dtype=np.uint16)[values]
    return None if raster.lossy or _has_soft_edges(values, shades) else values


def _has_soft_edges(values: np.ndarray, shades: np.ndarray) -> bool:
    """Whether most values occur only on slopes between a lighter and a darker pixel."""
    counts = np.bincount(values.ravel())
    if np.count_nonzero(counts) < 7:
        return False
    slope = (ndimage.minimum_filter(shades, 3) < shades) & (shades < ndimage.maximum_filter(shades, 3))
    fringe = np.bincount(values[slope], minlength=len(counts)) > 0.8 * counts
    return _mostly(fringe[counts > 0])


def _mostly(flags: np.ndarray) -> bool:
    return bool(2 * np.count_nonzero(flags) > flags.size)


def _commonest(rgb: np.ndarray) -> np.ndarray:
    colours = rgb.reshape(-1, 3)
    _, first, counts = np.unique(colours @ [65536, 256, 1], return_index=True, return_counts=True)
    return colours[first[counts.argmax()]]


def _difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    gaps = np.maximum(first, second) - np.minimum(first, second)
    return np.maximum(np.maximum(gaps[..., 0], gaps[..., 1]), gaps[..., 2])
