"""Objects as linking sees them: by their centres and sizes, in units of a pixel's shortest side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from segprop.core.objects import Object, union

BALLS = {2: np.pi, 3: 4 * np.pi / 3}  # the size of one with a radius of 1


class Blobs(NamedTuple):
    """Each field has a row per object."""

    centres: np.ndarray
    sizes: np.ndarray
    class_ids: np.ndarray

    @classmethod
    def of(cls, objects: Sequence[Object], steps: np.ndarray) -> "Blobs":
        centres, sizes = np.zeros((len(objects), len(steps))), np.zeros(len(objects))
        for row, each in enumerate(objects):
            places = each.mask.nonzero()
            sizes[row] = count = len(places[0])
            centres[row] = [
                own.sum() / count + span.start for own, span in zip(places, each.box, strict=True)
            ]
        return cls(centres * steps, sizes * steps.prod(), np.array([each.class_id for each in objects], int))

    @property
    def radii(self) -> np.ndarray:
        ndim = self.centres.shape[1]
        return np.asarray((self.sizes / BALLS[ndim]) ** (1 / ndim))

    def only(self, rows: list[int] | np.ndarray | slice) -> "Blobs":
        return Blobs(*(each[rows] for each in self))

    def together(self, others: "Blobs") -> "Blobs":
        """Each with the one in the same row."""
        sizes = self.sizes + others.sizes
        centres = (self.centres.T * self.sizes + others.centres.T * others.sizes) / sizes
        return Blobs(centres.T, sizes, self.class_ids)


def moved(one: Object, shift: np.ndarray) -> Object:
    """By whole pixels. It may come to lie outside the picture."""
    pairs = zip(one.box, np.rint(shift).astype(int).tolist(), strict=True)
    return replace(one, box=tuple(slice(span.start + step, span.stop + step) for span, step in pairs))


def places_of(one: Object) -> np.ndarray:
    return np.argwhere(one.mask) + [span.start for span in one.box]


def cover(one: Object, other: Object) -> float:
    """The share of the one that lies on the other."""
    both = (
        np.count_nonzero(one.mask) + np.count_nonzero(other.mask) - np.count_nonzero(union([one, other]).mask)
    )
    return both / np.count_nonzero(one.mask)


def touch(objects: Sequence[Object]) -> bool:
    """Whether together they are in no more pieces than one of them."""
    return bool(ndimage.label(union(objects).mask)[1] <= max(ndimage.label(each.mask)[1] for each in objects))


def divided(whole: Object, shapes: Sequence[Object], steps: np.ndarray) -> list[Object]:
    """Each pixel goes to the shape that it lies deepest in, or nearest to. A part may be empty."""
    places = places_of(whole)
    shift = places.mean(axis=0) - np.vstack([places_of(each) for each in shapes]).mean(axis=0)
    shapes, depths = [moved(each, shift) for each in shapes], []
    window = union([whole, *shapes])
    corner = [span.start - 1 for span in window.box]
    for each in shapes:
        inside = np.zeros(np.add(window.mask.shape, 2), bool)
        inside[tuple((places_of(each) - corner).T)] = True
        depth = ndimage.distance_transform_edt(inside, steps) - ndimage.distance_transform_edt(~inside, steps)
        depths.append(depth[tuple((places - corner).T)])
    owners = np.full(whole.mask.shape, -1)
    owners[whole.mask] = np.argmax(depths, axis=0)
    return [Object.within(whole.class_id, whole.box, owners == row) for row in range(len(shapes))]
