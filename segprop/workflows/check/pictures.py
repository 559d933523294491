"""What the page knows of each picture, and which pictures most need a look."""

import csv
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

BINS_PER_DOUBLING = 6
SHOWN = 6  # pictures for each reason
LEAST_SPREAD = 0.1  # of a logarithm, so that like pictures make no outlier of a small difference
FAR = 2.0  # robust standard deviations
BLURRED = 0.55  # of the usual sharpness


class SizeGroup(NamedTuple):
    """Of objects whose sizes can be compared."""

    class_id: int
    unit: str


@dataclass(frozen=True)
class PictureCounts:
    id: str
    doubt: float
    counts: dict[int, int]
    medians: dict[SizeGroup, float]
    bins: dict[SizeGroup, Counter[int]]
    """Of the sizes' logarithms, so that a large batch is not held whole."""
    preview: Path | None
    sharpness: float | None = None

    @classmethod
    def read(cls, name: str, report: Mapping[str, Any], table: Path, preview: Path | None) -> "PictureCounts":
        sizes = defaultdict(list)
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for row in csv.DictReader(file):
                with suppress(KeyError, TypeError, ValueError):  # a spreadsheet may have rewritten it
                    column, power = ("area", "²") if "area" in row else ("volume", "³")
                    if 0 < (size := float(row[column])) < np.inf:
                        sizes[SizeGroup(int(row["class"]), row["unit"] + power)].append(size)
        totals = report.get("totals", {}).items()
        counts = {int(key.removeprefix("count_")): n for key, n in totals if key.startswith("count_")}
        medians = {kind: float(np.median(own)) for kind, own in sizes.items()}
        bins = {
            kind: Counter(np.floor(np.log2(own) * BINS_PER_DOUBLING).astype(int).tolist())
            for kind, own in sizes.items()
        }
        return cls(name, report.get("doubt", 0.0), counts, medians, bins, preview, report.get("sharpness"))


def most_in_doubt(pictures: Sequence[PictureCounts]) -> list[tuple[PictureCounts, str]]:
    ranked = sorted(pictures, key=lambda each: -each.doubt)
    return [(each, f"doubt {each.doubt:.2f}") for each in ranked[:SHOWN]]


def blurred(pictures: Sequence[PictureCounts]) -> list[tuple[PictureCounts, str]]:
    """All that are much less sharp than is usual, the worst first."""
    known = [(each.sharpness, each) for each in pictures if each.sharpness is not None]
    usual = np.median([own for own, _ in known] or [0])
    return [
        (each, f"blurred: {own / usual:.0%} as sharp as is usual")
        for own, each in sorted(known, key=lambda pair: pair[0])
        if own < BLURRED * usual
    ]


def furthest(pictures: Sequence[PictureCounts]) -> list[tuple[PictureCounts, str]]:
    """By the count or the median size of any class, each with the reason."""
    measures: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)
    for index, each in enumerate(pictures):
        for class_id, count in each.counts.items():
            measures[f"count of class {class_id}", ""][index] = count
        for kind, median in each.medians.items():
            measures[f"median size of class {kind.class_id}", f" {kind.unit}"][index] = median
    found = []
    for (title, unit), values in measures.items():
        logs, usual = np.log(np.add(list(values.values()), not unit)), np.median(list(values.values()))
        gaps = abs(logs - np.median(logs))
        distances = gaps / max(1.4826 * np.median(gaps), LEAST_SPREAD)
        for (index, value), distance in zip(values.items(), distances.tolist(), strict=True):
            if distance > FAR:
                found.append(
                    (distance, index, f"{title}: {short(value)}{unit}, where {short(usual)} is usual")
                )
    reasons: dict[int, str] = {}
    for _, index, reason in sorted(found, reverse=True):
        reasons.setdefault(index, reason)
    return [(pictures[index], reason) for index, reason in reasons.items()][:SHOWN]


def short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
