"""The objects of a mask on disk: numbered and measured, a tile at a time."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from segprop.analysis.objects.find import Parting
from segprop.analysis.objects.measure import ROWS_AT_ONCE, Measurer, ShapeMeasures
from segprop.analysis.objects.stitch import without_specks
from segprop.analysis.objects.tally import Tally
from segprop.core.arrays.tiles import Span, relative, shared, whole, widened
from segprop.core.axes import check_spacing
from segprop.core.objects import Object
from segprop.io.slides.mosaic import Mosaic
from segprop.io.tables import encode_csv
from segprop.workflows.measuring import IDENTITY, Counting, measurer_of, named_rows, scale_of
from segprop.workflows.runner.run import Runner
from segprop.workflows.slides.masking import TimePoint
from segprop.workflows.slides.parting import part_frame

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
    pieces, found = part_frame(frame, mask, counting.class_ids, parting, runner)
    ranks = found.keys // math.prod(mask.shape)
    kept = without_specks(found, ranks, counting.min_size)
    dtype = np.promote_types(np.uint16, np.min_scalar_type(kept.sum()))
    numbers = replace(
        pieces.mosaic, folder=pieces.mosaic.folder / f"at least {counting.min_size}", dtype=dtype
    )
    tables = zip(numbers.cores, pieces.by_tile((kept.cumsum() * kept)[found.objects]), strict=True)
    waiting = [(core, table) for core, table in tables if not numbers.path(core).is_file()]
    runner.run("Numbering objects", partial(_renumber, pieces.mosaic, numbers), waiting)
    return Counted(numbers, np.array(counting.class_ids)[ranks[kept]], found.tally.only(kept))


def _renumber(pieces: Mosaic, numbers: Mosaic, item: tuple[Span, np.ndarray]) -> None:
    core, table = item
    numbers.write(core, np.pad(table, (1, 0))[pieces[core]])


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
