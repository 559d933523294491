"""What a job starts from: files, read, checked against each other, and brought to one size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from segprop.core.annotations import Annotations
from segprop.core.errors import blaming
from segprop.core.image import Image
from segprop.io.annotations import read_annotations
from segprop.io.images.read import read_image
from segprop.io.resize import resize_photo, resize_scribbles, resize_truth
from segprop.io.shapes.shapes import Shape, ShapeList
from segprop.segmentation.options import Options

if TYPE_CHECKING:
    from segprop.io.truth import Ignore, Truth


class Inputs(NamedTuple):
    image: Image
    annotations: Annotations | None
    truth: "Truth | None"


@dataclass(frozen=True)
class Sources:
    image: Path
    scribbles: Path | ShapeList | None = None
    shapes: tuple[Shape, ...] = ()
    mask: Path | None = None
    names: Mapping[int, str] = field(default_factory=dict)
    truth: Path | None = None
    ignore: "Ignore" = "auto"
    """The truth's value that is left out of scores."""
    expected: tuple[int, ...] = ()
    """Classes of a folder's masks, which this one may lack."""

    def read(self, options: Options) -> Inputs:
        image = read_image(
            self.image, options.axes, options.spacing, series=options.series, time=options.time
        )
        annotations, truth = None, None
        if self.scribbles or self.shapes or self.mask or options.model:
            annotations = read_annotations(
                image,
                self.scribbles,
                self.shapes,
                mask=self.mask,
                mask_holds=options.mask_holds,
                names=self.names,
                unmarked=options.unmarked,
                palette=options.palette,
                known=options.known,
                expected=self.expected,
            )
        if self.truth:
            from segprop.io.truth import read_truth  # slow to import

            axes = "ZYX" if len(image.shape) == 3 else None
            truth = read_truth(self.truth, self.ignore, axes, (image.shape, image.calibration))
            with blaming(self.truth):
                truth.check_shape(image.shape)
        if not (size := options.size):
            return Inputs(image, annotations, truth)
        with blaming(self.image):
            image = resize_photo(image, size)
            return Inputs(
                image,
                annotations and resize_scribbles(annotations, size),
                truth and resize_truth(truth, size),
            )
