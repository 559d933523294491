"""The public way to follow labels through frames."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segprop.errors import InputError
from segprop.features.backbone import COLOUR_ONLY
from segprop.methods.base import Method
from segprop.segmentation.layout import ChannelAxis
from segprop.segmentation.prompts import Numbers
from segprop.segmentation.result import Result
from segprop.tracking.spool import Spool
from segprop.tracking.tracker import Marks, Tracker


def track(
    frames: Iterable[ArrayLike],
    scribbles: Mapping[int, ArrayLike] | None = None,
    method: str | Method = "eftp",
    *,
    boxes: Mapping[int, Numbers] | None = None,
    clicks: Mapping[int, Numbers] | None = None,
    background: int | None = None,
    features: str | os.PathLike[str] = COLOUR_ONLY,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
) -> Iterator[Result]:
    """Yield a result for each frame, in order.

    Args:
        frames: Pictures or stacks of one size. If they cannot be indexed, they are first copied to a
            temporary file.
        scribbles: By the number of the frame, from 0, as are `boxes` and `clicks`. Labels flow both ways
            from each. All else is as for `Segmenter` and `Segmenter.segment`.
    """
    given: list[Any] = [{} if each is None else each for each in (scribbles, boxes, clicks)]
    if not all(isinstance(each, Mapping) for each in given):
        raise InputError("give marks by the number of their frame, as in {0: scribbles}")
    if not isinstance(features, str | os.PathLike):
        raise InputError("each frame has features of its own; give them by name")
    strokes, boxed, clicked = given
    marks = {
        key: Marks(strokes.get(key), boxed.get(key), clicked.get(key), background)
        for kind in given
        for key in kind
    }

    def results(indexed: Any) -> Iterator[Result]:
        tracker = Tracker(
            indexed, marks, method, features=os.fspath(features), channel_axis=channel_axis, spacing=spacing
        )
        return (tracked.result() for tracked in tracker.follow())

    def spooled() -> Iterator[Result]:
        with Spool() as spool:
            for index, frame in enumerate(frames):
                spool[index] = np.asarray(frame)
            yield from results(spool)

    return results(frames) if hasattr(frames, "__len__") and hasattr(frames, "__getitem__") else spooled()
