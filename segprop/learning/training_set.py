"""What is kept of labelled pictures. They are gone through twice, and one is held at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from segprop.core.arrays.ids import check_class_count
from segprop.core.arrays.lattice import neighbours
from segprop.core.limits import check_find_all
from segprop.features.levels import Levels
from segprop.features.picture import Picture
from segprop.learning.borders import black_level, find_black, is_lit
from segprop.learning.description import Description, Levelling
from segprop.learning.foreign import summarise
from segprop.learning.novelty import known_colours
from segprop.learning.overview import Overview
from segprop.learning.samples import Samples

MOST_ROWS = 48_000  # of all pictures together
COLOUR_SAMPLE = 5000
CELLS = {2: 8, 3: 4}  # pixels across, by the count of axes; labels within one show about the same
INKED = 0.01  # the share of the labels on black, from which black is something
WHOLE = 0.5  # the share of a picture that a mask labels, at the least


class Labelled(NamedTuple):
    picture: Picture
    labels: np.ndarray
    """An id for each pixel, and 0 where it has none."""
    is_exact: bool = True
    """Whether the labels are the user's own, and no guess from boxes."""


@dataclass(frozen=True)
class TrainingSet:
    """All that is kept of the examples."""

    samples: Samples
    usual: Levels
    skips_black: bool
    colours: np.ndarray
    summaries: np.ndarray
    cells: int
    outlined: float
    """The share of the labels' rim that meets another class's label: 0 for strokes, and 1 for masks."""
    whole: list[int]
    """The numbers of the pictures that are labelled all over."""


def gather(examples: Iterable[Labelled], on_grid: bool, placed: bool) -> TrainingSet:
    """`placed` is whether to describe position too."""
    usual, skips_black, count = _survey(examples, on_grid)
    parts, summaries, extents, whole = [], [], [], []
    colours = np.empty((0, len(usual.span)), np.float32)
    for number, (picture, labels, is_exact) in enumerate(examples):
        picture = picture.on_grid() if on_grid else picture
        overview = Overview.of_whole(picture.pixels, usual.least_contrast)
        levelling, patches = Levelling.of(overview, usual, skips_black)
        description = Description(picture, levelling, usual, placed)
        parts.append(Samples.draw(description, picture.learnt, labels, number, MOST_ROWS // count))
        flat = description.levelled.reshape(len(description.levelled), -1)
        colours = known_colours(np.vstack([colours, flat[:, :: flat.shape[1] // COLOUR_SAMPLE | 1].T]))
        if levelling.levels.span.any():
            summaries.append(summarise(patches, levelling.levels, usual))
        if is_exact and np.count_nonzero(labels) > WHOLE * labels.size:
            whole.append(number)
        extents.append(_extent(labels))
    cells, rim, met = np.sum(extents, axis=0).tolist()
    return TrainingSet(
        Samples.join(parts), usual, skips_black, colours, np.array(summaries), cells, met / max(rim, 1), whole
    )


def _survey(examples: Iterable[Labelled], on_grid: bool) -> tuple[Levels, bool, int]:
    """Their usual levels, whether flat black holds no data, and how many there are."""
    several, ids, labels_black = [], set(), False
    for picture, labels, _ in examples:
        ids |= set(np.unique(labels[labels > 0]).tolist())
        if not on_grid:
            check_find_all(picture.shape, len(ids))
        overview = Overview.of_whole((picture.on_grid() if on_grid else picture).pixels, np.array(0))
        several.append(own := Levels.of(overview.even_sample, overview.any_patches))
        level = black_level(overview.even_sample, own) if is_lit(own) else None
        black = find_black(picture.pixels, level, rim=0)
        if level is not None and black is not None:  # a stroke on thin ink lies on no flat area
            as_black = (abs(picture.pixels[labels > 0]) <= level).all(axis=1)
            labels_black |= bool(labels[black].any() or as_black.mean() > INKED)
    if not several:
        check_class_count(0)
    usual = Levels.typical(several)
    return usual, is_lit(usual) and not labels_black, len(several)


def _extent(labels: np.ndarray) -> tuple[int, int, int]:
    """The cells with a label, the labels' rim, and the part of it that meets another class."""
    cells = marked = labels > 0
    rim = met = 0
    for axis, side in enumerate(labels.shape):
        here, there = neighbours(axis)
        differ = labels[here] != labels[there]
        rim += int(np.count_nonzero(differ))
        met += int(np.count_nonzero(differ & marked[here] & marked[there]))
        cells = np.logical_or.reduceat(cells, np.arange(0, side, CELLS[labels.ndim]), axis)
    return int(np.count_nonzero(cells)), rim, met
