"""Like pictures of a batch pool their odds of `find="all"`, so that its table holds one kind of count."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from segprop.segmentation.find import choose_among
from segprop.segmentation.result import Result

SIDE = 128  # of the coarse grid on which a picture is looked at
LAG = 1 / 16  # of the picture's side. A scene is still alike that far off, and a field of small things is not
ALIKE = 0.2  # the distance between the appearances of like pictures


class Vote(TypedDict):
    odds: float
    kind: str
    appearance: list[float]


def describe_vote(result: Result) -> Vote | None:
    """Of a picture whose marks chose what to find. No part of its appearance depends on its exposure."""
    if result.odds is None:
        return None
    markers, pixels = result.annotations.markers, result.image.pixels
    colours = _finite(pixels[tuple(markers.where)].astype(float))
    colours = colours.repeat(3 if pixels.shape[-1] == 1 else 1, axis=1)
    means = np.array([colours[markers.columns == own].mean(axis=0) for own in np.unique(markers.columns)])
    values = [*means.ravel() / (np.abs(means).max() or 1) / np.sqrt(means.shape[1]), _coarseness(pixels)]
    kind = f"{pixels.ndim} {means.shape} {result.annotations.ids}"
    return Vote(odds=result.odds, kind=kind, appearance=np.round(values, 4).tolist())


def settle_finds(votes: Mapping[str, Vote]) -> dict[str, str]:
    """By id. Nothing depends on the order in which the pictures came."""
    finds = {}
    for kind in {vote["kind"] for vote in votes.values()}:
        own = {name: vote for name, vote in votes.items() if vote["kind"] == kind}
        odds = np.array([vote["odds"] for vote in own.values()])
        appearances = np.array([vote["appearance"] for vote in own.values()])
        for name, vote in own.items():
            are_like = np.linalg.norm(appearances - vote["appearance"], axis=1) < ALIKE
            finds[name] = choose_among(vote["odds"], odds[are_like])
    return finds


def _coarseness(pixels: np.ndarray) -> float:
    """The correlation of brightness over a short way."""
    step = -(-max(pixels.shape[-3:-1]) // SIDE)
    grey = _finite(pixels[..., ::step, ::step, :].mean(axis=-1, dtype=float))
    grey -= grey.mean()
    lag = max(1, int(LAG * max(grey.shape[-2:])))
    lines = [own for own in (grey, grey.swapaxes(-1, -2)) if own.shape[-1] > lag]
    products = sum(np.mean(own[..., lag:] * own[..., :-lag]) for own in lines)
    return float(products / (len(lines) * grey.var() or 1))


def _finite(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values, posinf=0, neginf=0)
