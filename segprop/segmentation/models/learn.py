"""Learn a model from the marks and masks of some pictures."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import FilePath, ImageLike, as_path, is_path
from segprop.core.axes import ChannelAxis, check_channel_axis
from segprop.core.errors import InputError, blaming, check_type
from segprop.core.palette import Colour, default_colours, distinct_colours
from segprop.features.backbone import COLOUR_ONLY, names_a_folder
from segprop.features.picture import Picture
from segprop.io.classes import agree_on_names
from segprop.io.images.read import as_spacing
from segprop.io.writer import digest
from segprop.learning.fitting import teach
from segprop.learning.training_set import Labelled
from segprop.segmentation.find import choose_for_model
from segprop.segmentation.model import Model
from segprop.segmentation.models.borders import learn_borders
from segprop.segmentation.models.examples import (
    Example,
    Examples,
    Pairs,
    labels_of,
    naming_of,
    pair_folders,
    pair_lists,
)
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.options import Options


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
        images: Pictures or stacks, all with the same channels: arrays, paths or Pillow images. Or a folder.
        scribbles: For each, its strokes as `segment` takes them, or None. They may label every pixel. For a
            folder of images, what `segprop learn` takes as --scribbles.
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
    pairs, wholes = _pair(images, scribbles, masks)
    return learn_from(Examples(pairs, options, channel_axis, wholes), options)


def learn_from(examples: Sequence[Example], options: Options) -> Model:
    """It goes through the examples a few times, and holds one at a time."""
    labelled = _Labelled(examples, options)
    find = choose_for_model(each[:2] for each in labelled) if options.find == "auto" else options.find
    learner, validation = teach(labelled, find)
    marked, ids, features = list(labelled.styles.values()), learner.classes.tolist(), str(options.features)
    names, colours = _styles(marked)
    model = Model(
        labelled.first[1],
        learner,
        str(Path(features).absolute()) if names_a_folder(features) else features,  # to be found from anywhere
        options.channels,
        validation.recall,
        validation.iou,
        {class_id: names[class_id] for class_id in ids if class_id in names},
        distinct_colours(ids, colours),
        inputs=tuple(path for each in marked for path in each.files),
        source=labelled.source,
    )
    return replace(model, parting=learn_borders(examples, replace(options, model=model)))


def labelled_of(example: Example, options: Options) -> Labelled:
    name, image, marked = example
    with blaming(name):
        picture = Picture(image.channels(options.channels), options.features, image.spacing)
        is_exact = marked.mask is not None or not marked.boxes
        return Labelled(picture, labels_of(example, options), is_exact)


class _Labelled:
    """The examples that label anything. It notes their kind, and their classes' styles, as they go by."""

    first: tuple[str, Kind]
    source: Path | str

    def __init__(self, examples: Sequence[Example], options: Options) -> None:
        self._examples, self._options = examples, options
        self.styles: dict[int, Annotations] = {}

    def __iter__(self) -> Iterator[Labelled]:
        for number, example in enumerate(self._examples):
            if (labelled := labelled_of(example, self._options)).labels.any():
                self._note(number, example)
                yield labelled

    def _note(self, number: int, example: Example) -> None:
        name, image, own = example
        if not self.styles:
            self.first = name, Kind.of(image)
            self.source = image.files[0].parent if image.files else digest(image.pixels.flat[::97].tobytes())
        if Kind.of(image) != self.first[1]:
            raise InputError(
                f"{name} is {Kind.of(image)}, but {self.first[0]} is {self.first[1]}; learn from one kind"
            )
        files = own.files + image.files
        self.styles[number] = Annotations(np.empty(0), own.ids, own.colours, own.kind, own.names, files=files)


def _pair(images: Any, scribbles: Any, masks: Any) -> tuple[Pairs, dict[str, Any]]:
    given = [each for each in (scribbles, masks) if each is not None]
    if not (given and all(map(is_path, (images, *given)))):
        return pair_lists(images, scribbles, masks)
    if (folder := as_path(images, "images")).is_file():
        return pair_lists([images], scribbles and [scribbles], masks and [masks])
    folders = [as_path(scribbles, "scribbles")] if scribbles else []
    return pair_folders(folder, folders, masks and as_path(masks, "masks"), _warn)


def _styles(marked: Sequence[Annotations]) -> tuple[dict[int, str], dict[int, Colour]]:
    """The names that the files agree on, and the first colour that one chose for each id."""
    names = agree_on_names(naming_of(each) for each in marked if each.names)
    chosen = (each for each in reversed(marked) if each.names or each.colours != default_colours(each.ids))
    return names, {class_id: colour for each in chosen for class_id, colour in each.palette.items()}


def _warn(message: str) -> None:
    warnings.warn(message.removeprefix("warning: "), stacklevel=2)
