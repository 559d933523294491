"""What the network is asked of a first mask."""

from collections import Counter, deque
from dataclasses import replace

import numpy as np
import torch

from network.chance import any_of, rng, split
from network.descent import TorchLinks, descend, random_weights
from network.pictures import WITH_LEARNT, cells_case, leafy, pasted, plain_case, sliced, tuning_cases, varied
from network.stack_tasks import tasks_of_stack
from network.stacks import drawn_stack, tuning_scans, varied_scan
from network.tasks import tasks_of
from segprop.segmentation.network.first.guess import HEARD, guesses
from segprop.segmentation.network.layers import Network
from segprop.segmentation.network.links import Links

SHARES = {  # of the examples, by where the picture is from and by how it is marked
    "objects": {"given": 7, "drawn": 7, "more": 1.5, "click": 2.5, "box": 9},
    "pasted": {"given": 3, "drawn": 5, "more": 0.5, "click": 1, "box": 5},
    "leafy": {"drawn": 2.5, "more": 0.3, "click": 0.3, "box": 2},
    "scenes": {"given": 11, "regions": 3, "drawn": 5, "more": 1, "click": 2, "box": 6},
    "bsds-train": {"given": 14, "regions": 5, "drawn": 9, "more": 2, "click": 3, "box": 10},
    "plain": {"regions": 5, "drawn": 2, "more": 0.5, "click": 1.5, "box": 3},
    "cells": {"regions": 0.5, "more": 0.2, "click": 0.5, "box": 0.7},
    "sliced": {"regions": 0.5, "drawn": 0.5, "more": 0.2, "click": 0.3, "box": 1},
    "scan": {"given": 2, "drawn": 1.5, "outlined": 0.5, "click": 0.5, "box": 2.5},
    "stack": {"drawn": 5, "regions": 2.5, "outlined": 0.7, "click": 2, "box": 5},
}
WIDTH, INNER, LAYERS = 40, 56, 4
STEPS, BATCH, RATE, DECAY = 17500, 4, 0.006, 0.1
USES, KEPT = 3, 3000  # how often an example is seen, and how many are at hand
DETAILS = (0.55, 0.85), (0.5, 1)  # between these shares of the fit, graphs grow from small and cheap to whole
CHECKPOINTS, VALIDATION_CASES = 10, 200
EARLY = 0.1  # the weight of the guess after each layer but the last
SMALL = 0.02  # of the picture; a smaller class counts no more


class Sources:
    """Makes examples from some photos and scans."""

    def __init__(self, photos, scans):
        self._photos, self._scans = photos, scans
        self._every = [case for own in photos.values() for case in own]

    def tasks(self, source, detail=1):
        """Those of one new picture. A rare one leaves no room for a mark, and must not end a long fit."""
        try:
            return list(self._tasks(source, detail))
        except (IndexError, ValueError) as error:
            print(f"passed over a picture of {source}: {error!r}", flush=True)
            return []

    def _tasks(self, source, detail):
        if source == "scan":
            return tasks_of_stack(varied_scan(any_of(self._scans)), detail**2)
        if source == "stack":
            return tasks_of_stack(drawn_stack(side=rng.uniform(22, 44)), detail**2)
        return tasks_of(self._case(source), detail)

    def _case(self, source):
        if source in self._photos:
            return varied(any_of(self._photos[source]))
        if source in ("pasted", "leafy"):
            front = any_of(any_of([self._photos["objects"], self._every]))
            return varied((pasted if source == "pasted" else leafy)(front, any_of(self._every)))
        return {"plain": plain_case, "cells": cells_case, "sliced": sliced}[source]()


class Examples:
    """The newest tasks of each source. Pictures are made as they are needed, so few are held at once."""

    def __init__(self, sources, kept, draws):
        totals = np.array([sum(kinds.values()) for kinds in SHARES.values()])
        self._sources, self._chances, self._owed = sources, totals / totals.sum(), Counter()
        self.tasks, self._details = {}, iter(np.interp(np.linspace(0, 1, draws), *DETAILS))
        for source, chance in zip(SHARES, self._chances, strict=True):
            own = self.tasks[source] = deque(maxlen=1 + int(kept * chance))
            while len(own) < own.maxlen:
                own.extend(sources.tasks(source, DETAILS[1][0]))

    def draw(self):
        source = rng.choice(list(SHARES), p=self._chances).item()
        own, detail = self.tasks[source], next(self._details)
        self._owed[source] += 1 / USES
        if self._owed[source] > 0:
            own.extend(new := self._sources.tasks(source, detail))
            self._owed[source] -= len(new)
        counts = Counter(task.kind for task in own)
        odds = np.array([SHARES[source].get(task.kind, 0) / counts[task.kind] for task in own])
        return own[rng.choice(len(own), p=odds / odds.sum())]


def fit_first(effort):
    most = None if effort >= 0.01 else 8  # photos of a set, in a trial run
    photos = {name: split(list(tuning_cases(name, most))) for name in WITH_LEARNT}
    fitted, validated = (
        Sources({name: own[part] for name, own in photos.items()}, scans)
        for part, scans in enumerate(split(tuning_scans()))
    )
    validation = validation_tasks(validated, min(10 * effort, 1) * VALIDATION_CASES)
    steps, checkpoints = max(round(effort * STEPS), 2), CHECKPOINTS if effort > 0.1 else 2
    examples = Examples(fitted, min(10 * effort, 1) * KEPT, steps * BATCH)
    tasks = [task for own in examples.tasks.values() for task in list(own)[::10]]
    samples, names = feature_samples(tasks), tasks[0].features.names
    weights = random_weights(rng, *map(len, names), HEARD, 3, 2, WIDTH, INNER, LAYERS)

    def loss(network):
        return loss_of(network, examples.draw())

    for found in descend(weights, *samples, loss, steps, BATCH, RATE, DECAY, checkpoints):
        network = Network(found)
        scores = {name: [score_of(network, task) for task in own] for name, own in validation.items()}
        yield found, names, {name: np.mean(own) for name, own in scores.items()}


def validation_tasks(sources, cases):
    """By name. Drawn stacks are new ones, and the rest are views of pictures that are not fitted on."""
    groups, names = {}, ("objects", "scenes", "bsds-train", "scan", "stack")
    for source in names * max(round(cases / len(names)), 1):
        for task in sources.tasks(source):
            if task.kind in ("box", "drawn" if source == "stack" else "given"):
                groups.setdefault(f"{source} {'box' if task.kind == 'box' else 'strokes'}", []).append(task)
    return dict(sorted(groups.items()))


def feature_samples(tasks):
    every = [task.features for task in tasks]
    nodes = [np.c_[each.classes[column, ::20], each.common[::20]] for each in every for column in (0, -1)]
    return nodes, [each.borders[::50] for each in every]


def unpacked(task, convert):
    """Its features in single precision. The kernels are too large to keep, so they are made anew."""
    changes = {}
    for name, value in task.features._asdict().items():
        if name != "names":
            changes[name] = convert(value) if isinstance(value, np.ndarray) else replace(value)
    return task.features._replace(**changes)


def score_of(network, task):
    """The IoU that the superpixels' best classes give."""
    features = unpacked(task, lambda values: values.astype(np.float32))
    *_, odds = guesses(network, features, Links(task.ends, len(features.areas)))
    return overlap((odds == odds.max(axis=0)).astype(np.float32), task.areas, task.figure)


def loss_of(network, task):
    """Cross-entropy, in which a small class's pixels count for more, and the overlap that is lacking."""
    features = unpacked(task, lambda values: torch.from_numpy(values).float())
    *early, odds = guesses(network, features, TorchLinks(task.ends, len(features.areas)))
    areas = torch.from_numpy(task.areas)
    weights = areas / (areas.sum(1, keepdim=True) + SMALL).sqrt()
    entropies = -(torch.stack([*early, odds]).log_softmax(1) * weights).sum((1, 2)) / weights.sum()
    return EARLY * entropies[:-1].sum() + entropies[-1] + 1 - overlap(odds.softmax(0), areas, task.figure)


def overlap(shares, areas, figure):
    shared = (shares * areas).sum(1) + 1e-4
    overlaps = shared / (areas.sum(1) + shares @ areas.sum(0) - shared + 2e-4)
    return overlaps[0] if figure else overlaps.mean()
