"""Pixel size in a TIFF: in OME's XML, ImageJ's text, a maker's own notes, or the resolution tags."""

import re
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from segprop.core.calibration import Calibration, convert, standard_unit

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage

NO_UNIT, INCH, CENTIMETRE = 1, 2, 3  # values of the ResolutionUnit tag
TAGGED_UNITS = {INCH: "inch", CENTIMETRE: "cm", 4: "mm", 5: "µm"}
OME_UNIT = "µm"  # where the XML names none
USUAL_DPI = (72, 90, 96, 120, 144, 150, 180, 200, 240, 300, 350, 600, 1200, 2400)
NUMBER = r"([\d.]+(?:[eE][-+]?\d+)?)"
# Where makers note a pixel's height and width, or its one side, and in which unit.
MAKERS = (
    (rf"\|\s*MPP\s*=\s*{NUMBER}", "µm"),  # Aperio, and the scanners that copy it
    (rf"<iScan[^>]* ScanRes=.{NUMBER}", "µm"),  # Ventana
    (rf'"PixelDataRepresentation">.*?"DICOM_PIXEL_SPACING"[^>]*>\D*{NUMBER}\D*{NUMBER}', "mm"),  # Philips
)


def ome_pixels(tiff: "TiffFile", index: int) -> dict[str, str]:
    """The attributes of the Pixels element of this series."""
    found = ElementTree.fromstring(tiff.ome_metadata).findall(".//{*}Pixels") if tiff.ome_metadata else []
    if len(found) > len(tiff.series):  # the others lie in other files
        found = [each for each in found if each.find("{*}TiffData") is not None]
    return dict(found[index].attrib) if index < len(found) else {}


def read_calibration(page: "TiffPage", ome: dict[str, str]) -> Calibration | None:
    tiff = page.parent
    if found := _from_ome(ome) or _from_maker(page):
        return found
    found = read_resolution(page)
    found = _from_imagej(tiff.imagej_metadata, found) if found and tiff.imagej_metadata else found
    if (
        found
        and standard_unit(found.unit) == "cm"
        and all(_is_dpi(round(1 / step, 6)) for step in found.steps[-2:])
    ):
        return _in_unit(found, "inch")
    if found and (tiff.is_ndpi or tiff.is_scn or tiff.is_qpi) and standard_unit(found.unit):
        return _in_unit(found, "µm")
    return found if found and (found.unit or set(found.steps) != {1}) else None


def read_resolution(page: "TiffPage") -> Calibration | None:
    """As the tags have it."""
    fractions = [page.tags.valueof(f"{axis}Resolution") for axis in "XY"]
    across, down = (each[0] / each[1] if each and all(each) else 1 for each in fractions)
    unit = "" if across == down == 1 else TAGGED_UNITS.get(page.tags.valueof("ResolutionUnit", INCH), "")
    return Calibration.of_resolution(across, down, unit)


def _is_dpi(per_centimetre: float) -> bool:
    """Whether it is a screen's or a printer's, which editors convert and then round."""
    dpi = 2.54 * per_centimetre
    if per_centimetre.is_integer():
        return any(per_centimetre in (int(each / 2.54), round(each / 2.54)) for each in USUAL_DPI)
    is_whole = USUAL_DPI[0] <= round(dpi) <= 600 and abs(dpi - round(dpi)) < 0.015
    return is_whole or any(abs(dpi - each) < 0.26 for each in USUAL_DPI)


def _in_unit(calibration: Calibration, unit: str) -> Calibration:
    return Calibration(
        tuple(float(f"{convert(step, calibration.unit, unit):.9g}") for step in calibration.steps), unit
    )


def _from_ome(facts: dict[str, str]) -> Calibration | None:
    """The depth alone measures nothing. One side alone is that of a square, as Bio-Formats takes it."""
    stated = {
        axis: (step, facts.get(f"PhysicalSize{axis}Unit", OME_UNIT))
        for axis in "ZYX"
        if (step := abs(float(facts.get(f"PhysicalSize{axis}") or 0)))
    }
    if not (side := stated.get("X", stated.get("Y"))):
        return None
    unit = side[1].replace("reference frame", "pixel")
    has_depth = "Z" in stated and bool(standard_unit(stated["Z"][1])) == bool(standard_unit(unit))
    return Calibration.of((convert(*stated.get(axis, side), unit) for axis in "ZYX"[1 - has_depth :]), unit)


def _from_maker(page: "TiffPage") -> Calibration | None:
    tiff, metres = page.parent, None
    if facts := tiff.lsm_metadata:
        metres = [facts.get(f"VoxelSize{axis}", 0) for axis in "ZYX"]
    elif facts := (tiff.fei_metadata or {}).get("Scan"):
        metres = [0, facts.get("PixelHeight", 0), facts.get("PixelWidth", 0)]
    found = metres and (Calibration.of(metres, "m") or Calibration.of(metres[1:], "m"))
    notes = page.description + str(page.tags.valueof("XMP", ""))
    for pattern, unit in MAKERS:
        if not found and (match := re.search(pattern, notes, re.DOTALL)):
            found = Calibration.of(map(float, (2 * match.groups())[:2]), unit)
    return _in_unit(found, "µm") if found else None


def _from_imagej(facts: dict[str, Any], flat: Calibration) -> Calibration | None:
    unit = _unescape(str(facts.get("unit", flat.unit)))
    z_unit, y_unit = (_unescape(str(facts.get(key, unit))) for key in ("zunit", "yunit"))
    depth = abs(float(facts.get("spacing") or 1))  # ImageJ omits a 1, and its sign is only a direction
    height, width = flat.steps
    return Calibration.of((convert(depth, z_unit, unit), convert(height, y_unit, unit), width), unit)


def as_ome(calibration: Calibration) -> dict[str, Any]:
    """Attributes of OME's Pixels element."""
    facts: dict[str, Any] = {}
    for axis, step in zip("XYZ", reversed(calibration.steps), strict=False):
        facts[f"PhysicalSize{axis}"] = step
        facts[f"PhysicalSize{axis}Unit"] = standard_unit(calibration.unit) or "pixel"
    return facts


def as_imagej(calibration: Calibration, slices: int, channels: int = 1) -> dict[str, Any]:
    """Options of `tifffile.imwrite`. Its own ImageJ mode refuses 32-bit ids, and channels that come last."""
    *depth, height, width = calibration.steps
    lines = ["ImageJ=1.11a", f"images={slices * channels}", f"slices={slices}"]
    lines += [f"channels={channels}", "hyperstack=true", "mode=grayscale"] if channels > 1 else []
    lines += [f"unit={_escape(calibration.unit)}"] if calibration.unit else []
    lines += [f"spacing={step}" for step in depth]
    return {
        "description": "\n".join([*lines, ""]),
        "metadata": None,
        "resolution": (1 / width, 1 / height),
        "resolutionunit": {"in": INCH, "cm": CENTIMETRE}.get(standard_unit(calibration.unit) or "", NO_UNIT),
    }


def _unescape(text: str) -> str:
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda found: chr(int(found[1], 16)), text)


def _escape(text: str) -> str:
    return re.sub(r"[^ -~]", lambda found: f"\\u{ord(found[0]):04X}", text.replace("µm", "um"))
