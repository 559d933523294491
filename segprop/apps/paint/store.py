"""Where one photo's work lies on disk, and what it holds there. The disk is the only copy that counts."""

import hashlib
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from segprop.core.annotations import SAVED_AS_IDS, Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.core.palette import Colour
from segprop.io.atomic import check_outputs, write_files
from segprop.io.classes import MAX_ID, Legend, Style
from segprop.io.extras import Extras, SavedMask, extras_path, read_extras
from segprop.io.images.formats import read_raster, stem_of
from segprop.io.masks import encode_mask
from segprop.io.strokes.read import read_strokes

DONE = ("painted", "accepted")
ORIGINALS = "originals"
# The page's own PNGs have a palette of 256 colours, straight after the header.
PALETTE_HEAD, PALETTE_START, PALETTE_END = b"\0\0\3\0PLTE", 41, 41 + 768


@dataclass(frozen=True, eq=False)
class Work:
    marks: np.ndarray
    """Ids, with 0 for unmarked. It is never changed in place, so a solve needs no lock against painting."""
    extras: Extras
    by_colour: bool = False
    """Whether the file of strokes was read by the classes' colours."""

    @cached_property
    def strokes(self) -> Annotations:
        return Annotations.from_ids(self.marks)

    @property
    def ids(self) -> list[int]:
        return sorted({*self.strokes.ids, *self.extras.ids})

    @property
    def needs_background(self) -> bool:
        return self.extras.leave_a_rest(self.ids)

    @property
    def state(self) -> str:
        if self.extras.accepted:
            return "accepted"
        if self.extras.give_a_mask or len(self.strokes.ids) > 1:
            return "painted"
        return "started" if self.strokes.ids else "declined" if self.extras.declined else "empty"

    def with_masks(self, accepted: SavedMask | None, mask: SavedMask | None) -> "Work":
        work = Work(self.marks, replace(self.extras, accepted=accepted, mask=mask))
        object.__setattr__(work, "strokes", self.strokes)  # spares a second look through a large picture
        return work


def stamp(path: Path) -> tuple[int, ...]:
    """It changes whenever the file does."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_size, found.st_ino


def revision_of(image: Path, strokes: Path, legend: Legend) -> str:
    """It changes with all that `read_work` goes by. Only another program's strokes are read by colour."""
    facts: tuple[object, ...] = stamp(image), stamp(strokes), stamp(extras_path(strokes)), legend.heirs
    with suppress(OSError):
        facts += () if is_ours(strokes, legend) else (legend.colours, legend.choices.get("palette"))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def read_work(strokes: Path, photo: Image, legend: Legend) -> Work:
    if not stamp(strokes):
        return Work(np.zeros(photo.shape, np.uint8), Extras())
    found, extras = read_strokes(strokes, photo, legend=legend), read_extras(strokes, legend)
    by_colour = not is_ours(strokes, legend) and (
        found.kind != SAVED_AS_IDS or read_raster(strokes).palette is not None
    )
    if 0 in found.ids:
        found = found.without_zero()
    with blaming(strokes):
        extras.check_fit(photo.shape)
        if max(found.ids, default=0) > MAX_ID:
            raise InputError(f"the page takes ids up to {MAX_ID}; use segprop segment")
    return Work(found.to_ids(found.marks), extras, by_colour)


def write_work(strokes: Path, work: Work, old: Work, legend: Legend, image: Path) -> Path:
    """Strokes from another program move to `originals/`, since a save turns them into a PNG of ids."""
    target, beside, exists = (
        strokes.with_name(f"{stem_of(strokes)}.png"),
        extras_path(strokes),
        bool(stamp(strokes)),
    )
    is_foreign = exists and not (strokes == target and is_ours(strokes, legend))
    files = backup(strokes, strokes.read_bytes()) if is_foreign else {}
    if (contents := work.extras.encode()) != Extras().encode() or stamp(beside):
        files[beside] = contents
    if is_foreign or not exists or work.marks is not old.marks:
        files[target] = encode_strokes(work.marks, legend.classes)
    check_outputs(files, [image])
    write_files(files)
    if exists and not strokes.samefile(target):
        strokes.unlink()
    return target


def encode_strokes(marks: np.ndarray, classes: dict[int, Style]) -> bytes:
    return encode_mask(marks, {key: each.colour for key, each in classes.items()}, ".png")


def backup(path: Path, contents: bytes) -> dict[Path, bytes]:
    digest = hashlib.sha256(contents).hexdigest()[:8]
    return {path.parent / ORIGINALS / f"{path.stem[:50]}-{digest}{path.suffix}": contents}


def is_ours(strokes: Path, legend: Legend) -> bool:
    """Whether it is a PNG with each class's colour at its id. Later classes are black in it."""
    with strokes.open("rb") as file:
        head = file.read(PALETTE_END + 12)
    colours = np.frombuffer(head[PALETTE_START:PALETTE_END], np.uint8) if _has_whole_palette(head) else None
    return colours is not None and all(
        key in legend.merged or legend.colours.get(key) == tuple(colours[3 * key : 3 * key + 3])
        for key in np.unique(np.flatnonzero(colours) // 3).tolist()
    )


def _has_whole_palette(png: bytes) -> bool:
    return png[:PALETTE_START].endswith(PALETTE_HEAD) and png[PALETTE_END + 8 : PALETTE_END + 12] == b"IDAT"


def recolour(strokes: Path, colours: dict[int, Colour]) -> None:
    """An editor must show a class in its present colour, or what it saves as RGB would mean another."""
    png = strokes.read_bytes()
    if not _has_whole_palette(png):
        return
    palette = bytearray(png[PALETTE_START:PALETTE_END])
    for class_id, colour in colours.items():
        palette[3 * class_id : 3 * class_id + 3] = bytes(colour)
    checksum = struct.pack(">I", zlib.crc32(b"PLTE" + palette))
    write_files({strokes: png[:PALETTE_START] + bytes(palette) + checksum + png[PALETTE_END + 4 :]})
