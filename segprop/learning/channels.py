"""Which channels a learner leans on."""

import numpy as np

from segprop.core.arrays.tiles import widened
from segprop.features.picture import Picture
from segprop.learning.description import Description, Levelling
from segprop.learning.overview import Overview
from segprop.learning.pixels import PixelLearner

SIDES = {2: 256, 3: 64}  # of the part that is tried, by the count of axes
MOST_CHANNELS = 16


def lean_on_channels(learner: PixelLearner, picture: Picture, labels: np.ndarray) -> list[float]:
    """For each channel, the share of what is found in an example that is lost once that channel is blank.

    It is empty if there is nothing to choose between, or nothing is found.
    """
    count = picture.pixels.shape[-1]
    if not 1 < count <= MOST_CHANNELS:
        return []
    picture = picture.on_grid() if learner.find == "marked" else picture
    overview = Overview.of_whole(picture.pixels, learner.least_contrast)
    levelling = Levelling.of(overview, learner.usual, learner.skips_black)[0]
    things = np.argwhere((labels > 0) & (labels != learner.classes[learner.ground]))
    if learner.find == "all" and len(things):
        middle = tuple(slice(at, at) for at in things[len(things) // 2])
        picture = picture.crop(widened(middle, [SIDES[labels.ndim] // 2] * labels.ndim, picture.shape))
    description = Description(picture, levelling, learner.usual, learner.placed)
    learnt = picture.learnt if learner.projection.size else None
    before = learner.predict(description, learnt).scores.argmax(axis=0)
    if not (found := before != learner.ground).any():
        return []
    losses = []
    for channel in description.levelled:
        kept, channel[:] = channel.copy(), 0
        losses.append(
            float(np.mean((learner.predict(description, learnt).scores.argmax(axis=0) != before)[found]))
        )
        channel[:] = kept
    return losses
