"""First strokes and clicks, placed as people place them. Each is a list of pixels."""

import cv2
import numpy as np

from network.chance import deep_place, depth_in, rng

COARSE = 3  # marks are planned on every so many pixels


def line_through(centre, direction, length, region):
    """The pixels of a straight stroke, as far as they stay in the region."""
    steps = np.arange(-int(length / 2), int(length / 2) + 1)
    points = (centre + steps[:, None] * direction).round().astype(int)
    inside = ((points >= 0) & (points < region.shape)).all(axis=1)
    inside[inside] = region[tuple(points[inside].T)]
    runs = np.cumsum(~inside)
    points = points[inside & (runs == runs[len(steps) // 2])]
    return points[len(points) // 10 : len(points) - len(points) // 10]


def strokes_in(region, count):
    """Each is the longest of a few tries, through a deep place that lies far from the others."""
    depths, strokes = depth_in(np.ascontiguousarray(region[::COARSE, ::COARSE])), []
    places = np.moveaxis(np.indices(depths.shape), 0, -1) * COARSE
    for _ in range(count):
        centre = COARSE * np.array(deep_place(depths, rng.uniform(0.55, 1)))
        length, turns = rng.uniform(0.08, 0.55) * max(region.shape), rng.uniform(0, np.pi, rng.integers(2, 9))
        stroke = max((line_through(centre, [np.sin(t), np.cos(t)], length, region) for t in turns), key=len)
        strokes.append(
            stroke[int(len(stroke) * rng.uniform(0, 0.15)) :][: int(len(stroke) * rng.uniform(0.6, 1)) + 1]
        )
        depths = np.minimum(depths, np.linalg.norm(places - centre, axis=-1) / (3 * COARSE))
    return np.vstack(strokes)


def stroke_along(figure):
    """As people mark one object: near its middle, along its length, and the longer the larger it is."""
    depths = depth_in(np.ascontiguousarray(figure[::COARSE, ::COARSE]))
    places = np.argwhere(depths) * COARSE
    middle, size = places.mean(axis=0), COARSE * len(places) ** 0.5
    axis = np.linalg.svd(places - middle, full_matrices=False)[2][0]
    deep = np.argwhere(depths >= rng.uniform(0.4, 0.8) * depths.max()) * COARSE
    centre = deep[np.linalg.norm(deep - middle - rng.normal(0, 0.1 * size, 2), axis=1).argmin()]
    turn = np.arctan2(*axis) + rng.normal(0, rng.choice([0.15, 0.15, 0.7]))
    return line_through(centre, [np.sin(turn), np.cos(turn)], size * np.exp(rng.normal(-0.27, 0.25)), figure)


def strokes_around(figure, ground):
    """As people mark the background: a few lines that pass the object on its several sides."""
    away = cv2.distanceTransform((~figure[::COARSE, ::COARSE]).astype(np.uint8), cv2.DIST_L2, 3) * COARSE
    side, count = np.mean(figure.shape), rng.choice([2, 3, 3, 3, 3, 4])
    places = np.argwhere(abs(away / side - rng.uniform(0.09, 0.2)) < 0.06) * COARSE
    if not len(places := places[ground[tuple(places.T)]]):
        return strokes_in(ground, count)
    offsets, strokes = places - np.argwhere(away == 0).mean(axis=0) * COARSE, []
    turns, clear = (
        np.arctan2(*offsets.T),
        ground & _enlarged(away > rng.uniform(0.01, 0.07) * side, figure.shape),
    )
    order = np.argsort((turns + rng.uniform(0, 2 * np.pi)) % (2 * np.pi))
    reach = rng.choice([1, 0.4], p=[0.85, 0.15])  # some leave most of the ground with no stroke near it
    for share in reach * (np.arange(count) + rng.uniform(0.2, 0.8, count)) / count:
        chosen = order[int(share * len(order))]
        turn = turns[chosen] + np.pi / 2 + rng.normal(0, 0.3)
        strokes.append(
            line_through(places[chosen], [np.sin(turn), np.cos(turn)], rng.uniform(0.3, 0.55) * side, clear)
        )
    return np.vstack(strokes)


def _enlarged(small, shape):
    return small.repeat(COARSE, 0).repeat(COARSE, 1)[: shape[0], : shape[1]]


def scattered_in(region, count):
    places = np.argwhere(region[::COARSE, ::COARSE]) * COARSE
    return places[rng.integers(len(places), size=count)]


def click_in(region):
    depths = depth_in(np.ascontiguousarray(region[::COARSE, ::COARSE]))
    return COARSE * np.array([deep_place(depths, rng.choice([0.4, 0.8, 1]))])
