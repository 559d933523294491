"""Fit the odds that marks ask for all, and print the share of right choices on what the fit has not seen.

usage: fit_find.py [--write]    (two minutes; --write replaces the shipped weights)
"""

import sys
from typing import NamedTuple

import numpy as np
from common import markdown
from finding.mix import cases
from scipy.optimize import minimize
from scipy.special import expit

from segprop.core.annotations import Annotations
from segprop.segmentation.find import BOUND, CLOSE, WEIGHTS, measure, weigh

PHOTOS = "objects", "scenes", "bsds-train", "bsds-val", "clips", "streets", "volumes"
FIELDS = "nuclei", "membranes", "fields/vessels", "fields/roads", "fields/blood", "streets"
HIDDEN, FITS, PENALTY, STEPS = 10, 4, 7, 300
CAUTION = (
    0.5  # log odds: a photo that is taken for a field is ruined, and a field's user sees what is missing
)


class Rows(NamedTuple):
    """One for each marking of each picture."""

    source: np.ndarray
    is_held_out: np.ndarray
    how: np.ndarray
    is_all: np.ndarray
    measures: np.ndarray


def measured():
    rows = []
    for source, is_held_out, picture, markings in cases():
        for how, marks, right in markings:
            if (markers := Annotations.from_ids(marks).strokes).class_count > 1:
                rows.append((source, is_held_out, how, right == "all", [*measure(picture, markers).values()]))
    return Rows(*map(np.array, zip(*rows, strict=True)))


def fit(rows, chosen):
    """The mean of a few perceptrons, as one. Real pictures count for more, and photos for the most."""
    source, _, how, is_all, measures = (each[chosen] for each in rows)
    costs = np.select(
        [np.isin(source, PHOTOS), np.char.startswith(source, "drawn"), source == "fields/roads"],
        [np.where(how == "given", 14, 5), np.where(is_all, 1, 1.5), 1],
        3,
    )
    centres, units = measures.mean(axis=0), measures.std(axis=0)
    inputs = np.c_[((measures - centres) / units).clip(-BOUND, BOUND), np.ones(len(measures))]
    firsts, seconds = zip(*(_perceptron(inputs, is_all, costs, seed) for seed in range(FITS)), strict=True)
    first = np.column_stack([np.mean(firsts, axis=0)[:, 0], *(each[:, 1:] for each in firsts)])
    first[-1, 0] -= CAUTION
    second = np.concatenate(seconds) / FITS
    return {"centres": centres, "units": units, "first": first[:-1], "biases": first[-1], "second": second}


def _perceptron(inputs, is_all, costs, seed):
    def parts(weights):
        return weights[:-HIDDEN].reshape(inputs.shape[1], -1), weights[-HIDDEN:]

    def loss(weights):
        first, second = parts(weights)
        layer = inputs @ first
        hidden = np.tanh(layer[:, 1:])
        odds = layer[:, 0] + hidden @ second
        errors = costs * (expit(odds) - is_all)
        to_first = inputs.T @ np.c_[errors, errors[:, None] * second * (1 - hidden**2)]
        value = costs @ np.logaddexp(0, np.where(is_all, -odds, odds)) + PENALTY / 2 * weights @ weights
        return value, np.r_[to_first.ravel(), errors @ hidden] + PENALTY * weights

    start = np.random.default_rng(seed).normal(0, 0.2, inputs.shape[1] * (HIDDEN + 1) + HIDDEN)
    return parts(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x)


def unseen_odds(rows, weights):
    """Of the held-out rows, and of each field from a fit without it. The rest are NaN."""
    odds = np.where(rows.is_held_out, weigh(rows.measures, weights), np.nan)
    for field in FIELDS:
        own = np.char.startswith(rows.source, field)
        odds[own] = weigh(rows.measures[own], fit(rows, ~rows.is_held_out & ~own))
    return odds


def report(rows, odds):
    table, is_right, is_unseen = [], (odds > 0) == rows.is_all, ~np.isnan(odds)
    ways = ("given",), ("few", "clicks"), ("many", "outlined")
    for source, is_all in dict.fromkeys(zip(rows.source[is_unseen], rows.is_all[is_unseen], strict=True)):
        own = is_unseen & (rows.source == source) & (rows.is_all == is_all)
        parts = (is_right[own & np.isin(rows.how, way)] for way in ways)
        table.append(
            [source, "all" if is_all else "marked", *(f"{sum(each)} of {len(each)}" for each in parts)]
        )
    print(markdown(["Pictures", "Right choice", "The set's strokes", "Few marks", "Many"], table))
    is_close, is_wrong = abs(odds[is_unseen]) < CLOSE, ~is_right[is_unseen]
    print(f"{is_right[is_unseen].mean():.1%} of {is_unseen.sum()} are right.")
    print(f"{is_close.mean():.0%} are close calls, as are {is_close[is_wrong].mean():.0%} of the wrong ones.")


if __name__ == "__main__":
    rows = measured()
    weights = fit(rows, ~rows.is_held_out)
    report(rows, unseen_odds(rows, weights))
    if "--write" in sys.argv:
        np.savez(WEIGHTS, **weights)
