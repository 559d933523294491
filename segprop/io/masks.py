"""Masks and pictures as the bytes of a file."""

import io
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from segprop.core.calibration import Calibration
from segprop.core.errors import InputError
from segprop.core.palette import Colour
from segprop.io.images.formats import BY_SUFFIX, OME_SUFFIXES, suffix_of
from segprop.io.images.pillow import NOTES_CHUNK, with_picture
from segprop.io.images.png import encode_photo
from segprop.io.images.raster import Raster

WRITERS = {suffix: each for suffix, each in BY_SUFFIX.items() if each.writes}
MASK_SUFFIXES = (".png", *WRITERS)
MAX_DPI = 65535  # JPEG holds no more


def natural_suffix(largest_id: int, ndim: int, calibration: Calibration | None = None) -> str:
    """The picture's own kind of file, where a PNG would lose its place."""
    if calibration and (place := calibration.place):
        # ITK reads no shear from a NIfTI, unless it is as wrong about the scan.
        return ".seg.nrrd" if not (place.is_map or place.header) and place.is_sheared else place.suffix
    return ".png" if largest_id <= 255 and ndim == 2 else ".tif"


def check_mask_path(path: Path, largest_id: int, ndim: int) -> None:
    if (suffix := suffix_of(path)) not in MASK_SUFFIXES:
        raise InputError(
            f"{path}: a mask needs a format that keeps ids; "
            "end its name in .png, .tif, .npy, .nii.gz or .seg.nrrd"
        )
    if suffix == ".png" and (largest_id > 65535 or ndim > 2):
        raise InputError(f"{path}: PNG holds neither stacks nor ids past 65535; end the name in .tif")
    if suffix in WRITERS:
        WRITERS[suffix].load()  # so that a missing extra is named before the work


def format_suffix(path: Path) -> str:
    """The end of the name that chooses the format."""
    return next((each for each in OME_SUFFIXES if path.name.lower().endswith(each)), suffix_of(path))


def encode_mask(
    labels: np.ndarray,
    colours: Mapping[int, Colour],
    suffix: str,
    calibration: Calibration | None = None,
    names: Mapping[int, str] | None = None,
    notes: bytes = b"",
    sources: Iterable[Path] = (),
) -> bytes:
    """The segments of Slicer's files among the `sources` keep their tags."""
    if suffix.lower() != ".png":
        tags: dict[str, dict[str, str]] = {}
        for path in sources if suffix.lower() == ".seg.nrrd" else ():
            if suffix_of(path).startswith(".seg.") and path.is_file():
                tags |= BY_SUFFIX[".nrrd"].load().segment_tags(path)
        classes = {class_id: (colour, (names or {}).get(class_id)) for class_id, colour in colours.items()}
        return _encode(
            Raster(
                labels,
                "ZYX"[-labels.ndim :],
                calibration=calibration,
                classes=classes,
                tags=tags,
                notes=notes,
            ),
            suffix,
        )
    if max(colours, default=0) > 255:
        return encode_picture(Image.fromarray(labels.astype(np.uint16)), suffix, calibration, notes=notes)
    picture = Image.fromarray(labels.astype(np.uint8, copy=False))
    picture.putpalette([level for index in range(256) for level in colours.get(index, (0, 0, 0))])
    return encode_picture(picture, suffix, calibration, notes=notes)


def encode_array(
    array: np.ndarray,
    suffix: str,
    axes: str,
    calibration: Calibration | None = None,
    profile: bytes | None = None,
) -> bytes:
    """In any format that keeps values. `axes` ends in S where a pixel has several."""
    return _encode(Raster(array, axes, calibration=calibration, profile=profile), suffix)


def encode_like(raster: Raster, path: Path) -> bytes:
    """What was read from that file, and then changed, in the file's format and mode."""
    if suffix_of(path) in WRITERS:
        colours = [] if raster.palette is None else map(tuple, raster.palette.tolist())
        classes = raster.classes or {index: (colour, None) for index, colour in enumerate(colours)}
        axes = raster.axes.replace("C", "S")
        return _encode(replace(raster, axes=axes, classes=classes, notes=b""), format_suffix(path))
    kind, mode, info = with_picture(path, lambda own: (own.format, own.mode, own.info))
    picture = Image.fromarray(raster.pixels)
    if raster.palette is not None:
        picture.putpalette(raster.palette.tobytes())
    if mode == "1" and np.isin(raster.pixels, (0, 255)).all():
        picture = picture.convert("1")
    elif mode.endswith("A"):
        picture.putalpha(255 if raster.alpha is None else Image.fromarray(raster.alpha))
    kept = {name: info[name] for name in ("dpi", "transparency") if name in info}
    picture.save(buffer := io.BytesIO(), kind, quality=100, lossless=True, optimize=False, **kept)
    return buffer.getvalue()


def _encode(raster: Raster, suffix: str) -> bytes:
    return WRITERS[suffix_of(Path(f"a{suffix}"))].load().encode(raster, suffix.lower())


def encode_picture(
    picture: Image.Image | np.ndarray,
    suffix: str = ".png",
    calibration: Calibration | None = None,
    profile: bytes | None = None,
    notes: bytes = b"",
) -> bytes:
    dpi, is_png = calibration.dpi if calibration else None, suffix.lower() == ".png"
    dpi = dpi if dpi and min(dpi) >= 1 and max(dpi) <= MAX_DPI else None
    if isinstance(picture, np.ndarray):
        if is_png and picture.ndim == 3:
            return encode_photo(picture, dpi, profile)
        picture = Image.fromarray(picture)
    # Run-length matching packs pictures about as well as zlib's default, several times faster.
    options: dict = {"compress_type": zlib.Z_RLE} if is_png else {"quality": 90}
    if notes:
        options["pnginfo"] = PngInfo()
        options["pnginfo"].add(NOTES_CHUNK, notes, after_idat=True)
    if dpi:
        options["dpi"] = dpi
    if profile and picture.mode in ("RGB", "RGBA"):
        options["icc_profile"] = profile
    picture.save(buffer := io.BytesIO(), "PNG" if is_png else "JPEG", **options)
    return buffer.getvalue()
