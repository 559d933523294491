"""Write video, with PyAV, a frame at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from typing import IO, Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from segprop.core.errors import InputError
from segprop.io.frames.clip import Clip

USUAL_RATE = 10.0  # frames a second, where the clip is no video
BT709 = 1  # FFmpeg's number for its matrix, its primaries and its curve
TICK = Fraction(1, 120_000)  # of a second. A frame at any usual rate, 23.976 too, lasts a whole number


class Coding(NamedTuple):
    container: str
    codec: str
    pixels: str
    options: Mapping[str, str]
    odd_pixels: str | None
    """Where a side is odd. With None, that side gains a pixel."""


# With its look-ahead for each block, x264 gives other bytes on each run.
X264 = {"preset": "veryfast", "x264-params": "mbtree=0"}
PRORES = {"profile": "4444", "vendor": "apl0"}
VP9 = {"crf": "12", "b": "0", "cpu-used": "4", "auto-alt-ref": "0"}
CODINGS = {
    "overlay": {".mp4": Coding("mp4", "libx264", "yuv420p", X264 | {"crf": "20"}, None)},
    "alpha": {
        ".mov": Coding("mov", "prores_ks", "yuva444p10le", PRORES, "yuva444p10le"),
        ".webm": Coding("webm", "libvpx-vp9", "yuva420p", VP9, "yuva420p"),
    },
    "matte": {
        ".mp4": Coding("mp4", "libx264", "yuv420p", X264 | {"crf": "8"}, "yuv444p"),
        ".mov": Coding("mov", "prores_ks", "yuv444p10le", PRORES, "yuv444p10le"),
        ".webm": Coding("webm", "libvpx-vp9", "yuv420p", VP9, "yuv420p"),
    },
}
"""By kind of video, and by suffix."""


@contextmanager
def writing_video(file: IO[bytes], clip: Clip, coding: Coding) -> Iterator[Callable[[np.ndarray], None]]:
    """Gives a function that takes each frame, as RGB or RGBA. They get the clip's times, even uneven ones."""
    (height, width), rate = clip.sample.shape, clip.rate or USUAL_RATE
    below, beside = (0, 0) if coding.odd_pixels else (height % 2, width % 2)
    pixels = coding.odd_pixels if coding.odd_pixels and (height % 2 or width % 2) else coding.pixels
    times, tick = iter(clip.timing.times) if clip.rate and clip.timing else count(0, 1 / rate), -1

    def write(picture: np.ndarray) -> None:
        nonlocal tick
        picture = np.pad(picture, ((0, below), (0, beside), (0, 0)), "edge")
        frame = av.VideoFrame.from_ndarray(picture, "rgba" if picture.shape[-1] == 4 else "rgb24").reformat(
            format=pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        tick = max(tick + 1, round(next(times) / TICK))
        frame.pts, frame.time_base = tick, TICK
        mux(stream.encode(frame))

    def mux(packets: Iterable[av.Packet]) -> None:
        for packet in packets:
            packet.duration = round(1 / rate / TICK)  # which only the last frame goes by
            container.mux(packet)

    with av.open(file, "w", format=coding.container) as container:
        stream: Any = container.add_stream(
            coding.codec, Fraction(rate).limit_denominator(1001), dict(coding.options)
        )
        stream.height, stream.width, stream.pix_fmt = height + below, width + beside, pixels
        codec = stream.codec_context
        codec.time_base, codec.color_range, codec.sample_aspect_ratio = TICK, ColorRange.MPEG, clip.aspect
        codec.colorspace, codec.color_primaries, codec.color_trc = BT709, BT709, BT709
        try:
            codec.open()
        except av.FFmpegError as error:
            raise InputError(
                f"{coding.codec} cannot hold frames of {width}×{height}; use --overlays or --cutouts"
            ) from error
        yield write
        mux(stream.encode())
