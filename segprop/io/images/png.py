"""Write a photo as PNG. Pillow tries every filter on every row, which takes longer than segmenting."""

import io
import struct
import zlib

import numpy as np
from PIL.PngImagePlugin import putchunk

HEADER = 33  # bytes of the signature and the IHDR chunk
METRE, INCH = 1, 0.0254  # PNG's code for the unit, and metres


def encode_photo(pixels: np.ndarray, dpi: tuple[float, float] | None, profile: bytes | None) -> bytes:
    """`pixels` is 8-bit RGB or RGBA. The encoder takes no metadata, so that is put in after it."""
    from imagecodecs import PNG, png_encode  # only where a photo is written

    packed = pixels.ravel().reshape(pixels.shape)  # it checks even the strides of an axis of one
    encoded = png_encode(packed, level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP)
    chunks, view = io.BytesIO(), memoryview(encoded)
    if profile:
        putchunk(chunks, b"iCCP", b"ICC Profile\0\0", zlib.compress(profile))
    if dpi:
        putchunk(chunks, b"pHYs", struct.pack(">IIB", *(round(dots / INCH) for dots in dpi), METRE))
    return b"".join([view[:HEADER], chunks.getvalue(), view[HEADER:]])
