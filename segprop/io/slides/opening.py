"""Tell a slide from other pictures, open it, and notice when it has changed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from segprop.core.errors import InputError
from segprop.io.images.formats import CAMERA_RAW_SUFFIXES, is_tiff
from segprop.io.slides.slide import Slide, reading

ZARR_METADATA = ("zarr.json", ".zgroup", ".zarray")
LITTER = (".DS_Store", "Thumbs.db")  # left by merely looking at a folder


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ZARR_METADATA)


def may_be_slide(path: Path) -> bool:
    return is_zarr(path) or (
        path.is_file() and path.suffix.lower() not in CAMERA_RAW_SUFFIXES and is_tiff(path)
    )


@dataclass(frozen=True)
class SlideFile:
    """Small enough to go with every task."""

    path: Path
    axes: str | None = None
    spacing: tuple[float, ...] | None = None
    series: int | None = None
    time: int | None = None

    @property
    def stem(self) -> str:
        """Without .ome.zarr or .ome.tif."""
        return Path(os.path.abspath(self.path)).stem.removesuffix(".ome")  # noqa: PTH100 (a link keeps its name)

    @contextmanager
    def open(self) -> Iterator[Slide]:
        with ExitStack() as stack:
            with reading(self.path):
                slide = self._open(stack)
            yield slide

    def fingerprint(self) -> str:
        """Of the files' names, sizes and times: their contents would take as long to read as to segment."""
        digest = hashlib.sha256()
        with self.open() as slide:
            sources = slide.sources
        for source in sources:
            for path in files_in(source):
                status = path.stat()
                facts = path.relative_to(source).parts, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                digest.update(ascii(facts).encode())
        return digest.hexdigest()

    def _open(self, stack: ExitStack) -> Slide:
        axes = self.axes and self.axes.upper()
        if is_zarr(self.path):
            from segprop.io.slides.zarr_slide import ZarrSlide

            return ZarrSlide(self.path, axes, self.spacing, self.series, self.time)
        if self.time is not None:
            raise InputError("only Zarr goes a tile at a time with --time; save that point with segprop crop")
        if not self.path.exists():
            raise InputError("there is no such file; check the path")
        if not may_be_slide(self.path):
            raise InputError("it is neither a TIFF nor OME-Zarr, so it cannot be read in parts; convert it")
        from segprop.io.slides.tiff_slide import open_tiff_slide  # tifffile is slow to import

        return open_tiff_slide(self.path, axes, self.spacing, self.series, stack)


def files_in(path: Path) -> Iterator[Path]:
    """In one order, and without holding the names of all the chunks."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path, followlinks=True):
        folders.sort()
        yield from (Path(folder, name) for name in sorted(names) if name not in LITTER)
