"""A simulated user, careful or not, whose corrections become examples."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from network.chance import box_of, deep_place, depth_in, rng
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.propagation.methods import EFTP
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.network.corrections.features import RegionFeatures, measure_features
from segprop.segmentation.network.corrections.guess import guess_odds
from segprop.segmentation.network.corrections.mark import Correction
from segprop.segmentation.network.corrections.mistake import MistakeFinder, first_sampling
from segprop.segmentation.network.corrections.regions import Regions
from segprop.workflows.evaluation.drawing import correct

CLASSES = 255
STRETCHES = 2  # of one stroke that are followed up
GRAZING = 0.08  # of the marks that are only tried


class Example(NamedTuple):
    features: RegionFeatures
    ends: np.ndarray
    true: np.ndarray
    """The share of each region that has the mark's class."""
    meant: np.ndarray
    """The share that lies in the marked mistake."""
    areas: np.ndarray
    """Of what is open to change, where the truth is known."""
    stake: float
    """The area beside which a change is large: the object's."""


class Sitting(MistakeFinder):
    """One mask, corrected with a network that is being fitted. All that it sees is kept as examples."""

    def __init__(self, start, network, has_history):
        picture = Picture(start.image, "colour" if start.learnt is None else start.learnt, start.spacing)
        super().__init__(picture.features)
        self.start, self.network, self.has_history = start, network, has_history
        self.mask, self.marks, self.examples = start.mask.copy(), start.marks * has_history, []
        self._spacing, self._seams = np.array(picture.spacing, float), list(start.seams)

    def correct(self, hand, tries=0):
        """Mark the largest mistake. Before that, so many other marks are tried, which is far cheaper."""
        truth = self.start.truth
        wrong = (truth > 0) & (self.mask != truth) & (self.marks == 0)
        depths = {each: depth_in(wrong & (truth == each)) for each in np.unique(truth[wrong]).tolist()}
        class_id = max(depths, key=lambda each: depths[each].max(), default=None)
        for _ in range(tries):
            if rng.random() < GRAZING or class_id is None:
                self._try(*_grazing(truth))
            else:
                tried = class_id if rng.random() < 0.6 else rng.choice(list(depths)).item()
                mistake = deep_piece(depths[tried], rng.choice([1, 0.7, 0.4]))
                self._try(any_hand()(mistake, truth, tried), tried)
        if self._seams:
            self._apply(self._seams.pop(), 2)
        elif class_id is not None and depths[class_id].max() > 1:
            self._apply(hand(deep_piece(depths[class_id]), truth, class_id), class_id)

    def _try(self, mark, class_id):
        for correction in self._corrections(mark, class_id):
            self._record(correction, Regions(self.features, correction, first_sampling(correction)))

    def _apply(self, mark, class_id):
        for correction in self._corrections(mark, class_id):
            window, pixels, _ = self(correction, EFTP())
            self.mask[window][pixels] = class_id
        self.mask[mark] = class_id
        self.marks[mark] = class_id * self.has_history

    def _corrections(self, mark, class_id):
        """One for each stretch of the mark that the mask contradicts, the longest first."""
        marks = np.where(mark, class_id, self.marks)
        stretches = ndimage.label(mark & (self.mask != class_id), np.ones([3] * mark.ndim))[0]
        stretches = sorted(ndimage.value_indices(stretches, ignore_value=0).values(), key=np.size)
        for stretch in stretches[::-1][:STRETCHES]:
            if (where := np.array(stretch)[:, self.mask[stretch] != class_id]).size:
                held = Markers.of(marks * (marks == self.mask), CLASSES)
                box = self.start.box if self.has_history else None
                box = box if box and Markers(where, where[0], 1).within(box).all() else None
                answer = ProbabilityMap.certain(self.mask, CLASSES)
                yield Correction(answer, self._spacing, where, class_id - 1, held, box, class_id == 1)

    def odds(self, correction, regions):
        features = self._record(correction, regions)
        return guess_odds(self.network, features, regions.links) if self.network else 0.0

    def _record(self, correction, regions):
        features = measure_features(correction, regions, self.learnt)
        truth, sample, superpixels = self.start.truth, regions.sampling.sample, regions.superpixels
        is_true = truth == correction.column + 1
        wrong = is_true & (self.mask != truth)
        mistake = _joined(wrong, correction.where)
        known = np.maximum(superpixels.sum(sample(truth) > 0), 1e-3)
        true, meant = (superpixels.sum(sample(each)) / known for each in (is_true, mistake))
        figure = min(np.count_nonzero(is_true), np.count_nonzero(~is_true))
        stake = min(figure, 5 * np.count_nonzero(mistake) + 300) if self.start.many else figure
        areas = regions.areas * regions.open * known / superpixels.sizes
        small = features._replace(
            nodes=features.nodes.astype(np.float16, "C"),
            borders=features.borders.astype(np.float16, "C"),
            likeness=replace(features.likeness),  # without its large kernels
        )
        self.examples.append(Example(small, regions.ends, true, meant, areas, stake * self._spacing.prod()))
        return features


def _joined(region, where):
    """The pieces of the region that hold any of these pixels."""
    pieces, count = ndimage.label(region)
    return region & (np.bincount(pieces[tuple(where)], minlength=count + 1) > 0)[pieces]


def deep_piece(depths, share=1):
    """The depths in one mistake, which is at least that share as deep as the deepest."""
    return depths * _joined(depths > 0, np.array(deep_place(depths, share))[:, None])


def _in_a_hurry(depths):
    return deep_place(depths, rng.choice([0.25, 0.5, 0.5, 0.5, 0.8]))


def _dab(shape, place):
    mark = np.zeros(shape, bool)
    mark[tuple(slice(max(at - 1, 0), at + 2) for at in place)] = True
    return mark


def _line(shape, place, start, end, width):
    """On the slice of `place`. The ends are offsets from it."""
    mark = np.zeros(shape, np.uint8)
    ends = (np.rint(place[-2:] + each).astype(int)[::-1].tolist() for each in (start, end))
    cv2.line(mark[place[:-2]], *ends, 1)
    mark[place[:-2]] = cv2.dilate(mark[place[:-2]], np.ones((width, width), np.uint8))
    return mark > 0


def _past_outline(place, truth, class_id, behind=0):
    """A straight stroke that runs a few pixels past the class's true outline, mostly its nearest part."""
    plane, is_flat = truth[place[:-2]], truth.ndim == 2
    other = (plane != class_id) & (plane > 0)
    offsets = np.argwhere(other & cv2.dilate((~other).view(np.uint8), None).view(bool)) - place[-2:]
    if not len(offsets):
        return _line(truth.shape, place, np.zeros(2), rng.normal(0, 2, 2), 1)
    lengths = np.hypot(*offsets.T)
    slack = 1 if rng.random() < 0.7 else rng.uniform(1, 2)
    chosen = rng.choice(np.flatnonzero(lengths <= slack * lengths.min()))
    over = rng.integers(5) if is_flat else rng.choice([0, 0, 1])
    width = rng.choice([1, 3, 3, 3, 5] if is_flat else [1, 1, 2])
    step = offsets[chosen] / max(lengths[chosen], 1)
    return _line(truth.shape, place, -behind * offsets[chosen], offsets[chosen] + over * step, width)


def _grazing(truth):
    """A stroke that is begun anywhere, and so most likely where the mask is right. With its class."""
    class_id = rng.choice(np.flatnonzero(np.bincount(truth.ravel())[1:]) + 1).item()
    place = np.unravel_index(rng.choice(np.flatnonzero(truth == class_id)), truth.shape)
    return _past_outline(place, truth, class_id), class_id


def careful(depths, truth, _class_id):
    return _dab(truth.shape, deep_place(depths, 1))


def hurried(depths, truth, _class_id):
    return _dab(truth.shape, _in_a_hurry(depths))


def overshot(depths, truth, class_id):
    if rng.random() < 0.65:
        return _past_outline(deep_place(depths, 1), truth, class_id)
    return _past_outline(_in_a_hurry(depths), truth, class_id, rng.uniform(0, 0.8))


def straight(depths, truth, class_id):
    """With any brush. It may run on where the mask has the class already."""
    place = _in_a_hurry(depths)
    reach = rng.normal(0, 1.3 * depths[place], 2)
    width = rng.choice([1, 2, 4, 8] if truth.ndim == 2 else [1, 2, 3])
    return _joined(
        _line(truth.shape, place, -reach, reach, width) & (truth == class_id), np.array(place)[:, None]
    )


def along(depths, truth, _class_id):
    """The mistake's middle line, on one slice."""
    mark, plane = np.zeros(truth.shape, np.uint8), deep_place(depths, 1)[:-2]
    core = depths[plane] > depths.max() / 3
    canvas = mark[plane][box_of(core)]
    canvas[:] = correct(canvas, canvas, core[box_of(core)].astype(np.uint8), rng)
    return mark > 0


HANDS = {careful: 0.3, hurried: 0.25, overshot: 0.23, straight: 0.07, along: 0.15}
"""From the depths in a mistake, the truth and the mistake's true class, to the marked pixels."""


def any_hand():
    return rng.choice(list(HANDS), p=list(HANDS.values()))
