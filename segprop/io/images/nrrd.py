"""NRRD, and 3D Slicer's .seg.nrrd with its segments, through SimpleITK."""

import re
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import SimpleITK

from segprop.core.calibration import Calibration, convert, standard_unit
from segprop.core.geometry import Place
from segprop.core.palette import Colour, default_colours
from segprop.io.images.itk import ItkFile
from segprop.io.images.raster import Raster, Selection
from segprop.io.images.scans import as_scan, checked_gzip, scan_affine

LONGEST_HEADER = 2**20  # bytes
NOTES_KEY = "segprop_marks"


def read(path: Path, selection: Selection) -> Raster:
    file = ItkFile(path)
    with path.open("rb") as opened:
        header = re.match(rb".*?(\r?\n\r?\n|\Z)", opened.read(LONGEST_HEADER), re.DOTALL)[0]  # type: ignore[index]
    fields = dict(re.findall(r"^([a-z ]+): *(.*?)\r?$", header.decode(errors="replace"), re.MULTILINE))
    voxels, calibration, notes = file.voxels(), _calibration(file, fields), file.get(NOTES_KEY).encode()
    if fields["encoding"] in ("gzip", "gz"):
        detached = fields.get("data file", fields.get("datafile"))
        data, start = (path.parent / detached, 0) if detached else (path, len(header))
        with checked_gzip(data, start, voxels.nbytes):
            pass  # ITK has read the voxels, but not the sum
    if not (prefixes := _prefixes(file)):
        return replace(as_scan(voxels, calibration), notes=notes)
    labels, classes = _flatten(voxels, file, prefixes)
    return replace(as_scan(labels[..., None], calibration), classes=classes, notes=notes)


def _prefixes(file: ItkFile) -> list[str]:
    return list(takewhile(lambda each: file.get(f"{each}ID"), (f"Segment{number}_" for number in count())))


def _calibration(file: ItkFile, fields: dict[str, str]) -> Calibration:
    """ITK takes any unit for mm, and does not tell a missing field from its default."""
    is_stated, named = "space directions" in fields, fields.get("space units", fields.get("units", ""))
    unit = next(
        iter(re.findall(r'"([^"]+)"', named.replace('""', ""))), "mm" * (is_stated or "spacings" in fields)
    )
    scale = convert(1, unit, "mm")
    place = Place.of(np.diag([scale] * 3 + [1]) @ file.affine, ".seg.nrrd", is_stated=is_stated, unit=scale)
    return replace(Calibration.of_scan(Place.of(file.affine, ""), unit), place=place)


def _flatten(
    layers: np.ndarray, file: ItkFile, prefixes: list[str]
) -> tuple[np.ndarray, dict[int, tuple[Colour, str | None]]]:
    """Slicer keeps segments that overlap in layers, each with its own values."""
    values = [int(file.get(f"{each}LabelValue", "1")) for each in prefixes]
    depths = [int(file.get(f"{each}Layer", str(number))) for number, each in enumerate(prefixes)]
    ids = values if len(set(values)) == len(values) else list(range(1, len(values) + 1))
    classes: dict[int, tuple[Colour, str | None]] = {}
    for prefix, class_id, usual in zip(prefixes, ids, default_colours(ids), strict=True):
        colour: Any = tuple(round(255 * float(level)) for level in file.get(f"{prefix}Color").split())
        name = file.get(f"{prefix}Name")
        classes[class_id] = colour or usual, None if name in ("", f"Segment_{class_id}") else name
    return _merge(layers, list(zip(depths, values, ids, strict=True))), classes


def _merge(layers: np.ndarray, segments: list[tuple[int, int, int]]) -> np.ndarray:
    """From each segment's layer, value and id. The smaller of two goes on top."""
    stored = [each for each in segments if each[0] < layers.shape[-1]]  # an empty one may have no layer
    stored.sort(key=lambda each: -np.count_nonzero(layers[..., each[0]] == each[1]))
    labels = np.zeros(layers.shape[:-1], np.min_scalar_type(max(class_id for *_, class_id in segments)))
    for depth, value, class_id in stored:
        labels[layers[..., depth] == value] = class_id
    return labels


def encode(raster: Raster, suffix: str) -> bytes:
    voxels = raster.pixels if "Z" in raster.axes else raster.pixels[None]
    image: Any = SimpleITK.GetImageFromArray(voxels, isVector=voxels.ndim > 3)
    affine = scan_affine(raster.calibration)
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((affine[:3, :3] / spacing).ravel().tolist())
    image.SetOrigin(affine[:3, 3].tolist())
    if suffix == ".seg.nrrd":
        for key, value in _describe_segments(raster, voxels).items():
            image.SetMetaData(key, value)
    if raster.notes:
        image.SetMetaData(NOTES_KEY, raster.notes.decode())
    with TemporaryDirectory() as folder:  # it writes only to a name
        SimpleITK.WriteImage(image, str(path := Path(folder, "a.nrrd")), useCompression=True)
        contents = path.read_bytes()
    if (calibration := raster.calibration) and calibration.place and calibration.place.unit != 1:
        unit = f' "{standard_unit(calibration.unit)}"'.replace("µ", "u")  # which it does not write
        return contents.replace(b"\nspace origin:", f"\nspace units:{unit * 3}\nspace origin:".encode(), 1)
    return contents


def segment_tags(path: Path) -> dict[str, dict[str, str]]:
    """By its name, what else Slicer knows of each segment: above all its coded terminology."""
    file = ItkFile(path)
    return {
        file.get(f"{prefix}Name"): {key: own for key in ("ID", "Tags") if (own := file.get(prefix + key))}
        for prefix in _prefixes(file)
    }


def _describe_segments(raster: Raster, voxels: np.ndarray) -> dict[str, str]:
    classes = raster.classes
    if not classes and voxels.dtype.kind in "ui":  # numbered objects
        ids = np.unique(voxels).tolist()
        classes = {each: (colour, None) for each, colour in zip(ids, default_colours(ids), strict=True)}
    facts = {
        "Segmentation_ContainedRepresentationNames": "Binary labelmap|",
        "Segmentation_MasterRepresentation": "Binary labelmap",
        "Segmentation_ReferenceImageExtentOffset": "0 0 0",
    }
    for number, class_id in enumerate(sorted(classes.keys() - {0})):
        colour, name = classes[class_id]
        own = {
            "ID": f"Segment_{class_id}",
            "Name": " ".join((name or f"Segment_{class_id}").split()),  # a field is one line
            "Color": " ".join(f"{level / 255:.6g}" for level in colour),
            "LabelValue": str(class_id),
            "Layer": "0",
            "Extent": " ".join(f"0 {side - 1}" for side in voxels.shape[2::-1]),
        }
        own |= raster.tags.get(own["Name"], {})
        facts |= {f"Segment{number}_{key}": value for key, value in own.items()}
    return facts
