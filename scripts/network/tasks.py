"""From a picture to examples: the features of strokes, boxes and clicks on it, and the right answers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from network.chance import box_of, depth_in, rng
from network.marks import COARSE, click_in, scattered_in, stroke_along, strokes_around, strokes_in
from network.pictures import ONE_OBJECT, figures_of
from segprop.core.arrays.resample import resample_window
from segprop.core.arrays.tiles import relative, widened
from segprop.core.evidence import Evidence
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.methods import EFTP
from segprop.segmentation.boxes.cutting import window_around
from segprop.segmentation.engines.superpixels import SuperpixelEngine, measures_of
from segprop.segmentation.network.first.features import GraphFeatures, PictureFeatures, Prompt

MOST_CLASSES = 16
ADDED = 0.2  # how often strokes are added to those of a task
SCATTERED = 0.15  # how often random pixels, as in the papers, stand in for strokes
FILLED = 0.05  # how often all but the rim of each region is marked
LOOSEST = 0.1  # of a box, on each side


class Task(NamedTuple):
    kind: str
    features: GraphFeatures
    ends: np.ndarray
    areas: np.ndarray
    """By class and superpixel, the share of the known pixels that truly is of it."""
    figure: bool
    """Whether only the first class's overlap counts."""


class Viewer:
    """Makes the tasks of one picture. `detail` scales the number of its superpixels."""

    def __init__(self, image, learnt, detail, spacing=None):
        features = Picture(image, "colour" if learnt is None else learnt, spacing).features
        self.model = SuperpixelEngine(features, measures=measures_of(features, detail)).model
        self.superpixels, self.features = self.model.measures.superpixels, PictureFeatures(self.model)

    def marked(self, kind, points, regions, background=None, figure=False):
        """From the marked pixels and the true region of each class."""
        columns = np.arange(len(points)).repeat([len(each) for each in points])
        markers = Markers(np.vstack(points).T, columns, len(points))
        prompt = Prompt(markers.count_by(self.superpixels.index), background)
        if len(points) < 2 or not np.delete(prompt.counts.any(axis=0), background or []).all():
            return
        if background is None:
            first = self.model.propagate(Evidence(np.arange(len(points)), markers), EFTP()).shares
            prompt = replace(prompt, first=first)
            is_flat = self.superpixels.index.ndim == 2
            if is_flat and rng.random() < ADDED and (more := self._with_more(points, regions, first)):
                yield from self.marked("more", more, regions, figure=figure)
        yield self.task(kind, prompt, regions, figure)

    def _with_more(self, points, regions, first):
        """As a user goes on: with a stroke in each of the largest mistakes."""
        found, more = first.argmax(axis=1)[self.superpixels.index], list(points)
        missed = [region & (found != column) for column, region in enumerate(regions)]
        sizes = np.array([each[::COARSE, ::COARSE].sum() for each in missed])
        for column in np.flatnonzero(sizes > max(sizes.max() / 2, 20)):
            more[column] = np.vstack([more[column], strokes_in(missed[column], rng.integers(1, 4))])
        return more if sizes.max() > 20 else None

    def boxed(self, box, figure, known):
        within = np.zeros(figure.shape, bool)
        within[box] = True
        outside = self.superpixels.sum(within) < 0.5 * self.superpixels.sizes
        prompt = Prompt(np.c_[np.zeros_like(outside), outside], 1, box)
        return self.task("box", prompt, [figure, ~figure & known & within], True)

    def task(self, kind, prompt, regions, figure):
        return task_of(
            kind, self.features(prompt), self.features.links.ends, self.superpixels, regions, figure
        )


def task_of(kind, features, ends, superpixels, regions, figure=False):
    small = {name: getattr(features, name).astype(np.float16) for name in ("classes", "common", "borders")}
    small |= {name: replace(getattr(features, name)) for name in ("by_looks", "by_colours")}  # no kernels
    areas = np.array([superpixels.sum(each) for each in regions], np.float32)
    return Task(kind, features._replace(**small), ends, areas / areas.sum(), figure)


def tasks_of(case, detail):
    viewer, truth, nothing = Viewer(case.image, case.learnt, detail), case.truth, np.zeros((0, 2), int)
    is_object, figures = case.source in ONE_OBJECT, list(figures_of(case))[:2]
    if 1 < len(ids := np.unique(case.marks[case.marks > 0])) <= MOST_CLASSES:
        points, regions = [np.argwhere(case.marks == each) for each in ids], [truth == each for each in ids]
        yield from viewer.marked("given", points, regions, figure=is_object)
    if not is_object:
        yield from _of_scene(viewer, case)
    for figure in figures * (2 if is_object else 1):
        if not (ground := ~figure & (truth > 0))[::COARSE, ::COARSE].any() or case.source == "cells":
            continue
        inside = stroke_along(figure) if rng.random() < 0.8 else strokes_in(figure, rng.integers(1, 4))
        regions = [figure, ground]
        yield from viewer.marked("drawn", [inside, strokes_around(figure, ground)], regions, figure=True)
        if rng.random() < 0.6:
            points = [
                click_in(figure) if rng.random() < 0.75 else inside,
                nothing if rng.random() < 0.8 else click_in(ground),
            ]
            yield from viewer.marked("click", points, regions, 1, True)
    if len(figures) == 2 and case.source != "cells" and rng.random() < 0.4:
        regions = [*figures, (truth > 0) & ~figures[0] & ~figures[1]]
        yield from viewer.marked("click", [*map(click_in, figures), nothing], regions, 2)
    if case.source == "cells" and figures:
        yield from viewer.marked("click", [click_in(figures[0]), nothing], [figures[0], truth != 1], 1, True)
    for figure in figures[: 1 + (rng.random() < 0.3)]:
        yield from boxes_around(figure, case.image, truth > 0, case.learnt, detail)


def _of_scene(viewer, case):
    """Straight strokes in every region. Some regions of a photo share a class."""
    ids = np.flatnonzero(np.bincount(case.truth.ravel())[1:] > 0.005 * case.truth.size) + 1
    regions = [case.truth == each for each in ids[:MOST_CLASSES]]
    regions = [each for each in regions if each[::COARSE, ::COARSE].any()]
    strokes = [strokes_in(each, 1 + rng.poisson(3 * each.mean())) for each in regions]
    if rng.random() < SCATTERED:
        count = round(5 * 40 ** rng.random())
        strokes = [scattered_in(each, count) for each in regions]
    elif rng.random() < FILLED:
        depths = [depth_in(each) for each in regions]
        strokes = [np.argwhere(each >= min(rng.uniform(5, 30), each.max())) for each in depths]
    classes = np.arange(len(regions))
    if len(regions) > 3 and case.source != "plain" and rng.random() < 0.85:
        classes = rng.integers(rng.integers(2, 6), size=len(regions))
    groups = [np.flatnonzero(classes == each) for each in np.unique(classes)]
    if len(groups) > 1:
        points = [np.vstack([strokes[each] for each in group]) for group in groups]
        regions = [np.any([regions[each] for each in group], axis=0) for group in groups]
        yield from viewer.marked("regions", points, regions)


def boxes_around(figure, image, known, learnt, detail, spacing=None):
    tight = box_of(figure)
    window = window_around(tight, figure.shape)
    learnt = None if learnt is None else resample_window(learnt, window, figure.shape)
    viewer, figure, tight = (
        Viewer(image[window], learnt, detail, spacing),
        figure[window],
        relative(tight, window),
    )
    for slack in (0, LOOSEST)[: 1 + (rng.random() < 0.5)]:
        margins = (rng.uniform(0, slack, figure.ndim) * figure[tight].shape).astype(int)
        yield viewer.boxed(widened(tight, margins, figure.shape), figure, known[window])
