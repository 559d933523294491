"""A DICOM file or folder, as series of volumes in time. Nothing that names the patient is passed on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError, blaming
from segprop.core.geometry import Place
from segprop.core.limits import check_size
from segprop.io.images.dicom_frames import POINTS, SPACINGS, Frame, read_frames
from segprop.io.images.dicom_pixels import read_values
from segprop.io.images.formats import as_input_errors, dicom_files
from segprop.io.images.raster import Raster, Selection, Times
from segprop.io.images.scans import as_scan
from segprop.io.images.series import Series, choose_series, choose_time

# What tells apart the pictures of one place in one series, and how a list of series says so.
KINDS = {
    **{"EchoNumbers": "echo {}", "EchoTime": "TE {}", "EffectiveEchoTime": "TE {}"},
    **{"ComplexImageComponent": "{}", "FrameType": "{}", "ImageType": "{}"},
    **{"DiffusionBValue": "b={}", "DiffusionGradientOrientation": "direction {}"},
    **{"InversionTime": "TI {}", "InversionTimes": "TI {}", "FlipAngle": "flip {}", "StackID": "stack {}"},
    **{"EnergyWindowVector": "window {}", "DetectorVector": "detector {}"},
    **{"ReferencedSegmentNumber": "segment {}"},
}
PRIVATE = (  # where makers say the same
    ("DiffusionBValue", 0x19, 0x0C, "SIEMENS MR HEADER"),
    ("DiffusionBValue", 0x43, 0x39, "GEMS_PARM_01"),
    ("DiffusionBValue", 0x2001, 0x03, "Philips Imaging DD 001"),
    ("ComplexImageComponent", 0x43, 0x2F, "GEMS_PARM_01"),
)
MILLISECONDS = ("NominalCardiacTriggerDelayTime", "TriggerTime", "FrameReferenceTime")
CLOCKS = (*POINTS, "AcquisitionNumber", *MILLISECONDS, "InstanceNumber", "AcquisitionTime")
NO_PICTURES = (
    *(b"1.2.840.10008.1.3.10", b"1.3.12.2.1107.5.9.1", b"1.3.46.670589.11.0.0.12."),
    *(b"1.2.840.10008.5.1.4.1.1." + each for each in (b"4.2", b"9.", b"11", b"66", b"88", b"104", b"481")),
)
PREAMBLE = 512  # bytes, within which a file names its class
SAME_PLACE = 0.02  # of a pixel
UNEVEN = 0.15  # of the distance between slices; some scanners round positions to 0.1 mm

Volume = list[Frame]


def read(path: Path, selection: Selection) -> Raster:
    paths = dicom_files(path) if path.is_dir() else [path]
    stamps = tuple((each, each.stat().st_mtime_ns, each.stat().st_size) for each in paths)
    found = (_series if selection.time is None else _remembered_series)(path, stamps)
    number, time = selection.series, selection.time
    if number and time is None and len(found) == 1 and len(found[0][1][0]) > 1:  # phases count as series too
        found = [(found[0][0], [volume]) for volume in found[0][1]]
    listed = [Series(name, (len(first), *first[0].shape)) for name, (first, *_) in found]
    volumes = found[index := choose_series(listed, number)][1]
    frames = volumes[choose_time(len(volumes), time)]
    check_size(listed[index].shape, frames[0].get("SamplesPerPixel") or 1)
    calibration = _calibration(frames)
    values: dict[int, np.ndarray] = {}
    for own in _split(frames, lambda frame: frame.path):
        with blaming(None if own[0].path == path else own[0].path.name), as_input_errors():
            values.update(zip(map(id, own), read_values(own), strict=True))
    may_vary = len(volumes) > 1 and frames[0].get("RescaleSlope", "PixelPaddingValue") is not None
    voxels = np.stack([values[id(each)] for each in frames])
    is_grey = voxels.shape[-1] == 1
    raster = as_scan(voxels.astype(np.float32) if may_vary and is_grey else voxels, calibration)  # one type
    inverted = frames[0].get("PhotometricInterpretation") == "MONOCHROME1"
    return replace(raster, inverted=inverted, times=_times(volumes))


def _series(given: Path, stamps: tuple[tuple[Path, int, int], ...]) -> list[tuple[str, list[Volume]]]:
    """The name and time points of each. One series of a scanner may hold a localiser, or several echoes."""
    frames = []
    for path, *_ in stamps:
        if path == given or _is_picture(path):
            with blaming(None if path == given else path.name), as_input_errors():
                frames += read_frames(path)
    if not frames:
        raise InputError("no slices lie directly in it; name the folder that holds one series")
    groups = sorted(_split(frames, _grid), key=lambda each: _number(each[0], "SeriesNumber"))
    return [series for each in groups for series in _told_apart(each)]


_remembered_series = lru_cache(1)(_series)  # tracking asks for one point after another


def _is_picture(path: Path) -> bool:
    """Not an index, a report, a plan or a segmentation, which are exported beside the slices."""
    with path.open("rb") as file:
        start = file.read(PREAMBLE)
    return not any(each in start for each in NO_PICTURES)


def _grid(frame: Frame) -> Hashable:
    alone = frame.get("stands_alone") or not frame.get("ImagePositionPatient")
    plane = tuple(frame.directions.round(2).flat), tuple(np.round(frame.spacing or (), 4))
    return frame.get("SeriesInstanceUID"), frame.shape, plane, alone and frame.path


def _name(frame: Frame) -> str:
    return " ".join(filter(None, [frame.get("Modality"), str(frame.get("SeriesDescription") or "")]))


def _told_apart(frames: list[Frame], label: str = "") -> list[tuple[str, list[Volume]]]:
    """Frames at one place differ in kind, or else in time."""
    near, rising = SAME_PLACE * min(frames[0].spacing or [1]), sorted(frames, key=lambda each: each.height)
    starts = np.flatnonzero(np.diff([each.height for each in rising]) > near) + 1
    places = [rising[start:stop] for start, stop in pairwise([0, *starts, None])]
    if len(places) == len(frames):
        return [(label + _name(frames[0]), [rising])]
    for keyword, wording in KINDS.items():
        kind = partial(_kind, keyword)
        if any(len(set(map(kind, place))) > 1 for place in places):
            parts = sorted(_split(frames, kind), key=lambda part: (_number(part[0], keyword), kind(part[0])))
            return [
                each
                for part in parts
                for each in _told_apart(part, f"{label}({wording.format(kind(part[0]))}) ")
            ]
    if all(len(each) == len(set(map(_clock, each))) == len(places[0]) for each in places):
        volumes = [list(each) for each in zip(*(sorted(each, key=_clock) for each in places), strict=True)]
        is_still = all(np.ptp([frame.origin for frame in each], axis=0).max() <= near for each in places)
        if is_still and all(len({frame.get(*POINTS) for frame in each}) == 1 for each in volumes):
            return [(label + _name(frames[0]), volumes)]
    parts = _split(frames, lambda each: each.get(*POINTS, "AcquisitionNumber"))  # of unlike extent
    return [(label + _name(part[0]), [sorted(part, key=lambda each: each.height)]) for part in parts]


def _kind(keyword: str, frame: Frame) -> str:
    value = frame.get(keyword)
    for own, *tag in PRIVATE:
        if value is None and own == keyword:
            with suppress(KeyError):
                value = np.ravel(frame.file.get_private_item(*tag).value)[0]
    return "/".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _number(frame: Frame, keyword: str) -> float:
    try:
        return float(_kind(keyword, frame))
    except ValueError:
        return 0


def _clock(frame: Frame) -> tuple[float, ...]:
    return *(_number(frame, each) for each in CLOCKS), frame.index


def _times(volumes: list[Volume]) -> Times | None:
    seconds = np.array([each[0].get(*MILLISECONDS) for each in volumes], float) / 1000
    known = (seconds - seconds[0]).tolist() if (np.diff(seconds) > 0).all() else ()
    return Times(len(volumes), known) if len(volumes) > 1 else None


def _split(frames: Iterable[Frame], key: Callable[[Frame], Hashable]) -> list[list[Frame]]:
    groups = defaultdict(list)
    for frame in frames:
        groups[key(frame)].append(frame)
    return list(groups.values())


def _calibration(frames: Volume) -> Calibration | None:
    first, affine = frames[0], np.eye(4)
    affine[:3, 2] = first.directions[2] * abs(first.get("SpacingBetweenSlices") or 1)  # as ITK has one slice
    affine[:3, 3] = first.origin
    if len(frames) > 1:
        _check_even(frames)
        affine[:3, 2] = (frames[-1].origin - first.origin) / (len(frames) - 1)
    if not first.spacing or first.get("is_scaled") is False:
        return None
    if len(frames) == 1 and not first.get(*SPACINGS):  # an ultrasound has a scale, but lies nowhere
        return Calibration.of(first.spacing, "mm")
    affine[:3, :2] = first.directions[:2].T * first.spacing[::-1]
    return Calibration.of_scan(Place.of(affine, ".nii.gz"))


def _check_even(frames: Volume) -> None:
    origins = np.array([each.origin for each in frames])
    gaps = np.diff([each.height for each in frames])
    usual = float(np.sort(gaps)[(len(gaps) - 1) // 2])
    off_line = np.linalg.norm(origins - np.linspace(origins[0], origins[-1], len(frames)), axis=1)
    if gaps.min() > 0 and off_line.max() <= UNEVEN * usual:
        return
    at = int(gaps.argmin() if gaps.min() <= 0 else abs(gaps - usual).argmax())
    one, other = frames[at : at + 2]
    pair = f"{one.path.name} and {other.path.name}"
    pair = f"frames {one.index + 1} and {other.index + 1}" if one.path == other.path else pair
    if gaps[at] <= 0:
        raise InputError(f"{pair} lie at one position; keep or export the slices of one volume")
    raise InputError(
        f"slices are missing or unevenly spaced: {pair} lie {gaps[at]:.3g} mm apart, "
        f"and most {usual:.3g} mm; add what is missing, keep one even run, or resample it, as 3D Slicer can"
    )
