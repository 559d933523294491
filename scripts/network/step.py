"""What the network is asked of a frame with a past. It follows each clip by its own answers, so that it
learns to live with its mistakes. It goes on from the shipped weights, or else from those for first masks."""

from collections import deque

import numpy as np
from scipy import ndimage

from network.chance import any_of, rng, split
from network.clips import GROUND, Studio, interrupted, tuning_clips, varied_clip
from network.descent import descend
from network.first import feature_samples, loss_of
from network.marks import stroke_along, strokes_around, strokes_in
from network.pictures import WITH_LEARNT, tuning_cases
from network.tasks import task_of
from segprop.core.markers import Markers
from segprop.features.picture import Picture
from segprop.methods import EFTP
from segprop.segmentation.network.first.guess import guesses
from segprop.segmentation.network.layers import Network
from segprop.segmentation.network.weights import read_weights, weights_file
from segprop.segmentation.segmenter import segment
from segprop.segmentation.tracking.features import Step
from segprop.segmentation.tracking.step import StepScorer

STEPS, BATCH, RATE, DECAY = 6500, 4, 0.002, 0.1
USES, KEPT = 3.5, 2500  # how often an example is seen, and how many are at hand
LENGTH, CHECKPOINTS, VALIDATION_CLIPS = 14, 1, 24
FILMED, CUT, STROKED, CORRECTED, CHANGED = 0.15, 0.35, 0.5, 0.06, 0.3  # how often


def draw_clip(studio, filmed):
    while True:
        clip = varied_clip(any_of(tuning_clips()), LENGTH) if rng.random() < filmed else studio.clip(LENGTH)
        areas = np.bincount(clip.truths[0].ravel(), minlength=3)
        if areas[2] >= 6 and areas[GROUND] > 0.3 * areas.sum():
            is_cut = clip.truths[0].ndim == 2 and rng.random() < CUT
            other = studio.clip(3) if is_cut else clip
            return interrupted(clip, other.frames) if is_cut and not other.spacing else clip


def follow(clip, network):
    """The task of each frame but the first, and the shares found. `network` gives the present one."""
    pictures, (numbers, turn) = [Picture(each, spacing=clip.spacing) for each in clip.frames], _meant(clip)
    ids = np.setdiff1d(np.union1d(numbers[0], numbers[turn]), 0)
    truths = [np.where(np.isin(each, [0, *ids]), each, GROUND)[..., None] == ids for each in numbers]
    probabilities, marks = _first_answer(clip.frames[0], truths[0])
    scorer = StepScorer(pictures[0], probabilities.argmax(axis=-1) + 1, len(ids), 0, EFTP())
    frames = (scorer.frame(scorer.describe(picture), picture.pixels) for picture in pictures)
    memory = scorer.remember(next(frames), probabilities, marks, None)
    for time, (frame, truth) in enumerate(zip(frames, truths[1:], strict=True), 1):
        step, links = Step(frame, memory, 0), frame.as_picture.links
        features = frame.as_picture(*step.features())
        *_, odds = guesses(network(features.names), features, links)
        scored = scorer.take(step, odds.T)
        if time != turn:  # nothing could foretell that
            regions = np.moveaxis(truth, -1, 0)
            yield task_of("step", features, links.ends, frame.superpixels, regions), scored.shares
        memory = scored.memory
        if time == turn:
            memory = scorer.remember(frame, truth, Markers.none(2, len(ids)), scored)
        elif truth.ndim == 3 and rng.random() < CORRECTED:
            found = scored.shares[frame.superpixels.index]
            memory = scorer.remember(frame, *_corrected(found, truth), scored)


def _meant(clip):
    """The truths as the user means them, and the frame in which they change their mind on a thing, or 0."""
    turn, last = rng.integers(1, max(len(clip.truths) // 2, 2)), max(each.max() for each in clip.truths[:3])
    if last < 3 or clip.spacing or rng.random() > CHANGED or np.sum(clip.truths[turn] == last) < 50:
        return clip.truths, 0
    before, after = any_of([(GROUND, 2), (GROUND, last), (2, GROUND)])
    return [
        np.where(own == last, after if at >= turn else before, own) for at, own in enumerate(clip.truths)
    ], turn


def _first_answer(image, truth):
    """The truth itself, or what strokes give."""
    count, regions = truth.shape[-1], np.moveaxis(truth, -1, 0)
    if truth.ndim > 3 or rng.random() > STROKED or regions.sum(axis=(1, 2)).min() < 200:
        return truth, Markers.none(truth.ndim - 1, count)
    marks = np.zeros(truth.shape[:-1], np.uint8)
    marks[tuple(strokes_around(~regions[0], regions[0]).T)] = 1
    for number, region in enumerate(regions[1:], 2):
        marks[tuple(np.vstack([stroke_along(region), strokes_in(region, rng.integers(1, 4))]).T)] = number
    if len(np.unique(marks)) <= count:
        return truth, Markers.none(2, count)
    return segment(image, marks, find="marked").probabilities, Markers.of(marks, count)


def _corrected(probabilities, truth):
    """With the largest mistake on each class mended, and a stroke in it."""
    found, marks = probabilities.argmax(axis=-1), np.zeros(truth.shape[:-1], np.uint8)
    for column, region in enumerate(np.moveaxis(truth, -1, 0)):
        pieces = ndimage.label(ndimage.binary_opening(region & (found != column), np.ones((3, 3))))[0]
        if pieces.any():
            piece = pieces == np.bincount(pieces[pieces > 0]).argmax()
            found[ndimage.binary_dilation(piece, iterations=3, mask=region)] = column
            marks[tuple(strokes_in(piece, 1).T)] = column + 1
    return found[..., None] == np.arange(truth.shape[-1]), Markers.of(marks, truth.shape[-1])


def widened(names):
    """The weights to start from, with no say for the features that they lack."""
    network, record = read_weights(weights_file("step" if weights_file("step").exists() else "first"))
    weights = dict(network.weights)
    for layer, known, wanted in zip(("states", "borders"), record["features"], names, strict=True):
        rows = dict(zip(known, weights[layer], strict=True))
        weights[layer] = np.array([rows.get(name, 0 * weights[layer][0]) for name in wanted])
    return weights


def score_of(clip, network):
    """The IoU of the things' superpixels, pooled over the frames."""
    both = either = 1e-6
    for task, shares in follow(clip, lambda _: network):
        found = shares.argmax(axis=1) == np.arange(1, len(task.areas))[:, None]
        both += (shared := (found * task.areas[1:]).sum())
        either += (found * task.areas.sum(axis=0)).sum() + task.areas[1:].sum() - shared
    return both / either


def fit_step(effort):
    most = 1000 if effort >= 0.01 else 8  # photos of a set
    fitted, validated = map(
        Studio, split([case for name in WITH_LEARNT for case in tuning_cases(name, most)])
    )
    validation = [
        draw_clip(validated, 0) for _ in range(max(round(min(10 * effort, 1) * VALIDATION_CLIPS), 5))
    ]
    present = {}

    def endless():
        while True:
            clip = draw_clip(fitted, FILMED)
            for task, _ in follow(clip, lambda names: Network(present or widened(names))):
                yield task

    stream = endless()
    tasks = deque((next(stream) for _ in range(round(min(10 * effort, 1) * 300) + 10)), KEPT)
    names, steps = tasks[0].features.names, max(round(effort * STEPS), 2)

    def loss(network):
        if rng.random() < 1 / (USES * LENGTH):
            present.update(network.plain(network.weights))
            tasks.extend(next(stream) for _ in range(LENGTH))
        return loss_of(network, any_of(tasks))

    start, checkpoints = widened(names), CHECKPOINTS if effort > 0.1 else 2
    for found in descend(start, *feature_samples(tasks), loss, steps, BATCH, RATE, DECAY, checkpoints):
        if weights_file("step").exists():  # the mean of two fits keeps what each has learnt
            found = {name: (start[name] + found[name]) / 2 for name in found}
        yield found, names, {"made clips": np.mean([score_of(clip, Network(found)) for clip in validation])}
