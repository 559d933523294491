"""Learn a model from the marks and masks of some pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError, blaming
from segprop.core.palette import Colour, default_colours, distinct_colours
from segprop.features.backbone import names_a_folder
from segprop.features.picture import Picture
from segprop.io.classes import agree_on_names
from segprop.io.writer import digest
from segprop.learning.fitting import teach
from segprop.learning.training_set import Labelled
from segprop.segmentation.find import choose_for_model
from segprop.segmentation.model import Model
from segprop.segmentation.models.borders import learn_borders
from segprop.segmentation.models.examples import (
    Example,
    labels_of,
    naming_of,
)
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.options import Options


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


def _styles(marked: Sequence[Annotations]) -> tuple[dict[int, str], dict[int, Colour]]:
    """The names that the files agree on, and the first colour that one chose for each id."""
    names = agree_on_names(naming_of(each) for each in marked if each.names)
    chosen = (each for each in reversed(marked) if each.names or each.colours != default_colours(each.ids))
    return names, {class_id: colour for each in chosen for class_id, colour in each.palette.items()}
