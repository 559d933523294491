"""Means over images, with 95% confidence intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from segprop.evaluation.user import strokes_to_target
from segprop.scores import NAMES

Rows = Sequence[Mapping[str, Any]]


def estimate(values: Sequence[float]) -> dict[str, float | None]:
    """The mean, and half the width of Student's interval, which one value does not have."""
    count = len(values)
    margin = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / count**0.5 if count > 1 else None
    return {"mean": float(np.mean(values)), "margin": None if margin is None else float(margin)}


def score_names(rows: Rows) -> dict[str, str]:
    """Titles by key. With a box or clicks, the object's own IoU leads."""
    return ({"object_iou": "Object IoU"} if rows and "object_iou" in rows[0] else {}) | NAMES


def summarise(
    rows: Mapping[str, Rows], pairs: Sequence[tuple[str, str]], correction: str = "stroke"
) -> dict[str, Any]:
    """`rows` holds, for each method, a row per image, in one order."""
    names = score_names(next(iter(rows.values())))
    summary: dict[str, Any] = {
        "means": {
            method: {name: estimate([row[name] for row in own]) for name in names}
            for method, own in rows.items()
        },
        "differences": {
            f"{first} − {second}": {
                name: estimate([a[name] - b[name] for a, b in zip(rows[first], rows[second], strict=True)])
                for name in names
            }
            for first, second in pairs
        },
    }
    if any("curve" in own[0] for own in rows.values()):
        summary["interaction"] = {
            method: _effort([row["curve"] for row in own], correction) for method, own in rows.items()
        }
    return summary


def _effort(curves: Sequence[Sequence[float]], correction: str) -> dict[str, Any]:
    needed = [strokes_to_target(curve) for curve in curves]
    most = len(curves[0]) - 1
    return {
        "iou": np.mean(curves, axis=0).tolist(),
        "reached": float(np.mean([count is not None for count in needed])),
        f"added_{correction}s": estimate([most if count is None else count for count in needed]),
    }


def plus_minus(value: Mapping[str, float | None]) -> str:
    return f"{value['mean']:.3f}" + ("" if value["margin"] is None else f" ± {value['margin']:.3f}")
