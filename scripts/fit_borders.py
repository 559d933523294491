"""Fit the perceptron that tells borders between objects, and write its weights into the package.

It learns from drawn scenes, and from the pictures of series/nuclei that have strokes, which are never scored.
Each round learns from the contacts that the last round's perceptron met.
"""

import numpy as np
from benchmark_series import series_of
from drawn_objects import dots, holed, mixed, packed, scene, slab
from scipy import special

import segprop
from segprop.analysis.objects.borders import WEIGHTS, BorderPerceptron, Contacts, known_contacts
from segprop.analysis.objects.regions import Regions
from segprop.analysis.objects.split import basins_of

SCENES = {scene: 900, mixed: 90, packed: 90, holed: 120, slab: 120, dots: 200}
ROUNDS = (7, 1)  # each takes every so many of the cases
UNITS, STEPS, BATCH = 64, 6000, 256
CAUTION = 0.5  # off the log odds, as a wrong cut leaves more wrong objects than a wrong join
RATE, DECAY, JITTER = 0.01, 5e-4, 0.1


def nuclei():
    """With the true mask, and the learner's at three thresholds."""
    for series in series_of("nuclei"):
        model = segprop.learn(*series.examples)
        for name in series.strokes:
            result, truth = model.segment(series.images[name]), series.objects[name]
            for mask in truth > 0, *(result.probabilities[..., 0] > least for least in (0.2, 0.5, 0.8)):
                yield mask, result.image.pixels, None, truth


def prepared(cases):
    for mask, pixels, steps, truth in cases:
        if basins := basins_of(mask, pixels, steps):
            yield Regions.of(basins), basins.numbers[mask], truth[mask]


def fit(contacts):
    """By Adam, on features that are scaled and jittered."""
    rng, (features, is_border, weights) = np.random.default_rng(0), contacts
    means, spreads = features.mean(axis=0), features.std(axis=0) + 1e-3
    shapes = (features.shape[1], UNITS), UNITS, UNITS, 1
    net = BorderPerceptron(*(rng.normal(0, 0.1, shape) for shape in shapes))
    slopes, squares = ([np.zeros(shape) for shape in shapes] for _ in range(2))
    for step, chosen in enumerate(rng.choice(len(features), (STEPS, BATCH), p=weights / weights.sum()), 1):
        batch = (features[chosen] - means) / spreads + JITTER * rng.standard_normal(
            (BATCH, features.shape[1])
        )
        hidden = np.maximum(batch @ net.hidden + net.thresholds, 0)
        errors = (special.expit(hidden @ net.output + net.bias) - is_border[chosen]) / BATCH
        back = np.outer(errors, net.output) * (hidden > 0)
        gradients = batch.T @ back, back.sum(axis=0), errors @ hidden, errors.sum()
        for own, gradient, slope, square in zip(net, gradients, slopes, squares, strict=True):
            slope += 0.1 * (gradient + DECAY * own - slope)
            square += 0.01 * ((gradient + DECAY * own) ** 2 - square)
            own -= RATE * (1 - step / STEPS) * slope / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    net = net._replace(
        hidden=net.hidden / spreads[:, None], thresholds=net.thresholds - means / spreads @ net.hidden
    )
    return BorderPerceptron(*(each.astype(np.float32) for each in net))


def by_necks(features):
    """To begin with: the first feature is the width of the neck."""
    return -10 * features[:, 0] - 1


def met(cases, odds):
    return Contacts.stacked([each for case in cases for each in known_contacts(*case, odds)])


if __name__ == "__main__":
    drawn = (draw(seed) for draw, count in SCENES.items() for seed in range(count))
    cases, odds = [*prepared(drawn), *prepared(nuclei())], by_necks
    for step in ROUNDS:
        odds = fit(contacts := met(cases[::step], odds))
        print(
            f"{len(contacts.features):,} contacts, of which {contacts.is_border.mean():.0%} are borders",
            flush=True,
        )
    np.savez(WEIGHTS, **odds._replace(bias=odds.bias - CAUTION)._asdict())
