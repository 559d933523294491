"""Tell a map from other pictures without GDAL, which is slow to import, and carry its tags."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tifffile import TiffPage

SCALE, TIE_POINTS, TRANSFORMATION, COEFFICIENTS = 33550, 33922, 34264, 50844
KEYS, KEY_NUMBERS, KEY_TEXT = 34735, 34736, 34737
MAP_TAGS = (SCALE, TIE_POINTS, TRANSFORMATION, COEFFICIENTS, KEYS, KEY_NUMBERS, KEY_TEXT)
# Of GDAL, ArcGIS, ERDAS and MapInfo. An .aux.xml may also hold mere statistics.
PLACING = re.compile(rb"<SRS|<GeoTransform|<GCPList|<NoDataValue|NODATA_VALUES|GeodataXform|^EHFA|^!table")

Tags = list[tuple[Any, ...]]


def is_map(page: "TiffPage") -> bool:
    is_tagged = TIE_POINTS in page.tags or TRANSFORMATION in page.tags
    return is_tagged or bool(sidecars(Path(page.parent.filehandle.path)))


def sidecars(path: Path) -> list[Path]:
    """World files, and others beside it that say where it lies or what it lacks."""

    def beside(*suffixes: str) -> list[Path]:
        names = (path.stem + case(each) for each in suffixes for case in (str, str.lower, str.upper))
        return [each for each in map(path.with_name, set(names)) if os.path.isfile(each)]  # noqa: PTH113 (a name may be too long)

    own = path.suffix
    others = beside(f"{own}.aux.xml", f"{own}.aux", ".aux", ".tab")
    placing = [each for each in others if PLACING.search(each.read_bytes())]
    return sorted(beside(f"{own[:2]}{own[-1:]}w", f"{own}w", ".wld") + placing)


def read_tags(page: "TiffPage", *codes: int) -> Tags:
    """For `tifffile.imwrite`. Text goes as its bytes, whatever their encoding, since the keys count them."""
    return [
        tag.astuple() if tag.code == KEY_TEXT else (tag.code, tag.dtype, tag.count, tag.value, True)
        for tag in page.tags
        if tag.code in codes
    ]
