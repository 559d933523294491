"""Any tool's mask, and the truth that it is scored against."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from segprop.core.arguments import ImageLike, as_path, file_of, is_path
from segprop.core.arrays.ids import as_ids
from segprop.core.calibration import Calibration
from segprop.core.errors import InputError, blaming
from segprop.core.limits import describe_shape
from segprop.io.codings import Coded, are_numbered, as_labels, decode_mask, is_label_map, is_thin, values_in
from segprop.io.images.align import align
from segprop.io.images.formats import decoding, open_raster
from segprop.io.images.raster import Raster

MOST_UNKNOWN = 0.2  # of a picture; more of 0 is as likely to be its background

Ignore = int | Literal["auto"] | None
"""The truth's value that is left out of scores. "auto" goes by its coding."""


@dataclass(frozen=True)
class Truth:
    segmentations: list[np.ndarray]
    """One per person for BSDS, otherwise just one."""
    ignore: int | None = 0
    """The value that is left out of every score."""
    by_id: bool = True
    """Whether its ids name classes. In BSDS they merely number regions."""
    calibration: Calibration | None = None
    has_no_data: bool = False
    """Whether `ignore` stands in for the file's own mark of missing pixels."""

    @property
    def left_out(self) -> dict[str, float]:
        """The share of the pixels that no score counts, under a key that names their value."""
        share = float(np.mean(self.segmentations[0] == self.ignore))
        return {f"left_out_{'no_data' if self.has_no_data else self.ignore}": share} if share else {}

    def check_shape(self, shape: tuple[int, ...]) -> None:
        if (own := self.segmentations[0].shape) != shape:
            raise InputError(
                f"it is {describe_shape(own)} but the mask is {describe_shape(shape)}; "
                "give truth of the same size"
            )


def read_labels(source: ImageLike) -> np.ndarray:
    """The values of a mask as they are stored."""
    raster = open_raster(source, "mask")
    with blaming(file_of(source) or "the mask"):
        return as_labels(raster)


def read_pair(
    mask: "ImageLike | Raster", truth: ImageLike, ignore: Ignore = "auto"
) -> tuple[np.ndarray, Truth]:
    """Any tool's mask and its truth, on the grid of the one that was not cropped."""
    if not isinstance(mask, Raster) and _is_mat(mask):
        raise InputError(f"{as_path(mask)}: a .mat file is truth, not a mask; give the mask first")
    raster, name = (mask, None) if isinstance(mask, Raster) else (open_raster(mask, "mask"), file_of(mask))
    with blaming(name or "the mask"):
        labels = as_labels(raster) if raster.no_data is not None else decode_mask(raster).values
    known = read_truth(truth, ignore, "ZYX" if labels.ndim == 3 else None)
    if raster.calibration and raster.calibration.place:
        if labels.size >= known.segmentations[0].size:
            known = read_truth(
                truth, ignore, "ZYX" if labels.ndim == 3 else None, (labels.shape, raster.calibration)
            )
        else:
            with blaming(name or "the mask"):
                moved = replace(raster, pixels=labels, axes="ZYX"[-labels.ndim :], alpha=None, no_data=None)
                labels = align(moved, known.segmentations[0].shape, known.calibration).pixels
    with blaming(file_of(truth) or "the truth"):
        known.check_shape(labels.shape)
    return labels, known


def read_truth(
    source: ImageLike,
    ignore: Ignore = "auto",
    axes: str | None = None,
    grid: tuple[tuple[int, ...], Calibration | None] | None = None,
) -> Truth:
    """Truth with a place on a map or in a scanner is laid on the picture that has this `grid`."""
    if _is_mat(source):
        with decoding(path := as_path(source)):
            return Truth(_read_bsds(path), ignore=None, by_id=False)
    raster = open_raster(source, "truth", axes)
    with blaming(file_of(source) or "the truth"):
        return as_truth(align(raster, *(grid or ((), None))), ignore)


def _is_mat(source: ImageLike) -> bool:
    return is_path(source) and as_path(source).suffix.lower() == ".mat"


def as_truth(raster: Raster, ignore: Ignore) -> Truth:
    coded = decode_mask(raster)
    labels, found = coded.values, values_in(coded.values)
    left_out = _find_left_out(coded, found, is_label_map(raster)) if ignore == "auto" else ignore
    if (
        has_no_data := raster.no_data is not None and coded.void is not None
    ):  # the file says itself what is unknown
        assert coded.void is not None
        left_out = coded.void if left_out is None else left_out
        labels = np.where(labels == coded.void, np.min_scalar_type(left_out).type(left_out), labels)
    elif left_out == 0 and np.count_nonzero(found) == 1:  # with one class there would be nothing to score
        left_out = None
    if (labels == left_out).all():
        raise InputError(f"every pixel is {left_out}, which is left out of scores; give labelled truth")
    return Truth(
        [labels], left_out, calibration=raster.calibration, has_no_data=has_no_data and left_out == coded.void
    )


def _find_left_out(coded: Coded, found: np.ndarray, is_of_scan: bool) -> int | None:
    if coded.void is not None:
        return coded.void
    if coded.maybe_void is not None:
        raise _ambiguous(coded.maybe_void, "a class")
    if is_of_scan or coded.kind in ("black and white", "voc") or np.count_nonzero(found) < 2:
        return None
    zero = coded.values == 0
    if zero.mean() <= MOST_UNKNOWN or is_thin(zero):
        return 0
    if are_numbered(coded.values):
        return None
    raise _ambiguous(0, "the background")


def _ambiguous(value: int, meaning: str) -> InputError:
    return InputError(
        f"its value {value} may be {meaning}, or mark pixels that have no label; "
        f"pass --ignore none to score them, or --ignore {value} to leave them out (ignore in Python)"
    )


def _read_bsds(path: Path) -> list[np.ndarray]:
    from scipy.io import loadmat

    contents = loadmat(path)
    if "groundTruth" not in contents:
        raise InputError("it has no groundTruth variable; give a file from BSDS's groundTruth folder")
    return [as_ids(cell["Segmentation"][0, 0]) for cell in contents["groundTruth"].ravel()]
