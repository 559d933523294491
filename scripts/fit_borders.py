"""Fit the two perceptrons that tell borders between objects, and write their weights into the package.

They learn from drawn scenes, from things in the tuning photos, and from the pictures of series/nuclei that
have strokes, which are never scored. Each round learns from the contacts that the last round met.
"""

import numpy as np
from benchmark_series import series_of
from drawn_objects import blot, chain, dots, holed, mixed, packed, scene, slab
from drawn_things import alone, coins, herd, leaves, organ
from scipy import ndimage, special

import segprop
from segprop.analysis.objects.borders import (
    LIKENESS_WEIGHTS,
    WEIGHTS,
    BorderPerceptron,
    Contacts,
    describe_likeness,
    judges,
    known_contacts,
    perceptron,
)
from segprop.analysis.objects.features import contact_features
from segprop.analysis.objects.merging import merge
from segprop.analysis.objects.regions import Regions
from segprop.analysis.objects.split import basins_of
from segprop.analysis.objects.usual import Usual

SCENES = {scene: 900, mixed: 90, packed: 90, holed: 120, slab: 120, dots: 200, chain: 200, coins: 400}
THINGS = {alone: 2100, blot: 250, herd: 300, leaves: 150, organ: 400}  # for the second only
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
            yield Regions.of(basins), basins.numbers[mask].astype(np.uint16), truth[mask].astype(np.uint16)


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


def met(cases, odds, describe):
    return Contacts.stacked(
        [each for *case, usual in cases for each in known_contacts(*case, odds, describe, usual)]
    )


def fit_in_rounds(rounds, odds, describe):
    for cases in rounds:
        odds = fit(contacts := met(cases, odds, describe))
        print(
            f"{len(contacts.features):,} contacts, {contacts.is_border.mean():.0%} of them borders",
            flush=True,
        )
    return odds


def save(path, net):
    np.savez(path, **net._asdict())
    perceptron.cache_clear()


def fit_contacts(cases):
    rounds = ([(*case, None) for case in cases[::step]] for step in ROUNDS)
    net = fit_in_rounds(rounds, by_necks, contact_features)
    save(WEIGHTS, net._replace(bias=net.bias - CAUTION))


def after_contacts(case, usual):
    """What the second perceptron is shown."""
    regions, basins, truth = case
    groups = merge(regions, judges()[:1], usual)
    return regions.joined(groups), groups[basins].astype(basins.dtype), truth, usual


def fit_likeness(cases):
    """First as in a first parting, and then also with the usual size that such a parting gives."""
    shown = [after_contacts(case, Usual()) for case in cases]
    save(
        LIKENESS_WEIGHTS,
        net := fit_in_rounds([shown] * 2, lambda rows: np.full(len(rows), 1), describe_likeness),
    )
    sizes = [np.bincount(merge(each, judges()[1:], Usual()), each.sums[0]) for each, *_ in shown]
    usuals = zip(cases, map(Usual.of, sizes), strict=True)
    shown += [after_contacts(case, usual) for case, usual in usuals if usual.trust]
    save(LIKENESS_WEIGHTS, fit_in_rounds([shown], net, describe_likeness))


def drawn(counts):
    return (draw(seed) for draw, count in counts.items() for seed in range(count))


def clumps(cases):
    """Each clump of two or three objects as a picture of its own, where no others tell their size."""
    for mask, pixels, steps, truth in cases:
        numbers = ndimage.label(mask, np.ones((3,) * mask.ndim))[0]
        for number, box in enumerate(ndimage.find_objects(numbers), 1):
            box = tuple(slice(max(each.start - 4, 0), each.stop + 4) for each in box)
            if 2 <= np.count_nonzero(np.unique(truth[box][own := numbers[box] == number])) <= 3:
                yield own, pixels[box], steps, truth[box]


if __name__ == "__main__":
    real = list(nuclei())
    cases = [*prepared(drawn(SCENES)), *prepared(real)]
    fit_contacts(cases)
    fit_likeness([*cases, *prepared(drawn(THINGS)), *prepared(clumps([*real, *drawn({scene: 150})]))])
