"""The public way to follow labels through frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from numbers import Integral
from typing import Any, cast

import numpy as np

from segprop.core.annotations import OBJECT, Annotations
from segprop.core.arguments import FilePath, ImageLike, Numbers, as_path, as_pixels, is_encoded, is_path
from segprop.core.axes import ChannelAxis, check_channel_axis, guess_channel_axis
from segprop.core.errors import InputError, blaming, check_type, wrong_type
from segprop.io.frames.clip import Clip
from segprop.io.frames.listed import ListedClip
from segprop.io.frames.marks import ClipMarks
from segprop.io.frames.opening import open_clip
from segprop.io.images.read import as_spacing, read_image
from segprop.io.shapes.numbers import as_background, as_shapes
from segprop.propagation.methods import make_method
from segprop.propagation.methods.base import Method
from segprop.segmentation.models.storage import StoredModel
from segprop.segmentation.options import Options
from segprop.segmentation.result import Result
from segprop.segmentation.segmenter import MaskLike
from segprop.segmentation.tracking.choice import choose_tracker
from segprop.segmentation.tracking.learnt import LearntTracker
from segprop.segmentation.tracking.spool import Spool
from segprop.segmentation.tracking.tracker import Tracker

BY_FRAME = "give marks by the number of their frame, as in {0: scribbles}"


def track(
    frames: "Iterable[ImageLike] | FilePath",
    scribbles: "Mapping[int, ImageLike] | FilePath | None" = None,
    method: str | Method = "eftp",
    *,
    boxes: Mapping[int, Numbers] | None = None,
    clicks: Mapping[int, Numbers] | None = None,
    masks: "Mapping[int, MaskLike] | FilePath | None" = None,
    mask_holds: str | None = None,
    background: int | None = None,
    palette: str | None = None,
    model: StoredModel | None = None,
    allow_foreign: bool = False,
    find: str | None = None,
    features: FilePath | None = None,
    channels: Sequence[int] | None = None,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
) -> Iterator[Result]:
    """Yield a result for each frame, in order. A boxed, outlined or numbered object keeps its number.

    Args:
        frames: Pictures or stacks of one size: arrays, paths or Pillow images. If they cannot be indexed,
            they are first copied to a temporary file. Or the path of a folder, a video or a time series.
        scribbles: By the number of the frame, from 0, as are `boxes`, `clicks` and `masks`. Labels flow both
            ways from each. Where `frames` is a path, it may be what `segprop track` takes as --scribbles.
        masks: Whole masks or results, in which 0 is the background. They may be a path likewise.
        model: It segments each frame, and a frame's marks correct that frame alone.
        find: With "all", the marked frames teach such a model. All else is as for `segment`.
    """
    as_folder = [as_path(each) if is_path(each) and is_path(frames) else None for each in (scribbles, masks)]
    strokes, boxed, clicked, wholes = _by_frame(
        None if as_folder[0] else scribbles, boxes, clicks, None if as_folder[1] else masks
    )
    shapes = {key: as_shapes(boxed.get(key), clicked.get(key)) for key in (*boxed, *clicked)}
    wholes = {key: _as_mask(own) if isinstance(own, Result) else own for key, own in wholes.items()}
    if not (features is None or is_path(features)):
        raise InputError("each frame has features of its own; give them by name")
    check_channel_axis(channel_axis)
    check_type("model", model, StoredModel | None, "what learn or load_model returns")
    options, rest = (
        Options.of(
            method=make_method(method),
            model=model,
            allow_foreign=allow_foreign,
            find=find,
            features=features,
            channels=channels,
            palette=palette,
            mask_holds=mask_holds,
        ),
        as_background(background),
    )
    if masks is None and options.mask_holds != "auto":
        raise InputError("mask_holds says how to read masks; give masks, or leave it out")

    def results(indexed: Any) -> Iterator[Result]:
        """Whatever can be refused is refused before the first result is asked for."""
        clip = _open(indexed, {**wholes, **strokes}, model, channel_axis, spacing)
        with ExitStack() as unless_sound:
            unless_sound.callback(clip.close)
            marks = ClipMarks(
                clip,
                as_folder[0] or strokes,
                shapes,
                masks=as_folder[1] or wholes,
                mask_holds=options.mask_holds,
                known=options.known,
                background=rest,
                palette=options.palette,
            )
            tracker = choose_tracker(clip, marks, options)
            unless_sound.pop_all()
        return _follow(clip, tracker)

    def streamed(stream: Iterator[Any]) -> Iterator[Result]:
        first = list(islice(stream, 1))
        if any(map(is_path, first)):
            yield from results([*first, *stream])
            return
        with Spool() as spool:
            for index, frame in enumerate(chain(first, stream)):
                with blaming(f"frame {index}"):
                    spool[index] = (
                        read_image(frame).pixels if is_encoded(frame) else as_pixels("frame", frame)
                    )
            yield from results(spool)

    if not (is_path(frames) or np.iterable(frames)) or isinstance(frames, bytes | Mapping | Set):
        raise wrong_type(
            "frames", frames, "a list of pictures, or the path of a folder, video or time series"
        )
    is_indexed = hasattr(frames, "__len__") and hasattr(frames, "__getitem__")
    return results(frames) if is_path(frames) or is_indexed else streamed(iter(cast(Any, frames)))


def _by_frame(*marks: Any) -> list[dict[int, Any]]:
    given: list[Any] = [{} if each is None else each for each in marks]
    if not all(
        isinstance(each, Mapping) and all(isinstance(key, Integral) for key in each) for each in given
    ):
        raise InputError(BY_FRAME)
    return [{key: own for key, own in each.items() if own is not None} for each in given]


def _as_mask(result: Result) -> Annotations:
    """With its objects, so that they keep their numbers. A numbered mask holds one class."""
    mask = result.as_mask
    is_numbered = result.given and set(mask.ids) - {mask.background} == {OBJECT}
    return replace(mask, mask_objects=result.given.numbers()) if is_numbered else mask


def _open(
    frames: Any,
    marks: Mapping[int, Any],
    model: StoredModel | None,
    channel_axis: ChannelAxis,
    spacing: Sequence[float] | None,
) -> Clip:
    if not is_path(frames):
        if (first := min(marks, default=-1)) in range(len(frames)):
            own = marks[first].mask if isinstance(marks[first], Annotations) else marks[first]
            channel_axis = guess_channel_axis(frames[first], own, channel_axis)
        if model and len(frames):
            channel_axis = model.kind.channel_axis(frames[0], channel_axis)
        return ListedClip(frames, channel_axis, spacing)
    if channel_axis != "auto":
        raise InputError("channel_axis is for frames that are arrays; leave it out, or list the frames")
    return open_clip(as_path(frames, "frames"), None, as_spacing(spacing))


def _follow(clip: Clip, tracker: Tracker | LearntTracker) -> Iterator[Result]:
    with closing(clip):
        for frame in tracker.follow():
            with blaming(clip.describe(frame.index)):
                result = frame.result()
            yield result
