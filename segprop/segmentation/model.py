"""A model: what the marks on some pictures have taught, as evidence for the solve on any other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from segprop.core.arguments import FilePath, ImageLike, Numbers, Progress, as_path
from segprop.core.axes import ChannelAxis, check_spacing, guess_channel_axis
from segprop.core.errors import InputError, blaming, check_flag
from segprop.io.annotations import read_choices
from segprop.io.atomic import check_outputs
from segprop.io.images.read import read_image
from segprop.io.writer import save
from segprop.propagation.methods import make_method
from segprop.propagation.methods.base import Method
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.models.lazy import channels_last_lazily, label_lazily
from segprop.segmentation.models.storage import StoredModel, encode_model, read_model
from segprop.segmentation.models.tiling import Tiling, why_not_in_tiles
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.result import Result
from segprop.segmentation.segmenter import MaskLike, segment_prepared


class Model(StoredModel):
    """Made by `segprop.learn` or `segprop.load_model`.

    Attributes:
        features: As given to `learn`.
        channels: Those that it goes by, counted from 1, or None for all.
        iou: By id, what it scores on whole masks whose pictures are left out of the learning. It is empty
            where there were only strokes, or only one picture.
        held_out: By id, the share of a class's labelled pixels that is predicted right when they are left
            out. Strokes lie where a class is plain, so this says little of whole pictures.
        names: By id, where the strokes had them.
        colours: The same, as RGB.
    """

    def segment(
        self,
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
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
        series: int | None = None,
        time: int | None = None,
        exact: bool = False,
        allow_foreign: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Label every pixel. Any marks correct the model for this picture, and may add a class.

        A picture that is plainly unlike the examples is refused, unless `allow_foreign`.
        """
        options = Options.of(
            read_choices(scribbles),
            model=self,
            method=method,
            exact=exact,
            mask_holds=mask_holds,
            palette=palette,
            allow_foreign=allow_foreign,
            series=series,
            time=time,
        )
        channel_axis = self.kind.channel_axis(image, guess_channel_axis(image, scribbles, channel_axis))
        prepared = PreparedImage(
            read_image(image, None, spacing, channel_axis, self.kind.channels, options.series, options.time)
        )
        with blaming(prepared.image.path):
            prepared.picture(options)
        return segment_prepared(prepared, options, scribbles, boxes, clicks, mask, background, progress)

    def segment_lazily(
        self,
        image: Any,
        method: str | Method = "eftp",
        *,
        channel_axis: ChannelAxis = "auto",
        spacing: Sequence[float] | None = None,
        allow_foreign: bool = False,
    ) -> Any:
        """The ids of a Dask array of any size, as a lazy Dask array. It is read once now, to be measured."""
        check_flag("allow_foreign", allow_foreign)
        pixels = channels_last_lazily(image, channel_axis, self.kind.axes)
        tiling = plan_tiles(self, pixels.shape[:-1], pixels.shape[-1], spacing, allow_foreign)
        return label_lazily(pixels, tiling, make_method(method))

    def save(self, path: FilePath) -> None:
        """Write it as one file, for `load_model` and for --model."""
        check_outputs([as_path(path)], self.inputs)
        save({as_path(path): encode_model(self)}, self.path or self.source)

    def __repr__(self) -> str:
        return f"Model(classes={self.classes.tolist()}, find={self.find!r}, features={self.features!r})"


def load_model(path: FilePath) -> Model:
    """A model that `Model.save` or `segprop learn` wrote. Loading runs no code from the file."""
    with blaming(path):
        return Model(**read_model(as_path(path)), path=as_path(path))


def plan_tiles(
    model: StoredModel,
    shape: tuple[int, ...],
    channels: int,
    spacing: Sequence[float] | None,
    allow_foreign: bool = False,
) -> Tiling:
    if cause := why_not_in_tiles(model.find, model.features):
        raise InputError(cause)
    model.kind.check(Kind(len(shape), channels))
    tiling = Tiling.of(model.learner, shape, channels, check_spacing(spacing, len(shape)))
    return replace(tiling, chosen=model.channels, allow_foreign=allow_foreign)
