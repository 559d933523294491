"""A simulated user, careful or sloppy, whose corrections become examples."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from network.starts import deep_place, depth_in, rng
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.propagation.methods import EFTP
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.features import Clues, gather_clues
from segprop.segmentation.network.corrections.guess import guess_odds
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.mistake import MistakeFinder
from segprop.workflows.evaluation.drawing import correct

CORRECTIONS = 4
CLASSES = 255


class Example(NamedTuple):
    clues: Clues
    true: np.ndarray
    """The share of each region that has the mark's class."""
    meant: np.ndarray
    """The share that lies in the marked mistake."""
    areas: np.ndarray
    """Of what is open to change, where the truth is known."""
    stake: float
    """The area beside which a change is large: the object's."""


class Recorder(MistakeFinder):
    def __init__(self, features, network):
        super().__init__(features, network)
        self.seen = []

    def odds(self, correction, regions):
        self.seen.append((regions, clues := gather_clues(correction, regions, self.learnt)))
        return guess_odds(self.network, clues, regions.links)


def examples_from(start, network):
    learnt = "colour" if start.learnt is None or rng.random() < 0.65 else start.learnt
    finder = Recorder(Picture(start.image, learnt).features, network)
    truth, mask, marks = start.truth, start.mask.copy(), start.marks.copy()
    box, forgets = start.box if rng.random() < 0.8 else None, rng.random() < 0.25
    clicking, sloppy = rng.choice([1, 1, 0.5, 0]), rng.random() < 0.4
    for step in range(CORRECTIONS):
        if step < len(start.seams):
            class_id, mistake = 2, (mark := start.seams[step])
        elif found := _next_mistake(truth, (truth > 0) & (mask != truth) & (marks == 0), sloppy):
            class_id, depths = found
            mistake, mark = depths > 0, _mark(depths, truth == class_id, rng.random() < clicking, sloppy)
        else:
            return
        marks = np.where(mark, class_id, marks * (not forgets)).astype(np.uint8)
        if not (where := np.array(np.nonzero(mark & (mask != class_id)))).size:
            continue
        held, answer = Markers.of(marks * (marks == mask), CLASSES), ProbabilityMap.certain(mask, CLASSES)
        correction = Correction(answer, np.ones(mask.ndim), where, class_id - 1, held, box, class_id == 1)
        window, pixels = finder(correction, EFTP())
        mask[window][pixels] = class_id
        figure = min(np.sum(truth == class_id), np.sum(truth != class_id))
        while finder.seen:
            stake = 5 * mistake.sum() + 300 if start.made_up else figure
            yield _example(*finder.seen.pop(), truth, class_id, mistake, stake)


def _next_mistake(truth, wrong, sloppy):
    """Its true class, and the depth of its pixels. It is mostly the largest."""
    depths = {each: depth_in(wrong & (truth == each)) for each in np.unique(truth[wrong]).tolist()}
    class_id = max(depths, key=lambda each: depths[each].max() * rng.uniform(0.8, 1), default=None)
    if class_id is None or (own := depths[class_id]).max() < 1.5:
        return None
    pieces = ndimage.label(own)[0]
    place = deep_place(own, rng.uniform(0.25, 0.9) if sloppy or rng.random() < 0.2 else 1)
    return class_id, own * (pieces == pieces[place])


def _mark(depths, true, is_click, sloppy):
    """On one slice: a click, a straight stroke with any brush, or a stroke along the mistake."""
    *plane, y, x = place = deep_place(depths, rng.uniform(0.25, 0.9) if sloppy else 1)
    mark = np.zeros(depths.shape, np.uint8)
    canvas, own = mark[tuple(plane)], depths[tuple(plane)]
    if is_click:
        canvas[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] = 1
    elif sloppy and rng.random() < 0.6:
        reach = depths[place] * rng.uniform(0.5, 3) * np.exp(1j * rng.uniform(0, np.pi))
        ends = ((int(x + sign * reach.real), int(y + sign * reach.imag)) for sign in (1, -1))
        cv2.line(canvas, *ends, 1, int(rng.choice([1, 2, 4, 8])))
        mark &= true
    else:
        canvas[:] = correct(canvas, canvas, (own > own.max() / 3).astype(np.uint8), rng)
    return mark > 0


def _example(regions, clues, truth, class_id, mistake, stake):
    superpixels, truth = regions.superpixels, regions.view.sample(truth)
    known = np.maximum(superpixels.sum(truth > 0), 1e-3)
    true, meant = (
        superpixels.sum(each) / known for each in (truth == class_id, regions.view.sample(mistake))
    )
    small = Clues(*(each.astype(np.float16) for each in clues[:2]), clues.ends, replace(clues.likeness))
    return Example(small, true, meant, regions.areas * regions.open * known / superpixels.sizes, stake)
