"""Split, join and remove objects as the user asked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from segprop.core.edits import JOIN, SPLIT, ObjectEdit
from segprop.core.objects import Object, Objects, union

STEP = 0.25  # pixels between the samples of a path
OVERRUN = 0.5  # a line that stops short goes on at each end, by this share of its length within the object
SLIVER = 2  # pixels; what lies no further from the line was only grazed


def apply_edits(objects: Objects, edits: Sequence[ObjectEdit]) -> Objects:
    """In order, each to the objects that show under it. The new pieces of a split come last."""
    if not edits:
        return objects
    members: list[Object | None] = [None, *objects]
    numbers = objects.numbers(range(1, len(members))).astype(np.uint32)
    for edit in edits:
        path = _sampled(np.array(edit.points, float)[:, ::-1])
        under = _values_at(numbers, path).tolist()
        touched = {number: one for number in dict.fromkeys(under) if (one := members[number])}
        changed: dict[int, Object | None] = dict.fromkeys(touched)
        if edit.kind == JOIN:
            changed = _joined(touched)
        elif edit.kind == SPLIT:
            for number, one in touched.items():
                first, *others = _split(one, path)
                changed[number] = replace(first, number=one.number)
                changed |= dict(enumerate(others, len(members)))
                members += others
        for number, new in changed.items():
            members[number] = new
            if new:
                numbers[new.box][new.mask] = number
    return replace(objects, members=tuple(filter(None, members)))


def _sampled(points: np.ndarray) -> np.ndarray:
    along = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    samples = np.linspace(0, along[-1], int(along[-1] / STEP) + 2)
    return np.transpose([np.interp(samples, along, axis) for axis in points.T])


def _pixels(path: np.ndarray, shape: Sequence[int]) -> tuple[np.ndarray, ...]:
    pixels = np.floor(path + 0.5).astype(np.intp)
    return tuple(pixels[((pixels >= 0) & (pixels < shape)).all(axis=1)].T)


def _values_at(values: np.ndarray, path: np.ndarray) -> np.ndarray:
    return values[_pixels(path, values.shape)]


def _joined(touched: dict[int, Object]) -> dict[int, Object | None]:
    """Only those of the first one's class, so that a stroke between cells may cross their nuclei."""
    if not touched:
        return {}
    class_id = next(iter(touched.values())).class_id
    alike = {number: one for number, one in touched.items() if one.class_id == class_id}
    return dict.fromkeys(alike) | {min(alike): union([alike[number] for number in sorted(alike)])}


def _split(one: Object, path: np.ndarray) -> list[Object]:
    """The line's own pixels go to the nearest piece, so that no area is lost."""
    path = path - [side.start for side in one.box]
    overrun = OVERRUN * STEP * np.count_nonzero(_values_at(one.mask, path))
    for line in (path, _lengthened(path, overrun)):
        cut = _cut(line, one.mask.shape)
        pieces, _ = scipy.ndimage.label(one.mask & ~cut)
        distance = scipy.ndimage.distance_transform_edt(~cut)
        seeds = np.intersect1d(pieces[distance <= 1], pieces[distance > SLIVER])
        if len(seeds := seeds[seeds > 0]) > 1:
            nearest = scipy.ndimage.distance_transform_edt(
                ~np.isin(pieces, seeds), return_distances=False, return_indices=True
            )
            owners = pieces[tuple(nearest)]
            return [Object.within(one.class_id, one.box, one.mask & (owners == seed)) for seed in seeds]
    return [one]


def _lengthened(path: np.ndarray, by: float) -> np.ndarray:
    back = min(int(by / STEP) + 1, len(path) - 1)
    first, last = (
        end + (end - inner) * by / max(float(np.linalg.norm(end - inner)), STEP)
        for end, inner in ((path[0], path[back]), (path[-1], path[-1 - back]))
    )
    return _sampled(np.vstack([first, path, last]))


def _cut(path: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """In a stack the line is drawn in one plane, and cuts through all that lie behind and before it."""
    flat = np.array(shape)
    if len(shape) == 3:
        behind = np.argmin(np.ptp(path, axis=0))
        flat[behind], path = 1, path * (np.arange(3) != behind)
    cut = np.zeros(flat, bool)
    cut[_pixels(path, cut.shape)] = True
    return np.broadcast_to(cut, shape)
