"""The public way from a picture and its marks to a result."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from segprop.core.arguments import ImageLike, Numbers, Progress, check_progress
from segprop.core.axes import ChannelAxis, guess_channel_axis
from segprop.core.errors import InputError
from segprop.features.picture import FeatureChoice
from segprop.io.annotations import read_annotations, read_choices
from segprop.io.images.read import read_image
from segprop.io.shapes.numbers import as_background, as_shapes
from segprop.propagation.methods.base import Method
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.solve import solve

MaskLike: TypeAlias = "Result | ImageLike"


class Segmenter:
    """Does the work that does not depend on strokes once, for any number of calls.

    Args:
        image: A path, a Pillow image, or an array: a picture or a 3-D stack, of any real type and any scale
            of values. An array is not copied.
        method: A name, such as "eftp" or "spreading", or an object from `segprop.methods`.
        features: "colour"; "sam"; "dinov2", or a DINOv2 model's hub name or folder; or an array of your own
            that covers the image at any resolution, with its channels last.
        channel_axis: The axis of the channels, or None if there is none. By default it is the last,
            if the image has four axes, or three of which the last is at most 4 long.
        spacing: The size of a pixel along each axis of space. By default, what the image's file says.
        series: Which scene or series, from 1, where a file or DICOM folder holds several.
        time: Which point of a time series, from 0.
        graph: "regions", the default, solves among superpixels and then along the outlines. "pixels" is the
            papers' system: every pixel is a node of one kNN graph, and there is no network.
        neighbours: The k of the graph's kNN edges.
        position: What the picture's side counts for in the search for them, in units of lightness.
        find: "marked" for the things that are stroked, "all" for everything that looks like them, or
            "auto" to choose from the picture and the strokes.
        channels: Those that decide the mask, counted from 1. By default, all.

    Where `method`, `features` or `find` is None, a stroke file brings the painting page's choice. Otherwise
    they are "eftp", "colour" and "auto".
    """

    def __init__(
        self,
        image: ImageLike,
        method: str | Method | None = None,
        *,
        features: FeatureChoice | None = None,
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
        series: int | None = None,
        time: int | None = None,
        graph: str | None = None,
        neighbours: int | None = None,
        position: float | None = None,
        find: str | None = None,
        channels: Sequence[int] | None = None,
    ) -> None:
        self._given: dict[str, Any] = {
            "method": method,
            "features": features,
            "find": find,
            "channels": channels,
        }
        self._given |= {"graph": graph, "neighbours": neighbours, "position": position}
        options = Options.of(series=series, time=time, **self._given)
        self._prepared = PreparedImage(
            read_image(image, None, spacing, channel_axis, series=options.series, time=options.time)
        )
        self._prepared.picture(options)

    def segment(
        self,
        scribbles: "ImageLike | None" = None,
        method: str | Method | None = None,
        *,
        boxes: Numbers | None = None,
        clicks: Numbers | None = None,
        mask: "MaskLike | None" = None,
        mask_holds: str | None = None,
        palette: str | None = None,
        background: int | None = None,
        exact: bool = False,
        plain: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Label every pixel.

        Args:
            scribbles: A path or a Pillow image, as `segprop segment` takes them, or an array of class ids in
                the image's shape, with 0 for unmarked.
            method: Replaces the segmenter's method for this call.
            boxes: One (x0, y0, x1, y1) around each object, with its id after that if it is not 1.
            clicks: Each is (x, y, id).
            mask: The answer so far: a result, an array or a path. Marks that contradict it correct it.
            mask_holds: "ids" or "objects", where that mask's values could be either.
            palette: "ids" or "colours", where indexed strokes could go by either.
            background: The id of whatever no box or other class claims. It needs no stroke.
            exact: Solve for every pixel in one system, and not only for those in doubt.
            plain: Propagate the marks with no network, as the papers do: for comparing methods.
            progress: Called with (done, total) as boxes, or the tiles of a large image, finish.
        """
        options = self._options(
            scribbles, method, exact=exact, plain=plain, mask_holds=mask_holds, palette=palette
        )
        return segment_prepared(self._prepared, options, scribbles, boxes, clicks, mask, background, progress)

    def preview(
        self, scribbles: ImageLike, method: str | Method | None = None, *, palette: str | None = None
    ) -> Result:
        """Without the network, and without the solve along the outlines: rougher, and much faster."""
        options = self._options(scribbles, method, palette=palette)
        annotations = read_annotations(self._prepared.image, scribbles, palette=options.palette)
        return solve(self._prepared, annotations, options, rough=True)

    def _options(self, scribbles: object, method: str | Method | None, **more: object) -> Options:
        given: dict[str, Any] = self._given | more | ({} if method is None else {"method": method})
        return Options.of(read_choices(scribbles), **given)


def segment(
    image: ImageLike,
    scribbles: "ImageLike | None" = None,
    method: str | Method | None = None,
    *,
    boxes: Numbers | None = None,
    clicks: Numbers | None = None,
    mask: "MaskLike | None" = None,
    mask_holds: str | None = None,
    palette: str | None = None,
    background: int | None = None,
    features: FeatureChoice | None = None,
    channel_axis: ChannelAxis = "auto",
    spacing: Sequence[float] | None = None,
    series: int | None = None,
    time: int | None = None,
    graph: str | None = None,
    neighbours: int | None = None,
    position: float | None = None,
    find: str | None = None,
    channels: Sequence[int] | None = None,
    exact: bool = False,
    plain: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Label every pixel of `image` from a few marked ones. The arguments are those of `Segmenter`."""
    segmenter = Segmenter(
        image,
        method,
        features=features,
        channel_axis=guess_channel_axis(image, scribbles, channel_axis),
        spacing=spacing,
        series=series,
        time=time,
        graph=graph,
        neighbours=neighbours,
        position=position,
        find=find,
        channels=channels,
    )
    return segmenter.segment(
        scribbles,
        boxes=boxes,
        clicks=clicks,
        mask=mask,
        mask_holds=mask_holds,
        palette=palette,
        background=background,
        exact=exact,
        plain=plain,
        progress=progress,
    )


def segment_prepared(
    prepared: PreparedImage,
    options: Options,
    scribbles: "ImageLike | None",
    boxes: Numbers | None,
    clicks: Numbers | None,
    mask: "MaskLike | None",
    background: int | None,
    progress: Progress | None,
) -> Result:
    check_progress(progress)
    if mask is None and options.mask_holds != "auto":
        raise InputError("mask_holds says how to read a mask; give mask, or leave it out")
    annotations = read_annotations(
        prepared.image,
        scribbles,
        as_shapes(boxes, clicks),
        mask=mask.as_mask if isinstance(mask, Result) else mask,
        mask_holds=options.mask_holds,
        palette=options.palette,
        background=as_background(background),
        known=options.known,
    )
    return solve(prepared, annotations, options, progress or None)
