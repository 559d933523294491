"""Means over images, with 95% confidence intervals."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtrit

from segprop.analysis.scores import NAMES, class_names
from segprop.analysis.scores.pooled import class_scores, object_scores
from segprop.analysis.scores.table import Table, same_id_ious

Rows = Sequence[Mapping[str, Any]]
LOWER_IS_BETTER = {"voi"}
ROUND_OFF = 1e-9


def estimate(values: Sequence[float]) -> dict[str, float | None]:
    """The mean, and half the width of Student's interval, which one value does not have."""
    count = len(values)
    margin = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / count**0.5 if count > 1 else None
    return {"mean": float(np.mean(values)), "margin": None if margin is None else float(margin)}


def score_names(rows: Rows) -> dict[str, str]:
    """Titles by key. With a box or clicks, the object's own IoU leads."""
    leading = {"object_iou": "Object IoU"} if rows and "object_iou" in rows[0] else {}
    return leading | NAMES


def own_scores(rows: Rows) -> dict[str, str]:
    """Titles by key, for the scores of each class that any of the truths has."""
    return class_names(key for row in rows for key in row)


def summarise(rows: Mapping[str, Rows], correction: str = "stroke") -> dict[str, Any]:
    """`rows` holds, for each method, a row per image, in one order."""
    names, of_classes = (each(next(iter(rows.values()))) for each in (score_names, own_scores))
    summary: dict[str, Any] = {
        "means": {
            method: {name: estimate([row[name] for row in own if name in row]) for name in names | of_classes}
            for method, own in rows.items()
        },
        "differences": {
            f"{first} − {second}": {
                name: estimate([a[name] - b[name] for a, b in zip(rows[first], rows[second], strict=True)])
                for name in names
            }
            for first, second in combinations(rows, 2)
        },
    }
    if any("cells" in own[0] for own in rows.values()):
        summary["pooled"] = {method: _pooled(own) for method, own in rows.items()}
    if any("curve" in own[0] for own in rows.values()):
        summary["interaction"] = {method: _effort(own, correction) for method, own in rows.items()}
    return summary


def _pooled(rows: Rows) -> dict[str, Any]:
    table = Table.pooled([cell for row in rows for cell in row["cells"]])
    matches = [row["matches"] for row in rows if "matches" in row]
    return class_scores(table, same_id_ious(table)) | (object_scores(matches) if matches else {})


def _effort(rows: Rows, correction: str) -> dict[str, Any]:
    return {
        "iou": np.mean([row["curve"] for row in rows], axis=0).tolist(),
        "reached": float(np.mean([row["reached"] for row in rows])),
        f"added_{correction}s": estimate([row[f"added_{correction}s_at_least"] for row in rows]),
        "harmful": float(np.mean([row["harmful"] for row in rows])),
        "lower_bound": not all(row["reached"] for row in rows),
    }


def advantage(difference: Mapping[str, Any], score: str) -> int:
    """1 if the first of a pair is clearly better, -1 if the second is, and 0 if the interval holds 0."""
    mean, margin = difference["mean"], difference["margin"]
    if margin is None or abs(mean) <= margin + ROUND_OFF:
        return 0
    return 1 if (mean > 0) != (score in LOWER_IS_BETTER) else -1


def plus_minus(value: Mapping[str, float | None]) -> str:
    return f"{value['mean']:z.3f}" + ("" if value["margin"] is None else f" ± {value['margin']:.3f}")


def describe_count(effort: Mapping[str, Any], correction: str) -> str:
    """A capped mean gets no interval, which would claim an upper limit that it does not have."""
    count = effort[f"added_{correction}s"]
    return f"at least {count['mean']:.3f}" if effort["lower_bound"] else plus_minus(count)
