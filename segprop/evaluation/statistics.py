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


def summarise(rows: Mapping[str, Rows], pairs: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """`rows` holds, for each method, a row per image, in one order."""
    summary: dict[str, Any] = {
        "means": {
            method: {name: estimate([row[name] for row in own]) for name in NAMES}
            for method, own in rows.items()
        },
        "differences": {
            f"{first} − {second}": {
                name: estimate([a[name] - b[name] for a, b in zip(rows[first], rows[second], strict=True)])
                for name in NAMES
            }
            for first, second in pairs
        },
    }
    if any("curve" in own[0] for own in rows.values()):
        summary["interaction"] = {
            method: _effort([row["curve"] for row in own]) for method, own in rows.items()
        }
    return summary


def _effort(curves: Sequence[Sequence[float]]) -> dict[str, Any]:
    needed = [strokes_to_target(curve) for curve in curves]
    most = len(curves[0]) - 1
    return {
        "iou": np.mean(curves, axis=0).tolist(),
        "reached": float(np.mean([count is not None for count in needed])),
        "added_strokes": estimate([most if count is None else count for count in needed]),
    }


def plus_minus(value: Mapping[str, float | None]) -> str:
    return f"{value['mean']:.3f}" + ("" if value["margin"] is None else f" ± {value['margin']:.3f}")
