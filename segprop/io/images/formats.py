"""The formats of pictures and masks, and the one door by which each is loaded."""

import re
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType

from PIL import Image, UnidentifiedImageError

from segprop.core.arguments import ImageLike, as_path, as_pixels, file_of, is_path
from segprop.core.errors import InputError, MissingExtraError, blaming, needing_extra
from segprop.core.limits import MAX_PIXELS
from segprop.io.images import pillow
from segprop.io.images.raster import Raster, Selection, from_array, with_axes
from segprop.io.images.series import TimeError, check_single, choose_time


@dataclass(frozen=True)
class Format:
    module: str
    """Of this package. It has `read(path, selection)`, and `encode(raster, suffix)` if it `writes`."""
    suffixes: tuple[str, ...]
    signature: bytes | None = None
    """A pattern for the first bytes, which overrules the suffix."""
    extra: str = ""
    writes: bool = False
    has_series: bool = True
    """Whether one file may hold several pictures, among which its reader chooses."""

    def load(self) -> ModuleType:
        """Only when a file needs it, since its library may be missing or slow to import."""
        with needing_extra(self.extra) if self.extra else nullcontext():
            return import_module(f"{__package__}.{self.module}")

    def signed(self, path: Path) -> bool:
        with path.open("rb") as file:
            return bool(self.signature and re.match(self.signature, file.read(HEAD), re.DOTALL))


HEAD = 132  # bytes; DICOM's signature ends there
TIFF_SUFFIXES, OME_SUFFIXES = (".tif", ".tiff"), (".ome.tif", ".ome.tiff")
PHOTO_SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".hif", ".webp", ".avif")
FORMATS = (
    DICOM := Format("dicom", (".dcm",), rb".{128}DICM", "medical"),  # first, as it may start like a TIFF
    TIFF := Format("tiff", TIFF_SUFFIXES, rb"II[*+]\0|MM\0[*+]", writes=True),
    PILLOW := Format(
        "pillow",
        (*PHOTO_SUFFIXES, ".bmp", ".gif", ".ppm", ".pgm"),
        rb"\x89PNG|\xff\xd8|BM|GIF8",
        has_series=False,
    ),
    Format("npy", (".npy",), writes=True, has_series=False),
    Format("nifti", (".nii.gz", ".nii"), extra="medical", writes=True, has_series=False),
    Format("nrrd", (".seg.nrrd", ".nrrd"), extra="medical", writes=True, has_series=False),
    Format("nrrd", (".seg.nhdr", ".nhdr"), extra="medical", has_series=False),
    Format("czi", (".czi",), extra="microscopy"),
    Format("nd2", (".nd2",), extra="microscopy"),
    Format("lif", (".lif",), extra="microscopy"),
)
GDAL = Format("gdal", (), extra="maps")  # which TIFF calls on
TIFF_TIMES = Format("tiff_times", ())
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = tuple(BY_SUFFIX)
# Most are TIFFs inside, of which only a preview or the bare mosaic would be read.
CAMERA_RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".nef", ".nrw", ".orf", ".pef"),
    *(".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"),
)
# Pictures too, so a folder's are tried, and reported if they cannot be read.
RARE_SUFFIXES = (
    *(".apng", ".bif", ".btf", ".dds", ".dib", ".dm3", ".dm4", ".exr", ".fit", ".fits", ".hdr", ".ico"),
    *(".ims", ".j2k", ".jif", ".jp2", ".jpf", ".jpx", ".jxl", ".jxr", ".kra", ".lsm", ".mpo", ".mrc"),
    *(".ndpi", ".oib", ".ora", ".pam", ".pbm", ".pcx", ".pfm", ".pjpeg", ".pnm", ".psb", ".psd", ".qoi"),
    *(".qptiff", ".scn", ".sgi", ".stk", ".svg", ".svs", ".tf8", ".tga", ".vsi", ".xcf"),
    *CAMERA_RAW_SUFFIXES,
)
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".3gp")
FOR_CLIPS = "choose a point with --time, use segprop track or segprop learn on this one file"
KNOWN_AXES = ("YX", "YXC", "CYX", "ZYX", "ZYXC", "ZCYX", "CZYX")
LOOKED_AT = 20  # files of a folder, to tell whether it holds DICOM
_prefetched: dict[Path, Future[Raster]] = {}


def suffix_of(path: Path) -> str:
    """In lower case, with both parts of .nii.gz or .seg.nrrd."""
    name = path.name.lower()
    return next((each for each in SUFFIXES if name.endswith(each)), path.suffix.lower())


def stem_of(path: Path) -> str:
    """The name that pairs a picture with its strokes, and names its outputs. A folder keeps all of it."""
    if path.is_dir():
        return path.resolve().name if path.name in ("", "..") else path.name
    return path.name[: len(path.name) - len(suffix_of(path))]


def is_tiff(path: Path) -> bool:
    return _signed_as(path) is TIFF


def dicom_files(folder: Path, among: int | None = None) -> list[Path]:
    """Slices are often named without a suffix. `among` is how many files to look at."""
    files = islice((each for each in folder.iterdir() if each.is_file() and each.name[0] != "."), among)
    return sorted(each for each in files if suffix_of(each) == ".dcm" or DICOM.signed(each))


def is_dicom_folder(path: Path) -> bool:
    with suppress(OSError):
        return bool(dicom_files(path, LOOKED_AT))
    return False


def open_raster(source: ImageLike, name: str, selection: Selection | str | None = None) -> Raster:
    """Of a path, a Pillow image or an array. `name` is what a message calls one that has no file."""
    selection = selection if isinstance(selection, Selection) else Selection(selection)
    if is_path(source):
        return read_raster(as_path(source, name), selection)
    check_single(selection.series)
    choose_time(1, selection.time)
    if isinstance(source, Image.Image):
        if (path := file_of(source)) and pillow.is_unread(source):
            return read_raster(path, Selection(is_image=selection.is_image))
        with blaming(path or f"the {name}"), as_input_errors():
            return pillow.decode(source, path)
    array = as_pixels(name, source)
    with blaming(f"the {name}"):
        if not array.size:
            raise InputError("it is empty; give a label for each pixel")
        return (
            Raster(array, axes) if (axes := selection.axes) and len(axes) == array.ndim else from_array(array)
        )


def read_raster(path: Path, selection: Selection | None = None) -> Raster:
    selection = selection or Selection()
    with decoding(path):
        if not (kind := _format_of(path)).has_series:
            check_single(selection.series)
        if prefetched := _prefetched.pop(path, None):
            raster = with_axes(prefetched.result(), selection.axes)
        else:
            kind = TIFF_TIMES if kind is TIFF and selection.time is not None else kind
            raster = kind.load().read(path, selection)
        choose_time(raster.times.count if raster.times else 1, selection.time)
        return raster


def is_time_series(
    path: Path, axes: str | None = None, series: int | None = None, unnamed: bool = True
) -> bool:
    """`unnamed` is whether an axis that a TIFF does not name is time."""
    with decoding(path):
        if path.is_file() and is_tiff(path):
            import tifffile  # slow to import

            with tifffile.TiffFile(path) as tiff:
                return TIFF_TIMES.load().has_time(tiff, axes and axes.upper(), series, unnamed)
        if path.is_dir() or is_instruments(path):
            try:  # no file has this point, so its reader answers before it decodes any
                _format_of(path).load().read(path, Selection(None, series, True, -1))
            except TimeError as error:
                return error.count > 1
    return False


@contextmanager
def prefetching(paths: Iterable[Path]) -> Iterator[None]:
    """Decode the photos among these in the background. `read_raster` takes each one, or its error, once."""
    pool = ThreadPoolExecutor(1)
    # A thread cannot catch warnings for itself alone, as `decoding` would have it.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        for path in paths:
            with suppress(OSError):
                if suffix_of(path) in PHOTO_SUFFIXES and path.is_file() and _format_of(path) is PILLOW:
                    _prefetched[path] = pool.submit(pillow.read, path, Selection())
        pool.shutdown(wait=False)  # its thread ends with the work, and leaves its heap to later ones
        try:
            yield
        finally:
            _prefetched.clear()
            pool.shutdown(cancel_futures=True)


def is_instruments(path: Path) -> bool:
    """Whether a scanner's or a microscope's library reads this file."""
    return bool((_signed_as(path) or BY_SUFFIX.get(suffix_of(path), PILLOW)).extra)


def _format_of(path: Path) -> Format:
    if path.is_dir():
        return DICOM
    if (suffix := suffix_of(path)) in CAMERA_RAW_SUFFIXES:
        raise InputError("it is a camera's raw file; export it as TIFF or JPEG")
    if suffix in VIDEO_SUFFIXES:
        raise InputError("it is a video; use segprop track or segprop learn on this one file")
    return _signed_as(path) or BY_SUFFIX.get(suffix, PILLOW)


def _signed_as(path: Path) -> Format | None:
    signed = [each for each in FORMATS if each.signed(path)]
    return min(signed, key=lambda each: suffix_of(path) not in each.suffixes, default=None)


@contextmanager
def decoding(path: Path, part: str | None = None) -> Iterator[None]:
    """Name the file, or this part of it, in whatever its decoder raises."""
    with blaming(part or path):
        if path.is_dir() and not is_dicom_folder(path):
            raise InputError(
                "it is a folder; name one file or a folder of DICOM slices, or use segprop batch"
            )
        if not (path.is_file() or path.is_dir()):
            raise InputError("there is no such file; check the path")
        with as_input_errors():
            yield


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, MissingExtraError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"it is past the limit of {MAX_PIXELS:,} pixels; scale it down") from error
    except UnidentifiedImageError as error:
        raise InputError("it is not a picture that can be read; save it as PNG, JPEG or TIFF") from error
    except Exception as error:  # decoders raise nearly anything on a damaged file
        cause = str(error).strip().rpartition("\n")[2].strip()[:200] or type(error).__name__
        raise InputError(f"it cannot be read ({cause}); copy or export the file again") from error
