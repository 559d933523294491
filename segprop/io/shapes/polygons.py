"""Shapes that are made of polygons."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from segprop.io.shapes.areas import Polygon
from segprop.io.shapes.shapes import Points, Shape, box_around


def moved(shapes: Sequence[Shape], move: Callable[[np.ndarray], np.ndarray]) -> list[Shape]:
    """Of shapes that are made of points. `move` gets all of them at once, as rows of x and y."""
    polygons = [[part for part in each.parts if isinstance(part, Polygon)] for each in shapes]
    lists = [each.points for each in shapes]
    lists += [ring for parts in polygons for part in parts for ring in (part.points, *part.holes)]
    values = iter(move(np.reshape(list(chain(*lists)), (-1, 2))).ravel().tolist())
    new = iter([tuple(islice(values, len(each))) for each in lists])
    own = list(islice(new, len(shapes)))
    return [
        replace(
            shape,
            points=points,
            parts=tuple(Polygon(next(new), tuple(islice(new, len(part.holes)))) for part in parts),
        )
        for shape, points, parts in zip(shapes, own, polygons, strict=True)
    ]


def outline_or_box(label: int, polygons: list[Points]) -> Shape:
    """Converters write a box as the polygon of its four corners."""
    xs, ys = polygons[0][::2], polygons[0][1::2]
    corners = set(zip(xs, ys, strict=True))
    if len(polygons) == 1 and (len(corners), len(set(xs)), len(set(ys))) == (4, 2, 2):
        return box_around(label, polygons[0])
    return Shape("outline", label, parts=tuple(map(Polygon, polygons)))
