"""Part a mask on disk: pieces in each tile, joined across tiles, and wide clumps once more as wholes."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from segprop.analysis.objects.find import Parting
from segprop.analysis.objects.shards import Shards, find_shards, object_sides, rim_of
from segprop.analysis.objects.stitch import Stitched, match, stitch
from segprop.analysis.objects.tally import Tally
from segprop.analysis.objects.usual import Usual
from segprop.analysis.objects.wide import Clump, Parted, laid_over, part_clump, wide_clumps
from segprop.core.arrays.tiles import Span, cells, relative, whole
from segprop.io.atomic import write_files
from segprop.io.slides.mosaic import Mosaic
from segprop.workflows.runner.run import Runner
from segprop.workflows.slides.masking import TimePoint

NOTES = ".npz"  # beside each tile of pieces

Place = tuple[int, ...]
"""Of a tile among the tiles."""


@dataclass(frozen=True)
class Tiles:
    """Each numbers its own pieces, and has notes on them."""

    mosaic: Mosaic

    @cached_property
    def starts(self) -> np.ndarray:
        """Each tile's first piece among those of all, and then their count."""
        return np.cumsum([0, *map(len, self._notes("keys"))])

    @property
    def places(self) -> list[Place]:
        return [place for place, _, _ in cells(whole(self.mosaic.shape), self.mosaic.sides)]

    def by_tile(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self.starts[1:-1])

    def stitched(self, matches: Iterable[np.ndarray] = ()) -> Stitched:
        keys, sizes, clumps, *sums = (
            np.concatenate(self._notes(name)) for name in ("keys", "whole sizes", "clumps", *Tally._fields)
        )
        clumps = clumps + np.repeat(self.starts[:-1], np.diff(self.starts))
        return stitch(keys, sizes, clumps, matches, Tally(*sums))

    def matches(self) -> Iterator[np.ndarray]:
        """Between each tile and the next along each axis."""
        mosaic = self.mosaic
        cores, counts = mosaic.cores, -(-np.array(mosaic.shape) // mosaic.sides)
        for number, core in enumerate(cores):
            for axis, (span, side) in enumerate(zip(core, mosaic.shape, strict=True)):
                if span.stop < side:
                    beyond = number + math.prod(counts[axis + 1 :])
                    pairs = match(
                        self._note(core, f"last {axis}"), self._note(cores[beyond], f"first {axis}")
                    )
                    yield pairs - 1 + self.starts[[[number], [beyond]]]

    def _note(self, core: Span, name: str) -> np.ndarray:
        with np.load(self.mosaic.path(core, NOTES)) as notes:
            return notes[name]

    def _notes(self, name: str) -> list[np.ndarray]:
        return [self._note(core, name) for core in self.mosaic.cores]


@dataclass(frozen=True)
class Round:
    """One parting of a frame. It is small enough to go with every task."""

    frame: TimePoint
    mask: Mosaic
    class_ids: Sequence[int]
    parting: Parting
    pieces: Mosaic

    def run(self, title: str, runner: Runner) -> tuple[Tiles, Stitched, list[Clump]]:
        missing, tiles = self.pieces.missing(), Tiles(self.pieces)
        runner.run(title, self._find, missing, len(self.pieces.cores) - len(missing))
        found = tiles.stitched(tiles.matches())
        assert self.parting.spacing
        clumps = list(wide_clumps(found, self.mask.shape, self.pieces.sides, self.parting.spacing))
        objects = dict(zip(tiles.places, tiles.by_tile(found.objects), strict=True))
        if waiting := [each for each in clumps if not self._path(each).is_file()]:
            items = [(each, {place: objects[place] for place in self._places(each)}) for each in waiting]
            runner.run("Parting wide objects", self._part, items)
        return tiles, found, clumps

    def usual(self, found: Stitched, clumps: Sequence[Clump]) -> dict[int, Usual]:
        sizes, ranks = [found.sizes.copy()], [found.keys // math.prod(self.mask.shape)]
        for clump in clumps:
            parted = self._parted(clump)
            sizes[0][clump.members[parted.replaced]] = 0
            sizes.append(parted.sizes)
            ranks.append(np.full(len(parted.sizes), clump.rank))
        every, owners = np.concatenate(sizes), np.concatenate(ranks)
        return {class_id: Usual.of(every[owners == rank]) for rank, class_id in enumerate(self.class_ids)}

    def mended(self, tiles: Tiles, found: Stitched, clumps: Sequence[Clump], runner: Runner) -> Tiles:
        """With the pieces of the wide clumps. All pieces of an object now have one key."""
        mended, within = replace(self.pieces, folder=self.pieces.folder / "mended"), defaultdict(list)
        for clump in clumps:
            for place in self._places(clump):
                within[place].append(clump)
        items = [
            (core, objects, found.keys[objects], within[place])
            for core, place, objects in zip(
                mended.cores, tiles.places, tiles.by_tile(found.objects), strict=True
            )
            if not mended.path(core).is_file()
        ]
        runner.run("Joining wide objects", partial(self._mend, mended), items)
        return Tiles(mended)

    def _find(self, core: Span) -> None:
        shape = self.mask.shape
        shards = find_shards(self.mask.__getitem__, self._pixels, shape, core, self.class_ids, self.parting)
        notes: dict[str, Any] = {}
        for axis in range(len(shape)):  # the two layers that it shares with each neighbour
            layers = shards.numbers.swapaxes(0, axis)
            notes |= {f"first {axis}": layers[:2], f"last {axis}": layers[-2:]}
        own = shards.numbers[relative(core, rim_of(core, shape))]
        self._write(self.pieces, core, shards._replace(numbers=own), notes)

    def _part(self, item: tuple[Clump, Mapping[Place, np.ndarray]]) -> None:
        clump, objects = item
        tables = {
            place: np.r_[0, np.isin(own, clump.members) * (1 + np.searchsorted(clump.members, own))]
            for place, own in objects.items()
        }

        def read_members(box: Span) -> np.ndarray:
            numbers = self.pieces[box]
            for place, _, there in cells(box, self.pieces.sides):
                numbers[there] = tables[place][numbers[there]]
            return numbers

        class_id, read = self.class_ids[clump.rank], self.mask.__getitem__
        parted = part_clump(clump, read_members, read, self._pixels, self.mask.shape, class_id, self.parting)
        _write_notes(self._path(clump), parted._asdict(), np.savez_compressed)

    def _mend(self, mended: Mosaic, item: tuple[Span, np.ndarray, np.ndarray, Sequence[Clump]]) -> None:
        core, objects, keys, clumps = item
        shards = Shards(self.pieces[core], keys, np.zeros(len(keys)), np.arange(len(keys)))
        for clump in clumps:
            shards = laid_over(shards, core, objects, clump, self._parted(clump))
        self._write(mended, core, shards, {})

    def _write(self, pieces: Mosaic, core: Span, shards: Shards, notes: dict[str, Any]) -> None:
        tally = Tally.of(shards.numbers, len(shards.keys), self._pixels(core), [span.start for span in core])
        notes |= {"keys": shards.keys, "whole sizes": shards.sizes, "clumps": shards.clumps}
        _write_notes(pieces.path(core, NOTES), notes | tally._asdict())
        pieces.write(core, shards.numbers)

    def _pixels(self, box: Span) -> np.ndarray:
        return self.frame.read([box])[0]

    def _places(self, clump: Clump) -> list[Place]:
        return [place for place, _, _ in cells(clump.window, self.pieces.sides)]

    def _path(self, clump: Clump) -> Path:
        return self.pieces.folder / f"clump {clump.members[0]}{NOTES}"

    def _parted(self, clump: Clump) -> Parted:
        with np.load(self._path(clump)) as notes:
            return Parted(**notes)


def part_frame(
    frame: TimePoint, mask: Mosaic, class_ids: Sequence[int], parting: Parting, runner: Runner
) -> tuple[Tiles, Stitched]:
    """Twice, as a whole picture is, since only a first parting tells the usual size."""
    assert parting.spacing
    folder, sides = frame.folder / f"objects of {list(class_ids)}", object_sides(mask.shape, parting.spacing)

    def round_of(name: str, usual: Mapping[int, Usual]) -> Round:
        pieces = Mosaic(folder / name, mask.shape, sides, np.dtype(np.uint32))
        return Round(frame, mask, class_ids, replace(parting, usual=usual), pieces)

    first = round_of("first", dict.fromkeys(class_ids, Usual()))
    second = round_of("second", first.usual(*first.run("Sizing objects", runner)[1:]))
    tiles, found, clumps = second.run("Finding objects", runner)
    if clumps:
        tiles = second.mended(tiles, found, clumps, runner)
        found = tiles.stitched()
    return tiles, found


def _write_notes(path: Path, notes: dict[str, Any], save: Any = np.savez) -> None:
    save(buffer := io.BytesIO(), **notes)
    write_files({path: buffer.getvalue()})
