"""How likely a contact is to be a border: two small perceptrons, which numbered masks can adjust.

`scripts/fit_borders.py` fits them.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from segprop.analysis.objects.features import contact_features, likeness_features
from segprop.analysis.objects.merging import Judge, merge
from segprop.analysis.objects.regions import Regions
from segprop.analysis.objects.usual import Usual

WEIGHTS = Path(__file__).with_name("weights.npz")
LIKENESS_WEIGHTS = WEIGHTS.with_name("likeness.npz")
STIFFNESS = 60.0  # how many contacts it takes to move the odds by one for each spread of a feature
CONSTANT = 4.0  # the constant moves as freely as a feature of this spread
SPECK = 80  # pixels; a smaller piece that is wrongly cut off matters less, as it may well be dropped


class BorderPerceptron(NamedTuple):
    hidden: np.ndarray
    thresholds: np.ndarray
    output: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.maximum(features @ self.hidden + self.thresholds, 0) @ self.output + self.bias


class Contacts(NamedTuple):
    """Those that were met while a mask with known objects was parted."""

    features: np.ndarray
    is_border: np.ndarray
    weights: np.ndarray
    """What a mistake would cost, from 0 to 1."""

    @classmethod
    def stacked(cls, parts: Sequence["Contacts"]) -> "Contacts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@cache
def perceptron(path: Path) -> BorderPerceptron:
    with np.load(path) as arrays:
        return BorderPerceptron(*(arrays[name] for name in BorderPerceptron._fields))


def border_odds(features: np.ndarray, adjustment: Sequence[float] = ()) -> np.ndarray:
    """Their logarithm. `adjustment` is a weight for each feature, and then a constant."""
    return perceptron(WEIGHTS)(features) + _taught(features, adjustment)


def describe_likeness(regions: Regions, usual: Usual) -> np.ndarray:
    """A row for each contact, which starts with its `contact_features`."""
    features = contact_features(regions, usual)
    return np.hstack([features, likeness_features(regions, border_odds(features))])


def judges(adjustment: Sequence[float] = ()) -> list[Judge]:
    """The first keeps necks and seams. A head has a neck too, so the second asks for like parts."""

    def by_contact(regions: Regions, _: np.ndarray, usual: Usual) -> np.ndarray:
        return border_odds(contact_features(regions, usual), adjustment)

    def by_likeness(regions: Regions, _: np.ndarray, usual: Usual) -> np.ndarray:
        features = describe_likeness(regions, usual)
        return perceptron(LIKENESS_WEIGHTS)(features) + _taught(features, adjustment)

    return [by_contact, by_likeness]


def _taught(features: np.ndarray, adjustment: Sequence[float]) -> np.ndarray | float:
    return features[:, : len(adjustment) - 1] @ adjustment[:-1] + adjustment[-1] if len(adjustment) else 0.0


def known_contacts(
    regions: Regions,
    basins: np.ndarray,
    truth: np.ndarray,
    odds: Callable[[np.ndarray], np.ndarray] = border_odds,
    describe: Callable[[Regions, Usual], np.ndarray] = contact_features,
    usual: Usual | None = None,
) -> list[Contacts]:
    """`basins` and `truth` number the same pixels, with 0 for no object."""
    both = (basins > 0) & (truth > 0)
    if not both.any():
        return []
    objects, totals = np.unique(truth[both], return_inverse=True, return_counts=True)[1:]
    shared = sparse.coo_array((np.ones(len(objects)), (basins[both], objects))).tocsr().tocoo()
    met, seen = [], set[tuple[float, ...]]()

    def judge(now: Regions, groups: np.ndarray, usual: Usual) -> np.ndarray:
        held = sparse.csr_array((shared.data, (groups[shared.row], shared.col)), (now.count, len(totals)))
        owners, most = held.argmax(axis=1)[now.pairs], held.max(axis=1).toarray().ravel()[now.pairs]
        sizes, shares, is_border = now.sums[0, now.pairs], most / totals[owners], owners[0] != owners[1]
        costs = np.where(is_border, 1.5 * shares.min(axis=0), np.maximum(4 * shares[0], sizes[0] / SPECK))
        features, weights = describe(now, usual), (most / sizes).min(axis=0) ** 2 * costs.clip(0.1, 1)
        keys = list(
            zip(repeat(usual.trust), *now.moments[0, now.pairs].tolist(), *sizes.tolist(), strict=False)
        )
        new = np.array([key not in seen for key in keys])
        seen.update(keys)
        met.append(Contacts(features[new], is_border[new], weights[new]))
        return odds(features)

    merge(regions, [judge], usual)
    return met


def fit_adjustment(contacts: Contacts) -> list[float]:
    """A logistic regression on top of the perceptron, which stays near it where contacts are few."""
    features, is_border, weights = contacts
    means, spreads = features.mean(axis=0), features.std(axis=0) + 0.05
    terms, before = (
        np.column_stack([(features - means) / spreads, np.full(len(features), CONSTANT)]),
        border_odds(features),
    )

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        odds = before + terms @ change
        misfit = weights @ (np.logaddexp(0, odds) - is_border * odds)
        slope = (weights * (special.expit(odds) - is_border)) @ terms
        return misfit + STIFFNESS * change @ change / 2, slope + STIFFNESS * change

    change = optimize.minimize(loss, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x
    slopes = change[:-1] / spreads
    return np.r_[slopes, CONSTANT * change[-1] - slopes @ means].round(5).tolist()
