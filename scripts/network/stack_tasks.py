"""From a stack to examples. People mark a stack on a few slices, of any direction."""

import numpy as np
from scipy import ndimage

from network.chance import any_of, deep_place, depth_in, rng
from network.marks import line_through
from network.tasks import Viewer, boxes_around

NOTHING = np.zeros((0, 3), int)


def tasks_of_stack(stack, detail):
    image, objects = stack.image[..., None], stack.objects
    if stack.kind != "scan" and rng.random() < 0.1:
        image = image / np.ptp(image) * rng.uniform(-100, 100, 3) + rng.uniform(100, 155, 3)
    viewer, figure = Viewer(image, None, detail, stack.spacing), objects == 1
    # Whether a mark on one nucleus means the others too is left open.
    regions = [figure, objects == 0 if stack.kind == "nuclei" else ~figure]
    if stack.marks is not None:
        yield from viewer.marked(
            "given", [np.argwhere(stack.marks == each) for each in (1, 2)], regions, figure=True
        )
    yield from viewer.marked("drawn", strokes_on_slices(*regions), regions, figure=True)
    if rng.random() < 0.3:
        outlined, step = np.zeros_like(figure), rng.integers(3, 8)
        outlined.swapaxes(0, rng.integers(3))[rng.integers(step) :: step] = True
        points = [np.argwhere(each & outlined) for each in regions]
        yield from viewer.marked("outlined", points, regions, figure=True)
    if rng.random() < 0.5:
        inside = _click(figure) if rng.random() < 0.7 else strokes_on_slices(*regions)[0]
        points = [inside, NOTHING if rng.random() < 0.8 else _click(regions[1])]
        yield from viewer.marked("click", points, regions, 1, True)
    if objects.max() > 1 or stack.kind == "halves":
        yield from _of_several(viewer, stack)
    if stack.kind != "halves":
        yield from boxes_around(figure, image, np.ones_like(figure), None, detail, stack.spacing)


def _of_several(viewer, stack):
    """Each object is a class, or all are one. The marks are strokes, or mere clicks."""
    ground, numbers = stack.objects == 0, np.flatnonzero(np.bincount(stack.objects.ravel())[1:] >= 20) + 1
    are_one = stack.kind == "nuclei" or rng.random() < 0.3
    figures = [stack.objects == each for each in numbers[: rng.integers(3, 7) if are_one else 4]]
    if rng.random() < (0.6 if stack.kind == "halves" else 0.15):
        points = [any_of(np.argwhere(each))[None] for each in (*figures, ground)]
    else:
        inner, outer = zip(*(strokes_on_slices(each, ground) for each in figures), strict=True)
        points = [*inner, np.vstack(outer[: rng.integers(1, 4)])]
    if are_one:
        points, figures = [np.vstack(points[:-1]), points[-1]], [~ground]
    yield from viewer.marked("regions", points, [*figures, ground])


def _click(region):
    return np.array([deep_place(depth_in(region), rng.choice([0.4, 0.8, 1]))])


def strokes_on_slices(figure, ground, count=None):
    """The voxels of strokes in the figure and of strokes on the ground, on up to three slices."""
    marks, centre = np.zeros(figure.shape, np.uint8), _click(figure)[0]
    count = count or rng.choice([1, 2, 3], p=[0.35, 0.2, 0.45])
    for axis in rng.permutation(3)[:count] if rng.random() < 0.7 else [0] * count:
        own, rest, drawn = (each.swapaxes(0, axis)[centre[axis]] for each in (figure, ground, marks))
        drawn[_in_section(own)] = 1
        drawn[_beside_section(own, rest)] = 2
        if axis == 0 or rng.random() < 0.3:
            centre = any_of(np.argwhere(figure))
    return [np.argwhere(marks == each) for each in (1, 2)]


def _in_section(region):
    depths, drawn = depth_in(np.ascontiguousarray(region)), np.zeros_like(region)
    if rng.random() < 0.2:
        return depths >= rng.uniform(0.5, 0.9) * depths.max()
    centre, length = np.array(deep_place(depths, 0.8)), rng.uniform(0.1, 0.8) * max(region.shape)
    turns = rng.uniform(0, np.pi, rng.integers(1, 8))
    line = max((line_through(centre, [np.sin(t), np.cos(t)], length, region) for t in turns), key=len)
    drawn[tuple(line.T)] = True
    return _brushed(drawn, depths > 1)


def _beside_section(figure, ground):
    """An arc that follows the figure's outline, or straight lines that pass it."""
    away, drawn = ndimage.distance_transform_edt(~figure), np.zeros_like(figure)
    clear = ground & (away > rng.uniform(1, 3))
    if rng.random() < 0.4:
        offsets = np.indices(figure.shape) - np.argwhere(figure).mean(axis=0)[:, None, None]
        in_arc = np.cos(np.arctan2(*offsets) - rng.uniform(0, 2 * np.pi)) > rng.uniform(-1.2, 0.5)
        drawn = (abs(away - rng.uniform(2.5, 7)) < 0.6) & in_arc & clear
    for _ in range(0 if drawn.any() or not clear.any() else rng.integers(1, 4)):
        centre, length = any_of(np.argwhere(clear)), rng.uniform(0.3, 1.2) * max(figure.shape)
        turns = rng.uniform(0, np.pi, 3)
        line = max((line_through(centre, [np.sin(t), np.cos(t)], length, clear) for t in turns), key=len)
        drawn[tuple(line.T)] = True
    return _brushed(drawn, clear)


def _brushed(line, room):
    return line | (ndimage.binary_dilation(line) & room) if rng.random() < 0.5 else line
