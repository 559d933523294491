"""Fit the weights for corrections. Examples are simulated all along with the network so far, so that it
learns from the mistakes that it leaves."""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from network.chance import any_of, rng, split
from network.descent import TorchLinks, descend, random_weights
from network.made_up import in_stack, made_up
from network.pictures import figures_of, pasted, tuning_cases, varied
from network.stacks import drawn_stack, tuning_scans, varied_scan
from network.starts import answers, spoilt, warped, with_holes, with_stranger
from network.user import Sitting, any_hand, careful, overshot
from segprop.segmentation.network.corrections.guess import SENT, guess_odds
from segprop.segmentation.network.layers import Network

PHOTOS = "objects", "scenes", "bsds-train"
SHARES = {"objects": 0.2, "scenes": 0.07, "bsds-train": 0.15, "pasted": 0.08}
SHARES |= {"made up": 0.22, "scans": 0.13, "drawn stacks": 0.15}
STEPS, BATCH, RATE, DECAY = 17_000, 8, 0.006, 0.05
ROUNDS, LAST_ROUNDS, VALIDATED_EVERY = 20, 2, 5  # the last ones add no examples
EXAMPLES, KEPT = 1800, 16_000  # new in each round, and in all
WIDTH, INNER, LAYERS = 56, 80, 4
HARM, HARM_WEIGHT = 0.02, 0.5  # a loss of that share of the object counts, and so much
RUIN_WEIGHT = 4  # of losing all of it
FAR = 0.15  # the weight of regions that are neither meant, near nor chosen


def fit_corrections(effort, sources=None):
    """`sources` has the photos of each set, and the scans."""
    sources = sources or {name: list(tuning_cases(name)) for name in PHOTOS} | {"scans": tuning_scans()}
    fitted, validated = ({name: split(own)[part] for name, own in sources.items()} for part in range(2))
    trials, examples = validation_starts(validated, effort), deque(maxlen=KEPT)
    examples += simulated(fitted, None, effort * EXAMPLES)
    names = examples[0].features.names
    heard = WIDTH + 3 * SENT + len(examples[0].features.sizes)
    weights = random_weights(rng, *map(len, names), heard, 2, 1, WIDTH, INNER, LAYERS)
    samples = ([each.features[part][::20] for each in examples] for part in range(2))

    def loss(network):
        return loss_of(network, any_of(examples))

    steps = max(round(effort * STEPS), ROUNDS)
    for done, own in enumerate(descend(weights, *samples, loss, steps, BATCH, RATE, DECAY, ROUNDS), 1):
        if done % VALIDATED_EVERY == 0:
            yield own, names, {name: validate(Network(own), starts) for name, starts in trials.items()}
        if done < ROUNDS - LAST_ROUNDS:
            examples += simulated(fitted, Network(own), effort * EXAMPLES)


def simulated(sources, network, count):
    """About so many examples. With no network, a mark changes only its own regions."""
    examples = []
    while len(examples) < count:
        for start in any_starts(sources):
            sitting, hand = Sitting(start, network, rng.random() < 0.4), any_hand()
            for _ in range(rng.integers(3, 7) if network else 2):
                sitting.correct(hand, tries=1)
            examples += sitting.examples
    return examples


def any_starts(sources):
    """Those of one picture."""
    name = rng.choice(list(SHARES), p=list(SHARES.values()))
    if name == "made up":
        return [made_up()]
    if name == "scans":
        return [in_stack(varied_scan(any_of(sources[name])))]
    if name == "drawn stacks":  # a few are too large to be sampled at every voxel
        return [in_stack(drawn_stack(side=rng.uniform(55, 80) if rng.random() < 0.12 else None))]
    case = any_of(sources["objects" if name == "pasted" else name])
    case = varied(case) if rng.random() < 0.9 else case
    case = pasted(case, any_of(sources["bsds-train"])) if name == "pasted" else case
    stranger = partial(with_stranger, source=any_of(sources["objects"]))
    changes = {spoilt: 0.06, warped: 0.05, with_holes: 0.05, stranger: 0.08, replace: 0.76}
    starts = filter(_has_two_classes, answers(case, list(figures_of(case))[:1]))
    return [rng.choice(list(changes), p=list(changes.values()))(start) for start in starts]


def _has_two_classes(start):
    return np.count_nonzero(np.bincount(start.truth.ravel())[1:]) > 1


def validation_starts(sources, effort):
    count = int(np.ceil(10 * min(effort, 1)))
    cases = [case._replace(learnt=None) for name in PHOTOS for case in sources[name][:count]]
    stacks = [each for scan in sources["scans"] for _ in range(count) for each in (scan, drawn_stack())]
    return {
        "photos": [start for case in cases for start in answers(case, list(figures_of(case))[:1])],
        "stacks": [in_stack(stack) for stack in stacks],
    }


def validate(network, starts):
    """The share of the mask's error that four marks mend with no history. Harm counts twice."""
    scores = []
    for number, start in enumerate(starts):
        sitting, known, errors = Sitting(start, network, False), start.truth > 0, []
        for turn in range(5):
            if turn:
                sitting.correct((careful, overshot)[number % 2])
            errors.append(np.count_nonzero(known & (sitting.mask != start.truth)))
        scores.append(1 - (errors[-1] + np.diff(errors).clip(0).sum()) / max(errors[0], 100))
    return np.mean(scores)


def loss_of(network, example):
    """Cross-entropy, the share of the mistake that is left or made anew, and a price on harm."""
    features = example.features
    nodes, borders, true, meant, areas = (
        torch.from_numpy(each).float() for each in (*features[:2], example.true, example.meant, example.areas)
    )
    # A copy of the likeness, since its kernels are too large to keep.
    features = features._replace(nodes=nodes, borders=borders, likeness=replace(features.likeness))
    odds = guess_odds(network, features, TorchLinks(example.ends, len(true)))

    size, stake, shares = areas @ meant + 20, float(example.stake) + 20, odds.sigmoid()
    is_near = (nodes[:, features.names.nodes.index("in_depths")] < 0.99).float()
    weights = FAR + (1 - FAR) * torch.maximum(torch.maximum(meant, is_near), shares.detach())
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(odds, true, reduction="none")
    spoilt_area = areas @ (shares * (1 - true))
    left = (areas @ (meant * (1 - shares)) + spoilt_area + 10) / (size + spoilt_area)
    fall = (areas @ ((2 * odds).sigmoid() * (1 - true - meant)) / stake).clamp(0)
    fit = (areas @ (weights * entropy) / (size**0.7 * stake**0.3)).log1p()
    return fit + left + HARM_WEIGHT * (fall / HARM).log1p() + RUIN_WEIGHT * fall / (1 + fall)
