"""Made-up clips whose truth is known."""

import numpy as np
import pytest


def moving_disc(count=6, shape=(48, 64)):
    """Class 1 drifts over class 2: the frames, strokes for each, and the truth."""
    time, y, x = np.indices((count, *shape))
    distance = np.hypot(y - 20, x - 18 - 4 * time)
    truth = np.where(distance < 10, 1, 2).astype(np.uint8)
    colours = np.array([[0, 0, 0], [200, 160, 70], [60, 90, 110]])[truth]
    frames = colours + np.random.default_rng(0).normal(0, 2, colours.shape)
    strokes = np.select([distance < 4, (abs(y - 40) < 2) | (y == 3)], [1, 2]).astype(np.uint8)
    return frames.astype(np.uint8), strokes, truth


def save_video(path, frames, codec="libx264", turn=None, **options):
    """`turn` is degrees anticlockwise, and whether it is then mirrored."""
    av = pytest.importorskip("av")
    with av.open(f"file:{path}", "w", options=options) as container:
        stream = container.add_stream(codec, 25)
        stream.height, stream.width = frames.shape[1:3]
        if turn and not hasattr(stream, "set_display_rotation"):
            pytest.skip("this PyAV cannot write a rotation")
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path
