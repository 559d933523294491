"""Fit the weights for corrections. Each round simulates them with the last round's network, so that it learns
from the mistakes that it leaves."""

from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
import torch

from network.descent import TorchLinks, descend, random_weights
from network.made_up import made_up
from network.starts import from_photos, rng, spoilt, with_holes, with_stranger
from network.user import examples_from
from segprop.segmentation.network.corrections.guess import SENT, guess_odds
from segprop.segmentation.network.layers import Network
from segprop.segmentation.network.weights import Names, fitted_network

SHARES = {"objects": 0.35, "scenes": 0.13, "bsds-train": 0.24, "made up": 0.28}
ROUNDS = (
    (2000, 700, 0.006),
    (12000, 4500, 0.006),
    (9000, 6000, 0.004),
    (1500, 700, 0.0012),
)  # examples, steps, rate
WIDTH, INNER, LAYERS = 48, 72, 3
BATCH, DECAY = 8, 0.05
HARM, HARM_WEIGHT = 0.02, 0.4  # a loss of that share of the object counts, and so much
FAR = 0.15  # the weight of regions that are neither meant, near nor chosen
NEARNESS = 10  # the clue that is under 1 near the mark


def fit_corrections(effort):
    photos = {name: list(from_photos(name)) for name in SHARES if name != "made up"}
    clue_counts = (
        len(fitted_network("corrections", Names()).weights[name]) for name in ("states", "borders")
    )
    weights, examples = random_weights(rng, *clue_counts, WIDTH + 2 * SENT, 2, 1, WIDTH, INNER, LAYERS), []

    def loss(network):
        return loss_of(network, examples[rng.integers(len(examples))])

    for wanted, steps, rate in ROUNDS:
        network = Network({name: values.astype(np.float32) for name, values in weights.items()})
        simulated = chain.from_iterable(examples_from(any_start(photos), network) for _ in count())
        examples += islice(simulated, round(effort * wanted))
        samples = ([each.clues[part] for each in examples[::20]] for part in range(2))
        *_, weights = descend(weights, *samples, loss, round(effort * steps), BATCH, rate, DECAY)
    yield weights, Names(), {"rounds": len(ROUNDS)}


def any_start(photos):
    name = rng.choice(list(SHARES), p=list(SHARES.values()))
    if name not in photos:
        return made_up()
    start = photos[name][rng.integers(len(photos[name]))]
    changes = [spoilt, with_holes, lambda own: with_stranger(own, photos["objects"]), lambda own: own]
    return rng.choice(changes, p=[0.1, 0.08, 0.12, 0.7])(start)


def loss_of(network, example):
    """Cross-entropy, the share of the mistake that is left or made anew, and a price on harm."""
    *arrays, ends, likeness = example.clues
    regions, borders, true, meant, areas = (
        torch.from_numpy(each).float() for each in (*arrays, *example[1:4])
    )
    clues = type(example.clues)(
        regions, borders, ends, replace(likeness)
    )  # the kernels are too large to keep
    odds = guess_odds(network, clues, TorchLinks(ends, len(true)))

    size, stake, shares = areas @ meant + 20, float(example.stake) + 20, odds.sigmoid()
    is_near = (regions[:, NEARNESS] < 0.99).float()
    weights = FAR + (1 - FAR) * torch.maximum(torch.maximum(meant, is_near), shares.detach())
    entropy = torch.nn.functional.binary_cross_entropy_with_logits(odds, true, reduction="none")
    spoilt_area = areas @ (shares * (1 - true))
    left = (areas @ (meant * (1 - shares)) + spoilt_area + 10) / (size + spoilt_area)
    fall = areas @ ((2 * odds).sigmoid() * (1 - true - meant)) / stake
    fit = (areas @ (weights * entropy) / (size**0.7 * stake**0.3)).log1p()
    return fit + left + HARM_WEIGHT * (fall / HARM).clamp(0).log1p()
