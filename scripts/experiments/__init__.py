"""Each part has `run(options)`, which returns the contents of its files by name."""

import numpy as np

from segprop import estimators

ESTIMATORS = {
    "EFTP": estimators.EFTP,
    "FLAP": estimators.FLAP,
    "LNP": estimators.LNP,
    "Spreading": estimators.LabelSpreading,
    "Propagation": estimators.LabelPropagation,
}


def with_alpha(alpha, **shared):
    """Every estimator by name, with one α for those that have it."""
    return {
        name: make(**shared, **({"alpha": alpha} if hasattr(make(), "alpha") else {}))
        for name, make in ESTIMATORS.items()
    }


def hide_labels(y, count, seed):
    """Keep `count` random labels, at least one of each class."""
    order = np.random.default_rng(seed).permutation(len(y))
    firsts = np.unique(y[order], return_index=True)[1]
    kept = np.r_[order[firsts], np.delete(order, firsts)][:count]
    partial = np.full(len(y), -1)
    partial[kept] = y[kept]
    return partial


def accuracies(estimator, X, y, count, runs):
    """On the unlabelled points. Every method sees the same draws."""
    draws = (hide_labels(y, count, seed) for seed in range(runs))
    return [np.mean((estimator.fit(X, draw).transduction_ == y)[draw == -1]) for draw in draws]


def spread(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"
