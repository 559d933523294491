"""How well a mask agrees with the truth."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from segprop.analysis.scores.boundary import boundary_f
from segprop.analysis.scores.table import (
    Table,
    adjusted_rand,
    class_ious,
    covering,
    nmi,
    rand_index,
    variation_of_information,
)

NAMES = {
    "nmi": "NMI",
    "ri": "Rand index",
    "ari": "Adjusted Rand",
    "iou": "Mean IoU",
    "dice": "Mean Dice",
    "boundary_f": "Boundary F",
    "pri": "PRI",
    "voi": "VOI",
    "covering": "Covering",
}
OF_CLASS = {"iou": "IoU", "dice": "Dice"}


def class_names(keys: Iterable[str]) -> dict[str, str]:
    """Titles for those keys that are one class's own score, in the order of ids."""
    parts = (key.partition("_") for key in keys)
    ids = sorted({int(rest) for name, _, rest in parts if name in OF_CLASS and rest.isdecimal()})
    return {f"{name}_{each}": f"{title} of {each}" for each in ids for name, title in OF_CLASS.items()}


def overlaps(table: Table, ious: np.ndarray, by_id: bool = True) -> dict[str, float]:
    """IoU and Dice as means over the true classes and, where ids name classes, of each."""
    dices = 2 * ious / (1 + ious)
    scores = {"iou": float(ious.mean()), "dice": float(dices.mean())}
    for class_id, iou, dice in zip(table.truth_ids, ious, dices, strict=True) if by_id else ():
        scores |= {f"iou_{class_id}": float(iou), f"dice_{class_id}": float(dice)}
    return scores


def mean_scores(each: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """A class's own are averaged over the pictures whose truth has it."""
    keys = dict.fromkeys(key for scores in each for key in scores)
    return {key: float(np.mean([scores[key] for scores in each if key in scores])) for key in keys}


def score_against(mask: np.ndarray, truth: np.ndarray, ignore: int | None, by_id: bool) -> dict[str, float]:
    """Scores against one segmentation."""
    table = Table.of(mask, truth, ignore)
    return {
        "nmi": nmi(table),
        "ri": rand_index(table),
        "ari": adjusted_rand(table),
        **overlaps(table, class_ious(table, by_id), by_id),
        "boundary_f": boundary_f(mask, truth, ignore),
    }


def score_bsds(mask: np.ndarray, truths: Sequence[np.ndarray], ignore: int | None) -> dict[str, float]:
    """Berkeley's three scores, over all of an image's segmentations."""
    tables = [Table.of(mask, truth, ignore) for truth in truths]
    return {
        "pri": float(np.mean([rand_index(table) for table in tables])),
        "voi": float(np.mean([variation_of_information(table) for table in tables])),
        "covering": float(np.mean([covering(table) for table in tables])),
    }


def score(
    mask: np.ndarray, truths: Sequence[np.ndarray], ignore: int | None, by_id: bool
) -> dict[str, float]:
    """Every score, as its mean over the segmentations."""
    means = mean_scores([score_against(mask, truth, ignore, by_id) for truth in truths])
    return means | score_bsds(mask, truths, ignore)
