"""From a TIFF's samples to grey, RGB or palette indices, and transparency."""

from dataclasses import replace

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from segprop.io.images.deep import CODESTREAM, COMPONENTS
from segprop.io.images.geotiff import is_map
from segprop.io.images.raster import RGBA, Raster, is_transparency

JPEG = (COMPRESSION.OJPEG, COMPRESSION.JPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
JPEG_2000 = (
    COMPRESSION.APERIO_JP2000_YCBC,
    COMPRESSION.JPEG_2000_LOSSY,
    COMPRESSION.APERIO_JP2000_RGB,
    COMPRESSION.JPEG2000,
)
SYCC_BOX = b"colr\x01\0\0\0\0\0\x12"
OPAQUE = (255, 32767, 65535)  # as GDAL writes it, by the type of the bands
WARPED_EDGE = 0.02  # of a map: the most that is neither clear nor opaque
STRAIGHT_LINE = 0  # ImageJ's calibration of values, by which it also stores signed ones
SMOOTH = 16  # levels from one entry of a look-up table to the next, as a rule


def interpret(raster: Raster, page: TiffPage, with_alpha: bool | None = None) -> Raster:
    """A pixel's samples, if it has several, are the last axis. A part of a picture is told `with_alpha`."""
    samples, alpha = raster.pixels, None
    if page.samplesperpixel > 1 and raster.axes.endswith("C"):
        if has_alpha(samples, page) if with_alpha is None else with_alpha:
            samples, alpha = _split_alpha(samples, page)
        samples = _to_rgb(samples, page)
        samples = samples[..., 0] if samples.shape[-1] == 1 else samples
    tiff = page.parent
    measured = bool(tiff.is_imagej or tiff.is_ome or tiff.is_lsm or tiff.is_stk)
    raster = replace(raster, pixels=samples, axes=raster.axes[: samples.ndim], alpha=alpha, measured=measured)

    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = _palette(page)
        measured = page.bitspersample > 8 or (measured and (samples.ndim > 2 or _is_smooth(palette)))
        indices = samples.astype(np.uint8) if samples.dtype == bool else samples
        return replace(raster, pixels=indices, palette=palette, measured=measured)
    inverted = page.photometric == PHOTOMETRIC.MINISWHITE
    if is_map(page) and not inverted:  # its values are as stored, however few their bits
        return replace(
            raster, pixels=samples.astype(np.uint8) if samples.dtype == bool else samples, measured=True
        )
    if samples.dtype == bool:  # which bit is white is the compression's habit, so the picture is what counts
        return replace(raster, pixels=(samples ^ inverted) * np.uint8(255))
    if page.bitspersample in (2, 4):
        samples = samples * np.uint8(255 // _full_scale(page))
    if samples.dtype == np.uint16 and (facts := tiff.imagej_metadata or {}).get("cf") == STRAIGHT_LINE:
        samples = np.float32(facts.get("c0", 0)) + np.float32(facts.get("c1", 1)) * samples
    white = _full_scale(page) if 8 < page.bitspersample < 16 else None
    return replace(raster, pixels=samples, inverted=inverted, white=white)


def first_bytes(page: TiffPage) -> bytes:
    """Of the first tile or strip that is stored."""
    segments = zip(page.dataoffsets, page.databytecounts, strict=False)
    offset, length = next((each for each in segments if each[1]), (0, 0))
    page.parent.filehandle.seek(offset)
    return page.parent.filehandle.read(min(length, 4096))


def _is_smooth(palette: np.ndarray) -> bool:
    """Unlike the palette of a colour photo, whose order means nothing."""
    used = palette[: np.flatnonzero(palette.any(axis=1)).max(initial=1) + 1]
    return bool(np.median(abs(np.diff(used.astype(int), axis=0)).max(axis=1)) <= SMOOTH)


def _full_scale(page: TiffPage) -> int:
    return 1 if np.dtype(page.dtype).kind == "f" else 2**page.bitspersample - 1


def tags_alpha(page: TiffPage) -> bool:
    return any(kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples)


def has_alpha(samples: np.ndarray, page: TiffPage) -> bool:
    is_fourth = samples.shape[-1] == RGBA and samples.dtype == np.uint8 and bool(page.extrasamples)
    if is_map(page) and (tags_alpha(page) or is_fourth):
        # GDAL calls any fourth band of 8 bits alpha, infrared too. Only one that is all or nothing is.
        top = (band := samples[..., _alpha_index(page)]).max()
        return top in OPAQUE and is_transparency(band, top, WARPED_EDGE) if top else tags_alpha(page)
    if not tags_alpha(page):
        return False
    # tifffile calls the last of any four channels alpha, but measurements are not opaque anywhere.
    if not (page.is_shaped and samples.shape[-1] == RGBA):
        return True
    if is_fourth:  # as in the array that was saved
        return is_transparency(samples[..., -1], 255)
    opacity = samples[..., _alpha_index(page)] / np.float32(_full_scale(page))
    return bool(opacity.max() == 1 and np.count_nonzero(opacity == 1) >= 2)


def _alpha_index(page: TiffPage) -> int:
    """From the end."""
    specified = [kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples]
    return specified.index(True) - len(specified) if any(specified) else -1


def _split_alpha(samples: np.ndarray, page: TiffPage) -> tuple[np.ndarray, np.ndarray | None]:
    index = _alpha_index(page)
    is_hard = is_map(page) and samples.dtype != np.uint8
    opacity = (
        samples[..., index].clip(0, 1) if is_hard else samples[..., index] / np.float32(_full_scale(page))
    )
    colours = np.delete(samples, index, axis=-1)
    if page.extrasamples[index] == EXTRASAMPLE.ASSOCALPHA:
        straight = colours / np.where(opacity > 0, opacity, 1)[..., None]
        colours = straight if colours.dtype.kind == "f" else _rounded(straight, page)
    alpha = np.rint(255.0 * opacity.clip(0, 1)).astype(np.uint8)
    return colours, alpha if alpha.min() < 255 else None


def _to_rgb(samples: np.ndarray, page: TiffPage) -> np.ndarray:
    full = np.float32(_full_scale(page))
    if page.photometric == PHOTOMETRIC.SEPARATED and samples.shape[-1] >= 4:
        rgb = (full - samples[..., :3]) * (1 - samples[..., 3:4] / full)
        return rgb if samples.dtype.kind == "f" else _rounded(rgb, page)
    if page.photometric == PHOTOMETRIC.CIELAB and samples.dtype.kind == "u":
        from skimage.color import lab2rgb

        chroma = samples[..., 1:3].astype(f"i{samples.itemsize}") * (256 / (full + 1))
        return _rounded(full * lab2rgb(np.concatenate([samples[..., :1] * (100 / full), chroma], -1)), page)
    if samples.dtype == np.uint8 and _is_left_ycbcr(page):
        rows = samples[..., :3].reshape(-1, samples.shape[-2], 3)
        rgb = Image.frombytes("YCbCr", rows.shape[1::-1], rows.tobytes()).convert("RGB")
        return np.asarray(rgb).reshape(*samples.shape[:-1], 3)
    return samples


def _is_left_ycbcr(page: TiffPage) -> bool:
    """By its decoder. Aperio's compression 33003 is YCbCr, though its page says RGB."""
    if page.photometric != PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.APERIO_JP2000_YCBC:
        return False
    if page.compression in JPEG_2000:  # which converts where the second component is subsampled
        start = first_bytes(page)
        return SYCC_BOX not in start and start[start.find(CODESTREAM) + COMPONENTS + 4] == 1
    return not (page.compression in JPEG and page.planarconfig == PLANARCONFIG.CONTIG)


def _rounded(values: np.ndarray, page: TiffPage) -> np.ndarray:
    return np.rint(values).clip(0, _full_scale(page)).astype(page.dtype)


def _palette(page: TiffPage) -> np.ndarray:
    colours = np.asarray(page.colormap).T
    colours = colours >> 8 if colours.max() > 255 else colours  # some writers ignore that it is 16-bit
    return np.resize(colours.astype(np.uint8), (max(256, len(colours)), 3))
