"""A few clicks show so little that on a photo they often pass for examples of many like things."""

import numpy as np

from segprop.core.annotations import Annotations
from segprop.features.picture import Picture

SEVERAL = 3  # clicks on things
PLAIN = 0.2  # of the faintest thing's contrast: how near a colour is to count as the ground's
GROUND = 0.5  # of the picture
SAMPLE = 20_000


def are_examples(picture: Picture, annotations: Annotations) -> bool:
    """They may be, if several lie on things that stand out from a plain ground, and the others on that."""
    colours, markers = picture.features.colours, annotations.markers.in_blocks(picture.grid.factors)
    sample = colours.reshape(len(colours), -1)[:, :: colours[0].size // SAMPLE + 1]
    usual = np.median(sample, axis=1, keepdims=True)
    gaps = np.linalg.norm(colours[(slice(None), *markers.where)] - usual, axis=0)
    ground = np.argmin(np.bincount(markers.columns, gaps) / np.bincount(markers.columns))
    if sum(annotations.column(click.class_id) != ground for click in annotations.clicks) < SEVERAL:
        return False
    near = PLAIN * np.quantile(gaps[markers.columns != ground], 0.25)
    is_plain = np.mean(np.linalg.norm(sample - usual, axis=0) < near) > GROUND
    return bool(is_plain and gaps[markers.columns == ground].mean() < near)
