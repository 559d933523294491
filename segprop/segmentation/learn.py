"""`segprop.learn`, and the marked frames of a clip as its examples."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from segprop.core.arguments import FilePath, ImageLike, as_path, is_path
from segprop.core.axes import ChannelAxis, check_channel_axis
from segprop.core.errors import InputError, check_type
from segprop.features.backbone import COLOUR_ONLY
from segprop.io.frames.marks import ClipMarks
from segprop.io.frames.opening import open_clip
from segprop.io.images.formats import VIDEO_SUFFIXES, is_tiff, is_time_series, suffix_of
from segprop.io.images.read import as_spacing
from segprop.segmentation.model import Model
from segprop.segmentation.models.examples import (
    Example,
    Examples,
    Pairs,
    pair_folders,
    pair_lists,
)
from segprop.segmentation.models.learn import learn_from
from segprop.segmentation.options import Options
from segprop.segmentation.tracking.learnt import _Examples


def learn(
    images: "Iterable[ImageLike] | FilePath",
    scribbles: "Iterable[ImageLike | None] | FilePath | None" = None,
    *,
    masks: "Iterable[ImageLike | None] | FilePath | None" = None,
    mask_holds: str | None = None,
    palette: str | None = None,
    features: FilePath = COLOUR_ONLY,
    find: str = "auto",
    channels: Sequence[int] | None = None,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
) -> Model:
    """Learn what each class looks like, for `Model.segment` to find it in other pictures.

    Args:
        images: Pictures or stacks, all with the same channels: arrays, paths or Pillow images. Or the path of
            a folder, a video or a time series.
        scribbles: For each, its strokes as `segment` takes them, or None. They may label every pixel. For a
            folder or a clip, what `segprop learn` takes as --scribbles.
        masks: The same of whole masks, in which 0 is the background and not unmarked.
        mask_holds: "ids" or "objects", where the masks do not show which their values are.
        features: "colour", "dinov2", or a DINOv2 model's hub name or folder.
        find: "all" for many small or thin things, "marked" for scenes and large things, or "auto".
        channels: Those to learn from, counted from 1.
        channel_axis: As for `Segmenter`, and so are `spacing` and `palette`.
    """
    if not is_path(features):
        raise InputError("a model must make the features of other pictures itself; give them by name")
    check_channel_axis(channel_axis)
    check_type("find", find, str, "'auto', 'marked' or 'all'")
    options = Options.of(
        features=features,
        find=find,
        spacing=as_spacing(spacing),
        channels=channels,
        mask_holds=mask_holds,
        palette=palette,
    )
    if masks is None and options.mask_holds != "auto":
        raise InputError("mask_holds says how to read masks; give masks, or leave it out")
    given = [each for each in (scribbles, masks) if each is not None]
    if given and all(map(is_path, (images, *given))):
        strokes, whole = (as_path(each) if each else None for each in (scribbles, masks))
        if is_clip(clip := as_path(images, "images"), [strokes, whole]):
            if channel_axis != "auto":
                raise InputError(
                    "channel_axis is for frames that are arrays; leave it out, or list the frames"
                )
            with clip_examples(clip, strokes, whole, options) as examples:
                return learn_from(examples, options)
    pairs, wholes = _pair(images, scribbles, masks)
    return learn_from(Examples(pairs, options, channel_axis, wholes), options)


def is_clip(
    path: Path, marks: Iterable[Path | None], axes: str | None = None, series: int | None = None
) -> bool:
    """An axis that a TIFF does not name is time if the marks are a folder, and else a stack's."""
    if not path.is_file():
        return False
    by_frame = any(each and each.is_dir() for each in marks)
    if not is_tiff(path) and (by_frame or suffix_of(path) in VIDEO_SUFFIXES):
        return True
    return is_time_series(path, axes, series, by_frame)


@contextmanager
def clip_examples(
    path: Path, scribbles: Path | None, masks: Path | None, options: Options
) -> Iterator[Sequence[Example]]:
    """Its marked frames, as `track` reads them."""
    with closing(open_clip(path, options.axes, options.spacing, options.series)) as clip:
        marks = ClipMarks(
            clip,
            scribbles or {},
            masks=masks,
            mask_holds=options.mask_holds,
            unmarked=options.unmarked,
            palette=options.palette,
        )
        yield _Examples(clip, marks)


def _pair(images: Any, scribbles: Any, masks: Any) -> tuple[Pairs, dict[str, Any]]:
    given = [each for each in (scribbles, masks) if each is not None]
    if not (given and all(map(is_path, (images, *given)))):
        return pair_lists(images, scribbles, masks)
    if (folder := as_path(images, "images")).is_file():
        return pair_lists([images], scribbles and [scribbles], masks and [masks])
    folders = [as_path(scribbles, "scribbles")] if scribbles else []
    return pair_folders(folder, folders, masks and as_path(masks, "masks"), _warn)


def _warn(message: str) -> None:
    warnings.warn(message.removeprefix("warning: "), stacklevel=2)
