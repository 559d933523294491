"""NRRD, and 3D Slicer's .seg.nrrd with its segments, through SimpleITK."""

import re
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import SimpleITK

from segprop.core.calibration import Calibration, convert
from segprop.core.geometry import Place
from segprop.core.palette import Colour, default_colours
from segprop.io.images.itk import ItkFile
from segprop.io.images.raster import Raster, Selection
from segprop.io.images.scans import as_scan, scan_affine

LONGEST_HEADER = 2**20  # bytes
NOTES_KEY = "segprop_marks"


def read(path: Path, selection: Selection) -> Raster:
    file = ItkFile(path, "NrrdImageIO")
    voxels, calibration, notes = file.voxels(), _calibration(file), file.get(NOTES_KEY).encode()
    prefixes = list(
        takewhile(lambda each: file.get(f"{each}ID"), (f"Segment{number}_" for number in count()))
    )
    if not prefixes:
        return replace(as_scan(voxels, calibration), notes=notes)
    labels, classes = _flatten(voxels, file, prefixes)
    return replace(as_scan(labels[..., None], calibration), classes=classes, notes=notes)


def _calibration(file: ItkFile) -> Calibration:
    """ITK takes any unit for mm, and does not tell a missing field from its default."""
    with file.path.open("rb") as opened:
        header = re.split(rb"\r?\n\r?\n", opened.read(LONGEST_HEADER), maxsplit=1)[0].decode(errors="replace")
    is_stated, unit = "\nspace directions:" in header, re.search(r'\n(?:space )?units:.*?"([^"]+)"', header)
    affine = np.diag([convert(1, unit[1], "mm") if unit else 1] * 3 + [1]) @ file.affine
    place = Place.of(affine, ".seg.nrrd", is_stated=is_stated)
    return Calibration.of_scan(place, "mm" if is_stated or "\nspacings:" in header else "")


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
        return path.read_bytes()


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
        facts |= {f"Segment{number}_{key}": value for key, value in own.items()}
    return facts
