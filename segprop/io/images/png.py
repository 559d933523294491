"""Write a photo as PNG, in strips side by side. Pillow tries every filter on every row, on one thread, which
takes longer than segmenting."""

import io
import struct
import zlib

import numpy as np
from PIL.PngImagePlugin import putchunk

from segprop.core.arrays.threads import in_threads, strips

SIGNATURE, ZLIB_HEADER, LAST_BLOCK = b"\x89PNG\r\n\x1a\n", b"\x78\x01", b"\x03\x00"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
UP = 2  # the filter that takes from each row the one above
METRE, INCH = 1, 0.0254  # PNG's code for the unit, and metres


def encode_photo(pixels: np.ndarray, dpi: tuple[float, float] | None, profile: bytes | None) -> bytes:
    """`pixels` is 8-bit, with its channels last."""
    (height, width, channels), file = pixels.shape, io.BytesIO()
    file.write(SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">IIBB3x", width, height, 8, COLOUR_TYPES[channels]))
    if profile:
        putchunk(file, b"iCCP", b"ICC Profile\0\0", zlib.compress(profile))
    if dpi:
        putchunk(file, b"pHYs", struct.pack(">IIB", *(round(dots / INCH) for dots in dpi), METRE))
    rows, checksum = pixels.reshape(height, -1), 1
    putchunk(file, b"IDAT", ZLIB_HEADER)
    for lines, packed in in_threads(lambda strip: _pack(rows, strip), strips(rows)):
        checksum = zlib.adler32(lines, checksum)
        putchunk(file, b"IDAT", packed)
    putchunk(file, b"IDAT", LAST_BLOCK, struct.pack(">I", checksum))
    putchunk(file, b"IEND")
    return file.getvalue()


def _pack(rows: np.ndarray, strip: slice) -> tuple[memoryview, bytes]:
    """The filtered rows, and their blocks of deflate. These end on a whole byte, so that more can follow."""
    lines = np.insert(rows[strip], 0, UP, axis=1)
    lines[1:, 1:] -= rows[strip][:-1]
    if strip.start:
        lines[0, 1:] -= rows[strip.start - 1]
    flat, packer = lines.ravel().data, zlib.compressobj(1, wbits=-zlib.MAX_WBITS, strategy=zlib.Z_RLE)
    return flat, packer.compress(flat) + packer.flush(zlib.Z_SYNC_FLUSH)
