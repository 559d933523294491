"""The frames of a DICOM file, each with its own facts and place, however the file stores them."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.nicom.dicomwrappers import wrapper_from_data
from pydicom import Dataset, dcmread, uid
from pydicom.datadict import keyword_for_tag
from pydicom.pixels.utils import get_nr_frames

from segprop.core.errors import InputError

SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "ImagePlanePixelSpacing", "NominalScannedPixelSpacing")
POSITIONS = ("ImagePositionPatient", "ImagePositionVolume")
POINTS = ("TemporalPositionIndex", "TemporalPositionIdentifier")
PIXELS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
FILMED = ("US", "IVUS", "XA", "RF", "ES")  # whose frames are not slices unless they say so
CENTIMETRES = 3  # as a region of an ultrasound names its unit
SMALLEST_FRAME = 16  # bytes


@dataclass(frozen=True)
class Frame:
    path: Path
    index: int
    """Among those of its file."""
    facts: tuple[Any, ...]
    """Datasets, from the frame's own to the file's."""
    tile: tuple[slice, slice] = np.s_[:, :]
    """Its part of a mosaic."""

    @property
    def file(self) -> Any:
        return self.facts[-1]

    def get(self, *keywords: str) -> Any:
        """The first that is stated. Several values come as a tuple."""
        for value in (each.get(keyword) for keyword in keywords for each in self.facts):
            if value not in (None, "", []):
                return tuple(value) if hasattr(value, "append") else value
        return None

    def having(self, **facts: Any) -> "Frame":
        return replace(self, facts=(facts, *self.facts))

    @property
    def shape(self) -> tuple[int, int]:
        return self.get("Rows"), self.get("Columns")

    @cached_property
    def origin(self) -> np.ndarray:
        return np.array(self.get(*POSITIONS) or (0, 0, 0), float)

    @cached_property
    def directions(self) -> np.ndarray:
        """Rows for along a row, down a column and across the slices."""
        stated = self.get("ImageOrientationPatient", "ImageOrientationVolume") or ()
        plane = np.reshape(stated, (2, 3)).astype(float) if any(stated) else np.eye(3)[:2]
        axes = np.array([*plane, np.cross(*plane)])
        return axes / np.linalg.norm(axes, axis=1, keepdims=True)

    @property
    def height(self) -> float:
        """In mm, straight across the slices."""
        return float(self.origin @ self.directions[2])

    @property
    def depth(self) -> float:
        """The stated step to the next slice, or 0."""
        return float(self.get("SpacingBetweenSlices") or self.get("SliceThickness") or 0)

    @cached_property
    def spacing(self) -> tuple[float, ...] | None:
        """In mm, between rows and between columns. Views side by side at unlike scales have none."""
        scales = {
            (10 * abs(each.PhysicalDeltaY), 10 * abs(each.PhysicalDeltaX))
            for each in self.get("SequenceOfUltrasoundRegions") or ()
            if each.get("PhysicalUnitsXDirection") == each.get("PhysicalUnitsYDirection") == CENTIMETRES
        }
        stated = [*map(self.get, SPACINGS), *(scales if len(scales) == 1 else ())]
        pairs = (np.resize(np.array(each, float), 2) for each in stated if each)
        return next((tuple(each.tolist()) for each in pairs if each.min() > 0), None)


def read_frames(path: Path) -> list[Frame]:
    """No pixels are read yet."""
    file = dcmread(path, defer_size="4 KB", force=True)
    if not (file.get("Rows") and file.get("Columns") and any(each in file for each in PIXELS)):
        raise InputError("it holds no pixels, or is cut short; copy or export the picture again")
    if not file.file_meta.get("TransferSyntaxUID"):
        implicit, little = file.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        file.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    count, own = get_nr_frames(file), file.get("PerFrameFunctionalGroupsSequence")
    if not isinstance(count, int) or not 0 < count <= (
        len(own or ()) or path.stat().st_size / SMALLEST_FRAME
    ):
        raise InputError(f"it does not hold the {count} frames that its header says; copy or export it again")
    if count > 1 and "TotalPixelMatrixRows" in file:
        raise InputError("its frames are the tiles of a slide; convert it to a pyramidal TIFF")
    shared = _groups(file.get("SharedFunctionalGroupsSequence"))
    frames = [Frame(path, at, (*_groups(own and [own[at]]), *shared, file)) for at in range(count)]
    if "MOSAIC" in (file.get("ImageType") or ()):
        return _tiles(frames[0])
    has_places = any(each in group for group in frames[0].facts[:-1] for each in POSITIONS)
    return frames if count == 1 or has_places else _in_turn(frames)


def _groups(items: Any) -> list[Dataset]:
    """All that is nested in these, but for a maker's own groups, which repeat facts in other senses."""
    inner = [
        each
        for item in items or ()
        for tag in item.keys()  # noqa: SIM118, as a dataset itself would parse every element
        if keyword_for_tag(tag).endswith("Sequence")
        for each in item[tag].value[:1]
    ]
    return inner and inner + _groups(inner)


def _tiles(frame: Frame) -> list[Frame]:
    """Siemens lays the slices of a volume side by side."""
    mosaic: Any = wrapper_from_data(frame.file)
    if not mosaic.is_mosaic or not frame.depth:
        raise InputError(
            "it is a Siemens mosaic without the private header that places its slices; "
            "export it with private tags kept, or convert it with dcm2niix"
        )
    rows, columns, count = mosaic.image_shape
    if (rows * mosaic.mosaic_size, columns * mosaic.mosaic_size) != frame.shape:
        raise InputError(f"it is a mosaic whose size does not fit its {count} slices; export it unscaled")
    tiles = []
    for at in range(count):
        row, column = divmod(at, mosaic.mosaic_size)
        origin = mosaic.image_position + at * abs(frame.depth) * mosaic.slice_normal
        tile = np.s_[row * rows : (row + 1) * rows, column * columns : (column + 1) * columns]
        tiles.append(
            replace(frame, tile=tile).having(Rows=rows, Columns=columns, ImagePositionPatient=list(origin))
        )
    return tiles


def _is_filmed(frames: list[Frame]) -> bool:
    first, modality = frames[0], frames[0].get("Modality")
    is_timed = first.get("CineRate") or len({each.get(*POINTS) for each in frames}) == len(frames)
    return is_timed or modality == "NM" or (modality in FILMED and not first.get("SpacingBetweenSlices"))


def _in_turn(frames: list[Frame]) -> list[Frame]:
    """Frames without positions of their own are a loop, or slices at stated steps from the first."""
    detector = frames[0].file.get("DetectorInformationSequence", [])[:1]  # where a SPECT has its place
    frames = [replace(each, facts=(*detector, *each.facts)) for each in frames]
    first, numbers = frames[0], np.arange(len(frames))
    pointers = map(keyword_for_tag, np.ravel(first.get("FrameIncrementPointer") or ()).tolist())
    vectors = {each: first.get(each) for each in pointers if each.endswith("Vector") and first.get(each)}
    if steps := first.get("FrameTimeVector"):
        vectors["FrameReferenceTime"] = np.cumsum(steps).tolist()
    elif step := first.get("FrameTime"):
        vectors["FrameReferenceTime"] = (numbers * step).tolist()
    if stated := first.get("GridFrameOffsetVector", "SliceLocationVector"):
        heights = np.subtract(stated, stated[0])
    elif "SliceVector" in vectors:
        heights = np.subtract(vectors["SliceVector"], 1) * (first.depth or 1)
    elif "FrameReferenceTime" in vectors or _is_filmed(frames):
        heights = 0 * numbers
    else:
        heights = numbers * (first.depth or 1)
    is_scaled = stated or first.depth or not heights.any()  # else a volume in mm³ would be made up
    return [
        frame.having(
            ImagePositionPatient=list(first.origin + height * first.directions[2]),
            stands_alone=True,
            is_scaled=bool(is_scaled),
            **{keyword: each[at] for keyword, each in vectors.items() if np.size(each) == len(frames)},
        )
        for at, (frame, height) in enumerate(zip(frames, heights, strict=True))
    ]
