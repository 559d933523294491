"""The values of DICOM frames. This is also a plugin of pydicom's, which lacks decoders for most JPEGs."""

from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, as_pixel_options, get_decoder
from pydicom.pixels.decoders.base import Decoder
from pydicom.pixels.utils import get_expected_length, get_nr_frames

from segprop.core.errors import InputError
from segprop.io.images.dicom_frames import Frame

SLACK = 512  # bytes; some writers round the pixels up to a block


def is_available(syntax: str) -> bool:
    return syntax in (
        *(uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
        *(*uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes),
    )


def decode(data: bytes, runner: Any) -> bytearray:
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        pixels = imagecodecs.jpeg2k_decode(data)
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = imagecodecs.jpegls_decode(data)
    elif b"\xff\xd9" not in data[-16:]:  # libjpeg would make up the rest
        raise ValueError("a frame is cut short")
    else:
        as_stored = "RGB" if runner.samples_per_pixel > 1 else None
        pixels = imagecodecs.jpeg_decode(data, colorspace=as_stored, outcolorspace=as_stored)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("a frame has another size than the header says")
    runner.set_option("planar_configuration", 0)
    return bytearray(pixels.astype(runner.pixel_dtype).tobytes())


def read_values(frames: list[Frame]) -> Iterator[np.ndarray]:
    """Of frames from one file, in their order."""
    file = frames[0].file
    syntax, count = file.file_meta.TransferSyntaxUID, get_nr_frames(file)
    if "PixelData" in file and not syntax.is_encapsulated:
        held, said = len(file.PixelData or b""), get_expected_length(file)
        if not said <= held <= said + np.clip(said // count - 1, 1, SLACK):
            raise InputError(
                f"it holds {held:,} bytes of pixels, and its header says {said:,}; copy or export it again"
            )
    wanted = sorted({each.index for each in frames})
    decoded = _decoder(syntax).iter_array(
        file, indices=wanted if len(wanted) < count else None, **as_pixel_options(file)
    )
    stored = {index: pixels for index, (pixels, _) in zip(wanted, decoded, strict=True)}
    return (_values(stored[each.index][each.tile], each) for each in frames)


def _decoder(syntax: uid.UID) -> Decoder:
    if syntax in uid.MPEGTransferSyntaxes:
        raise InputError("it holds a video; export it as MP4 for segprop track")
    if not is_available(syntax):
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, "decode"))
    return decoder


def _values(stored: np.ndarray, frame: Frame) -> np.ndarray:
    if frame.get("PhotometricInterpretation") == "PALETTE COLOR":
        colours = apply_color_lut(stored, frame.file)
        return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if stored.ndim > 2:
        return stored
    slope = float(frame.get("DoseGridScaling", "RescaleSlope") or 1)
    intercept = float(frame.get("RescaleIntercept") or 0)
    values = apply_modality_lut(stored, frame.file) if frame.get("ModalityLUTSequence") else stored
    if (slope, intercept) != (1, 0):
        values = stored * slope + intercept
        is_whole = stored.dtype.kind != "f" and slope.is_integer() and intercept.is_integer()
        values = values.astype(np.int16) if is_whole and abs(values).max() < 2**15 else values
    if (outside := _is_padding(stored, frame)).any():
        values = np.where(outside, np.nan, values)
    return (values.astype(np.float32) if values.dtype.kind == "f" else values)[..., None]


def _is_padding(stored: np.ndarray, frame: Frame) -> np.ndarray:
    """What is outside a scanner's field of view. Where that is said to be 0, air has it too."""
    value = frame.get("PixelPaddingValue")
    if not isinstance(value, int) or stored.dtype.kind == "f":
        return np.array(False)
    ends = np.array([value, frame.get("PixelPaddingRangeLimit", "PixelPaddingValue")]).astype(stored.dtype)
    unused = 8 * stored.itemsize - frame.get("BitsStored")
    ends = ends << unused >> unused  # its bits mean what a pixel's do, whatever type the header gives it
    return (stored >= ends.min()) & (stored <= ends.max()) & ends.any()
