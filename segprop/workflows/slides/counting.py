"""The objects of a mask on disk: pieces per tile, joined across tiles, and then numbered."""

import io
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from segprop.analysis.objects.find import Parting
from segprop.analysis.objects.measure import ROWS_AT_ONCE, Measurer, ShapeMeasures
from segprop.analysis.objects.shards import Shards, find_shards, object_sides, rim_of
from segprop.analysis.objects.stitch import match, stitch
from segprop.analysis.objects.tally import Tally
from segprop.analysis.objects.usual import Usual
from segprop.core.arrays.tiles import Span, relative, shared, whole, widened
from segprop.core.axes import check_spacing
from segprop.core.objects import Object
from segprop.io.atomic import write_files
from segprop.io.slides.mosaic import Mosaic
from segprop.io.tables import encode_csv
from segprop.workflows.measuring import IDENTITY, Counting, measurer_of, named_rows, scale_of
from segprop.workflows.runner.run import Runner
from segprop.workflows.slides.masking import TimePoint

NOTES, SIZES = ".npz", ".sizes.npz"  # beside each tile of pieces
MARGIN = 64  # pixels that are read beyond a tile, to hold most of the objects that start in it
LARGEST_BOX = 2**26  # pixels; the shape of an object that is larger is not measured


@dataclass(frozen=True)
class Counted:
    numbers: Mosaic
    class_ids: np.ndarray
    """Of each object."""
    tally: Tally


def count_frames(
    frames: Sequence[TimePoint],
    masks: Sequence[Mosaic],
    counting: Counting,
    parting: Parting,
    names: Mapping[int, str],
    table: Path,
    runner: Runner,
) -> tuple[list[Mosaic], dict[str, int]]:
    """Write the table, and return each frame's numbers and the counts of all."""
    with frames[0].file.open() as slide:
        sample = slide.photo(whole([1] * len(slide.shape)))
    parting = replace(parting, spacing=check_spacing(slide.spacing, len(slide.shape)))
    numbers, counts = [], Counter[int]()
    measurer = measurer_of(sample, masks[0].shape, counting)
    titles = [*IDENTITY, *measurer.columns]
    with table.open("wb") as file:
        file.write(header := encode_csv(titles, ()))
        for frame, mask in zip(frames, masks, strict=True):
            counted = _count(frame, mask, parting, counting, runner)
            picture = frame.file.stem + (f"_{frame.number:05d}" if len(frames) > 1 else "")
            class_ids = counted.class_ids.tolist()
            shapes = _shapes(counted, measurer, runner)
            rows = measurer.rows(counted.tally, shapes, class_ids, range(1, len(shapes) + 1))
            rows = named_rows(rows, picture, names, scale_of(sample)[1])
            while some := list(islice(rows, ROWS_AT_ONCE)):
                file.write(encode_csv(titles, some).removeprefix(header))
            numbers.append(counted.numbers)
            counts.update(class_ids)
    return numbers, {f"count_{class_id}": counts[class_id] for class_id in counting.class_ids}


def _count(frame: TimePoint, mask: Mosaic, parting: Parting, counting: Counting, runner: Runner) -> Counted:
    assert parting.spacing
    folder = frame.folder / f"pieces of {list(counting.class_ids)}"
    pieces = Mosaic(folder, mask.shape, object_sides(mask.shape, parting.spacing), np.dtype(np.uint32))
    unsized = [core for core in pieces.cores if not pieces.path(core, SIZES).is_file()]
    task = partial(_size, frame, mask, pieces, counting.class_ids, parting)
    runner.run("Sizing objects", task, unsized, len(pieces.cores) - len(unsized))
    usual = {
        class_id: Usual.of(
            np.concatenate([_note(pieces, core, str(class_id), SIZES) for core in pieces.cores])
        )
        for class_id in counting.class_ids
    }
    missing, parting = pieces.missing(), replace(parting, usual=usual)
    task = partial(_find, frame, mask, pieces, counting.class_ids, parting)
    runner.run("Finding objects", task, missing, len(pieces.cores) - len(missing))

    keys = [_note(pieces, core, "keys") for core in pieces.cores]
    starts = np.cumsum([0, *map(len, keys)])
    sums = (np.concatenate([_note(pieces, core, name) for core in pieces.cores]) for name in Tally._fields)
    matches = _matches(pieces, starts)
    found = stitch(np.concatenate(keys), matches, Tally(*sums), math.prod(mask.shape), counting.min_size)

    dtype = np.promote_types(np.uint16, np.min_scalar_type(len(found.ranks)))
    numbers = replace(pieces, folder=folder / f"at least {counting.min_size}", dtype=dtype)
    tables = zip(pieces.cores, np.split(found.numbers, starts[1:-1]), strict=True)
    waiting = [(core, table) for core, table in tables if not numbers.path(core).is_file()]
    runner.run("Numbering objects", partial(_renumber, pieces, numbers), waiting)
    return Counted(numbers, np.array(counting.class_ids)[found.ranks], found.tally)


def _shapes(counted: Counted, measurer: Measurer, runner: Runner) -> list[ShapeMeasures]:
    """Each object is read whole, with the tile in which its box starts."""
    starts, stops, numbers = counted.tally.starts, counted.tally.stops, counted.numbers
    fits = (stops - starts).prod(axis=1) <= LARGEST_BOX
    if too_large := np.count_nonzero(~fits):
        runner.say(
            f"warning: {too_large:,} object(s) span over {LARGEST_BOX:,} pixels, so their outline, solidity, "
            "skeleton and nesting are left empty; crop the slide to measure those"
        )
    table = np.column_stack([1 + np.arange(len(starts)), counted.class_ids, starts, stops])[fits]
    homes = np.ravel_multi_index(tuple((starts[fits] // numbers.sides).T), numbers.shape)
    order = np.argsort(homes, kind="stable")
    tiles = np.split(table[order], np.flatnonzero(np.diff(homes[order])) + 1) if len(table) else []
    task, shapes = (
        partial(_measure, numbers, measurer, len(set(counted.class_ids)) > 1),
        [ShapeMeasures()] * len(starts),
    )
    for some in runner.results("Measuring objects", task, tiles):
        for number, shape in some.items():
            shapes[number - 1] = shape
    return shapes


def _measure(
    numbers: Mosaic, measurer: Measurer, nested: bool, table: np.ndarray
) -> dict[int, ShapeMeasures]:
    """`table` has a row for each object: its number, its class, and the two corners of its box."""
    ndim, shapes = len(numbers.shape), {}
    starts = table[:, 2 : 2 + ndim]
    window = widened(
        tuple(map(slice, starts.min(axis=0), starts.max(axis=0))), [MARGIN] * ndim, numbers.shape
    )
    seen = numbers[window]
    for number, class_id, *corners in table.tolist():
        around = measurer.around(box := tuple(map(slice, corners[:ndim], corners[ndim:])))
        near = seen[relative(around, window)] if shared(around, window) == around else numbers[around]
        one = Object(class_id, box, near[relative(box, around)] == number)
        shapes[number] = measurer.shape_of(one, number, near if nested else None)
    return shapes


def _size(
    frame: TimePoint, mask: Mosaic, pieces: Mosaic, class_ids: Sequence[int], parting: Parting, core: Span
) -> None:
    """A first parting, which knows no usual size yet."""
    sizes = _shards(
        frame, mask, class_ids, replace(parting, usual=dict.fromkeys(class_ids, Usual())), core
    ).sizes
    _write_notes(pieces.path(core, SIZES), dict(zip(map(str, class_ids), sizes, strict=True)))


def _shards(frame: TimePoint, mask: Mosaic, class_ids: Sequence[int], parting: Parting, core: Span) -> Shards:
    return find_shards(
        mask.__getitem__, lambda box: frame.read([box])[0], mask.shape, core, class_ids, parting
    )


def _find(
    frame: TimePoint, mask: Mosaic, pieces: Mosaic, class_ids: Sequence[int], parting: Parting, core: Span
) -> None:
    shards = _shards(frame, mask, class_ids, parting, core)
    own = shards.numbers[relative(core, rim_of(core, mask.shape))]
    tally = Tally.of(own, len(shards.keys), frame.read([core])[0], [span.start for span in core])
    notes: dict[str, Any] = tally._asdict() | {"keys": shards.keys}
    for axis in range(own.ndim):  # the two layers that it shares with each neighbour
        layers = shards.numbers.swapaxes(0, axis)
        notes |= {f"first {axis}": layers[:2], f"last {axis}": layers[-2:]}
    _write_notes(pieces.path(core, NOTES), notes)
    pieces.write(core, own)


def _write_notes(path: Path, notes: dict[str, Any]) -> None:
    np.savez(buffer := io.BytesIO(), **notes)
    write_files({path: buffer.getvalue()})


def _note(pieces: Mosaic, core: Span, name: str, suffix: str = NOTES) -> np.ndarray:
    with np.load(pieces.path(core, suffix)) as notes:
        return notes[name]


def _matches(pieces: Mosaic, starts: np.ndarray) -> Iterator[np.ndarray]:
    """Between each tile and the next along each axis. `starts` gives each tile's first piece."""
    cores, counts = pieces.cores, -(-np.array(pieces.shape) // pieces.sides)
    for number, core in enumerate(cores):
        for axis, (span, side) in enumerate(zip(core, pieces.shape, strict=True)):
            if span.stop < side:
                beyond = number + math.prod(counts[axis + 1 :])
                pairs = match(
                    _note(pieces, core, f"last {axis}"), _note(pieces, cores[beyond], f"first {axis}")
                )
                yield pairs - 1 + starts[[[number], [beyond]]]


def _renumber(pieces: Mosaic, numbers: Mosaic, item: tuple[Span, np.ndarray]) -> None:
    core, table = item
    numbers.write(core, np.pad(table, (1, 0))[pieces[core]])
