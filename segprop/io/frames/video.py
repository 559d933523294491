"""Read video, with PyAV."""

import warnings
from bisect import bisect_right
from collections.abc import Generator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from segprop.core.errors import InputError, blaming
from segprop.core.image import Image
from segprop.io.frames.clip import Clip, Timing
from segprop.io.images.raster import Raster
from segprop.io.images.read import as_image

SLACK = 0.5  # seconds by which a whole file's stated length may outlast its frames
UPRIGHT: np.ndarray = np.eye(2)
# In these a packet is a frame, and its stamp is the time when it is shown.
INDEXED_FORMATS, INDEXED_CODECS = {"mov", "matroska"}, {"h264", "hevc", "prores", "vp9", "av1"}
PROBED = 3  # frames, which must bear out an index


class Index(NamedTuple):
    stamps: list[int]
    keys: list[int]
    """The stamps at which decoding can begin."""
    tick: Fraction


class VideoClip(Clip):
    """Quick forwards. Without an index it starts again to go back, as seeking is not exact everywhere."""

    decoder = av.__version__

    def __init__(self, path: Path, spacing: tuple[float, ...] | None) -> None:
        self._spacing, self._turn, self._index = spacing, UPRIGHT, _read_index(path)
        self._frames, self._next = _decode(path), 0
        times, self._damage = self._survey(path)
        self._sound = len(times)
        stated_count, stated_length, aspect = _stated(path)
        self.aspect = 1 / aspect if abs(self._turn[0, 1]) > abs(self._turn[0, 0]) else aspect
        super().__init__(path, [path] * (max(stated_count, len(times) + 1) if self._damage else len(times)))
        if len(self) < 2:
            raise InputError(f"{path}: it holds {len(self)} frame(s); give a video, or use segprop segment")
        if not self._damage and None not in times:
            times.sort()  # frames come as they are shown, but AVI has their times as they are stored
            self.timing = Timing([float(time - times[0]) for time in times])
            if (last := self.timing.times[-1]) > 0:
                self.rate = (len(self) - 1) / last
                _warn_if_short(path, len(self) / self.rate, stated_length)

    def close(self) -> None:
        self._frames.close()

    def _survey(self, path: Path) -> tuple[list[Any], str | None]:
        """The times of the sound frames, and what is wrong with the next. Headers often miscount them."""
        times: list[Any] = []
        try:
            for frame in _decode(path):
                if not times and (matrix := frame.side_data.get("DISPLAYMATRIX")):
                    self._turn = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
                if self._index:
                    return [float(each * self._index.tick) for each in self._index.stamps], None
                times.append(frame.time)
        except av.FFmpegError as error:
            if not times:
                raise InputError(
                    f"{path}: it cannot be read as video ({error.strerror}); copy or export it again"
                ) from error
            return times, error.strerror
        return times, None

    def _read(self, index: int) -> Image:
        with blaming(self.describe(min(index, self._sound))):
            if index >= self._sound:
                raise InputError(f"it is damaged ({self._damage}); copy or export the video again")
            try:
                frame = self._seek(index, self._index) if self._index else self._count_to(index)
            except (av.FFmpegError, StopIteration) as error:
                self._next, cause = len(self), getattr(error, "strerror", "its picture is missing")
                raise InputError(f"it is damaged ({cause}); copy or export the video again") from error
            self._next = index + 1
            pixels = _upright(_convert(frame), self._turn)
            if pixels.shape[2:] != (4,):
                return as_image(Raster(pixels, "YXC"[: pixels.ndim], lossy=True), None, self._spacing)
            alpha = pixels[..., 3] if pixels[..., 3].any() else None
            return as_image(Raster(pixels[..., :3], "YXC", alpha, lossy=True), None, self._spacing)

    def _count_to(self, index: int) -> av.VideoFrame:
        if index < self._next:
            self._start(None)
        return next(islice(self._frames, index - self._next, None))

    def _seek(self, index: int, listed: Index) -> av.VideoFrame:
        wanted = listed.stamps[index]
        passed = bisect_right(listed.keys, wanted)
        key = listed.keys[passed - 1] if passed > 1 else None
        if index < self._next or (key is not None and key > listed.stamps[self._next]):
            self._start(key)
        frame = next(each for each in self._frames if (each.pts or 0) >= wanted)
        if frame.pts != wanted:  # some keys give a whole picture only later
            self._start(None)
            frame = next(each for each in self._frames if (each.pts or 0) >= wanted)
        return frame

    def _start(self, key: int | None) -> None:
        self.close()
        self._frames, self._next = _decode(self.path, key), 0


def _read_index(path: Path) -> Index | None:
    """From the packets, which spares decoding them all."""
    with suppress(av.FFmpegError), _open(path) as container:
        stream = container.streams.best("video")
        kind, codec = container.format.name.partition(",")[0], stream.codec_context
        if kind not in INDEXED_FORMATS or not codec or codec.codec.canonical_name not in INDEXED_CODECS:
            return None
        stamps, keys, count = set(), [], 0
        for packet in (each for each in container.demux(stream) if each.size):
            if packet.is_corrupt or packet.pts is None or packet.pts in stamps:
                return None
            count += 1
            stamps.update([] if packet.is_discard else [packet.pts])
            keys += [packet.pts] * packet.is_keyframe
        index = Index(sorted(stamps), sorted(keys), stream.time_base)
        first = [each.pts for each in islice(_decode(path), PROBED)]
        return index if stream.frames in (0, count) and first == index.stamps[:PROBED] else None
    return None


def _convert(frame: av.VideoFrame) -> np.ndarray:
    """To RGB or RGBA, but for grey of more than 8 bits, of which an instrument may use only the lowest."""
    components = frame.format.components
    is_deep = len(components) == 1 and components[0].bits > 8
    wanted = "gray16le" if is_deep else "rgba" if any(each.is_alpha for each in components) else "rgb24"
    try:
        return frame.to_ndarray(format=wanted)
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"its colours ({frame.format.name}, matrix {int(frame.colorspace)}) cannot be converted to RGB; "
            "export the video again as H.264 in BT.709"
        ) from error


def _open(path: Path) -> Any:
    # The prefix keeps a name such as "12:30.mp4" from being read as an address.
    container = av.open(f"file:{path}", metadata_errors="ignore")
    if not container.streams.video:
        container.close()
        raise InputError(f"{path}: it holds no pictures; give a video, a TIFF or a folder of frames")
    return container


def _decode(path: Path, key: int | None = None) -> Generator[av.VideoFrame, None, None]:
    with _open(path) as container:
        stream = container.streams.best("video")
        if key is not None:
            container.seek(key, stream=stream)
        for frame in container.decode(stream):
            if frame.is_corrupt:  # the decoder has painted over the gap
                raise av.InvalidDataError(0, "part of the picture is missing")
            yield frame


def _stated(path: Path) -> tuple[int, float, Fraction]:
    """The header's count of frames and length in seconds, or 0, and the shape of a pixel."""
    with _open(path) as container:
        stream = container.streams.best("video")
        own = stream.duration and stream.duration * stream.time_base
        length = float(own or (container.duration or 0) / av.time_base)
        return stream.frames, length, stream.sample_aspect_ratio or Fraction(1)


def _warn_if_short(path: Path, length: float, stated: float) -> None:
    if stated > length + SLACK:
        message = (
            f"{path} should last {stated:.1f} s, but its frames end at {length:.1f} s; it may be cut off"
        )
        warnings.warn(message, stacklevel=2)


def _upright(pixels: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """A phone stores the sensor's picture, with a matrix that takes each (x, y) to where it is shown."""
    if abs(turn[0, 1]) > abs(turn[0, 0]):
        pixels, turn = pixels.swapaxes(0, 1), turn[::-1]
    across, down = (-1 if each < 0 else 1 for each in turn.diagonal())
    return np.ascontiguousarray(pixels[::down, ::across])
