"""What the network is asked of a first mask."""

from dataclasses import replace

import numpy as np
import torch

from network.descent import TorchLinks, descend, random_weights
from network.pictures import pasted, plain_case, tuning_cases, varied
from network.starts import rng
from network.tasks import tasks_of
from segprop.segmentation.network.first.guess import HEARD, guesses
from segprop.segmentation.network.weights import Names

VIEWS = {"objects": 4, "scenes": 2, "bsds-train": 1}  # of each photo in a round
PASTED, PLAIN, ROUNDS = 120, 110, 8
SHARES = {  # of the examples, by where the picture is from and by how it is marked
    "objects": {"objects": 7, "drawn": 9, "more": 2, "click": 3, "box": 12},
    "pasted": {"objects": 2, "drawn": 4, "more": 0.5, "click": 1, "box": 2},
    "scenes": {"scenes": 12, "regions": 3, "drawn": 5, "more": 1, "click": 2, "box": 6},
    "bsds-train": {"bsds-train": 14, "regions": 5, "drawn": 8, "more": 2, "click": 3, "box": 9},
    "plain": {"plain": 4, "drawn": 2, "more": 0.5, "click": 1.5, "box": 2},
    "cells": {"plain": 0.5, "more": 0.2, "click": 0.5, "box": 0.7},
}
WIDTH, INNER, LAYERS = 32, 48, 4
STEPS, BATCH, RATE, DECAY = 11000, 4, 0.005, 0.1
EARLY = 0.15  # the weight of the guess after each layer but the last
SMALL = 0.02  # of the picture; a smaller class counts no more


def fit_first(effort):
    photos, groups = {name: list(tuning_cases(name)) for name in VIEWS}, {}
    for _ in range(max(round(effort * ROUNDS), 1)):
        for case in cases_of_a_round(photos):
            for task in tasks_of(case):
                groups.setdefault((case.source, task.kind), []).append(task)
    tasks = [task for own in groups.values() for task in own]
    odds = np.concatenate(
        [[SHARES[source][kind] / len(own)] * len(own) for (source, kind), own in groups.items()]
    )
    samples, chances = clue_samples(tasks[::40]), odds / odds.sum()
    weights = random_weights(rng, *(own[0].shape[1] for own in samples), HEARD, 3, 2, WIDTH, INNER, LAYERS)

    def loss(network):
        return loss_of(network, tasks[rng.choice(len(tasks), p=chances)])

    *_, weights = descend(weights, *samples, loss, round(effort * STEPS), BATCH, RATE, DECAY)
    yield weights, Names(), {"steps": STEPS}


def cases_of_a_round(photos):
    every = [case for own in photos.values() for case in own]
    for name, views in VIEWS.items():
        yield from map(varied, photos[name] * views)
    for own in [photos["objects"], every] * (PASTED // 2):
        yield varied(pasted(own[rng.integers(len(own))], every[rng.integers(len(every))]))
    for _ in range(PLAIN):
        yield plain_case()


def clue_samples(tasks):
    of_classes = [
        np.c_[each.classes[::20, column], each.common[::20]] for _, each, *_ in tasks for column in (0, -1)
    ]
    return of_classes, [each.clues.borders[::50] for each in tasks]


def loss_of(network, task):
    """Cross-entropy, in which a small class's pixels count for more, and the overlap that is lacking."""
    *arrays, likeness = task.clues
    clues = type(task.clues)(*(torch.from_numpy(each).float() for each in arrays), replace(likeness))
    *early, odds = guesses(network, clues, TorchLinks(task.ends, len(task.areas)))
    areas = torch.from_numpy(task.areas / task.areas.sum())
    weights = areas / (areas.sum(0) + SMALL).sqrt()
    entropies = [-(each.log_softmax(1) * weights).sum() / weights.sum() for each in (*early, odds)]
    shares = odds.softmax(1)
    shared = (shares * areas).sum(0) + 1e-4
    overlaps = shared / (areas.sum(0) + areas.sum(1) @ shares - shared + 2e-4)
    lack = 1 - (overlaps[0] if task.figure else overlaps.mean())
    return EARLY * sum(entropies[:-1]) + entropies[-1] + lack
