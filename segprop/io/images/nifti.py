"""NIfTI, through nibabel."""

import gzip
import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.geometry import Place
from segprop.core.limits import check_size
from segprop.io.images.raster import Raster, Selection
from segprop.io.images.scans import as_scan, checked_gzip, scan_affine

TO_LPS = np.diag([-1.0, -1, 1, 1])  # and back: NIfTI's axes run to the right and anterior
MILLIMETRES = {1: 1e3, 3: 1e-3}  # by the code of the unit, where that is not mm or unknown
SCANNER = 1  # the code of its own space
COMMENT = 6  # the code of an extension that holds ASCII
UNIT_BITS = 0b111
LONGEST = 32767  # voxels along an axis of NIfTI-1
# All that is copied from a header. Its text may name the patient.
GEOMETRY = ["qform_code", "sform_code", "pixdim", "quatern_b", "quatern_c", "quatern_d"]
GEOMETRY += [f"{field}_{axis}" for field in ("qoffset", "srow") for axis in "xyz"]

logging.getLogger("nibabel.global").disabled = True  # its errors reach the user as ours


def read(path: Path, selection: Selection) -> Raster:
    """A fourth axis holds channels, such as the contrasts of an MRI."""
    image: Any = nibabel.load(path)
    sides = (*image.shape, 1, 1)[:3]
    if sum(side > 1 for side in image.shape[3:]) > 1:
        raise InputError(
            f"it has the shape {image.shape}; save one volume, with any channels on a fourth axis"
        )
    check_size(sides, math.prod(image.shape[3:]))
    size, is_zipped = math.prod(image.shape) * image.dataobj.dtype.itemsize, path.name.lower().endswith(".gz")
    with checked_gzip(path, 0, size) if is_zipped else path.open("rb") as file:
        stored = type(image).from_stream(file).dataobj
        is_scaled = (stored.slope, stored.inter) != (1, 0)
        voxels = np.array(stored, np.result_type(stored.dtype, np.float32) if is_scaled else None)
    voxels = structured_to_unstructured(voxels) if voxels.dtype.names else voxels
    scan = as_scan(voxels.reshape(*sides, -1, order="F").transpose(2, 1, 0, 3), _calibration(image.header))
    comments = (each.content for each in image.header.extensions if each.get_code() == COMMENT)
    return replace(scan, notes=next(comments, b""))


def _calibration(header: Any) -> Calibration:
    unit = int(header["xyzt_units"]) & UNIT_BITS
    to_ours = np.diag([*[MILLIMETRES.get(unit, 1)] * 3, 1]) @ TO_LPS
    is_stated, is_registered = (
        bool(header["sform_code"] or header["qform_code"]),
        header["sform_code"] > SCANNER,
    )
    affine = header.get_best_affine() if is_stated else TO_LPS @ np.diag([*header["pixdim"][1:4], 1.0])
    place = Place.of(
        to_ours @ affine,
        ".nii.gz",
        header={key: header[key].tolist() for key in GEOMETRY} | {"xyzt_units": unit},
        is_stated=is_stated,
        is_registered=bool(is_registered),
        in_scanner=Place.of(to_ours @ header.get_qform(), ".nii.gz")
        if is_registered and header["qform_code"]
        else None,
    )
    return Calibration.of_scan(place)


def encode(raster: Raster, suffix: str) -> bytes:
    voxels = raster.pixels if "Z" in raster.axes else raster.pixels[None]
    kind: Any = nibabel.Nifti1Image if max(voxels.shape) <= LONGEST else nibabel.Nifti2Image
    image = kind(voxels.swapaxes(0, 2), None, dtype=voxels.dtype)
    place = raster.calibration and raster.calibration.place
    if place and place.suffix == ".nii.gz" and place.header:
        for key, value in place.header.items():
            image.header[key] = value
    else:
        affine = TO_LPS @ scan_affine(raster.calibration)
        image.header.set_sform(affine, "scanner")
        image.header.set_qform(
            affine, "unknown" if place and place.is_sheared else "scanner"
        )  # it holds no shear
        image.header.set_xyzt_units("unknown" if place and place.unit != 1 else "mm")
    if raster.notes:
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension(COMMENT, raster.notes))
    # The time is left out, as two runs must give the same bytes.
    return gzip.compress(image.to_bytes(), 3, mtime=0) if suffix.endswith(".gz") else image.to_bytes()
